"""Whether the runtime runs compiled, and the way to make it run as plain Python.

A compiled module lies beside its `.py` file, and Python's import prefers it. The
compiled modules call one another through C, so either all are used or none is.
"""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    FileFinder,
    ModuleSpec,
    SourceFileLoader,
)

SWITCH = "DTDBIND_PURE_PYTHON"
"""The environment variable that turns the compiled modules off."""

RUNTIME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_PACKAGE = __name__.rsplit(".", 2)[0]

SOURCE_LIST = os.path.join(RUNTIME, f"sources{EXTENSION_SUFFIXES[0]}.stamp")
"""Only a clone has this file. It names what was compiled, and has the time of the build."""


class _SourceFinder:
    """Makes Python import the runtime's `.py` files, whatever lies beside them."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not (path and name.startswith(_PACKAGE + ".")):
            return None
        return FileFinder(path[0], (SourceFileLoader, [".py"])).find_spec(name)


def _edited_source() -> str | None:
    """In a clone, a file that has changed since it was compiled."""
    if not os.path.exists(SOURCE_LIST):
        return None
    built = os.path.getmtime(SOURCE_LIST)
    with open(SOURCE_LIST, encoding="utf-8") as names:
        for name in names.read().splitlines():
            path = os.path.join(RUNTIME, name)
            if not os.path.exists(path) or os.path.getmtime(path) > built:
                return name
    return None


def _obstacle() -> str | None:
    if "free-threading" in sys.version:
        return "the compiled modules rely on the GIL, which this Python lacks"
    if not os.path.exists(os.path.join(RUNTIME, "xml", "tape" + EXTENSION_SUFFIXES[0])):
        return "nothing is compiled; install dtdbind again with a C compiler at hand"
    if os.environ.get(SWITCH, "0") not in ("", "0"):
        return f"{SWITCH} is set"
    if edited := _edited_source():
        reason = f"{edited} has changed since it was compiled; run `make core`"
        warnings.warn(f"dtdbind runs as plain Python: {reason}", RuntimeWarning, 2)
        return reason
    try:
        import_module(f"{_PACKAGE}.xml.tape")
    except ImportError as error:
        return f"the compiled modules do not load: {error}"
    return None


OBSTACLE = _obstacle()
"""Why the runtime runs as plain Python, or None if it runs compiled."""

# A package's own copy of the runtime has no compiled modules to pass over.
if OBSTACLE and _PACKAGE == "dtdbind.runtime":
    sys.meta_path.insert(0, _SourceFinder)
