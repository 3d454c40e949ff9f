"""Searches through the bytes of a whole document.

This is the plain Python version. `scanning.pyx` has the same functions over `memchr`.
"""

from __future__ import annotations

import re
from array import array

from ..base.syntax import CDATA, COMMENT

_START_TAG = re.compile(
    rb"<(?:%b|%b|!\[.*|(?=[^/])())" % (COMMENT.replace(b"<", b""), CDATA[1:]), re.DOTALL
)


find_byte = bytes.find
"""`find_byte(text, byte, start)` gives an offset, or -1."""


def skip_to_reference(text: bytes) -> int:
    """An offset before which no entity is referred to, or -1 if none is at all."""
    return text.find(b"&")


def count_line_feeds(text: bytes) -> int:
    return text.count(b"\n")


def start_tags(text: bytes, start: int) -> array[int]:
    """The offset of each start tag from `start` on, in text that expat has accepted."""
    found = _START_TAG.finditer(text, start)
    return array("q", [each.start() for each in found if each.lastindex])


def lines_and_columns(
    text: bytes, offsets: array[int], line: int, column: int
) -> array[int]:
    """For rising offsets, `line << 32 | column`. The text starts at `line` and `column`."""
    packed, done = array("q"), 0
    for offset in offsets:
        passed, done = text[done:offset], offset
        if (last := max(passed.rfind(b"\n"), passed.rfind(b"\r"))) >= 0:
            line += passed.count(b"\n") + passed.count(b"\r") - passed.count(b"\r\n")
            passed, column = passed[last + 1 :], 0
        column += len(passed.decode(errors="replace"))
        packed.append(line << 32 | min(column, 2**32 - 1))
    return packed
