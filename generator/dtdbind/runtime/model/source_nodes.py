"""Making an element's list of nodes from the text that it was loaded from."""

from __future__ import annotations

import re

from ..base.syntax import CDATA, COMMENT, SPACE
from ..xml.expanded_source import MARK, MARK_TARGET, ExpandedSource
from ..xml.scanning import find_byte
from ..xml.spans import spans_of
from ..xml.tape import START, TEXT
from .comments import read_node
from .nodes import EXTRA, Content, Node
from .slots import BaseElement
from .spelling import text_of

_OPEN, _SLASH = b"</"
_COMMENT_OR_PI = re.compile(rb"%b|%b|(%b)" % (MARK, CDATA, COMMENT), re.DOTALL)
_MARKS_AROUND_TEXT = re.compile(
    rb"\A((?:<\?%b /\d+\?>)*+)(.*?)((?:<\?%b \d+\?>)*+)\Z"
    % ((MARK_TARGET.encode(),) * 2),
    re.DOTALL,
)


def read_content(element: BaseElement, source: ExpandedSource) -> Content:
    """The nodes as the source has them, with the children that the element holds now.

    For a child that it no longer holds, there is a blank element. This builds the content
    even if it has no children, since a save passes over the comments of an unbuilt element.
    """
    layout, content = element._layout, Content([], source)
    spans = source.spans or spans_of(element._info.grammar, source)
    tape, text, number = spans.tape, spans.text, element._number
    content.has_markup, content.newline = True, spans.newline(number)
    gaps = GapReader(content, layout.has_text, layout.field_for_text)

    index = spans.index(number)
    at, end, value = spans.tag_end(number), tape.end_of(index), ""
    last, _ = spans.end_tag(number, index)
    held = _loaded_children(element, source)
    number += 1
    index += 1
    while index < end:
        kind = tape.kind(index)
        if kind == TEXT:
            value += tape.text(index)
        elif kind == START:
            node = held.get(number) or _blank(element, tape.name(index))
            start, stop = spans.span(number, index, gaps.has_text)
            gaps.read(text, at, start, value, node)
            at, value = stop, ""
            index = tape.end_of(index)
            number += tape.count(index)
        index += 1
    gaps.read(text, at, last, value, Node(None))
    return content


def plain_text_of(element: BaseElement, content: Content) -> Node | None:
    """A node for unbuilt content that is only a text, and can go in `content` as it is."""
    source, number = element._origin.expanded, element._number
    if element._unbuilt is None or source is None or source is not content.source:
        return None
    spans = source.spans or spans_of(element._info.grammar, source)
    index, start = spans.index(number), spans.tag_end(number)
    if spans.openings or spans.tape.kind(index + 1) != TEXT:
        return None
    stop = find_byte(spans.text, _OPEN, start)
    if spans.text[stop + 1] != _SLASH:
        return None
    return Node(spans.tape.text(index + 1), "", spans.text[start:stop])


def _loaded_children(element: BaseElement, source: ExpandedSource) -> dict[int, Node]:
    """A node for each child that was read from the source, by its number."""
    found: dict[int, Node] = {}
    for field in element._layout.content_fields.values():
        for item in field.items(element):
            if isinstance(item, BaseElement):
                child: BaseElement = item
                if child._origin.expanded is source and child._number not in found:
                    found[child._number] = Node(child, field.name)
    return found


def _blank(parent: BaseElement, written: str) -> Node:
    info = parent._info
    child = info.binding.info_of(written)
    number = info.field_index(child.name) if info.has_child_fields else None
    field = EXTRA if number is None else info.children[number].field
    return Node(BaseElement.__new__(child.cls), field)


class GapReader:
    """Adds to some content the nodes for what stands between two children."""

    def __init__(self, content: Content, has_text: bool, field: str) -> None:
        self.content = content
        self.has_text = has_text
        self.field = field

    def read(self, text: bytes, start: int, stop: int, value: str, after: Node) -> None:
        """Add `text[start:stop]` of the source, which reads as `value`, and the node `after`."""
        content, first = self.content, len(self.content.nodes)
        markup, rest = text[start:stop], value
        if find_byte(markup, _OPEN, 0) >= 0:
            for found in _COMMENT_OR_PI.finditer(text, start, stop):
                if found[3]:
                    assert content.source is not None
                    comment = read_node(found[0], (content.source, found.span()))
                    markup = text[start : found.start()]
                    self.add(markup, value and text_of(markup, content), Node(comment))
                    start = found.end()
                    markup = text[start:stop]
                    rest = ""
            rest = rest or (value and text_of(markup, content))
        self.add(markup, rest, after)
        for at in range(first, len(content.nodes)):
            node: Node = content.nodes[at]
            if isinstance(node.value, str):
                node.field, node.item = self.field, value
                break

    def add(self, markup: bytes, value: str, after: Node) -> None:
        """Add character data as a text or, if it is none, as the space of the node `after`."""
        if value and (self.has_text or value.strip(SPACE)):
            text = Node(value, "", markup)
            # New nodes must be able to go between this text and a part that adjoins it.
            if find_byte(markup, _OPEN, 0) >= 0:
                [groups] = _MARKS_AROUND_TEXT.findall(markup)
                text.space, text.markup, after.space = groups
            self.content.nodes.append(text)
        else:
            after.space = markup
        self.content.nodes.append(after)
