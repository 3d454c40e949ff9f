"""From edited objects to the least change of the text that they were read from.

Nothing marks an edit. The text is read again, and each element is compared with
its old self. Steps that need a nested element's markup yield the step that makes
it to `_run`, so that depth costs no stack.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Generator
from typing import Any, NamedTuple, TypeAlias, TypeVar

from ..base.compiled import compiled
from ..base.syntax import escape_text
from ..grammar.rules import is_harmless
from ..model.element_info import BaseElement, Binding, Node
from ..model.tree import content, elements, iterate
from ..write.tags import Tags, emitter
from ..xml.doctype import EffectiveDoctype
from ..xml.expanded_source import MARK_TARGET, ExpandedSource
from ..xml.lines import LINE_END
from ..xml.namespaces import Scope, outermost
from . import differ, lines
from .alignment import Hunk, align
from .attributes import changed_attributes, tag_edits
from .edits import Edit, applied, localised, unmarked
from .layout import Layout, indent_of
from .namespace_fixup import declarations_for
from .original import Original
from .text_edits import ELEMENT, text_edits

T = TypeVar("T")
Step: TypeAlias = Generator[Any, Any, T]

_suspects, _has_same_tag = compiled(differ.suspects), compiled(differ.has_same_tag)
_first_change = compiled(differ.first_change)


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
    return result  # type: ignore[no-any-return]


class _Host(NamedTuple):
    """The text into which markup goes. That text may itself be on its way elsewhere."""

    original: Original | None
    doctype: EffectiveDoctype
    newline: bytes


class _ReusingTags(Tags):
    """Leaves to the splicer each element that has its old text."""

    def __init__(self, doctype: EffectiveDoctype) -> None:
        super().__init__(True, doctype.defaults, reuses_text=True)
        self._originals: dict[ExpandedSource, Original] = {}

    def original(self, binding: Binding, expanded: ExpandedSource) -> Original:
        if expanded not in self._originals:
            self._originals[expanded] = Original(binding, expanded)
        return self._originals[expanded]

    def old_self(self, element: BaseElement) -> tuple[BaseElement, Original]:
        assert element._origin.expanded is not None
        original = self.original(element._info.binding, element._origin.expanded)
        return original.members[element._at - 1], original

    def has_text(self, element: BaseElement) -> bool:
        return self.old_self(element)[0].xml_name == element.xml_name


class Splicer:
    """One save of a document that was read from `expanded`, or of a new one in `doctype`."""

    def __init__(
        self,
        binding: Binding,
        expanded: ExpandedSource | None,
        doctype: EffectiveDoctype,
    ) -> None:
        self._tags = _ReusingTags(doctype)
        self._doctype = doctype
        self._scope = outermost(binding.grammar)
        self.original = self._tags.original(binding, expanded) if expanded else None
        self.harmless = True
        """Whether the edits met so far are certain to have brought no problem."""
        self.changed: list[BaseElement] = []
        """The elements with new values or content."""
        self._root: BaseElement | None = None
        self._indent: bytes | None = None

    def edits(self, root: BaseElement) -> list[Edit]:
        """The edits to the original's text that make it read as `root`."""
        original, self._root = self.original, root
        assert original is not None
        if (
            original.holds(root)
            and root._at == 1
            and root.xml_name == original.root.xml_name
        ):
            return _run(self._changes(root, original.root, original))
        return [Edit(*original.span(original.root), self.markup(root))]

    def markup(self, root: BaseElement) -> bytes:
        self.harmless, self._root = False, root
        newline = self.original.expanded.source.newline if self.original else b"\n"
        host = _Host(self.original, self._doctype, newline)
        return _run(self._markup(root, self._scope, newline, host))

    def _unit(self) -> bytes:
        """One level of indentation. Only a change of shape asks, so the tree is checked here."""
        if self._indent is None:
            assert self._root is not None
            deque(elements(self._root), 0)  # raises for a ring, or too many levels
            self._indent = indent_of(self.original)
        return self._indent

    def _markup(
        self, node: Node, scope: Scope, lead: bytes, host: _Host
    ) -> Step[bytes]:
        """A node's markup for a new place, where `lead` begins the line or is empty."""
        out = emitter(self._tags, self._unit().decode(), host.newline.decode())
        out.tree(node, scope, lead.decode())
        pieces = []
        for part in out.parts:
            if isinstance(part, str):
                pieces.append(part.encode())
            else:
                pieces.append(
                    (yield self._moved(part[0], part[1], part[2].encode(), host))
                )
        return b"".join(pieces)

    def _moved(
        self, live: BaseElement, scope: Scope, lead: bytes, host: _Host
    ) -> Step[bytes]:
        old, original = self._tags.old_self(live)
        is_at_home = original is host.original
        start, end = original.start(old), original.end_tag(old)[1]
        edits = yield from self._changes(live, old, original)
        markup = applied(original.text, edits, start, end)
        if not (is_at_home and original.is_document(old)):
            name_end = 1 + len(original.name(old))
            declarations = declarations_for(markup, old, original, scope, is_at_home)
            markup = markup[:name_end] + declarations + markup[name_end:]
        if is_at_home:
            # In prose, the white space around it in its part would become text.
            first, last = original.span(old, in_prose=not lead)
            markup = original.text[first:start] + markup + original.text[end:last]
        else:
            markup = localised(unmarked(markup), original.whole.doctype, host.doctype)
            markup = LINE_END.sub(host.newline, markup)
        was, now = lines.indentation(
            lines.lead(original.text, start)
        ), lines.indentation(lead)
        if (
            lead
            and was != now
            and MARK_TARGET.encode() not in markup
            and not _has_lines_of_text(live)
        ):
            markup = lines.reindented(markup, was, now)
        return markup

    def _is_alien(self, original: Original) -> bool:
        """Whether a tag from this text may say less here than it did there."""
        ours, theirs = self._doctype, original.whole.doctype
        return theirs.defaults != ours.defaults or (
            original is not self.original
            and (
                theirs.prolog.attribute_lists != ours.prolog.attribute_lists
                or bool(original.grammar.islands)
            )
        )

    def _changes(
        self, root: BaseElement, old_root: BaseElement, original: Original
    ) -> Step[list[Edit]]:
        """The edits within an element that keeps its old text."""
        edits: list[Edit] = []
        is_alien = self._is_alien(original)
        # Around each element: its scope, where edits to declarations have changed it.
        scopes: dict[int, Scope] = {}
        pairs, at = [(root, old_root)], 0
        while True:
            if not (is_alien or scopes):
                at = _first_change(pairs, at, content)
            if at == len(pairs):
                return edits
            live, old = pairs[at]
            at += 1
            scope = scopes.get(old._at) if scopes else None
            if is_alien or scope or not _has_same_tag(live, old):
                changes = changed_attributes(live, old)
                if changes or is_alien or scope:
                    found, scope = tag_edits(
                        live, old, changes, original, self._tags, scope, is_alien
                    )
                    edits += found
                    self.changed.append(live)
                    self.harmless &= all(
                        is_harmless(old._info, *change) and ":" not in change[0]
                        for change in changes.items()
                    )
            children = None if is_alien or scope else _suspects(live, old, content)
            if children is None:
                children, hunks = align(live, old, original)
                if hunks:
                    self.changed.append(live)
                    self.harmless &= _is_harmless_text(live)
                    edits += yield from self._content(old, hunks, original, scope)
            if scope:
                scopes.update((child._at, scope) for _, child in children)
            pairs += children

    def _content(
        self,
        parent: BaseElement,
        hunks: list[Hunk],
        original: Original,
        scope: Scope | None,
    ) -> Step[list[Edit]]:
        newline = original.whole.entry_at(original.start(parent)).source.newline
        host = _Host(original, original.whole.doctype, newline)
        has_elements = any(
            not isinstance(node, str) for hunk in hunks for node in hunk.new
        )
        layout = Layout(
            original, parent, hunks, newline, self._unit() if has_elements else b""
        )
        edits: list[Edit] = []
        for hunk in hunks:
            is_prose = layout.is_prose(hunk)
            lead = b"" if is_prose else layout.lead(hunk)
            fresh = []
            for node in hunk.new:
                if not isinstance(node, str):
                    scope = scope or original.scope_around(parent).within(
                        original.declarations(parent)
                    )
                    fresh.append(
                        (yield self._markup(node, scope, lead, host))
                        + layout.remarks(node)
                    )
            if is_prose:
                span, gone, prose = (
                    layout.span(hunk),
                    layout.gone(hunk),
                    _prose(hunk.new),
                )
                edits += text_edits(
                    original.text,
                    span,
                    gone,
                    prose,
                    fresh,
                    host.doctype.entities,
                    newline,
                )
            else:
                edits += layout.edits(hunk, fresh, lead)
        return layout.opened(edits)


def _prose(nodes: list[Node]) -> str:
    for node in nodes:
        if isinstance(node, str):
            escape_text(node)  # raises for a character that XML forbids
    return "".join(node if isinstance(node, str) else ELEMENT for node in nodes)


def _is_harmless_text(live: BaseElement) -> bool:
    kind = live._info
    if not kind.text_field or live._extra is not None:
        return False
    return kind.text.fits("".join(map(str, content(live))))


def _has_lines_of_text(root: BaseElement) -> bool:
    return any("\n" in text for text in iterate(root, str))
