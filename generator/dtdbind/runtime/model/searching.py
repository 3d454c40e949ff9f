"""Finding an object in a list that has changed since it was last seen there."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence


def index_between(items: Sequence[object], item: object, start: int, stop: int) -> int:
    """The index of this very item within a range, or -1. The range may reach past either end."""
    for at in range(max(start, 0), min(stop, len(items))):
        if items[at] is item:
            return at
    return -1


def index_near(items: Sequence[object], item: object, guesses: list[int]) -> int:
    """The index of this very item, or -1. The time grows with its distance from a guess."""
    reach, size = 1, len(items)
    while reach <= size:
        reach *= 4
        if reach == 64 and (number := getattr(item, "_at", 0)):
            guesses = [_guess_by_number(items, number), *guesses]
        for guess in guesses:
            guess = min(guess, size)
            if (at := index_between(items, item, guess - reach, guess + reach)) >= 0:
                return at
    return -1


def _guess_by_number(items: Sequence[object], number: int) -> int:
    """Loaded elements are numbered in document order, and mostly stay in that order."""

    def next_number(start: int) -> int:
        for at in range(start, min(start + 64, len(items))):
            if found := int(getattr(items[at], "_at", 0)):
                return found
        return number

    return bisect_left(range(len(items)), number, key=next_number)
