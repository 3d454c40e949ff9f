"""What an element holds that its declaration has no field for."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Generic, Self, TypeVar

from .nodes import EXTRA

N = TypeVar("N")


class ExtraBase(Generic[N]):
    """Undeclared attributes, and the children and text that have no field."""

    __slots__ = ("attributes", "_children", "_invalid", "_owner")

    def __init__(
        self, attributes: dict[str, str] | None = None, children: list[N] | None = None
    ) -> None:
        self.attributes: dict[str, str] = {} if attributes is None else attributes
        self._children = children
        self._invalid: dict[str, Any] | None = None  # an `InvalidValue` by its field
        self._owner: Any = None  # a weak link to the element

    @property
    def children(self) -> list[N]:
        owner = self._owner and self._owner()
        if owner is not None:
            self._children = owner._info.content_fields[EXTRA].get(owner)
        elif self._children is None:
            self._children = []
        return self._children

    @children.setter
    def children(self, nodes: Iterable[N]) -> None:
        owner = self._owner and self._owner()
        if owner is None:
            self._children = list(nodes)
        else:
            owner._info.content_fields[EXTRA].assign(owner, nodes)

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

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (dict(self.attributes), list(self._children or ()))
