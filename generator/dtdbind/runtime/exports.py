"""The names of a package that a plain load does not need, imported when first asked for."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any

from .model.element_info import Binding

# Each name's module, and its name there.
_PLACES = {
    "Mention": (".keys.mentions", "Mention"),
    "XmlComment": (".save.nodes", "XmlComment"),
    "XmlInstruction": (".save.nodes", "XmlInstruction"),
    "Writer": (".writer", "Writer"),
    "writer": (".writer", "Writer"),
    "stream": (".streams", "Streamer"),
    "__dtdbind__": (".interface", "Interface"),
}


def importer(
    package: dict[str, Any], version: int, binding: Binding
) -> Callable[[str], object]:
    """The `__getattr__` for a package that has these globals. It also gives it a `__dir__`."""

    def import_name(name: str) -> object:
        if name not in _PLACES:
            raise AttributeError(
                f"module {package['__name__']!r} has no attribute {name!r}"
            )
        module, member = _PLACES[name]
        value = getattr(import_module(module, __package__), member)
        if name == "stream":
            value = value(binding)
        elif name == "__dtdbind__":
            value = value(version, binding)
        return package.setdefault(name, value)

    package["__dir__"] = lambda: sorted({*package, *package["__all__"]})
    return import_name


def rewrite(*arguments: Any) -> None:
    from . import rewriting

    rewriting.rewrite(*arguments)
