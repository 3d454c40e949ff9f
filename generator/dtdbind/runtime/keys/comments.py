"""A document's comments, as places where a key can be mentioned."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..base.errors import Position
from ..base.syntax import CDATA, COMMENT, TAG
from ..model.comments import XmlComment, comment, read_node
from ..model.element_info import BaseElement
from ..save.editable_prolog import EditableProlog
from ..xml.expanded_source import ExpandedSource, Span
from ..xml.includes import with_entities_expanded
from .text_locations import TextLocation

# What is not a tag comes first, so that no "<" inside it is taken for markup.
_OPAQUE = re.compile(rb"%b|%b" % (COMMENT, CDATA), re.DOTALL)
_MARKUP = re.compile(rb"%b|(</)|(%b)" % (_OPAQUE.pattern, TAG), re.DOTALL)


class Comments(NamedTuple):
    """`prolog` gives what the document has around its root, and `nodes` is `Document.nodes`."""

    expanded: ExpandedSource | None
    prolog: Callable[[], EditableProlog]
    nodes: Callable[[BaseElement], Iterable[object]]

    def finder(
        self, root: BaseElement, wanted: Callable[[str], object]
    ) -> Callable[[BaseElement], list[CommentText]]:
        """A function that gives an element's comments whose text is `wanted`.

        Those around the root count as the root's. The source text is searched first, so
        that most elements' content need not be looked at.
        """
        source, prolog = self.expanded, self.prolog()
        whole = source and with_entities_expanded(root._info.grammar, source)
        parents = set()
        for span, parent in _in_source(whole, wanted) if whole else ():
            parents.add(parent)
            if source and whole and not parent:
                node = read_node(whole.text[slice(*span)], (source, span))
                prolog.after_root.setdefault(span, node)

        def comments_of(element: BaseElement) -> list[CommentText]:
            found: list[CommentText] = []
            nodes: list[object] = []
            if element is root:
                found += (
                    _PrologComment(root, prolog, at)
                    for at in range(len(prolog.comments))
                )
                nodes += prolog.after_root.values()
            if element._at in parents or element._content is not None:
                nodes += self.nodes(element)
            found += (
                _NodeComment(element, n) for n in nodes if isinstance(n, XmlComment)
            )
            return found and [each for each in found if wanted(each.text)]

        return comments_of


def _in_source(
    whole: ExpandedSource, wanted: Callable[[str], object]
) -> Iterator[tuple[Span, int]]:
    """Each wanted comment after the prolog, with its parent's number, or 0 after the root."""
    start = len(whole.doctype.prolog.text)
    spans = {
        found.span()
        for found in _OPAQUE.finditer(whole.text, start)
        if found[0].startswith(b"<!--") and wanted(found[0].decode())
    }
    stack, count = [0], 0
    for found in _MARKUP.finditer(whole.text, start, max(spans, default=(0, start))[1]):
        if found[1]:
            stack.pop()
        elif found[2]:
            count += 1
            if not found[2].endswith(b"/>"):
                stack.append(count)
        elif found.span() in spans:
            yield found.span(), stack[-1]


class CommentText(TextLocation):
    __slots__ = ()

    def __str__(self) -> str:
        return f"<{self.element.xml_name}> comment"

    def _position(self, start: Position, offset: int) -> Position:
        """That of an offset in the text, given that of the comment."""
        *above, last = f"<!--{self.text[:offset]}".split("\n")
        column = len(last) + (1 if above else start.column)
        return Position(start.file, start.line + len(above), column)


class _PrologComment(CommentText):
    __slots__ = ("_prolog", "_index")

    def __init__(self, root: BaseElement, prolog: EditableProlog, index: int) -> None:
        self._prolog, self._index = prolog, index
        super().__init__(root, None, None, self.read())

    def position(self, offset: int, expanded: ExpandedSource | None) -> Position | None:
        first_line = f"<!--{self.text}".partition("\n")[0].encode(errors="replace")
        if expanded and (start := expanded.doctype.prolog.text.find(first_line)) >= 0:
            return self._position(expanded.position(start), offset)
        return None

    def read(self) -> str:
        return "".join(self._prolog.comments[self._index : self._index + 1])

    def write(self, text: str) -> None:
        comment(text)  # raises for what no comment can hold
        self._prolog.comments[self._index] = text


class _NodeComment(CommentText):
    """Its text has the line ends of the file, so that a change keeps them."""

    __slots__ = ("_node",)

    def __init__(self, parent: BaseElement, node: XmlComment) -> None:
        self._node = node
        super().__init__(parent, None, None, self.read())

    def position(self, offset: int, expanded: ExpandedSource | None) -> Position | None:
        if (place := self._node._place) is None:
            return None
        whole = with_entities_expanded(self.element._info.grammar, place[0])
        return self._position(whole.position(place[1][0]), offset)

    def read(self) -> str:
        return self._node._markup[4:-3].decode()

    def write(self, text: str) -> None:
        self._node._read(comment(text).encode())
