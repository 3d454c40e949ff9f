"""Adding and removing elements in indented text, a line at a time."""

from __future__ import annotations

import re

from ..base.syntax import CDATA, COMMENT, TAG
from ..xml.expanded_source import Span
from .edits import Edit

_BLANKS = re.compile(rb"[ \t]*")
_REMARKS = re.compile(rb"(?:[ \t]*<!--(?:(?!-->)[^\r\n])*-->)*(?=[ \t]*[\r\n])")
_LINE_REST = re.compile(rb"(?:[ \t]*(?><!--.*?-->))*[ \t]*(?=[\r\n])", re.DOTALL)
_MARKUP_OR_LEAD = re.compile(
    rb"%b|%b|%b|([\r\n][ \t]*+(?=<))" % (COMMENT, CDATA, TAG), re.DOTALL
)


def _blanks_before(text: bytes, at: int) -> int:
    while at and text[at - 1] in b" \t":
        at -= 1
    return at


def _blanks_after(text: bytes, at: int) -> int:
    return _end_of(_BLANKS, text, at)


def _end_of(pattern: re.Pattern[bytes], text: bytes, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def lead(text: bytes, at: int) -> bytes:
    """The line end and indentation before a place; empty unless it begins a line."""
    start = _blanks_before(text, at)
    for newline in (b"\r\n", b"\n", b"\r"):
        if text.endswith(newline, 0, start):
            return text[start - len(newline) : at]
    return b""


def indentation(line_lead: bytes) -> bytes:
    return line_lead.lstrip(b"\r\n")


def after_remarks(text: bytes, at: int) -> int:
    """The end of any comments that close the line, and so belong to the element before them."""
    return _end_of(_REMARKS, text, at)


def after_line(text: bytes, at: int) -> int:
    """The end of the line, if only comments stand before it."""
    return _end_of(_LINE_REST, text, at)


def removals(text: bytes, spans: list[Span]) -> list[Edit]:
    """Edits that take out these spans, and their lines where nothing else is on them."""
    merged: list[Span] = []
    for start, end in spans:
        if merged and _blanks_after(text, merged[-1][1]) == start:
            start = merged.pop()[0]
        merged.append((start, end))
    edits = []
    for start, end in merged:
        before, after = lead(text, start), _blanks_after(text, end)
        if not before:
            edits.append(Edit(_blanks_before(text, start), end))
        else:
            edits.append(
                Edit(start - len(before) if text[after] in b"\r\n" else start, after)
            )
    return edits


def reindented(markup: bytes, old: bytes, new: bytes) -> bytes:
    """An element's markup, its inner lines shifted from one indentation to another."""

    def shift(match: re.Match[bytes]) -> bytes:
        found = match[1]
        if found is None or not found.startswith(old, 1):
            return match[0]
        return found[:1] + new + found[1 + len(old) :]

    return _MARKUP_OR_LEAD.sub(shift, markup)
