"""What an element holds that does not fit its fields: `extra`, and values that are unreadable.

A field with no value of its type raises when it is read. A `__getattr__` on the generated
classes would slow every read and hide misspellings from type checkers. So only an element
with such a field gets one, by turning into a private subclass until its last such field is
assigned.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, Self, TypeVar

from ..base.errors import Position, XmlError, error_at, with_entity_references
from ..base.memo import Memo
from ..grammar.values import TEXT, ValueType
from .element_info import wrong_type
from .nodes import EXTRA
from .slots import BaseElement, ExtraSlots

N = TypeVar("N")


class ExtraBase(ExtraSlots, Generic[N]):
    """Undeclared attributes, and the children and text that have no field."""

    __slots__ = ()

    @property
    def children(self) -> list[N]:
        owner = self._owner and self._owner()
        if owner is not None:
            self._children = owner._info.content_fields[EXTRA].get(owner)
        elif self._children is None:
            self._children = []
        return self._children

    @children.setter
    def children(self, nodes: Iterable[N]) -> None:
        owner = self._owner and self._owner()
        if owner is None:
            self._children = list(nodes)
        else:
            owner._info.content_fields[EXTRA].assign(owner, nodes)

    def __bool__(self) -> bool:
        return bool(self.attributes or self._children)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ExtraBase):
            return NotImplemented
        return self.attributes == other.attributes and self.children == other.children

    def __repr__(self) -> str:
        return (
            f"Extra(attributes={self.attributes!r}, children={self._children or []!r})"
        )

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (dict(self.attributes), list(self._children or ()))


T = TypeVar("T")


class InvalidValue(NamedTuple):
    """Why a field has no value. The file had `text` there, or `nodes`, or nothing."""

    text: str | None
    message: str = ""
    locate: Callable[[], Position] | None = None
    """Works out where the element stood, which is slow, and seldom needed."""
    nodes: Sequence[Any] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        locate = self.locate and partial(Position, *self.locate())
        return InvalidValue, (self.text, self.message, locate, self.nodes)

    def __repr__(self) -> str:
        found = (
            (self.text and with_entity_references(self.text))
            if self.nodes is None
            else "..."
        )
        return "<missing>" if found is None else f"<unreadable {found!r}>"


_MISSING = InvalidValue(None)


def _raise_invalid(element: BaseElement, field: str) -> object:
    if (invalid := invalid_values_of(element).get(field)) is None:
        raise AttributeError(
            f"{type(element).__name__!r} object has no attribute {field!r}"
        )
    if invalid.locate is None:
        raise XmlError(invalid.message)
    raise error_at(invalid.locate(), invalid.message)


def _assign(element: BaseElement, field: str, value: object) -> None:
    object.__setattr__(element, field, value)
    clear_invalid(element, field)


def clear_invalid(element: BaseElement, field: str) -> None:
    """Note that a field has a value again."""
    invalid = invalid_values_of(element)
    if invalid.pop(field, None) and not invalid:
        object.__setattr__(element, "__class__", declared_class(element))


def _private_subclass(cls: type[BaseElement]) -> type:
    members = {
        "__slots__": (),
        "__getattr__": _raise_invalid,
        "__setattr__": _assign,
        # `dataclasses.replace` calls an instance's class.
        "__new__": lambda _, /, *fields, **named: cls(*fields, **named),
        "__module__": cls.__module__,
        "__qualname__": cls.__qualname__,
        "__doc__": cls.__doc__,
    }
    private = type(cls.__name__, (cls,), members)
    if cls is cls._info.cls:
        cls._layout.private_class = private
    return private


_PRIVATE_SUBCLASSES = Memo(_private_subclass)


def public_class(cls: type[T]) -> type[T]:
    """The class itself, unless it is the private subclass of another."""
    is_private = getattr(cls, "__setattr__", None) is _assign
    return cls.__bases__[0] if is_private else cls


def declared_class(element: BaseElement) -> type[BaseElement]:
    return public_class(type(element))


def invalid_values_of(element: BaseElement) -> dict[str, InvalidValue]:
    return (element._extra._invalid or {}) if element._extra is not None else {}


def mark_invalid(element: BaseElement, field: str, invalid: InvalidValue) -> None:
    """Take away a field's value, if it has one, and keep the reason in its place."""
    extra = element.extra if element._extra is None else element._extra
    slot = element._info.slots[field]
    if invalid.nodes is not None:  # they stay the element's children
        children = element._info.content_fields[field]
        if invalid.nodes is not children.items(element):
            children.assign(element, invalid.nodes)
        invalid = invalid._replace(nodes=children.items(element))
    if slot.is_set(element):
        slot.clear(element)
    if extra._invalid:
        extra._invalid[field] = invalid
    else:
        extra._invalid = {field: invalid}
        element.__class__ = _PRIVATE_SUBCLASSES[type(element)]


def field_value(element: BaseElement, field: str) -> Any:
    """A field's value, or the `InvalidValue` in its place."""
    extra = element._extra
    if extra is not None and extra._invalid and field in extra._invalid:
        return extra._invalid[field]
    return getattr(element, field, _MISSING)


def field_text(
    element: BaseElement, field: str, value_type: ValueType[object]
) -> str | None:
    """A field's value as text: for an invalid one, what the file had."""
    value = field_value(element, field)
    if isinstance(value, InvalidValue):
        return value.text
    try:
        return None if value is None else value_type.format(value)
    except XmlError as error:
        raise wrong_type(element, field, error) from None


def undeclared_attributes(element: BaseElement) -> dict[str, str]:
    """A copy of `extra.attributes`. A value that is not a string is refused."""
    texts = {} if element._extra is None else dict(element._extra.attributes)
    for name, value in texts.items():
        try:
            texts[name] = TEXT.format(value)
        except XmlError as error:
            raise wrong_type(element, f"extra.attributes[{name!r}]", error) from None
    return texts
