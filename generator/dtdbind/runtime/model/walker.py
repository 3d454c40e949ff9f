"""The one walk over a tree. It does not recurse. This module is compiled too."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..base.limits import MAX_DEPTH
from .shapes import Count, Shape

_LEAVE: Any = object()  # on the stack, below an element's children
# Below all, so that the list does not keep shrinking and growing.
_FLOOR = [_LEAVE] * 24


def descend(
    root: Any, classes: Any, ancestors: Any, content: Any, refusal: Any
) -> Iterator[Any]:
    """Each instance of `classes` at or below `root`, with any list of `ancestors` kept true.

    None stands for every element, and `str` for text. Children are listed as their
    parent is passed, so the caller may remove them. `content` lists an irregular
    element's, and `refusal` gives the error for what is no node, or else for too many levels.
    """
    leave = _LEAVE
    stack: list[Any] = [*_FLOOR, root]
    depth: Count = 0
    wants_text: bool = classes is str
    shape: Shape
    while True:
        node = stack.pop()
        if node is leave:
            if not depth:
                return
            depth -= 1
            if ancestors is not None:
                ancestors.pop()
            continue
        if type(node) is str:
            if wants_text:
                yield node
            continue
        try:
            shape = node._shape
        except AttributeError:
            if not isinstance(node, str):
                raise refusal(node) from None
            if wants_text:
                yield node
            continue
        if depth == MAX_DEPTH:
            raise refusal()
        if classes is None or (not wants_text and issubclass(type(node), classes)):
            yield node
        if node._extra is not None:
            stack.append(leave)
            stack.extend(reversed(content(node)))
        elif shape.branches:
            stack.append(leave)
            shape.push(node, stack)
        else:
            if wants_text and shape.has_text:
                yield from shape.nodes(node)
            continue
        depth += 1
        if ancestors is not None:
            ancestors.append(node)
