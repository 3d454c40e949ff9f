"""Pausing Python's garbage collector while a tree of elements is built."""

from __future__ import annotations

import gc
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def collector_paused(function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function so that the garbage collector does not run during it.

    Making many objects triggers the collector again and again, although a tree has no
    cycles for it to find. A thread only turns it off if it was on, and then turns it
    back on, so concurrent calls cannot leave it off.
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
