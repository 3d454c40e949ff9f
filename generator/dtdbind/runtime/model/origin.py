"""What an element knows of where it came from. Many elements share one such record."""

from __future__ import annotations

from functools import cached_property, partial
from typing import Any

from ..base.memo import Memo
from ..xml.expanded_source import ExpandedSource
from ..xml.namespaces import Foreign


class Origin:
    """`expanded` is the text that the element was read from, if that is kept.

    `namespaces` were in force there. `stated` has the attributes with a default that
    the tag spelt out, and `forced` those of them that even `to_xml` is to write.
    """

    def __init__(
        self,
        expanded: ExpandedSource | None = None,
        namespaces: Foreign = (),
        stated: tuple[str, ...] = (),
        forced: tuple[str, ...] = (),
    ) -> None:
        self.expanded = expanded
        self.namespaces = namespaces
        self.stated = stated
        self.forced = forced

    @cached_property
    def stating(self) -> Memo[str, Origin]:
        """By an attribute's name, the origin that has stated it too."""
        # Not a method: a cycle would keep the text alive until the collector came by.
        return Memo(
            partial(_stating, self.expanded, self.namespaces, self.stated, self.forced)
        )

    @cached_property
    def within(self) -> Memo[Foreign, Origin]:
        """The origin of the same text under other namespaces."""
        return Memo(partial(Origin, self.expanded), 256)

    def __reduce__(self) -> tuple[Any, ...]:
        return Origin, (self.expanded, self.namespaces, self.stated, self.forced)

    def __deepcopy__(self, memo: object) -> Origin:
        return self


def _stating(
    expanded: ExpandedSource | None,
    namespaces: Foreign,
    stated: tuple[str, ...],
    forced: tuple[str, ...],
    name: str,
) -> Origin:
    return Origin(expanded, namespaces, (*stated, name), forced)


MADE = Origin()
"""That of an element which a program made, or which a stream gave."""
