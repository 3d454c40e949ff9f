"""Deciding which comments describe which element, and making them readable.

Some DTDs put a comment before its declaration and some after. Three things each
vote for a side: the comment's layout, the element that it opens by naming, and
the habit of its file. With no majority, the comment is left out.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, takewhile

_GUTTER = re.compile(r"^[ \t]*[!*#|](?: |$)", re.MULTILINE)
_RULE = re.compile(r"[-=*#~_.+]{4,}")
# A one-line heading, the mark of a section's end, or a declaration that is switched off.
_NO_DESCRIPTION = re.compile(
    r" *[-=*#~_.+]{3,}.*\Z|\s*<?!(ELEMENT|ATTLIST|ENTITY)\s|\s*(?i:end of) \S+\s*\Z"
)
_ABOUT_THE_FILE = re.compile(
    r"(?i)\b(dtd|document type definition|copyright|licen[cs]ed?|this (file|module))\b"
)
_HEADING = re.compile(r"(?i).{0,40}\b(elements|section|tags|types)\b.{0,40}")
_WORD = re.compile(r"\w(?:[\w:.-]*\w)?")
_FILLERS = ("a", "an", "each", "element", "root", "the", "this")

_PREVIOUS, _NEXT = -1, 1


def _tidied(comment: str) -> str:
    first, _, rest = _RULE.sub("", comment.expandtabs(4)).partition("\n")
    rest = textwrap.dedent(_GUTTER.sub("", rest))
    text = f"{first.strip().removeprefix('doc:')}\n{rest}"
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


@dataclass(slots=True)
class _Item:
    """A declaration, or with `text` a run of comments, and the white space before it."""

    order: int
    line_ends: int
    indent: int
    element: str | None = None
    text: str | None = None


class _Run:
    """A run of comments, with the declarations on each side as far as the next comment."""

    def __init__(self, items: list[_Item], at: int) -> None:
        self.item, self.text = items[at], items[at].text or ""
        self.sides = {
            side: [
                *takewhile(lambda item: item.text is None, map(items.__getitem__, to))
            ]
            for side, to in (
                (_PREVIOUS, range(at - 1, -1, -1)),
                (_NEXT, range(at + 1, len(items))),
            )
        }
        below = items[at + 1].line_ends if at + 1 < len(items) else 2
        self.line_ends = {_PREVIOUS: self.item.line_ends, _NEXT: below}

    def element(self, side: int) -> str | None:
        return self.sides[side][0].element if self.sides[side] else None

    def touches(self, side: int) -> bool:
        return bool(self.sides[side]) and self.line_ends[side] < 2

    def is_heading(self, side: int) -> bool:
        """Whether it is over several elements, and stands apart or speaks of several."""
        elements = {item.element for item in self.sides[side]} - {None}
        general = not self.touches(side) or _HEADING.fullmatch(self.text)
        return bool(general) and len(elements) > 1

    def layout(self) -> int:
        if not all(self.sides.values()):
            return self.touches(_NEXT) - self.touches(_PREVIOUS)
        if nearer := self.line_ends[_PREVIOUS] - self.line_ends[_NEXT]:
            return _NEXT if nearer > 0 else _PREVIOUS
        own, above, below = (
            item.indent
            for item in (self.item, self.sides[_PREVIOUS][0], self.sides[_NEXT][0])
        )
        # It hangs under its declaration or, in a DTD laid out as a tree, lines up with it.
        return _PREVIOUS if own > max(above, below) else (own == below) - (own == above)

    def subject(self) -> int:
        text = self.text.casefold()
        words = _WORD.findall(text)
        first = next((word for word in words if word not in _FILLERS), None)
        names = {side: (self.element(side) or " ").casefold() for side in self.sides}
        return sum(
            side
            for side, name in names.items()
            if (name == first or f"<{name}>" in text) and names[-side] not in words
        )


def _described(items: list[_Item]) -> Iterator[tuple[str, _Item]]:
    """Each comment of one file that surely describes an element, with that element."""
    spacing = min((item.line_ends for item in items[1:] if item.line_ends), default=1)
    for item in items[1:]:  # a blank line says nothing where every line has one
        item.line_ends //= spacing
    start = next((at for at, item in enumerate(items) if item.text is None), 0)
    votes: dict[_Run, tuple[int, int]] = {}
    for at, item in enumerate(items):
        if not item.text:
            continue
        run = _Run(items, at)
        element = run.element(_PREVIOUS)
        trails = not item.line_ends and run.line_ends[_NEXT]
        if element and (trails or element == run.element(_NEXT)):
            yield element, item
        elif not trails:
            subject = run.subject()
            apart = not run.touches(_NEXT) or _ABOUT_THE_FILE.search(item.text)
            if at > start or subject or not apart:  # or else it is the file's preface
                votes[run] = (run.layout(), subject)
    # Entities do not count: XHTML has their comments after them, and its elements' before.
    cast = [vote for run in votes for vote in votes[run] if vote and run.element(vote)]
    habit = sum(s for s in (_PREVIOUS, _NEXT) if cast.count(s) >= 2 * cast.count(-s))
    for run, (layout, subject) in votes.items():
        # One at either end of the file may be about the file, wherever it stands.
        at_end = run.item.order < items[start].order or run.item is items[-1]
        total = (0 if at_end else layout) + subject + habit
        side = _NEXT if total > 0 else _PREVIOUS
        element = run.element(side)
        if total and element and (subject == side or not run.is_heading(side)):
            yield element, run.item


class CommentLayout:
    """Is told of each file's comments, declarations and white space, in order."""

    def __init__(self) -> None:
        self._found: dict[str, dict[int, str]] = {}
        self._items: list[_Item] = []
        self._outer: list[list[_Item]] = []
        self._order = count()
        self._space = ""

    def begin_file(self) -> None:
        self.declaration(None)  # the reference to it
        self._outer.append(self._items)
        self._items, self._space = [], "\n\n"

    def end_file(self) -> None:
        for element, item in _described(self._items):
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
        texts = (text for _, text in sorted(self._found.get(element, {}).items()))
        return re.sub(r"\n{3,}", "\n\n", "\n\n".join(texts))
