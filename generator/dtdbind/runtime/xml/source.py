"""One file's text: its encoding and its lines. It is kept so that a save can reuse it.

UTF-8 is the only encoding that we hand to expat. expat refuses multi-byte encodings and
misreads labels such as `utf8`; Python's codecs know both. Offsets count bytes of UTF-8,
and lines and columns are counted as expat counts them.
"""

from __future__ import annotations

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeAlias

from ..base.errors import Position, XmlError, quoted
from .scanning import count_line_feeds

LINE_END = re.compile(rb"\r\n?|\n")

LineColumn: TypeAlias = tuple[int, int]
"""A line from 1, and a column from 0."""


def _width(data: bytes) -> int:
    return len(data.decode("utf-8", "replace"))


def advanced(start: LineColumn, data: bytes) -> LineColumn:
    """The line and column at the end of `data`, if it begins at `start`."""
    ends, last = count_line_feeds(data), data.rfind(b"\n")
    if b"\r" in data:
        ends += data.count(b"\r") - data.count(b"\r\n")
        last = max(last, data.rfind(b"\r"))
    return start[0] + ends, _width(data[last + 1 :]) + (0 if ends else start[1])


def start_of_file(text: bytes) -> LineColumn:
    """One column early if there is a byte order mark, so that it takes up none."""
    return 1, -1 if text.startswith(codecs.BOM_UTF8) else 0


class Lines:
    """The lines of a text that begins at `start`."""

    def __init__(self, text: bytes, start: LineColumn) -> None:
        self._text, self._start = text, start
        # A search for one fixed byte is many times as fast.
        ends = re.finditer(LINE_END if b"\r" in text else b"\n", text)
        self._starts = [0, *(found.end() for found in ends)]
        # The offset and column of the last answer. Counting on from there saves
        # quadratic time in a file that is one long line.
        self._last = (0, start[1])

    def line_and_column(self, offset: int) -> LineColumn:
        index = bisect_right(self._starts, offset) - 1
        known, column = self._last
        if not self._starts[index] <= known <= offset:
            known, column = self._starts[index], 0 if index else self._start[1]
        column += _width(self._text[known:offset])
        self._last = (offset, column)
        return self._start[0] + index, column

    def offset(self, line: int, column: int) -> int:
        index = min(max(line - self._start[0], 0), len(self._starts) - 1)
        at = self._starts[index]
        steps = max(column - (0 if index else self._start[1]), 0)
        ahead = self._text[at : at + 4 * steps].decode("utf-8", "surrogateescape")
        return at + len(ahead[:steps].encode("utf-8", "surrogateescape"))


# XML 1.0 appendix F: first bytes that settle the encoding, whatever the label says.
_SIGNATURES = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"<\0\0\0": "utf-32-le",
    b"\0\0\0<": "utf-32-be",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
_SIGNATURE_PREFIXES = tuple(_SIGNATURES)
_USUAL_STARTS = tuple(
    b'<?xml version="1.0"%b' % rest
    for rest in (b' encoding="UTF-8"', b' encoding="utf-8"', b"?>")
)
_EXTEND_ASCII = ("ascii", "iso8859", "cp125")  # these read bytes below 128 as ASCII
_EBCDIC = b"\x4c\x6f\xa7\x94"  # "<?xm"
_ENCODING_DECLARATION = re.compile(
    rb"""(?:\xef\xbb\xbf)?<\?xml(?:\s+version\s*=\s*["'][^"']*["'])?"""
    rb"""\s+encoding\s*=\s*["']([A-Za-z][-.\w]*)["']"""
)

HEAD_BYTES = 1024
"""How much of a file's start is searched for its encoding."""


def declared_label(head: bytes) -> str:
    """The encoding that a text's XML declaration names. expat checks its syntax later."""
    found = _ENCODING_DECLARATION.match(head)
    return found[1].decode() if found else "utf-8"


def codec_named(label: str, name: str) -> str:
    """Python's name for an encoding. `name` is the file's, for an error."""
    if label in ("utf-8", "UTF-8"):
        return "utf-8"
    try:
        "<".encode(label)  # refuses codecs such as `hex`, which are no text encodings
    except (LookupError, UnicodeError):
        message = f"unknown encoding {quoted(label)}; correct the label in the XML declaration"
        raise XmlError(message, file=name, line=1) from None
    return codecs.lookup(label).name.removesuffix("-sig")


