"""A bounded cache that costs one dictionary look-up when it hits."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

_LONGEST_KEY = 200


class Memo(dict[K, V]):
    """`memo[key]` is `compute(key)`, and equal keys share one result.

    When it holds `limit` results it forgets them all. A long string is never kept as a
    key.
    """

    __slots__ = ("_compute", "_limit")

    def __init__(self, compute: Callable[[K], V], limit: int = 8192) -> None:
        self._compute = compute
        self._limit = limit

    def __missing__(self, key: K) -> V:
        value = self._compute(key)
        if not isinstance(key, str) or len(key) <= _LONGEST_KEY:
            if len(self) >= self._limit:
                self.clear()
            self[key] = value
        return value
