"""Fragments of documents. They share their parts, so even a huge one is cheap to make."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TypeAlias

from ...dtd.schema import Declaration

MOST_ELEMENTS = 100
"""A larger document is no help as an example, so only its size is worked out."""

Given: TypeAlias = Mapping[str, str | None]
"""Attributes that an element must have, or with None, must not have."""


class Ids(IntEnum):
    """How a fragment stands with IDs. One ID can serve every IDREF, so the greatest counts."""

    NEITHER = 0
    NEEDED = 1
    OFFERED = 2


def ids_of(element: Declaration, given: Given) -> Ids:
    """How an element stands by its own attributes."""
    standing = Ids.NEITHER
    for name, attribute in element.attributes.items():
        if attribute.type == "ID" and given.get(name, "") is not None:
            return Ids.OFFERED
        if attribute.is_reference and (
            attribute.required or attribute.default or given.get(name)
        ):
            standing = Ids.NEEDED
    return standing


@dataclass(slots=True, eq=False, repr=False)
class Fragment:
    """An element, or with no `name` a run of siblings. `size` counts elements."""

    size: int = 0
    ids: Ids = Ids.NEITHER
    parts: tuple[Fragment, ...] = ()
    name: str = ""
    given: Given = field(default_factory=dict)
    markup: str = ""

    def __add__(self, other: Fragment) -> Fragment:
        if not (self.size and other.size):
            return self if self.size else other
        return Fragment(self.size + other.size, max(self.ids, other.ids), (self, other))

    def elements(self) -> Iterator[Fragment]:
        """The outermost elements, in order."""
        pending = [self]
        while pending:
            fragment = pending.pop()
            if fragment.name:
                yield fragment
            else:
                pending += reversed(fragment.parts)

    def names(self) -> Iterator[str]:
        """The name of each element, at any depth."""
        for element in self.elements():
            yield element.name
            yield from element.parts[0].names()


NOTHING = Fragment()


def wrapped(
    name: str, ids: Ids, content: Fragment, given: Given | None = None, markup: str = ""
) -> Fragment:
    """An element, which stands as `ids` by itself, around `markup` and `content`."""
    ids = max(ids, content.ids)
    return Fragment(content.size + 1, ids, (content,), name, given or {}, markup)
