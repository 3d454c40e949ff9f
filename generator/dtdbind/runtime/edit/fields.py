"""Putting content into the fields of a parent, or refusing what its class cannot hold."""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from ..base.errors import XmlError, quoted
from ..base.syntax import unresolved_names
from ..grammar.values import ValueType
from ..keys.index import nodes_of
from ..model.child_list import ChildList
from ..model.element_info import BaseElement, ElementInfo, Node
from ..model.extra import EXTRA, InvalidValue, Order
from ..model.invalid_values import mark_invalid, text_held
from ..model.tree import by_field, remember
from ..read.recovery import not_declared
from .siblings import Entry, Siblings, counts_up_to, entries


class Window(NamedTuple):
    """A run of a parent's content, between two children. None stands for the parent's tag."""

    parent: BaseElement
    before: Entry | None
    inside: list[Entry]
    after: Entry | None


def name_of(node: Node) -> str:
    """How messages call a node."""
    return "text" if isinstance(node, str) else f"<{node.xml_name}>"


def undeclared_in(place: Window | BaseElement) -> set[str]:
    """The `name_of` each node that the DTD does not expect in a window or an element."""
    inside = place.inside if isinstance(place, Window) else entries(place)
    kind = (place.parent if isinstance(place, Window) else place)._info
    return {name_of(e.node) for e in inside if e.field == EXTRA and kind.name}


def end_of_field(parent: BaseElement, child: BaseElement) -> Window:
    """The empty window at which a new child is appended to its field."""
    kind, content = parent._info, entries(parent)
    index = kind.place_of(child.xml_name)
    later = {c.field for c in kind.children[index + 1 :]} if index is not None else ()
    at = next((at for at, e in enumerate(content) if e.field in later), len(content))
    return Window(
        parent, content[at - 1] if at else None, [], next(iter(content[at:]), None)
    )


def _is_in_order(kind: ElementInfo, fields: Sequence[str]) -> bool:
    names = [*(child.field for child in kind.children), EXTRA]
    return list(fields) == sorted(fields, key=names.index)


def _with_neighbours(window: Window, fields: Sequence[str]) -> list[str]:
    before, after = ([e.field] if e else [] for e in (window.before, window.after))
    return [*before, *fields, *after]


def choose_fields(
    window: Window,
    nodes: Sequence[Node],
    undeclared: Container[str] = (),
    leaving: Container[int] = (),
) -> Order:
    """The field for each of the nodes that are to fill a window. Raises if one has none.

    Nodes whose `name_of` is in `undeclared` may go to `extra`, as may an `UnknownElement`.
    `leaving` has the ids of children elsewhere in the parent that are being moved.
    """
    parent, kind = window.parent, window.parent._info
    own = {id(e.node): e.field for e in window.inside if not isinstance(e.node, str)}
    staying = {own[id(node)] for node in nodes if id(node) in own}
    free = {
        field
        for field, holds, _ in kind.children
        if holds in ("one", "maybe") and field not in staying
        for child in nodes_of(parent, field) or [None]
        if child is None or id(child) in own or id(child) in leaving
    }
    order: Order = []
    for node in nodes:
        if isinstance(node, str):
            index = 0 if kind.has_text and kind.children else None
        else:
            index = kind.place_of(node.xml_name) if node._info.name else None
        field, holds, _ = (EXTRA, None, ()) if index is None else kind.children[index]
        if id(node) in own:
            field = own[id(node)]
        elif field in free:
            free.remove(field)
        elif holds not in ("many", "text"):
            is_unknown = not (kind.name and (isinstance(node, str) or node._info.name))
            if not (is_unknown or name_of(node) in undeclared):
                second = "a second " if holds else ""
                raise XmlError(f"{name_of(parent)} cannot hold {second}{name_of(node)}")
            field = EXTRA
        order.append((field, node))
    for field, holds, names in kind.children:
        if holds == "one" and field in free and field in own.values():
            raise XmlError(f"{name_of(parent)} cannot do without its <{names[0]}>")

    def is_sound(fields: list[str]) -> bool:
        declared = [name for name in _with_neighbours(window, fields) if name != EXTRA]
        return _is_in_order(kind, declared)

    if not is_sound([f for f, _ in order]) and is_sound(
        [e.field for e in window.inside]
    ):
        new = ", ".join(dict.fromkeys(name_of(n) for n in nodes if id(n) not in own))
        raise XmlError(
            f"{name_of(parent)} cannot hold {new} there; its content is {kind.content}"
        )
    return order


def narrowed(window: Window, order: Order) -> tuple[Window, Order]:
    """A change without the nodes at its start and end that stay as they are."""
    parent, before, inside, after = window
    old, new = deque(inside), deque(order)
    while old and new and old[0].node is new[0][1] and old[0].field == new[0][0]:
        before, _ = old.popleft(), new.popleft()
    while old and new and old[-1].node is new[-1][1] and old[-1].field == new[-1][0]:
        after, _ = old.pop(), new.pop()
    return Window(parent, before, [*old], after), [*new]


