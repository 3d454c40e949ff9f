"""The compiled core: the runtime's hot loops, built by Cython from their own source.

The `.pyx` files here are the glue to expat's C interface and to objects' slots.
Each stands in for the runtime's module of the same name.
"""

from __future__ import annotations

import os
from functools import cache
from importlib import import_module

from .stamp import RUNTIME, STAMP, digest_of, own_digests

SWITCH = "DTDBIND_PURE_PYTHON"
"""The environment variable that turns the core off."""


def obstacle(runtime: str = RUNTIME) -> str | None:
    """Why the core cannot serve the runtime in this folder, or None if it can."""
    if os.environ.get(SWITCH, "0") not in ("", "0"):
        return f"{SWITCH} is set"
    return _mismatch(runtime)


@cache
def _mismatch(runtime: str) -> str | None:
    try:
        with open(STAMP, encoding="ascii") as file:
            digest, glue, *modules = file.read().split()
    except (OSError, ValueError):
        return "the core is not built; install dtdbind again with a C compiler at hand"
    try:
        if runtime != RUNTIME:
            is_copy = digest_of(runtime) == digest
            return _mismatch(RUNTIME) if is_copy else "the package has another runtime"
        if (digest, glue) != own_digests():
            return "the core was built from other source; build it again"
        for module in modules:
            import_module(f"{__name__}.{module}")
    except (ImportError, OSError) as error:
        return f"the core does not load: {error}"
    return None
