"""Compares two packages' public names and types, to find what breaks in code that uses them."""

from __future__ import annotations

from collections.abc import Iterator

from ...generate.api import ROOT
from .api import PublicApi
from .api_members import compare_members, union_effects
from .changes import Finding, Severity, Subject, on_code


def compare_code(old: PublicApi, new: PublicApi) -> Iterator[Finding]:
    for effect in union_effects(ROOT, old.types(ROOT), new.types(ROOT)):
        yield Subject("roots"), effect
    for element in {**old.classes, **new.classes}:
        yield from _compare_class(element, old, new)
    for subject, effect in _compare_other_names(old, new):
        in_both = subject.name in old.classes and subject.name in new.classes
        if subject.kind == "attribute" and not in_both:
            subject = Subject("element", subject.name)
        yield subject, effect


def _compare_class(element: str, old: PublicApi, new: PublicApi) -> Iterator[Finding]:
    subject = Subject("element", element)
    before, after = old.classes.get(element), new.classes.get(element)
    if before is None:
        assert after is not None
        yield subject, on_code(Severity.COMPATIBLE, after, "class added")
        return
    if before != after:
        what_happened = f"renamed to {after}" if after else "removed"
        message = f"class {what_happened}{new.note_if_reused(before)}"
        yield subject, on_code(Severity.BREAKS, before, message)
    if after is None:
        return
    for entity, name in old.ancestors(before).items():
        if entity not in new.ancestors(after):
            effect = on_code(Severity.BREAKS, before, f"no longer derives from {name}")
            yield Subject("parameter-entity", entity), effect
    yield from compare_members(old, before, new, after)


def _compare_other_names(old: PublicApi, new: PublicApi) -> Iterator[Finding]:
    by_identity = {each.identity: each for each in new.named.values()}
    with_predecessor = set()
    for name, before in old.named.items():
        types = old.types(name)
        after, same_name = by_identity.get(before.identity), new.named.get(name)
        # If the name still has the same type, it does not matter which declaration gave it.
        if same_name and same_name.noun == before.noun:
            same = types and new.types(name).keys() == types.keys()
            after = same_name if same or after is None else after
        if after is None or after.name != name:
            what_happened = f"renamed to {after.name}" if after else "removed"
            message = f"{before.noun} {what_happened}{new.note_if_reused(name)}"
            yield before.subject, on_code(Severity.BREAKS, name, message)
        if after:
            with_predecessor.add(after.name)
            for effect in union_effects(name, types, new.types(after.name)):
                yield before.subject, effect
            if before.noun == "class":
                yield from compare_members(old, name, new, after.name)
    for name, after in new.named.items():
        if name not in with_predecessor:
            yield after.subject, on_code(
                Severity.COMPATIBLE, name, f"{after.noun} added"
            )
