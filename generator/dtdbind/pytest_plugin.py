"""Shows what differs when `assert a == b` fails for two elements or documents.

pytest imports this module in every run, so it imports the runtime only when it is needed.
"""

from __future__ import annotations

from importlib import import_module

_MOST_SHOWN = 5  # without -v, pytest cuts an explanation at 8 lines


def _runtime_of(value: object) -> str:
    """The name of the runtime that an element or a document is of, or else "".

    A package may have a copy of its own.
    """
    for cls in type(value).__mro__:
        if cls.__name__ == "Searchable" and cls.__module__.endswith("runtime.element"):
            return cls.__module__.removesuffix(".element")
    return ""


def pytest_assertrepr_compare(op: str, left: object, right: object) -> list[str] | None:
    runtime = _runtime_of(left)
    if op != "==" or not runtime or runtime != _runtime_of(right):
        return None
    if not (found := import_module(f"{runtime}.exports").differences(left, right)):
        return None
    lines = [f"{type(left).__name__} == {type(right).__name__}"]
    lines += [f"{path}: {old!r} != {new!r}" for path, old, new in found[:_MOST_SHOWN]]
    if (more := len(found) - _MOST_SHOWN) > 0:
        lines.append(f"and {more} more; `differences` lists them all")
    return lines
