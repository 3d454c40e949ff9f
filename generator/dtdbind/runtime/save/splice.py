"""From edited objects to the least change of the text that they were read from.

Nothing marks an edit. The source is read again, and each element is compared
with its old self. Steps that need a nested element's markup yield the step that
makes it to `_run`, so that depth costs no stack.
"""

from __future__ import annotations

import re
from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar

from ..base.errors import too_deep
from ..base.limits import MAX_DEPTH
from ..base.syntax import escape_text
from ..element import Element, Node
from ..grammar.rules import is_harmless
from ..model.tree import content, elements, not_a_node
from ..write.emitter import attribute_markup
from ..xml.namespaces import declaration_of
from ..xml.prolog import Prolog
from ..xml.source import Source
from . import lines
from .alignment import Stretch, align, has_same_tag, suspects_in
from .layout import Layout, indent_of
from .original import Edit, Original, applied
from .prose import ELEMENT, text_edits
from .tags import Scope, changed_attributes, new_tag, tag_edits

T = TypeVar("T")
Step: TypeAlias = Generator[Any, Any, T]

_LINE_END = re.compile(rb"\r\n?|\n")


def _run(step: Step[T]) -> T:
    stack: list[Step[Any]] = [step]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as done:
            stack.pop()
            result = done.value
        if len(stack) > MAX_DEPTH + 1:
            raise too_deep()
    return result  # type: ignore[no-any-return]


class Splicer:
    """One save of a document that was read from `source`, or of a new one."""

    def __init__(self, source: Source | None) -> None:
        self._originals: dict[Source, Original] = {}
        self.original = self._original_of(source) if source else None
        self._prolog = source.prolog if source else Prolog()
        self._newline = source.newline if source else b"\n"
        self._indent = indent_of(self.original)
        self.harmless = True
        """Whether the edits met so far are certain to have brought no problem."""

    def edits(self, root: Element) -> list[Edit]:
        """The edits to the source that make it read as `root`."""
        original = self.original
        assert original is not None
        if root._source is original.source and root._at == original.root._at:
            return _run(self._changes(root, original.root, original))
        return [Edit(*original.span(original.root), self.markup(root))]

    def markup(self, root: Element) -> bytes:
        self.harmless = False
        return _run(self._markup(root, {}, self._newline))

    def _original_of(self, source: Source) -> Original:
        if source not in self._originals:
            self._originals[source] = Original(source)
        return self._originals[source]

    def _markup(self, node: Node, scope: Scope, lead: bytes) -> Step[bytes]:
        """A node's markup for a new place, where `lead` begins the line or is empty."""
        if isinstance(node, str):
            return escape_text(node).encode().replace(b"\n", self._newline)
        if not hasattr(node, "_kind"):
            raise not_a_node(node)
        if node._source is not None:
            original = self._original_of(node._source)
            old = original.by_place.get(node._at)
            if old is not None and old.xml_name == node.xml_name:
                return (yield from self._moved(node, old, original, scope, lead))
        name, tag, scope = new_tag(node, scope, self._prolog)
        if not (nodes := content(node)):
            return f"{tag}/>".encode()
        if node._kind.has_text or any(isinstance(child, str) for child in nodes):
            lead = b""
        inner = lead and lead + self._indent
        parts = [f"{tag}>".encode()]
        for child in nodes:
            parts += [inner, (yield self._markup(child, scope, inner))]
        return b"".join([*parts, lead, f"</{name}>".encode()])

    def _moved(
        self, live: Element, old: Element, original: Original, scope: Scope, lead: bytes
    ) -> Step[bytes]:
        start, end = original.span(old)
        edits = yield from self._changes(live, old, original)
        markup = applied(original.text, edits, start, end)
        name_end, own = 1 + len(original.name(old)), original.declarations(old)
        for prefix, uri in original.scope_around(old).items():
            used = not prefix or f"{prefix}:".encode() in markup
            if used and prefix not in own and scope.get(prefix) != uri:
                declaration = attribute_markup(declaration_of(prefix), uri).encode()
                markup = markup[:name_end] + declaration + markup[name_end:]
        if original is not self.original:
            markup = _LINE_END.sub(self._newline, markup)
        was, now = lines.indentation(
            lines.lead(original.text, start)
        ), lines.indentation(lead)
        if lead and was != now and not _has_lines_of_text(live):
            markup = lines.reindented(markup, was, now)
        return markup

    def _changes(
        self, root: Element, old_root: Element, original: Original
    ) -> Step[list[Edit]]:
        """The edits within an element that keeps its old text."""
        edits: list[Edit] = []
        alien = not self._prolog.declares_same(original.source.prolog)
        for live, old in (pairs := [(root, old_root)]):
            if alien or not has_same_tag(live, old):
                edits += tag_edits(live, old, original, self._prolog)
                changes = changed_attributes(live, old).items()
                self.harmless &= all(
                    is_harmless(old._kind, *change) for change in changes
                )
            suspects = (
                None
                if alien or original.has_markup_entities
                else suspects_in(live, old)
            )
            if suspects is None:
                suspects, stretches = align(live, old, original)
                if stretches := [
                    s for s in stretches if alien or not s.is_unchanged(original)
                ]:
                    self.harmless &= _is_harmless_text(live)
                    edits += yield from self._content(old, stretches, original, alien)
            pairs += suspects
        return edits

    def _content(
        self, parent: Element, stretches: list[Stretch], original: Original, alien: bool
    ) -> Step[list[Edit]]:
        layout = Layout(original, parent, stretches, self._newline, self._indent)
        scope = original.scope_inside(parent)
        edits: list[Edit] = []
        for stretch in stretches:
            is_prose = layout.is_prose(stretch)
            lead = b"" if is_prose else layout.lead(stretch)
            fresh = []
            for node in stretch.new:
                if not isinstance(node, str):
                    fresh.append(
                        (yield self._markup(node, scope, lead)) + layout.remarks(node)
                    )
            if is_prose:
                entities = {} if alien else original.entities
                span, gone = layout.span(stretch), layout.gone(stretch)
                prose = _prose(stretch.new)
                edits += text_edits(
                    original.text, span, gone, prose, fresh, entities, self._newline
                )
            else:
                edits += layout.edits(stretch, fresh, lead)
        return layout.opened(edits)


def _prose(nodes: list[Node]) -> str:
    for node in nodes:
        if isinstance(node, str):
            escape_text(node)  # raises for a character that XML forbids
    return "".join(node if isinstance(node, str) else ELEMENT for node in nodes)


def _is_harmless_text(live: Element) -> bool:
    kind = live._kind
    if not kind.text_field or live._extra is not None:
        return False
    return kind.text.fits("".join(map(str, content(live))))


def _has_lines_of_text(root: Element) -> bool:
    nodes = (node for element in elements(root) for node in content(element))
    return any(isinstance(node, str) and "\n" in node for node in nodes)
