"""What an element knows of where it came from. Many elements share one such record."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..base.memo import Memo
from ..xml.expanded_source import ExpandedSource
from ..xml.namespaces import Foreign


class Origin:
    """`expanded` is the text that the element was read from, if that is kept.

    `namespaces` were in force there. `stated` has the attributes with a default that
    the tag spelt out, and `forced` those of them that even `to_xml` is to write.
    """

    __slots__ = ("expanded", "namespaces", "stated", "forced", "stating", "within")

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
        # Not methods: a cycle would keep the text alive until the collector came by.
        self.stating: Memo[str, Origin] = Memo(
            partial(_stating, expanded, namespaces, stated, forced)
        )
        """By an attribute's name, the origin that has stated it too."""
        self.within: Memo[Foreign, Origin] = Memo(partial(Origin, expanded), 256)
        """The origin of the same text under other namespaces."""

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
