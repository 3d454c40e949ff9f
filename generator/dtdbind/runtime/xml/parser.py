"""From the text of a document's body to tapes: all at once, or a piece at a time.

This module owns what expat is told about entities, and the limits on their growth.
It opens no file.

Each piece gets a new expat parser, which is first given a start tag for each element
that is still open and is told that the piece is the last. Only then does expat not
count lines as it goes, which would take a quarter of its time.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pyexpat import errors

from ..base.errors import Position, XmlError, error_at, too_deep
from ..base.limits import ENTITY_GROWTH_PER_BYTE, MAX_ENTITY_GROWTH
from ..grammar.declarations import Grammar
from .diagnosis import TAG_MISMATCH, explain, mismatched_tag
from .doctype import EffectiveDoctype
from .entities import TOO_MUCH_GROWTH, entity_names_in, has_placeholders
from .scanning import lines_and_columns
from .source import LineColumn, Lines, advanced
from .tape import NAMESPACES, START, Tape
from .translator import RecordingTables, Translator

_UNCLOSED_ELEMENT = errors.codes[errors.XML_ERROR_NO_ELEMENTS]
_UNCLOSED_TOKEN = errors.codes[errors.XML_ERROR_UNCLOSED_TOKEN]
_UNCLOSED_CDATA = errors.codes[errors.XML_ERROR_UNCLOSED_CDATA_SECTION]
CDATA_START = b"<![CDATA["


class Piece:
    """The tape of `text[begin:end]`. In the file `name`, that text starts at `start`."""

    tape: Tape
    first = 0
    """The first event of the text. Those before it reopen what earlier pieces left open."""
    open_before: Sequence[str] = ()
    """The names, as written, of the elements that those events reopen."""
    open_after: Sequence[str] = ()
    """Likewise of those that the piece leaves open."""
    starts_in_cdata = False
    """Whether `CDATA_START` was put before the text, to reopen a CDATA section."""
    error: XmlError | None = None
    """What stopped the parser at `end`."""
    error_code = 0
    is_flagged = False
    """Whether the tape's drift has been flagged."""
    translator: Translator | None = None
    """What has put the tape in the DTD's terms, if it needed that."""

    def __init__(
        self,
        doctype: EffectiveDoctype,
        name: str,
        text: bytes,
        begin: int,
        start: LineColumn,
    ) -> None:
        self.doctype, self.name = doctype, name
        self.text, self.begin, self.end = text, begin, len(text)
        self.start = start

    @property
    def root_index(self) -> int:
        """The index of the root's start tag, if this is the first piece of a document."""
        return int(self.tape.kind(0) == NAMESPACES)

    @cached_property
    def offsets(self) -> array[int]:
        """Of each element that starts in the text."""
        return self.doctype.element_offsets(self.text, self.begin)

    @cached_property
    def positions(self) -> array[int]:
        """Likewise their lines and columns, as `unpacked` takes them. For a `begin` of 0."""
        return lines_and_columns(self.text, self.offsets, *self.start)

    def line_and_column(self, offset: int) -> LineColumn:
        return advanced(self.start, self.text[self.begin : offset])

    def position(self, offset: int) -> Position:
        """Unlike `line_and_column`, this stays quick when it is asked many times."""
        line, column = self._lines.line_and_column(offset - self.begin)
        return Position(self.name, line, column + 1)

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.text[self.begin :], self.start)


def unpacked(name: str, packed: int) -> Position:
    """One of a piece's `positions`, in the file of this name."""
    return Position(name, packed >> 32, (packed & 0xFFFFFFFF) + 1)


def _line_of(piece: Piece, tape: Tape, index: int) -> int:
    """The line of a start tag, by its index on the tape that was recorded for a piece."""
    number = sum(tape.kind(each) == START for each in range(piece.first, index))
    return piece.position(piece.offsets[number]).line


def reopening_tags(names: Sequence[str]) -> bytes:
    return "".join([f"<{name}>" for name in names]).encode()


class Scan:
    """expat's part in parsing `text[begin:]`, which any thread can `record`."""

    def __init__(
        self, parser: Parser, reopening: bytes, text: bytes, begin: int, is_last: bool
    ) -> None:
        self.text, self.begin, self.is_last = text, begin, is_last
        self.tape: Tape | None = None
        self.fault: tuple[int, int, int] | None = None
        """The code, line and column of an error that expat has reported."""
        self.is_too_deep = False
        if reopening.endswith(CDATA_START):
            reopening, text = reopening.removesuffix(CDATA_START), CDATA_START + text
        doctype, used = parser.doctype, entity_names_in(text)
        self.prefix = doctype.doctype_text(used) + reopening
        self.excess_growth = -ENTITY_GROWTH_PER_BYTE * len(text)
        """How much more its entities and defaults add than the length of the text allows."""
        self._has_placeholders = False
        if used or doctype.defaults:
            body = text[begin:]
            self.excess_growth += doctype.cost(body)
            text, begin = doctype.with_placeholders(body), 0
            in_body = len(text) != len(body)
            self._has_placeholders = in_body or has_placeholders(self.prefix)
        self._input = self.prefix, text, begin, 0 if is_last else _UNCLOSED_ELEMENT
        self._element_only = parser.tables.element_only

    def record(self) -> Tape:
        tape = Tape(self._element_only)
        tape.has_undeclared_entities = self._has_placeholders
        try:
            self.fault = tape.parse(*self._input)
        except RecursionError:
            self.is_too_deep = True
        self.tape = tape
        return tape


