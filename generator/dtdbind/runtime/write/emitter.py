"""Turning a tree of elements into text, without recursion. All XML is written here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..base.errors import XmlError, too_deep
from ..base.limits import MAX_DEPTH
from ..model.indentation import xml_space
from ..model.slots import BaseElement, needs_no_escaping
from ..model.tree import content, not_a_node
from ..xml.namespaces import Scope, outermost
from .tags import Tags, inside


class Emitter:
    """Adds to `parts`. With `indent`, each child that may have a line of its own gets one.

    A *lead* is the line end and indentation that begin an element's line, or is empty.
    """

    def __init__(self, tags: Tags, indent: str = "", newline: str = "\n") -> None:
        self.tags = tags
        self.indent = indent
        self.escape = tags.escaping(newline)
        self.texts: list[str] = []  # what was written since the last of the `parts`
        self.parts: list[Any] = []

    def tree(self, root: object, scope: Scope, lead: str = "", depth: int = 0) -> None:
        """Write a node that stands at this depth, and all that is inside it.

        For an element whose old text `tags` can reuse, `parts` gets a tuple of the
        element, the scope and the lead.
        """
        texts = self.texts
        texts.clear()
        # For each open element: its later siblings, its end tag, and their scope and lead.
        stack: list[tuple[Iterator[object], str, Scope, str]] = []
        nodes, child_lead = iter((root,)), ""
        while True:
            for node in nodes:
                if type(node) is str:
                    texts.append(self._escaped(node))
                    continue
                if not isinstance(node, BaseElement):
                    texts.append(self.escape(_as_text(node)))
                    continue
                if depth + len(stack) >= MAX_DEPTH:
                    raise too_deep()
                if child_lead:
                    texts.append(child_lead)
                own_lead = child_lead if stack else lead
                below = self._start(node, scope, own_lead)
                if below is None:
                    continue
                element: BaseElement = node
                closing, next_lead = self.closing, ""
                if own_lead and not (
                    element._layout.has_text or keeps_space(element, below, self.tags)
                ):
                    closing, next_lead = own_lead + closing, own_lead + self.indent
                stack.append((nodes, closing, scope, child_lead))
                nodes, scope, child_lead = iter(below), inside(self.inner), next_lead
                break
            else:
                if not stack:
                    self._flush()
                    return
                nodes, closing, scope, child_lead = stack.pop()
                texts.append(closing)

    def _escaped(self, text: str) -> str:
        return text if needs_no_escaping(text) else self.escape(text)

    def _flush(self) -> None:
        self.parts.append("".join(self.texts))
        self.texts.clear()

    def _start(
        self, element: BaseElement, scope: Scope, lead: str
    ) -> Sequence[object] | None:
        """Write a start tag, and return the content. Returns None if it wrote all the element.

        It leaves the `closing` tag and the `inner` scope for the caller.
        """
        texts, layout, tags = self.texts, element._layout, self.tags
        if (
            tags.reuses_text
            and (element._content is not None or element._origin.expanded is not None)
            and tags.can_reuse_text(element)
        ):
            self._flush()
            self.parts.append((element, scope, lead))
            return None
        if tags.add_simple(element, scope, texts):
            self.closing, self.inner = layout.closing, scope
            below = layout.nodes(element)
        else:
            tag, self.closing, self.inner = tags.start(element, scope)
            texts.append(tag)
            below = content(element)
        if (count := len(below)) == 0:
            texts.append("/>")
            return None
        texts.append(">")
        if count == 1 and type(text := below[0]) is str:
            texts.append(self._escaped(text))
            texts.append(self.closing)
            return None
        return below


def keeps_space(element: BaseElement, nodes: Sequence[object], tags: Tags) -> bool:
    """Whether white space between these children would change what an element says."""
    for node in nodes:
        if type(node) is str:
            return True
    stated = xml_space(element)
    if stated is None and tags.defaults:  # of the document's own DOCTYPE
        stated = tags.defaults.get(element.xml_name, {}).get("xml:space")
    return stated == "preserve"


def _as_text(node: object) -> str:
    """A node that is neither an element nor just a `str` may be of a subclass of `str`."""
    if not isinstance(node, str):
        raise not_a_node(node)
    return str.__str__(node)


def to_xml(root: BaseElement, indent: int | str | None = None) -> str:
    unit = " " * indent if isinstance(indent, int) else indent or ""
    if unit.strip(" \t"):
        raise XmlError(
            "indent must be a number of spaces, or a string of spaces or tabs"
        )
    out = Emitter(Tags(False), unit)
    out.tree(root, outermost(root._info.grammar), "" if indent is None else "\n")
    return "".join(out.parts)
