"""Replacing, inserting, wrapping and unwrapping the nodes of one document.

Each edit makes all its checks before its first change.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any, Literal, TypeAlias
from weakref import ref

from ..base.errors import XmlError
from ..base.syntax import SPACE, UNRESOLVED
from ..model.child_list import index_of
from ..model.comments import CommentOrInstruction, bring_comments
from ..model.extra import declared_class
from ..model.field_changes import (
    copy_content,
    current_content,
    editable,
    ordered_content,
)
from ..model.nodes import EXTRA, Content, Node, index_near
from ..model.parents import is_within, parent_within, parents_of
from ..model.slots import BaseElement
from ..model.source_nodes import plain_text_of
from ..model.spelling import spelt
from ..model.splice import Change, merge, swap
from ..model.tree import checked_content, joined
from ..save.encoding import literally
from ..xml.expanded_source import ExpandedSource
from .fitting import (
    assign_text,
    check_order,
    check_text,
    choose_fields,
    field_for,
    mark_unreadable,
    name_of,
    outdent,
    text_in,
    transferred,
    undeclared_content,
    undeclared_in,
)
from .retag import can_share_text, check_class, content_for, with_same_attributes

Anchor: TypeAlias = BaseElement | CommentOrInstruction
Where: TypeAlias = Literal["before", "after", "instead"]


class Place:
    """Where a child, comment or instruction is: its parent, and its position among the nodes."""

    def __init__(self, parent: BaseElement, content: Content, position: int) -> None:
        self.parent = parent
        self.content = content
        self.position = position
        self.node: Node = content.nodes[position]


class Editor:
    """Edits the tree of `root`, which was read from `source` unless it is new."""

    def __init__(self, root: BaseElement, source: ExpandedSource | None) -> None:
        self.root = root
        self.source = source

    def parent(self, element: object) -> BaseElement | None:
        """None for the root. Raises for an element that is not in the tree."""
        if not isinstance(element, BaseElement):
            raise TypeError(f"expected an element, not {type(element).__name__}")
        parent = parent_within(element, self.root)
        if parent is None and element is not self.root:
            raise XmlError(f"this {name_of(element)} is not in the document")
        return parent

    def ancestor(self, element: object, kind: Any) -> BaseElement | None:
        self.root._info.binding.check_classes([kind])
        above = self.parent(element)
        while above is not None and not isinstance(above, kind):
            above = parent_within(above, self.root)
        return above

    def sibling(self, element: object, step: int) -> Any:
        """The next element or text, or with a `step` of -1 the previous one."""
        parent = self.parent(element)
        if parent is None:
            return None
        content = ordered_content(parent)
        if parent._info.text_field:
            checked_content(parent)
        nodes, at = content.nodes, content.position(element) + step
        while 0 <= at < len(nodes):
            node: Node = nodes[at]
            if node.field and node.item:
                return node.item
            at += step
        return None

    def nodes(self, element: BaseElement) -> list[Anchor | str]:
        content = current_content(element)
        if link_comments(element, content.nodes):
            element._content = content  # so that the same objects are given each time
        return joined([node.value for node in content.nodes[:-1]])

    def replace(self, node: Anchor, given: Sequence[Any], where: Where) -> None:
        """Put new nodes before, after or instead of one. Those already in the tree move."""
        self._check_given(node, given, where)
        place, is_instead = self._place(node), where == "instead"
        is_element = isinstance(node, BaseElement)
        is_one_for_one = is_instead and is_element and len(given) == 1
        if is_one_for_one and _can_swap(place.parent, given[0]):
            swap(place.parent, place.content, place.position, given[0])
            return
        new = _nodes_for(place, given)
        stays = not is_instead or index_near(new, node, [0, 0]) >= 0
        moving = self._moving(place, new, stays)
        leaving = [each.node for each in moving if each.parent is place.parent]
        if is_instead:
            leaving.append(place.node)
        position = place.position + (where == "after")
        is_regular = place.parent._extra is None
        undeclared = () if is_regular else undeclared_in([place.node, *leaving])
        _check_arrival(place, position, new, leaving, undeclared)
        if moving:
            _check_departures(moving, place.parent)
            for each in moving:
                _remove(_place_in(each.parent, each.node))
            place = _place_in(place.parent, node)

        change, at = Change(place.parent, place.content), place.position
        if where == "before":
            change.insert_above(at, new)
        elif where == "after":
            change.insert_below(at, new)
        elif stays:
            index = index_near(new, node, [0, 0])
            change.insert_above(at, new[:index])
            change.replace(at, new[index:])
        else:
            change.replace(at, new, None if new else node)
        if is_element and _are_elements(new):
            change.commit()  # no text is joined or parted
        else:
            commit(change, new)

    def remove(self, element: object) -> None:
        """Unlike `replace`, this takes out even a required child."""
        if self.parent(element) is None:
            raise XmlError("the root cannot be removed; assign another to .root")
        _remove(self._place(element))

    def unwrap(self, element: BaseElement) -> None:
        self.check(element, elements_only=True)
        place = self._place(element)
        if place.content.owners and id(element) in place.content.owners:
            bring_comments(place.content)  # they stay with its content
            place = self._place(element)
        parent, at = place.parent, place.position
        is_running_text = parent._layout.is_mixed and element._layout.is_mixed
        if is_running_text and place.content.is_all(parent._layout.field_for_text):
            text = plain_text_of(element, place.content)
            if text is not None:
                text.space = place.node.space
                merge(parent, place.content, at, text)
                return
        inner = current_content(element)
        undeclared = undeclared_content(element, inner)
        new = transferred(inner, element, parent, place.content)
        _check_arrival(place, at, new, [place.node], undeclared)
        if element._content is not None:  # the parent takes its comments
            element._content = copy_content(element)

        change, following = Change(parent, place.content), place.content.nodes[at + 1]
        if change.has_lines(at, at + 1, new):
            outdent(new, place.node)
        end_tag = new.pop()
        following.space = end_tag.space + following.space
        if new:
            first = new[0]
            first.space = place.node.space + first.space
            change.put(at, at + 1, new)
        else:
            change.remove(at)
        commit(change, new)

    def wrap(self, element: BaseElement, wrapper: BaseElement) -> None:
        self.check(element, elements_only=True)
        self.check(wrapper, elements_only=True)
        if is_within(wrapper, element):
            raise XmlError(f"this {name_of(element)} cannot go inside itself")
        if is_within(element, wrapper):
            self.replace(element, [wrapper], "instead")
            return
        node = Node(element)
        choose_fields(wrapper, [node], [], ())
        self.replace(element, [wrapper], "instead")
        field = wrapper._layout.content_fields[node.field]
        count = len(field.items(wrapper))
        field.change(wrapper, count, count, [element], False)

    def retag(self, element: BaseElement, cls: type[BaseElement]) -> BaseElement:
        self.check(element, elements_only=True)
        check_class(element, cls)
        if isinstance(element, cls) and declared_class(element) is cls:
            self.parent(element)  # raises if it is not in the document
            return element
        new = with_same_attributes(element, cls)
        if can_share_text(new, element):
            self._substitute(element, new)
            new._unbuilt, new._tape_index = element._unbuilt, element._tape_index
        else:
            content, nodes = content_for(new, element)
            self._substitute(element, new)
            if element._content is not None:  # the new element takes its comments
                element._content = copy_content(element)
            new._content = content
            change = Change(new, content)
            change.put(0, 0, nodes)
            commit(change, nodes)
        # It stands for the old element in the source, so that its tags keep their spelling.
        new._origin, new._number = element._origin, element._number
        return new

    def _substitute(self, old: BaseElement, new: BaseElement) -> None:
        """Replace a child by its retagged self. A save finds its place by the number they share."""
        parent = self.parent(old)
        if parent is not None and parent._content is None and _can_swap(parent, new):
            field = parent._layout.content_fields[parent._layout.field_for_text]
            if (at := index_of(field.items(parent), old)) >= 0:
                field.store(parent, at, at + 1, [new])
                return
        self.replace(old, [new], "instead")

    def check(self, node: object, elements_only: bool = False) -> None:
        """Raise for what cannot be a node of this document."""
        if isinstance(node, BaseElement):
            if node._info.binding is not self.root._info.binding:
                raise TypeError(f"this {name_of(node)} is of another package")
        elif elements_only or not isinstance(node, CommentOrInstruction):
            others = "" if elements_only else ", a comment or an instruction"
            raise TypeError(f"expected an element{others}, not {type(node).__name__}")
        elif self.source and not self._parents_in_tree(node):
            # It cannot hold character references, and may end up in any of the files.
            included = {a.source for a in self.source.parts if a.kind != "text"}
            for source in [self.source.source, *included]:
                literally(node._markup, source)  # raises if not encodable

    def _check_given(self, node: Anchor, given: Sequence[object], where: Where) -> None:
        self.check(node)
        seen = set() if where == "instead" else {id(node)}
        for each in given:
            if not isinstance(each, str):
                self.check(each)
                if id(each) in seen:
                    raise XmlError("a node cannot stand in two places; pass a copy")
                seen.add(id(each))

    def _moving(self, place: Place, new: list[Node], stays: bool) -> list[Place]:
        """The places in the tree from which new nodes have to be taken."""
        moving, replaced = [], place.node.value
        for node in new:
            value = node.value
            if isinstance(value, str):
                continue
            if isinstance(value, BaseElement) and is_within(place.parent, value):
                raise XmlError("an element cannot go inside itself; pass a copy")
            for parent in self._parents_in_tree(value):
                # What is inside a node that is replaced leaves the tree with it.
                if stays or not (
                    isinstance(replaced, BaseElement) and is_within(parent, replaced)
                ):
                    moving += [
                        each
                        for each in _places_in(parent, value)
                        if each.node is not place.node
                    ]
        return moving

    def _parents_in_tree(self, node: Any) -> list[BaseElement]:
        """Each parent in the tree that holds a child, a comment or an instruction."""
        if node._parent is None:
            return []
        if isinstance(node, BaseElement):
            parents = list({id(each): each for each in parents_of(node)}.values())
        else:
            parent = node._parent()  # it may since have been taken out
            content = parent and parent._content
            parents = [parent] if content and content.position(node) >= 0 else []
        return [parent for parent in parents if is_within(parent, self.root)]

    def _place(self, node: Any) -> Place:
        if isinstance(node, BaseElement):
            parent = self.parent(node)
            if parent is None:
                raise XmlError(
                    "the root has no parent to edit; assign another to .root"
                )
            return _place_in(parent, node)
        for parent in self._parents_in_tree(node):
            bring_comments(editable(parent))
            return _place_in(parent, node)
        raise XmlError(f"{node!r} is not in the document; take it from .nodes()")


def _place_in(parent: BaseElement, target: object) -> Place:
    content = editable(parent)
    position = content.position(target)
    if position < 0:
        raise XmlError(
            f"this node is not in its {name_of(parent)}; use the list's methods"
        )
    return Place(parent, content, position)


def _places_in(parent: BaseElement, value: Any) -> list[Place]:
    """All the places of a node in a parent. A program may have put it in a list twice."""
    if type(value._parent) is not list:
        return [_place_in(parent, value)]
    content = editable(parent)
    nodes = enumerate(content.nodes)
    return [Place(parent, content, at) for at, node in nodes if node.value is value]


def _nodes_for(place: Place, given: Sequence[Anchor | str]) -> list[Node]:
    """Where there can be no text, new white space is left to the layout."""
    space, nodes = "" if place.parent._layout.has_text else SPACE, []
    for each in given:
        if not isinstance(each, str):
            nodes.append(Node(each))
        elif each.strip(space):
            nodes.append(Node(str(each), "", spelt(each, place.content.newline)))
    return nodes


def _can_swap(parent: BaseElement, new: Any) -> bool:
    """Whether a new element can simply take the place of any child, as in running text."""
    return (
        parent._layout.is_mixed
        and parent._extra is None
        and isinstance(new, BaseElement)
        and new._parent is None
        and not is_within(parent, new)
        and field_for(parent, new, [], [], ()) != EXTRA
    )


def _are_elements(nodes: list[Node]) -> bool:
    """Whether there are nodes, and all of them are elements."""
    for node in nodes:
        if not isinstance(node.value, BaseElement):
            return False
    return bool(nodes)


def _check_arrival(
    place: Place,
    position: int,
    new: list[Node],
    leaving: list[Node],
    undeclared: Container[str],
) -> None:
    parent, nodes = place.parent, place.content.nodes
    choose_fields(parent, new, leaving, undeclared)
    check_order(parent, place.content, position, new, leaving)
    if not parent._layout.has_plain_text and text_in(new):
        text = text_in(nodes[:position] + new + nodes[position:])
        check_text(parent, parent._info.text_field, parent._info.text, text)


def _check_departures(moving: list[Place], target: BaseElement) -> None:
    """Refuse to take a required child from another parent."""
    leaving: dict[int, list[Place]] = {}
    for place in moving:
        if place.parent is not target:
            leaving.setdefault(id(place.parent), []).append(place)
    for places in leaving.values():
        choose_fields(places[0].parent, [], [place.node for place in places], ())


def _remove(place: Place) -> None:
    change = Change(place.parent, place.content)
    change.replace(place.position, [], place.node.value)
    commit(change, [])


def commit(change: Change, new: list[Node]) -> None:
    """Make a change, and bring the parent's text and the links of its comments up to date."""
    parent, text = change.parent, text_in(new)
    layout = parent._layout
    change.commit(True, layout.has_text or parent._extra is not None or bool(text))
    link_comments(parent, new)
    if text and layout.text_field:
        text = text_in(change.content.nodes)
        assign_text(parent, layout.text_field, parent._info.text, text)
    elif UNRESOLVED in text and layout.field_for_text != EXTRA:
        mark_unreadable(parent, layout.field_for_text, text)


def link_comments(parent: BaseElement, nodes: list[Node]) -> bool:
    """Note the parent of each comment and instruction. Says whether there are any."""
    found = False
    for node in nodes:
        if not (node.value is None or isinstance(node.value, (str, BaseElement))):
            vars(node.value)["_parent"], found = ref(parent), True
    return found
