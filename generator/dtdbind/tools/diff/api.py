"""Compares two packages' public names and types, to find what breaks in code that uses them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from ...generate.api import ROOT, Definitions, PublicMember
from ...runtime.base.errors import quoted
from .changes import Finding, Severity, Subject, listed, on_code

UnionTypes: TypeAlias = Mapping[str, str]
"""The names of the types in a union. A class is keyed by its element, as it may be renamed."""

_NO_TYPES = ("list", "MutableSequence", "None")
_LINK_LOSSES = {
    "key": "get() and rename() no longer go by it",
    "reference": "rename() no longer updates it",
}


class PublicName(NamedTuple):
    """An exported name. `identity` survives a renaming."""

    name: str
    noun: str
    subject: Subject
    identity: object


def subject_of(element: str, member: PublicMember) -> Subject:
    if member.container == "method":
        return Subject("code")
    if member.key.startswith("@"):
        return Subject("attribute", element, member.key[1:])
    return Subject("element", element)


def _names_in(annotation: str) -> list[str]:
    return [n for n in re.findall(r"[^\s|\[\]]+", annotation) if n not in _NO_TYPES]


def _literal_types(values: Iterable[str]) -> UnionTypes:
    return {f'"{value}"': quoted(value) for value in values}


class PublicApi:
    """`classes` has the name of each element's class, and `named` all the exported names."""

    def __init__(self, definitions: Definitions) -> None:
        self.definitions = definitions
        self.classes = {
            each.source: name
            for name, each in definitions.items()
            if each.kind == "element"
        }
        self.named = {each.name: each for each in self._names()}

    def members(self, name: str) -> list[PublicMember]:
        """A class's members, with those that it inherits."""
        own = self.definitions[name]
        inherited = [member for base in own.bases for member in self.members(base)]
        return [*{m.key: m for m in (*inherited, *own.members)}.values()]

    def ancestors(self, name: str) -> dict[str, str]:
        """A class's exported bases at any depth, by parameter entity."""
        found: dict[str, str] = {}
        for base in self.definitions[name].bases:
            found |= {self.definitions[base].source: base} | self.ancestors(base)
        found.pop("", None)
        return found

    def types(self, name: str) -> UnionTypes:
        """The types that a name stands for."""
        if (found := self.definitions.get(name)) is None:
            return {name: name}
        if found.kind == "element":
            return {f"<{found.source}>": name}
        if found.kind == "imported":
            return {found.source: found.source}
        if found.kind == "literal":
            return _literal_types(found.terms)
        return self._union(" | ".join(found.terms))

    def types_of(self, member: PublicMember) -> UnionTypes:
        if member.container == "method":  # only the same signature is the same type
            return {member.annotation: member.annotation}
        if member.annotation.startswith("Literal["):  # it is #FIXED
            return _literal_types([member.default or ""])
        return self._union(member.annotation)

    def _union(self, annotation: str) -> UnionTypes:
        parts = map(self.types, _names_in(annotation))
        return {key: shown for part in parts for key, shown in part.items()}

    def note_if_reused(self, name: str) -> str:
        """Words to add to a message if an old name now means something else."""
        if name not in self.named:
            return ""
        if (found := self.definitions[name]).kind == "element":
            return f"; the name is now the class of <{found.source}>"
        return "; the name now means something else"

    def _names(self) -> Iterator[PublicName]:
        for element, name in self.classes.items():
            yield PublicName(name, "class", Subject("element", element), f"<{element}>")
        # An alias that no parameter entity names is identified by a member that uses it.
        users = {self.definitions[ROOT].terms[0]: (Subject("roots"), "")} | {
            name: (subject_of(element, member), member.key)
            for element, cls in self.classes.items()
            for member in self.members(cls)
            if member.container not in ("method", "view")
            for name in _names_in(member.annotation)
        }
        for name, found in self.definitions.items():
            entity = Subject("parameter-entity", found.source)
            if found.kind in ("literal", "union"):
                subject, key = (entity, "") if found.source else users[name]
                yield PublicName(name, "type alias", subject, (subject, key))
            elif found.kind == "base" and found.source:
                yield PublicName(name, "base class", entity, entity)
            elif found.kind == "own":
                yield PublicName(name, "class", Subject("code"), name)


def compare_code(old: PublicApi, new: PublicApi) -> Iterator[Finding]:
    for message in _union_breaks(old.types(ROOT), new.types(ROOT)):
        yield Subject("roots"), on_code(Severity.BREAKS, ROOT, message)
    for subject, effect in _compare_names(old, new):
        in_both = subject.name in old.classes and subject.name in new.classes
        if subject.kind == "attribute" and not in_both:
            subject = Subject("element", subject.name)
        yield subject, effect


def _compare_names(old: PublicApi, new: PublicApi) -> Iterator[Finding]:
    by_identity = {each.identity: each for each in new.named.values()}
    added = dict(new.named)
    for name, before in old.named.items():
        types = old.types(name)
        after, same_name = by_identity.get(before.identity), new.named.get(name)
        # If the name still has the same type, it does not matter which declaration gave it.
        if same_name and same_name.noun == before.noun and before.noun != "class":
            same = types and new.types(name).keys() == types.keys()
            after = same_name if same or after is None else after
        if after is None or after.name != name:
            what_happened = f"renamed to {after.name}" if after else "removed"
            message = f"{before.noun} {what_happened}{new.note_if_reused(name)}"
            yield before.subject, on_code(Severity.BREAKS, name, message)
        if after:
            added.pop(after.name, None)
            for message in _union_breaks(types, new.types(after.name)):
                yield before.subject, on_code(Severity.BREAKS, name, message)
            if before.noun == "class":
                yield from _compare_classes(old, name, new, after.name)
    for name, noun, subject, _ in added.values():
        yield subject, on_code(Severity.COMPATIBLE, name, f"{noun} added")


