"""The bytes of a stream: where to cut them into pieces, and scanning those ahead on other threads.

To scan a piece, expat must know which elements are open at its start. For all but the next
piece that is a guess, and the pieces are cut so that it mostly holds. When it does not, the
scans are dropped and their text is put back, so no result depends on it.
"""

from __future__ import annotations

import re
import time
from collections import deque
from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING, Any

from ..base.files import check_size
from ..base.threads import Threads, can_use_threads
from .parser import Parser, Piece, Scan, reopening_tags

if TYPE_CHECKING:
    from concurrent.futures import Future

PIECE_BYTES = 2**17
_FIRST_STEP = 2048
# What may be the first half of a reference, of a character, of CR LF or of "]]>".
_UNFINISHED = re.compile(rb"(?:&[^\s&;]*|\]{0,2}|\r|[\xc0-\xff][\x80-\xbf]{0,3})\Z")
_LONGEST_REFERENCE = 4096
_MOST_AHEAD = 4
_LONG_FILE_BYTES = 200_000  # in a shorter one, a thread costs more than it saves
_LONGEST_STREAK = 16
# A file of several documents may have only short ones, and the end of each wastes scans.
_PIECES_OF_A_LONG_DOCUMENT = 30
_long_files = count()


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
        self._cut_before = b""
        self.is_aligned = False
        """Whether the last cut is one that `cut_before` has asked for."""
        self.is_long = is_stored and self.has_at_least(_LONG_FILE_BYTES)
        self._is_short = is_stored and not self.is_long
        # The length of the next piece, up to a limit. It grows by all that is taken.
        # Threads begin only after the first piece, so in a long file that is short.
        self._step = PIECE_BYTES // 4 if self.is_long else PIECE_BYTES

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
        self._step += size
        return b"".join(parts)

    def more(self, held: bytes) -> bytes:
        """What follows the bytes that are `held`; nothing only at the end of the stream.

        After many, it is as many again, so that looking at them all once more stays linear.
        """
        advice = "one tag, comment or DOCTYPE cannot be so long"
        check_size(len(held), self._name, advice)
        most = max(len(held), min(self._step, PIECE_BYTES))
        fills = self.is_stored or len(held) > PIECE_BYTES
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
            if self._is_short and not (self.has_at_least(1) or self._failure):
                break  # which spares a last piece of white space
            if text := self._cut(data, len(held)):
                return text, False
        return data, True

    def piece_ahead(self) -> bytes:
        """What `next_piece` would give, or nothing if it would have to read on, or to raise."""
        size = min(self._step, PIECE_BYTES)
        data = self._take(size, size)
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
        self.is_aligned = bool(end and self._cut_before)
        end = end or data.rfind(b">", start) + 1
        if not end and len(data) >= PIECE_BYTES:
            unfinished = _UNFINISHED.search(data, len(data) - _LONGEST_REFERENCE)
            end = unfinished.start() if unfinished else len(data)
        if end <= start:
            return b""
        self.unread(memoryview(data)[end:])
        return data[:end]

    def cut_before(self, name: str, text: bytes) -> bool:
        """From now on, cut before a start tag like the last of this name in a text, if any.

        With the same name and indentation, it most likely has the same ancestors.
        """
        half, tag = len(text) // 2, f"<{name}".encode()
        at = max(text.rfind(tag + b" ", half), text.rfind(tag + b">", half))
        if not self.is_stored or at <= 0:
            return False
        line = text.rfind(b"\n", half, at)
        begin = line if line > 0 and text[line:at].isspace() else at
        self._cut_before = text[begin : at + len(tag) + 1]
        return True

    def unread(self, data: bytes | memoryview) -> None:
        """Put back the end of what was last taken."""
        self._waiting.appendleft(memoryview(data))
        self._step -= len(data)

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
        self._queue: deque[tuple[Scan, Future[Any]]] = deque()
        self._pieces_to_wait = 1 if is_first else _PIECES_OF_A_LONG_DOCUMENT
        self._is_active = False
        self._guess = b""  # the `reopening` at each cut
        # For how many pieces the guess has held, and for how many it must to be trusted.
        self._streak = self._trusted_streak = 0

    def next_scan(self, unparsed: bytes) -> Scan:
        """`unparsed` is the end of the last piece, if that was cut inside markup."""
        if not self._queue:
            text, is_last = self._feed.next_piece(unparsed)
            return Scan(self._parser, self._parser.reopening, text, 0, is_last)
        scan, wanted = self._queue[0]
        for other, future in self._queue:  # rather than wait for another thread
            if scan.tape is None and other.tape is None and future.cancel():
                other.record()
        if scan.tape is None:
            wanted.exception()  # this waits; after a failure, the parser tries again
        self._queue.popleft()
        return scan

    def after(self, scan: Scan, piece: Piece) -> None:
        """Begin on what follows a piece that has just been parsed."""
        is_whole = piece.end == len(piece.text) and not piece.error
        self._streak += 1
        if not is_whole or self._parser.reopening != self._guess:
            self._drop()
            self._guess_again(piece)
        self._pieces_to_wait -= 1
        if self._pieces_to_wait == 0 and self._feed.is_long and can_use_threads():
            # Importing the pool takes as long as scanning a megabyte. That is lost on a
            # program that reads just one file, unless the file is as long as that.
            is_only = next(_long_files) == 0
            self._is_active = not is_only or self._feed.has_at_least(2**20)
        if self._is_active and is_whole and not scan.is_last:
            self._fill()

    def _guess_again(self, piece: Piece) -> None:
        """Cut before tags like that of the outermost open element in a piece's second half."""
        self._guess, tape = self._parser.reopening, piece.tape
        depth = sum(2 * index <= tape.size() for index in tape.open_tags())
        names = piece.open_after
        if depth < len(names) and self._feed.cut_before(names[depth], piece.text):
            self._guess = reopening_tags(names[:depth])

    def _fill(self) -> None:
        feed, queue = self._feed, self._queue
        while len(queue) < _MOST_AHEAD:
            needed = self._trusted_streak + (0 if feed.is_aligned else 2)
            if (queue and self._streak < needed) or not (text := feed.piece_ahead()):
                break
            reopening = self._guess if queue else self._parser.reopening
            scan = Scan(self._parser, reopening, text, 0, False)
            # If entities add much, the parser must first see whether that is allowed.
            future = scan.excess_growth <= 0 and self._threads.offer(scan.record)
            if not future:
                feed.unread(text)
                break
            queue.append((scan, future))
        # A thread needs the GIL for a moment between two scans. Reading a file lets go of
        # it, but reading from memory does not.
        if queue and queue[0][0].tape is None:
            time.sleep(1e-6)

    def _drop(self) -> None:
        """Forget the scans that were begun, and put their text back."""
        self._streak = 0
        if self._queue:
            self._trusted_streak = min(2 * self._trusted_streak + 2, _LONGEST_STREAK)
        while self._queue:
            scan, future = self._queue.pop()
            future.cancel()
            self._feed.unread(scan.text)
