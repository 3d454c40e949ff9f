"""A list of children that notices its own edits. It reads as fast as any list."""

from __future__ import annotations

from collections.abc import Iterable
from operator import index as as_index
from typing import Any, Self, SupportsIndex

from .extra import Order
from .places import Places
from .ranks import Rank, carried_over


class Group(list[Any]):
    """It keeps two things true, each only once it has been asked for.

    `places` says where the members of each viewed class stand. `ranks` says
    where in `order` each node stood, among nodes of other fields.
    """

    places: dict[type, Places] | None = None
    ranks: list[Rank] | None = None
    order: Order | None = None

    def places_of(self, cls: type) -> Places:
        if self.places is None:
            self.places = {}
        if cls not in self.places:
            found = [at for at, node in enumerate(self) if isinstance(node, cls)]
            self.places[cls] = Places(found)
        return self.places[cls]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def _inserted(self, at: int, node: object) -> None:
        if self.ranks is not None:
            self.ranks.insert(at, None)
        if self.places:
            lengthens_a_run = at > 0 and type(self[at - 1]) is type(node)
            for cls, places in self.places.items():
                places.inserted(at, isinstance(node, cls))
                places.is_settled &= lengthens_a_run

    def append(self, node: Any) -> None:
        super().append(node)
        self._inserted(len(self) - 1, node)

    def insert(self, index: SupportsIndex, node: Any) -> None:
        at = slice(index, None).indices(len(self))[0]
        super().insert(at, node)
        self._inserted(at, node)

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
            del self.ranks[at]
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
        self.places = None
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
        super().__setitem__(index, new := list(new))
        self.places = None
        if self.ranks is not None:
            self.ranks[index] = carried_over(old, self.ranks[index], new)

    def reverse(self) -> None:
        super().reverse()
        self.places = None

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        self.places = None
        super().sort(key=key, reverse=reverse)
