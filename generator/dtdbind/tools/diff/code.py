"""What a change does to the generated package's public names and types."""

from __future__ import annotations

from collections.abc import Iterator

from .changes import Finding, Severity, Subject, on_code
from .members import member_effects, paired, union_effects
from .surface import Surface


def compare_code(old: Surface, new: Surface) -> Iterator[Finding]:
    for effect in union_effects("Document.root", old.roots, new.roots):
        yield Subject("roots"), effect
    for element in {**old.classes, **new.classes}:
        yield from _compare_class(element, old, new)
    for subject, effect in _compare_named(old, new):
        in_both = subject.name in old.classes and subject.name in new.classes
        if subject.kind == "attribute" and not in_both:
            subject = Subject("element", subject.name)
        yield subject, effect


def _compare_class(element: str, old: Surface, new: Surface) -> Iterator[Finding]:
    subject = Subject("element", element)
    before, after = old.classes.get(element), new.classes.get(element)
    if before is None:
        assert after is not None
        yield subject, on_code(Severity.COMPATIBLE, after.name, "class added")
        return
    if after is None or before.name != after.name:
        fate = f"renamed to {after.name}" if after else "removed"
        message = f"class {fate}{new.reuse(before.name)}"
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


def _compare_named(old: Surface, new: Surface) -> Iterator[Finding]:
    by_origin = {each.origin: each for each in new.named.values()}
    continued = set()
    for name, before in old.named.items():
        after, namesake = by_origin.get(before.origin), new.named.get(name)
        # Code that uses a name does not care which declaration now gives it the same type.
        if namesake and namesake.noun == before.noun:
            same = before.terms and namesake.terms.keys() == before.terms.keys()
            after = namesake if same or after is None else after
        if after is None or after.name != name:
            fate = f"renamed to {after.name}" if after else "removed"
            message = f"{before.noun} {fate}{new.reuse(name)}"
            yield before.subject, on_code(Severity.BREAKS, name, message)
        if after:
            continued.add(after.name)
            for effect in union_effects(name, before.terms, after.terms):
                yield before.subject, effect
    for name, after in new.named.items():
        if name not in continued:
            yield after.subject, on_code(
                Severity.COMPATIBLE, name, f"{after.noun} added"
            )
