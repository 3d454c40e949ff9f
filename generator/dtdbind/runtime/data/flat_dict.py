"""`to_dict(flat=True)`: a one-way form for data frames, in which each key has one type.

An element that holds text is just that text, with its attributes beside it in the
parent. A list of several classes is split into a list for each class.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple, Protocol, TypeAlias, cast

from ..base.collector import collector_paused
from ..base.errors import XmlError, too_deep
from ..base.limits import MAX_DEPTH
from ..grammar.declarations import declares_namespace
from ..grammar.values import TEXT, ValueType
from ..model.element_info import ElementInfo, wrong_type
from ..model.extra import InvalidValue, field_value
from ..model.nodes import EXTRA
from ..model.slots import BaseElement
from ..model.views import Single, View
from .dict_format import TAG, codec_of, keys_of

Row: TypeAlias = dict[str, Any]

_KEPT_AS_THEY_ARE = frozenset({str, int, bool, Decimal, date, datetime, time})


class _Element(Protocol):
    """The methods that `Element` adds to its base. That class is not imported from here."""

    def to_text(self) -> str: ...
    def to_xml(self) -> str: ...


class _Value(NamedTuple):
    """An attribute or a text, and its key. Mixed content has no `field`."""

    key: str
    field: str
    type: ValueType[object]


class _Child(NamedTuple):
    """Where the children of one class go in its parent's row.

    A child with `values` is no object of its own: those go straight into the parent.
    """

    key: str
    repeats: bool
    values: list[_Value]


def _unused(key: str, taken: set[str]) -> str:
    while key in taken:
        key += "_"
    taken.add(key)
    return key


@cache
def _values_of(info: ElementInfo) -> list[_Value]:
    """A class's text, if it holds any, and then its attributes."""
    attributes = [
        _Value(attribute.field, attribute.field, attribute.value)
        for name, attribute in info.attributes.items()
        if not declares_namespace(name)
    ]
    if not info.has_text:
        return attributes
    key = info.text_field or _unused("text", {each.key for each in attributes})
    return [_Value(key, info.text_field, info.text), *attributes]


@cache
def _children_of(
    info: ElementInfo,
) -> list[tuple[str, bool, dict[ElementInfo, _Child]]]:
    """Each field of children: its name, whether it is a list, and where each class goes."""
    if info.has_text:
        return []
    # In a list of several classes, each gets the name of its view as its key.
    views = {
        member._find_class()._info: (name, isinstance(member, View))
        for name in dir(info.cls)
        if isinstance(member := getattr(info.cls, name, None), View | Single)
    }
    taken = {*info.fields, *(name for name, _ in views.values()), TAG, EXTRA}
    fields = []
    for field, choice in keys_of[info].choices.items():
        is_list, places = field in keys_of[info].lists, {}
        for inner in choice.elements.values():
            key, repeats = views.get(inner, (field, is_list))
            values = []
            if inner.has_text and not (repeats and len(_values_of(inner)) > 1):
                text, *attributes = _values_of(inner)
                values = [text._replace(key=key)] + [
                    each._replace(key=_unused(f"{key.rstrip('_')}_{each.key}", taken))
                    for each in attributes
                ]
            places[inner] = _Child(key, repeats, values)
        fields.append((field, is_list, places))
    return fields


@cache
def _first_key(info: ElementInfo) -> str:
    """The first key that a class's objects can have, or "" if they can have none."""
    children = (each for *_, places in _children_of(info) for each in places.values())
    return next((each.key for each in _values_of(info) or children), "")


def _flat_value(
    element: BaseElement, field: str, value_type: ValueType[object], value: object
) -> object:
    """A value as its column has it. Going through `to_dict`'s form checks its type."""
    codec, convert = codec_of(value_type), _converter(value_type)
    try:
        data = codec.dump(value)
        return [*map(convert, data)] if isinstance(data, list) else convert(data)
    except (ValueError, OverflowError) as error:
        raise wrong_type(element, field, error) from None


