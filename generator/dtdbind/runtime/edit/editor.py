"""Replacing, inserting, wrapping and unwrapping the nodes of one document."""

from __future__ import annotations

from collections.abc import Sequence, Set
from typing import TypeAlias, cast

from ..base.errors import XmlError
from ..element import Element
from ..keys.index import Index, ParentSlot, built_elements
from ..model.element_info import Node
from ..model.extra import Order
from ..model.slots import BaseElement
from ..model.tree import content
from ..save import lines
from ..save.content import ContentMarkup, markup_of, read_pieces
from ..save.nodes import CommentOrInstruction
from ..save.original import Original
from ..save.output import literally
from ..save.text import Piece, Text, is_spelt_as
from ..xml.expanded_source import ExpandedSource
from .fields import Window, choose_fields, end_of_field, name_of, undeclared_in
from .siblings import Siblings
from .splicing import Splice, Where, around, whole
from .storing import narrowed, store

Target: TypeAlias = BaseElement | CommentOrInstruction

_MOST_WALKS = 16  # over the whole tree, to see whether a new node is in it


class Editor:
    """Edits the tree of `index`, which was read from `source` unless it is new."""

    def __init__(self, index: Index, source: ExpandedSource | None) -> None:
        self.index = index
        self.source = source
        self.retagged: list[tuple[BaseElement, BaseElement]] = []
        """Old elements with the new ones, which stand for them in an included file."""
        self._siblings = Siblings()
        self._originals: dict[ExpandedSource, Original] = {}
        self._owners: dict[int, BaseElement] = {}  # hints, by the id of a comment
        self._walks = 0

    def original(self, source: ExpandedSource) -> Original:
        if source not in self._originals:
            self._originals[source] = Original(self.index.root._info.binding, source)
        return self._originals[source]

    def sibling(self, element: object, step: int) -> Node | None:
        if (slot := self.index.locate(element)) is None:
            return None
        node = next((e.node for e in self._siblings.beside(slot, step) if e.node), None)
        if isinstance(node, str):
            return cast("Element", slot.parent)._checked_text(node)
        return node

    def markup(self, element: BaseElement) -> ContentMarkup:
        """All of an element's content as it is written, up to date with its fields."""
        markup, source = markup_of(element), element._origin.expanded
        if markup is None and source is not None:
            original = self.original(source)
            old = original.old_self(element)
            span = original.tag_end(old), original.end_tag(old)[0]
            pieces = read_pieces(original, old, original.children(old), span)
            # With the live children in place of their old selves, `update` has less to do.
            live = {c._at: c for c in content(element) if original.holds(c)}
            pieces = [live.get(p._at, p) if original.holds(p) else p for p in pieces]
            markup = ContentMarkup(pieces, source, original.file_of(old).newline)
        elif markup is None:
            newline = self.source.source.newline if self.source else b"\n"
            markup = ContentMarkup([Text()], self.source, newline)
        markup.update(element._info, content(element))
        return markup

    def attach(self, element: BaseElement, markup: ContentMarkup) -> ContentMarkup:
        """Leave its markup on an element, for later edits and for the save."""
        element.extra._markup = markup
        self._note_comments(element, markup.pieces)
        return markup

    def nodes(self, element: BaseElement) -> list[Target | str]:
        markup = self.markup(element)
        if any(isinstance(piece, CommentOrInstruction) for piece in markup.pieces):
            self.attach(element, markup)  # so that the same objects are given each time
        nodes = (p.value if isinstance(p, Text) else p for p in markup.pieces)
        return [node for node in nodes if node]

    def replace(self, node: Target, new: Sequence[Target | str], where: Where) -> None:
        """Put new nodes before, after or instead of one. Those already in the tree move."""
        given = [each for each in new if not isinstance(each, str)]
        only_comments = len(given) == len(new)
        for each in [node, *given]:
            self.check(each)
            only_comments &= isinstance(each, CommentOrInstruction)
        staying = [*given, node] if where != "instead" else given
        if len({id(each) for each in staying}) < len(staying):
            raise XmlError("a node cannot stand in two places; pass a copy")
        if moving := self._moving(node, given, where):
            # Whatever can be refused is tried before anything is changed.
            splice = self._splice_at(node)
            pieces = splice.pieces_with(node, new, where)
            splice.fields_for(pieces, frozenset(), {*map(id, moving)})
            parent = splice.window.parent
            leaving = {id(each) for each in moving if self._parent(each) is parent}
            for each in moving:
                splice = self._splice_at(each)
                pieces = splice.pieces_with(each, [], "instead")
                splice.fields_for(pieces, frozenset(), leaving)
            for each in moving:
                splice = self._splice_at(each, isinstance(each, CommentOrInstruction))
                pieces = splice.pieces_with(each, [], "instead")
                self.apply(splice, pieces, frozenset(), leaving)
        splice = self._splice_at(node, only_comments)
        self.apply(splice, splice.pieces_with(node, new, where))

    def unwrap(self, element: BaseElement) -> None:
        self.check(element, elements_only=True)
        splice, inner = self._splice_at(element), self.markup(element)
        markup = splice.markup
        markup.source = markup.source or inner.source
        pieces = inner.converted(splice.window.parent._info, markup.source)
        if splice.is_laid_out(pieces):
            pieces = lines.outdented(pieces, markup.pieces[markup.index(element) - 1])
        if is_spelt_as(pieces, b""):  # it is empty, so its line goes too
            pieces = splice.pieces_with(element, [], "instead")
        else:
            pieces = splice.pieces_with(element, pieces, "instead", adds_lines=False)
        self.apply(splice, pieces, undeclared_in(element))
        if markup_of(element) is not None:  # the parent has taken its comments
            element.extra._markup = inner.copy()

    def wrap(self, element: BaseElement, wrapper: BaseElement) -> None:
        self.check(element, elements_only=True)
        self.check(wrapper, elements_only=True)
        if self._is_within(wrapper, self._parent_if_any(wrapper), element):
            raise XmlError(f"this {name_of(element)} cannot go inside itself")
        if id(element) in map(id, built_elements(wrapper)):
            self.replace(element, [wrapper], "instead")
            return
        window = end_of_field(wrapper, element)
        order = choose_fields(window, [element])
        self.replace(element, [wrapper], "instead")
        self._store(window, order)

    def swap(self, element: BaseElement, new: BaseElement) -> None:
        """Like `replace`, for an element that has just been made from the old one."""
        splice = self._splice_at(element)
        self.apply(splice, splice.pieces_with(element, [new], "instead"))
        self.retagged.append((element, new))

    def apply(
        self,
        splice: Splice,
        pieces: list[Piece],
        undeclared: Set[str] = frozenset(),
        leaving: Set[int] = frozenset(),
    ) -> None:
        """Give a run of content new pieces, or raise and change nothing."""
        if splice.changes_fields:
            self._store(splice.window, splice.fields_for(pieces, undeclared, leaving))
        splice.markup.splice(splice.start, splice.stop, pieces)
        self._note_comments(splice.window.parent, pieces)

    def _store(self, window: Window, order: Order) -> None:
        window, order = narrowed(window, order)
        stored = store(window, order, self._siblings)
        for slot in window.inside:
            self.index.forget(slot.node)
        for slot in stored:
            if isinstance(slot.node, BaseElement):
                self.index.note(slot)

    def check(self, node: object, elements_only: bool = False) -> None:
        """Raise for what cannot be a node of this document."""
        if isinstance(node, BaseElement):
            if node._info.binding is not self.index.root._info.binding:
                raise TypeError(f"this {name_of(node)} is of another package")
        elif elements_only or not isinstance(node, CommentOrInstruction):
            others = "" if elements_only else ", a comment or an instruction"
            raise TypeError(f"expected an element{others}, not {type(node).__name__}")
        elif self.source and not self._hinted_owner(node):
            # It cannot hold character references, and may end up in any of the files.
            included = {a.source for a in self.source.parts if a.form != "text"}
            for source in [self.source.source, *included]:
                literally(node._markup, source)  # raises if not encodable

    def _moving(self, node: Target, given: list[Target], where: Where) -> list[Target]:
        """The new nodes that have to be taken from elsewhere in the tree."""
        moving = []
        for each in given:
            parent = None if each is node else self._parent_if_any(each)
            if parent is None and each is not self.index.root:
                continue
            if self._is_within(node, self._parent(node), each):
                raise XmlError("an element cannot go inside itself; pass a copy")
            # What is inside a node that is replaced leaves the tree with it.
            if not (where == "instead" and self._is_within(each, parent, node)):
                moving.append(each)
        return moving

    def _is_within(
        self, node: Target, parent: BaseElement | None, outer: Target
    ) -> bool:
        """Whether a node, which has this parent or none, is `outer` or lies inside it."""
        above = [parent, *self.index.ancestors(parent)] if parent else []
        return id(outer) in map(id, [node, *above])

    def _slot(self, element: BaseElement) -> ParentSlot:
        if (slot := self.index.locate(element)) is None:
            raise XmlError("the root has no parent to edit; assign another to .root")
        return slot

    def _parent(self, node: Target) -> BaseElement:
        if isinstance(node, BaseElement):
            return self._slot(node).parent
        if self._hinted_owner(node) is None:
            for element in built_elements(self.index.root):
                if markup := markup_of(element):
                    self._note_comments(element, markup.pieces)
        if (owner := self._hinted_owner(node)) is None:
            raise XmlError(f"{node!r} is not in the document; take it from .nodes()")
        return owner

    def _parent_if_any(self, node: Target) -> BaseElement | None:
        """The parent of a new node, if that is in the tree already.

        Only a walk can show that it is nowhere. To keep loops linear, there are few of those.
        """
        if isinstance(node, CommentOrInstruction):
            return self._hinted_owner(node)
        slot = self.index.hinted_slot(node)
        if slot is None and self._walks < _MOST_WALKS:
            self._walks += 1
            if id(node) in map(id, built_elements(self.index.root, node._info.cls)):
                slot = self.index.slot(node)
        return slot.parent if slot else None

    def _note_comments(self, parent: BaseElement, pieces: Sequence[Piece]) -> None:
        for piece in pieces:
            if isinstance(piece, CommentOrInstruction):
                self._owners[id(piece)] = parent

    def _hinted_owner(self, comment: CommentOrInstruction) -> BaseElement | None:
        owner = self._owners.get(id(comment))
        if owner and (markup := markup_of(owner)) and id(comment) in markup.ids:
            return owner if self.index.has(owner) else None
        return None

    def _splice_at(self, node: Target, only_comments: bool = False) -> Splice:
        """Open the content around a node for an edit."""
        slot = self._slot(node) if isinstance(node, BaseElement) else None
        parent = self._parent(node) if slot is None else slot.parent
        markup = markup_of(parent) or self.attach(parent, self.markup(parent))
        if only_comments and (at := markup.index(node)) >= 0:
            return Splice(Window(parent, None, [], None), markup, at - 1, at + 2, False)
        if slot is None and (child := markup.child_near(node)):
            slot = self.index.hinted_slot(child)
        if slot is not None and slot.parent is parent:
            return around(slot, markup, self._siblings)
        return whole(parent, markup)
