"""Fields that have no value of their type, and so raise when read.

A `__getattr__` on the generated classes would slow every read and hide
misspellings from type checkers. So only a damaged element gets one, by turning
into a private subclass until its last bad field is assigned.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ..base.errors import XmlError
from ..base.memo import Memo
from ..grammar.values import ValueType
from .element_info import BaseElement
from .extra import InvalidValue

_MISSING = InvalidValue(None)


def _raise_damage(element: BaseElement, field: str) -> object:
    if field == "_extra" or (damage := invalid_values_of(element).get(field)) is None:
        raise AttributeError(
            f"{type(element).__name__!r} object has no attribute {field!r}"
        )
    raise XmlError(
        damage.message, file=damage.file, line=damage.line, column=damage.column
    )


def _repair(element: BaseElement, field: str, value: object) -> None:
    object.__setattr__(element, field, value)
    damage = invalid_values_of(element)
    if damage.pop(field, None) and not damage:
        object.__setattr__(element, "__class__", declared_class(element))


def _damaged_class(cls: type[BaseElement]) -> type:
    members = {
        "__slots__": (),
        "__getattr__": _raise_damage,
        "__setattr__": _repair,
        # `dataclasses.replace` calls an instance's class.
        "__new__": lambda _, *fields, **named: cls(*fields, **named),
    }
    names = {
        "__module__": cls.__module__,
        "__qualname__": cls.__qualname__,
        "__doc__": cls.__doc__,
    }
    return type(cls.__name__, (cls,), members | names)


_DAMAGED = Memo(_damaged_class)


def declared_class(element: BaseElement) -> type[BaseElement]:
    cls = type(element)
    return cls.__bases__[0] if cls.__setattr__ is _repair else cls


def invalid_values_of(element: BaseElement) -> dict[str, InvalidValue]:
    return (element._extra._invalid or {}) if element._extra is not None else {}


def mark_invalid(element: BaseElement, field: str, damage: InvalidValue) -> None:
    with suppress(AttributeError):
        element._info.slot(field).__delete__(element)
    element.extra._invalid = invalid_values_of(element) | {field: damage}
    object.__setattr__(element, "__class__", _DAMAGED[declared_class(element)])


def held(element: BaseElement, field: str) -> Any:
    """A field's value, or the `InvalidValue` in its place."""
    extra = element._extra
    if extra is not None and extra._invalid and field in extra._invalid:
        return extra._invalid[field]
    return getattr(element, field, _MISSING)


def text_held(
    element: BaseElement, field: str, value_type: ValueType[Any]
) -> str | None:
    """A field's value as text: for a damaged one, what the file had."""
    value = held(element, field)
    if isinstance(value, InvalidValue):
        return value.text
    return None if value is None else value_type.format(value)
