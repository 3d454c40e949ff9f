"""The quick pass of a save, over all that has not changed.

It compares each *live* element with its *old* self, which is built again from the tape.
Content that is still unbuilt cannot have been edited, and is not looked at.
"""

from __future__ import annotations

from ..model.slots import BaseElement
from ..model.tree import content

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
        if child._at != was._at or child._layout is not layout:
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
