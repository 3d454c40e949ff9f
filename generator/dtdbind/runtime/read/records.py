"""Finding the records of a file of any size, for `stream` and `rewrite`.

A record is an outermost element of the wanted classes. One that `stream` gives has a tape
of its own, so that keeping it holds on to nothing else.

An envelope is a document of another format, such as an OAI-PMH reply. Its own elements may
have the same names as declared ones, and records often inherit its namespace, so a name
alone decides nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from ..base.errors import Position, XmlError
from ..base.syntax import prefix_of
from ..model import indentation
from ..model.element_info import Binding
from ..model.origin import NO_SOURCE, Origin
from ..model.slots import BaseElement
from ..xml.events import Events
from ..xml.markup import TOKEN
from ..xml.parser import CDATA_START, Piece
from ..xml.scanning import find_byte
from ..xml.tape import END, NAMESPACES, START, TEXT, Tape
from ..xml.translator import NAMESPACES_BY_TEXT
from .builder import Builder, Recovery
from .drift import Drift, Placement, ReadTable, table_of
from .reading import not_read, root_advice, warn

_CLOSE = ord(">")


def is_foreign(binding: Binding, tape: Tape) -> bool:
    """Whether a root is not declared, or has a default namespace that is not the DTD's."""
    if tape.kind(0) != NAMESPACES:
        return not binding.info_of(tape.name(0)).name
    is_declared = binding.info_of(tape.name(1)).name
    return not is_declared or "" in dict(tape.by_text(0, NAMESPACES_BY_TEXT))


class Envelope:
    """Is told of each element around the records, and says which are records."""

    def __init__(self, binding: Binding) -> None:
        self._grammar = binding.grammar
        # For each open element: whether it is of the format, and its foreign namespace.
        self._open = [(False, "")]
        self.doubt = ""
        """For the warning, about the first element that was skipped and may be a record."""

    def enter(self, tape: Tape, index: int, origin: Origin, is_wanted: bool) -> bool:
        """Whether an element is a record. If it is not, `leave` must be called at its end.

        A record has a wanted name, and is or lies in a root of the DTD or an element that
        states the DTD's namespace.
        """
        name, grammar = tape.name(index), self._grammar
        is_ours, outer_namespace = self._open[-1]
        prefix = prefix_of(name)
        expected = grammar.namespaces.get(prefix, "")
        namespace = dict(origin.namespaces).get(prefix, expected)
        foreign = "" if namespace == expected else namespace
        if prefix:
            is_stated = prefix in grammar.namespaces
        else:  # the tape no longer shows a prefix that stood for the DTD's namespace
            is_stated = bool(outer_namespace) or "xmlns" in tape.attributes(index)[::2]
        is_ours |= is_stated and namespace == expected
        is_ours |= grammar.element_name(name) in grammar.roots
        if is_ours and is_wanted:
            return True
        # If the DTD has no namespace, one that an element itself states may be the format's.
        is_other = foreign and (expected or foreign == outer_namespace)
        if is_wanted and not (is_other or self.doubt) and len(self._open) > 1:
            self.doubt = (
                f"a <{name}> outside the DTD's roots was skipped;"
                f" if it is a record, generate the package with --root {name} too"
            )
        self._open.append((is_ours, outer_namespace if prefix else foreign))
        return False

    def leave(self) -> None:
        self._open.pop()


class Cut(NamedTuple):
    """A place in a piece: the next event, how many elements have started, and the next byte."""

    event: int
    elements: int
    offset: int


class Ancestor:
    """An element around the records, by its start tag's index and its number in a section."""

    parent: Ancestor | None
    section: Section
    index: int
    number: int
    origin: Origin


class Section:
    """The part of a piece from `start` to `stop`, in which each record is whole.

    Elements are numbered from 1, beginning with those that the piece has `reopened`.
    `lead` is the line end and indentation before the piece's text.
    """

    def __init__(self, piece: Piece, lead: bytes) -> None:
        self.piece, self.lead = piece, lead
        self.tape, self.text = piece.tape, piece.text
        self.reopened = len(piece.open_before)
        self.start = Cut(piece.first, 0, len(CDATA_START) * piece.starts_in_cdata)
        self.stop = Cut(self.tape.size(), self.tape.elements - self.reopened, piece.end)
        """This is settled only once the reader has left the section."""

    def before(self, index: int, number: int) -> Cut:
        """The place just before an element."""
        index -= index > 0 and self.tape.kind(index - 1) == NAMESPACES
        return Cut(index, number - self.reopened - 1, self.start_offset(number))

    def after(self, index: int, number: int) -> Cut:
        """The place just after an element that ends in the piece."""
        end = self.tape.end_of(index)
        elements = number - self.reopened - 1 + self.tape.count(end)
        return Cut(end + 1, elements, self.end_offset(index, number))

    def start_offset(self, number: int) -> int:
        return self.piece.offsets[number - self.reopened - 1]

    def end_offset(self, index: int, number: int) -> int:
        tape, text, end = self.tape, self.text, self.tape.end_of(index)
        following = end + 1 + (end + 1 < tape.size() and tape.kind(end + 1) == TEXT)
        is_last = following == tape.size()
        if is_last or tape.kind(following) == START:
            # Only text lies before the next element, so the last "<" opens the end tag.
            next_number = number + tape.count(end)
            offset = self.piece.end if is_last else self.start_offset(next_number)
            if is_last or text[offset] == ord("<"):
                offset = text.rfind(b"<", 0, offset)
                if text[offset + 1] == ord("/"):
                    return find_byte(text, _CLOSE, offset) + 1
        depth = max(self.reopened + 1 - number, 0)
        for token in TOKEN.finditer(text, 0 if depth else self.start_offset(number)):
            found = token[0]
            if found.startswith(b"<") and found[1] not in b"!?":
                depth += -1 if found[1] == ord("/") else not found.endswith(b"/>")
                if not depth:
                    break
        return token.end()

    def lead_before(self, offset: int) -> bytes:
        return indentation.lead(self.lead + self.text[:offset])


