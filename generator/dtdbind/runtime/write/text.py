"""Where the emitter's text goes. The compiled core gathers it in a buffer instead."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Sink:
    __slots__ = ("escape", "add")

    def __init__(self, function: Callable[[str], str], keeps_line_ends: bool) -> None:
        self.escape = function

    def open(self, parts: list[Any]) -> None:
        self.add = parts.append

    def flush(self) -> None:
        """See that `parts` has all that was added."""
