"""An element's content as it is written: children, comments, white space and spelling.

Fields hold only children and text. A `ContentMarkup` has the rest too, and is brought up
to date with the fields whenever it is used. A save makes one for each element whose
content has changed. An edit through `Document` leaves one on the element, since the
source no longer shows where everything belongs.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from itertools import chain
from typing import Any, cast

from ..base.syntax import CDATA, COMMENT, SPACE
from ..model.element_info import ElementInfo, Node
from ..model.extra import joined
from ..model.ranks import longest_rising
from ..model.searching import index_near
from ..model.slots import BaseElement
from ..model.tree import content
from ..model.walker import not_a_node
from ..xml.expanded_source import MARK, ExpandedSource, Span
from . import lines
from .edits import localised, unmarked
from .nodes import CommentOrInstruction, read_node
from .original import Original
from .text import Piece, Text, rewritten, tokens

_COMMENT_OR_PI = re.compile(rb"%b|%b|(%b)" % (MARK, CDATA, COMMENT), re.DOTALL)


def text_in(info: ElementInfo, markup: bytes, entities: Mapping[str, str]) -> Text:
    """Character data as an element reads it. Between children, white space is no text."""
    if not info.has_text and markup.isspace():
        return Text("", markup)
    value = markup.decode()
    if "&" in value or "<" in value or "\r" in value or "\1" in value or "\2" in value:
        value = "".join([token.value for token in tokens(markup, entities)])
    return Text(value if info.has_text or value.strip(SPACE) else "", markup)


def read_pieces(
    original: Original, parent: BaseElement, children: Iterable[BaseElement], span: Span
) -> list[Piece]:
    """What the source has in a span of an element's content, which holds these children."""
    info, text, entities = parent._info, original.text, original.whole.doctype.entities
    pieces: list[Piece] = []
    at = span[0]
    for child in (*children, None):
        start, end = original.span(child, info.has_text) if child else (span[1], 0)
        has_markup = text.find(b"<", at, start) >= 0
        for found in _COMMENT_OR_PI.finditer(text, at, start) if has_markup else ():
            if found[3]:
                pieces.append(text_in(info, text[at : found.start()], entities))
                pieces.append(read_node(found[0], (original.expanded, found.span())))
                at = found.end()
        pieces.append(text_in(info, text[at:start], entities))
        pieces += [child] if child else []
        at = end
    return pieces


def nodes_in(pieces: Iterable[Piece]) -> list[Node]:
    """The children and text among some pieces, as fields hold them."""
    return joined(
        [
            piece.value if isinstance(piece, Text) else piece
            for piece in pieces
            if not isinstance(piece, CommentOrInstruction)
        ]
    )


def is_laid_out(info: ElementInfo, pieces: Iterable[Piece | str]) -> bool:
    """Whether white space among these pieces is only layout, and so free to change."""
    if info.has_text or not info.children:
        return False
    for piece in pieces:
        if piece.value if isinstance(piece, Text) else isinstance(piece, str):
            return False
    return True


def markup_of(element: BaseElement) -> ContentMarkup | None:
    """What an edit has left on an element."""
    extra = element._extra
    markup: ContentMarkup | None = None if extra is None else extra._markup
    return markup


def identity(element: BaseElement) -> Hashable:
    """What an element shares with its copies, and with its old self in an `Original`."""
    expanded = element._origin.expanded
    return id(element) if expanded is None else (expanded, element._at)


