"""Walking elements in document order. Nothing here recurses, so depth costs no stack."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ..base.errors import XmlError, too_deep
from ..base.limits import MAX_DEPTH
from .damage import held, text_held
from .extra import Damage

if TYPE_CHECKING:
    from ..element import Element, Node

E = TypeVar("E", bound="Element")

EXTRA = "extra"
"""Stands for `extra.children` where a field's name is expected."""


def content(element: Element) -> Sequence[Node]:
    """An element's children and text, in order. The result may be a live list."""
    extra = element._extra
    if extra is None or not (extra._children or extra._order or extra._damage):
        return element._kind.nodes(element)
    if extra._order:
        return _in_remembered_order(by_field(element), extra._order)
    return [node for nodes in by_field(element).values() for node in nodes]


def by_field(element: Element) -> dict[str, Sequence[Node]]:
    """An element's content under the names of its fields."""
    found: dict[str, Sequence[Node]] = {}
    for field, holds, _ in element._kind.children:
        if holds == "text":
            found[field] = _text_pieces(element, field)
        elif (value := held(element, field)) is not None and not isinstance(
            value, Damage
        ):
            found[field] = value if holds == "many" else [value]
    if element._extra is not None and element._extra._children:
        found[EXTRA] = element._extra._children
    return found


def _text_pieces(element: Element, field: str) -> Sequence[str]:
    """The text, cut where undeclared children interrupted it, while it is unchanged."""
    value_type = element._kind.text
    text = text_held(element, field, value_type)
    order = element._extra._order if element._extra is not None else None
    pieces = [
        node for name, node in order or () if name == field and isinstance(node, str)
    ]
    old = "".join(pieces)
    if text == (
        value_type.format(value_type.parse(old)) if value_type.fits(old) else old
    ):
        return pieces
    return [text] if text else []


def _in_remembered_order(
    fields: dict[str, Sequence[Node]], order: list[tuple[str, Node]]
) -> list[Node]:
    """Interleave the fields as the file did; a new node follows its neighbour in its field."""
    places: dict[str, list[int]] = {}
    for place, (field, _) in enumerate(order):
        places.setdefault(field, []).append(place)
    ranked: list[tuple[int, Node]] = []
    rank = -1
    for field, nodes in fields.items():
        own = places.get(field, [])
        free: dict[int, deque[int]] = {}
        for place in own:
            free.setdefault(id(order[place][1]), deque()).append(place)
        known = [
            free[id(node)].popleft() if free.get(id(node)) else None for node in nodes
        ]
        if len(own) == len(known) and all(
            k in (None, p) for k, p in zip(known, own, strict=True)
        ):
            known = list(own)  # a replacement takes the place of what it replaced
        taken = sorted(place for place in known if place is not None)
        if nodes:
            rank = (taken or own or [len(order) if field == EXTRA else rank])[0]
        in_turn = iter(taken)
        for node, was in zip(nodes, known, strict=True):
            rank = rank if was is None else next(in_turn)
            ranked.append((rank, node))
    return [node for _, node in sorted(ranked, key=lambda pair: pair[0])]


def not_a_node(node: object) -> XmlError:
    return XmlError(
        f"only elements and text can be content, found {type(node).__name__}"
    )


def iterate(
    root: Element, cls: type[E] | None, ancestors: list[Element]
) -> Iterator[E]:
    """Each instance of `cls` at or below `root`, with `ancestors` kept up to date for it.

    Children are listed as their parent is passed, so the caller may remove them.
    """
    stack: list[Iterator[Any]] = []
    nodes: Iterator[Any] = iter((root,))
    while True:
        for node in nodes:
            try:
                kind = node._kind
            except AttributeError:
                if isinstance(node, str):
                    continue
                raise not_a_node(node) from None
            if cls is None or isinstance(node, cls):
                yield node
            if node._extra is not None:
                below = content(node)
            elif kind.branches:
                below = kind.nodes(node)
            else:
                continue
            if below:
                if len(stack) > MAX_DEPTH:
                    raise too_deep()
                stack.append(nodes)
                ancestors.append(node)
                if kind.has_text:
                    below = [child for child in below if type(child) is not str]
                nodes = iter([*below])
                break
        else:
            if not stack:
                return
            nodes = stack.pop()
            ancestors.pop()


def elements(
    root: Element, ancestors: list[Element] | None = None
) -> Iterator[Element]:
    return iterate(root, None, [] if ancestors is None else ancestors)


def walk(root: Element, cls: type[E] | None) -> Iterator[tuple[E, tuple[Element, ...]]]:
    ancestors: list[Element] = []
    for element in iterate(root, cls, ancestors):
        yield element, tuple(ancestors)
