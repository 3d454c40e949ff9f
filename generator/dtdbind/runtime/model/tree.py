"""An element's content in document order, and walks over it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from ..base.errors import XmlError
from ..base.memo import Memo
from .child_list import ChildList, LoadedOrder
from .element_info import Binding, Node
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


def _is_as_loaded(element: BaseElement, order: Any, others: Sequence[Node]) -> bool:
    """True only if irregular content has not been edited since it was built."""
    if type(order) is not LoadedOrder or (loaded := order.by_field) is None:
        return False
    try:
        nodes = [*element._layout.nodes(element), *others]
    except (
        XmlError,
        AttributeError,
        TypeError,
    ):  # a field is invalid, or of the wrong type
        return False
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
    """Each node with its field. They interleave as in the file; a new one joins its neighbour."""
    info, fields = element._info, by_field(element)
    order = element._extra._order if element._extra is not None else None
    if not order:
        return [(field, node) for field, nodes in fields.items() for node in nodes]
    ranked: list[tuple[int, str, Node]] = []
    for field, own, new_ranks in ranks_by_field(info, order):
        nodes = fields.get(field, ())
        if isinstance(nodes, ChildList) and nodes.order is order:
            ranks = nodes.ranks or []
        elif field == info.text_field:
            old = [order[at][1] for at in own]
            nodes = _text_pieces(element, old, own, len(order), nodes)
            ranks = [-1, *own, len(order)]
        else:
            ranks = new_ranks.filled(
                carried_over([order[at][1] for at in own], own, nodes)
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
    now: Sequence[Any],
) -> list[str]:
    """A text, cut where undeclared children interrupt it: before all, the old pieces, after all."""
    value_type, was, text = element._info.text, "".join(old), "".join(now)
    if text == (
        value_type.format(value_type.parse(was)) if value_type.fits(was) else was
    ):
        return ["", *old, ""]
    if not old:
        return ["", text]
    if ranks[-1] < count - 1 and text.startswith(was):
        return ["", *old, text[len(was) :]]
    if ranks[0] > 0 and text.endswith(was):
        return [text.removesuffix(was), *old, ""]
    return ["", *recut(old, text), ""]


def set_order(element: BaseElement, order: Order) -> None:
    """Give an element its content's order, and lists that keep track of it."""
    extra, fields = element.extra, by_field(element)
    extra._order = order
    lists = {child.field for child in element._info.children if child.holds == "many"}
    for field, ranks, new_ranks in ranks_by_field(element._info, order):
        nodes = fields.get(field, ())
        if (field in lists or field == EXTRA) and len(ranks) == len(nodes):
            group = nodes if isinstance(nodes, ChildList) else ChildList(nodes)
            group.order, group.ranks, group.new_ranks = order, ranks, new_ranks
            if field == EXTRA:
                extra._children = group
            elif (
                isinstance(damage := field_value(element, field), InvalidValue)
                and extra._invalid
            ):
                extra._invalid[field] = damage._replace(nodes=group)
            else:
                element._info.slots[field].store(element, group)


def names_matching(
    binding: Binding, classes: type | tuple[type, ...]
) -> Mapping[str, bool]:
    """By a name as a file writes it, whether such an element is an instance of the classes."""
    cache = binding.grammar.cache
    if names_matching not in cache:
        cache[names_matching] = Memo(
            lambda key: Memo(partial(_is_one_of, binding, key), 1024), 256
        )
    names: Mapping[str, bool] = cache[names_matching][classes]
    return names


def _is_one_of(
    binding: Binding, classes: type | tuple[type, ...], written: str
) -> bool:
    return issubclass(binding.info_of(written).cls, classes)


def iterate(
    root: BaseElement,
    classes: type[T] | tuple[type[T], ...] | None,
    ancestors: list[Any] | None = None,
) -> Iterator[T]:
    """Each instance of the classes at or below `root`. See `Walker`."""
    if classes is None or classes is str:
        return Walker(root, classes, None, ancestors, content).walk()
    given = classes if isinstance(classes, tuple) else (classes,)
    wanted = tuple(map(public_class, given))
    names = names_matching(root._info.binding, wanted)
    return Walker(root, wanted, names, ancestors, content).walk()


def check_depth(root: BaseElement) -> None:
    """Raise if elements nest too deep, as they do if one contains itself."""
    next(iterate(root, ()), None)


def elements(
    root: BaseElement, ancestors: list[Any] | None = None
) -> Iterator[BaseElement]:
    return iterate(root, None, ancestors)


def walk(
    root: BaseElement, classes: tuple[type[T], ...] | None
) -> Iterator[tuple[T, tuple[Any, ...]]]:
    ancestors: list[BaseElement] = []
    for element in iterate(root, classes, ancestors):
        yield element, tuple(ancestors)
