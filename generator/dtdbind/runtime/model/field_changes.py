"""From a change to a field, such as an `append` or an assignment, to a change of the nodes."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from copy import copy
from typing import Any

from .alignment import recut, replacements, staying
from .comments import bring_comments
from .extra import field_text
from .nodes import EXTRA, Content, Node, ordered
from .parents import hide_nodes, parents_of
from .slots import BaseElement
from .source_nodes import read_content
from .spelling import respelt
from .splice import Change


def identity(element: BaseElement) -> Hashable:
    """What an element shares with its copies, and with itself as it was loaded."""
    expanded = element._origin.expanded if element._number else None
    return id(element) if expanded is None else (expanded, element._number)


def nodes_of_fields(element: BaseElement) -> Content:
    """The nodes of an element whose fields simply follow one another."""
    info = element._info
    order: list[tuple[str, Any]] = []
    if info.text_field and (text := field_text(element, info.text_field, info.text)):
        order.append((info.text_field, text))
    for name, field in info.content_fields.items():
        order += [(name, item) for item in field.items(element)]
    return ordered(order)


def ordered_content(element: BaseElement) -> Content:
    """Nodes that give at least the order of the children. The element keeps them."""
    if element._content is None:
        element._content = nodes_of_fields(element)
    return element._content


def current_content(element: BaseElement) -> Content:
    """All of an element's nodes, with their markup if it has a source. It does not keep them."""
    content, source = element._content, element._origin.expanded
    is_unbuilt = element._unbuilt is not None
    if source is not None and (content is None or not content.has_markup):
        content = read_content(element, source)
    elif content is None:
        return nodes_of_fields(element)
    if not is_unbuilt:  # or else its fields cannot have changed
        follow_fields(element, content)
    if content.has_stray_comments:
        bring_comments(content)
    return content


def editable(element: BaseElement) -> Content:
    """Like `current_content`, but the element keeps them, and the next call is quick."""
    content = element._content
    if content is None or not content.has_markup or element._layout.text_field:
        content = element._content = current_content(element)
        content.has_markup = True
        hide_nodes(element, content)
    return content


def copy_content(
    element: BaseElement, convert: Callable[[Any], Any] = lambda child: child
) -> Content:
    """An element's nodes, with comments of their own, and `convert(child)` for each child."""
    old = element._content
    assert old is not None
    bring_comments(old)
    nodes = []
    for node in old.nodes:
        is_child = isinstance(node.value, BaseElement)
        nodes.append(node.copy(convert(node.value) if is_child else copy(node.value)))
    content = Content(nodes, old.source)
    content.newline, content.has_markup = old.newline, old.has_markup
    return content


def follow_fields(element: BaseElement, content: Content) -> None:
    """Take each field that differs from the nodes for one that was assigned.

    An element's text is a plain slot, and `heapq` or `list.append(x, ...)` can change a
    list behind its back.
    """
    if element._layout.text_field:
        _follow_text(element, content)
    for field in element._layout.content_fields.values():
        items = field.items(element)
        if not content.has_items(field.name, items):
            field.check(element, list(items))
            count = len(content.members(field.name))
            _FieldChange(element, content, field.name).run(0, count, list(items), False)


def replace_items(
    element: BaseElement,
    field: str,
    start: int,
    stop: int,
    items: list[Any],
    is_first: bool,
) -> None:
    """Replace a range of a field's items. `is_first` tells `insert(0, x)` from `append(x)`."""
    content = editable(element)
    held = element._info.content_fields[field].items(element)
    if len(held) != len(content.members(field)):
        follow_fields(element, content)
    _FieldChange(element, content, field, is_first).run(start, stop, items, True)


def _follow_text(element: BaseElement, content: Content) -> None:
    """Where undeclared children interrupt the text, they stay beside the words that remain."""
    info, field = element._info, element._info.text_field
    members, nodes = content.members(field), content.nodes
    old = [node.item for node in members]
    was, text = "".join(old), field_text(element, field, info.text) or ""
    if text == was or (
        info.text.fits(was) and text == info.text.format(info.text.parse(was))
    ):
        return
    held = [node for node in nodes if node.field]
    if not old:
        items = [text]
    elif held[-1].field == EXTRA and text.startswith(was):
        items = [*old, text[len(was) :]]
    elif held[0].field == EXTRA and text.endswith(was):
        items = [text[: -len(was)], *old]
    else:
        items = recut(old, text) if len(old) > 1 else [text]
    _FieldChange(element, content, field).run(0, len(old), items, False)


