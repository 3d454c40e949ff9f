# cython: annotation_typing=True
"""The one walk over a tree. It does not recurse, and builds only what leads to a match."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..base.errors import XmlError, too_deep
from ..base.limits import MAX_DEPTH
from .parents import REMOVALS, Counter, is_within
from .slots import BaseElement

_LEAVE = object()  # on the stack, below an element's children
# Padding at the bottom of the stack, so that its list is seldom reallocated.
_FLOOR = [_LEAVE] * 24


def not_a_node(value: object) -> XmlError:
    found = type(value).__name__
    return XmlError(f"only elements and text can be content, found {found}")


class Walker:
    """Yields each instance of `classes` at or below `root`, in document order.

    None stands for every element, and `str` for text. `is_wanted` says by an element's
    name in a file whether it would be an instance; with None, everything is built.
    `content` lists the content of an element that has an `_extra`. A list of `ancestors`
    is kept true for each node that is yielded.

    Children are listed just after their parent is yielded. An element that the caller has
    meanwhile taken out of the tree is passed over.
    """

    def __init__(
        self,
        root: BaseElement,
        classes: Any,
        is_wanted: Mapping[str, bool] | None,
        ancestors: Any,
        content: Callable[[BaseElement], Sequence[object]],
    ) -> None:
        self.root = root
        self.depth = 0
        self.classes = classes
        self.is_wanted = is_wanted
        self.ancestors = ancestors
        self.content = content
        self.known: object = None  # the last unbuilt content seen to be of this package
        # The last search: its tape, where it began, and the first match that it found.
        self.searched: object = None
        self.search_start = self.match = 0

    def walk(self) -> Iterator[Any]:
        leave, classes, ancestors = _LEAVE, self.classes, self.ancestors
        stack: list[object] = [*_FLOOR, self.root]
        wants_text = classes is str
        removals: Counter = REMOVALS
        at_start = removals.count
        while True:
            node = stack.pop()
            if node is leave:
                if not self.depth:
                    return
                self.depth -= 1
                if ancestors is not None:
                    ancestors.pop()
                continue
            if isinstance(node, str):
                if wants_text:
                    yield node
                continue
            if not isinstance(node, BaseElement):
                raise not_a_node(node)
            if self.depth == MAX_DEPTH:
                raise too_deep()
            element: BaseElement = node
            if (classes is None or issubclass(type(node), classes)) and (
                removals.count == at_start or is_within(element, self.root)
            ):
                yield node
            layout = element._layout
            if self.is_wanted is not None and self._has_no_match(element):
                continue
            if element._extra is not None and (
                not layout.is_empty or element._extra._children
            ):
                stack.append(leave)
                stack.extend(reversed(self.content(element)))
            elif layout.has_child_fields:
                stack.append(leave)
                layout.push(element, stack)
            else:
                if wants_text and layout.has_text:
                    yield from layout.nodes(element)
                continue
            self.depth += 1
            if ancestors is not None:
                ancestors.append(node)

    def _has_no_match(self, element: BaseElement) -> bool:
        """Whether an element's content is still unbuilt, and has nothing that is wanted."""
        unbuilt = element._unbuilt
        if unbuilt is None or self.is_wanted is None:
            return False
        tape, start = unbuilt.tape, element._index + 1
        end = tape.end_of(element._index)
        if self.classes == ():  # the walk is only to check the depth
            return self.depth + tape.count(end) <= MAX_DEPTH
        if unbuilt is not self.known:
            if element._info.binding is not self.root._info.binding:
                return False  # `is_wanted` knows nothing of another package's names
            self.known = unbuilt
        # On the way down to a match, the search that found it answers for each level.
        if tape is self.searched and self.search_start <= start <= self.match:
            return self.match > end
        match = tape.find(start, end, self.is_wanted)
        if match >= 0:
            self.searched, self.search_start, self.match = tape, start, match
        return match < 0
