"""Finding an element on a tape by its number, and finding its parent."""

from __future__ import annotations

from .tape import END, START, Tape


class Outline:
    """Each list is by an element's number. The root is 1, and its parent is 0."""

    def __init__(self, tape: Tape) -> None:
        self.indexes = [-1]
        """The index of each start tag."""
        self.parents = [0]
        self._fill(tape)

    def _fill(self, tape: Tape) -> None:
        parent = 0
        for index in range(tape.size()):
            kind = tape.kind(index)
            if kind == START:
                self.parents.append(parent)
                parent = len(self.indexes)
                self.indexes.append(index)
            elif kind == END:
                parent = self.parents[parent]