class LongRecord:
    """A record that lies in several pieces. Its text and its events are gathered from them."""

    def __init__(self, section: Section, index: int) -> None:
        """It starts at the `stop` of a section, with the start tag `index`."""
        piece, start = section.piece, section.stop
        self.depth = piece.tape.open_tags().index(index)
        self.text = bytearray()
        self._names = piece.open_after[: self.depth]
        self._start = piece.line_and_column(start.offset)
        self._lead = section.lead_before(start.offset)
        self._tape = Tape()
        for name in self._names:
            self._tape.add_start(name, [])
        self.add(piece, start, Cut(piece.tape.size(), 0, piece.end))

    def add(self, piece: Piece, start: Cut, stop: Cut) -> None:
        self._tape.copy(piece.tape, start.event, stop.event)
        self._tape.has_undeclared_entities |= piece.tape.has_undeclared_entities
        self.text += piece.text[start.offset : stop.offset]

    def section(self, last: Piece) -> Section:
        """Once it has ended: a section of a new piece, which has just this record."""
        piece = Piece(last.doctype, last.name, bytes(self.text), 0, self._start)
        piece.tape, piece.first = self._tape, self.depth
        piece.open_before = piece.open_after = self._names
        return Section(piece, self._lead)


_BATCH = 16  # so few that they stay in the processor's cache
_PLAIN_RECOVERY = Recovery(None, None)


