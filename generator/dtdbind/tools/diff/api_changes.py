"""Compares two packages' public names and types, to find what breaks in code that uses them."""

from __future__ import annotations

from collections.abc import Iterator

from .api import PublicApi
from .api_members import member_effects, paired, union_effects
from .changes import Finding, Severity, Subject, on_code


def compare_code(old: PublicApi, new: PublicApi) -> Iterator[Finding]:
    for effect in union_effects("Document.root", old.roots, new.roots):
        yield Subject("roots"), effect
    for element in {**old.classes, **new.classes}:
        yield from _compare_class(element, old, new)
    for subject, effect in _compare_aliases_and_bases(old, new):
        in_both = subject.name in old.classes and subject.name in new.classes
        if subject.kind == "attribute" and not in_both:
            subject = Subject("element", subject.name)
        yield subject, effect


def _compare_class(element: str, old: PublicApi, new: PublicApi) -> Iterator[Finding]:
    subject = Subject("element", element)
    before, after = old.classes.get(element), new.classes.get(element)
    if before is None:
        assert after is not None
        yield subject, on_code(Severity.COMPATIBLE, after.name, "class added")
        return
    if after is None or before.name != after.name:
        what_happened = f"renamed to {after.name}" if after else "removed"
        message = f"class {what_happened}{new.note_if_reused(before.name)}"
        yield subject, on_code(Severity.BREAKS, before.name, message)
    if after is None:
        return
    for entity, name in before.ancestors.items():
        if entity not in after.ancestors:
            effect = on_code(
                Severity.BREAKS, before.name, f"no longer derives from {name}"
            )
            yield Subject("parameter-entity", entity), effect
    for pair in paired(before.members, after.members):
        for effect in member_effects(before.name, *pair):
            yield next(filter(None, pair)).subject, effect


def _compare_aliases_and_bases(old: PublicApi, new: PublicApi) -> Iterator[Finding]:
    by_identity = {each.identity: each for each in new.named.values()}
    with_predecessor = set()
    for name, before in old.named.items():
        after, same_name = by_identity.get(before.identity), new.named.get(name)
        # If the name still has the same type, it does not matter which declaration gave it.
        if same_name and same_name.noun == before.noun:
            same = before.terms and same_name.terms.keys() == before.terms.keys()
            after = same_name if same or after is None else after
        if after is None or after.name != name:
            what_happened = f"renamed to {after.name}" if after else "removed"
            message = f"{before.noun} {what_happened}{new.note_if_reused(name)}"
            yield before.subject, on_code(Severity.BREAKS, name, message)
        if after:
            with_predecessor.add(after.name)
            for effect in union_effects(name, before.terms, after.terms):
                yield before.subject, effect
    for name, after in new.named.items():
        if name not in with_predecessor:
            yield after.subject, on_code(
                Severity.COMPATIBLE, name, f"{after.noun} added"
            )
