"""A bounded cache that costs one dictionary look-up when it hits."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

_MOST_ENTRIES = 8192
_LONGEST_KEY = 200


class Memo(dict[K, V]):
    """`memo[key]` is `compute(key)`. Equal keys share one result, which saves memory."""

    __slots__ = ("_compute",)

    def __init__(self, compute: Callable[[K], V]) -> None:
        self._compute = compute

    def __missing__(self, key: K) -> V:
        value = self._compute(key)
        if not isinstance(key, str) or len(key) <= _LONGEST_KEY:
            if len(self) >= _MOST_ENTRIES:
                self.clear()
            self[key] = value
        return value
