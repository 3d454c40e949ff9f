"""The quick pass of a save, over all that has not changed. This module is compiled too."""

from __future__ import annotations

from typing import Any

from ..model.shapes import Count, Shape


def first_change(pairs: list[Any], at: Count, content: Any) -> Count:
    """The index of the next element, with its old self, about which something may be new.

    The children of those that it passes are added to `pairs`. Most of a save is spent here.
    """
    while at < len(pairs):
        live, old = pairs[at]
        if not has_same_tag(live, old):
            break
        children = suspects(live, old, content)
        if children is None:
            break
        pairs.extend(children)
        at += 1
    return at


def suspects(live: Any, old: Any, content: Any) -> list[tuple[Any, Any]] | None:
    """The children that need a closer look, with their old selves.

    None if a child came, went or moved, or text changed.
    """
    shape: Shape = old._shape
    is_regular = live._extra is None and old._extra is None and live._shape is shape
    now = shape.nodes(live) if is_regular else content(live)
    then = shape.nodes(old) if is_regular else content(old)
    if len(now) != len(then):
        return None
    found = []
    origin: Any = None
    expanded = old._origin.expanded
    try:
        for child, was in zip(now, then):  # noqa: B905
            if type(was) is str:
                if child != was:
                    return None
                continue
            if child._origin is not origin:
                origin = child._origin
                if origin.expanded is not expanded:
                    return None
            shape = was._shape
            if child._at != was._at or child._shape is not shape:
                return None
            if not (shape.name or child.xml_name == was.xml_name):
                return None
            if (
                shape.branches
                or child._extra is not None
                or was._extra is not None
                or origin.forced
                or not shape.same(child, was)
                or not (shape.is_empty or shape.nodes(child) == shape.nodes(was))
            ):
                found.append((child, was))
    except AttributeError:  # something other than an element has taken one's place
        return None
    return found


def has_same_tag(live: Any, old: Any) -> bool:
    """True only if nothing about the start tag has changed. False means: look closer."""
    if live._origin.forced or live._shape is not old._shape:
        return False
    ours, theirs = live._extra, old._extra
    if (ours is not None or theirs is not None) and (
        ours is None
        or theirs is None
        or ours._markup is not None  # its comments or spelling may have been edited
        or ours._invalid
        or theirs._invalid
        or ours.attributes != theirs.attributes
    ):
        return False
    shape: Shape = old._shape
    return shape.same(live, old)
