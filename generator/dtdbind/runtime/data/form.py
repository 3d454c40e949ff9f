"""What both directions and the schema agree on: the tag, and what prefixes mean."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from ..base.errors import XmlError
from ..grammar.declarations import declares_namespace
from ..model.element_info import BaseElement, Child, ElementInfo
from ..model.extra import EXTRA
from ..xml.namespaces import Foreign

TAG = "xml_name"
"""The key that says which element an object is. Like `extra`, no field can have it."""


class Choice(NamedTuple):
    """What may stand at a place: these elements, and perhaps text and `unknown` ones."""

    kinds: Mapping[str, ElementInfo]
    has_text: bool = False
    unknown: ElementInfo | None = None

    @property
    def only(self) -> ElementInfo | None:
        """The element that needs no tag here, since nothing else could be meant."""
        if self.has_text or self.unknown or len(self.kinds) != 1:
            return None
        return next(iter(self.kinds.values()))


def anything(kind: ElementInfo) -> Choice:
    return Choice(kind.binding.kinds, True, kind.binding.unknown)


@cache
def choice_in(kind: ElementInfo, child: Child) -> Choice:
    if kind.content.form == "any":
        return anything(kind)
    kinds, names = kind.binding.kinds, child.names or kind.content.names()
    return Choice({name: kinds[name] for name in names if name in kinds}, kind.has_text)


def choice_for(cls: type[BaseElement]) -> Choice:
    """The elements that are instances of a class, which may be a base of many."""
    own = getattr(cls, "_info", None)
    kinds = [own] if own else list(_kinds_below(cls))
    if len({kind.binding for kind in kinds}) > 1:
        raise XmlError(
            f"several packages share {cls.__name__}; name a class of one of them"
        )
    unknown = next((kind for kind in kinds if not kind.name), None)
    return Choice({kind.name: kind for kind in kinds if kind.name}, False, unknown)


def _kinds_below(cls: type[BaseElement]) -> Iterator[ElementInfo]:
    for below in cls.__subclasses__():
        if hasattr(below, "_info"):
            yield below._info
        else:
            yield from _kinds_below(below)


def required_fields(kind: ElementInfo) -> list[str]:
    """Those that an object must have, unless they are unreadable."""
    return [a.field for a in kind.attributes.values() if a.required] + [
        child.field
        for child in kind.children
        if child.holds == "one" or (child.holds == "text" and not kind.has_plain_text)
    ]


def attributes_in(kind: ElementInfo, data: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes that an object has, by their names in XML."""
    declared = {
        name: data[attribute.field]
        for name, attribute in kind.attributes.items()
        if data.get(attribute.field) is not None
    }
    return {**declared, **data.get(EXTRA, {}).get("attributes", {})}


def foreign_in(kind: ElementInfo, data: Mapping[str, Any], around: Foreign) -> Foreign:
    """The bindings in force in an object: those around it, and those that it makes."""
    bound = dict(around)
    for name, uri in attributes_in(kind, data).items():
        if not declares_namespace(name):
            continue
        if uri == kind.grammar.namespaces.get(name[6:], ""):
            bound.pop(name[6:], None)
        else:
            bound[name[6:]] = str(uri)
    bound.update(data.get(EXTRA, {}).get("namespaces", {}))
    return tuple(bound.items())
