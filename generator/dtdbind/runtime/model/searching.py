"""Finding an object in a list that has changed since it was last seen there."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from operator import indexOf


def index_near(items: Sequence[object], item: object, *guesses: int) -> int | None:
    """The index of this very item, in a time that grows with its distance from a guess."""
    reach = 1
    while reach <= len(items):
        reach *= 4
        if reach == 64 and (number := getattr(item, "_at", 0)):
            guesses = (_guess_by_number(items, number), *guesses)
        for guess in guesses:
            guess = min(max(guess, 0), len(items))
            start = max(guess - reach, 0)
            with suppress(ValueError):
                return start + indexOf(map(id, items[start : guess + reach]), id(item))
    return None


def _guess_by_number(items: Sequence[object], number: int) -> int:
    """Loaded elements are numbered in document order, and mostly stay in that order."""

    def next_number(start: int) -> int:
        for at in range(start, min(start + 64, len(items))):
            if found := int(getattr(items[at], "_at", 0)):
                return found
        return number

    return bisect_left(range(len(items)), number, key=next_number)
