"""The rules of the dictionary form that `to_dict`, `from_dict` and the JSON Schema share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from types import UnionType
from typing import Any, get_args

from ..base.errors import XmlError
from ..grammar.declarations import declares_namespace
from ..model.element_info import BaseElement, Child, ElementInfo
from ..model.nodes import EXTRA
from ..xml.namespaces import Overrides

TAG = "xml_name"
"""The key that says which element an object is. Like `extra`, no field can have this name."""


class Choice:
    """What may stand at one place in the data.

    That is any of `elements`, which are listed by their XML names; a string, if
    `has_text`; and an undeclared element, if `unknown` describes the class of those.
    `only` is set if just one element is possible, which then needs no TAG.
    """

    def __init__(
        self,
        elements: Mapping[str, ElementInfo],
        has_text: bool = False,
        unknown: ElementInfo | None = None,
    ) -> None:
        self.elements = elements
        self.has_text = has_text
        self.unknown = unknown
        is_certain = len(elements) == 1 and not has_text and unknown is None
        self.only = next(iter(elements.values())) if is_certain else None


def any_content(info: ElementInfo) -> Choice:
    """Text, and every element of the package that `info` belongs to."""
    return Choice(info.binding.infos, True, info.binding.unknown)


@cache
def choice_in(info: ElementInfo, child: Child) -> Choice:
    """What one field of children may hold."""
    if info.content.form == "any":
        return any_content(info)
    declared, names = info.binding.infos, child.names or info.content.names()
    return Choice({n: declared[n] for n in names if n in declared}, info.has_text)


def choice_for(cls: type[BaseElement] | UnionType, name: object = None) -> Choice:
    """The elements that are instances of a class, which may be the base of many.

    `Element` is the base of every package that shares the runtime. Of several such
    packages, the one is meant that alone declares an element called `name`.
    """
    infos = list(_element_types(cls))
    if len({info.binding for info in infos}) > 1:
        infos = [info for info in infos if info.name and info.name == name]
        if len(infos) != 1:
            shared = getattr(cls, "__name__", cls)
            message = f"several packages share {shared}; name a class of one of them"
            raise XmlError(message)
    unknown = next((info for info in infos if not info.name), None)
    return Choice({info.name: info for info in infos if info.name}, False, unknown)


def _element_types(cls: object) -> Iterator[ElementInfo]:
    for each in get_args(cls) or [cls]:
        if not (isinstance(each, type) and issubclass(each, BaseElement)):
            raise TypeError(f"expected a class of element, found {each!r}")
        if hasattr(each, "_info"):
            yield each._info
            continue
        for subclass in each.__subclasses__():
            yield from _element_types(subclass)


def required_fields(info: ElementInfo) -> list[str]:
    """The keys that an object must have, unless its `extra` lists them as unreadable."""
    return [a.field for a in info.attributes.values() if a.required] + [
        child.field
        for child in info.children
        if child.holds == "one" or (child.holds == "text" and not info.has_plain_text)
    ]


def optional_fields(info: ElementInfo) -> list[str]:
    """The fields that may be None, and so the keys that may be null."""
    attributes = info.attributes.values()
    return [a.field for a in attributes if not a.required and a.default is None] + [
        child.field for child in info.children if child.holds == "maybe"
    ]


def attributes_in(info: ElementInfo, data: Mapping[str, Any]) -> dict[str, object]:
    """The attributes that an object has, declared or not, by their XML names."""
    declared = {
        name: data[attribute.field]
        for name, attribute in info.attributes.items()
        if data.get(attribute.field) is not None
    }
    return {**declared, **data.get(EXTRA, {}).get("attributes", {})}


def namespaces_in(
    info: ElementInfo, data: Mapping[str, Any], inherited: Overrides
) -> Overrides:
    """The prefixes in scope inside an object, where their URIs differ from the DTD's."""
    uris = dict(inherited)
    for name, uri in attributes_in(info, data).items():
        if not declares_namespace(name):
            continue
        prefix = name.partition(":")[2]
        if uri == info.grammar.namespaces.get(prefix, ""):
            uris.pop(prefix, None)
        else:
            uris[prefix] = str(uri)
    uris.update(data.get(EXTRA, {}).get("namespaces", {}))
    return tuple(uris.items())
