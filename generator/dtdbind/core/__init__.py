"""The compiled core: the runtime's hot loops, built by Cython from their own source.

The `.pyx` files here are the glue to expat's C interface and to objects' slots.
Each stands in for the runtime's module of the same name.
"""

from __future__ import annotations

import os
from functools import cache
from importlib import import_module

from .stamp import FOLDER, RUNTIME, STAMP, digest_of

SWITCH = "DTDBIND_PURE_PYTHON"
"""The environment variable that turns the core off."""


@cache
def obstacle(digest: str = "") -> str | None:
    """Why the core cannot serve the runtime with this digest, or else dtdbind's own."""
    if os.environ.get(SWITCH, "0") not in ("", "0"):
        return f"{SWITCH} is set"
    try:
        with open(STAMP, encoding="ascii") as file:
            runtime, glue, *modules = file.read().split()
    except (OSError, ValueError):
        return "the core is not built; install dtdbind again with a C compiler at hand"
    if digest != runtime and (
        digest or (runtime, glue) != (digest_of(RUNTIME), digest_of(FOLDER))
    ):
        return "the core was built from other source; build it again"
    try:
        for module in modules:
            import_module(f"{__name__}.{module}")
    except ImportError as error:
        return f"the core does not load: {error}"
    return None
