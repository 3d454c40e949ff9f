"""What an element holds that its declaration has no field for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeAlias, TypeVar

from ..base.errors import Position, with_entity_references

if TYPE_CHECKING:
    from .element_info import Node

N = TypeVar("N")

EXTRA = "extra"
"""Stands for `extra.children` where a field's name is expected."""

Order: TypeAlias = list[tuple[str, "Node"]]
"""Content as the file had it: each node, with its field's name."""


class InvalidValue(NamedTuple):
    """Why a field has no value. The file had `text` there, or `nodes`, or nothing."""

    text: str | None
    message: str = ""
    locate: Callable[[], Position] | None = None
    """Works out where the element stood, which is slow, and seldom needed."""
    nodes: list[Node] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        locate = self.locate and partial(Position, *self.locate())
        return InvalidValue, (self.text, self.message, locate, self.nodes)

    def __repr__(self) -> str:
        found = (
            (self.text and with_entity_references(self.text))
            if self.nodes is None
            else "..."
        )
        return "<missing>" if found is None else f"<unreadable {found!r}>"


class ExtraBase(Generic[N]):
    """Undeclared attributes, and the children and text that have no field."""

    __slots__ = ("attributes", "_children", "_order", "_invalid", "_markup")

    def __init__(
        self, attributes: dict[str, str] | None = None, children: list[N] | None = None
    ) -> None:
        self.attributes: dict[str, str] = {} if attributes is None else attributes
        self._children = children
        self._order: Order | None = None  # only if the fields interleave
        self._invalid: dict[str, InvalidValue] | None = None
        # A `save.content.ContentMarkup`, once a `Document` has edited the content.
        self._markup: Any = None

    @property
    def children(self) -> list[N]:
        if self._children is None:
            self._children = []
        return self._children

    @children.setter
    def children(self, nodes: list[N]) -> None:
        self._children = nodes

    def __bool__(self) -> bool:
        return bool(self.attributes or self._children)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ExtraBase):
            return NotImplemented
        return self.attributes == other.attributes and self.children == other.children

    def __repr__(self) -> str:
        return (
            f"Extra(attributes={self.attributes!r}, children={self._children or []!r})"
        )

    def __copy__(self) -> Self:
        copy = type(self)(dict(self.attributes), list(self._children or ()))
        copy._order = self._order
        return copy


def joined(nodes: Iterable[Node]) -> list[Any]:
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
