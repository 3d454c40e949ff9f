"""What a change does to the generated package's public names and types."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...binding.plan import Base, Binding, Class
from .changes import Finding, Subject, Verdict, on_code
from .members import (
    Terms,
    class_terms,
    literal_terms,
    member_effects,
    members_of,
    paired,
    union_effects,
)


class _Named(NamedTuple):
    """An alias or a base class. `origin` stays the same when its name does not."""

    name: str
    noun: str
    subject: Subject
    origin: object
    terms: Terms


class _Surface:
    """All that a package exports."""

    def __init__(self, binding: Binding) -> None:
        self.binding = binding
        self.members = {
            element: members_of(cls, binding)
            for element, cls in binding.classes.items()
        }
        self.elements = {cls.name: element for element, cls in binding.classes.items()}
        self.named = {each.name: each for each in self._named()}

    def _named(self) -> Iterator[_Named]:
        binding = self.binding
        users = {binding.root_type: (Subject("roots"), "")} | {
            name: (member.subject, member.key)
            for members in self.members.values()
            for member in members
            for name in member.names_used()
        }
        # An alias comes after those that it uses.
        terms = {alias.name: literal_terms(alias.terms) for alias in binding.literals}
        terms |= {n: class_terms(binding, [e]) for n, e in self.elements.items()}
        for alias in binding.unions:
            terms[alias.name] = {k: v for t in alias.terms for k, v in terms[t].items()}
        for alias in (*binding.literals, *binding.unions):
            entity = Subject("parameter-entity", alias.entity)
            origin = (entity, "") if alias.entity else users[alias.name]
            yield _Named(alias.name, "type alias", origin[0], origin, terms[alias.name])
        for base in binding.bases:
            if base.attributes:
                entity = Subject("parameter-entity", base.entity)
                yield _Named(base.name, "base class", entity, entity, {})

    def reuse(self, name: str) -> str:
        """A warning for a name that used to mean something else."""
        if name in self.elements:
            return f"; the name is now the class of <{self.elements[name]}>"
        return "; the name now means something else" * (name in self.named)


def compare_code(old_binding: Binding, new_binding: Binding) -> Iterator[Finding]:
    old, new = _Surface(old_binding), _Surface(new_binding)
    roots = (class_terms(side, side.roots) for side in (old_binding, new_binding))
    for effect in union_effects("Document.root", *roots):
        yield Subject("roots"), effect
    for element in {**old.members, **new.members}:
        yield from _compare_class(element, old, new)
    for subject, effect in _compare_named(old, new):
        in_both = subject.name in old.members and subject.name in new.members
        if subject.kind == "attribute" and not in_both:
            subject = Subject("element", subject.name)
        yield subject, effect


def _compare_class(element: str, old: _Surface, new: _Surface) -> Iterator[Finding]:
    subject = Subject("element", element)
    before, after = old.binding.classes.get(element), new.binding.classes.get(element)
    if before is None:
        assert after is not None
        yield subject, on_code(Verdict.COMPATIBLE, after.name, "class added")
        return
    if after is None or before.name != after.name:
        fate = f"renamed to {after.name}" if after else "removed"
        message = f"class {fate}{new.reuse(before.name)}"
        yield subject, on_code(Verdict.BREAKS, before.name, message)
    if after is None:
        return
    kept = _ancestors(after)
    for entity, name in _ancestors(before).items():
        if entity not in kept:
            effect = on_code(
                Verdict.BREAKS, before.name, f"no longer derives from {name}"
            )
            yield Subject("parameter-entity", entity), effect
    for pair in paired(old.members[element], new.members[element]):
        for effect in member_effects(before.name, *pair):
            yield next(filter(None, pair)).subject, effect


def _ancestors(owner: Class | Base) -> dict[str, str]:
    """The names of the exported bases at any remove, by parameter entity."""
    found: dict[str, str] = {}
    for base in owner.bases:
        if base.attributes:
            found |= {base.entity: base.name} | _ancestors(base)
    return found


def _compare_named(old: _Surface, new: _Surface) -> Iterator[Finding]:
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
            yield before.subject, on_code(Verdict.BREAKS, name, message)
        if after:
            continued.add(after.name)
            for effect in union_effects(name, before.terms, after.terms):
                yield before.subject, effect
    for name, after in new.named.items():
        if name not in continued:
            yield after.subject, on_code(
                Verdict.COMPATIBLE, name, f"{after.noun} added"
            )
