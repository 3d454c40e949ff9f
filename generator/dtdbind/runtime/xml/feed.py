"""The bytes of a stream, and where to cut them into pieces for the parser."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable

from ..base.errors import XmlError
from ..base.files import CHUNK_BYTES, check_size

_FIRST_STEP = 256
# What may be the first half of a reference, of a character, of CR LF or of "]]>".
_UNFINISHED = re.compile(rb"(?:&[^\s&;]*|\]{0,2}|\r|[\xc0-\xff][\x80-\xbf]{0,3})\Z")
_LONGEST_REFERENCE = 4096


class Feed:
    """Chunks of UTF-8, into which bytes can be put back."""

    def __init__(self, chunks: Iterable[bytes], name: str) -> None:
        self.read_error: XmlError | None = None
        """Why the file cannot be read further. It is raised once all before it is taken."""
        self._chunks = iter(chunks)
        self._name = name
        self._waiting: deque[memoryview] = deque()
        self._step = CHUNK_BYTES

    def _next_chunk(self) -> bytes | None:
        try:
            return next(self._chunks, None)
        except XmlError as error:
            self.read_error = error
            return None

    def more(self, held: bytes) -> bytes:
        """At least as much again as is `held`, so that looking at it all once more stays linear.

        Less only at the end of the stream.
        """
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

    def unread(self, data: bytes) -> None:
        """Put back the end of what was last taken."""
        self._waiting.appendleft(memoryview(data))

    def restart(self, data: bytes) -> None:
        """Likewise for a new document. It may be tiny, so the pieces start small."""
        self.unread(data)
        self._step = _FIRST_STEP


def end_of_piece(data: bytes, end_tag: bytes) -> int:
    """Where to cut the data so far, or 0 to wait for more.

    The cut is after an `end_tag` in the second half, or else mostly after any tag.
    It may also land in text, a comment or a tag, and the parser then says how far it came.
    """
    if end_tag and (end := data.rfind(end_tag, len(data) // 2)) >= 0:
        return end + len(end_tag)
    end = data.rfind(b">") + 1
    if end or len(data) < CHUNK_BYTES:
        return end
    unfinished = _UNFINISHED.search(data, len(data) - _LONGEST_REFERENCE)
    return unfinished.start() if unfinished else len(data)
