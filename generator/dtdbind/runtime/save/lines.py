"""Adding and removing children in indented content, a line at a time.

A *lead* is the line break and indentation before a tag. In a list of pieces, Text
alternates with the children, so the lead of `pieces[at]` ends `pieces[at - 1]`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..base.syntax import CDATA, COMMENT, TAG
from .nodes import CommentOrInstruction, XmlComment
from .patterns import MARK
from .text import Piece, Text, alternating

CHILD_LEAD, END_TAG_LEAD = b"\x01", b"\x02"
"""These stand for leads that only a save can choose: a child's usual one, and the end tag's."""

_BLANKS = b" \t"
_SPACE = b" \t\r\n" + CHILD_LEAD + END_TAG_LEAD
_BREAKS = (b"\r\n", b"\n", b"\r", CHILD_LEAD, END_TAG_LEAD)
_MARKUP_OR_LEAD = re.compile(
    rb"%b|%b|%b|([\r\n][ \t]*+(?=<|\Z))" % (COMMENT, CDATA, TAG), re.DOTALL
)


def lead(text: bytes, at: int | None = None) -> bytes:
    """The lead before an offset, or at the end of a text. Empty if no line begins there."""
    start = at = len(text) if at is None else at
    while start and text[start - 1] in _BLANKS:
        start -= 1
    for newline in _BREAKS:
        if text.endswith(newline, 0, start):
            return text[start - len(newline) : at]
    return b""


def _space(piece: Piece) -> bytes:
    assert isinstance(piece, Text)
    return piece.markup


def end_of_line(pieces: Sequence[Piece], at: int) -> int:
    """The index of the Text after a child, or after the comments that end the child's line."""
    end = at + 1
    while not (rest := _space(pieces[end]).lstrip(_BLANKS)):
        if end + 1 == len(pieces) or not isinstance(pieces[end + 1], XmlComment):
            break
        end += 2
    return end if rest.startswith(_BREAKS) else at + 1


def _on_lines(groups: Sequence[Sequence[Piece]], line_lead: bytes) -> list[Piece]:
    return [piece for group in groups for piece in (Text("", line_lead), *group)]


def _outside_parts(
    pieces: Sequence[Piece], at: int, step: int
) -> tuple[int, int] | None:
    """The index of a Text, and the offset in it, just past the parts that end here.

    It looks from the Text `at` to the next child, or with a `step` of -1 to the last.
    New children go there, so that they stand beside a reference, not in its file.
    """
    place, depth = None, 0
    while True:
        for mark in [*MARK.finditer(_space(pieces[at]))][::step]:
            depth += -step if mark[1] else step
            if depth < 0:
                place, depth = (at, mark.end() if step > 0 else mark.start()), 0
        if not 0 < at + step < len(pieces):
            return place
        if not isinstance(pieces[at + step], CommentOrInstruction):
            return place
        at += 2 * step


def insert_below(
    pieces: list[Piece], at: int, end: int, groups: Sequence[Sequence[Piece]]
) -> None:
    """Give each group a line like that of the child `at`, starting in the Text at `end`."""
    line_lead, offset = lead(_space(pieces[at - 1])), 0
    if outside := _outside_parts(pieces, end, 1):
        (end, offset), line_lead = outside, b""
    space = _space(pieces[end])
    rest = space[offset:].lstrip(_BLANKS)
    rest = rest if rest.startswith(_BREAKS) else space[offset:]
    added = _on_lines(groups, line_lead or CHILD_LEAD)
    pieces[end : end + 1] = alternating(
        [Text("", space.removesuffix(rest)), *added, Text("", rest)]
    )


def insert_above(
    pieces: list[Piece], at: int, groups: Sequence[Sequence[Piece]]
) -> None:
    """Give each group a line before the child `at`, which may be just past the end."""
    index, offset = _outside_parts(pieces, at - 1, -1) or (at - 1, None)
    space = _space(pieces[index])
    head = space[:offset]
    added = [piece for group in groups for piece in (*group, Text("", lead(head)))]
    pieces[index : index + 1] = alternating(
        [Text("", head), *added, Text("", space[len(head) :])]
    )


def append(pieces: list[Piece], groups: Sequence[Sequence[Piece]]) -> None:
    """Give each group a line above the end tag of an element that has no children yet."""
    space = _space(pieces[-1])
    before, closing = space.removesuffix(lead(space)), lead(space) or END_TAG_LEAD
    pieces[-1:] = alternating(
        [Text("", before), *_on_lines(groups, CHILD_LEAD), Text("", closing)]
    )


def without_child(before: Piece, after: Piece) -> Text:
    """The space that is left when a child goes, and its line if nothing else is on that."""
    head, tail = _space(before), _space(after).lstrip(_BLANKS)
    if not lead(head):
        return Text("", head.rstrip(_BLANKS) + _space(after))
    return Text(
        "", (head.removesuffix(lead(head)) if tail.startswith(_BREAKS) else head) + tail
    )


def outdented(content: list[Piece], before: Piece) -> list[Piece]:
    """An element's content, laid out to stand in place of the element, which follows `before`."""
    pieces = list(content)
    old = next(filter(None, map(lead, map(_space, pieces[:-1:2]))), b"")
    new = lead(_space(before))
    pieces[0] = Text("", _space(pieces[0]).lstrip(_SPACE))
    pieces[-1] = Text("", _space(pieces[-1]).rstrip(_SPACE))
    pieces[::2] = [
        Text("", reindented(_space(space), old, new)) for space in pieces[::2]
    ]
    return pieces


def indentation(line_lead: bytes) -> bytes:
    return line_lead.lstrip(b"\r\n" + CHILD_LEAD + END_TAG_LEAD)


def reindented(markup: bytes, old_lead: bytes, new_lead: bytes) -> bytes:
    """Markup whose inner lines are shifted as its first was, from one lead to another."""
    old, new = indentation(old_lead), indentation(new_lead)

    def shift(match: re.Match[bytes]) -> bytes:
        found = match[1]
        if found is None or not found.startswith(old, 1):
            return match[0]
        return found[:1] + new + found[1 + len(old) :]

    return _MARKUP_OR_LEAD.sub(shift, markup)
