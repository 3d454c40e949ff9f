"""One file's text, kept so that a save can reuse it."""

from __future__ import annotations

from functools import cached_property

from ..base.errors import Position
from ..base.files import check_size
from .encoding import (
    HEAD_BYTES,
    codec_named,
    codec_of,
    declared_label,
    extends_ascii,
    to_utf8,
)
from .lines import LINE_END, Lines, start_of_file


class Source:
    """`raw` has the file's bytes, or None if a str was given. `text` is the same in UTF-8.

    `name` is for messages, and `path` is absolute, or "" if it is not known. An
    `encoding` is given for text that has no XML declaration to go by.
    """

    def __init__(
        self, data: bytes | str, name: str, path: str = "", encoding: str | None = None
    ) -> None:
        check_size(len(data), name)
        self.name = name
        self.path = path
        if isinstance(data, str):
            self.raw = None
            self.text = data.encode("utf-8", "surrogatepass")
            self.codec = codec_named(declared_label(self.text[:HEAD_BYTES]), name)
        else:
            self.raw = self.text = data
            self.codec = (
                codec_named(encoding, name) if encoding else codec_of(data, name)
            )
            if self.codec != "utf-8" and not (
                extends_ascii(self.codec) and data.isascii()
            ):
                self.text = b"".join(to_utf8([data], self.codec, name))

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.text, start_of_file(self.text))

    @cached_property
    def newline(self) -> bytes:
        """The line end for new lines: the first after an end tag, or else the first of all.

        The prolog's may differ from the rest, if a tool has added it.
        """
        if b"\r" not in self.text:  # spares a slow search of a file that is one line
            return b"\n"
        found = LINE_END.search(
            self.text, max(self.text.find(b"</"), 0)
        ) or LINE_END.search(self.text)
        return found[0] if found else b"\n"

    @cached_property
    def line_ends(self) -> set[bytes]:
        return set(LINE_END.findall(self.text))

    def position(self, offset: int) -> Position:
        line, column = self._lines.line_and_column(offset)
        return Position(self.name, line, column + 1)
