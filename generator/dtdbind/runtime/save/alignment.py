"""Matching an element's content now with its content in the file."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..element import Element, Node
from ..model.extra import joined
from ..model.tree import content
from ..write.emitter import start_tag, to_xml
from .original import Original


class Stretch(NamedTuple):
    """What stood, and what now stands, between two children that stay where they were."""

    before: Element | None
    old: list[Node]
    new: list[Node]
    after: Element | None

    def is_unchanged(self, original: Original) -> bool:
        """Whether it still holds just its text, and the elements from its entities."""

        def same(new: Node, old: Node) -> bool:
            if isinstance(new, Element) and isinstance(old, Element):
                return original.from_entity(old) and to_xml(new) == to_xml(old)
            return new == old

        return len(self.new) == len(self.old) and all(map(same, self.new, self.old))


def has_same_tag(live: Element, old: Element) -> bool:
    if live._extra is None and old._extra is None and old._kind.same(live, old):
        return True
    # Not ==, to which the same instant in another time zone is no change.
    return start_tag(live) == start_tag(old)


def suspects_in(live: Element, old: Element) -> list[tuple[Element, Element]] | None:
    """The children that need a closer look, with their old selves.

    None if a child came, went or moved, or text changed. Most of a save is spent here.
    """
    now: Sequence[Any] = content(live)
    then: Sequence[Any] = content(old)
    if len(now) != len(then):
        return None
    suspects = []
    source = old._source
    try:
        for child, was in zip(now, then, strict=True):
            if type(was) is str:
                if child != was:
                    return None
            elif child._at != was._at or child._source is not source:
                return None
            elif not (
                child._extra is None
                and was._extra is None
                and (kind := was._kind).is_empty
                and kind.same(child, was)
            ):
                if child.xml_name != was.xml_name:
                    return None
                suspects.append((child, was))
    except AttributeError:  # something other than an element has taken one's place
        return None
    return suspects


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs, in order, whose second numbers rise."""
    tails: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for index, (_, value) in enumerate(pairs):
        length = bisect_left(tails, value)
        previous.append(ends[length - 1] if length else -1)
        # Of two copies, the first is the original.
        if tails[length : length + 1] != [value]:
            tails[length : length + 1], ends[length : length + 1] = [value], [index]
    chosen = []
    index = ends[-1] if ends else -1
    while index >= 0:
        chosen.append(pairs[index])
        index = previous[index]
    return chosen[::-1]


def align(
    live: Element, old: Element, original: Original
) -> tuple[list[tuple[Element, Element]], list[Stretch]]:
    """The children that stay, each with its old self, and the stretches around them."""
    now, then = joined(content(live)), joined(content(old))
    places = {
        node._at: index
        for index, node in enumerate(then)
        if not isinstance(node, str) and not original.from_entity(node)
    }
    pairs = [
        (index, places[node._at])
        for index, node in enumerate(now)
        if getattr(node, "_source", None) is original.source
        and isinstance(node, Element)
        and node._at in places
        and node.xml_name == getattr(then[places[node._at]], "xml_name", None)
    ]
    staying, stretches = [], []
    before, new_from, old_from = None, 0, 0
    for new_at, old_at in _longest_rising(pairs):
        child, after = now[new_at], then[old_at]
        assert not isinstance(child, str) and not isinstance(after, str)
        staying.append((child, after))
        stretches.append(
            Stretch(before, then[old_from:old_at], now[new_from:new_at], after)
        )
        before, new_from, old_from = after, new_at + 1, old_at + 1
    stretches.append(Stretch(before, then[old_from:], now[new_from:], None))
    return staying, [stretch for stretch in stretches if stretch.old or stretch.new]
