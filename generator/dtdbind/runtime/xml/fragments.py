"""The pieces of text that a document of several files is joined from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ..base.errors import Position, XmlError, error_at
from .doctype import EffectiveDoctype
from .expanded_source import Form, Span
from .references import Node
from .source import Source


@dataclass(eq=False)
class XmlDocument:
    """The main file, or one that an xi:include names: each has its own DOCTYPE."""

    source: Source
    location: str
    doctype: EffectiveDoctype


class Fragment(NamedTuple):
    """A span of a `text`, with the `nodes` found in it."""

    form: Form
    document: XmlDocument
    source: Source
    text: bytes
    span: Span
    nodes: list[Node]
    fixed_at: int | None = None
    """Set if `text` is not that of `source`: the offset there that all positions name."""
    namespaces: tuple[tuple[str, str], ...] = ()
    """Declarations in tags around the span, which its elements must take along."""

    def position(self, offset: int) -> Position:
        return self.source.position(offset if self.fixed_at is None else self.fixed_at)

    def error(self, offset: int, message: str) -> XmlError:
        return error_at(self.position(offset), message)

    def only(self, element: Node, form: Form) -> Fragment:
        span, namespaces = (element.start, element.end), element.context.namespaces
        return self._replace(form=form, span=span, namespaces=namespaces)
