"""Reading one of a DTD's files, and preparing its text for expat."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ..errors import DtdbindError
from ..runtime.base.errors import XmlError
from ..runtime.base.files import read_all
from ..runtime.base.syntax import XML_DECLARATION
from ..runtime.xml.source import Source

_XML_DECLARATION = re.compile(XML_DECLARATION, re.DOTALL)
_SPACE_COMMENTS_AND_PIS = re.compile(rb"(?:\s+|<!--.*?-->|<\?.*?\?>)*+", re.DOTALL)

# expat refuses a parameter entity that ends inside an INCLUDE section. So we replace
# each reference between declarations by a processing instruction with this target.
# When the scanner meets one, it parses the entity's text with a new parser.
INCLUDE_TARGET = "dtdbind.include"
_MARKUP = re.compile(
    rb"""<!--.*?(?:-->|\Z) | <\?.*?(?:\?>|\Z) | (?P<section><!\[[^<\[]*+\[)
    | <!(?:[^<>"']++|"[^"]*+"|'[^']*+')*+ | %(?P<entity>[^\s%;<>?"']++);""",
    re.DOTALL | re.VERBOSE,
)
_SECTION_DELIMITER = re.compile(rb"<!\[|\]\]>")


def file_name(text: str) -> str:
    """A path written inside a file, in a form that opens under any locale."""
    data = text.replace("\0", "?").encode(errors="surrogateescape")
    return text if os.name == "nt" else os.fsdecode(data)


def text_of(path: Path, data: bytes | None = None) -> bytes:
    """A file's text in UTF-8. Its XML declaration is removed, but line numbers stay."""
    try:
        text = Source(read_all(path) if data is None else data, str(path)).text
    except XmlError as error:
        raise DtdbindError(error.message, path, error.line) from None
    return _XML_DECLARATION.sub(
        lambda found: b"\n" * found[0].count(b"\n"), text, count=1
    )


def is_document(text: bytes) -> bool:
    """Whether a text is an XML document, as opposed to a DTD."""
    first = _SPACE_COMMENTS_AND_PIS.sub(b"", text, count=1)[:9]
    return first == b"<!DOCTYPE" or (first[:1] == b"<" and first[1:2] not in b"!?")


def declaration_at(text: bytes | bytearray, start: int) -> str:
    """The declaration that starts at this offset, as it is written."""
    found = _MARKUP.match(text, start)
    return found[0].decode(errors="replace") if found else ""


def _end_of_ignored(text: bytes, start: int) -> int:
    """The offset after the `]]>` that closes an IGNORE section. Sections may nest."""
    depth = 1
    for delimiter in _SECTION_DELIMITER.finditer(text, start):
        depth += 1 if delimiter[0] == b"<![" else -1
        if not depth:
            return delimiter.end()
    return len(text)


def chunks_for_expat(text: bytes, ignoring: Callable[[], bool]) -> Iterator[bytes]:
    """Yield a DTD's text, with each reference between declarations replaced.

    A chunk ends wherever a conditional section opens. Once expat has parsed that
    chunk, `ignoring` tells whether the section is ignored. If so it may hold any
    text, so nothing in it is replaced.
    """
    chunk, copied, at = bytearray(), 0, 0
    while found := _MARKUP.search(text, at):
        at = found.end()
        if found["entity"]:
            chunk += text[copied : found.start()]
            chunk += b"<?%b %b?>" % (INCLUDE_TARGET.encode(), found["entity"])
            copied = at
        elif found["section"]:
            yield bytes(chunk) + text[copied:at]
            chunk, copied = bytearray(), at
            if ignoring():
                at = _end_of_ignored(text, at)
    yield bytes(chunk) + text[copied:]
