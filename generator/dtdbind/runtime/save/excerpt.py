"""A section of a file as a small document, so that its records can be saved like any element."""

from __future__ import annotations

from ..base.errors import Position
from ..read.records import Ancestor, Section
from ..xml.events import Events
from ..xml.expanded_source import ExpandedSource
from ..xml.markup import TAG
from ..xml.parser import Parser, Piece
from ..xml.source import LineColumn, Source, advanced

# A piece may end inside a CDATA section, which this closes. Otherwise it is a comment.
_CLOSES_CDATA = b"<!--]]>-->"


def start_tags(ancestor: Ancestor | None) -> list[bytes]:
    """Those of an element and of all around it, outermost first, each after its lead."""
    tags = []
    while ancestor is not None:
        section = ancestor.section
        offset = section.start_offset(ancestor.number)
        tag = TAG.match(section.text, offset)
        assert tag is not None, "expat has accepted this text"
        tags.append(section.lead_before(offset) + tag[0])
        ancestor = ancestor.parent
    return tags[::-1]


class Excerpt(ExpandedSource):
    """The section's piece, inside the tags that are open at its ends.

    `parent` is the innermost element around the records at the section's start.
    Each element has the same number as in the section.
    """

    def __init__(self, section: Section, parent: Ancestor | None) -> None:
        piece, tags = section.piece, start_tags(parent)
        # These lie in a record that an earlier section has dealt with.
        tags += [f"<{name}>".encode() for name in piece.open_before[len(tags) :]]
        head = b"".join([piece.doctype.prolog.text, *tags, section.lead])
        tail = "".join(f"</{name}>" for name in reversed(piece.open_after))
        text = b"".join([head, piece.text[: piece.end], _CLOSES_CDATA, tail.encode()])
        super().__init__(Source(text, piece.name, "", "utf-8"), piece.doctype, text)
        self._head_size, self._body_start = len(head), piece.start

    def position(self, offset: int) -> Position:
        line, column = advanced(self._body_start, self.text[self._head_size : offset])
        return Position(self.source.name, line, column + 1)


def parse_inside(
    events: Events, parent: Ancestor | None, text: bytes, start: LineColumn
) -> Piece:
    """Parse whole elements as if they were in `parent`, at `start` in the file."""
    parser = Parser(events.grammar, events.doctype, events.name, start)
    if parent is not None:
        parser.parse(b"".join(start_tags(parent)), 0, False)
        parser.start = start
    piece = parser.parse(text, 0, False)
    if piece.error:
        raise piece.error
    return piece
