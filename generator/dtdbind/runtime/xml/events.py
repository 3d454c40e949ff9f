"""The tapes of a file of any size, piece by piece, or of a document in memory."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import partial
from pyexpat import errors

from ..base.errors import Position, XmlError, error_at
from ..base.files import FilePath, Input, is_stored, name_of, read_chunks
from ..base.threads import Threads
from ..grammar.declarations import XINCLUDE, Grammar, declares_namespace
from .diagnosis import wrong_root
from .doctype import EffectiveDoctype, effective_doctype
from .expanded_source import ExpandedSource, parse_whole
from .feed import Feed, ScanAhead
from .includes import expand_source, read_source
from .parser import Parser, Piece, unpacked
from .prolog import read_prolog
from .source import (
    HEAD_BYTES,
    LineColumn,
    codec_named,
    codec_of,
    declared_label,
    to_utf8,
)

_AFTER_THE_ROOT = errors.codes[errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT]


class Events:
    """Reads a document in memory, or each document in a stream of UTF-8.

    `own_doctype` says that the grammar was read from the document's own DOCTYPE.
    """

    doctype: EffectiveDoctype
    """Of the document that is being read."""
    position: Callable[[int], Position]
    """Where an element starts, by its location. It keeps neither a piece nor the file."""
    pauses = False
    """Whether `pieces` ends with each document, so that the next may `follow` another grammar."""
    has_more = False
    size = 0
    """How many bytes have been parsed."""
    _file_chunks: Generator[bytes, None, None] | None = None

    def __init__(
        self,
        grammar: Grammar,
        text: ExpandedSource | Iterable[bytes],
        name: str = "",
        *,
        own_doctype: bool = False,
        codec: str = "utf-8",
        is_stored: bool = False,
    ) -> None:
        self.grammar = grammar
        self.own_doctype = own_doctype
        self.codec = codec
        self._threads = Threads()
        self._start: LineColumn = (1, 0)  # of the document, in its file
        if isinstance(text, ExpandedSource):
            self.expanded: ExpandedSource | None = text
            self.name, self.doctype = text.source.name, text.doctype
            self.position = lambda ordinal: text.position_of(ordinal + 1)
        else:
            self.expanded, self.name = None, name
            self.position = partial(unpacked, name)
            self._feed = Feed(text, name, is_stored)
            self._read_prolog()

    @classmethod
    def open(
        cls,
        grammar: Grammar,
        source: Input,
        includes: FilePath | None = None,
        *,
        own_doctype: bool = False,
        decode: Callable[[Iterable[bytes], str, str], Iterator[bytes]] = to_utf8,
    ) -> Events:
        """Events from a file, read bit by bit. With `includes`, the text is held whole."""
        if includes is not None:
            expanded = expand_source(grammar, read_source(source), includes)
            return cls(grammar, expanded, own_doctype=own_doctype)
        name, chunks, head = name_of(source), read_chunks(source), b""
        read_error, stored = None, is_stored(source)
        try:
            while len(head) < HEAD_BYTES and (chunk := next(chunks, b"")):
                head += chunk
                if b">" in chunk and not stored:
                    break  # any XML declaration has ended, and more may be slow to come
        except XmlError as error:
            read_error = error
        try:
            codec = codec_of(head, name)
            text = decode(_rejoined(head, chunks, read_error), codec, name)
            events = cls(
                grammar,
                text,
                name,
                own_doctype=own_doctype,
                codec=codec,
                is_stored=stored,
            )
        except BaseException as error:
            chunks.close()
            raise read_error or error from None
        events._file_chunks = chunks
        return events

    def _read_prolog(self) -> None:
        data, prolog = b"", None
        try:
            while prolog is None:
                data += (more := self._feed.more(data))
                prolog = read_prolog(data, not more, self.name)
            self.doctype = effective_doctype(self.grammar, prolog, self.name)
        except XmlError as error:
            error.line += self._start[0] - 1 if error.line else 0
            raise
        self._feed.unread(data[len(prolog.text) :])

    def follow(self, grammar: Grammar) -> None:
        """Read the document that comes next in a stream by this grammar."""
        self.grammar = grammar
        self.doctype = effective_doctype(grammar, self.doctype.prolog, self.name)

    def in_file(self, where: LineColumn | Position) -> Position:
        """The position in the file of a line and column that count from the document's start."""
        if isinstance(where, Position):
            return where
        line, column = where
        column += self._start[1] if line == 1 else 0
        return Position(self.name, self._start[0] + line - 1, column + 1)

    def is_for_includes(self, attribute: str, text: str) -> bool:
        """Whether an attribute only serves XInclude elements, which have been replaced."""
        is_followed = self.expanded is not None and self.expanded.folder is not None
        return is_followed and text == XINCLUDE and declares_namespace(attribute)

    def locations(self, piece: Piece) -> Sequence[int]:
        """For each element that starts in a piece, a number that `position` takes."""
        return piece.positions if self.expanded is None else range(piece.tape.elements)

    def position_in(self, piece: Piece, offset: int) -> Position:
        return (self.expanded or piece).position(offset)

    def wrong_root(
        self, written: str, roots: Sequence[str], advice: str = ""
    ) -> XmlError:
        """The error for the root of the document that is being read."""
        start = self.doctype.prolog.end
        position = self.position(0) if self.expanded else self.in_file(start)
        return error_at(position, wrong_root(self.grammar, written, roots, advice))

    def parser(self) -> Parser:
        """A parser for the body of the document whose prolog has been read."""
        _, line, column = self.in_file(self.doctype.prolog.end)
        return Parser(self.grammar, self.doctype, self.name, (line, column - 1))

    def pieces(self) -> Generator[Piece, None, None]:
        """Each piece in order. What comes before an error is given before it is raised."""
        if self.expanded is not None:
            piece = parse_whole(self.grammar, self.expanded)
            self.size = piece.end
            if piece.tape.elements:
                yield piece
            if piece.error:
                raise piece.error
            return
        self.has_more = False
        try:
            while not self.has_more and (yield from self._document()):
                self._read_prolog()
                self.has_more = self.pauses
        finally:
            self._threads.stop()
            if not self.has_more:
                self.close()

    def close(self) -> None:
        """End the helper threads, and close the file if `open` opened one."""
        self._threads.stop()
        if self._file_chunks:
            self._file_chunks.close()

    def _document(self) -> Generator[Piece, None, bool]:
        """Read one document of a stream. Returns whether another follows."""
        feed, parser, unparsed = self._feed, self.parser(), b""
        ahead = ScanAhead(parser, feed, self._threads, is_first=self.size == 0)
        while True:
            scan = ahead.next_scan(unparsed)
            piece = parser.piece_of(scan)
            unparsed = piece.text[piece.end :]
            self.size += len(scan.text) - len(unparsed)
            ahead.after(scan, piece)
            if piece.tape.elements:
                yield piece
            if piece.error:
                break
            if scan.is_last:
                return False
        # This is enough to see whether another document starts, and in which encoding.
        if b">" not in unparsed:
            unparsed = feed.next_piece(unparsed)[0]
        # A bare second root is a slip, unless the first was just as bare.
        is_bare = b"<?xml" not in self.doctype.prolog.text
        openings = (b"<?xml", b"<" if is_bare else b"<!DOCTYPE")
        is_after_the_root = piece.error_code == _AFTER_THE_ROOT
        if not unparsed.startswith(openings if is_after_the_root else BOM_UTF8 + b"<"):
            # Damaged compressed data may have been the cause.
            raise feed.failure_within(HEAD_BYTES - len(unparsed)) or piece.error
        self._check_encoding(unparsed, position := piece.position(piece.end))
        self._start = position.line, position.column - 1
        feed.restart(unparsed)
        return True

    def _check_encoding(self, text: bytes, position: Position) -> None:
        """A file is decoded as its first document says, so a later one must agree."""
        codec = codec_named(declared_label(text[:HEAD_BYTES]), self.name)
        is_wide = self.codec.startswith(("utf-16", "utf-32"))
        if codec not in (self.codec, "ascii") and not is_wide:
            message = f"this document is in {codec} and the first in {self.codec}"
            raise error_at(position, f"{message}; split the file")


def _rejoined(
    head: bytes, rest: Iterable[bytes], read_error: XmlError | None
) -> Iterator[bytes]:
    """A file's chunks from the start, with an error that was met early back in its place."""
    yield head
    if read_error:
        raise read_error
    yield from rest
