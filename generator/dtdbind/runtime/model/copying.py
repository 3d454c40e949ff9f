"""Copying and pickling. A tree goes as a flat list, since both protocols recurse."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, NamedTuple, TypeAlias

from ..base.memo import Memo
from .element_info import BaseElement
from .extra import InvalidValue
from .invalid_values import declared_class, held, mark_invalid
from .origin import Origin
from .tree import elements, in_order, remember


class Record(NamedTuple):
    """An element's state. `content` gives each child as its index in the flat list."""

    cls: type[BaseElement]
    origin: Origin
    at: int
    values: dict[str, Any]
    content: dict[str, Any]
    extra: tuple[dict[str, str], list[Any], list[tuple[str, Any]]] | None
    markup: Any = None


Convert: TypeAlias = Callable[[Any], Any]


def _each(value: Any, convert: Convert) -> Any:
    if isinstance(value, InvalidValue):
        return value._replace(nodes=_each(value.nodes, convert))
    return (
        [convert(item) for item in value] if isinstance(value, list) else convert(value)
    )


def _record(
    element: BaseElement, convert: Convert, origin: Origin, keeps_text: bool = True
) -> Record:
    kind = element._info
    values = {field: held(element, field) for field in kind.fields}
    nested = [child.field for child in kind.children] if kind.branches else []
    content = {field: _each(values.pop(field), convert) for field in nested}
    if not kind.name:
        values["xml_name"] = element.xml_name
    values |= getattr(element, "__dict__", {})  # a user's subclass may have one
    kept = markup = None
    if (extra := element._extra) is not None:
        order = [
            (field, convert(node))
            for field, node in (extra._order and in_order(element)) or ()
        ]
        kept = (dict(extra.attributes), _each(extra._children or [], convert), order)
        if extra._markup is not None and keeps_text:
            markup = extra._markup.updated(element).copy(convert)
    cls = declared_class(element)
    return Record(cls, origin, element._at, values, content, kept, markup)


def _fill(element: BaseElement, record: Record, convert: Convert) -> None:
    element._origin, element._at, element._extra = record.origin, record.at, None
    content = {field: _each(value, convert) for field, value in record.content.items()}
    for field, value in (record.values | content).items():
        if isinstance(value, InvalidValue):
            mark_invalid(element, field, value)
        else:
            setattr(element, field, value)
    if record.extra:
        attributes, children, order = record.extra
        element.extra.attributes = attributes
        element.extra.children = _each(children, convert)
        element.extra._markup = record.markup and record.markup.copy(convert)
        if order:
            remember(element, [(field, convert(node)) for field, node in order])


def _flatten(members: list[BaseElement], keeps_text: bool) -> list[Record]:
    indexes = {id(element): index for index, element in enumerate(members)}
    bare: Memo[Origin, Origin] = Memo(
        lambda its: Origin(None, its.namespaces, its.stated, its.forced)
    )

    def convert(node: object) -> object:
        return indexes[id(node)] if isinstance(node, BaseElement) else node

    return [
        _record(
            each,
            convert,
            each._origin if keeps_text else bare[each._origin],
            keeps_text,
        )
        for each in members
    ]


def _rebuild(
    records: list[Record], done: Mapping[int, BaseElement]
) -> list[BaseElement]:
    """`done` has, by index, those that need no making."""
    members = [
        done[at] if at in done else object.__new__(r.cls)
        for at, r in enumerate(records)
    ]

    def convert(node: object) -> object:
        return members[node] if isinstance(node, int) else node

    for at, record in enumerate(records):
        if at not in done:
            _fill(members[at], record, convert)
    return members


def flatten(root: BaseElement, *, keeps_text: bool) -> list[Record]:
    """With `keeps_text`, the records keep hold of the text that the elements were read from."""
    return _flatten(list(elements(root)), keeps_text)


def rebuild(records: list[Record]) -> BaseElement:
    return _rebuild(records, {})[0]


def shallow_copy(element: BaseElement) -> BaseElement:
    twin = object.__new__(declared_class(element))
    _fill(twin, _record(element, lambda node: node, element._origin), lambda node: node)
    return twin


def deep_copy(root: BaseElement, memo: dict[int, Any]) -> BaseElement:
    members = list({id(element): element for element in elements(root)}.values())
    records = _flatten(members, True)
    for record in records:
        for field, value in record.values.items():
            if not (value is None or isinstance(value, str | int)):
                record.values[field] = deepcopy(value, memo)
    done = {at: memo[id(each)] for at, each in enumerate(members) if id(each) in memo}
    twins = _rebuild(records, done)
    memo.update(zip(map(id, members), twins, strict=True))
    return twins[0]
