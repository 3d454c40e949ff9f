"""An element's content in document order, and walks over a tree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from .element_info import Node
from .invalid_values import field_text, public_class
from .nodes import Content, ordered
from .slots import BaseElement
from .walker import Walker

T = TypeVar("T")


def content(element: BaseElement) -> Sequence[Node]:
    """An element's children and text, in order. The result may be a live list.

    Without an `extra`, the fields simply follow one another.
    """
    extra = element._extra
    if extra is None or not (element._content or extra._children or extra._invalid):
        return element._layout.nodes(element)
    if element._content is not None:
        return checked_content(element).items()
    info = element._info
    for field in extra._invalid or ():
        if field == info.text_field or field in info.content_fields:
            return [item for items in by_field(element).values() for item in items]
    return [*element._layout.nodes(element), *(extra._children or ())]


def checked_content(element: BaseElement) -> Content:
    """The nodes of an element that has them, with any change that went unreported."""
    nodes, info = element._content, element._info
    assert nodes is not None
    is_current = True
    if text_field := info.text_field:
        text = "".join([node.item for node in nodes.members(text_field)])
        is_current = text == field_text(element, text_field, info.text)
    unmatched = 0
    for node in nodes.nodes:
        unmatched += bool(node.field) and node.field != text_field
    for name, field in info.content_fields.items():
        if items := field.items(element):
            is_current = is_current and nodes.has_items(name, items)
            unmatched -= len(items)
    if unmatched or not is_current:
        from .field_changes import current_content  # most loads never need it

        nodes = element._content = current_content(element)
    return nodes


def by_field(element: BaseElement) -> dict[str, Sequence[Node]]:
    """An element's content under the names of the fields that have any."""
    found: dict[str, Sequence[Node]] = {}
    info = element._info
    if info.text_field and (text := field_text(element, info.text_field, info.text)):
        found[info.text_field] = [text]
    for name, field in info.content_fields.items():
        if items := field.items(element):
            found[name] = items
    return found


def joined(nodes: Iterable[Node]) -> list[Any]:
    """Content as it would read back: neighbouring texts are one, and none is empty."""
    result: list[Node] = []
    for node in nodes:
        if not isinstance(node, str):
            result.append(node)
        elif result and isinstance(result[-1], str):
            result[-1] += node
        elif node:
            result.append(node)
    return result


def order_of(element: BaseElement) -> list[tuple[str, Node]]:
    """Each child and text with its field's name, unless the fields simply follow one another."""
    if element._extra is None or element._content is None:
        return []
    nodes = checked_content(element).nodes
    order = [(node.field, node.item) for node in nodes if node.field and node.item]
    usual = [name for name, items in by_field(element).items() for a in items if a]
    return [] if [name for name, _ in order] == usual else order


def set_order(element: BaseElement, order: Iterable[tuple[str, Node]]) -> None:
    """Give this order to the content of an element that has no source."""
    element.extra  # noqa: B018 (see `content`)
    element._content = ordered(order)


def iterate(
    root: BaseElement,
    classes: type[T] | tuple[type[T], ...] | None,
    ancestors: list[BaseElement] | None = None,
) -> Iterator[T]:
    """Each instance of the classes at or below `root`. See `Walker`."""
    if classes is None or classes is str:
        return Walker(root, classes, None, ancestors, content).walk()
    listed = classes if isinstance(classes, tuple) else (classes,)
    wanted = tuple(map(public_class, listed))
    names = root._info.binding.names_matching[wanted]
    return Walker(root, wanted, names, ancestors, content).walk()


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
