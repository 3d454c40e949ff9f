"""The text of a DTD's file, made ready for expat."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ..errors import DtdbindError
from ..runtime.base.errors import XmlError
from ..runtime.base.files import read_all
from ..runtime.xml.source import Source

_XML_DECLARATION = re.compile(rb"\A(?:\xef\xbb\xbf)?(?:<\?xml\s.*?\?>)?", re.DOTALL)
_MISCELLANY = re.compile(rb"(?:\s+|<!--.*?-->|<\?.*?\?>)*+", re.DOTALL)

# expat refuses an entity that ends inside an INCLUDE section. So a reference between
# declarations is turned into an instruction, and its text gets a parser of its own.
INSTRUCTION = "dtdbind.include"
_MARKUP = re.compile(
    rb"""<!--.*?(?:-->|\Z) | <\?.*?(?:\?>|\Z) | (?P<section><!\[[^<\[]*+\[)
    | <!(?:[^<>"']++|"[^"]*+"|'[^']*+')*+ | %(?P<entity>[^\s%;<>?"']++);""",
    re.DOTALL | re.VERBOSE,
)
_SECTION_MARK = re.compile(rb"<!\[|\]\]>")


def text_of(path: Path, data: bytes | None = None) -> bytes:
    """A file in UTF-8, without its XML declaration but with all its lines."""
    try:
        text = Source(read_all(path) if data is None else data, str(path)).text
    except XmlError as error:
        raise DtdbindError(error.message, path, error.line) from None
    return _XML_DECLARATION.sub(
        lambda found: b"\n" * found[0].count(b"\n"), text, count=1
    )


def is_document(text: bytes) -> bool:
    first = _MISCELLANY.sub(b"", text, count=1)[:9]
    return first == b"<!DOCTYPE" or (first[:1] == b"<" and first[1:2] not in b"!?")


def declaration_at(text: bytes | bytearray, start: int) -> str:
    """The declaration that starts at this offset, as it is written."""
    found = _MARKUP.match(text, start)
    return found[0].decode(errors="replace") if found else ""


def _end_of_ignored(text: bytes, start: int) -> int:
    depth = 1
    for mark in _SECTION_MARK.finditer(text, start):
        depth += 1 if mark[0] == b"<![" else -1
        if not depth:
            return mark.end()
    return len(text)


def pieces(text: bytes, ignoring: Callable[[], bool]) -> Iterator[bytes]:
    """The text with its references as instructions, cut where each section opens.

    By then expat has said whether the section is ignored, and so may hold anything.
    """
    piece, copied, at = bytearray(), 0, 0
    while found := _MARKUP.search(text, at):
        at = found.end()
        if found["entity"]:
            piece += text[copied : found.start()]
            piece += b"<?%b %b?>" % (INSTRUCTION.encode(), found["entity"])
            copied = at
        elif found["section"]:
            yield bytes(piece) + text[copied:at]
            piece, copied = bytearray(), at
            if ignoring():
                at = _end_of_ignored(text, at)
    yield bytes(piece) + text[copied:]
