"""What the views of a list know about it, kept up to date through every edit."""

from __future__ import annotations

from bisect import bisect_left
from typing import Any, TypeAlias

from .child_list import ChildList

Guesses: TypeAlias = tuple[tuple[int, int], ...]
"""Where in its content model a list of children may have got to, if some are missing.

Each guess is the mask of an automaton's state, and how many more children are missing
on the way there than for the best guess.
"""

NEARBY = 3  # how many places before an edit are searched again
_MOST_UPDATES = 32  # after a larger change, it is quicker to start afresh


class PositionIndex:
    """A rising sequence of list indexes, kept up to date as the list is edited.

    An insertion moves every later member. So as not to rewrite them all, each is stored
    without two pending offsets: `_base` applies to all of them, and `_shift` to those
    from number `_gap` on. An edit at either end is then free, and any other costs only
    its distance from the previous edit, as in a gap buffer.
    """

    __slots__ = ("_stored", "_gap", "_shift", "_base")

    def __init__(self, positions: list[int]) -> None:
        self._stored = positions
        self._gap = self._shift = self._base = 0

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, index: int) -> int:
        return self._stored[index] + self._offset(index % len(self._stored))

    def _offset(self, index: int) -> int:
        return self._base + (self._shift if index >= self._gap else 0)

    def _move(self, index: int, step: int) -> None:
        """Add `step` to the positions of the members from number `index` on."""
        if index == 0:
            self._base += step
        elif index < len(self._stored):
            between = slice(*sorted((index, self._gap)))
            shift = self._shift if index > self._gap else -self._shift
            self._stored[between] = [each + shift for each in self._stored[between]]
            self._gap = index
            self._shift += step

    def _index(self, position: int) -> int:
        """How many members stand before this position in the list."""
        if not self._stored or position > self[-1]:
            return len(self._stored)
        return 0 if position <= self[0] else bisect_left(self, position)

    def inserted(self, position: int, is_member: bool) -> None:
        self._move(index := self._index(position), 1)
        if is_member:
            self._gap += index < self._gap
            self._stored.insert(index, position - self._offset(index))

    def removed(self, position: int) -> None:
        index = self._index(position)
        if index < len(self) and self[index] == position:
            del self._stored[index]
            self._gap -= index < self._gap
        self._move(index, -1)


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


class ViewCache:
    def __init__(self) -> None:
        self.positions: dict[type, PositionIndex] = {}
        self.appends: AppendCache | None = None

    def positions_of(self, children: list[Any], cls: type) -> PositionIndex:
        if cls not in self.positions:
            found = [at for at, node in enumerate(children) if isinstance(node, cls)]
            self.positions[cls] = PositionIndex(found)
        return self.positions[cls]

    def update(
        self, children: list[Any], start: int, stop: int, new: list[Any]
    ) -> None:
        """`children[start:stop]` is about to become `new`."""
        if [*map(type, children[start:stop])] == [*map(type, new)]:
            return
        if stop - start + len(new) > _MOST_UPDATES:
            self.positions, self.appends = {}, None
        for cls, positions in self.positions.items():
            for _ in range(start, stop):
                positions.removed(start)
            for at, child in enumerate(new, start):
                positions.inserted(at, isinstance(child, cls))
        if self.appends:
            self.appends.edited(start)


def view_cache(children: ChildList) -> ViewCache:
    if children.view_cache is None:
        children.view_cache = ViewCache()
    cache: ViewCache = children.view_cache
    return cache
