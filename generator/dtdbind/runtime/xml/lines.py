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


def advanced(start: LineColumn, data: bytes) -> LineColumn:
    """The line and column at the end of `data`, if it begins at `start`."""
    ends, last = count_line_feeds(data), data.rfind(b"\n")
    if b"\r" in data:
        ends += data.count(b"\r") - data.count(b"\r\n")
        last = max(last, data.rfind(b"\r"))
    return start[0] + ends, _width(data[last + 1 :]) + (0 if ends else start[1])


def start_of_file(text: bytes) -> LineColumn:
    """One column early if there is a byte order mark, so that it takes up none."""
    return 1, -text.startswith(b"\xef\xbb\xbf")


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
