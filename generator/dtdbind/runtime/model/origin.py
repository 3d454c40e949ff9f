"""Where an element came from. Neighbouring elements share one `Origin`."""

from __future__ import annotations

from functools import cached_property, partial
from typing import Any

from ..base.memo import Memo
from ..xml.expanded_source import ExpandedSource
from ..xml.namespaces import Overrides


class Origin:
    """What a save must know of an element besides its fields.

    - `expanded` is the text that it was read from, if that is kept.
    - `namespaces` are the declarations in force there that differ from the DTD's.
    - `specified` names the attributes with a default that its tag spelt out.
    - `always_written` names those that the program has spelt out, which even `to_xml` writes.
    - `has_dtd_names` says that `conform` has asked for the DTD's own names in its tags.
    """

    def __init__(
        self,
        expanded: ExpandedSource | None = None,
        namespaces: Overrides = (),
        specified: tuple[str, ...] = (),
        always_written: tuple[str, ...] = (),
        has_dtd_names: bool = False,
    ) -> None:
        self.expanded = expanded
        self.namespaces = namespaces
        self.specified = specified
        self.always_written = always_written
        self.has_dtd_names = has_dtd_names
        # The memos below hold these, not `self`: a cycle would delay freeing the text.
        self._parts = expanded, namespaces, specified, always_written, has_dtd_names

    @cached_property
    def with_specified(self) -> Memo[str, Origin]:
        """`with_specified[name]` is this origin with one more name in `specified`."""
        return Memo(partial(_with_specified, self._parts))

    @cached_property
    def with_written(self) -> Memo[tuple[str, ...], Origin]:
        """`with_written[names]` has those names in `always_written` too."""
        return Memo(partial(_with_written, self._parts))

    @cached_property
    def with_dtd_names(self) -> Origin:
        return Origin(*self._parts[:4], has_dtd_names=True)

    @cached_property
    def within(self) -> Memo[Overrides, Origin]:
        """`within[namespaces]` is the origin of the same text under those declarations."""
        return Memo(partial(Origin, self.expanded), 256)

    @property
    def without_text(self) -> Origin | None:
        """None stands for `NO_SOURCE`, which keeps a pickle small."""
        key = self._parts[1:4]
        return WITHOUT_SOURCE[key] if any(key) else None

    def __reduce__(self) -> tuple[object, ...]:
        return Origin, self._parts


def _with_specified(parts: tuple[Any, ...], name: str) -> Origin:
    expanded, namespaces, specified, *rest = parts
    return Origin(expanded, namespaces, (*specified, name), *rest)


def _with_written(parts: tuple[Any, ...], names: tuple[str, ...]) -> Origin:
    expanded, namespaces, specified, always_written, has_dtd_names = parts
    specified = tuple(dict.fromkeys([*specified, *names]))
    always_written = tuple(dict.fromkeys([*always_written, *names]))
    return Origin(expanded, namespaces, specified, always_written, has_dtd_names)


NO_SOURCE = Origin()
"""The origin of an element that a program made, or that a stream gave."""

WITHOUT_SOURCE: Memo[tuple[Overrides, tuple[str, ...], tuple[str, ...]], Origin] = Memo(
    lambda key: Origin(None, *key)
)
"""Shared origins that have no text, by their `namespaces`, `specified` and `always_written`."""
