"""Keeping the cycle collector away from a tree while it grows."""

from __future__ import annotations

import gc
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def collector_paused(function: Callable[P, T]) -> Callable[P, T]:
    """A tree has no cycles, yet the collector would search it again and again.

    Only a thread that finds it on turns it off, so threads cannot leave it off.
    """

    @wraps(function)
    def paused(*args: P.args, **options: P.kwargs) -> T:
        if not gc.isenabled():
            return function(*args, **options)
        gc.disable()
        try:
            return function(*args, **options)
        finally:
            gc.enable()

    return paused
