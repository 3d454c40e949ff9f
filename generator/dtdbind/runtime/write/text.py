"""The emitter's output. This is the plain Python version; text.pyx uses a C buffer."""

from __future__ import annotations

from collections.abc import Callable


class Sink(list[str]):
    __slots__ = ("escape", "_parts")

    add = list.append

    def __init__(self, function: Callable[[str], str], keeps_line_ends: bool) -> None:
        self.escape = function

    def open(self, parts: list[object]) -> None:
        self._parts = parts
        self.clear()

    def flush(self) -> None:
        """Give `parts` all that was added, as one string."""
        self._parts.append("".join(self))
        self.clear()
