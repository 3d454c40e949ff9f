"""The list that holds an element's children. It reads as fast as any `list`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from operator import index as as_index
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, TypeAlias

from .extra import Order
from .position_index import PositionIndex
from .ranks import NewRanks, Rank, carried_over, ranks_by_field

if TYPE_CHECKING:
    from .element_info import ElementInfo, Node

Guesses: TypeAlias = tuple[tuple[int, int], ...]
"""Where in its content model a list of children may have got to, if some are missing.

Each guess is the mask of an automaton's state, and how many more children are missing
on the way there than for the best guess.
"""

NEARBY = 3  # how many places before an edit are searched again


class AppendCache:
    """What insertion_point.py has found out about a list, so that a series of appends is fast.

    `steps[i]` has the guesses before child number i, and how many children the step to
    there found missing. It may cover only the list's start. For each child's name,
    `no_gap_before` and `no_place_before` say how far the searches for a gap that it
    fills, and for a place that allows it, have gone in vain.
    """

    def __init__(self, start: tuple[Guesses, int], has_only_appends: bool) -> None:
        self.steps = [start]
        self.no_gap_before: dict[str, int] = {}
        self.no_place_before: dict[str, int] = {}
        self.has_only_appends = has_only_appends
        # A name whose last append had to go before other children of that name.
        self.last_inserted_early = ""

    def edited(self, at: int) -> None:
        del self.steps[at + 1 :]
        self.search_again_from(at)
        self.has_only_appends, self.last_inserted_early = False, ""

    def search_again_from(self, at: int, gaps_too: bool = True) -> None:
        for searched in (self.no_place_before, self.no_gap_before)[: 1 + gaps_too]:
            for name, end in searched.items():
                searched[name] = min(end, max(at - NEARBY, 0))


class ChildList(list[Any]):
    """A list that keeps some facts about its nodes up to date through every edit.

    Each is None until it is needed. `positions` has the indexes of each class that has
    a view. `ranks` has each node's place in `order`, the order in which the file had
    the nodes of all the parent's fields; ranks.py explains it.
    """

    positions: dict[type, PositionIndex] | None = None
    append_cache: AppendCache | None = None
    ranks: list[int] | None = None
    order: Order | None = None
    new_ranks = NewRanks(0)
    # If the last edit was a pop: its index and rank, for a node that is put in its place.
    _vacated: tuple[int, int] | None = None

    def copy_with_ranks(self) -> ChildList:
        copy = ChildList(self)
        if self.ranks is not None:
            copy.order = self.order
            copy.ranks = [*self.ranks]
            copy.new_ranks = self.new_ranks
        return copy

    def positions_of(self, cls: type) -> PositionIndex:
        if self.positions is None:
            self.positions = {}
        if cls not in self.positions:
            found = [at for at, node in enumerate(self) if isinstance(node, cls)]
            self.positions[cls] = PositionIndex(found)
        return self.positions[cls]

    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)

    def _inserted(self, at: int, node: object, is_appended: bool) -> None:
        if (ranks := self.ranks) is not None:
            if self._vacated and self._vacated[0] == at and not is_appended:
                rank = self._vacated[1]
            elif at == 0 and self.new_ranks.front is not None and not is_appended:
                rank = self.new_ranks.front
            else:
                [rank] = self._filled(ranks, at, at, [None])
            ranks.insert(at, rank)
            self._vacated = None
        if self.positions:
            for cls, positions in self.positions.items():
                positions.inserted(at, isinstance(node, cls))
            if self.append_cache:
                self.append_cache.edited(at)

    def append(self, node: object) -> None:
        super().append(node)
        self._inserted(len(self) - 1, node, True)

    def insert(self, index: SupportsIndex, node: object) -> None:
        at = slice(index, None).indices(len(self))[0]
        super().insert(at, node)
        self._inserted(at, node, False)

    def extend(self, nodes: Iterable[object]) -> None:
        for node in list(nodes):
            self.append(node)

    def __iadd__(self, nodes: Iterable[object]) -> Self:  # type: ignore[misc]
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
        for positions in (self.positions or {}).values():
            positions.removed(at)
        if self.append_cache:
            self.append_cache.edited(at)
        return node

    def remove(self, node: object) -> None:
        self.pop(self.index(node))

    def clear(self) -> None:
        del self[:]

    def __delitem__(self, index: SupportsIndex | slice) -> None:
        if not isinstance(index, slice):
            self.pop(index)
            return
        super().__delitem__(index)
        self.positions = self.append_cache = self._vacated = None
        if self.ranks is not None:
            del self.ranks[index]

    def __setitem__(self, index: Any, new: Any) -> None:
        old = self[index]
        if not isinstance(index, slice):
            super().__setitem__(index, new)
            if self.positions and type(new) is not type(old):
                at = as_index(index) % len(self)
                for cls, positions in self.positions.items():
                    positions.removed(at)
                    positions.inserted(at, isinstance(new, cls))
                if self.append_cache:
                    self.append_cache.edited(at)
            return
        start, _, step = index.indices(len(self))
        super().__setitem__(index, new := list(new))
        self.positions = self.append_cache = self._vacated = None
        if (ranks := self.ranks) is not None and step == 1:
            end = start + len(old)
            carried = carried_over(old, ranks[start:end], new)
            ranks[start:end] = self._filled(ranks, start, end, carried)

    def _filled(
        self, ranks: list[int], start: int, end: int, new: list[Rank]
    ) -> list[int]:
        """The ranks for nodes that replace a slice. `new` has those that are known."""
        before, after = ranks[max(start - 1, 0) : start], ranks[end : end + 1]
        return self.new_ranks.filled([*before, *new, *after])[len(before) :][: len(new)]

    def reverse(self) -> None:
        super().reverse()
        self.positions = self.append_cache = None

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        self.positions = self.append_cache = None
        super().sort(key=key, reverse=reverse)


class LoadedOrder(list[tuple[str, "Node"]]):
    """The `Order` of irregular content, as a file had it.

    `by_field` has the same nodes, field after field. Until an edit asks for ranks, it is
    enough to compare the fields with that to know that the order still holds.
    """

    __slots__ = ("info", "by_field")

    info: ElementInfo
    by_field: list[object] | None

    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)  # `info` leads to the whole binding


class LoadedList(ChildList):
    """One field of irregular content. Its ranks are worked out when first needed."""

    __slots__ = ("order", "field")

    order: LoadedOrder
    field: str

    @cached_property
    def _old_and_new_ranks(self) -> tuple[list[int], NewRanks]:
        self.order.by_field = None
        found = ranks_by_field(self.order.info, self.order)
        return next(
            (ranks, new_ranks)
            for field, ranks, new_ranks in found
            if field == self.field
        )

    @cached_property
    def ranks(self) -> list[int]:  # type: ignore[override]
        return self._old_and_new_ranks[0]

    @cached_property
    def new_ranks(self) -> NewRanks:  # type: ignore[override]
        return self._old_and_new_ranks[1]


def list_to_assign(old: object, nodes: Iterable[object]) -> ChildList:
    """The list to store when `nodes` replace `old` in a field. Nodes that stay keep their ranks."""
    if isinstance(old, ChildList) and nodes is old:  # after `+=`
        return old
    if not isinstance(old, ChildList) or old.ranks is None:
        return (
            nodes.copy_with_ranks()
            if isinstance(nodes, ChildList)
            else ChildList(nodes)
        )
    new = old.copy_with_ranks()
    new[:] = nodes
    return new