def store(window: Window, order: Order, siblings: Siblings) -> list[Entry]:
    """Replace what is in a window. Gives the new nodes with their places."""
    parent = window.parent
    if (stored := _store_in_lists(window, order, siblings)) is None:
        content = entries(parent)
        places = [entry[:2] for entry in content]
        start = places.index(window.before[:2]) + 1 if window.before else 0
        stop = places.index(window.after[:2]) if window.after else len(places)
        old = [(entry.field, entry.node) for entry in content]
        fill(parent, [*old[:start], *order, *old[stop:]])
        stored = entries(parent)[start : start + len(order)]
    for field, _, node in stored:
        is_listed = field not in (EXTRA, parent._info.text_field)
        if is_listed and isinstance(node, str) and unresolved_names(node):
            _mark_unreadable(parent, field, node, nodes_of(parent, field))
    return stored


def _store_in_lists(
    window: Window, order: Order, siblings: Siblings
) -> list[Entry] | None:
    """The quick way, which does not depend on the size of the parent. None if it is closed."""
    parent, before, inside, after = window
    kind, fields = parent._info, [field for field, _ in order]
    touched = {*fields, *(entry.field for entry in inside)}
    if touched - {EXTRA, *(c.field for c in kind.children if c.holds == "many")}:
        return None
    new_ranks: list[Any] = []
    if parent._extra is None or not parent._extra._order:
        if not _is_in_order(kind, _with_neighbours(window, fields)):
            return None
        starts = {before.field: before.position + 1} if before else {}
    else:
        if not (ranks := siblings.ranks(parent)) or touched - ranks.keys():
            return None
        if not (before or after) or any(
            nodes_of(parent, f).__class__ is list for f in touched
        ):
            return None
        starts = counts_up_to(ranks, before.field, before.position) if before else {}
        low = ranks[before.field][before.position] if before else None
        high = ranks[after.field][after.position] if after else None
        if (between := _ranks_between(window, fields, low, high)) is None:
            return None
        new_ranks = between
    stored = []
    for field in touched:
        nodes, start = nodes_of(parent, field), starts.get(field, 0)
        stop = start + sum(entry.field == field for entry in inside)
        new = [node for name, node in order if name == field]
        if isinstance(nodes, ChildList):  # one by one, so that its views stay quick
            for at in reversed(range(start, stop)):
                del nodes[at]
            for at, node in enumerate(new, start):
                nodes.insert(at, node)
            if new_ranks and nodes.ranks is not None:
                own = [
                    r
                    for r, name in zip(new_ranks, fields, strict=True)
                    if name == field
                ]
                nodes.ranks[start : start + len(new)] = own
        else:
            nodes[start:stop] = new
        stored += [Entry(field, at, node) for at, node in enumerate(new, start)]
    return stored


def _ranks_between(
    window: Window, fields: list[str], low: Any, high: Any
) -> list[float] | None:
    """Ranks for new nodes between neighbours of these ranks. None if there is no room."""
    for neighbour, rank in ((window.before, low), (window.after, high)):
        if neighbour and {*fields} <= {neighbour.field}:
            return [rank] * len(fields)
    low, high = (high - 2 if low is None else low), (low + 2 if high is None else high)
    step = (high - low) / (len(fields) + 1)
    return [low + step * (at + 1) for at in range(len(fields))] if step > 1e-6 else None


def fill(parent: BaseElement, order: Order) -> None:
    """Give an element all of its content."""
    kind = parent._info
    grouped: dict[str, list[Any]] = {}
    for field, node in order:
        grouped.setdefault(field, []).append(node)
    if field := kind.text_field:
        text = "".join(grouped.get(field, ()))
        if text != text_held(parent, field, kind.text):
            assign_text(parent, field, kind.text, text)
    had = by_field(parent)
    for field, holds, _ in (*kind.children, (EXTRA, "many", ())):
        nodes = grouped.get(field, [])
        if holds == "many" and (nodes or had.get(field)):
            if isinstance(target := nodes_of(parent, field), ChildList):
                target.order = target.ranks = None
            target[:] = nodes
        elif holds in ("one", "maybe") and (nodes or had.get(field)):
            setattr(parent, field, nodes[0] if nodes else None)
    if not _is_in_order(kind, [field for field, _ in order]):
        remember(parent, order)
    elif parent._extra is not None:
        parent._extra._order = None


def assign_text(
    element: BaseElement, field: str, value: ValueType[Any], text: str
) -> None:
    """Set a field from text, as a load would, but raise if the text is not of its type."""
    if unresolved_names(text):
        _mark_unreadable(element, field, text, None)
    elif value.fits(text):
        setattr(element, field, value.parse(text))
    else:
        message = f"{name_of(element)} {field}: expected {value.expected}"
        raise XmlError(f"{message}, found {quoted(text)}")


def _mark_unreadable(
    element: BaseElement, field: str, text: str, nodes: list[Any] | None
) -> None:
    """Text with an entity that nothing declares raises when read, wherever it is moved."""
    cause = not_declared(unresolved_names(text)[0])
    message = f"{name_of(element)} {field}: {cause}; assign .{field}"
    mark_invalid(
        element, field, InvalidValue(None if nodes else text, message, nodes=nodes)
    )