class _FieldChange:
    """One change to the items of one field."""

    def __init__(
        self, parent: BaseElement, content: Content, field: str, is_first: bool = False
    ) -> None:
        self.parent, self.content, self.field = parent, content, field
        self.is_first = is_first
        self.members = content.members(field)
        self.change = Change(parent, content)
        self._arriving: dict[Hashable, BaseElement] = {}

    def run(self, start: int, stop: int, items: list[Any], updates_field: bool) -> None:
        if start == stop:
            self._insert(start, items)
        else:
            self._line_up(start, stop, items)
        self.change.commit(updates_field)

    def _line_up(self, start: int, stop: int, items: list[Any]) -> None:
        old = [node.item for node in self.members[start:stop]]
        for item in items:
            if isinstance(item, BaseElement):
                self._arriving[identity(item)] = item
        pairs = []
        if len(old) == len(items) and (len(old) == 1 or self._keeps_places(old, items)):
            pairs = [(at, at) for at in range(len(old)) if _is_same(old[at], items[at])]
        elif items:
            pairs = staying(old, items, identity)
        old_from = new_from = 0
        for old_at, new_at in [*pairs, (len(old), len(items))]:
            self._replace(start + old_from, start + old_at, items[new_from:new_at])
            if old_at < len(old) and not _is_same(old[old_at], items[new_at]):  # a copy
                self._replace_element(self.members[start + old_at], [items[new_at]])
            old_from, new_from = old_at + 1, new_at + 1

    def _keeps_places(self, old: list[Any], items: list[Any]) -> bool:
        """A new order of the same items leaves undeclared content and preserved space alone."""
        if self.field == self.parent._info.text_field:
            return True
        keeps_space = not (self.change.is_laid_out or self.parent._info.has_text)
        has_fixed_places = keeps_space or self.parent._extra is not None
        return has_fixed_places and sorted(map(id, old)) == sorted(map(id, items))

    def _replace(self, start: int, stop: int, items: list[Any]) -> None:
        """Replace some members, of which none stays as it is."""
        content, old = self.content, self.members[start:stop]
        if not old:
            self._insert(start, items)
            return
        if any(isinstance(node.item, str) for node in old):
            first, last = content.position(old[0]), self._end_of(old[-1])
            nodes = content.nodes[first:last]
            if all(node.field in ("", self.field) for node in nodes):
                self.change.put(first, last, respelt(nodes, items, self.field, content))
                return
        pairs = replacements([node.item for node in old], items) if items else []
        self._insert(start, items[: pairs[0][1]] if pairs else [])
        ends = [new_at for _, new_at in pairs[1:]] + [len(items)]
        new = {a: items[b:end] for (a, b), end in zip(pairs, ends, strict=False)}
        for at, node in enumerate(old):
            if isinstance(node.item, str):
                self._replace(start + at, start + at + 1, new.get(at, []))
            else:
                self._replace_element(node, new.get(at, []))

    def _replace_element(self, node: Node, items: list[Any]) -> None:
        """Its comments go with it, or with its copy, unless a newcomer simply takes its place."""
        at = self.content.position(node)
        owner = self._arriving.get(identity(node.item))
        # Halfway through a swap, one of the two elements is in both places.
        is_swap = self._times_held(node.item) > 1 or (
            bool(items) and self._times_held(items[0]) > 0
        )
        if items and owner is items[0]:
            owner = None
        elif is_swap or not items:
            owner = owner or node.item
        if is_swap and self.content.owners:
            self.content.has_stray_comments = True
        self.change.replace(at, [Node(item, self.field) for item in items], owner)

    def _times_held(self, item: object) -> int:
        if not isinstance(item, BaseElement):
            return 0
        return sum([parent is self.parent for parent in parents_of(item)])

    def _end_of(self, member: Node) -> int:
        """The position after an item. A text takes in the comments that follow it."""
        nodes, end = self.content.nodes, self.content.position(member) + 1
        if isinstance(member.item, str):
            while not nodes[end].field and nodes[end].value is not None:
                end += 1
        return end

    def _insert(self, index: int, items: list[Any]) -> None:
        """New items go beside their neighbour in the list, or at an end of mixed content."""
        if not items:
            return
        members, nodes, change = self.members, self.content.nodes, self.change
        new = [Node(item, self.field) for item in items]
        is_mixed = self.field != EXTRA and self.parent._info.has_text
        if is_mixed and index == 0 and (members or self.is_first):
            change.insert_below(-1, new)
        elif (is_mixed and index == len(members)) or (
            self.field == EXTRA and not members
        ):
            change.insert_below(len(nodes) - 2, new)
        elif index < len(members) and self._goes_with_next(index, items):
            change.insert_above(self.content.position(members[index]), new)
        elif members:
            change.insert_below(self._end_of(members[index - 1]) - 1, new)
        else:
            self._insert_into_empty_field(new)

    def _goes_with_next(self, index: int, items: list[Any]) -> bool:
        """Whether new items belong just above the next, rather than below the last.

        That matters where a comment or a blank line lies between the two.
        """
        if index == 0 or not self.change.is_laid_out:
            return index == 0
        around = self.members[index - 1].item, items[-1], self.members[index].item
        before, name, after = [getattr(item, "xml_name", "") for item in around]
        return bool(before != name == after)

    def _insert_into_empty_field(self, new: list[Node]) -> None:
        """They go after the last child of an earlier field, or else before the first child."""
        content, fields = self.content, list(self.parent._info.content_fields)
        earlier = [content.members(name) for name in fields[: fields.index(self.field)]]
        ends = [content.position(members[-1]) for members in earlier if members]
        first = next((at for at, node in enumerate(content.nodes) if node.field), -1)
        if ends:
            self.change.insert_below(max(ends), new)
        elif first >= 0:
            self.change.insert_above(first, new)
        else:
            self.change.insert_below(len(content.nodes) - 2, new)


def _is_same(old: object, new: object) -> bool:
    return old is new or (isinstance(old, str) and old == new)
