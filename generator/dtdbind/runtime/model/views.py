"""Live views of one kind of element within an ordered group."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from itertools import islice
from typing import Any, Generic, Self, TypeVar, overload

from ..element import Element
from .tree import by_field

E = TypeVar("E", bound=Element)


class View(Generic[E]):
    """A class member: the children of one class, as a list that edits their group."""

    def __init__(self, kind: Callable[[], type[E]]) -> None:
        self._kind = kind

    @overload
    def __get__(self, parent: None, owner: object = None) -> Self: ...

    @overload
    def __get__(self, parent: Element, owner: object = None) -> MutableSequence[E]: ...

    def __get__(
        self, parent: Element | None, owner: object = None
    ) -> Self | MutableSequence[E]:
        return self if parent is None else Selection(parent, self._kind())

    def __set__(self, parent: Element, elements: Iterable[E]) -> None:
        Selection(parent, self._kind())[:] = elements


class Selection(MutableSequence[E]):
    def __init__(self, parent: Element, cls: type[E]) -> None:
        self._parent = parent
        self._cls = cls
        self._field = parent._kind.children[
            parent._kind.place_of(cls.xml_name) or 0
        ].field

    @property
    def _group(self) -> list[Any]:
        group: list[Any] = getattr(self._parent, self._field)
        return group

    def _members(self) -> list[E]:
        cls = self._cls
        return [node for node in self._group if isinstance(node, cls)]

    def _places(self, backwards: bool = False) -> Iterator[int]:
        group, cls = self._group, self._cls
        every = range(len(group))
        return (
            at
            for at in (reversed(every) if backwards else every)
            if isinstance(group[at], cls)
        )

    def _place(self, index: int) -> int:
        places = islice(self._places(index < 0), ~index if index < 0 else index, None)
        if (place := next(places, None)) is None:
            raise IndexError("list index out of range")
        return place

    def __len__(self) -> int:
        return len(self._members())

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
        return self._members().index(
            value, start, len(self._group) if stop is None else stop
        )

    @overload
    def __getitem__(self, index: int) -> E: ...

    @overload
    def __getitem__(self, index: slice) -> list[E]: ...

    def __getitem__(self, index: int | slice) -> E | list[E]:
        if isinstance(index, slice):
            return self._members()[index]
        member: E = self._group[self._place(index)]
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
            self._group[self._place(index)] = value

    def __delitem__(self, index: int | slice) -> None:
        if isinstance(index, slice):
            members = self._members()
            del members[index]
            self._assign(members)
        else:
            del self._group[self._place(index)]

    def clear(self) -> None:
        self._assign([])

    def reverse(self) -> None:
        self._assign(self._members()[::-1])

    def insert(self, index: int, value: E) -> None:
        try:
            self._group.insert(
                self._place(max(index, -len(self)) if index < 0 else index), value
            )
        except IndexError:
            self.append(value)

    def append(self, value: E) -> None:
        self._group.insert(self._place_for_new(), value)

    def _assign(self, members: list[E]) -> None:
        """Replace the members, moving none that stays past an element of another class."""
        group = self._group
        staying = {id(member) for member in members}
        places = list(self._places())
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

    def _place_for_new(self) -> int:
        """The end of the group, unless the content model only allows an earlier place."""
        kind, group, name = self._parent._kind, self._group, self._cls.xml_name
        automaton = kind.grammar.automata[kind.name]
        if not group or automaton.always_follows(group[-1].xml_name, name):
            return len(group)
        before: list[str] = []
        for field, nodes in by_field(self._parent).items():
            if field == self._field:
                break
            before += [node.xml_name for node in nodes if isinstance(node, Element)]
        names = [node.xml_name for node in group]
        earliest = next(self._places(backwards=True), -1) + 1
        for place in range(len(group), earliest - 1, -1):
            if automaton.after([*before, *names[:place], name, *names[place:]]):
                return place
        return len(group)
