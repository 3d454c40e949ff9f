"""Text with its spelling, and changes to it that keep entity references and CDATA sections."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeAlias

from ..base.syntax import CDATA, COMMENT, UNRESOLVED, escape_text
from ..model.element_info import Node
from ..model.slots import BaseElement
from ..xml.entities import as_written
from .edits import SEAM, closed_up
from .nodes import CommentOrInstruction
from .patterns import MARK

_ELEMENT = "\0"  # stands for an element within text; XML cannot hold this character
_PREDEFINED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_REFERENCE = re.compile(r"&([^;]+);")
_LINE_END = re.compile(r"\r\n?")
# The bytes 1 and 2 stand for line breaks that are yet to be chosen. They are not text.
_TOKEN = re.compile(
    rb"(%b)|(%b)|(&[^;]+;)|[^<&\r\n\x01\x02]+(?:\r\n?|\n)?|\r\n?|\n" % (COMMENT, CDATA),
    re.DOTALL,
)


class Text:
    """Character data: the `value` that a parser reports, and the `markup` that spells it."""

    def __init__(self, value: str = "", markup: bytes = b"") -> None:
        self.value, self.markup = value, markup

    def __reduce__(self) -> tuple[object, ...]:
        return Text, (self.value, self.markup)


Piece: TypeAlias = Text | BaseElement | CommentOrInstruction


def alternating(pieces: Iterable[Piece]) -> list[Piece]:
    """The same content with exactly one Text at each end and between any two other pieces."""
    result: list[Piece] = []
    run: list[Text] = []
    for piece in pieces:
        if isinstance(piece, Text):
            run.append(piece)
        else:
            result += _as_one(run), piece
            run = []
    return [*result, _as_one(run)]


def _as_one(texts: list[Text]) -> Text:
    if len(texts) < 2:
        return texts[0] if texts else Text()
    markup = closed_up(SEAM.join([text.markup for text in texts]))
    return Text("".join([text.value for text in texts]), markup)


def is_spelt_as(pieces: list[Piece], markup: bytes) -> bool:
    """Whether the pieces are just one Text, with this markup."""
    return len(pieces) == 1 and type(pieces[0]) is Text and pieces[0].markup == markup


def expanded(reference: str, entities: Mapping[str, str]) -> str:
    """The text that a reference to an entity or a character stands for."""
    name = reference[1:-1]
    if name.startswith("#"):
        return chr(int(name[2:], 16) if name[1] == "x" else int(name[1:]))
    if name in _PREDEFINED:
        return _PREDEFINED[name]
    replacement = entities.get(name, UNRESOLVED + as_written(name) + UNRESOLVED)
    return _REFERENCE.sub(lambda found: expanded(found[0], entities), replacement)


def tokens(markup: bytes, entities: Mapping[str, str]) -> Iterator[Text]:
    """Character data cut into references, CDATA sections, marks and lines of plain text."""
    for match in _TOKEN.finditer(markup):
        raw = _LINE_END.sub("\n", match[0].decode())
        mark, cdata, reference = match.groups()
        value = "" if mark else raw[9:-3] if cdata else raw
        yield Text(expanded(raw, entities) if reference else value, match[0])


def tokenised(pieces: Iterable[Piece], entities: Mapping[str, str]) -> list[Piece]:
    found: list[Piece] = []
    for piece in pieces:
        found += tokens(piece.markup, entities) if type(piece) is Text else [piece]
    return found


def _is_cdata(piece: Piece) -> bool:
    return type(piece) is Text and piece.markup.startswith(b"<![CDATA[")


def spelt(value: str, newline: bytes, as_cdata: bool = False) -> Text:
    """New text with its markup. Raises for a character that XML forbids."""
    markup = escape_text(value)
    if as_cdata and value and UNRESOLVED not in value:
        markup = value.replace("]]>", "]]]]><![CDATA[>")
        markup = "<![CDATA[" + markup.replace("\r", "]]>&#13;<![CDATA[") + "]]>"
    return Text(value, markup.encode().replace(b"\n", newline))


def split(token: Text, offsets: Sequence[int], newline: bytes) -> list[Text]:
    """A token cut at offsets in its value. A reference that is cut has to be written out."""
    spans = list(pairwise([0, *offsets, None]))
    if token.markup.startswith((b"<", b"&")):
        return [spelt(token.value[a:b], newline, _is_cdata(token)) for a, b in spans]
    raw = token.markup.decode()
    return [Text(token.value[a:b], raw[a:b].encode()) for a, b in spans]


def rewritten(
    old: Sequence[Piece],
    new: Sequence[Node],
    entities: Mapping[str, str],
    newline: bytes,
) -> list[Piece]:
    """Pieces that read as `new`, with the comments of `old` and what fits of its spelling."""
    for node in new:
        if isinstance(node, str) and _ELEMENT in node:
            escape_text(node)  # raises
    text = "".join(node if isinstance(node, str) else _ELEMENT for node in new)
    elements = (node for node in new if not isinstance(node, str))
    pieces = _with_included_text_whole(tokenised(old, entities))
    offsets = _kept(pieces, text) | {len(pieces): len(text)}
    _tighten_marks(offsets, pieces)
    result: list[Piece] = []
    done, in_cdata = 0, False
    for index, piece in enumerate([*pieces, Text()]):
        if (offset := offsets.get(index)) is None:
            in_cdata = in_cdata or _is_cdata(piece)
            continue
        first, *others = text[done:offset].split(_ELEMENT)
        result.append(spelt(first, newline, in_cdata))
        for value in others:
            result += next(elements), spelt(value, newline, in_cdata)
        result.append(piece)
        done, in_cdata = offset + len(_value(piece) or ""), False
    return alternating(result)


def _mark(piece: Piece) -> re.Match[bytes] | None:
    return MARK.match(piece.markup) if type(piece) is Text else None


def _with_included_text_whole(pieces: list[Piece]) -> list[Piece]:
    """Text that is all of a part becomes one piece, so that no line of it matches alone."""
    result: list[Piece] = []
    start = None
    for piece in pieces:
        if (mark := _mark(piece)) and mark[1] and start is not None:
            result[start:] = alternating(result[start:])
        result.append(piece)
        if mark:
            start = None if mark[1] else len(result)
    return result


def _tighten_marks(offsets: dict[int, int], pieces: list[Piece]) -> None:
    """Move the marks of each part up against its text, so that new text goes beside it."""
    marks = [(at, mark[1]) for at, piece in enumerate(pieces) if (mark := _mark(piece))]
    for at, closes in marks:
        if closes and at == 0:
            offsets[at] = 0
        elif closes and at - 1 in offsets:
            offsets[at] = offsets[at - 1] + len(_value(pieces[at - 1]) or "")
    for at, closes in reversed(marks):
        if not closes and at + 1 in offsets:
            offsets[at] = offsets[at + 1]


def _value(piece: Piece) -> str | None:
    """What a piece adds to the text. None for an element, which never stays."""
    if isinstance(piece, BaseElement):
        return None
    return piece.value if isinstance(piece, Text) else ""


def _kept(pieces: list[Piece], new: str) -> dict[int, int]:
    """The index of each piece that can stay, with its offset in the new text.

    Pieces are matched from the start, then from the end, and then searched for in between.
    """
    kept: dict[int, int] = {}
    first, last, start, end = 0, len(pieces), 0, len(new)
    while first < last and (value := _value(pieces[first])) is not None:
        if not new.startswith(value, start):
            break
        kept[first], start, first = start, start + len(value), first + 1
    while first < last and (value := _value(pieces[last - 1])) is not None:
        if not new.endswith(value, start, end):
            break
        last, end = last - 1, end - len(value)
        kept[last] = end
    if first == last and start < end:
        for index in (first - 1, last):  # text added beside a section goes into it
            if 0 <= index < len(pieces) and _is_cdata(pieces[index]):
                del kept[index]
                return kept
    has_cdata = any(map(_is_cdata, pieces[first:last]))
    for index in range(first, last):
        value = _value(pieces[index])
        if value is None or (has_cdata and value.isspace()):
            continue
        limit = min(end, start + len(value) + 10_000)  # keeps the search linear
        if (offset := new.find(value, start, limit)) >= 0:
            kept[index], start = offset, offset + len(value)
    return kept
