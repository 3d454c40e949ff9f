# cython: annotation_typing=True
"""An element's content in document order, and the one walk over a tree.

The walk does not recurse, and builds only what leads to a match.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ..base.errors import XmlError, too_deep
from ..base.limits import MAX_DEPTH
from .extra import field_text, public_class
from .nodes import Content, ordered
from .parents import REMOVALS, RemovalCount, is_within
from .slots import BaseElement, Item

T = TypeVar("T")

_LEAVE = object()  # on the stack, below an element's children
# Padding at the bottom of the stack, so that its list is seldom reallocated.
_FLOOR = [_LEAVE] * 24


def not_a_node(value: object) -> XmlError:
    found = type(value).__name__
    return XmlError(f"only elements and text can be content, found {found}")


class Walker:
    """Yields each instance of `classes` at or below `root`, in document order.

    None stands for every element. `is_wanted` says by an element's name in a file whether
    it would be an instance; with None, everything is built. A list of `ancestors` is kept
    true for each element that is yielded.

    Children are listed just after their parent is yielded. An element that the caller has
    meanwhile taken out of the tree is passed over.
    """

    def __init__(
        self,
        root: BaseElement,
        classes: Any,
        is_wanted: Mapping[str, bool] | None,
        ancestors: Any,
    ) -> None:
        self.root = root
        self.depth = 0
        self.classes = classes
        self.is_wanted = is_wanted
        self.ancestors = ancestors
        self.known: object = None  # the last unbuilt content seen to be of this package
        # The last search: its tape, where it began, and the first match that it found.
        self.searched: object = None
        self.search_start = self.match = 0

    def walk(self) -> Iterator[Any]:
        leave, classes, ancestors = _LEAVE, self.classes, self.ancestors
        stack: list[object] = [*_FLOOR, self.root]
        removals: RemovalCount = REMOVALS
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
                stack.extend(reversed(content(element)))
            elif layout.has_child_fields:
                stack.append(leave)
                layout.push(element, stack)
            else:
                continue
            self.depth += 1
            if ancestors is not None:
                ancestors.append(node)

    def _has_no_match(self, element: BaseElement) -> bool:
        """Whether an element's content is still unbuilt, and has nothing that is wanted."""
        unbuilt = element._unbuilt
        if unbuilt is None or self.is_wanted is None:
            return False
        tape, start = unbuilt.tape, element._tape_index + 1
        end = tape.end_of(element._tape_index)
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


def content(element: BaseElement) -> Sequence[Item]:
    """An element's children and text, in order. The result may be a live list.

    Without an `extra`, the fields simply follow one another.
    """
    extra = element._extra
    if extra is None or not (element._content or extra._children or extra._invalid):
        return element._layout.nodes(element)
    if element._content is not None:
        return checked_content(element).items()
    if element._layout.is_empty:
        return extra._children or ()
    info = element._info
    for field in extra._invalid or ():
        if field == info.text_field or field in info.content_fields:
            return [item for items in by_field(element).values() for item in items]
    return [*element._layout.nodes(element), *(extra._children or ())]


def checked_content(element: BaseElement) -> Content:
    """The nodes of an element that has them, with any change that went unreported."""
    nodes, layout = element._content, element._layout
    assert nodes is not None
    is_current = True
    if layout.text_field:
        text = "".join([node.item for node in nodes.members(layout.text_field)])
        is_current = text == field_text(element, layout.text_field, element._info.text)
    for field in layout.content_fields.values():
        is_current = is_current and nodes.has_items(field.name, field.items(element))
    if not is_current:
        from .field_changes import current_content  # most loads never need it

        nodes = element._content = current_content(element)
    return nodes


def by_field(element: BaseElement) -> dict[str, Sequence[Item]]:
    """An element's content under the names of the fields that have any."""
    found: dict[str, Sequence[Item]] = {}
    info = element._info
    if info.text_field and (text := field_text(element, info.text_field, info.text)):
        found[info.text_field] = [text]
    for name, field in info.content_fields.items():
        if items := field.items(element):
            found[name] = items
    return found


def joined(nodes: Iterable[Item]) -> list[Any]:
    """Content as it would read back: neighbouring texts are one, and none is empty."""
    result: list[Item] = []
    for node in nodes:
        if not isinstance(node, str):
            result.append(node)
        elif result and isinstance(result[-1], str):
            result[-1] += node
        elif node:
            result.append(node)
    return result


def order_of(element: BaseElement) -> list[tuple[str, Item]]:
    """Each child and text with its field's name, unless the fields simply follow one another."""
    if element._extra is None or element._content is None:
        return []
    nodes = checked_content(element).nodes
    order = [(node.field, node.item) for node in nodes if node.field and node.item]
    usual = [name for name, items in by_field(element).items() for a in items if a]
    return [] if [name for name, _ in order] == usual else order


def set_order(element: BaseElement, order: Iterable[tuple[str, Item]]) -> None:
    """Give this order to the content of an element that has no source."""
    element.extra  # noqa: B018 (see `content`)
    element._content = ordered(order)


def iterate(
    root: BaseElement,
    classes: type[T] | tuple[type[T], ...] | None,
    ancestors: list[BaseElement] | None = None,
) -> Iterator[T]:
    """Each instance of the classes at or below `root`. See `Walker`."""
    if classes is None:
        return Walker(root, classes, None, ancestors).walk()
    listed = classes if isinstance(classes, tuple) else (classes,)
    wanted = tuple(map(public_class, listed))
    names = root._info.binding.names_matching[wanted]
    return Walker(root, wanted, names, ancestors).walk()


def check_depth(root: BaseElement) -> None:
    """Raise if elements nest too deep, as they do if one contains itself."""
    next(iterate(root, ()), None)


def elements(
    root: BaseElement, ancestors: list[BaseElement] | None = None
) -> Iterator[BaseElement]:
    return iterate(root, None, ancestors)


def walk(
    root: BaseElement, classes: tuple[type[T], ...] | None
) -> Iterator[tuple[T, tuple[Any, ...]]]:
    """Like `iterate`, but each element comes with its ancestors."""
    ancestors: list[BaseElement] = []
    for element in iterate(root, classes, ancestors):
        yield element, tuple(ancestors)