class RecordReader:
    """Takes the pieces of a file in order.

    Once `advance` has found a record, it starts at the event `index` of the section's
    tape, has this `number` there, lies in `parent`, and has the namespaces of `origin`.
    """

    def __init__(
        self, binding: Binding, events: Events, classes: tuple[type, ...]
    ) -> None:
        self.events = events
        self.is_wanted = binding.names_matching[classes]
        self.placements = table_of(binding.unknown).placements
        self.drift = Drift()
        self.envelope: Envelope | None = None
        """Set while the document is one of another format, with records somewhere in it."""
        self.first_skipped = ""
        """The name of the first undeclared element outside the records, such as an xi:include."""
        self.unfinished: LongRecord | None = None
        self.parent: Ancestor | None = None
        self._lead = b""

    def wrong_root(self, piece: Piece, roots: Sequence[str]) -> XmlError | None:
        """The error for the first piece of a document, if `roots` lacks its root."""
        name = piece.tape.name(piece.root_index)
        info = self.placements[name].table.info
        if not roots or info.name in roots:
            return None
        return self.events.wrong_root(name, roots, root_advice(info))

    def sections(self, piece: Piece, stop: int) -> Iterator[Section]:
        """Enter each section that a piece completes. Events from `stop` on are not read."""
        section = Section(piece, self._lead if piece.first else b"")
        self._lead = section.lead_before(piece.end)
        if (record := self.unfinished) is not None:
            # The piece has reopened the record's ancestors, and then the record.
            if not 0 <= piece.tape.end_of(record.depth) < stop:
                record.add(piece, section.start, section.stop)
                return
            end = section.after(record.depth, record.depth + 1)
            record.add(piece, section.start, end)
            whole, section.start, self.unfinished = record.section(piece), end, None
            del record
            yield self._enter(whole, whole.tape.size())
        yield self._enter(section, stop)

    def _enter(self, section: Section, stop: int) -> Section:
        self.section, self._stop = section, stop
        self._next_index = section.start.event
        self._next_number = section.start.elements + section.reopened + 1
        self._builder = Builder(section.tape, NO_SOURCE, _PLAIN_RECOVERY)
        return section

    def advance(self) -> bool:
        """Go to the section's next record, if there is one."""
        tape, index, number = self.section.tape, self._next_index, self._next_number
        self._next_index, origin = self._stop, None
        while index < self._stop:
            kind = tape.kind(index)
            if kind == START:
                if origin is None:
                    origin = NO_SOURCE if self.parent is None else self.parent.origin
                self.index, self.number, self.origin = index, number, origin
                if self._is_record(tape):
                    return self._pass_record(tape)
                self._open_ancestor(tape)
                number, origin = number + 1, None
            elif kind == END and self.parent is not None:
                self.parent = self.parent.parent
                if self.envelope is not None:
                    self.envelope.leave()
            elif kind == NAMESPACES:
                origin = NO_SOURCE.within[tape.by_text(index, NAMESPACES_BY_TEXT)]
            index += 1
        return False

    def _is_record(self, tape: Tape) -> bool:
        is_wanted = tape.by_name(self.index, self.is_wanted)
        if self.envelope is None:
            return is_wanted
        return self.envelope.enter(tape, self.index, self.origin, is_wanted)

    def _pass_record(self, tape: Tape) -> bool:
        """Whether the record ends in the section. If not, it is held for the next piece."""
        section, end = self.section, tape.end_of(self.index)
        if 0 <= end < self._stop:
            self._next_index, self._next_number = end + 1, self.number + tape.count(end)
            return True
        if end < 0 and not section.piece.error:
            section.stop = section.before(self.index, self.number)
            self.unfinished = LongRecord(section, self.index)
        return False

    def _open_ancestor(self, tape: Tape) -> None:
        if not (self.first_skipped or self.table().is_declared):
            self.first_skipped = "" if self.envelope else tape.name(self.index)
        # Compiled, calling the class would cost several times as much.
        new: Ancestor = Ancestor.__new__(Ancestor)
        new.parent, new.section, new.origin = self.parent, self.section, self.origin
        new.index, new.number, self.parent = self.index, self.number, new

    def table(self) -> ReadTable:
        """That of the element at `index`."""
        placement: Placement = self.section.tape.by_name(self.index, self.placements)
        return placement.table

    def take(self) -> list[BaseElement]:
        """Build the section's next few records. An empty list once there are no more."""
        found: list[BaseElement] = []
        while len(found) < _BATCH and self.advance():
            found.append(self._record())
        return found

    def _record(self) -> BaseElement:
        tape, index, builder = self.section.tape, self.index, self._builder
        table, end = self.table(), tape.end_of(index)
        if table.layout.has_child_fields or tape.count(end) > 1:
            builder = Builder(tape.subtree(index), NO_SOURCE, _PLAIN_RECOVERY)
            tape, index = builder.tape, 0
        unreadable = self.drift.unreadable
        self.drift.flag(tape, index, table)
        if self.drift.unreadable != unreadable:  # reading such a value names its line
            recovery = Recovery(self._locator(), self.events.doctype)
            builder = Builder(tape, NO_SOURCE, recovery)
        return builder.element(table, index, self.origin, 1)

    def _locator(self) -> Callable[[int], Position]:
        events, first = self.events, self.section.reopened + 1
        locations = events.locations(self.section.piece)
        own = locations[self.number - first : self._next_number - first]
        return partial(_locate, events.position, own)


def _locate(
    position: Callable[[int], Position], locations: Sequence[int], number: int
) -> Position:
    return position(locations[number - 1])


def read_each(
    binding: Binding,
    events: Events,
    classes: tuple[type, ...],
    roots: Sequence[str],
    advice: str | None,
    check: Callable[[Piece], tuple[int, XmlError] | None] | None = None,
) -> Generator[Any, None, None]:
    """Each outermost instance of the classes, once it is complete.

    With `roots`, the first document must start at one of them, and so must any later
    one whose root is declared; or else it must be an envelope that has a record in it.
    `advice` ends the DriftWarning; with None, there is none.
    `check` is given each piece first, and may name an event at which to stop, and why.
    """
    reader = RecordReader(binding, events, classes)
    documents, foreign_roots, unread = 0, 0, ""
    envelope, not_found = None, None
    with closing(events.pieces()) as pieces:
        for piece in pieces:
            stop, error = (check and check(piece)) or (piece.tape.size(), None)
            if piece.first == 0 and stop > 0:
                info = binding.info_of(piece.tape.name(piece.root_index))
                documents, reader.envelope = documents + 1, None
                if documents > 1 and not (info.name or envelope):
                    foreign_roots += 1  # bulk files mix in documents of other formats
                elif wrong := reader.wrong_root(piece, roots):
                    if reader.is_wanted[""] or not is_foreign(binding, piece.tape):
                        raise wrong
                    not_found = wrong if documents == 1 else not_found
                    reader.envelope = envelope = envelope or Envelope(binding)
            for _ in reader.sections(piece, stop):
                while records := reader.take():
                    not_found = None
                    yield from records
            unread = unread or not_read(piece)
            if reader.first_skipped and not (unread or foreign_roots):
                unread = f"<{reader.first_skipped}> is not declared, and was skipped"
            if error:
                raise error
    doubt = envelope.doubt if envelope else ""
    if not_found:
        not_found.message += doubt and f"; {doubt}"
        raise not_found
    if advice is not None:
        unread = " and ".join(filter(None, [unread, doubt]))
        warn(binding, reader.drift, unread, events.name, advice, foreign_roots)
