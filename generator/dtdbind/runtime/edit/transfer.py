"""Making an element's nodes fit another parent, when it is unwrapped or gets another class."""

from __future__ import annotations

from ..model.indentation import lead, reindented
from ..model.nodes import Content, Node
from ..model.slots import BaseElement
from ..model.source_nodes import GapReader
from ..model.spelling import markup_of, text_of
from ..xml.markup import localised, unmarked
from ..xml.source import LINE_END


def transferred(
    old: Content, old_parent: BaseElement, parent: BaseElement, content: Content
) -> list[Node]:
    """Copies of the `old` nodes, with no field yet, that mean the same in a parent's `content`."""
    if content.source is None:  # it has no entities of its own to keep
        content.source = old.source
    has_text = parent._info.has_text
    is_same_source = old.source is None or old.source is content.source
    nodes = [node.copy(node.value) for node in old.nodes]
    for node in nodes:
        node.field, node.item = "", node.value
    if (
        is_same_source
        and has_text == old_parent._info.has_text
        and old.newline == content.newline
    ):
        return nodes

    # White space may now be text, or the other way round, so each gap is read again.
    result = Content([], content.source)
    gaps, markup = GapReader(result, has_text, ""), b""
    for node in nodes:
        markup += node.space
        if isinstance(node.value, str):
            markup += markup_of(node, old)
            continue
        if old.source and content.source and not is_same_source:
            markup = localised(
                unmarked(markup), old.source.doctype, content.source.doctype
            )
        if old.newline != content.newline:
            markup = LINE_END.sub(content.newline, markup)
        node.space = b""
        gaps.add(markup, text_of(markup, result), node)
        markup = b""
    return result.nodes


def outdent(nodes: list[Node], element: Node) -> None:
    """Lay out an element's content, with its end tag last, to stand in its place."""
    leads = (lead(node.space) for node in nodes[:-1])
    old, new = next(filter(None, leads), b""), lead(element.space)
    nodes[0].space, nodes[0].needs_line = nodes[0].space.lstrip(), element.needs_line
    nodes[-1].space = nodes[-1].space.rstrip()
    for node in nodes[1:]:
        if element.needs_line and not new:  # only the save knows the indentation
            node.needs_line = node.needs_line or bool(lead(node.space))
            node.space = node.space.removesuffix(lead(node.space))
        else:
            node.space = reindented(node.space, old, new)
