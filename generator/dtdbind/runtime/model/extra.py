"""What an element holds beyond its declaration."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..element import Node


class Damage(NamedTuple):
    """Why a field has no value. `text` is what the file had there, if anything."""

    text: str | None
    message: str = ""
    file: str = ""
    line: int = 0
    column: int = 0

    def __repr__(self) -> str:
        return "<missing>" if self.text is None else f"<unreadable {self.text!r}>"


class Extra:
    """Undeclared attributes, and the children and text that have no field."""

    __slots__ = ("attributes", "_children", "_order", "_damage")

    def __init__(
        self,
        attributes: dict[str, str] | None = None,
        children: list[Node] | None = None,
    ) -> None:
        self.attributes: dict[str, str] = {} if attributes is None else attributes
        self._children = children
        # Where the file's order is not that of the fields: each node, with its field's name.
        self._order: list[tuple[str, Node]] | None = None
        self._damage: dict[str, Damage] | None = None

    @property
    def children(self) -> list[Node]:
        if self._children is None:
            self._children = []
        return self._children

    @children.setter
    def children(self, nodes: list[Node]) -> None:
        self._children = nodes

    def __bool__(self) -> bool:
        return bool(self.attributes or self._children)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Extra):
            return NotImplemented
        return self.attributes == other.attributes and self.children == other.children

    def __repr__(self) -> str:
        return (
            f"Extra(attributes={self.attributes!r}, children={self._children or []!r})"
        )

    def __copy__(self) -> Extra:
        copy = Extra(dict(self.attributes), list(self._children or ()))
        copy._order = self._order
        copy._damage = dict(self._damage) if self._damage else None
        return copy


def joined(nodes: Iterable[Node]) -> list[Node]:
    """Content as it would read back: neighbouring texts are one, and none is empty."""
    result: list[Node] = []
    for node in nodes:
        if not isinstance(node, str):
            result.append(node)
        elif result and isinstance(result[-1], str):
            result[-1] += node
        elif node:
            result.append(node)
    return result
