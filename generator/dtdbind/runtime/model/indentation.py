"""The white space between children, and where it is free to change.

A *lead* is the line end and indentation before a tag.
"""

from __future__ import annotations

import re
from typing import Any

from ..base.syntax import CDATA, COMMENT, TAG
from ..xml.expanded_source import ExpandedSource
from ..xml.spans import spans_of
from .extra import field_text
from .nodes import Node
from .parents import parents_of
from .slots import BaseElement

BLANKS = b" \t"
_LINE_ENDS = (b"\r\n", b"\n", b"\r")
_MARKUP_OR_LEAD = re.compile(
    rb"%b|%b|%b|([\r\n][ \t]*+(?=<|\Z))" % (COMMENT, CDATA, TAG), re.DOTALL
)


def lead(text: bytes, at: int | None = None) -> bytes:
    """The lead before an offset, or at the end of a text. Empty if no line begins there."""
    start = at = len(text) if at is None else at
    while start and text[start - 1] in BLANKS:
        start -= 1
    for newline in _LINE_ENDS:
        if text.endswith(newline, 0, start):
            return text[start - len(newline) : at]
    return b""


def starts_with_line_end(space: bytes) -> bool:
    return space.lstrip(BLANKS).startswith(_LINE_ENDS)


def without_child(before: bytes, after: bytes) -> bytes:
    """The space that is left when a child goes, and its line if nothing else is on that."""
    if not lead(before):
        return before.rstrip(BLANKS) + after
    if starts_with_line_end(after):
        before = before.removesuffix(lead(before))
    return before + after.lstrip(BLANKS)


def remove_line(node: Node, following: Node) -> None:
    """Give the next node the space that is left when a node goes."""
    if not node.needs_line or lead(node.space):
        following.space = without_child(node.space, following.space)
    elif following.value is None or starts_with_line_end(following.space):
        following.space = node.space + following.space
    else:
        following.space = node.space + following.space.lstrip(BLANKS)
        following.needs_line = True


def indentation(line_lead: bytes) -> bytes:
    return line_lead.lstrip(b"\r\n")


def reindented(markup: bytes, old_lead: bytes, new_lead: bytes) -> bytes:
    """Markup whose inner lines are shifted as its first was, from one lead to another."""
    old, new = indentation(old_lead), indentation(new_lead)

    def shift(match: re.Match[bytes]) -> bytes:
        found = match[1]
        if found is None or not found.startswith(old, 1):
            return match[0]
        return found[:1] + new + found[1 + len(old) :]

    return _MARKUP_OR_LEAD.sub(shift, markup)


def xml_space(element: BaseElement) -> str | None:
    """An element's own `xml:space`, from its tag or from the DTD."""
    attribute = element._info.attributes.get("xml:space")
    if attribute is not None:
        return field_text(element, attribute.field, attribute.value)
    return (
        None if element._extra is None else element._extra.attributes.get("xml:space")
    )


def is_laid_out(element: BaseElement) -> bool:
    """Whether the white space between an element's children is only layout, and free to change."""
    if element._layout.has_text or element._layout.is_empty:
        return False
    seen = {id(element)}
    while (stated := xml_space(element)) is None:
        parents = parents_of(element)
        if not parents or id(parents[0]) in seen:
            source = element._origin.expanded if element._number > 1 else None
            binding = element._info.binding
            return not (
                source and is_preserved_around(binding, source, element._number)
            )
        element = parents[0]
        seen.add(id(element))
    return stated != "preserve"


def is_preserved_around(binding: Any, source: ExpandedSource, number: int) -> bool:
    """Whether `xml:space` applies around the element that has this number in a source."""
    spans = spans_of(binding.grammar, source)
    while number := spans.parent(number):
        index = spans.index(number)
        tag = spans.tape.attributes(index)
        declared = binding.info_of(spans.tape.name(index)).attributes.get("xml:space")
        stated = dict(zip(tag[::2], tag[1::2], strict=True)).get("xml:space")
        if stated := stated or (declared and declared.default):
            return stated.strip() == "preserve"
    return False
