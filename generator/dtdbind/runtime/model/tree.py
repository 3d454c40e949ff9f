"""An element's content in document order, and walks over a tree.

Content is usually just the fields, one after another. It is *irregular* if a file had
children out of order, or undeclared ones in between. Then `extra._order` keeps that
order, and ranks.py explains how it survives edits.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from ..base.errors import XmlError
from .child_list import ChildList, LoadedOrder
from .element_info import Node
from .extra import EXTRA, InvalidValue, Order
from .invalid_values import field_text, field_value, public_class
from .ranks import carried_over, ranks_by_field, recut
from .slots import BaseElement
from .walker import Walker

T = TypeVar("T")


def content(element: BaseElement) -> Sequence[Node]:
    """An element's children and text, in order. The result may be a live list."""
    extra = element._extra
    if extra is None or not (extra._children or extra._order or extra._invalid):
        return element._layout.nodes(element)
    if element._layout.is_empty:  # so `extra` has it all
        return extra._children or ()
    order = extra._order
    if order is None or not _is_as_loaded(element, order, extra._children or ()):
        order = in_order(element)
    return [pair[1] for pair in order]


def _is_as_loaded(
    element: BaseElement, order: Order, extra_children: Sequence[Node]
) -> bool:
    """A quick test that irregular content is unedited. It may say no in error."""
    if type(order) is not LoadedOrder or (loaded := order.by_field) is None:
        return False
    try:
        nodes = [*element._layout.nodes(element), *extra_children]
    except (XmlError, AttributeError, TypeError):
        return False  # a field is invalid, or of the wrong type
    if len(nodes) != len(loaded):
        return False
    for at in range(len(nodes)):  # noqa: SIM110
        if nodes[at] is not loaded[at]:
            return False
    return True


def by_field(element: BaseElement) -> dict[str, Sequence[Node]]:
    """An element's content under the names of its fields."""
    found: dict[str, Sequence[Node]] = {}
    for field, holds, _ in element._info.children:
        if holds == "text":
            text = field_text(element, field, element._info.text)
            found[field] = [text] if text else []
        elif isinstance(value := field_value(element, field), InvalidValue):
            found[field] = [] if value.nodes is None else value.nodes
        elif value is not None:
            found[field] = value if holds == "many" else [value]
    if element._extra is not None and element._extra._children:
        found[EXTRA] = element._extra._children
    return found


def in_order(element: BaseElement) -> Order:
    """Each node with its field's name, in the file's order. A new node follows its neighbour."""
    info, fields = element._info, by_field(element)
    order = element._extra._order if element._extra is not None else None
    if not order:
        return [(field, node) for field, nodes in fields.items() for node in nodes]
    ranked: list[tuple[int, str, Node]] = []
    for field, old_ranks, new_ranks in ranks_by_field(info, order):
        nodes = fields.get(field, ())
        if isinstance(nodes, ChildList) and nodes.order is order:
            ranks = nodes.ranks or []
        elif field == info.text_field:
            old = [str(order[at][1]) for at in old_ranks]
            nodes = _text_pieces(element, old, old_ranks, len(order), nodes)
            ranks = [-1, *old_ranks, len(order)]
        else:
            ranks = new_ranks.filled(
                carried_over([order[at][1] for at in old_ranks], old_ranks, nodes)
            )
        ranked += [
            (rank, field, node)
            for rank, node in zip(ranks, nodes, strict=True)
            if type(node) is not str or node
        ]
    ranked.sort(key=lambda each: each[0])
    return [(field, node) for _, field, node in ranked]


def _text_pieces(
    element: BaseElement,
    old: list[str],
    ranks: list[int],
    count: int,
    nodes: Sequence[Node],
) -> list[str]:
    """Split an element's text at the places where undeclared children interrupted it.

    `old` are the pieces that the file had, at these `ranks` among `count` nodes. The
    result has one more piece at each end, for text added before or after all the nodes.
    """
    value_type, old_text = element._info.text, "".join(old)
    text, unedited = "".join(map(str, nodes)), old_text
    if value_type.fits(old_text):
        unedited = value_type.format(value_type.parse(old_text))
    if text == unedited:
        return ["", *old, ""]
    if not old:
        return ["", text]
    if ranks[-1] < count - 1 and text.startswith(old_text):
        return ["", *old, text[len(old_text) :]]
    if ranks[0] > 0 and text.endswith(old_text):
        return [text.removesuffix(old_text), *old, ""]
    return ["", *recut(old, text), ""]


def set_order(element: BaseElement, order: Order) -> None:
    """Make `order` the order of an element's content, and give each of its lists ranks."""
    extra, fields = element.extra, by_field(element)
    extra._order = order
    lists = {child.field for child in element._info.children if child.holds == "many"}
    for field, ranks, new_ranks in ranks_by_field(element._info, order):
        nodes = fields.get(field, ())
        if (field in lists or field == EXTRA) and len(ranks) == len(nodes):
            ranked = nodes if isinstance(nodes, ChildList) else ChildList(nodes)
            ranked.order, ranked.ranks, ranked.new_ranks = order, ranks, new_ranks
            if field == EXTRA:
                extra._children = ranked
            elif extra._invalid and field in extra._invalid:
                extra._invalid[field] = extra._invalid[field]._replace(nodes=ranked)
            else:
                element._info.slots[field].store(element, ranked)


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
