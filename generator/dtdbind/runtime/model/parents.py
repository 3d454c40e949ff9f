"""Looking up an element's parent.

A child has a weak link to its parent, so a tree has no cycles, and an element that is
kept does not keep its ancestors. As with any Python list, a program may put one element
in several places. Its `_parent` is then a list, with a link for each place.
"""

from __future__ import annotations

from gc import is_tracked
from typing import Any

from ..base.errors import XmlError, too_deep
from ..base.limits import MAX_DEPTH
from .nodes import Content
from .slots import BaseElement, weak_link


class RemovalCount:
    def __init__(self) -> None:
        self.count = 0


REMOVALS = RemovalCount()
"""How often a child has left a parent, in any tree. While it stays the same, none has."""

KEY_INDEXES: dict[int, Any] = {}
"""Each `KeyIndex`, by the id of its root."""


def link(child: BaseElement, parent: BaseElement) -> None:
    """Note that a field of `parent` has gained `child`."""
    links = child._parent
    if type(links) is list:
        if len(links).bit_count() == 1:  # each time that the list has doubled
            links[:] = [each for each in links if each() is not None]
        links.append(weak_link(parent))
    elif links is None or links() is None:
        child._parent = weak_link(parent)
    else:
        child._parent = [links, weak_link(parent)]
    if KEY_INDEXES:
        report_keys(child)


def unlink(child: BaseElement, parent: BaseElement) -> None:
    """Note that a field of `parent` has lost `child`."""
    removals: RemovalCount = REMOVALS
    removals.count += 1
    links = child._parent
    if type(links) is list:
        for at in range(len(links) - 1, -1, -1):
            if links[at]() is parent:
                del links[at]
                break
        if len(links) < 2:
            child._parent = links[0] if links else None
    elif links is not None and links() is parent:
        child._parent = None


def parents_of(child: BaseElement) -> list[BaseElement]:
    """The parent for each place in which an element stands, the latest first."""
    links = child._parent
    if links is None:
        return []
    found = [each() for each in reversed(links)] if type(links) is list else [links()]
    return [parent for parent in found if parent is not None]


def with_all_above(element: BaseElement) -> list[BaseElement]:
    """An element, and each that has it somewhere inside."""
    found, seen = [element], {id(element)}
    for each in found:
        for parent in parents_of(each):
            if id(parent) not in seen:
                seen.add(id(parent))
                found.append(parent)
    return found


def is_within(element: BaseElement, outer: BaseElement) -> bool:
    """Whether an element is `outer`, or lies somewhere inside it."""
    for _ in range(MAX_DEPTH + 1):
        if element is outer:
            return True
        links = element._parent
        if type(links) is list:
            return id(outer) in map(id, with_all_above(element))
        parent = None if links is None else links()
        if parent is None:
            return False
        element = parent
    raise too_deep()


def parent_within(element: BaseElement, root: BaseElement) -> BaseElement | None:
    """An element's parent in the tree of `root`. None for the root, and outside that tree."""
    if element is not root:
        for parent in parents_of(element):
            if is_within(parent, root):
                return parent
    return None


def report_keys(element: BaseElement) -> None:
    """Tell the index of each tree around an element that there may be new keys in it."""
    for each in with_all_above(element):
        index = KEY_INDEXES.get(id(each))
        if index is not None:
            index.note(element)


def hide_nodes(element: BaseElement, content: Content) -> None:
    """If an element is hidden from the collector, hide its list of nodes too."""
    for part in [content, content.nodes, *content.nodes]:
        element._layout.untrack(element, part)


def show_to_collector(parent: BaseElement, child: BaseElement) -> None:
    """Call this when an element gains a child, through which a cycle may now run.

    What is hidden from the collector holds only plain values and other hidden elements.
    So either the child is hidden too, or the parent and its ancestors are shown.
    """
    if is_tracked(parent):
        return
    if is_tracked(child) and _is_plain_leaf(child):
        parent._layout.untrack(parent, child)
        parent._layout.untrack(parent, child._layout.nodes(child))
    elif is_tracked(child) or _may_be_within(parent, child):
        hidden = [parent]
        for each in hidden:
            if each._layout.track(each):
                hidden += parents_of(each)


def _may_be_within(element: BaseElement, outer: BaseElement) -> bool:
    try:
        return is_within(element, outer)
    except XmlError:  # the tree is too deep, but an edit must not stop halfway
        return True


def _is_plain_leaf(element: BaseElement) -> bool:
    """Whether it is of a generated class, with running text and no children."""
    layout, info = element._layout, element._info
    if not (type(element) is info.cls and info.binding.has_plain_values):
        return False
    if element._extra is not None or element._content is not None:
        return False
    if not layout.is_mixed:
        return False
    return not [item for item in layout.nodes(element) if type(item) is not str]
