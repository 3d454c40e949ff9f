"""Converting between byte offsets in UTF-8, and lines and columns as expat counts them."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import TypeAlias

from .scanning import count_line_feeds

LINE_END = re.compile(rb"\r\n?|\n")

LineColumn: TypeAlias = tuple[int, int]
"""A line from 1, and a column from 0."""


def _width(data: bytes) -> int:
    return len(data.decode("utf-8", "replace"))


def advanced(spot: LineColumn, data: bytes) -> LineColumn:
    """The line and column at the end of `data`, if it starts at `spot`."""
    ends, last = count_line_feeds(data), data.rfind(b"\n")
    if b"\r" in data:
        ends += data.count(b"\r") - data.count(b"\r\n")
        last = max(last, data.rfind(b"\r"))
    return spot[0] + ends, _width(data[last + 1 :]) + (0 if ends else spot[1])


def first_spot(text: bytes) -> LineColumn:
    """Where a file starts: one column early after a byte order mark, which takes up none."""
    return 1, -text.startswith(b"\xef\xbb\xbf")


class Lines:
    """The lines of a text that starts at `start`."""

    def __init__(self, text: bytes, start: LineColumn = (1, 0)) -> None:
        self._text = text
        self._start = start
        self._starts = [0, *(found.end() for found in LINE_END.finditer(text))]
        # The line index, offset and column of the last answer. Counting on from there
        # saves quadratic time in a file that is one long line.
        self._last = (0, 0, start[1])

    def _known(self, index: int, offset: float, column: float) -> tuple[int, int]:
        """The offset and column to count on from, to reach an offset or a column of a line."""
        line, known, its_column = self._last
        if line == index and known <= offset and its_column <= column:
            return known, its_column
        return self._starts[index], 0 if index else self._start[1]

    def spot(self, offset: int) -> LineColumn:
        index = bisect_right(self._starts, offset) - 1
        known, column = self._known(index, offset, float("inf"))
        column += _width(self._text[known:offset])
        self._last = (index, offset, column)
        return self._start[0] + index, column

    def offset(self, spot: LineColumn) -> int:
        index = min(max(spot[0] - self._start[0], 0), len(self._starts) - 1)
        known, column = self._known(index, float("inf"), spot[1])
        steps = max(spot[1] - column, 0)
        ahead = self._text[known : known + 4 * steps].decode("utf-8", "surrogateescape")
        offset = known + len(ahead[:steps].encode("utf-8", "surrogateescape"))
        self._last = (index, offset, spot[1])
        return offset