def _compare_classes(
    old: PublicApi, before: str, new: PublicApi, after: str
) -> Iterator[Finding]:
    """The effects on the bases and members of the class that was `before` and is now `after`."""
    for entity, name in old.ancestors(before).items():
        if entity not in new.ancestors(after):
            effect = on_code(Severity.BREAKS, before, f"no longer derives from {name}")
            yield Subject("parameter-entity", entity), effect
    for was, now in _paired(old, before, new, after):
        member = was or now
        assert member is not None
        if was is None:
            effects = [_added(member, _rivals(old, before, new, member))]
        elif now is None:
            effects = [(Severity.BREAKS, "removed")]
        elif was == now and was.container == "view":  # most members of a large DTD
            continue
        else:
            effects = [*_changed(was, now, old.types_of(was), new.types_of(now))]
        for verdict, message in effects:
            effect = on_code(verdict, f"{before}.{member.name}", message)
            yield subject_of(old.definitions[before].source, member), effect


def _added(member: PublicMember, rivals: list[str]) -> tuple[Severity, str]:
    message = f"added, as {member.annotation}".removesuffix(", as ")
    if rivals:
        message += f"; the constructor now takes only one of {listed(rivals)}"
    elif member.required:
        message += "; the constructor requires it"
    return (
        Severity.BREAKS if rivals or member.required else Severity.COMPATIBLE
    ), message


def _rivals(
    old: PublicApi, before: str, new: PublicApi, added: PublicMember
) -> list[str]:
    """The old members that could be passed together, and are now branches of this choice."""
    if added.container != "choice":
        return []
    keys = {f"/{term.strip('<>')}" for term in new.types_of(added)}
    names = [member.name for member in old.members(before) if member.key in keys]
    return names if len(names) > 1 else []


def _paired(
    old: PublicApi, before: str, new: PublicApi, after: str
) -> Iterator[tuple[PublicMember | None, PublicMember | None]]:
    """Pair each old member with its new version. None stands for one that is missing.

    A choice, or a list of several element types, has no XML name to go by. So it is paired
    with a new one that has some of those types.
    """
    left = {member.key: member for member in new.members(after)}
    holding = {
        (member.container, term): member.key
        for member in left.values()
        if member.container in ("ordered", "choice")
        for term in new.types_of(member)
    }
    for member in old.members(before):
        keys = [member.key]
        if member.container in ("ordered", "choice"):
            terms = [(member.container, term) for term in old.types_of(member)]
            heirs = [holding[term] for term in terms if term in holding]
            keys = keys + heirs if member.key in heirs else heirs + keys
        yield member, next((left.pop(key) for key in keys if key in left), None)
    for member in left.values():
        yield None, member


def _union_breaks(old: UnionTypes, new: UnionTypes) -> Iterator[str]:
    if gained := [shown for term, shown in new.items() if term not in old]:
        cases = "a case for each" if len(gained) > 1 else "a case"
        yield f"gains {listed(gained)}, so an exhaustive match needs {cases}"
    if lost := [shown for term, shown in old.items() if term not in new]:
        yield f"no longer takes {listed(lost)}"


def _shape(member: PublicMember) -> tuple[str, bool]:
    return member.container, member.annotation.endswith("| None")


def _default(member: PublicMember) -> str:
    return "None" if member.default is None else quoted(member.default)


def _changed(
    old: PublicMember, new: PublicMember, old_types: UnionTypes, new_types: UnionTypes
) -> Iterator[tuple[Severity, str]]:
    breaks = Severity.BREAKS
    if old.name != new.name:
        yield breaks, f"renamed to {new.name}"

    # Only types that overlap can be described as a union that grew or shrank.
    comparable = not old_types.keys().isdisjoint(new_types) and (
        ("Element" in old_types) == ("Element" in new_types)
    )
    if (old.container, new.container) == ("list", "view"):
        yield breaks, "now a view of an ordered list, so a MutableSequence and no list"
    elif (old.container, new.container) == ("view", "list"):
        yield Severity.COMPATIBLE, "now a list, no longer a view"
    elif old.annotation == "str" and new.annotation.startswith("Literal["):
        # The value is not named, so that hundreds of these can be shown as one line.
        yield breaks, "retyped from str to a fixed Literal"
    elif _shape(old) != _shape(new) or not comparable:
        yield breaks, f"retyped from {old.annotation} to {new.annotation}"
    if comparable:
        yield from ((breaks, each) for each in _union_breaks(old_types, new_types))

    if new.required and not old.required:
        yield breaks, "the constructor now requires it"
    elif old.required and not new.required:
        yield Severity.COMPATIBLE, "the constructor no longer requires it"
    elif old.default != new.default:
        yield breaks, f"defaults to {_default(new)}, not {_default(old)}"
    if old.link_role and old.link_role != new.link_role:
        lost = _LINK_LOSSES[old.link_role]
        yield breaks, f"no longer a {old.link_role}: {lost}, which mypy cannot see"
