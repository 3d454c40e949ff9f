"""Choosing between a hot loop as it is, and the same source compiled.

The compiled core is part of the installed dtdbind. It serves this runtime only if
it was built from the very same source. The modules that are compiled import
nothing of the runtime but each other and constants, so one core can serve the
copies in any number of packages.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module
from typing import TypeVar, cast

T = TypeVar("T")


def _core_serves() -> bool:
    runtime = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    try:
        return import_module("dtdbind.core").obstacle(runtime) is None
    except ImportError:
        return False


IN_USE = _core_serves()


def compiled(plain: T) -> T:
    """The core's twin of a class or function, or else that itself."""
    if not IN_USE:
        return plain
    module = sys.modules[f"dtdbind.core.{plain.__module__.rpartition('.')[2]}"]
    return cast("T", getattr(module, cast("type", plain).__name__))
