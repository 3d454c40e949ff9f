"""A DTD as plain, frozen data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..runtime.base.errors import located
from ..runtime.grammar.content_model import Model
from ..runtime.grammar.declarations import Attribute, ElementType, Grammar
from .roots import likely_roots


class Location(NamedTuple):
    file: str
    line: int


class Fault(NamedTuple):
    """A mistake in a DTD that does not stop us from reading it.

    `invalidates` says that it breaks one of XML's validity constraints.
    """

    location: Location
    message: str
    invalidates: bool = True

    def as_warning(self) -> str:
        return located(f"warning: {self.message}", *self.location)


@dataclass(frozen=True)
class Declaration:
    """An element, with its attributes in the order declared."""

    name: str
    content: Model
    attributes: Mapping[str, Attribute]
    comment: str
    location: Location

    def source(self) -> str:
        """The declarations in DTD syntax."""
        attributes = "".join(f" {a.declaration()}" for a in self.attributes.values())
        attribute_list = f"\n<!ATTLIST {self.name}{attributes}>" if attributes else ""
        return f"<!ELEMENT {self.name} {self.content}>{attribute_list}"


@dataclass(frozen=True)
class Schema:
    """A DTD with its modules and extension.

    `doctype` is the root that the DOCTYPE names, if the schema came from a document.

    Three fields sort the parameter entities by what they hold, and give the names
    that each lists: `groups` (`a | b`), `enumerations` (`(a | b)`) and
    `attribute_sets`. `traced` maps an (element, attribute) to the parameter entity
    that gave its type, for the entities that `read_schema` was asked to trace. There,
    the attribute "" stands for the element's text.
    """

    file_name: str
    system_id: str | None
    public_id: str | None
    doctype: str | None
    elements: Mapping[str, Declaration]
    entities: Mapping[str, str]
    external_entities: Mapping[str, str]
    unparsed_entities: Mapping[str, str]
    notations: tuple[str, ...]
    parameter_entities: Mapping[str, str]
    groups: Mapping[str, tuple[str, ...]]
    enumerations: Mapping[str, tuple[str, ...]]
    attribute_sets: Mapping[str, tuple[str, ...]]
    traced: Mapping[tuple[str, str], str]
    references: Mapping[str, Sequence[str]]
    faults: tuple[Fault, ...]

    def entities_used_by(self, owner: str) -> set[str]:
        """The parameter entities that an element's declarations use, at any depth.

        An `owner` of the form "%name" asks the same of a parameter entity's value.
        """
        used, waiting = set[str](), [owner]
        while waiting:
            new = set(self.references.get(waiting.pop(), ())) - used
            used |= new
            waiting += [f"%{name}" for name in new]
        return used

    def default_roots(self) -> list[str]:
        """The DOCTYPE's root, or else the likely ones, the best first."""
        if self.doctype and self.doctype in self.elements:
            return [self.doctype]
        children = {
            name: [child for child in element.content.names() if child in self.elements]
            for name, element in self.elements.items()
        }
        return likely_roots(children, self.file_name.partition(".")[0])

    def grammar(self) -> Grammar:
        """The rules of the DTD exactly as it is written."""
        return Grammar(
            elements={
                name: ElementType(name, element.content, element.attributes.values())
                for name, element in self.elements.items()
            },
            entities=self.entities,
            external_entities=self.external_entities,
            unparsed_entities=self.unparsed_entities,
        )
