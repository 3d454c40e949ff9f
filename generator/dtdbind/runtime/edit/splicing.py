"""The one primitive of editing: change a short run of a parent's content.

It changes two things together: the parent's fields, and its `ContentMarkup`, which also
has the comments and the spelling. It looks no further than the neighbours of the node
that is edited, so it takes the same time in a parent of any size.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence, Set
from typing import Literal, TypeAlias

from ..base.syntax import SPACE
from ..keys.index import ParentSlot
from ..model.extra import Order
from ..model.searching import index_between
from ..model.slots import BaseElement
from ..save import lines
from ..save.content import ContentMarkup, is_laid_out, nodes_in
from ..save.text import Piece, alternating, spelt
from .fields import Window, choose_fields, undeclared_in
from .siblings import Siblings, child_slots

Where: TypeAlias = Literal["before", "after", "instead"]

_MOST_COMMENTS = 16  # that an edit looks at, on each side of a child


class Splice:
    """A window on a parent's fields, and `markup.pieces[start:stop]`, which say the same.

    For an edit of comments alone, `changes_fields` is false and the window is left empty.
    """

    def __init__(
        self,
        window: Window,
        markup: ContentMarkup,
        start: int,
        stop: int,
        changes_fields: bool = True,
    ) -> None:
        self.window, self.markup, self.start, self.stop = window, markup, start, stop
        self.changes_fields = changes_fields
        if changes_fields:  # they may have been assigned since the markup was last used
            nodes = [slot.node for slot in window.inside]
            self.stop = markup.update(window.parent._info, nodes, start, stop)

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
        at = index_between(pieces, node, 0, len(pieces))
        groups = [[each] for each in new]
        if not (adds_lines and self.is_laid_out(new)):
            pieces[at + (where == "after") : at + (where != "before")] = new
        elif where == "before":
            lines.insert_above(pieces, at, groups)
        elif where == "after":
            # A comment at the end of an element's line is about that element.
            end, first = at + 1, new[0] if new else node
            if isinstance(node, BaseElement) and isinstance(first, BaseElement):
                end = lines.end_of_line(pieces, at)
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
        undeclared = undeclared | undeclared_in(self.window.parent, self.window.inside)
        return choose_fields(self.window, nodes_in(pieces), undeclared, leaving)


def whole(parent: BaseElement, markup: ContentMarkup) -> Splice:
    """All of a parent's content."""
    window = Window(parent, None, child_slots(parent), None)
    return Splice(window, markup, 0, len(markup.pieces))


def around(slot: ParentSlot, markup: ContentMarkup, siblings: Siblings) -> Splice:
    """The content around a child, as far as the nearest children that the markup has too."""
    inside = [slot]
    before = _nearest_known(siblings.beside(slot, -1), markup, inside)
    inside.reverse()
    after = _nearest_known(siblings.beside(slot, 1), markup, inside)
    at = markup.index(slot.node)  # first, since the next search starts from here
    if inside[0] is slot and _has_many_comments(markup, at, -1):
        start = at - 2 * _MOST_COMMENTS - 1
    else:
        start = 0 if before is None else markup.index(before.node) + 1
    if inside[-1] is slot and _has_many_comments(markup, at, 1):
        stop = at + 2 * _MOST_COMMENTS + 2
    else:
        stop = len(markup.pieces) if after is None else markup.index(after.node)
    if not start <= (start if at < 0 else at) < stop:
        return whole(slot.parent, markup)  # the children have been reordered
    return Splice(Window(slot.parent, before, inside, after), markup, start, stop)


def _has_many_comments(markup: ContentMarkup, at: int, step: int) -> bool:
    """Whether a long run of comments or instructions lies beside a child.

    A loop that takes out the children between comments makes such a run ever longer.
    """
    last = at + 2 * step * _MOST_COMMENTS
    if at < 0 or not 0 < last < len(markup.pieces):
        return False
    for index in range(at + 2 * step, last + step, 2 * step):
        if isinstance(markup.pieces[index], BaseElement):
            return False
    return True


def _nearest_known(
    slots: Iterable[ParentSlot], markup: ContentMarkup, passed: list[ParentSlot]
) -> ParentSlot | None:
    """The first child that the markup has. The nodes on the way there are added to `passed`."""
    for slot in slots:
        if id(slot.node) in markup.ids:
            return slot
        passed.append(slot)
    return None
