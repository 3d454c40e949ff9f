"""The one emitter: from elements to text. This module is compiled too.

It writes the usual element by itself, and asks `tags` about any other.
"""

from __future__ import annotations

from typing import Any

from ..base.limits import MAX_DEPTH
from ..model.shapes import Shape
from .text import Sink


class Emitter:
    """Adds to `parts`. With `indent`, each child that may have a line of its own gets one."""

    def __init__(self, tags: Any, indent: str = "", newline: str = "\n") -> None:
        self.tags = tags
        self.indent = indent
        self.sink = Sink(tags.escaping(newline), newline == "\n")
        self.parts: list[Any] = []

    def tree(self, root: Any, scope: Any, lead: str = "", depth: Any = 0) -> None:
        """A node and all inside it, where `lead` begins the line or is empty.

        For an element that has its old text, `parts` gets a tuple of it, the
        scope and the lead, if `tags` says so.
        """
        tags, sink = self.tags, self.sink
        sink.open(self.parts)
        stack: list[Any] = []
        nodes = iter((root,))
        indented = ""  # what goes before each of `nodes`
        origin = needles = defaults = None
        is_old = is_plain = False
        room = MAX_DEPTH - depth
        if room < 1 and not isinstance(root, str):
            raise tags.refusal()
        shape: Shape
        while True:
            for node in nodes:
                if type(node) is str:
                    sink.add(sink.escape(node))
                    continue
                try:
                    shape = node._shape
                except AttributeError:
                    sink.add(sink.escape(tags.text(node)))
                    continue
                if node._origin is not origin:
                    origin = node._origin
                    is_old, defaults, needles = tags.plans[origin, scope]
                    is_plain = not defaults and needles is None
                if indented:
                    sink.add(indented)
                extra = node._extra
                if (is_old or extra is not None) and tags.has_text(node):
                    sink.flush()
                    self.parts.append((node, scope, indented if stack else lead))
                    continue
                tag: Any
                try:
                    tag = shape.write(node)
                except (ValueError, TypeError, AttributeError):
                    tag = None  # a damaged or ill-typed value
                if not (is_plain and extra is None) and tag is not None:
                    if defaults:
                        tag = _with_defaults(tag, shape, defaults)
                    if extra is not None:
                        tag = tags.with_extra(tag, node)
                    if needles is not None and tag and _has_any(tag, needles[shape]):
                        tag = None
                if tag is None:
                    tag, closing, inner = tags.start(node, scope)
                    below = tags.content(node)
                elif extra is not None:
                    inner, closing, below = scope, shape.closing, tags.content(node)
                elif shape.is_empty and shape.name:
                    sink.add(tag)
                    sink.add("/>")
                    continue
                else:
                    inner, closing, below = scope, shape.closing, shape.nodes(node)
                sink.add(tag)
                count = len(below)
                if not count:
                    sink.add("/>")
                    continue
                sink.add(">")
                if count == 1 and extra is None and type(below[0]) is str:
                    sink.add(sink.escape(below[0]))
                    sink.add(closing)
                    continue
                level = len(stack)
                if level + 1 >= room and not all(map(_is_text, below)):
                    raise tags.refusal()
                own = indented if level else lead
                if own and not (shape.has_text or keeps_space(tag, below)):
                    stack.append((nodes, own + closing, scope, indented))
                    indented = own + self.indent
                else:
                    stack.append((nodes, closing, scope, indented))
                    indented = ""
                if inner is not scope or not level:
                    scope = inner.within({})
                    origin = None
                nodes = iter(below)
                break
            else:
                if not stack:
                    sink.flush()
                    return
                nodes, closing, inner, indented = stack.pop()
                sink.add(closing)
                if inner is not scope:
                    scope = inner
                    origin = None


def keeps_space(tag: str, nodes: Any) -> bool:
    """Whether white space between these children would change what an element says."""
    for node in nodes:
        if type(node) is str:
            return True
    return ' xml:space="preserve"' in tag


def _is_text(node: object) -> bool:
    return isinstance(node, str)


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
