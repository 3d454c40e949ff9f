"""Scanning the next pieces of a document on other threads, while the caller reads this one.

To scan a piece, expat must know which elements are open at its start. For all but the next
piece that is a guess: the same as now. The pieces are cut so that it mostly holds. When it
does not, the scans are dropped and their text is put back, so no result depends on it.
"""

from __future__ import annotations

from collections import deque

from ..base.threads import Task, Threads, can_use_threads
from .feed import Feed
from .parser import Parser, Piece, Scan

_MOST_AHEAD = 8
# A file of several documents may have only short ones, and the end of each wastes scans.
_PIECES_OF_A_LONG_DOCUMENT = 40


class ScanAhead:
    """Gives the scans of one document, in order. `is_first` says that it starts its file."""

    def __init__(
        self, parser: Parser, feed: Feed, threads: Threads, is_first: bool
    ) -> None:
        self._parser, self._feed, self._threads = parser, feed, threads
        self._queue: deque[tuple[Scan, Task]] = deque()
        self._length = _MOST_AHEAD  # after a wrong guess, it grows again from one
        self._pieces_to_wait = 2 if is_first else _PIECES_OF_A_LONG_DOCUMENT
        self._is_active = self._is_long = False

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
        self._length = min(self._length + 1, _MOST_AHEAD)
        return scan

    def after(self, scan: Scan, piece: Piece) -> None:
        """Begin on what follows a piece that has just been parsed."""
        parser, is_whole = self._parser, piece.end == len(piece.text)
        if piece.error or not is_whole or parser.reopening != scan.reopening:
            self._drop()
            if parser.last_opened:
                self._feed.cut_before(parser.last_opened, scan.text)
        self._pieces_to_wait -= 1
        if self._pieces_to_wait == 0:
            self._is_active = self._feed.is_stored and can_use_threads()
        if self._is_active and is_whole and not (piece.error or scan.is_last):
            self._fill()

    def _fill(self) -> None:
        new = []
        while len(self._queue) < self._length and (text := self._feed.piece_ahead()):
            scan = Scan(self._parser, text, 0, False)
            if scan.excess_growth > 0:  # the parser must first see if that is allowed
                self._feed.unread(text)
                break
            new.append(Task(scan.record))
            self._queue.append((scan, new[-1]))
        # Starting threads would take longer than the rest of a short file.
        self._is_long |= len(self._queue) == _MOST_AHEAD
        for task in new if self._is_long else ():
            self._threads.offer(task)

    def _drop(self) -> None:
        """Forget the scans that were begun, and put their text back."""
        while self._queue:
            scan, task = self._queue.pop()
            task.is_done = True
            self._feed.unread(scan.text)
            self._length = 1