def codec_of(data: bytes, name: str) -> str:
    """The codec for a document or DTD that starts with `data`."""
    if data.startswith(_USUAL_STARTS):
        return "utf-8"
    if data.startswith(_SIGNATURE_PREFIXES):
        return next(_SIGNATURES[s] for s in _SIGNATURE_PREFIXES if data.startswith(s))
    head = data[:HEAD_BYTES]
    in_ascii = head.decode("cp037").encode() if head.startswith(_EBCDIC) else head
    label = declared_label(in_ascii)
    codec = codec_named(label, name)
    if codec != "utf-8" and head[:4].decode(codec, "replace") != "<?xm":
        message = f"the file is labelled {quoted(label)} but is not in that encoding"
        advice = "correct the label in the XML declaration"
        raise XmlError(f"{message}; {advice}", file=name, line=1)
    return codec


def to_utf8(chunks: Iterable[bytes], codec: str, name: str) -> Iterator[bytes]:
    if codec == "utf-8":
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(codec)()
    line, chunk, state = 1, b"", decoder.getstate()
    try:
        for chunk in chunks:
            state = decoder.getstate()
            text = decoder.decode(chunk)
            line += text.count("\n")
            yield text.encode("utf-8", "surrogatepass")
        chunk = b""
        yield decoder.decode(chunk, True).encode()
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            # A stream still gives the elements that come before the bad byte.
            decoder.setstate(state)
            text = decoder.decode(chunk[: error.start - len(error.object)])
            line += text.count("\n")
            yield text.encode("utf-8", "surrogatepass")
        message = f"these bytes are not valid {codec}; save the file in the encoding that it names"
        raise XmlError(message, file=name, line=line) from None


def to_utf8_reversibly(
    chunks: Iterable[bytes], codec: str, name: str
) -> Iterator[bytes]:
    """Like `to_utf8`, but refuse a file whose text would not give the same bytes again."""
    encode = codecs.getincrementalencoder(codec)("replace").encode
    unmatched = bytearray()

    def remembered() -> Iterator[bytes]:
        for chunk in chunks:
            unmatched.extend(chunk)
            yield chunk

    if codec == "utf-8":
        yield from chunks
        return
    for text in to_utf8(remembered(), codec, name):
        if not unmatched.startswith(again := encode(text.decode())):
            message = f"{codec} has two spellings of a character in this file"
            raise XmlError(f"{message}; use load and save, which keep both", file=name)
        del unmatched[: len(again)]
        yield text


class Source:
    """`raw` has the file's bytes, or None if a str was given. `text` is the same in UTF-8.

    `name` is for messages, and `path` is absolute, or "" if it is not known. An
    `encoding` is given for text that has no XML declaration to go by.
    """

    def __init__(
        self, data: bytes | str, name: str, path: str = "", encoding: str | None = None
    ) -> None:
        self.name = name
        self.path = path
        if isinstance(data, str):
            self.raw = None
            self.text = data.encode("utf-8", "surrogatepass")
            self.codec = codec_named(declared_label(self.text[:HEAD_BYTES]), name)
        else:
            self.raw = self.text = data
            codec = codec_named(encoding, name) if encoding else codec_of(data, name)
            self.codec = codec
            is_utf8 = codec == "utf-8" or (
                codec.startswith(_EXTEND_ASCII) and data.isascii()
            )
            if not is_utf8:
                self.text = b"".join(to_utf8([data], codec, name))

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.text, start_of_file(self.text))

    @cached_property
    def newline(self) -> bytes:
        """The line end for new lines: the first after an end tag, or else the first of all.

        The prolog's may differ from the rest, if a tool has added it.
        """
        if b"\r" not in self.text:  # spares a slow search of a file that is one line
            return b"\n"
        end_tag = max(self.text.find(b"</"), 0)
        found = LINE_END.search(self.text, end_tag) or LINE_END.search(self.text)
        return found[0] if found else b"\n"

    @cached_property
    def line_ends(self) -> set[bytes]:
        return set(LINE_END.findall(self.text))

    def position(self, offset: int) -> Position:
        line, column = self._lines.line_and_column(offset)
        return Position(self.name, line, column + 1)
