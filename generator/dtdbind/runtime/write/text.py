"""Where the emitter's text goes. The compiled core gathers it in a buffer instead."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Sink(list[str]):
    __slots__ = ("escape", "_parts")

    add = list.append

    def __init__(self, function: Callable[[str], str], keeps_line_ends: bool) -> None:
        self.escape = function

    def open(self, parts: list[Any]) -> None:
        self._parts = parts
        self.clear()

    def flush(self) -> None:
        """Give `parts` all that was added, as one string."""
        self._parts.append("".join(self))
        self.clear()
