"""Applying a save's edits in the file's own encoding."""

from __future__ import annotations

import codecs
import re

from ..base.errors import XmlError
from ..element import Element
from ..xml.events import Parser
from ..xml.source import Source
from .original import COMMENT, SECTION, Edit, applied

_SECTION_OR_OTHER = re.compile(
    f"({SECTION.decode()})|{COMMENT.decode()}|[^<]+", re.DOTALL
)


def encoded(source: Source, edits: list[Edit]) -> bytes:
    codec, raw = source.codec, source.raw
    if raw is not None and not edits:
        return raw
    if codec == "utf-8":
        return applied(source.text, edits)
    if raw is None:
        return (
            _checked(_fitted(applied(source.text, edits), codec), source)
            .decode()
            .encode(codec)
        )
    fitted = [edit._replace(text=_fitted(edit.text, codec)) for edit in edits]
    result = applied(source.text, fitted)
    text = (result if fitted == edits else _checked(result, source)).decode()
    # Some codecs, such as cp932, have two spellings of a character and write only one.
    if source.text.decode().encode(codec, "replace") != raw:
        spliced = applied(raw, _in_raw(fitted, raw, codec))
        if spliced.decode(codec, "replace") == text:
            return spliced
    return text.encode(codec)


def _fitted(markup: bytes, codec: str) -> bytes:
    """Markup with a character reference for each character that the codec lacks."""
    text = markup.decode()
    lacking = [
        c for c in set(text) if c.encode(codec, "ignore").decode(codec, "ignore") != c
    ]
    if not lacking:
        return markup
    in_text = {ord(c): f"&#{ord(c)};" for c in lacking}
    in_section = {
        code: f"]]>{reference}<![CDATA[" for code, reference in in_text.items()
    }
    fitted = _SECTION_OR_OTHER.sub(
        lambda m: m[0].translate(in_section if m[1] else in_text), text
    )
    return fitted.encode()


def _checked(text: bytes, source: Source) -> bytes:
    """A reference cannot stand in a name, and only a parse tells whether one does."""
    try:
        Parser(Element._binding.grammar, text, source.name).run()
    except XmlError as error:
        message = f"a name has a character that {source.codec} lacks; save the file as UTF-8 first"
        raise XmlError(message, file=source.name, line=error.line) from None
    return text


def _in_raw(edits: list[Edit], raw: bytes, codec: str) -> list[Edit]:
    """The same edits, with offsets and text in the file's bytes."""
    decode = codecs.getincrementaldecoder(codec)().decode
    offsets = {}
    at = decoded = 0
    for offset in sorted({offset for edit in edits for offset in edit[:2]}):
        while decoded < offset and at < len(raw):
            decoded += len(decode(raw[at : at + 1]).encode())
            at += 1
        offsets[offset] = at
    return [
        Edit(offsets[a], offsets[b], text.decode().encode(codec))
        for a, b, text in edits
    ]
