"""How the hot loops get at the instances of a class.

Here that is by the package's generated functions and by `getattr`. The compiled
core has the same names over the objects' slots.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import getitem
from typing import Any

Count = int
"""A C integer, where it is compiled."""

load: Callable[[Any, Any], Any] = getattr
store: Callable[[Any, Any, Any], None] = setattr
cached: Callable[[Any, Any], Any] = getitem
"""Looks in a `Memo`."""
append: Callable[[Any, Any], None] = list.append


class Shape:
    __slots__ = (
        "kind",
        "name",
        "closing",
        "branches",
        "is_empty",
        "has_text",
        "read",
        "write",
        "same",
        "nodes",
        "may_cycle",
    )

    def __init__(self, kind: Any) -> None:
        self.kind = kind
        self.may_cycle = False
        """Whether the cycle collector must be able to see instances."""
        self.name: str = kind.name
        self.closing = f"</{kind.name}>"
        self.branches: bool = kind.branches
        self.is_empty: bool = kind.is_empty
        self.has_text: bool = kind.has_text
        self.read: Callable[[Any, Any, Any, int], Any] = kind.read
        self.write: Callable[[Any], str] = kind.write
        self.same: Callable[[Any, Any], bool] = kind.same
        self.nodes: Callable[[Any], Sequence[Any]] = kind.nodes

    def push(self, element: Any, stack: list[Any]) -> None:
        """Put a regular element's children on a stack, the first on top."""
        stack += reversed(self.nodes(element))

    def slot(self, field: str) -> Any:
        """What `load` and `store` take for a field."""
        return field
