"""Finding an object in a list that has changed a little since it was last seen."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from operator import indexOf


def index_near(items: Sequence[object], item: object, *guesses: int) -> int | None:
    """The index of this very item, in a time that grows with its distance from a guess."""
    reach = 1
    while reach <= len(items):
        reach *= 4
        for guess in guesses:
            guess = min(max(guess, 0), len(items))
            start = max(guess - reach, 0)
            with suppress(ValueError):
                return start + indexOf(map(id, items[start : guess + reach]), id(item))
    return None
