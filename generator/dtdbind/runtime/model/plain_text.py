"""The setting `plain-text`: a field gives and takes the values of its children.

It stores nothing itself. The children stay elements, in the field's slot.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, MutableSequence
from copy import copy
from typing import Any

from ..base.errors import alternatives
from .child_list import ChildField, refusal
from .extra import field_text, field_value
from .parents import parents_of
from .slots import BaseElement


class PlainText:
    """Converts between the children in a field, which are described by `child`, and values."""

    def __init__(self, owner: type[BaseElement], field: ChildField, child: Any) -> None:
        self._owner, self.field, self.child = owner._info, field, child
        holds = child.text.holds
        self._classes = (*holds, int) if float in holds else holds

    def values(self, children: list[Any]) -> Values:
        return Values(self, children)

    def assign(self, parent: BaseElement, value: Any) -> None:
        field = self.field
        old = field.items(parent)
        if not field.is_list:
            is_absent = value is None and not field.is_required
            new = None if is_absent else self.element(value, *old)
            if not old or new is not old[0]:
                field.assign(parent, new)
        elif isinstance(value, str) or not isinstance(value, Iterable):
            raise self._refusal("a list of ", value)
        elif type(value) is not Values or value._children is not old:  # else after `+=`
            field.assign(parent, self.elements(value, old))

    def element(self, value: Any, old: Any = None) -> Any:
        """A child with this value. That is `old`, unless a copy of its parent has it too."""
        if isinstance(value, self.child.cls):
            return value
        if not isinstance(value, self._classes):
            raise self._refusal("", value)
        if old is None:
            return self.child.cls(value)
        if field_value(old, "text") is not value:
            old = copy(old) if len(parents_of(old)) > 1 else old
            old.text = value
        return old

    def elements(self, values: Iterable[Any], old: Iterable[Any] = ()) -> list[Any]:
        """A child for each value. An `old` one with the same text stays as it is written."""
        spare: dict[str | None, deque[Any]] = {}
        for child in old:
            spare.setdefault(self._text_of(child), deque()).append(child)
        children = [self.element(value) for value in values]
        for at, child in enumerate(children if spare else ()):
            if same := spare.get(self._text_of(child)):
                children[at] = same.popleft()
        return children

    def _text_of(self, child: BaseElement) -> str | None:
        return field_text(child, "text", self.child.text)

    def _refusal(self, container: str, found: object) -> TypeError:
        wanted = alternatives([a.holds[0].__name__ for a in self.child.text.options])
        return refusal(self._owner, self.field.name, container + wanted, found)


class Values(MutableSequence[Any]):
    """What a plain field reads as if its child can repeat."""

    def __init__(self, plain: PlainText, children: list[Any]) -> None:
        self._plain, self._children = plain, children

    def __len__(self) -> int:
        return len(self._children)

    def __iter__(self) -> Iterator[Any]:
        return (child.text for child in self._children)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | Values):
            return NotImplemented
        return [*self] == [*other]

    def __repr__(self) -> str:
        return repr([field_value(child, "text") for child in self._children])

    def __reduce__(self) -> tuple[object, ...]:
        return list, ([*self],)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [child.text for child in self._children[index]]
        return self._children[index].text

    def __setitem__(self, index: Any, value: Any) -> None:
        old = self._children[index]
        if isinstance(index, slice):
            self._children[index] = self._plain.elements(value, old)
        elif (new := self._plain.element(value, old)) is not old:
            self._children[index] = new

    def __delitem__(self, index: int | slice) -> None:
        del self._children[index]

    def insert(self, index: int, value: Any) -> None:
        self._children.insert(index, self._plain.element(value))

    def extend(self, values: Iterable[Any]) -> None:
        self._children.extend(self._plain.elements(values))

    def reverse(self) -> None:
        self._children.reverse()
