"""Cutting a file of any size into sections, in each of which every record is whole.

A record is an outermost element of the wanted classes. A section is mostly one piece of
the file. A record that lies in several pieces is parsed again, as a section of its own.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..base.errors import Position
from ..base.files import check_size
from ..model import indentation
from ..xml.events import Events
from ..xml.expanded_source import ExpandedSource
from ..xml.markup import TAG, TAG_NAME, TOKEN
from ..xml.parser import CDATA_START, Parser, Piece
from ..xml.source import LineColumn, Source, advanced
from ..xml.tape import NAMESPACES, START, TEXT

# A section may end inside a CDATA section, which this closes. Otherwise it is a comment.
_CLOSES_CDATA = b"<!--]]>-->"


class Cut(NamedTuple):
    """A place in a piece: the next event, how many elements have started, and the next byte."""

    event: int
    elements: int
    offset: int


class Section:
    """The part of a piece from `start` to `stop`.

    Elements have the numbers of the piece's outline, which starts with those that earlier
    pieces left open. `reopened` has their start tags, each with its line's indentation.
    """

    def __init__(self, piece: Piece, reopened: Sequence[bytes], lead: bytes) -> None:
        self.piece, self.tape = piece, piece.tape
        self.text, self.offsets = piece.text, piece.offsets
        self.reopened = reopened
        self.lead = lead
        """The line break and indentation at the end of the text before the piece."""
        self.start = Cut(piece.first, 0, len(CDATA_START) * piece.starts_in_cdata)
        self.stop = Cut(
            piece.tape.size(), piece.tape.elements - piece.reopened, piece.end
        )
        self.open_at_start, self.open_at_stop = reopened, reopened

    def before(self, number: int) -> Cut:
        """The place just before an element."""
        piece = self.piece
        index, elements = piece.outline.indexes[number], number - piece.reopened - 1
        if piece.translator and index and piece.tape.kind(index - 1) == NAMESPACES:
            index -= 1
        return Cut(index, elements, piece.offsets[elements])

    def after(self, number: int) -> Cut:
        """The place just after an element that ends in the piece."""
        piece = self.piece
        end = piece.tape.end_of(piece.outline.indexes[number])
        elements = number - piece.reopened - 1 + piece.tape.count(end)
        return Cut(end + 1, elements, self.end_offset(number, end))

    def end_offset(self, number: int, end: int) -> int:
        """The offset after an element, whose end tag is the event `end`."""
        tape, text, passed = self.tape, self.text, number - self.piece.reopened - 1
        following = end + 1 + (end + 1 < tape.size() and tape.kind(end + 1) == TEXT)
        is_last = following == tape.size()
        if is_last or tape.kind(following) == START:
            # Only text lies before the next element, so the last "<" opens the end tag.
            offset = (
                self.piece.end if is_last else self.offsets[passed + tape.count(end)]
            )
            if is_last or text[offset] == ord("<"):
                offset = text.rfind(b"<", 0, offset)
                if text[offset + 1] == ord("/"):
                    return text.find(b">", offset) + 1
        depth = max(-passed, 0)
        for token in TOKEN.finditer(text, 0 if depth else self.offsets[passed]):
            found = token[0]
            if found.startswith(b"<") and found[1] not in b"!?":
                depth += -1 if found[1] == ord("/") else not found.endswith(b"/>")
                if not depth:
                    break
        return token.end()

    def start_tag(self, number: int) -> bytes:
        if number <= len(self.reopened):
            return self.reopened[number - 1]
        text, offset = self.piece.text, self.before(number).offset
        tag = TAG.match(text, offset)
        assert tag is not None, "expat has accepted this text"
        return (indentation.lead(text, offset) if offset else self.lead) + tag[0]

    def ancestors(self, number: int) -> list[bytes]:
        """The start tags around an element, outermost first."""
        tags = []
        while number := self.piece.outline.parents[number]:
            tags.append(self.start_tag(number))
        return tags[::-1]

    def position(self, offset: int) -> LineColumn:
        return advanced(self.piece.start, self.piece.text[:offset])


class Excerpt(ExpandedSource):
    """A section as a small document, inside the tags of its ancestors, so that it can be saved."""

    def __init__(self, section: Section) -> None:
        piece, start = section.piece, section.start
        begin = start.offset if start.event > piece.first else 0
        head = b"".join([piece.doctype.prolog.text, *section.open_at_start])
        head += b"" if begin else section.lead
        names = TAG_NAME.findall(
            b"".join(reversed(section.open_at_stop))  # no attribute can hold a "<"
        )
        body = piece.text[begin : section.stop.offset] + _CLOSES_CDATA
        text = b"".join([head, body, *(b"</%b>" % name for name in names)])
        super().__init__(Source(text, piece.name, "", "utf-8"), piece.doctype, text)
        self.depth = len(section.open_at_start)
        self._head_size, self._body_start = len(head), section.position(begin)

    def position(self, offset: int) -> Position:
        line, column = advanced(self._body_start, self.text[self._head_size : offset])
        return Position(self.source.name, line, column + 1)


def parse_inside(
    events: Events, ancestors: Sequence[bytes], text: bytes, start: LineColumn
) -> Piece:
    """Parse whole elements as if they came after these start tags, at `start` in the file."""
    parser = Parser(events.grammar, events.doctype, events.name, start)
    if ancestors:
        parser.parse(b"".join(ancestors), 0, False)
        parser.start = start
    piece = parser.parse(text, 0, False)
    if piece.error:
        raise piece.error
    return piece


def sections(
    events: Events, pieces: Iterator[Piece], is_wanted: Mapping[str, bool]
) -> Iterator[Section]:
    """The sections in order. Their texts are all of the file but its prologs."""
    open_tags: list[bytes] = []  # outside the records
    lead = held_lead = b""
    held, held_start = bytearray(), (1, 0)  # a record that has not ended yet
    for piece in pieces:
        tape, text, unclosed = piece.tape, piece.text, piece.tape.open_tags()
        if piece.error and unclosed:
            raise piece.error
        section = Section(piece, open_tags, lead if piece.first else b"")
        lead = indentation.lead(lead + text[: piece.end])
        if held:
            has_ended = tape.end_of(len(open_tags)) >= 0
            stop = section.after(len(open_tags) + 1) if has_ended else section.stop
            held += text[section.start.offset : stop.offset]
            check_size(len(held), events.name, "choose a smaller class as the record")
            if not has_ended:
                continue
            record = parse_inside(events, open_tags, bytes(held), held_start)
            yield Section(record, open_tags, held_lead)
            section.start, held = stop, bytearray()
        open_tags = []
        for index in unclosed:
            is_reopened = index < piece.first
            number = index + 1 if is_reopened else piece.outline.indexes.index(index)
            if tape.by_name(index, is_wanted):
                section.stop = stop = section.before(number)
                held += text[stop.offset : piece.end]
                held_start = section.position(stop.offset)
                held_lead = indentation.lead(section.lead + text[: stop.offset])
                break
            open_tags.append(section.start_tag(number))
        section.open_at_stop = open_tags
        if section.stop.offset > section.start.offset:
            yield section
