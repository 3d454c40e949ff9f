"""`==` and `repr` for elements, at any depth and with unreadable fields.

`repr` shows all of a small element, and the outline of a large one.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..base.errors import too_deep
from ..base.limits import MAX_DEPTH
from ..grammar.declarations import declares_namespace
from .extra import InvalidValue, field_value
from .slots import BaseElement, Item
from .tree import by_field, joined


def _extra_attributes(element: BaseElement) -> dict[str, str]:
    """`extra.attributes`, without the namespace declarations that writing adds by itself."""
    attributes = {} if element._extra is None else element._extra.attributes
    is_implied = element._info.grammar.is_implied
    return {
        name: text for name, text in attributes.items() if not is_implied(name, text)
    }


def _comparable(element: BaseElement, field: str, attribute: str = "") -> object:
    """A field's value for comparing. An unreadable one is compared by its text."""
    value = field_value(element, field)
    if value is None and declares_namespace(attribute):
        # Writing adds the declarations that are needed, which must not make a difference.
        return element._info.grammar.namespaces.get(attribute[6:])
    return (value.text,) if isinstance(value, InvalidValue) else value


def changed_values(old: BaseElement, new: BaseElement) -> list[tuple[str, Any, Any]]:
    """Each attribute that differs, by its name, and then a `text` field, which has none."""
    info, found = old._info, []
    if not (old._extra is None and new._extra is None and old._layout.same(old, new)):
        for name, attribute in info.attributes.items():
            field = attribute.field
            if _comparable(old, field, name) != _comparable(new, field, name):
                found.append((name, field_value(old, field), field_value(new, field)))
        before, after = _extra_attributes(old), _extra_attributes(new)
        for name in before | after:
            if before.get(name) != after.get(name):
                found.append((name, before.get(name), after.get(name)))
    if (text := info.text_field) and _comparable(old, text) != _comparable(new, text):
        found.append(("", field_value(old, text), field_value(new, text)))
    return found


def are_of_one_class(old: object, new: object) -> bool:
    if not (isinstance(old, BaseElement) and isinstance(new, BaseElement)):
        return False
    return old._info is new._info and old.xml_name == new.xml_name


def _same_unbuilt_content(left: BaseElement, right: BaseElement) -> bool:
    """False means: build it and compare. A user's value class has its own idea of equality."""
    ours, theirs = left._unbuilt, right._unbuilt
    if ours is None or theirs is None or not left._info.binding.has_plain_values:
        return False
    return ours.tape.has_same_content(left._tape_index, theirs.tape, right._tape_index)


def equal(left: BaseElement, right: BaseElement) -> bool:
    pairs: list[tuple[Item, Item, int]] = [(left, right, 0)]
    while pairs:
        first, second, depth = pairs.pop()
        if first is second:
            continue
        if isinstance(first, str) or isinstance(second, str):
            if first != second:
                return False
        elif not are_of_one_class(first, second) or changed_values(first, second):
            return False
        elif _same_unbuilt_content(first, second):
            continue
        elif first._info.has_child_fields or first._extra or second._extra:
            if depth > MAX_DEPTH:
                raise too_deep()
            first_fields, second_fields = by_field(first), by_field(second)
            fields = first_fields.keys() | second_fields.keys()
            for field in fields - {first._info.text_field}:
                a = joined(first_fields.get(field, ()))
                b = joined(second_fields.get(field, ()))
                if len(a) != len(b):
                    return False
                pairs += [(x, y, depth + 1) for x, y in zip(a, b, strict=True)]
    return True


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
