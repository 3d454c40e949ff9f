"""`==` for elements, at any depth and with invalid fields."""

from __future__ import annotations

from ..base.errors import too_deep
from ..base.limits import MAX_DEPTH
from ..grammar.declarations import declares_namespace
from .element_info import BaseElement, Node
from .invalid_values import InvalidValue, field_value
from .tree import by_field, joined


def undeclared_attributes(element: BaseElement) -> dict[str, str]:
    attributes = {} if element._extra is None else element._extra.attributes
    is_implied = element._info.grammar.is_implied
    return {
        name: text for name, text in attributes.items() if not is_implied(name, text)
    }


def comparable(element: BaseElement, field: str, attribute: str = "") -> object:
    """A field's value for comparing. An unreadable one is compared by its text."""
    value = field_value(element, field)
    if value is None and declares_namespace(attribute):
        # Writing adds the declarations that are needed, which must not make a difference.
        return element._info.grammar.namespaces.get(attribute[6:])
    return (value.text,) if isinstance(value, InvalidValue) else value


def _same_values(left: BaseElement, right: BaseElement) -> bool:
    info = left._info
    if info is not getattr(right, "_info", None) or left.xml_name != right.xml_name:
        return False
    if (
        left._extra is not None
        or right._extra is not None
        or not left._layout.same(left, right)
    ):
        for name, attribute in info.attributes.items():
            field = attribute.field
            if comparable(left, field, name) != comparable(right, field, name):
                return False
    field = info.text_field
    if field and comparable(left, field) != comparable(right, field):
        return False
    return left._extra is right._extra or undeclared_attributes(
        left
    ) == undeclared_attributes(right)


def _same_unbuilt_content(left: BaseElement, right: BaseElement) -> bool:
    """False means: build it and compare. A user's value class has its own idea of equality."""
    ours, theirs = left._unbuilt, right._unbuilt
    if ours is None or theirs is None or not left._info.binding.has_plain_values:
        return False
    return ours.tape.has_same_content(left._index, theirs.tape, right._index)


def equal(left: BaseElement, right: BaseElement) -> bool:
    pairs: list[tuple[Node, Node, int]] = [(left, right, 0)]
    while pairs:
        first, second, depth = pairs.pop()
        if first is second:
            continue
        if isinstance(first, str) or isinstance(second, str):
            if first != second:
                return False
        elif not _same_values(first, second):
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