class Parser:
    """Parses the body of one document, which starts at `start` in the file `name`."""

    def __init__(
        self, grammar: Grammar, doctype: EffectiveDoctype, name: str, start: LineColumn
    ) -> None:
        self.grammar = grammar
        self.doctype = doctype
        self.name = name
        self.start = start
        self.tables: RecordingTables = grammar.cache[RecordingTables]
        self.reopening = b""
        """What the next piece is given first, to go on where the last one stopped."""
        self._allowance = MAX_ENTITY_GROWTH
        self._translator: Translator | None = None
        self._in_cdata = False
        self._open_names: list[str] = []
        # For each open element, a function that finds its line. Only an error needs that.
        self._open_lines: list[Callable[[], int]] = []

    def parse(self, text: bytes, begin: int, is_last: bool) -> Piece:
        """Parse `text[begin:]`. Unless it is the last, it may end anywhere in the markup.

        What lies beyond the piece's `end` must then be given again with the next text.
        """
        return self.piece_of(Scan(self, self.reopening, text, begin, is_last))

    def piece_of(self, scan: Scan) -> Piece:
        """Like `parse`, for a scan that was made with the present `reopening`."""
        text, start = scan.text, self.start
        if self._in_cdata:
            text, start = CDATA_START + text, (start[0], start[1] - len(CDATA_START))
        piece = Piece(self.doctype, self.name, text, scan.begin, start)
        if self.reopening:
            piece.first = self.reopening.count(b"<")
            piece.open_before, piece.starts_in_cdata = self._open_names, self._in_cdata
        self._allowance -= scan.excess_growth
        if self._allowance < 0:
            piece.error = error_at(piece.position(scan.begin), TOO_MUCH_GROWTH)
            piece.tape, piece.first, piece.end = Tape(), 0, scan.begin
            return piece
        self._in_cdata = False
        tape = scan.tape or scan.record()
        piece.tape = tape
        if scan.is_too_deep:
            piece.end = piece.offsets[tape.elements - len(piece.open_before)]
            piece.error = too_deep(*piece.position(piece.end))
        elif scan.fault:
            self._stop(piece, scan, scan.fault)
        if not scan.is_last:
            self._prepare_next(piece)
        if self._translator is None and self.tables.needs_translating(tape):
            self._translator = Translator(self.grammar)
        if self._translator is not None:
            piece.translator = self._translator
            piece.tape = self._translator.translated(tape, piece.first)
        return piece

    def _stop(self, piece: Piece, scan: Scan, fault: tuple[int, int, int]) -> None:
        """Note where expat stopped, and unless the text was merely cut there, why."""
        code, line, column = fault
        body, is_last = piece.text[piece.begin :], scan.is_last
        at = Lines(body, advanced((1, 0), scan.prefix)).offset(line, column)
        piece.end, after = piece.begin + at, body[at:]
        # A fault within an entity is reported at the reference, so it starts with "&".
        if not is_last and code == _UNCLOSED_TOKEN and after.startswith(b"<"):
            return
        if not is_last and code == _UNCLOSED_CDATA and not after.startswith(b"&"):
            self._in_cdata = True
            return
        before, doctype = body[max(0, at - 200) : at], self.doctype
        cause = explain(code, before, after, doctype.entities, doctype.external)
        if code == TAG_MISMATCH:
            name = piece.tape.name(piece.tape.open_tags()[-1])
            cause = mismatched_tag(name, self._lines_of_open(piece)[-1]())
        piece.error = error_at(piece.position(piece.end), cause)
        piece.error_code = code

    def _lines_of_open(self, piece: Piece) -> list[Callable[[], int]]:
        tape, lines, reopened = piece.tape, self._open_lines, len(piece.open_before)
        return [
            lines[at] if at < reopened else partial(_line_of, piece, tape, at)
            for at in tape.open_tags()
        ]

    def _prepare_next(self, piece: Piece) -> None:
        tape, self._open_lines = piece.tape, self._lines_of_open(piece)
        self.start = piece.line_and_column(piece.end)
        names = [tape.name(index) for index in tape.open_tags()]
        self._open_names = piece.open_after = names
        has_ended = tape.elements > 0 and not names
        tags = b"<_></_>" if has_ended else reopening_tags(names)
        self.reopening = tags + (CDATA_START if self._in_cdata else b"")
