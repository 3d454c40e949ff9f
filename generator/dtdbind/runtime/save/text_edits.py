"""Changing text while keeping the comments, entities and CDATA sections in it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..base.syntax import CDATA, COMMENT, UNRESOLVED, escape_text
from ..xml.entities import as_written
from ..xml.expanded_source import Span
from .edits import Edit

ELEMENT = "\0"
"""Stands for an element within text. XML cannot hold this character."""

_PREDEFINED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_REFERENCE = re.compile(r"&([^;]+);")
_LINE_END = re.compile(r"\r\n?")
_TOKEN = re.compile(
    rb"(%b)|(%b)|(&[^;]+;)|[^<&\r\n]+(?:\r\n?|\n)?|\r\n?|\n" % (COMMENT, CDATA),
    re.DOTALL,
)


class _Token(NamedTuple):
    start: int
    end: int
    value: str | None  # None for a removed element
    is_section: bool = False


def _expanded(reference: str, entities: Mapping[str, str]) -> str:
    name = reference[1:-1]
    if name.startswith("#"):
        return chr(int(name[2:], 16) if name[1] == "x" else int(name[1:]))
    if name in _PREDEFINED:
        return _PREDEFINED[name]
    replacement = entities.get(name, UNRESOLVED + as_written(name) + UNRESOLVED)
    return _REFERENCE.sub(lambda found: _expanded(found[0], entities), replacement)


def _tokens(
    text: bytes, span: Span, gone: Sequence[Span], entities: Mapping[str, str]
) -> list[_Token]:
    tokens = []
    at = span[0]
    for start, end in [*gone, (span[1], span[1])]:
        for match in _TOKEN.finditer(text, at, start):
            raw = _LINE_END.sub("\n", match[0].decode())
            comment, section, reference = match.groups()
            value = "" if comment else raw[9:-3] if section else raw
            tokens.append(
                _Token(
                    *match.span(),
                    _expanded(raw, entities) if reference else value,
                    bool(section),
                )
            )
        if start < end:
            tokens.append(_Token(start, end, None))
        at = end
    return tokens


def _markup(
    text: str, as_section: bool, newline: bytes, elements: list[bytes]
) -> bytes:
    parts = []
    for index, piece in enumerate(text.split(ELEMENT)):
        if index:
            parts.append(elements.pop())
        if as_section and piece and UNRESOLVED not in piece:
            piece = piece.replace("]]>", "]]]]><![CDATA[>").replace(
                "\r", "]]>&#13;<![CDATA["
            )
            piece = f"<![CDATA[{piece}]]>"
        else:
            piece = escape_text(piece)
        parts.append(piece.encode().replace(b"\n", newline))
    return b"".join(parts)


def text_edits(
    text: bytes,
    span: Span,
    gone: Sequence[Span],
    new: str,
    elements: Sequence[bytes],
    entities: Mapping[str, str],
    newline: bytes,
) -> list[Edit]:
    """Edits that make a span read as `new`, whose placeholders stand for `elements`.

    `gone` has the elements now in the span.
    """
    tokens = _tokens(text, span, gone, entities)
    kept = _kept(tokens, new)
    edits = []
    waiting = list(reversed(elements))
    at, done, in_section = span[0], 0, False
    for index, token in enumerate([*tokens, _Token(span[1], span[1], "")]):
        place = len(new) if index == len(tokens) else kept.get(index)
        if place is None:
            in_section = in_section or token.is_section
            continue
        if at < token.start or done < place:
            markup = _markup(new[done:place], in_section, newline, waiting)
            around = text[max(0, at - 2) : at] + markup[-2:]
            if text.startswith((b">", b"]>"), token.start) and around.endswith(b"]"):
                markup += b"<![CDATA[]]>"  # or the two sides could spell "]]>"
            # A CR and an LF that come to stand together would be one line end.
            if text[at - 1] == ord("\r") and (
                markup or text[token.start : token.start + 1]
            ).startswith(b"\n"):
                markup = b"\n" + markup
            if markup.endswith(b"\r") and text.startswith(b"\n", token.start):
                markup += b"\n"
            edits.append(Edit(at, token.start, markup))
        at, done, in_section = token.end, place + len(token.value or ""), False
    return edits


def _kept(tokens: list[_Token], new: str) -> dict[int, int]:
    """The tokens that can stay, each with its place in the new text."""
    kept: dict[int, int] = {}
    first, last, start, end = 0, len(tokens), 0, len(new)
    while first < last and (value := tokens[first].value) is not None:
        if not new.startswith(value, start):
            break
        kept[first], start, first = start, start + len(value), first + 1
    while first < last and (value := tokens[last - 1].value) is not None:
        if not new.endswith(value, start, end):
            break
        last, end = last - 1, end - len(value)
        kept[last] = end
    if first == last and start < end:
        for index in (first - 1, last):  # text added beside a section goes into it
            if 0 <= index < len(tokens) and tokens[index].is_section:
                del kept[index]
                return kept
    has_section = any(token.is_section for token in tokens[first:last])
    for index in range(first, last):
        value = tokens[index].value
        if value is None or (has_section and value.isspace()):
            continue
        if (
            place := new.find(value, start, min(end, start + len(value) + 10_000))
        ) >= 0:
            kept[index], start = place, place + len(value)
    return kept