class ContentMarkup:
    """`pieces` starts and ends with a Text, and has one between any two other pieces.

    Its entities are those of the document `source`, and its lines end in `newline`.
    """

    def __init__(
        self, pieces: list[Piece], source: ExpandedSource | None, newline: bytes
    ) -> None:
        self.pieces = pieces
        self.source = source
        self.newline = newline
        self.ids = {id(piece) for piece in pieces[1::2]}
        """Of the children, comments and instructions among the pieces."""
        self._last_index = 0

    def __reduce__(self) -> tuple[object, ...]:
        return ContentMarkup, (self.pieces, self.source, self.newline)

    @property
    def entities(self) -> Mapping[str, str]:
        return self.source.doctype.entities if self.source else {}

    def copy(
        self, convert: Callable[[Any], Any] = lambda child: child
    ) -> ContentMarkup:
        """A copy with comments of its own, and with `convert(child)` for each child."""
        pieces = list(self.pieces)
        pieces[1::2] = [
            copy(piece) if isinstance(piece, CommentOrInstruction) else convert(piece)
            for piece in pieces[1::2]
        ]
        return ContentMarkup(pieces, self.source, self.newline)

    def index(self, node: object) -> int:
        """Where this very node is among the pieces, or -1."""
        if id(node) not in self.ids:
            return -1
        self._last_index = index_near(self.pieces, node, [self._last_index])
        return self._last_index

    def child_near(self, node: object) -> BaseElement | None:
        """The last child before a node, or else the first after it."""
        at = max(self.index(node), 0)
        nearest = chain(range(at, 0, -2), range(at, len(self.pieces), 2))
        return next(
            (p for i in nearest if isinstance(p := self.pieces[i], BaseElement)), None
        )

    def splice(self, start: int, stop: int, new: list[Piece]) -> None:
        for at in range(start + 1, stop, 2):
            self.ids.discard(id(self.pieces[at]))
        for at in range(1, len(new), 2):
            self.ids.add(id(new[at]))
        self.pieces[start:stop] = new

    def converted(
        self, info: ElementInfo, source: ExpandedSource | None
    ) -> list[Piece]:
        """The pieces for a parent of another class, whose entities are those of `source`."""
        pieces = list(self.pieces)
        for at in range(0, len(pieces), 2):
            text = cast("Text", pieces[at]).markup
            if self.source and source and self.source is not source:
                text = localised(unmarked(text), self.source.doctype, source.doctype)
            if not is_laid_out(info, ()):
                text = text.translate(None, lines.CHILD_LEAD + lines.END_TAG_LEAD)
            pieces[at] = text_in(info, text, source.doctype.entities if source else {})
        return pieces

    def updated(self, element: BaseElement) -> ContentMarkup:
        """A copy that agrees with the element's fields."""
        twin = ContentMarkup(list(self.pieces), self.source, self.newline)
        twin.update(element._info, content(element))
        return twin

    def update(
        self,
        info: ElementInfo,
        nodes: Sequence[Node],
        start: int = 0,
        stop: int | None = None,
    ) -> int:
        """Make `pieces[start:stop]` read as `nodes`, with the least change. Gives the new stop."""
        pieces = self.pieces
        stop = len(pieces) if stop is None else stop
        if _are_same(nodes, pieces[start:stop]):
            return stop
        now = joined(nodes)
        for node in now:
            if not isinstance(node, (BaseElement, str)):
                raise not_a_node(node)
        indexes: dict[Hashable, int] = {}
        for at in range(start + 1, stop, 2):
            if isinstance(child := pieces[at], BaseElement):
                indexes[id(child)] = indexes[identity(child)] = at
        found = [
            (new_at, at)
            for new_at, node in enumerate(now)
            if isinstance(node, BaseElement)
            if (at := indexes.get(id(node)) or indexes.get(identity(node), 0))
        ]
        staying = longest_rising(found)

        # A comment at the end of a child's line goes with it when the children are reordered.
        comments: dict[int, list[Piece]] = {}
        taken: set[int] = set()
        if len(staying) < len(found) and is_laid_out(info, [*pieces[start:stop], *now]):
            placed = {at for _, at in staying}
            for new_at, at in found:
                if at not in placed:
                    placed.add(at)
                    taken.update(line := range(at + 1, lines.end_of_line(pieces, at)))
                    comments[new_at] = pieces[line.start : line.stop]

        # The child before the start is there only to show how lines begin.
        result = pieces[max(start - 2, 0) : start]
        context, new_from, old_from = len(result), 0, start
        for new_to, old_to in [*staying, (len(now), stop)]:
            old, new = pieces[old_from:old_to], now[new_from:new_to]
            if _reads_as(info, old, new):
                result += old
            elif is_laid_out(info, [*old, *new]):
                old = [pieces[at] for at in range(old_from, old_to) if at not in taken]
                groups = [
                    [node, *comments.get(at, ())]
                    for at, node in enumerate(new, new_from)
                    if not isinstance(node, str)
                ]
                after = pieces[old_to] if old_to < len(pieces) else None
                self._lay_out(result, old, groups, after)
            else:
                result += rewritten(old, new, self.entities, self.newline)
            result += cast("list[Piece]", now[new_to : new_to + 1])
            new_from, old_from = new_to + 1, old_to + 1
        self.splice(start, stop, result[context:])
        return start + len(result) - context

    def _lay_out(
        self,
        result: list[Piece],
        old: list[Piece],
        groups: list[list[Piece]],
        after: Piece | None,
    ) -> None:
        """Add `old` to the result, with the groups in the places of its children.

        A group is a new child with its comments. Lines are added or removed for the rest.
        """
        before, above = result[-1] if result else None, len(result) - 1
        waiting, has_replaced = deque(groups), False
        result.append(old[0])
        for piece, space in zip(old[1::2], old[2::2], strict=True):
            if isinstance(piece, CommentOrInstruction):
                result += piece, space
            elif waiting:
                above, has_replaced = len(result), True
                result += [*waiting.popleft(), space]
            else:
                result[-1] = lines.without_child(result[-1], space)
        if not waiting:
            return
        if not has_replaced and _goes_with_next(before, groups[-1][0], after):
            lines.insert_above(result, len(result), waiting)
        elif above >= 0:
            lines.insert_below(result, above, lines.end_of_line(result, above), waiting)
        else:
            lines.append(result, waiting)


def _are_same(nodes: Sequence[Node], pieces: list[Piece]) -> bool:
    """True only if the pieces have these very children, and equal texts."""
    remaining = iter(nodes)
    for piece in pieces:
        if isinstance(piece, Text):
            if piece.value and piece.value != next(remaining, None):
                return False
        elif isinstance(piece, BaseElement) and piece is not next(remaining, None):
            return False
    return not list(remaining)


def _reads_as(info: ElementInfo, old: list[Piece], new: list[Node]) -> bool:
    """Whether what stands between two children is unchanged."""
    if not new and len(old) == 1 and not cast("Text", old[0]).value:
        return True
    nodes = nodes_in(old)
    for node in nodes + new:
        if not isinstance(node, str):
            return False
    was, now = "".join(map(str, nodes)), "".join(map(str, new))
    if not info.has_text:  # a load drops some of the space around stray text
        return was.strip(SPACE) == now.strip(SPACE)
    return was == now or (
        info.text.fits(was) and info.text.format(info.text.parse(was)) == now
    )


def _goes_with_next(before: Piece | None, new: Piece, after: Piece | None) -> bool:
    """Whether a new child belongs just above the next one, rather than below the last.

    That matters where a comment or a blank line lies between the two.
    """
    if not isinstance(after, BaseElement):
        return False
    if not (isinstance(before, BaseElement) and isinstance(new, BaseElement)):
        return True
    return before.xml_name != new.xml_name == after.xml_name
