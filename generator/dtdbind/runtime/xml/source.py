"""The text that a document was read from, kept so that a save can reuse it."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property

from ..base.files import check_size
from .encoding import HEAD_BYTES, codec_named, codec_of, declared_label, to_utf8
from .prolog import Prolog

_LINE_END = re.compile(rb"\r\n?|\n")


class Source:
    """`raw` is the file, if there was one, and `text` the same in UTF-8.

    Reading sets `prolog`, and `shift`: an element's `_at` less `shift` is where it
    starts in `text`. It also fills `strings`, so that equal values are one object.
    """

    prolog: Prolog
    shift: int
    _counted = (0, 1)

    def __init__(self, data: bytes | str, name: str) -> None:
        check_size(len(data), name)
        self.name = name
        self.strings: dict[str, str] = {}
        if isinstance(data, str):
            self.raw = None
            self.text = data.encode("utf-8", "surrogatepass")
            self.codec = codec_named(declared_label(self.text[:HEAD_BYTES]), name)
        else:
            self.raw = data
            self.codec = codec_of(data, name)
            self.text = b"".join(to_utf8([data], self.codec, name))

    def __deepcopy__(self, memo: object) -> Source:
        return self

    @cached_property
    def newline(self) -> bytes:
        found = _LINE_END.search(self.text, self.prolog.offset) or _LINE_END.search(
            self.text
        )
        return found[0] if found else b"\n"

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in _LINE_END.finditer(self.text))]

    def position(self, at: int) -> tuple[int, int]:
        """The line and column of the element with this `_at`."""
        offset = at - self.shift
        line = bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        # Counting from the last answer keeps a file that is one long line linear.
        known, column = (
            self._counted if start <= self._counted[0] <= offset else (start, 1)
        )
        column += len(self.text[known:offset].decode("utf-8-sig"))
        self._counted = (offset, column)
        return line, column
