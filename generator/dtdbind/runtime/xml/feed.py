"""A stream of UTF-8, cut where nothing that we look for is cut in two."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..base.files import CHUNK_BYTES, check_size
from ..base.syntax import TAG

_SECTION_START = b"<![CDATA["
_SPECIAL = re.compile(
    rb"<(?:!--.*?(-->|\Z)|\?.*?(\?>|\Z)|!\[CDATA\[.*?(\]\]>|\Z))", re.DOTALL
)
_TAG = re.compile(TAG)
_CUT_CHARACTER = re.compile(rb"(?:\r|[\xc0-\xff][\x80-\xbf]{0,3})?\Z")


class Feed:
    """Only text and CDATA sections are ever cut, since expat holds any other token whole."""

    def __init__(self, chunks: Iterable[bytes], name: str) -> None:
        self._chunks = iter(chunks)
        self._name = name
        self._unread = b""
        self._rest = b""
        self._in_section = False

    def more(self, held: bytes) -> bytes:
        """At least as much again, so that looking at it all once more stays linear."""
        check_size(
            len(held), self._name, "one tag, comment or DOCTYPE cannot be so long"
        )
        if self._unread:
            taken, self._unread = self._unread, b""
            return taken
        parts, size = [], 0
        for chunk in self._chunks:
            parts.append(chunk)
            if (size := size + len(chunk)) > len(held):
                break
        return b"".join(parts)

    def unread(self, data: bytes) -> None:
        """Put back the end of what was last taken."""
        self._unread, self._rest = data + self._rest + self._unread, b""
        self._in_section = False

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
    done = 0
    for found in _SPECIAL.finditer(data) if b"!" in data or b"?" in data else ():
        if not found[found.lastindex or 0]:
            is_long_section = found[3] is not None and len(found[0]) > CHUNK_BYTES
            if is_long_section:
                return _between_characters(data, len(data) - 2), True
            return found.start(), False
        done = found.end()
    if (last := data.rfind(b"<", done)) >= 0:
        if (tag := _TAG.match(data, last)) is None:
            # Before the text too, so that a short run of it comes whole.
            return max(data.rfind(b">", done, last) + 1, done) or last, False
        done = tag.end()
    if len(data) - done < CHUNK_BYTES:
        return done, False
    if (ampersand := data.rfind(b"&", done)) > data.rfind(b";", done):
        return ampersand, False
    return _between_characters(data, len(data)), False


def _between_characters(data: bytes, end: int) -> int:
    found = _CUT_CHARACTER.search(data, end - 4, end)
    return found.start() if found else end
