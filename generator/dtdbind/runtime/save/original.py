"""A document as it was loaded, and the quick pass of a save over all that is still the same.

Each *live* element is compared with its *old* self, which is built again from the tape.
Content that is still unbuilt cannot have been edited, and is not looked at.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ..base.syntax import prefix_of
from ..model.element_info import Binding, ElementInfo
from ..model.indentation import lead
from ..model.slots import BaseElement
from ..model.tree import content
from ..read.drift import Placement, table_of
from ..read.reading import builder_for, read
from ..write.tags import namespace_of
from ..xml.expanded_source import MARK_TARGET, ExpandedSource, Span
from ..xml.markup import ATTRIBUTE
from ..xml.namespaces import Scope, declarations_in, outermost
from ..xml.spans import spans_of
from ..xml.tape import NAMESPACES
from ..xml.translator import NAMESPACES_BY_TEXT

_PART = re.compile(
    rb"<\?%b (\d+)\?>.*?<\?%b /\1\?>" % ((MARK_TARGET.encode(),) * 2), re.DOTALL
)


class WrittenAttribute(NamedTuple):
    name: str
    span: Span  # with the space before it
    value: Span
    quote: str


class Original:
    """`whole` is the source with each entity that holds elements written out, and `text`
    is its text. The methods that give offsets in it take an element's `old_self`.
    """

    def __init__(self, binding: Binding, expanded: ExpandedSource) -> None:
        self.expanded = expanded
        self.grammar = binding.grammar
        self._spans = spans_of(binding.grammar, expanded)
        piece = self._spans.piece
        if not piece.is_flagged:  # after the document was pickled
            read(binding, expanded)
        self._builder = builder_for(expanded, piece)
        self._placements = table_of(binding.unknown).placements
        self.whole, self.text = expanded.expansion or expanded, self._spans.text
        self._declaring = set(piece.tape.declaring)
        self._is_translated = piece.translator is not None
        self._has_hidden_declarations = self._is_translated or bool(
            self.grammar.foreign_namespaces
        )
        self._only_root_declares = self._declaring <= {0} and not (
            self._has_hidden_declarations or self.whole.parts
        )
        self._scopes: dict[int, Scope] = {}  # inside each element, by its number
        self._root: BaseElement | None = None
        self._last: BaseElement | None = None  # the last old self that was asked for

    @property
    def root(self) -> BaseElement:
        if self._root is None:
            self._root = self.element(1)
        return self._root

    def element(self, number: int) -> BaseElement:
        """An element as it was loaded, built anew and without its ancestors."""
        spans, tape, origin = self._spans, self._spans.tape, self._builder.origin
        outer = number if self._is_translated else 0
        while outer:
            before = spans.index(outer) - 1
            if before >= 0 and tape.kind(before) == NAMESPACES:
                origin = origin.within[tape.by_text(before, NAMESPACES_BY_TEXT)]
                break
            outer = spans.parent(outer)
        index = spans.index(number)
        placement: Placement = tape.by_name(index, self._placements)
        return self._builder.element(placement.table, index, origin, number)

    def holds(self, element: BaseElement) -> bool:
        """Whether this is an element that was read from this source, or a copy of one."""
        return element._origin.expanded is self.expanded

    def old_self(self, element: BaseElement) -> BaseElement:
        """An element that was read from this source, as it was then."""
        if self._last is None or self._last._number != element._number:
            self._last = self.element(element._number)
        return self._last

    def start(self, element: BaseElement) -> int:
        return self._spans.start(element._number)

    def is_child(self, element: BaseElement, parent: BaseElement) -> bool:
        """Whether an element was read from this source, as a child of that parent."""
        is_ours = self.holds(element)
        return is_ours and self._spans.parent(element._number) == parent._number

    def first_lead(self, element: BaseElement) -> bytes | None:
        """The `lead` of the first child that has one. None if there are no children."""
        spans, tape, found = self._spans, self._spans.tape, None
        number = element._number + 1
        end = element._number + tape.count(tape.end_of(element._tape_index))
        while number < end and not found:
            found = self.lead(self.element(number))
            number += tape.count(tape.end_of(spans.index(number)))
        return found

    def name(self, element: BaseElement) -> bytes:
        return self._spans.name(element._number)

    def has_attributes(self, element: BaseElement) -> bool:
        """False only if its tag has none, and declares no namespace by default."""
        after_name = self.text[self.start(element) + 1 + len(self.name(element))]
        return self._has_hidden_declarations or after_name not in b"/>"

    def attributes(self, element: BaseElement) -> list[WrittenAttribute]:
        found = []
        at = self.start(element) + 1 + len(self.name(element))
        while match := ATTRIBUTE.match(self.text, at):
            name, quote = match[1].decode(), match[2].decode()
            found.append(WrittenAttribute(name, match.span(), match.span(3), quote))
            at = match.end()
        return found

    def tag_end(self, element: BaseElement) -> int:
        return self._spans.tag_end(element._number)

    def is_empty_tag(self, element: BaseElement) -> bool:
        return self.text[self.tag_end(element) - 2] == ord("/")

    def end_tag(self, element: BaseElement) -> Span:
        """Where the end tag is. For `<a/>`, an empty span after it."""
        return self._spans.end_tag(element._number, element._tape_index)

    def span(self, element: BaseElement, in_text: bool = False) -> Span:
        return self._spans.span(element._number, element._tape_index, in_text)

    def lead(self, element: BaseElement) -> bytes:
        """The line break and indentation before an element, if it begins a line."""
        start = self.span(element)[0] if self.whole.parts else self.start(element)
        return lead(self.text, start)

    def newline(self, element: BaseElement) -> bytes:
        return self._spans.newline(element._number)

    def with_references(self, markup: bytes, span: Span) -> bytes:
        """The edited markup of a span, with a reference again for each entity that is intact."""
        if self.whole.folder is not None or not self.whole.parts:
            return markup
        intact = {
            found[0]: self.whole.parts[int(found[1])].reference
            for found in _PART.finditer(self.text, *span)
        }
        return _PART.sub(lambda found: intact.get(found[0], found[0]), markup)

    def is_document(self, element: BaseElement) -> bool:
        """Whether an element is the top of an included document, which inherits no prefix."""
        return self._is_document(element._number)

    def _is_document(self, number: int) -> bool:
        openings = self._spans.openings
        opening = openings.get(self._spans.start(number)) if openings else None
        kind = self.whole.parts[int(opening[2])].kind if opening else None
        return kind in ("document", "target")

    @property
    def has_own_prefixes(self) -> bool:
        """False only if each namespace is declared as the DTD declares it."""
        return self._is_translated or self.whole.doctype.may_hide_markup

    def declarations(self, element: BaseElement) -> dict[str, str]:
        """The namespaces that an element's own tag declares, by prefix.

        One that the DTD gives the element counts as declared.
        """
        return self._declarations(element._number)

    def _declarations(self, number: int) -> dict[str, str]:
        piece, index = self._spans.piece, self._spans.index(number)
        if index not in self._declaring and not self._has_hidden_declarations:
            return {}
        name = self._spans.name(number)
        implied = self.grammar.foreign_namespaces.get(name.decode())
        if piece.translator:
            tag = piece.translator.written.get(index, [])
        else:
            tag = piece.tape.attributes(index)
        written = (
            declarations_in(dict(zip(tag[::2], tag[1::2], strict=True))) if tag else {}
        )
        return written if implied is None else {"": implied} | written

    def scope_inside(self, element: BaseElement) -> Scope:
        return self._scope_inside(element._number)

    def scope_around(self, element: BaseElement) -> Scope:
        if element._number == 1 or self.is_document(element):
            return self._scope_inside(0)
        return self._scope_inside(self._spans.parent(element._number))

    def _scope_inside(self, number: int) -> Scope:
        """The number 0 gives the scope around the root."""
        if number and self._only_root_declares:
            number = 1
        if not self._scopes:
            self._scopes[0] = outermost(self.grammar)
        chain = []
        while number not in self._scopes:
            chain.append(number)
            number = self._spans.parent(number) if number > 1 else 0
        scope = self._scopes[number]
        for number in reversed(chain):
            outer = self._scopes[0] if self._is_document(number) else scope
            name = self._spans.name(number).decode()
            scope = outer.within(self._declarations(number), name)
            self._scopes[number] = scope
        return scope


def keeps_tags(live: BaseElement, old: BaseElement) -> bool:
    """Whether the old tags can be kept. If the name is new, the namespace must not be."""
    if live._layout is old._layout and old._layout.name:
        return True
    return _have_same_namespace(live._info, live.xml_name, old._info, old.xml_name)


@lru_cache(256)
def _have_same_namespace(
    new: ElementInfo, new_name: str, old: ElementInfo, old_name: str
) -> bool:
    scope, prefix = outermost(old.grammar), prefix_of(old_name)
    namespace = namespace_of(old, (), prefix, scope, True)
    return new_name == old_name or (
        prefix_of(new_name) == prefix
        and namespace_of(new, (), prefix, scope, True) == namespace
    )


Pair = tuple[BaseElement, BaseElement]


def is_unedited(live: BaseElement, old: BaseElement) -> bool:
    """True only if nothing about an element or inside it was edited. False means: look closer."""
    stack: list[Pair] = []
    while has_same_tag(live, old):
        children = children_to_compare(live, old)
        if children is None:
            break
        stack += children
        if not stack:
            return True
        live, old = stack.pop()
    return False


def children_to_compare(live: BaseElement, old: BaseElement) -> list[Pair] | None:
    """The children that need a closer look, with their old selves.

    None if the content has been edited, or if text changed.
    """
    if live._unbuilt is not None:
        return []
    if live._content is not None and live._content.has_markup:
        return None
    layout = old._layout
    is_regular = live._extra is None and old._extra is None and live._layout is layout
    now = layout.nodes(live) if is_regular else content(live)
    then = layout.nodes(old) if is_regular else content(old)
    if len(now) != len(then):
        return None
    found = []
    origin = old._origin
    expanded, has_new_tag = origin.expanded, False
    for at in range(len(then)):
        node, old_node = now[at], then[at]
        if isinstance(old_node, str):
            if node != old_node:
                return None
            continue
        if not isinstance(node, BaseElement):
            return None
        child, was = node, old_node
        if child._origin is not origin:
            origin = child._origin
            if origin.expanded is not expanded:
                return None
            has_new_tag = bool(origin.always_written or origin.has_dtd_names)
        layout = was._layout
        if child._number != was._number or not keeps_tags(child, was):
            return None
        if (
            (layout.has_child_fields and child._unbuilt is None)
            or child._extra is not None
            or child._content is not None
            or was._extra is not None
            or has_new_tag
            or child._layout is not layout
            or not layout.name
            or not layout.same(child, was)
            or not (
                layout.is_empty or layout.has_child_fields or _has_same_text(child, was)
            )
        ):
            found.append((child, was))
    return found


def _has_same_text(live: BaseElement, old: BaseElement) -> bool:
    return bool(old._layout.nodes(live) == old._layout.nodes(old))


def has_same_tag(live: BaseElement, old: BaseElement) -> bool:
    """True only if nothing about the start tag has changed. False means: look closer."""
    origin = live._origin
    if origin.always_written or origin.has_dtd_names or live._layout is not old._layout:
        return False
    ours, theirs = live._extra, old._extra
    if (ours is not None or theirs is not None) and (
        ours is None
        or theirs is None
        or ours._invalid
        or theirs._invalid
        or ours.attributes != theirs.attributes
    ):
        return False
    return old._layout.same(live, old)
