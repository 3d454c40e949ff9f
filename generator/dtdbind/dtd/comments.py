"""Deciding which comments describe which element, and making them readable.

A wrong docstring is worse than none, so a comment needs one of two kinds of evidence:

- It shows its element by itself: it is on the last line of the element's declaration,
  or between two of its declarations, or it opens with the element's name and touches
  no other declaration. To touch is to have no blank line between.
- It touches the declaration on the side where its file clearly puts comments: some
  DTDs put them before a declaration, and some after. Blank lines show which, and so
  does indenting each comment below its declaration. A comment of several lines, which
  is no heading, may also stand apart from both of its neighbours.
"""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

_MARGIN = re.compile(r"^[ \t]*[!*#|](?: |$)", re.MULTILINE)
_RULED_LINE = re.compile(r"[-=*#~_.+]{4,}")
# A ruled heading, a declaration that is commented out, or the mark of a section's end.
_NO_DESCRIPTION = re.compile(
    r" *[-=*#~_.+]{3,}.*\Z|\s*<?!(ELEMENT|ATTLIST|ENTITY)\s|\s*(?i:end of) \S+\s*\Z"
)
_PLAIN_HEADING = re.compile(r"(?i)(\S+ ){0,2}(elements|tags|types|declarations):?")
_ABOUT_THE_FILE = re.compile(
    r"(?i)\b(dtd|document type definition|copyright|licen[cs]ed?|this (file|module))\b"
)
_WORD = re.compile(r"\w(?:[\w:.-]*\w)?")
_FILLERS = ("a", "an", "each", "element", "root", "the", "this")

_ABOVE, _BELOW = -1, 1  # where a declaration is, seen from a comment
_VOTES_FOR_A_HABIT = 3


def _tidied(comment: str) -> str:
    first, _, rest = _RULED_LINE.sub("", comment.expandtabs(4)).partition("\n")
    rest = textwrap.dedent(_MARGIN.sub("", rest))
    text = f"{first.strip().removeprefix('doc:')}\n{rest}"
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


@dataclass(slots=True)
class _Item:
    """A declaration or, with `text`, a run of comments on consecutive lines.

    `line_ends` and `indent` measure the white space before it.
    """

    order: int
    line_ends: int
    indent: int
    element: str | None = None
    text: str | None = None


class _Comment:
    """A comment, with the elements that are declared right above and below it."""

    def __init__(self, above: _Item, item: _Item, below: _Item) -> None:
        self.item, self.text = item, item.text or ""
        self.elements = {_ABOVE: above.element, _BELOW: below.element}
        self.touches = {_ABOVE: item.line_ends < 2, _BELOW: below.line_ends < 2}
        self.ends_a_line = not item.line_ends and below.line_ends > 0
        self.is_indented = item.indent > below.indent and below.line_ends > 0
        self.is_indented_below = (
            self.is_indented and self.touches[_ABOVE] and item.indent > above.indent
        )

    def named_side(self) -> int | None:
        """The side of the element whose name it opens with."""
        words = _WORD.findall(self.text.casefold())
        first = next((word for word in words if word not in _FILLERS), None)
        for side, name in self.elements.items():
            if name and name.casefold() == first and not self.touches[-side]:
                return side
        return None

    def touched_side(self) -> int | None:
        """The side of the element that it touches, if it could be about nothing else."""
        if self.touches[_ABOVE] and self.elements[_ABOVE]:
            return None if self.touches[_BELOW] else _ABOVE
        return _BELOW if self.touches[_BELOW] and self.elements[_BELOW] else None

    def fits_habit(self, side: int) -> bool:
        """Whether its layout agrees with a habit of describing the element on this side."""
        if not any(self.touches.values()):
            return "\n" in self.text
        return self.touches[side] and not (side == _BELOW and self.is_indented)


