"""The objects in a JSON file, one at a time, whether they are in an array or end to end."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ...errors import DtdbindError
from ...runtime.base.errors import XmlError
from ...runtime.base.files import read_chunks

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class BadFileError(DtdbindError):
    """An input cannot be converted. The others still can."""


class JsonFile:
    """Iterate for the objects. `size` is the bytes read, and `line` where the last one began."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pieces = self._decoded()
        self._text = ""
        self._at = self._counted = 0
        self.size = 0
        self.line = 1

    def __iter__(self) -> Iterator[object]:
        while first := self._next():
            if first != "[":
                yield self._value()
                continue
            self._at += 1
            mark = self._take("]") if self._next() == "]" else ","
            while mark == ",":
                yield self._value()
                mark = self._take(",]")

    def error(self, message: str, lines_on: int = 0) -> BadFileError:
        return BadFileError(message, self._path, self.line + lines_on)

    def _decoded(self) -> Iterator[str]:
        chunks = read_chunks(self._path)
        try:
            head = next(chunks, b"")
            decoder = codecs.getincrementaldecoder(json.detect_encoding(head))()
            for chunk in chain([head], chunks):
                self.size += len(chunk)
                yield decoder.decode(chunk)
            yield decoder.decode(b"", True)
        except UnicodeDecodeError as error:
            message = f"the text is not {error.encoding.upper()}; save it as UTF-8"
            raise BadFileError(message, self._path) from None
        except XmlError as error:
            raise BadFileError(str(error)) from None

    def _read_more(self) -> bool:
        """Read several times as much as is held, so that a long value is parsed few times over."""
        pieces, size = [self._text[self._at :]], 0
        for piece in self._pieces:
            pieces.append(piece)
            if (size := size + len(piece)) > 3 * len(pieces[0]):
                break
        self._text, self._at, self._counted = "".join(pieces), 0, 0
        return size > 0

    def _next(self) -> str:
        """Skip white space, and give the next character, or "" at the end of the file."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            self.line += self._text.count("\n", self._counted, self._at)
            self._counted = self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _take(self, marks: str) -> str:
        if not (mark := self._next()) or mark not in marks:
            raise self.error('not JSON: expected "," or "]"; correct the file')
        self._at += 1
        return mark

    def _value(self) -> object:
        if self._next() == "<":
            raise self.error("this is XML already; pass --to json or --to jsonl")
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
                return value
            except json.JSONDecodeError as error:
                lines_on = self._text.count("\n", self._at, error.pos)
                # No token spans lines, so more text can mend only the last line.
                if self._text.find("\n", error.pos) >= 0 or not self._read_more():
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    message = f"not JSON: {cause}; correct the file"
                    raise self.error(message, lines_on) from None
            except ValueError:
                raise self.error("an integer has too many digits") from None