@cache
def _converter(value_type: ValueType[object]) -> Callable[[Any], object]:
    """From `to_dict`'s form to the one class that all the values of a type have in rows."""
    codec = codec_of(value_type)
    if len(codec.options) == 1 and all(o.is_built_in for o in codec.options.values()):
        return codec.load
    if codec.options.keys() <= {int, float, Decimal}:
        return float if float in codec.options else Decimal
    return _as_string


def _as_string(data: object) -> object:
    if isinstance(data, dict):  # a string, wrapped under the name of its class
        return next(iter(data.values()))
    return data if isinstance(data, str) else str(data).lower()


def _text_of(element: BaseElement) -> str | InvalidValue:
    try:
        return cast("_Element", element).to_text()
    except XmlError:  # it refers to an entity that nothing declares
        return InvalidValue(cast("_Element", element).to_xml())


def _add_values(row: Row, element: BaseElement, values: list[_Value]) -> None:
    has_extra = element._extra is not None
    value: object
    for key, field, value_type in values:
        if not field:
            value = _text_of(element)
        elif not has_extra:
            value = getattr(element, field)
        elif value_type is TEXT and field == element._info.text_field:
            # Undeclared children, such as an <i> in a plain title, add their text.
            value = _text_of(element)
        else:
            value = field_value(element, field)
        if value is None:
            continue
        cls = type(value)
        is_usual = cls is value_type.holds[0] and len(value_type.options) == 1
        if is_usual and cls in _KEPT_AS_THEY_ARE:
            row[key] = value
        elif isinstance(value, InvalidValue):
            _add_unreadable(row, key, value.text)
        else:
            row[key] = _flat_value(element, field, value_type, value)


def _add_unreadable(row: Row, key: str, text: str | None) -> None:
    row.setdefault(EXTRA, {"unreadable": {}})["unreadable"].setdefault(key, text or "")


def _listed_text(row: Row, element: BaseElement, text: _Value) -> object:
    """An item for a list of texts. One that is unreadable is None."""
    own: Row = {}
    _add_values(own, element, [text])
    if EXTRA in own:
        _add_unreadable(row, text.key, own[EXTRA]["unreadable"][text.key])
    return own.get(text.key)


def _add_children(row: Row, element: BaseElement) -> list[tuple[BaseElement, Row]]:
    """Gives the children that are objects, each with its row, which is still empty."""
    unfilled = []
    fields, has_extra = element._info.content_fields, element._extra is not None
    for field, is_list, places in _children_of(element._info):
        read = fields[field].get_or_invalid if has_extra else fields[field].get
        if (content := read(element)) is None:
            continue
        if type(content) is InvalidValue:
            _add_unreadable(row, field, content.text)
            continue
        for child in content if is_list else (content,):
            key, repeats, values = places[child._info]
            if not repeats and key in row:
                continue  # an invalid second one: the class's member shows the first too
            if values and not repeats:
                _add_values(row, child, values)
                continue
            if values:
                value = _listed_text(row, child, values[0])
            elif not _first_key(child._info):
                value = True  # all that there is to say is that it is there
            else:
                inner: Row = {}
                unfilled.append((child, inner))
                value = inner
            if repeats:
                row.setdefault(key, []).append(value)
            else:
                row[key] = value
    return unfilled


@collector_paused
def to_flat_dict(root: BaseElement, tagged: bool = False) -> Row:
    """With `tagged`, the row says which element it is."""
    top: Row = {TAG: root.xml_name} if tagged or not root._info.name else {}
    pending = [(root, top, 1)]  # a document may be too deep for recursion
    while pending:
        element, row, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise too_deep()
        _add_values(row, element, _values_of(element._info))
        if element._info.has_child_fields:
            for child, inner in _add_children(row, element):
                pending.append((child, inner, depth + 1))
        if not row and row is not top:
            row[_first_key(element._info)] = None  # Parquet cannot store {}
    return top
