"""A document as it was loaded, and the quick pass of a save over all that is still the same.

Each *live* element is compared with its *old* self, which is built again from the tape.
Content that is still unbuilt cannot have been edited, and is not looked at.
"""

from __future__ import annotations

import re
from typing import NamedTuple, TypeGuard

from ..base.memo import Memo
from ..model.element_info import Binding
from ..model.indentation import lead
from ..model.slots import BaseElement
from ..model.tree import content
from ..read.reading import Rereader
from ..xml.expanded_source import MARK_TARGET, ExpandedSource, Span
from ..xml.includes import with_entities_expanded
from ..xml.markup import ATTRIBUTE, TAG_NAME
from ..xml.namespaces import Scope, declarations_in, outermost
from ..xml.source import Source
from ..xml.spans import matched, spans_of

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
        self._rereader = Rereader(binding, expanded)
        self.whole = with_entities_expanded(binding.grammar, expanded)
        self.text = self.whole.text
        self._old_selves = Memo(self._rereader.element)
        self.element = self._old_selves.__getitem__
        """An element as it was loaded, by its number."""
        self._spans = spans_of(binding.grammar, expanded)
        piece = self._spans.piece
        self._declaring = set(piece.tape.declaring)
        self._has_hidden_declarations = bool(
            piece.translator or self.grammar.foreign_namespaces
        )
        self._scopes = {0: outermost(binding.grammar)}
        self._scope_everywhere: Scope | None = None  # if only the root declares any
        if self._declaring <= {0} and not (
            self._has_hidden_declarations or self.whole.parts
        ):
            self._scope_everywhere = self._scopes[0].within(self._declarations(1))

    @property
    def root(self) -> BaseElement:
        return self._old_selves[1]

    def holds(self, element: object) -> TypeGuard[BaseElement]:
        """Whether this is an element that was read from this source, or a copy of one."""
        return (
            isinstance(element, BaseElement)
            and element._origin.expanded is self.expanded
        )

    def old_self(self, element: BaseElement) -> BaseElement:
        """An element that was read from this source, as it was then."""
        return self._old_selves[element._number]

    def start(self, element: BaseElement) -> int:
        return self._spans.start(element._number)

    def children(self, element: BaseElement) -> list[BaseElement]:
        return [node for node in content(element) if not isinstance(node, str)]

    def name(self, element: BaseElement) -> bytes:
        return matched(TAG_NAME, self.text, self.start(element))[1]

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

    def file_of(self, element: BaseElement) -> Source:
        return self.whole.file_at(self.start(element))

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
        whole = self.whole
        opening = (
            self._spans.openings.get(whole.start_of(number)) if whole.parts else None
        )
        kind = whole.parts[int(opening[2])].kind if opening else None
        return kind in ("document", "target")

    @property
    def has_own_prefixes(self) -> bool:
        """False only if each namespace is declared as the DTD declares it."""
        is_translated = self._rereader.piece.translator is not None
        return is_translated or self.whole.doctype.may_hide_markup

    def declarations(self, element: BaseElement) -> dict[str, str]:
        """The namespaces that an element's own tag declares, by prefix.

        One that the DTD gives the element counts as declared.
        """
        return self._declarations(element._number)

    def _declarations(self, number: int) -> dict[str, str]:
        piece, index = self._rereader.piece, self._rereader.index_of(number)
        if index not in self._declaring and not self._has_hidden_declarations:
            return {}
        name = matched(TAG_NAME, self.text, self.whole.start_of(number))[1]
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
        return self._within(self.scope_around(element), element._number)

    def _within(self, outer: Scope, number: int) -> Scope:
        name = matched(TAG_NAME, self.text, self.whole.start_of(number))[1]
        return outer.within(self._declarations(number), name.decode())

    def scope_around(self, element: BaseElement) -> Scope:
        if element._number == 1 or self.is_document(element):
            return self._scopes[0]
        if self._scope_everywhere is not None:
            return self._scope_everywhere
        parents = self._rereader.piece.outline.parents
        chain = [parents[element._number]]
        while chain[-1] not in self._scopes:
            chain.append(parents[chain[-1]])
        scope = self._scopes[chain.pop()]
        for number in reversed(chain):
            outer = self._scopes[0] if self._is_document(number) else scope
            scope = self._scopes[number] = self._within(outer, number)
        return scope


Pair = tuple[BaseElement, BaseElement]


def first_change(pairs: list[Pair], at: int) -> int:
    """The index of the next element, with its old self, about which something may be new.

    The children of those that it passes are added to `pairs`.
    """
    while at < len(pairs):
        live, old = pairs[at]
        if not has_same_tag(live, old):
            break
        children = children_to_compare(live, old)
        if children is None:
            break
        pairs.extend(children)
        at += 1
    return at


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
        if child._number != was._number or child._layout is not layout:
            return None
        if not (layout.name or child.xml_name == was.xml_name):
            return None
        if (
            (layout.has_child_fields and child._unbuilt is None)
            or child._extra is not None
            or child._content is not None
            or was._extra is not None
            or has_new_tag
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
