"""The places in a tree that hold a text: attributes, character data and comments."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from ..base.errors import Position, XmlError
from ..base.syntax import escape_text
from ..grammar.declarations import Attribute, Grammar
from ..grammar.references import ANY_ID
from ..grammar.value_checks import key_text, value_fault
from ..model.comments import XmlComment, comment, read_node
from ..model.extra import field_text
from ..model.nodes import EXTRA
from ..model.slots import BaseElement
from ..read.reading import position_of
from ..write.editable_prolog import EditableProlog
from ..xml.expanded_source import ExpandedSource
from ..xml.includes import with_entities_expanded
from ..xml.markup import COMMENT_OR_CDATA
from ..xml.spans import spans_of


class TextLocation(ABC):
    """`text` is what it held when it was found. `attribute` is None for character data."""

    def __init__(
        self, element: BaseElement, attribute: str | None, field: str | None, text: str
    ) -> None:
        self.element = element
        self.attribute = attribute
        self.field = field
        self.text = text

    def __str__(self) -> str:
        return f"<{self.element.xml_name}> {self.attribute or 'text'}"

    def position(self, offset: int, expanded: ExpandedSource | None) -> Position | None:
        """The position to report for an offset in the text, if it was read from `expanded`."""
        is_old = self.element._origin.expanded is expanded
        return position_of(self.element) if is_old else None

    @abstractmethod
    def read(self) -> str:
        """The current text."""

    @abstractmethod
    def write(self, text: str) -> None:
        """Raises an XmlError for a text that is not allowed there."""


class AttributeValue(TextLocation):
    """A declared attribute, or the field `text`. Equal keys have equal texts here."""

    field: str

    def __init__(self, element: BaseElement, declared: Attribute, text: str) -> None:
        text = key_text(declared, text)
        super().__init__(element, declared.name or None, declared.field, text)
        self.declared = declared

    @property
    def key_spaces(self) -> frozenset[str]:
        """Where it counts as a key: under its element's name, among all IDs, both or neither."""
        info = self.element._info
        own = [info.name] if self.declared.name == info.key else []
        return frozenset([*own, ANY_ID] if self.declared.type == "ID" else own)

    def read(self) -> str:
        text = field_text(self.element, self.field, self.declared.value)
        return key_text(self.declared, text or "")

    def parsed(self, text: str) -> object:
        escape_text(text)  # raises for a character that XML forbids
        if fault := value_fault(self.declared, text):
            raise XmlError(f"{self}: {fault}")
        return self.declared.value.parse(text)

    def write(self, text: str) -> None:
        setattr(self.element, self.field, self.parsed(text))


class _Entry(TextLocation):
    """An undeclared attribute, or a string among children: the one at `key` in `holder()`."""

    def __init__(
        self,
        element: BaseElement,
        field: str,
        holder: Callable[[], Any],
        key: str | int,
    ) -> None:
        self._holder, self._key = holder, key
        attribute = key if isinstance(key, str) else None
        super().__init__(element, attribute, field, self.read())

    def read(self) -> str:
        try:
            found = self._holder()[self._key]
        except LookupError:
            return ""
        return found if isinstance(found, str) else ""

    def write(self, text: str) -> None:
        self._holder()[self._key] = text


def attribute_values(element: BaseElement) -> dict[str, AttributeValue]:
    return {
        name: AttributeValue(element, attribute, text)
        for name, attribute in element._info.attributes.items()
        if (text := field_text(element, attribute.field, attribute.value)) is not None
    }


def key_of(element: BaseElement) -> AttributeValue:
    if (key := element._info.key) is None:
        raise XmlError(
            f"<{element.xml_name}> has no key; name one under `keys` in the settings"
        )
    declared = element._info.attributes[key]
    text = field_text(element, declared.field, declared.value)
    return AttributeValue(element, declared, text or "")


def other_locations(element: BaseElement) -> Iterator[TextLocation]:
    """An element's undeclared attributes, and its text."""
    info = element._info
    for name in () if element._extra is None else element._extra.attributes:
        yield _Entry(element, EXTRA, lambda: element.extra.attributes, name)
    if field := info.text_field:
        text = field_text(element, field, info.text) or ""
        yield AttributeValue(element, info.text_as_attribute(field), text)
    if info.has_text or element._extra is not None:
        for field, children in info.content_fields.items():
            for position, node in enumerate(children.items(element)):
                if isinstance(node, str):
                    yield _Entry(
                        element, field, partial(children.items, element), position
                    )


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
        source, prolog, parents = self.expanded, self.prolog(), set()
        if source is not None:
            for found, parent in _in_source(root._info.grammar, source, wanted):
                parents.add(parent)
                if not parent:
                    node = read_node(found[0], (source, found.span()))
                    prolog.after_root.setdefault(found.span(), node)

        def comments_of(element: BaseElement) -> list[CommentText]:
            found: list[CommentText] = []
            nodes: list[object] = []
            if element is root:
                count = len(prolog.comments)
                found += (_PrologComment(root, prolog, at) for at in range(count))
                nodes += prolog.after_root.values()
            if element._number in parents or element._content is not None:
                nodes += self.nodes(element)
            for node in nodes:
                if isinstance(node, XmlComment):
                    found.append(_NodeComment(element, node))
            return found and [each for each in found if wanted(each.text)]

        return comments_of


def _in_source(
    grammar: Grammar, source: ExpandedSource, wanted: Callable[[str], object]
) -> Iterator[tuple[re.Match[bytes], int]]:
    """Each wanted comment after the prolog, with its parent's number, or 0 after the root."""
    whole = with_entities_expanded(grammar, source)

    @cache
    def end_of(number: int) -> int:
        spans = spans_of(grammar, source)
        return spans.end_tag(number, spans.index(number))[1]

    for found in COMMENT_OR_CDATA.finditer(whole.text, len(whole.doctype.prolog.text)):
        if found[0].startswith(b"<!--") and wanted(found[0].decode()):
            number = bisect(whole.starts, found.start())  # the last to start before it
            while number and end_of(number) <= found.start():
                number = spans_of(grammar, source).parent(number)
            yield found, number


class CommentText(TextLocation):

    def __str__(self) -> str:
        return f"<{self.element.xml_name}> comment"

    def _position(self, start: Position, offset: int) -> Position:
        """That of an offset in the text, given that of the comment."""
        *above, last = f"<!--{self.text[:offset]}".split("\n")
        column = len(last) + (1 if above else start.column)
        return Position(start.file, start.line + len(above), column)


class _PrologComment(CommentText):

    def __init__(self, root: BaseElement, prolog: EditableProlog, index: int) -> None:
        self._prolog, self._comment_index = prolog, index
        super().__init__(root, None, None, self.read())

    def position(self, offset: int, expanded: ExpandedSource | None) -> Position | None:
        first_line = f"<!--{self.text}".partition("\n")[0].encode(errors="replace")
        if expanded and (start := expanded.doctype.prolog.text.find(first_line)) >= 0:
            return self._position(expanded.position(start), offset)
        return None

    def read(self) -> str:
        return "".join(
            self._prolog.comments[self._comment_index : self._comment_index + 1]
        )

    def write(self, text: str) -> None:
        comment(text)  # raises for what no comment can hold
        self._prolog.comments[self._comment_index] = text


class _NodeComment(CommentText):
    """Its text has the line ends of the file, so that a change keeps them."""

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
