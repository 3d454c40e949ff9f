"""Where the members of one class stand in a list that keeps changing."""

from __future__ import annotations

from bisect import bisect_left


class Places:
    """Rising positions. A change costs only its distance from the last, as in a gap buffer."""

    __slots__ = ("_stored", "_gap", "_shift", "is_settled")

    def __init__(self, positions: list[int]) -> None:
        self._stored = positions
        # Those from `_gap` on are stored less `_shift`.
        self._gap = self._shift = 0
        self.is_settled = False
        """Whether the last member is known to stand where the next one belongs too."""

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, index: int) -> int:
        stored = self._stored[index]
        return (
            stored + self._shift if index % len(self._stored) >= self._gap else stored
        )

    def _open_gap(self, position: int) -> int:
        index = bisect_left(self, position)
        between = slice(*sorted((index, self._gap)))
        shift = self._shift if index > self._gap else -self._shift
        self._stored[between] = [stored + shift for stored in self._stored[between]]
        self._gap = index
        return index

    def inserted(self, position: int, is_member: bool) -> None:
        index = self._open_gap(position)
        self._shift += 1
        if is_member:
            self._stored.insert(index, position)
            self._gap += 1

    def removed(self, position: int) -> None:
        index = self._open_gap(position)
        if index < len(self) and self[index] == position:
            del self._stored[index]
        self._shift -= 1
