"""A package's public names and types, in a form that can be compared with another's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...binding.plan import Base, BindingPlan, Class
from .api_members import (
    PublicMember,
    UnionTypes,
    class_types,
    literal_types,
    members_of,
)
from .changes import Subject


class PublicClass(NamedTuple):
    """An element's class. `ancestors` has all its exported bases, by parameter entity."""

    name: str
    ancestors: dict[str, str]
    members: list[PublicMember]


class PublicName(NamedTuple):
    """A type alias or a base class. `identity` stays the same if it is renamed."""

    name: str
    noun: str
    subject: Subject
    identity: object
    terms: UnionTypes


class PublicApi:
    """`classes` is keyed by element name; `elements` maps class names back to elements."""

    def __init__(
        self,
        classes: dict[str, PublicClass],
        named: list[PublicName],
        roots: UnionTypes,
    ) -> None:
        self.classes = classes
        self.elements = {cls.name: element for element, cls in classes.items()}
        self.named = {each.name: each for each in named}
        self.roots = roots

    def note_if_reused(self, name: str) -> str:
        """Words to add to a message if an old name now means something else."""
        if name in self.elements:
            return f"; the name is now the class of <{self.elements[name]}>"
        return "; the name now means something else" * (name in self.named)


def api_of(binding: BindingPlan) -> PublicApi:
    classes = {
        element: PublicClass(cls.name, _ancestors(cls), members_of(cls, binding))
        for element, cls in binding.classes.items()
    }
    roots = class_types(binding, binding.roots)
    return PublicApi(classes, [*_aliases_and_bases(binding, classes)], roots)


def _ancestors(owner: Class | Base) -> dict[str, str]:
    found: dict[str, str] = {}
    for base in owner.bases:
        if base.attributes:
            found |= {base.entity: base.name} if base.entity else {}
            found |= _ancestors(base)
    return found


def _aliases_and_bases(
    binding: BindingPlan, classes: dict[str, PublicClass]
) -> Iterator[PublicName]:
    # An alias that no parameter entity names is identified by a member that uses it.
    users = {binding.root_type: (Subject("roots"), "")} | {
        name: (member.subject, member.key)
        for cls in classes.values()
        for member in cls.members
        for name in member.names_used()
    }
    # Expand each alias. They are listed so that each comes after those that it uses.
    terms = {alias.name: literal_types(alias.terms) for alias in binding.literals}
    terms |= {cls.name: class_types(binding, [e]) for e, cls in classes.items()}
    for alias in binding.unions:
        terms[alias.name] = {k: v for t in alias.terms for k, v in terms[t].items()}
    for alias in (*binding.literals, *binding.unions):
        entity = Subject("parameter-entity", alias.entity)
        identity = (entity, "") if alias.entity else users[alias.name]
        yield PublicName(
            alias.name, "type alias", identity[0], identity, terms[alias.name]
        )
    for base in binding.bases:
        if base.attributes and base.entity:
            entity = Subject("parameter-entity", base.entity)
            yield PublicName(base.name, "base class", entity, entity, {})
