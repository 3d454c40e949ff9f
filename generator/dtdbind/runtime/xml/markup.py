"""Markup as bytes: finding its parts, and editing, joining or moving it so that it means the same.

The patterns are for markup that expat has accepted, and which is therefore well-formed.
"""

from __future__ import annotations

import re
from collections.abc import Container
from operator import itemgetter
from typing import NamedTuple

from ..base import syntax
from . import expanded_source
from .doctype import EffectiveDoctype
from .entities import replace_references, with_carriage_returns_escaped

TAG = re.compile(syntax.TAG)
TAG_NAME = re.compile(rb"<([^\s/>]+)")
ATTRIBUTE = re.compile(rb"""\s+([^\s=/>]+)\s*=\s*(["'])(.*?)\2""", re.DOTALL)
"""With the space before it. The groups are its name, its quote and its value."""
MARK = re.compile(expanded_source.MARK)
"""What stands on each side of text that came from an entity or an included file."""
COMMENT_OR_CDATA = re.compile(rb"%b|%b" % (syntax.COMMENT, syntax.CDATA), re.DOTALL)
"""A comment, a processing instruction or a CDATA section. Nothing inside one is markup."""
TOKEN = re.compile(
    rb"%b|%b|%b|[^<\n]+\n?|\n|<" % (syntax.COMMENT, syntax.CDATA, syntax.TAG), re.DOTALL
)
"""A comment, a processing instruction, a CDATA section, a tag or a line of text."""

SEAM = b"\0"
"""Stands where two stretches of markup were joined, for `closed_up`. XML cannot hold this byte."""

_START, _END = itemgetter(0), itemgetter(1)
_WOULD_END_CDATA = re.compile(rb"(\]\0+\]\0*|\]\]\0+)>")
_WOULD_BE_CR_LF = re.compile(rb"\r\0+(?=\n)")


class Edit(NamedTuple):
    """`text` replaces the bytes from `start` to `end`."""

    start: int
    end: int
    text: bytes = b""


def applied(
    text: bytes, edits: list[Edit], start: int = 0, end: int | None = None
) -> bytes:
    """`text[start:end]` after the edits, whose offsets count from the start of all the text."""
    parts: list[bytes] = []
    # Two sorts by a number are quicker than one by a pair.
    for begin, stop, new in sorted(sorted(edits, key=_END), key=_START):
        parts += text[start:begin], new
        start = stop
    return b"".join([*parts, text[start:end]])


def after_tags(text: bytes, start: int, count: int) -> int:
    """The offset after so many tags from `start` on. An empty-element tag counts as two."""
    for found in TOKEN.finditer(text, start):
        if count <= 0:
            break
        if found[0].startswith(b"<") and not found[0].startswith((b"<!", b"<?")):
            start = found.end()
            count -= 2 if found[0].endswith(b"/>") else 1
    return start


def closed_up(text: bytes) -> bytes:
    """Remove the seams. Where the two sides would spell "]]>" or CR LF, keep them apart."""
    if text.find(b"]\0") >= 0 or text.find(b"\r\0") >= 0:  # `in` is slower on bytes
        text = _WOULD_BE_CR_LF.sub(b"\r\n", _WOULD_END_CDATA.sub(rb"\1&gt;", text))
    return text.replace(SEAM, b"")


def unmarked(text: bytes) -> bytes:
    """Remove the marks, so that included text stands in the place of its reference."""
    return closed_up(MARK.sub(SEAM, text))


def localised(
    markup: bytes,
    source: EffectiveDoctype,
    target: EffectiveDoctype,
    kept: Container[str] = (),
) -> bytes:
    """Markup from the `source` document, made fit for the `target`.

    An entity that the target lacks or defines differently is written out, unless it is `kept`.
    """
    has_same_dtd = (
        target.prolog.system_id is not None
        and not target.prolog.standalone
        and target.prolog.system_id == source.prolog.system_id
    )

    def spell(name: str, in_tag: bool) -> bytes | None:
        is_known = has_same_dtd or name in target.prolog.entities
        if (
            name not in source.entities
            or name in kept
            or (is_known and source.has_same_entity(name, target))
        ):
            return None
        text = source.entities[name].encode()
        if in_tag:  # XML 1.0, section 3.3.3
            text = re.sub(rb"[\t\r\n]", b" ", text)
            text = text.replace(b'"', b"&quot;").replace(b"'", b"&apos;")
            inner = replace_references(text, lambda name, _: spell(name, True))
        else:
            inner = replace_references(with_carriage_returns_escaped(text), spell)
        return SEAM + inner + SEAM

    return markup if source is target else closed_up(replace_references(markup, spell))
