"""Scanning the next pieces of a document on other threads, while the caller reads this one.

To scan a piece, expat must know which elements are open at its start. For all but the next
piece that is a guess: the same as now. The pieces are cut so that it mostly holds. When it
does not, the scans are dropped and their text is put back, so no result depends on it.
"""

from __future__ import annotations

import time
from collections import deque

from ..base.threads import Task, Threads, can_use_threads
from .feed import Feed
from .parser import Parser, Piece, Scan

_MOST_AHEAD = 4
_LEAST_REST = 900_000  # with fewer bytes to come, a thread costs more than it saves
_LONGEST_STREAK = 16
# A file of several documents may have only short ones, and the end of each wastes scans.
_PIECES_OF_A_LONG_DOCUMENT = 40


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
        if was_empty:
            time.sleep(
                1e-5
            )  # a thread that was idle needs the GIL for a moment, to begin

    def _drop(self) -> None:
        """Forget the scans that were begun, and put their text back."""
        self._streak = 0
        if self._queue:
            self._trusted_streak = min(2 * self._trusted_streak, _LONGEST_STREAK)
        while self._queue:
            scan, task = self._queue.pop()
            task.is_done = True
            self._feed.unread(scan.text)
