"""Keeping the cycle collector away from a tree while it grows."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """A tree has no cycles, yet the collector would search it again and again.

    Only a thread that finds it on turns it off, so threads cannot leave it off.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
