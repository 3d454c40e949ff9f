"""The indexes of one class's members in a list that keeps changing. It makes views fast."""

from __future__ import annotations

from bisect import bisect_left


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
