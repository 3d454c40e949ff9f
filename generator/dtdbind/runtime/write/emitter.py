"""The one emitter: from elements to text. This module is compiled too.

It writes the usual element by itself, and asks `tags` about any other.
"""

from __future__ import annotations

from typing import Any

from ..base.limits import MAX_DEPTH
from ..model.shapes import Shape
from .text import Escaper


class Emitter:
    """Adds to `parts`. With `indent`, each child that may have a line of its own gets one."""

    def __init__(self, tags: Any, indent: str = "", newline: str = "\n") -> None:
        self.tags = tags
        self.indent = indent
        self.escaper = Escaper(tags.escaping(newline), newline == "\n")
        self.parts: list[Any] = []

    def tree(self, root: Any, scope: Any, lead: str = "", depth: Any = 0) -> None:
        """A node and all inside it, where `lead` begins the line or is empty.

        For an element that has its old text, `parts` gets a tuple of it, the
        scope and the lead, if `tags` says so.
        """
        tags, parts, escaper = self.tags, self.parts, self.escaper
        stack: list[Any] = []
        nodes = iter((root,))
        indented = ""  # what goes before each of `nodes`
        origin = needles = defaults = None
        is_old = False
        room = MAX_DEPTH - depth
        shape: Shape
        while True:
            for node in nodes:
                if type(node) is str:
                    parts.append(escaper.escape(node))
                    continue
                try:
                    shape = node._shape
                except AttributeError:
                    parts.append(escaper.escape(tags.text(node)))
                    continue
                if len(stack) >= room:
                    raise tags.refusal()
                if node._origin is not origin:
                    origin = node._origin
                    is_old, defaults, needles = tags.plans[origin, scope]
                if indented:
                    parts.append(indented)
                if is_old and tags.has_text(node):
                    parts.append((node, scope, indented if stack else lead))
                    continue
                extra = node._extra
                tag: Any
                try:
                    tag = shape.write(node)
                except (
                    ValueError,
                    TypeError,
                    AttributeError,
                ):  # a damaged or ill-typed value
                    tag = None
                else:
                    if defaults:
                        tag = _with_defaults(tag, shape, defaults)
                    if extra is not None:
                        tag = tags.with_extra(tag, node)
                    if (
                        needles is not None
                        and tag is not None
                        and _has_any(tag, needles[shape])
                    ):
                        tag = None
                inner, closing = scope, shape.closing
                if tag is None:
                    tag, closing, inner = tags.start(node, scope)
                    below = tags.content(node)
                elif extra is not None:
                    below = tags.content(node)
                elif shape.is_empty and shape.name:
                    parts.append(tag)
                    parts.append("/>")
                    continue
                else:
                    below = shape.nodes(node)
                parts.append(tag)
                if not below:
                    parts.append("/>")
                    continue
                parts.append(">")
                if not shape.branches and extra is None:
                    parts.append(escaper.escape(below[0]))
                    parts.append(closing)
                    continue
                own = indented if stack else lead
                if own and not (shape.has_text or tags.keeps_space(tag, below)):
                    stack.append((nodes, own + closing, scope, indented))
                    indented = own + self.indent
                else:
                    stack.append((nodes, closing, scope, indented))
                    indented = ""
                if inner is not scope or len(stack) == 1:
                    scope = inner.within({})
                    origin = None
                nodes = iter(below)
                break
            else:
                if not stack:
                    return
                nodes, closing, inner, indented = stack.pop()
                parts.append(closing)
                if inner is not scope:
                    scope = inner
                    origin = None


def _with_defaults(tag: str, shape: Shape, names: Any) -> str:
    """A tag with these attributes, which the generated writer leaves out at their default."""
    markups = shape.kind.defaults
    for name in names:
        start, markup = markups.get(name) or ("", "")
        if start not in tag:
            tag += markup
    return tag


def _has_any(tag: str, needles: Any) -> bool:
    for needle in needles:  # noqa: SIM110
        if needle in tag:
            return True
    return False
