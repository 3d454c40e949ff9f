"""The one primitive of editing: change a short run of a parent's content.

It changes two things together: the parent's fields, and its `ContentMarkup`, which also
has the comments and the spelling. It looks no further than the neighbours of the node
that is edited, so it takes the same time in a parent of any size.
"""

from __future__ import annotations

from collections.abc import Container, Sequence, Set
from typing import Literal, NamedTuple, TypeAlias

from ..base.syntax import SPACE
from ..keys.index import ParentSlot
from ..model.element_info import BaseElement
from ..model.extra import Order
from ..save import lines
from ..save.content import ContentMarkup, is_laid_out, nodes_in
from ..save.text import Piece, alternating, spelt
from .fields import Window, choose_fields, undeclared_in
from .siblings import Entry, Siblings, entries

Where: TypeAlias = Literal["before", "after", "instead"]


class Splice(NamedTuple):
    """A window on a parent's fields, and `markup.pieces[start:stop]`, which say the same."""

    window: Window
    markup: ContentMarkup
    start: int
    stop: int
    changes_fields: bool = True
    """False for an edit of comments alone, whose window is left empty."""

    def is_laid_out(self, new: Sequence[Piece]) -> bool:
        old = self.markup.pieces[self.start : self.stop]
        return is_laid_out(self.window.parent._info, [*old, *new])

    def pieces_with(
        self,
        node: Piece,
        given: Sequence[Piece | str],
        where: Where,
        adds_lines: bool = True,
    ) -> list[Piece]:
        """The pieces as they will be, with new ones before, after or instead of a node."""
        # Where there can be no text, new white space is left to the layout.
        space = "" if self.window.parent._info.has_text else SPACE
        new = [
            spelt(each, self.markup.newline) if isinstance(each, str) else each
            for each in given
            if not isinstance(each, str) or each.strip(space)
        ]
        pieces = self.markup.pieces[self.start : self.stop]
        at, groups = [*map(id, pieces)].index(id(node)), [[each] for each in new]
        if not (adds_lines and self.is_laid_out(new)):
            pieces[at + (where == "after") : at + (where != "before")] = new
        elif where == "before":
            lines.insert_above(pieces, at, groups)
        elif where == "after":
            # A comment at the end of an element's line is about that element.
            are_elements = all(isinstance(p, BaseElement) for p in (node, *new[:1]))
            end = lines.end_of_line(pieces, at) if are_elements else at + 1
            lines.insert_below(pieces, at, end, groups)
        elif new:
            pieces[at] = new[0]
            lines.insert_below(pieces, at, at + 1, groups[1:])
        else:
            pieces[at - 1 : at + 2] = [
                lines.without_child(pieces[at - 1], pieces[at + 1])
            ]
        return alternating(pieces)

    def fields_for(
        self,
        pieces: list[Piece],
        undeclared: Set[str] = frozenset(),
        leaving: Container[int] = (),
    ) -> Order:
        """Like `choose_fields`. What is undeclared in the window may be there afterwards too."""
        undeclared |= undeclared_in(self.window.parent._info, self.window.inside)
        return choose_fields(self.window, nodes_in(pieces), undeclared, leaving)


def whole(parent: BaseElement, markup: ContentMarkup) -> Splice:
    """All of a parent's content."""
    return _updated(
        Window(parent, None, entries(parent), None), markup, 0, len(markup.pieces)
    )


def around(slot: ParentSlot, markup: ContentMarkup, siblings: Siblings) -> Splice:
    """The content around a child, as far as the nearest children that the markup has too."""
    sides: list[list[Entry]] = [[], []]
    ends: list[Entry | None] = [None, None]
    for side, step in enumerate((-1, 1)):
        for entry in siblings.beside(slot, step):
            if id(entry.node) in markup.ids:
                ends[side] = entry
                break
            sides[side].append(entry)
    before, after = ends
    at = markup.index(slot.element)  # first, since the next search starts from here
    first = markup.index(before.node) if before else -1
    last = markup.index(after.node) if after else len(markup.pieces)
    if first is None or last is None or not first < (at or first + 1) < last:
        return whole(slot.parent, markup)  # the children have been reordered
    own = Entry(slot.field, slot.position, slot.element)
    window = Window(slot.parent, before, [*sides[0][::-1], own, *sides[1]], after)
    return _updated(window, markup, first + 1, last)


def _updated(window: Window, markup: ContentMarkup, start: int, stop: int) -> Splice:
    """Fields may have been edited directly since the markup was last used."""
    nodes = [entry.node for entry in window.inside]
    return Splice(
        window, markup, start, markup.update(window.parent._info, nodes, start, stop)
    )
