"""A package's definitions with their aliases and bases followed, ready to be compared."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from ...generate.api import ROOT, Definitions, PublicMember
from ...runtime.base.errors import quoted
from .changes import Subject

UnionTypes: TypeAlias = Mapping[str, str]
"""The names of the types in a union. A class is keyed by its element, as it may be renamed."""

_NO_TYPES = ("list", "MutableSequence", "None")


class PublicName(NamedTuple):
    """An exported name that is no element's class. `identity` survives a renaming."""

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
    """`classes` has the name of each element's class, and `named` the other exported names."""

    def __init__(self, definitions: Definitions) -> None:
        self.definitions = definitions
        self.classes = {
            each.source: name
            for name, each in definitions.items()
            if each.kind == "element"
        }
        self.named = {each.name: each for each in self._other_names()}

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
        if name in self.classes.values():
            return f"; the name is now the class of <{self.definitions[name].source}>"
        return "; the name now means something else" * (name in self.named)

    def _other_names(self) -> Iterator[PublicName]:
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
