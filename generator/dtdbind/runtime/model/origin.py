"""What an element knows of where it came from. Many elements share one such record."""

from __future__ import annotations

from functools import cached_property, partial
from typing import Any

from ..base.memo import Memo
from ..xml.expanded_source import ExpandedSource
from ..xml.namespaces import Overrides


class Origin:
    """`expanded` is the text that the element was read from, if that is kept.

    `namespaces` were in force there. `specified` has the attributes with a default that
    the tag spelt out, and `always_written` those of them that even `to_xml` is to write.
    """

    def __init__(
        self,
        expanded: ExpandedSource | None = None,
        namespaces: Overrides = (),
        specified: tuple[str, ...] = (),
        always_written: tuple[str, ...] = (),
    ) -> None:
        self.expanded = expanded
        self.namespaces = namespaces
        self.specified = specified
        self.always_written = always_written

    @cached_property
    def with_specified(self) -> Memo[str, Origin]:
        """By an attribute's name, the origin that has stated it too."""
        # Not a method: a cycle would keep the text alive until the collector came by.
        return Memo(
            partial(
                _with_specified,
                self.expanded,
                self.namespaces,
                self.specified,
                self.always_written,
            )
        )

    @cached_property
    def within(self) -> Memo[Overrides, Origin]:
        """The origin of the same text under other namespaces."""
        return Memo(partial(Origin, self.expanded), 256)

    def __reduce__(self) -> tuple[Any, ...]:
        return Origin, (
            self.expanded,
            self.namespaces,
            self.specified,
            self.always_written,
        )

    def __deepcopy__(self, memo: object) -> Origin:
        return self


def _with_specified(
    expanded: ExpandedSource | None,
    namespaces: Overrides,
    specified: tuple[str, ...],
    always_written: tuple[str, ...],
    name: str,
) -> Origin:
    return Origin(expanded, namespaces, (*specified, name), always_written)


NO_SOURCE = Origin()
"""That of an element which a program made, or which a stream gave."""
