"""A document's comments. The tree does not hold them, so they are found in its text."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..base.errors import Position
from ..base.syntax import CDATA, COMMENT, TAG
from ..model.element_info import BaseElement
from ..write.prolog import comment
from ..xml.expanded_source import ExpandedSource, Span
from ..xml.includes import with_entities_expanded
from .text_locations import TextLocation

# What is not a tag comes first, so that no "<" inside it is taken for markup.
_OPAQUE = re.compile(rb"%b|%b" % (COMMENT, CDATA), re.DOTALL)
_MARKUP = re.compile(rb"%b|(</)|(%b)" % (_OPAQUE.pattern, TAG), re.DOTALL)


class Comments(NamedTuple):
    """`leading` returns the editable list of the comments before the root.

    `edited` has the new markup of any other that was changed, by its span in the source.
    """

    expanded: ExpandedSource | None
    leading: Callable[[], list[str]]
    edited: dict[Span, bytes]

    def matching(
        self, root: BaseElement, wanted: Callable[[str], object]
    ) -> dict[int, list[CommentText]]:
        """The comments whose text is `wanted`, by their parent's `_at`; 0 outside the root."""
        found: dict[int, list[CommentText]] = defaultdict(list)
        whole = self.expanded and with_entities_expanded(
            root._info.grammar, self.expanded
        )
        for index, text in enumerate(self.leading()):
            if wanted(text):
                first_line = f"<!--{text}".partition("\n")[0].encode(errors="replace")
                start = whole.doctype.prolog.text.find(first_line) if whole else -1
                found[0].append(_PrologComment(root, text, whole, start, self, index))
        if whole is None:
            return found
        body = len(whole.doctype.prolog.text)
        texts = {
            match.span(): text
            for match in _OPAQUE.finditer(whole.text, body)
            if match[0].startswith(b"<!--")
            and wanted(text := _inside(self.edited.get(match.span(), match[0])))
        }
        for span, parent in _parents(whole.text, body, texts):
            found[parent].append(
                _BodyComment(root, texts[span], whole, span[0], self, span[1])
            )
        return found


def _inside(markup: bytes) -> str:
    return markup[4:-3].decode()


def _parents(
    text: bytes, start: int, spans: dict[Span, str]
) -> Iterator[tuple[Span, int]]:
    stack, count = [0], 0
    for found in _MARKUP.finditer(text, start, max(spans, default=(0, start))[1]):
        if found[1]:
            stack.pop()
        elif found[2]:
            count += 1
            if not found[2].endswith(b"/>"):
                stack.append(count)
        elif found.span() in spans:
            yield found.span(), stack[-1]


class CommentText(TextLocation):
    """A comment at offset `start` in `whole`, or a new one if that is negative.

    `key` is its index in the prolog, or else the offset of its end.
    """

    __slots__ = ("_whole", "_start", "_comments", "_key")

    def __init__(
        self,
        element: BaseElement,
        text: str,
        whole: ExpandedSource | None,
        start: int,
        comments: Comments,
        key: int,
    ) -> None:
        super().__init__(element, None, None, text)
        self._whole, self._start = whole, start
        self._comments, self._key = comments, key

    def __str__(self) -> str:
        return f"<{self.element.xml_name}> comment"

    def position(self, offset: int, expanded: ExpandedSource | None) -> Position | None:
        if self._whole is None or self._start < 0:
            return None
        file, line, column = self._whole.position(self._start)
        *above, last = f"<!--{self.text[:offset]}".split("\n")
        return Position(file, line + len(above), len(last) + (1 if above else column))


class _PrologComment(CommentText):
    __slots__ = ()

    def read(self) -> str:
        return "".join(self._comments.leading()[self._key : self._key + 1])

    def write(self, text: str) -> None:
        comment(text)
        self._comments.leading()[self._key] = text


class _BodyComment(CommentText):
    __slots__ = ()

    def read(self) -> str:
        assert self._whole is not None
        old = self._whole.text[self._start : self._key]
        return _inside(self._comments.edited.get((self._start, self._key), old))

    def write(self, text: str) -> None:
        comment(text.replace("\r", "\n"))  # raises for what no comment can hold
        self._comments.edited[self._start, self._key] = f"<!--{text}-->".encode()
