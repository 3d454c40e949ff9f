"""Copying and pickling. A tree goes as a flat list, since both protocols recurse."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from .damage import healthy_class, held, mark_damaged
from .extra import Damage, Extra
from .tree import elements

if TYPE_CHECKING:
    from ..element import Element
    from ..xml.source import Source


class Record(NamedTuple):
    """An element's state. `content` gives each child as its index in the flat list."""

    cls: type[Element]
    source: Source | None
    at: int
    values: dict[str, Any]
    content: dict[str, Any]
    extra: tuple[dict[str, str], list[Any], list[tuple[str, Any]]] | None


Convert: TypeAlias = Callable[[Any], Any]


def _each(value: Any, convert: Convert) -> Any:
    return (
        [convert(item) for item in value] if isinstance(value, list) else convert(value)
    )


def _record(element: Element, convert: Convert, origin: bool) -> Record:
    kind = element._kind
    values = {field: held(element, field) for field in kind.fields}
    nested = [child.field for child in kind.children] if kind.branches else []
    content = {field: _each(values.pop(field), convert) for field in nested}
    if not kind.name:
        values["xml_name"] = element.xml_name
    values |= getattr(element, "__dict__", {})  # a user's subclass may have one
    kept = None
    if (extra := element._extra) is not None:
        order = [(field, convert(node)) for field, node in extra._order or ()]
        kept = (dict(extra.attributes), _each(extra._children or [], convert), order)
    source = element._source if origin else None
    return Record(healthy_class(element), source, element._at, values, content, kept)


def _fill(element: Element, record: Record, convert: Convert) -> None:
    element._source, element._at, element._extra = record.source, record.at, None
    if record.extra:
        attributes, children, order = record.extra
        element._extra = Extra(attributes, _each(children, convert))
        element._extra._order = [(field, convert(node)) for field, node in order]
    content = {field: _each(value, convert) for field, value in record.content.items()}
    for field, value in (record.values | content).items():
        if isinstance(value, Damage):
            mark_damaged(element, field, value)
        else:
            setattr(element, field, value)


def _flatten(members: list[Element], origin: bool) -> list[Record]:
    indexes = {id(element): index for index, element in enumerate(members)}

    def convert(node: object) -> object:
        # A remembered order may name a child that has since been removed.
        return indexes.get(id(node)) if hasattr(node, "_kind") else node

    return [_record(element, convert, origin) for element in members]


def _rebuild(records: list[Record]) -> list[Element]:
    members = [object.__new__(record.cls) for record in records]
    for element, record in zip(members, records, strict=True):
        _fill(
            element,
            record,
            lambda node: members[node] if isinstance(node, int) else node,
        )
    return members


def flatten(root: Element, *, origin: bool) -> list[Record]:
    """With `origin`, the records keep hold of the text that the elements were read from."""
    return _flatten(list(elements(root)), origin)


def rebuild(records: list[Record]) -> Element:
    return _rebuild(records)[0]


def shallow_copy(element: Element) -> Element:
    twin = object.__new__(healthy_class(element))
    _fill(twin, _record(element, lambda node: node, True), lambda node: node)
    return twin


def deep_copy(root: Element, memo: dict[int, Any]) -> Element:
    members = list({id(element): element for element in elements(root)}.values())
    records = _flatten(members, True)
    for record in records:
        for field, value in record.values.items():
            if not (value is None or isinstance(value, str | int)):
                record.values[field] = deepcopy(value, memo)
    twins = _rebuild(records)
    memo.update(zip(map(id, members), twins, strict=True))
    return twins[0]
