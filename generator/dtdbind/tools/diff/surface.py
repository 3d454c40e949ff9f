"""All that a package exports, as the code that uses it sees it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...binding.plan import Base, BindingPlan, Class
from .changes import Subject
from .members import PublicMember, Terms, class_terms, literal_terms, members_of


class PublicClass(NamedTuple):
    """`ancestors` names the exported bases at any remove, by parameter entity."""

    name: str
    ancestors: dict[str, str]
    members: list[PublicMember]


class PublicName(NamedTuple):
    """An alias or a base class. `origin` stays the same when its name does not."""

    name: str
    noun: str
    subject: Subject
    origin: object
    terms: Terms


class Surface:
    """`classes` is by element, and `elements` by class."""

    def __init__(
        self, classes: dict[str, PublicClass], named: list[PublicName], roots: Terms
    ) -> None:
        self.classes = classes
        self.elements = {cls.name: element for element, cls in classes.items()}
        self.named = {each.name: each for each in named}
        self.roots = roots

    def reuse(self, name: str) -> str:
        """A warning for a name that used to mean something else."""
        if name in self.elements:
            return f"; the name is now the class of <{self.elements[name]}>"
        return "; the name now means something else" * (name in self.named)


def surface_of(binding: BindingPlan) -> Surface:
    classes = {
        element: PublicClass(cls.name, _ancestors(cls), members_of(cls, binding))
        for element, cls in binding.classes.items()
    }
    roots = class_terms(binding, binding.roots)
    return Surface(classes, [*_named(binding, classes)], roots)


def _ancestors(owner: Class | Base) -> dict[str, str]:
    found: dict[str, str] = {}
    for base in owner.bases:
        if base.attributes:
            found |= {base.entity: base.name} if base.entity else {}
            found |= _ancestors(base)
    return found


def _named(
    binding: BindingPlan, classes: dict[str, PublicClass]
) -> Iterator[PublicName]:
    users = {binding.root_type: (Subject("roots"), "")} | {
        name: (member.subject, member.key)
        for cls in classes.values()
        for member in cls.members
        for name in member.names_used()
    }
    # An alias comes after those that it uses.
    terms = {alias.name: literal_terms(alias.terms) for alias in binding.literals}
    terms |= {cls.name: class_terms(binding, [e]) for e, cls in classes.items()}
    for alias in binding.unions:
        terms[alias.name] = {k: v for t in alias.terms for k, v in terms[t].items()}
    for alias in (*binding.literals, *binding.unions):
        entity = Subject("parameter-entity", alias.entity)
        origin = (entity, "") if alias.entity else users[alias.name]
        yield PublicName(alias.name, "type alias", origin[0], origin, terms[alias.name])
    for base in binding.bases:
        if base.attributes and base.entity:
            entity = Subject("parameter-entity", base.entity)
            yield PublicName(base.name, "base class", entity, entity, {})
