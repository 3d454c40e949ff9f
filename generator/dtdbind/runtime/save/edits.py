"""Changes to a text, and joining pieces of text without changing what they say."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from typing import NamedTuple

from ..xml.doctype import EffectiveDoctype
from ..xml.entities import respelt
from ..xml.expanded_source import Span
from .patterns import MARK

SEAM = b"\0"
"""Stands where something has gone, until `closed_up`. XML cannot hold it."""

_WOULD_END_A_SECTION = re.compile(rb"(\]\0+\]\0*|\]\]\0+)>")
_WOULD_FUSE = re.compile(rb"\r\0+(?=\n)")


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes = b""


def applied(
    text: bytes, edits: list[Edit], start: int = 0, end: int | None = None
) -> bytes:
    parts = []
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[start : edit.start], edit.text]
        start = edit.end
    return b"".join([*parts, text[start:end]])


def before_rewording(edits: list[Edit], comments: Mapping[Span, bytes]) -> list[Edit]:
    """Edits to a text in which these comments have changed, as edits to the text as it was."""
    if not comments:
        return edits
    waiting = [Edit(*span, new) for span, new in sorted(comments.items(), reverse=True)]
    found, growth = [], 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        start = edit.start - growth
        while waiting and waiting[-1].start + growth < edit.end:
            comment = waiting.pop()
            is_above = comment.start + growth < edit.start
            growth += len(comment.text) - (comment.end - comment.start)
            if is_above:  # otherwise the edit takes its place
                found.append(comment)
                start = edit.start - growth
        found.append(Edit(start, edit.end - growth, edit.text))
    return found + waiting


def closed_up(text: bytes) -> bytes:
    """Without its seams, and with no "]]>" or CR LF made where they were."""
    if SEAM not in text:
        return text
    text = _WOULD_END_A_SECTION.sub(rb"\1&gt;", text)
    return _WOULD_FUSE.sub(b"\r\n", text).replace(SEAM, b"")


def unmarked(text: bytes) -> bytes:
    """With every part written out."""
    return closed_up(MARK.sub(SEAM, text))


def localised(
    markup: bytes,
    home: EffectiveDoctype,
    abroad: EffectiveDoctype,
    kept: Container[str] = (),
) -> bytes:
    """Markup from one document for another: an entity that is not the same there is written out."""
    has_same_dtd = (
        abroad.prolog.system_id is not None
        and not abroad.prolog.standalone
        and abroad.prolog.system_id == home.prolog.system_id
    )

    def spell(name: str, in_tag: bool) -> bytes | None:
        is_known = has_same_dtd or name in abroad.prolog.entities
        if (
            name not in home.entities
            or name in kept
            or (is_known and home.agrees_on(name, abroad))
        ):
            return None
        text = home.entities[name].encode()
        if in_tag:  # XML 1.0, section 3.3.3
            text = (
                re.sub(rb"[\t\r\n]", b" ", text)
                .replace(b'"', b"&quot;")
                .replace(b"'", b"&apos;")
            )
            inner = respelt(text, lambda name, _: spell(name, True))
        else:
            inner = respelt(text.replace(b"\r", b"&#13;"), spell)
        return SEAM + inner + SEAM

    return markup if home is abroad else closed_up(respelt(markup, spell))
