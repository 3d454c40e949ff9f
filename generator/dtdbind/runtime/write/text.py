"""How the emitter escapes text. The compiled core first looks whether there is any need."""

from __future__ import annotations

from collections.abc import Callable


class Escaper:
    __slots__ = ("escape",)

    def __init__(self, function: Callable[[str], str], keeps_line_ends: bool) -> None:
        self.escape = function
