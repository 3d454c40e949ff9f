"""A stream of UTF-8, cut where nothing that we look for is cut in two."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable

from ..base.errors import XmlError
from ..base.files import CHUNK_BYTES, check_size
from ..base.syntax import TAG

_FIRST_STEP = 256
_SECTION_START = b"<![CDATA["
_SPECIAL = re.compile(
    rb"<(?:!--.*?(-->|\Z)|\?.*?(\?>|\Z)|!\[CDATA\[.*?(\]\]>|\Z))", re.DOTALL
)
_TAG = re.compile(TAG)
_CUT_CHARACTER = re.compile(rb"(?:\r|[\xc0-\xff][\x80-\xbf]{0,3})?\Z")


class Feed:
    """Only text and CDATA sections are ever cut, since expat holds any other token whole."""

    def __init__(self, chunks: Iterable[bytes], name: str) -> None:
        self.read_error: XmlError | None = None
        """Why the file cannot be read further. Raised once all before it is taken."""
        self._chunks = iter(chunks)
        self._name = name
        self._waiting: deque[memoryview] = deque()
        self._step = CHUNK_BYTES
        self._rest = b""
        self._in_section = False

    def _next_chunk(self) -> bytes | None:
        try:
            return next(self._chunks, None)
        except XmlError as error:
            self.read_error = error
            return None

    def more(self, held: bytes) -> bytes:
        """At least as much again, so that looking at it all once more stays linear."""
        check_size(
            len(held), self._name, "one tag, comment or DOCTYPE cannot be so long"
        )
        room = max(len(held), self._step)
        self._step = min(2 * self._step, CHUNK_BYTES)
        parts, size = [], 0
        while size < room and (self._waiting or size <= len(held)):
            if self._waiting:
                chunk = self._waiting.popleft()
            elif (data := self._next_chunk()) is not None:
                chunk = memoryview(data)
            else:
                break
            if len(chunk) > room:
                self._waiting.appendleft(chunk[room:])
            parts.append(chunk[:room])
            size += len(parts[-1])
        if self.read_error and not size:
            raise self.read_error
        return b"".join(parts)

    def rest(self) -> bytes:
        """All that is left, of a file that is known to be small, or nothing if it is damaged."""
        while (chunk := self._next_chunk()) is not None:
            self._waiting.append(memoryview(chunk))
        if self.read_error:
            return b""
        data = b"".join(self._waiting)
        self._waiting.clear()
        return data

    def unread(self, data: bytes) -> None:
        """Put back the end of what was last taken."""
        self._waiting.appendleft(memoryview(data + self._rest))
        self._rest, self._in_section = b"", False

    def restart(self, data: bytes) -> None:
        """Likewise for a new document. It may be tiny, so the pieces start small."""
        self.unread(data)
        self._step = _FIRST_STEP

    def piece(self) -> tuple[bytes, bytes]:
        """The next piece, empty at the end, after the opening of the section that it starts in."""
        opening = _SECTION_START if self._in_section else b""
        data, self._rest = self._rest, b""
        while more := self.more(data):
            data += more
            cut, in_section = _safe_end(opening + data)
            if (cut := cut - len(opening)) > 0:
                self._rest, self._in_section = data[cut:], in_section
                return opening, data[:cut]
        return opening, data


def _safe_end(data: bytes) -> tuple[int, bool]:
    """Where to cut, and whether that is inside a section."""
    gaps, done, unclosed = [], 0, None
    for found in _SPECIAL.finditer(data) if b"!" in data or b"?" in data else ():
        gaps.append((done, found.start()))
        done = found.end()
        unclosed = None if found[found.lastindex or 0] else found
    # After a tag if we can, so that a short run of text comes whole, as in `load`.
    for start, end in reversed([*gaps, (done, len(data))]):
        last = data.rfind(b"<", start, end)
        for at in (last, data.rfind(b"<", start, last)) if last >= 0 else ():
            if at >= 0 and (tag := _TAG.match(data, at, end)):
                return tag.end(), False
    if len(data) < CHUNK_BYTES:
        return 0, False
    if unclosed and unclosed[3] is not None and len(unclosed[0]) > CHUNK_BYTES:
        return _between_characters(data, len(data) - 2), True
    if unclosed:
        return unclosed.start(), False
    if (last := data.rfind(b"<", done)) >= 0:
        return last, False
    if len(data) - done < CHUNK_BYTES:
        return done, False
    if (ampersand := data.rfind(b"&", done)) > data.rfind(b";", done):
        return ampersand, False
    return _between_characters(data, len(data)), False


def _between_characters(data: bytes, end: int) -> int:
    found = _CUT_CHARACTER.search(data, end - 4, end)
    return found.start() if found else end
