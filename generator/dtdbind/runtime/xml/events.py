"""The one event source. It owns entities, prefixes and limits, and opens no other file."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from pyexpat import ErrorString, ExpatError, errors

from ..base.compiled import IN_USE, compiled
from ..base.errors import (
    Position,
    XmlError,
    alternatives,
    did_you_mean,
    error_at,
    too_deep,
)
from ..base.files import FilePath, Input, name_of, read_chunks
from ..base.limits import ENTITY_GROWTH_PER_BYTE, MAX_ENTITY_GROWTH
from ..grammar.declarations import XINCLUDE, Grammar, declares_namespace
from . import undeclared_entities
from .diagnosis import explain
from .doctype import EffectiveDoctype, effective_doctype
from .encoding import HEAD_BYTES, codec_named, codec_of, declared_label, to_utf8
from .entities import TOO_MUCH_GROWTH, names_in, uses_entities
from .expanded_source import ExpandedSource
from .expat import Parser
from .feed import Feed
from .includes import expand_source, read_source
from .lines import LineColumn, Lines, advanced
from .listener import Listener, Relay
from .namespaces import has_own_prefixes, outermost
from .prolog import read_prolog
from .translator import Translator

_Parser, _Listener, _Translator = (
    compiled(Parser),
    compiled(Listener),
    compiled(Translator),
)
relay = compiled(Relay)

# Such a file is parsed in one go, with only the entities that it uses.
_SMALL_BYTES = 2**18
_BOM = b"\xef\xbb\xbf"


class Events:
    """The events of a document in memory, or of each document in a stream of UTF-8.

    Call `run`, or iterate `steps` to get control back after each piece.
    `own_doctype` says that the grammar was read from the document's own DOCTYPE.
    With `as_written`, names keep the document's prefixes.
    """

    doctype: EffectiveDoctype
    """Of the document that is being read."""
    pauses = False
    """Whether a run ends with each document, so that the next may `follow` another grammar."""
    has_more = False
    _is_small = _in_pieces = False
    _file_chunks: Generator[bytes, None, None] | None = None

    def __init__(
        self,
        grammar: Grammar,
        text: ExpandedSource | Iterable[bytes],
        name: str = "",
        *,
        own_doctype: bool = False,
        as_written: bool = False,
        codec: str = "utf-8",
    ) -> None:
        self.grammar = grammar
        self.own_doctype = own_doctype
        self._translates = grammar.any_prefix and not as_written
        self.size = 0
        """How many bytes have been parsed."""
        self._codec = codec
        self._translator: Translator | None = None
        self._allowance = MAX_ENTITY_GROWTH
        self._start: LineColumn = (1, 0)  # of the document, in its file
        if isinstance(text, ExpandedSource):
            self.expanded: ExpandedSource | None = text
            self.name, self.doctype = text.source.name, text.doctype
        else:
            self.expanded, self.name = None, name
            self._feed = Feed(text, name)
            self._read_prolog()

    @classmethod
    def open(
        cls,
        grammar: Grammar,
        source: Input,
        includes: FilePath | None = None,
        *,
        own_doctype: bool = False,
    ) -> Events:
        """Events from a file, read bit by bit. With `includes`, their text is held whole."""
        if includes is not None:
            expanded = expand_source(grammar, read_source(source), includes)
            events = cls(grammar, expanded, own_doctype=own_doctype)
            body = expanded.text[len(expanded.doctype.prolog.text) :]
            events._feed, events._in_pieces = Feed([body], events.name), True
            return events
        name, chunks, head = name_of(source), read_chunks(source), b""
        wanted = _SMALL_BYTES if isinstance(source, str | os.PathLike) else HEAD_BYTES
        read_error = None
        try:
            while len(head) < wanted and (chunk := next(chunks, b"")):
                head += chunk
        except XmlError as error:
            read_error = error
        try:
            codec = codec_of(head, name)
            text = to_utf8(_rejoined(head, chunks, read_error), codec, name)
            events = cls(grammar, text, name, own_doctype=own_doctype, codec=codec)
        except BaseException as error:
            chunks.close()
            raise read_error or error from None
        events._is_small, events._file_chunks = len(head) < wanted, chunks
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

    def in_file(self, spot: LineColumn | Position) -> Position:
        """The position of a spot in the prolog."""
        if isinstance(spot, Position):
            return spot
        line, column = _after(self._start, spot)
        return Position(self.name, line, column + 1)

    def is_for_includes(self, attribute: str, text: str) -> bool:
        """Whether an attribute only serves XInclude elements, which have been replaced."""
        is_followed = self.expanded is not None and self.expanded.folder is not None
        return is_followed and text == XINCLUDE and declares_namespace(attribute)

    def mark(self) -> LineColumn:
        """Where the current event is, for `position` to work out later if need be."""
        return self.parser.line(), self.parser.column()

    def _spot(self, mark: LineColumn) -> LineColumn:
        return _after(self._body, (mark[0] - self._lines_before, mark[1]))

    def position(self, mark: LineColumn | None = None) -> Position:
        line, column = self._spot(mark or self.mark())
        if self.expanded is not None and self.expanded.parts:
            return self.expanded.position_of_spot((line, column))
        return Position(self.name, line, column + 1)

    def error(self, message: str) -> XmlError:
        return error_at(self.position(), message)

    def too_deep(self) -> XmlError:
        return too_deep(*self.position())

    def wrong_root(
        self, written: str, roots: Sequence[str], advice: str = ""
    ) -> XmlError:
        expected = alternatives([f"<{root}>" for root in roots])
        name = self.grammar.element_name(written)
        if name not in self.grammar.elements:
            near = did_you_mean(name, roots).removeprefix("; ")
            advice = near or "check that the file is of this format"
        elif roots is self.grammar.roots:
            advice += f"{', or ' if advice else 'to allow it, '}generate them with --root {name}"
        message = f"the root is <{written}>, but these bindings read {expected}"
        return self.error(f"{message}; {advice}" if advice else message)

    def run(self, listener: Listener) -> None:
        for _ in self.steps(listener):
            pass

    def steps(self, listener: Listener) -> Iterator[None]:
        self._listener = _adapted(listener)
        try:
            if self.expanded is not None and not self._in_pieces:
                self._whole(self.expanded.text[len(self.doctype.prolog.text) :])
                yield
                return
            self.has_more = False
            while not self.has_more and (yield from self._document()):
                self._read_prolog()
                self.has_more = self.pauses
        finally:
            self.close()

    def begin(self, listener: Listener) -> None:
        """Start on a document whose assembly is only its prolog. `push` gives the rest."""
        self._listener = _adapted(listener)
        self._begin(b"")

    def push(self, piece: bytes, is_last: bool = False) -> None:
        """Parse whole tags, and whole runs of text."""
        try:
            self._parse(piece, b"", b"&" in piece, is_last)
        except ExpatError as error:
            raise self.error(explain(error, b"", piece)) from None

    def close(self) -> None:
        if hasattr(self, "parser"):
            self.parser.close()
        if self._file_chunks and not self.has_more:
            self._file_chunks.close()
        self._translator = None
        del self._listener

    def _begin(self, doctype_text: bytes) -> None:
        self.parser = _Parser()
        self._translator = None
        self._body = _after(self._start, self.doctype.prolog.end)
        self._lines_before = 1 if doctype_text else 0
        if doctype_text:
            self.parser.feed(doctype_text, False)
        self._listener.begin()
        self.parser.listen(self._listener)
        if undeclared_entities.has_disguised(doctype_text):
            self._translated().has_undeclared_entities = True
        if self._translates and b"xmlns" in doctype_text:
            self._translated()

    def _whole(self, body: bytes) -> None:
        used = names_in(body)
        self._begin(self.doctype.doctype_text(used))
        try:
            # Told that no more is coming, expat need not count the lines.
            self._parse(body, b"", bool(used), True)
        except ExpatError as error:
            raise self._explained(error, body, self._body)[0] from None

    def _document(self) -> Generator[None, None, bool]:
        """Read one document of a stream. Gives whether another follows."""
        whole, self._is_small = self._feed.rest() if self._is_small else b"", False
        self._begin(self.doctype.doctype_text(names_in(whole) if whole else None))
        # expat may put off a piece, and so find its fault only with a later one.
        recent: deque[tuple[LineColumn, bytes]] = deque([(self._body, b"")])
        try:
            while True:
                opening, piece = (b"", whole) if whole else self._feed.piece()
                recent.append((advanced(*recent[-1]), piece))
                is_last = bool(whole) or not piece
                self._parse(piece, opening, uses_entities(piece), is_last)
                yield
                if is_last:
                    return False
                while len(recent) > 1 and recent[1][0] <= self._spot(self.mark()):
                    recent.popleft()
        except ExpatError as error:
            data = b"".join(piece for _, piece in recent)
            failure, after = self._explained(error, data, recent[0][0])
            is_junk = ErrorString(error.code) == errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT
            # A bare second root is a slip, unless the first was just as bare.
            is_bare = b"<?xml" not in self.doctype.prolog.text
            openings = (b"<?xml", b"<" if is_bare else b"<!DOCTYPE")
            if not after.startswith(openings if is_junk else _BOM + b"<"):
                # Damaged compressed data may have been the cause.
                raise self._feed.read_error or failure from None
        self._check_encoding(after)
        self._start = self._spot(self.mark())
        self.parser.close()
        self._feed.restart(after)
        yield
        return True

    def _check_encoding(self, text: bytes) -> None:
        """A file is decoded as its first document says."""
        codec = codec_named(declared_label(text[:HEAD_BYTES]), self.name)
        is_wide = self._codec.startswith(("utf-16", "utf-32"))
        if codec not in (self._codec, "ascii") and not is_wide:
            raise self.error(
                f"this document is in {codec} and the first in {self._codec}; split the file"
            )

    def _parse(
        self, piece: bytes, opening: bytes, may_refer: bool, is_last: bool
    ) -> None:
        doctype = self.doctype
        self.size += len(piece)
        self._allowance += ENTITY_GROWTH_PER_BYTE * len(piece)
        if may_refer or doctype.defaults:
            self._allowance -= doctype.cost(piece)
            if self._allowance < 0:
                raise self.error(TOO_MUCH_GROWTH)
            size, piece = len(piece), doctype.disguised(opening + piece)[len(opening) :]
            if len(piece) != size:
                self._translated().has_undeclared_entities = True
        if (
            self._translates
            and not self._translator
            and has_own_prefixes(self.grammar, piece)
        ):
            self._translated()
        if self._translator and self._translator.has_undeclared_entities:
            *slices, piece = undeclared_entities.slices(piece)
            for each in slices:
                self.parser.feed(each, False)
        self.parser.feed(piece, is_last)

    def _translated(self) -> Translator:
        if self._translator is None:
            scope = outermost(self.grammar) if self._translates else None
            self._translator = _Translator(self._listener, scope, undeclared_entities)
            self.parser.listen(self._translator)
        return self._translator

    def _explained(
        self, error: ExpatError, data: bytes, start: LineColumn
    ) -> tuple[XmlError, bytes]:
        """Our error for one of expat's in `data`, and the bytes from there on."""
        at = Lines(data, start).offset(self._spot(self.mark()))
        before, after, doctype = data[max(0, at - 200) : at], data[at:], self.doctype
        cause = explain(error, before, after, doctype.entities, doctype.external)
        return self.error(cause), after


def _rejoined(
    head: bytes, rest: Iterable[bytes], read_error: XmlError | None
) -> Iterator[bytes]:
    """A file's chunks from the start, with an error that was met early back in its place."""
    yield head
    if read_error:
        raise read_error
    yield from rest


def _adapted(listener: Listener) -> Listener:
    """The compiled parser talks only to compiled listeners."""
    return (
        relay(listener) if IN_USE and not isinstance(listener, _Listener) else listener
    )


def _after(start: LineColumn, spot: LineColumn) -> LineColumn:
    """A spot in a text that begins at `start`."""
    return start[0] + spot[0] - 1, spot[1] + (start[1] if spot[0] == 1 else 0)
