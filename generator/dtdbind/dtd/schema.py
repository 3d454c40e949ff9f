"""A DTD as plain data."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pyexpat import ExpatError, ParserCreate
from typing import NamedTuple

from ..runtime.base.errors import located
from ..runtime.base.syntax import is_token
from ..runtime.grammar.content_model import Model
from ..runtime.grammar.declarations import Attribute, ElementType, Grammar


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


@dataclass
class Schema:
    """A DTD with its modules and extension. Only `read_schema` fills one in.

    `doctype` is the root that the DOCTYPE names, if the schema came from a document.

    `references` has the parameter entities that are written in the declarations of each
    element and, under "%name", in the value of each parameter entity.

    `traced` maps an (element, attribute) to the parameter entity that gave its type,
    for the entities that `read_schema` was asked to trace. There, the attribute "" stands
    for the element's text.
    """

    file_name: str
    system_id: str | None
    public_id: str | None = None
    doctype: str | None = None
    elements: Mapping[str, Declaration] = field(default_factory=dict)
    entities: dict[str, str] = field(default_factory=dict)
    external_entities: dict[str, str] = field(default_factory=dict)
    unparsed_entities: dict[str, str] = field(default_factory=dict)
    notations: dict[str, Location] = field(default_factory=dict)
    parameter_entities: dict[str, str] = field(default_factory=dict)
    references: dict[str, list[str]] = field(default_factory=dict)
    traced: dict[tuple[str, str], str] = field(default_factory=dict)
    faults: tuple[Fault, ...] = ()

    @cached_property
    def groups(self) -> dict[str, tuple[str, ...]]:
        """The parameter entities that only list names, as `a | b` and `(a | b)*` do."""
        found = {}
        for entity, value in self.parameter_entities.items():
            parts = (part.strip(" \t\r\n()*+?") for part in value.split("|"))
            names = dict.fromkeys(part for part in parts if part not in ("", "#PCDATA"))
            if len(names) > 1 and all(map(is_token, names)):
                found[entity] = tuple(names)
        return found

    @cached_property
    def enumerations(self) -> dict[str, tuple[str, ...]]:
        """The groups in brackets, since only those can be an attribute's type."""
        return {
            entity: names
            for entity, names in self.groups.items()
            if self.parameter_entities[entity].lstrip().startswith("(")
        }

    @cached_property
    def attribute_sets(self) -> dict[str, tuple[str, ...]]:
        """The parameter entities that declare attributes, with the names of those."""
        return {
            entity: names
            for entity, value in self.parameter_entities.items()
            if (names := _attribute_names(value))
        }

    @cached_property
    def entities_used(self) -> dict[str, set[str]]:
        """The parameter entities that each element and each "%entity" uses, at any depth."""
        references = self.references
        inner = {key[1:]: used for key, used in references.items() if key[0] == "%"}
        return {
            owner: _reachable(references.get(owner, ()), inner)
            for owner in (*self.elements, *references)
        }

    def default_roots(self) -> list[str]:
        """The DOCTYPE's root, or else the likely ones, the best first."""
        if self.doctype and self.doctype in self.elements:
            return [self.doctype]
        children = {
            name: [child for child in element.content.names() if child in self.elements]
            for name, element in self.elements.items()
        }
        return _likely_roots(children, self.file_name.partition(".")[0])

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


def _attribute_names(value: str) -> tuple[str, ...]:
    if "<" in value or not re.search("[#\"']", value):
        return ()
    names: dict[str, None] = {}
    parser = ParserCreate()
    parser.AttlistDeclHandler = lambda element, name, *rest: names.setdefault(name)
    try:
        parser.Parse(f'<!DOCTYPE _ SYSTEM "" [<!ATTLIST _ {value}>]><_/>', True)
    except ExpatError:
        return ()
    return tuple(names)


def _reachable(starts: Collection[str], edges: Mapping[str, Sequence[str]]) -> set[str]:
    found, pending = set(starts), list(starts)
    while pending:
        new = set(edges.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def _likely_roots(children: Mapping[str, Sequence[str]], title: str) -> list[str]:
    """A DTD does not name its roots, so guess from what each element may contain.

    First come the elements from which the most others can be reached, and then those
    that no other contains. If every element is contained in another, all are listed.
    In a tie, an element named like the DTD's file (`title`) goes first.
    """
    parents: dict[str, list[str]] = {name: [] for name in children}
    for name, contained in children.items():
        for child in contained:
            if child != name:
                parents[child].append(name)
    outermost = [name for name in children if not parents[name]]
    reach: dict[str, int] = {}
    covered: set[str] = set()
    for name in (*outermost, *children):
        # An element reaches no more than one that it can be reached from.
        if name not in covered:
            reached = _reachable([name], children)
            reach[name] = len(reached)
            covered |= reached
    most = max(reach.values(), default=0)
    # If a root can contain itself, all the elements on that cycle are equally likely.
    best = _reachable([name for name in reach if reach[name] == most], parents)
    return sorted(
        (n for n in children if n in best or not parents[n] or not outermost),
        key=lambda name: (
            -(most if name in best else reach.get(name, 0)),
            name.casefold() != title.casefold(),
        ),
    )
