"""Matching an element's content now with its content in the file."""

from __future__ import annotations

from typing import NamedTuple

from ..model.element_info import BaseElement, Node
from ..model.extra import joined
from ..model.ranks import longest_rising
from ..model.tree import content
from .original import Original


class Hunk(NamedTuple):
    """What stood, and what now stands, between two children that stay where they were."""

    before: BaseElement | None
    old: list[Node]
    new: list[Node]
    after: BaseElement | None

    @property
    def has_changed(self) -> bool:
        return (
            not all(isinstance(node, str) for node in self.old) or self.old != self.new
        )


def align(
    live: BaseElement, old: BaseElement, original: Original
) -> tuple[list[tuple[BaseElement, BaseElement]], list[Hunk]]:
    """The children that stay, each with its old self, and the changed stretches around them."""
    now, then = joined(content(live)), joined(content(old))
    places = {
        (node._at, node.xml_name): index
        for index, node in enumerate(then)
        if not isinstance(node, str)
    }
    pairs = [
        (index, places[key])
        for index, node in enumerate(now)
        if original.holds(node) and (key := (node._at, node.xml_name)) in places
    ]
    staying, hunks = [], []
    before, new_from, old_from = None, 0, 0
    for new_at, old_at in longest_rising(pairs):
        after = then[old_at]
        staying.append((now[new_at], after))
        if old_from < old_at or new_from < new_at:
            hunks.append(
                Hunk(before, then[old_from:old_at], now[new_from:new_at], after)
            )
        before, new_from, old_from = after, new_at + 1, old_at + 1
    hunks.append(Hunk(before, then[old_from:], now[new_from:], None))
    return staying, [hunk for hunk in hunks if hunk.has_changed]
