"""Live views of one kind of element within an ordered group."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from typing import Any, Generic, Self, TypeVar, overload

from .child_list import ChildList
from .element_info import BaseElement
from .insertion_point import place_for
from .position_index import Places

E = TypeVar("E", bound=BaseElement)


class View(Generic[E]):
    """A class member: the children of one class, as a list that edits their group."""

    def __init__(self, kind: Callable[[], type[E]]) -> None:
        self._info = kind

    @overload
    def __get__(self, parent: None, owner: object = None) -> Self: ...

    @overload
    def __get__(
        self, parent: BaseElement, owner: object = None
    ) -> MutableSequence[E]: ...

    def __get__(
        self, parent: BaseElement | None, owner: object = None
    ) -> Self | MutableSequence[E]:
        return self if parent is None else Selection(parent, self._info())

    def __set__(self, parent: BaseElement, elements: Iterable[E]) -> None:
        view = Selection(parent, self._info())
        if not view._is_same(elements):  # after `+=`, all is done
            view[:] = elements


class Selection(MutableSequence[E]):
    def __init__(self, parent: BaseElement, cls: type[E]) -> None:
        self._parent = parent
        self._cls = cls
        self._field = parent._info.children[
            parent._info.place_of(cls.xml_name) or 0
        ].field

    @property
    def _group(self) -> ChildList:
        group: ChildList = getattr(self._parent, self._field)
        return group

    def _is_same(self, other: object) -> bool:
        return (
            isinstance(other, Selection)
            and other._parent is self._parent
            and other._cls is self._cls
        )

    def _members(self) -> list[E]:
        cls = self._cls
        return [node for node in self._group if isinstance(node, cls)]

    def _places(self) -> Places:
        return self._group.places_of(self._cls)

    def __len__(self) -> int:
        return len(self._places())

    def __iter__(self) -> Iterator[E]:
        return iter(self._members())

    def __reversed__(self) -> Iterator[E]:
        return reversed(self._members())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | Selection):
            return NotImplemented
        return self._members() == list(other)

    def __repr__(self) -> str:
        return repr(self._members())

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        for index in range(*slice(start, stop).indices(len(self))):
            if self[index] is value or self[index] == value:
                return index
        raise ValueError("this element is not in the view")

    @overload
    def __getitem__(self, index: int) -> E: ...

    @overload
    def __getitem__(self, index: slice) -> list[E]: ...

    def __getitem__(self, index: int | slice) -> E | list[E]:
        if isinstance(index, slice):
            return self._members()[index]
        member: E = self._group[self._places()[index]]
        return member

    @overload
    def __setitem__(self, index: int, value: E) -> None: ...

    @overload
    def __setitem__(self, index: slice, value: Iterable[E]) -> None: ...

    def __setitem__(self, index: int | slice, value: Any) -> None:
        if isinstance(index, slice):
            members = self._members()
            members[index] = value
            self._assign(members)
        else:
            self._group[self._places()[index]] = value

    def __delitem__(self, index: int | slice) -> None:
        if isinstance(index, slice):
            members = self._members()
            del members[index]
            self._assign(members)
        else:
            del self._group[self._places()[index]]

    def clear(self) -> None:
        self._assign([])

    def reverse(self) -> None:
        self._assign(self._members()[::-1])

    def insert(self, index: int, value: E) -> None:
        if (index := slice(index, None).indices(len(self))[0]) < len(self):
            self._group.insert(self._places()[index], value)
        else:
            self.append(value)

    def append(self, value: E) -> None:
        group, places = self._group, self._places()
        at = place_for(self._parent, self._field, self._cls)
        follows_its_like = bool(places) and places[-1] == at - 1
        group.insert(at, value)
        places.is_settled = follows_its_like

    def _assign(self, members: list[E]) -> None:
        """Replace the members, moving none that stays past an element of another class."""
        group = self._group
        staying = {id(member) for member in members}
        places = [at for at, node in enumerate(group) if isinstance(node, self._cls)]
        surplus = len(places) - len(members)
        gone = {at for at in places if id(group[at]) not in staying}
        dropped = set(sorted(places, key=lambda at: at not in gone)[: max(surplus, 0)])
        old = {id(group[at]) for at in places}
        new_ones = -surplus
        queue = deque(members)
        result: list[Any] = []
        for at, node in enumerate(group):
            if not isinstance(node, self._cls):
                result.append(node)
            elif at not in dropped:
                while new_ones > 0 and at not in gone and id(queue[0]) not in old:
                    result.append(queue.popleft())
                    new_ones -= 1
                result.append(queue.popleft())
        group[:] = result
        self.extend(queue)
