"""Pieces of example documents. They share their parts, so even a huge one is cheap to make."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TypeAlias

from ...dtd.schema import Declaration

MAX_ELEMENTS = 100
"""A larger document is no help as an example, so only its size is worked out."""

GivenAttributes: TypeAlias = Mapping[str, str | None]
"""Attributes that an element must have, or with None, must not have."""


class IdUse(IntEnum):
    """Whether a fragment has an ID, or has an IDREF and so needs an ID from elsewhere.

    One ID can serve every IDREF, so that of several fragments together is their `max`.
    """

    NEITHER = 0
    NEEDS_ID = 1
    HAS_ID = 2


def id_use_of(element: Declaration, given: GivenAttributes) -> IdUse:
    """The `IdUse` of an element's own attributes."""
    id_use = IdUse.NEITHER
    for name, attribute in element.attributes.items():
        if attribute.type == "ID" and given.get(name, "") is not None:
            return IdUse.HAS_ID
        if attribute.is_reference and (
            attribute.required or attribute.default or given.get(name)
        ):
            id_use = IdUse.NEEDS_ID
    return id_use


@dataclass(slots=True, eq=False, repr=False)
class Fragment:
    """An element or, if `name` is empty, a sequence of siblings. `size` counts the
    elements.

    `markup` is text or an entity reference that goes before an element's children.
    """

    size: int = 0
    ids: IdUse = IdUse.NEITHER
    parts: tuple[Fragment, ...] = ()
    name: str = ""
    given: GivenAttributes = field(default_factory=dict)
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


def make_element(
    name: str,
    ids: IdUse,
    content: Fragment,
    given: GivenAttributes | None = None,
    markup: str = "",
) -> Fragment:
    """An element around `markup` and `content`. `ids` is that of its own attributes."""
    ids = max(ids, content.ids)
    return Fragment(content.size + 1, ids, (content,), name, given or {}, markup)
