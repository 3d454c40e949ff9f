"""`repr` for elements: all of a small one, and the outline of a large one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .element_info import BaseElement
from .invalid_values import field_value

_MOST_CHARACTERS = 1000


class _Detail(NamedTuple):
    """How much is shown: levels of elements, items of a list, characters of a value."""

    levels: int
    items: int
    characters: int


_DETAILS = (
    _Detail(20, 200, 1000),
    _Detail(4, 5, 200),
    _Detail(3, 3, 80),
    _Detail(2, 3, 80),
    _Detail(1, 3, 60),
)


def represent(element: BaseElement) -> str:
    """An element in as much detail as fits. Unset fields and #FIXED values are left out."""
    for detail in _DETAILS:
        pieces, size = [], 0
        for piece in _pieces(element, detail, ()):
            pieces.append(piece)
            size += len(piece)
            if size > _MOST_CHARACTERS and detail is not _DETAILS[-1]:
                break
        else:
            break
    return "".join(pieces)


def _pieces(
    value: object, detail: _Detail, ancestors: tuple[int, ...]
) -> Iterator[str]:
    """A value's repr, piece by piece. `ancestors` has the ids of the elements that contain it."""
    if id(value) in ancestors:
        yield "..."
    elif isinstance(value, BaseElement):
        yield f"{type(value).__name__}("
        if len(ancestors) < detail.levels:
            yield from _fields(value, detail, (*ancestors, id(value)))
        else:
            yield "..."
        yield ")"
    elif isinstance(value, list):
        yield "["
        for index, item in enumerate(value[: detail.items]):
            yield ", " if index else ""
            yield from _pieces(item, detail, ancestors)
        hidden = len(value) - detail.items
        yield f", ... {hidden:,} more]" if hidden > 0 else "]"
    else:
        shown = repr(
            value[: detail.characters + 1] if isinstance(value, str) else value
        )
        is_long = len(shown) > detail.characters + 2
        yield f"{shown[: detail.characters]}...{shown[-1]}" if is_long else shown


def _shown(element: BaseElement, name: str) -> object:
    """What a field reads as, with an `InvalidValue` for each value that would raise."""
    if (field := element._info.content_fields.get(name)) is None:
        return field_value(element, name)
    if field.plain is None or not (children := field.items(element)):
        return field.get_or_invalid(element)
    values = [field_value(child, "text") for child in children]
    return values if field.is_list else values[0]


def _fields(
    element: BaseElement, detail: _Detail, ancestors: tuple[int, ...]
) -> Iterator[str]:
    info = element._info
    attributes = info.attributes.values()
    required = {a.field for a in attributes if a.required}
    fixed = {a.field: a.value.parse(a.default or "") for a in attributes if a.fixed}
    comma = "" if info.name else ", "
    yield "" if info.name else repr(element.xml_name)
    for field in info.fields:
        value = _shown(element, field)
        if field in fixed and value == fixed[field]:
            continue
        if field in required or not (value is None or value == []):
            yield f"{comma}{field}="
            yield from _pieces(value, detail, ancestors)
            comma = ", "
    if extra := element._extra:
        yield f"{comma}extra=Extra(attributes="
        yield from _pieces(extra.attributes, detail, ancestors)
        yield ", children="
        yield from _pieces(extra.children, detail, ancestors)
        yield ")"
