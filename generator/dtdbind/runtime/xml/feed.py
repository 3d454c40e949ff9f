"""The bytes of a stream: where to cut them into pieces, and scanning those ahead on other threads.

To scan a piece, expat must know which elements are open at its start. For all but the next
piece that is a guess: the same as now. The pieces are cut so that it mostly holds. When it
does not, the scans are dropped and their text is put back, so no result depends on it.
"""

from __future__ import annotations

import re
import time
from collections import deque
from collections.abc import Iterable

from ..base.files import CHUNK_BYTES, check_size
from ..base.threads import Task, Threads, can_use_threads
from .parser import Parser, Piece, Scan

_FIRST_STEP = 256
# What may be the first half of a reference, of a character, of CR LF or of "]]>".
_UNFINISHED = re.compile(rb"(?:&[^\s&;]*|\]{0,2}|\r|[\xc0-\xff][\x80-\xbf]{0,3})\Z")
_LONGEST_REFERENCE = 4096
_MOST_AHEAD = 4
_LEAST_REST = 900_000  # with fewer bytes to come, a thread costs more than it saves
_LONGEST_STREAK = 16
# A file of several documents may have only short ones, and the end of each wastes scans.
_PIECES_OF_A_LONG_DOCUMENT = 40


class Feed:
    """Chunks of UTF-8, into which bytes can be put back.

    If they are `stored`, reading never waits for a writer. Where the pieces are cut then
    does not depend on the chunks or on what was put back.
    """

    def __init__(self, chunks: Iterable[bytes], name: str, is_stored: bool) -> None:
        self.is_stored = is_stored
        # Why the file cannot be read further. It is raised once all before it is taken.
        self._failure: Exception | None = None
        self._chunks = iter(chunks)
        self._name = name
        self._waiting: deque[memoryview] = deque()
        self._step = CHUNK_BYTES
        self._cut_before = b""

    def _read(self) -> bool:
        """Add the next chunk to those that wait, if there is one."""
        try:
            self._waiting.append(memoryview(next(self._chunks)))
            return True
        except StopIteration:
            pass
        except Exception as error:
            self._failure = error
        return False

    def has_at_least(self, size: int) -> bool:
        while sum(map(len, self._waiting)) < size:
            if not self._read():
                return False
        return True

    def _take(self, least: int, most: int) -> bytes:
        """Up to `most` bytes. Once there are `least`, the file is read no further."""
        parts, size = [], 0
        while size < most and (self._waiting or (size < least and self._read())):
            chunk = self._waiting.popleft()
            if len(chunk) > most - size:
                self._waiting.appendleft(chunk[most - size :])
            parts.append(chunk[: most - size])
            size += len(parts[-1])
        return b"".join(parts)

    def more(self, held: bytes) -> bytes:
        """What follows the bytes that are `held`; nothing only at the end of the stream.

        After many, it is as many again, so that looking at them all once more stays linear.
        """
        advice = "one tag, comment or DOCTYPE cannot be so long"
        check_size(len(held), self._name, advice)
        most = max(len(held), self._step)
        self._step = min(2 * self._step, CHUNK_BYTES)
        fills = self.is_stored or len(held) > CHUNK_BYTES
        data = self._take(most if fills else 1, most)
        if self._failure and not data:
            raise self._failure
        return data

    def failure_within(self, size: int) -> Exception | None:
        """Why the file cannot be read further, if that shows within so many more bytes."""
        return None if self.is_stored and self.has_at_least(size) else self._failure

    def next_piece(self, held: bytes) -> tuple[bytes, bool]:
        """The text of a piece that starts with `held`, and whether it is the last."""
        data = held
        while more := self.more(data):
            data += more
            if text := self._cut(data, len(held)):
                return text, False
        return data, True

    def piece_ahead(self) -> bytes:
        """What `next_piece` would give, or nothing if it would have to read on, or to raise."""
        data = self._take(CHUNK_BYTES, CHUNK_BYTES)
        if not (text := self._cut(data, 0)):
            self.unread(data)
        return text

    def _cut(self, data: bytes, start: int) -> bytes:
        """Cut after `start`, and put back the rest. With no place for that, return nothing.

        The cut is mostly after a tag. It may also land in text, a comment or a tag, and
        the parser then says how far it came.
        """
        before = data.rfind(self._cut_before, max(start, len(data) // 2))
        end = data.rfind(b">", start, before) + 1 if before > 0 else 0
        end = end or data.rfind(b">", start) + 1
        if not end and len(data) >= CHUNK_BYTES:
            unfinished = _UNFINISHED.search(data, len(data) - _LONGEST_REFERENCE)
            end = unfinished.start() if unfinished else len(data)
        if end <= start:
            return b""
        self.unread(memoryview(data)[end:])
        return data[:end]

    def cut_before(self, name: bytes, text: bytes) -> None:
        """From now on, cut before a start tag like the last of this name in a text.

        With the same name and indentation, it most likely has the same ancestors.
        """
        half = len(text) // 2
        at = max(text.rfind(b"<%b " % name, half), text.rfind(b"<%b>" % name, half))
        if self.is_stored and at > 0:
            line = text.rfind(b"\n", half, at)
            begin = line if line > 0 and text[line:at].isspace() else at
            self._cut_before = text[begin : at + len(name) + 2]

    def unread(self, data: bytes | memoryview) -> None:
        """Put back the end of what was last taken."""
        self._waiting.appendleft(memoryview(data))

    def restart(self, data: bytes) -> None:
        """Likewise for a new document. It may be tiny, so the pieces start small."""
        self.unread(data)
        self._step = _FIRST_STEP


class ScanAhead:
    """Gives the scans of one document, in order. `is_first` says that it starts its file."""

    def __init__(
        self, parser: Parser, feed: Feed, threads: Threads, is_first: bool
    ) -> None:
        self._parser, self._feed, self._threads = parser, feed, threads
        self._queue: deque[tuple[Scan, Task]] = deque()
        self._pieces_to_wait = 2 if is_first else _PIECES_OF_A_LONG_DOCUMENT
        self._is_active = False
        # For how many pieces the guess has held, and for how many it must to be trusted.
        self._streak, self._trusted_streak = 0, 2

    def next_scan(self, unparsed: bytes) -> Scan:
        """`unparsed` is the end of the last piece, if that was cut inside markup."""
        if not self._queue:
            text, is_last = self._feed.next_piece(unparsed)
            return Scan(self._parser, text, 0, is_last)
        scan, wanted = self._queue[0]
        for _, task in self._queue:  # rather than wait for another thread
            if not wanted.is_done:
                task.run()
        wanted.run(wait=True)
        self._queue.popleft()
        return scan

    def after(self, scan: Scan, piece: Piece) -> None:
        """Begin on what follows a piece that has just been parsed."""
        parser, is_whole = self._parser, piece.end == len(piece.text)
        self._streak += 1
        if piece.error or not is_whole or parser.reopening != scan.reopening:
            self._drop()
            if parser.last_opened:
                self._feed.cut_before(parser.last_opened, scan.text)
        self._pieces_to_wait -= 1
        if self._pieces_to_wait == 0 and self._feed.is_stored and can_use_threads():
            self._is_active = self._feed.has_at_least(_LEAST_REST)
        if self._is_active and is_whole and not (piece.error or scan.is_last):
            self._fill(_MOST_AHEAD if self._streak >= self._trusted_streak else 1)

    def _fill(self, length: int) -> None:
        was_empty = not self._queue
        while len(self._queue) < length and (text := self._feed.piece_ahead()):
            scan = Scan(self._parser, text, 0, False)
            if scan.excess_growth > 0:  # the parser must first see if that is allowed
                self._feed.unread(text)
                break
            self._queue.append((scan, task := Task(scan.record)))
            self._threads.offer(task)
        if was_empty:  # a thread that was idle needs the GIL for a moment, to begin
            time.sleep(1e-5)

    def _drop(self) -> None:
        """Forget the scans that were begun, and put their text back."""
        self._streak = 0
        if self._queue:
            self._trusted_streak = min(2 * self._trusted_streak, _LONGEST_STREAK)
        while self._queue:
            scan, task = self._queue.pop()
            task.is_done = True
            self._feed.unread(scan.text)
