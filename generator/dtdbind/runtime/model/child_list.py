"""A list of children that notices its own edits. It reads as fast as any list."""

from __future__ import annotations

from collections.abc import Iterable
from operator import index as as_index
from typing import Any, Self, SupportsIndex

from .extra import Order
from .position_index import Places
from .ranks import Rank, Room, carried_over


class ChildList(list[Any]):
    """It keeps two things true, each only once it has been asked for.

    `places` says where the members of each viewed class stand. `ranks` says
    where in `order` each node stood, among nodes of other fields.
    """

    places: dict[type, Places] | None = None
    ranks: list[int] | None = None
    order: Order | None = None
    room = Room(0)
    # The index and rank, if the last edit was a pop.
    _vacated: tuple[int, int] | None = None

    def twin(self) -> ChildList:
        twin = ChildList(self)
        if self.ranks is not None:
            twin.order, twin.ranks, twin.room = self.order, [*self.ranks], self.room
        return twin

    def places_of(self, cls: type) -> Places:
        if self.places is None:
            self.places = {}
        if cls not in self.places:
            found = [at for at, node in enumerate(self) if isinstance(node, cls)]
            self.places[cls] = Places(found)
        return self.places[cls]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def _inserted(self, at: int, node: object, is_appended: bool) -> None:
        if (ranks := self.ranks) is not None:
            if self._vacated and self._vacated[0] == at and not is_appended:
                rank = self._vacated[1]
            elif at == 0 and self.room.front is not None and not is_appended:
                rank = self.room.front
            else:
                [rank] = self._filled(ranks, at, at, [None])
            ranks.insert(at, rank)
            self._vacated = None
        if self.places:
            lengthens_a_run = at > 0 and type(self[at - 1]) is type(node)
            for cls, places in self.places.items():
                places.inserted(at, isinstance(node, cls))
                places.is_settled &= lengthens_a_run

    def append(self, node: Any) -> None:
        super().append(node)
        self._inserted(len(self) - 1, node, True)

    def insert(self, index: SupportsIndex, node: Any) -> None:
        at = slice(index, None).indices(len(self))[0]
        super().insert(at, node)
        self._inserted(at, node, False)

    def extend(self, nodes: Iterable[Any]) -> None:
        for node in list(nodes):
            self.append(node)

    def __iadd__(self, nodes: Iterable[Any]) -> Self:  # type: ignore[misc]
        self.extend(nodes)
        return self

    def __imul__(self, times: SupportsIndex) -> Self:
        self[:] = list(self) * times
        return self

    def pop(self, index: SupportsIndex = -1) -> Any:
        node = super().pop(index)
        at = as_index(index) % (len(self) + 1)
        if self.ranks is not None:
            self._vacated = at, self.ranks.pop(at)
        for places in (self.places or {}).values():
            places.removed(at)
            places.is_settled = False
        return node

    def remove(self, node: Any) -> None:
        self.pop(self.index(node))

    def clear(self) -> None:
        del self[:]

    def __delitem__(self, index: SupportsIndex | slice) -> None:
        if not isinstance(index, slice):
            self.pop(index)
            return
        super().__delitem__(index)
        self.places = self._vacated = None
        if self.ranks is not None:
            del self.ranks[index]

    def __setitem__(self, index: Any, new: Any) -> None:
        old = self[index]
        if not isinstance(index, slice):
            super().__setitem__(index, new)
            if self.places and type(new) is not type(old):
                at = as_index(index) % len(self)
                for cls, places in self.places.items():
                    places.removed(at)
                    places.inserted(at, isinstance(new, cls))
                    places.is_settled = False
            return
        start, _, step = index.indices(len(self))
        super().__setitem__(index, new := list(new))
        self.places = self._vacated = None
        if (ranks := self.ranks) is not None and step == 1:
            end = start + len(old)
            carried = carried_over(old, ranks[start:end], new)
            ranks[start:end] = self._filled(ranks, start, end, carried)

    def _filled(
        self, ranks: list[int], start: int, end: int, new: list[Rank]
    ) -> list[int]:
        """Ranks for what takes the place of a slice, some of which are known."""
        before, after = ranks[max(start - 1, 0) : start], ranks[end : end + 1]
        return self.room.filled([*before, *new, *after])[len(before) :][: len(new)]

    def reverse(self) -> None:
        super().reverse()
        self.places = None

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        self.places = None
        super().sort(key=key, reverse=reverse)


def successor(old: object, nodes: Iterable[Any]) -> ChildList:
    """The list for a field that held `old` and is assigned `nodes`. It keeps their ranks."""
    if isinstance(old, ChildList) and nodes is old:  # after `+=`
        return old
    if not isinstance(old, ChildList) or old.ranks is None:
        return nodes.twin() if isinstance(nodes, ChildList) else ChildList(nodes)
    new = old.twin()
    new[:] = nodes
    return new
