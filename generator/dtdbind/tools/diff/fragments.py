"""Pieces of example documents, as flat sequences of tags."""

from __future__ import annotations

from collections.abc import Mapping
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


@dataclass(slots=True, eq=False)
class Tag:
    """A start tag. `markup` is text or an entity reference that follows it."""

    name: str
    given: dict[str, str | None] = field(default_factory=dict)
    markup: str = ""


END_TAG, _HOLE = Tag("/"), Tag("")


@dataclass(slots=True)
class Fragment:
    """Some sibling elements, `size` in all. Over MAX_ELEMENTS, the tags are left out."""

    size: int = 0
    ids: IdUse = IdUse.NEITHER
    tags: tuple[Tag, ...] = ()

    def __post_init__(self) -> None:
        if self.size > MAX_ELEMENTS:
            self.tags = ()

    def __add__(self, other: Fragment) -> Fragment:
        return self._joined(other, self.tags + other.tags)

    def inside(self, tag: Tag, ids: IdUse) -> Fragment:
        """An element around this fragment. `ids` is that of its own attributes."""
        return Fragment(self.size + 1, max(ids, self.ids), (tag, *self.tags, END_TAG))

    def filled(self, other: Fragment) -> Fragment:
        """This fragment, which was built around HOLE, with another in that place."""
        at = self.tags.index(_HOLE) if self.tags else 0
        return self._joined(other, self.tags[:at] + other.tags + self.tags[at + 1 :])

    def _joined(self, other: Fragment, tags: tuple[Tag, ...]) -> Fragment:
        return Fragment(self.size + other.size, max(self.ids, other.ids), tags)


NOTHING = Fragment()
HOLE = Fragment(tags=(_HOLE,))