def _comments(items: list[_Item]) -> Iterator[_Comment]:
    """The comments of one file, without its headings and its preface."""
    spacing = min((item.line_ends for item in items[1:] if item.line_ends), default=1)
    for item in items[1:]:  # a blank line says nothing where every line has one
        item.line_ends //= spacing
    edge, is_at_top = _Item(0, 2, 0), True
    for above, item, below in zip(
        [edge, *items], items, [*items[1:], edge], strict=False
    ):
        is_at_top &= item.text is not None
        if not (text := item.text):
            continue
        comment = _Comment(above, item, below)
        is_heading = _PLAIN_HEADING.fullmatch(text) or (
            text.isupper() and "\n" not in text
        )
        is_preface = is_at_top and (
            not comment.touches[_BELOW] or _ABOUT_THE_FILE.search(text)
        )
        if comment.ends_a_line or not (
            is_heading or (is_preface and not comment.named_side())
        ):
            yield comment


def _described(items: list[_Item]) -> Iterator[tuple[str | None, _Item]]:
    """The comments of one file, each with the element that it surely describes, if any."""
    votes: Counter[int | None] = Counter()
    undecided = []
    comments = [*_comments(items)]
    # Indentation says nothing in a file that also indents a comment above a declaration.
    indentation_counts = not any(
        each.is_indented and each.touches[_BELOW] and not each.touches[_ABOVE]
        for each in comments
    )
    for comment in comments:
        above, below = comment.elements.values()
        if comment.ends_a_line or (above and above == below):
            if any(comment.touches.values()):
                yield above, comment.item
        elif side := comment.named_side():
            votes[side] += 1
            yield comment.elements[side], comment.item
        elif above or below:
            is_below = indentation_counts and above and comment.is_indented_below
            votes[_ABOVE if is_below else comment.touched_side()] += 1
            undecided.append(comment)
    side = max((_BELOW, _ABOVE), key=votes.__getitem__)
    if not votes[side] or votes[side] < 2 * votes[-side]:
        return
    # One or two examples show a habit only if most of the file's elements have a comment.
    elements = {item.element for item in items} - {None}
    is_habit = votes[side] >= _VOTES_FOR_A_HABIT or votes.total() > 0.6 * len(elements)
    for comment in undecided:
        if comment.touched_side() == side or (is_habit and comment.fits_habit(side)):
            yield comment.elements[side], comment.item


class CommentLayout:
    """Collects each element's comments. The scanner reports all that it meets, in order."""

    def __init__(self) -> None:
        self._found: dict[str, dict[int, str]] = {}
        self._items: list[_Item] = []
        self._outer: list[list[_Item]] = []
        self._order = count()
        self._space = ""

    def begin_file(self) -> None:
        self.declaration(None)  # the reference that includes the file
        self._outer.append(self._items)
        self._items, self._space = [], "\n\n"

    def end_file(self) -> None:
        for element, item in _described(self._items):
            if element:
                self._found.setdefault(element, {})[item.order] = item.text or ""
        self._items, self._space = self._outer.pop(), ""

    def space(self, text: str) -> None:
        self._space += text

    def _item(self, element: str | None, text: str | None) -> _Item:
        *ended, indent = f"{self._space}.".expandtabs().splitlines()
        self._space = ""
        return _Item(next(self._order), len(ended), len(indent), element, text)

    def comment(self, text: str) -> None:
        item = self._item(None, "" if _NO_DESCRIPTION.match(text) else _tidied(text))
        last = self._items[-1] if self._items else None
        if last and last.text and last.line_ends and item.text and item.line_ends < 2:
            last.text += f"\n{item.text}"
        else:
            self._items.append(item)

    def declaration(self, element: str | None) -> None:
        """Note a declaration of this element, or of anything else."""
        self._items.append(self._item(element, None))

    def about(self, element: str) -> str:
        """All the comments that describe an element, as paragraphs."""
        texts = (text for _, text in sorted(self._found.get(element, {}).items()))
        return re.sub(r"\n{3,}", "\n\n", "\n\n".join(texts))
