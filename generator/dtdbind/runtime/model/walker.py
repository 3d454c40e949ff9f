"""The one walk over a tree. It does not recurse. This module is compiled too."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..base.limits import MAX_DEPTH
from .shapes import Shape


def descend(
    root: Any, classes: Any, ancestors: list[Any], content: Any, refusal: Any
) -> Iterator[Any]:
    """Each instance of `classes` at or below `root`, with `ancestors` kept up to date for it.

    None stands for every element, and `str` for text. Children are listed as their
    parent is passed, so the caller may remove them. `content` lists an irregular
    element's, and `refusal` gives the error for what is no node, or else for too many levels.
    """
    stack: list[Any] = []
    nodes = iter((root,))
    wants_text = classes is str
    shape: Shape
    while True:
        for node in nodes:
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
            if classes is None or isinstance(node, classes):
                yield node
            if node._extra is not None:
                below = content(node)
            elif shape.branches or (wants_text and shape.has_text):
                below = shape.nodes(node)
            else:
                continue
            if below:
                if len(stack) + 1 >= MAX_DEPTH and has_element(below):
                    raise refusal()
                stack.append(nodes)
                ancestors.append(node)
                nodes = iter([*below])
                break
        else:
            if not stack:
                return
            nodes = stack.pop()
            ancestors.pop()


def has_element(nodes: Any) -> bool:
    return not all(isinstance(node, str) for node in nodes)
