"""Writing new content into the fields of a parent, and keeping its order among them."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from itertools import compress
from typing import Any

from ..base.errors import XmlError, quoted
from ..base.syntax import unresolved_names
from ..grammar.values import ValueType
from ..keys.index import nodes_of
from ..model.child_list import ChildList
from ..model.element_info import BaseElement
from ..model.extra import EXTRA, InvalidValue, Order
from ..model.invalid_values import field_text, mark_invalid
from ..model.tree import by_field, set_order
from .fields import Window, is_in_order, name_of, with_neighbours
from .siblings import Entry, Siblings, counts_up_to, entries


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
    """Like `store`, in the same time for a parent of any size. None if more than lists change."""
    parent, before, inside, after = window
    info, fields = parent._info, [field for field, _ in order]
    touched = {*fields, *(entry.field for entry in inside)}
    if touched - {EXTRA, *(c.field for c in info.children if c.holds == "many")}:
        return None
    new_ranks: list[Any] | None = None
    if parent._extra is None or not parent._extra._order:
        if not is_in_order(info, with_neighbours(window, fields)):
            return None
        starts = {before.field: before.position + 1} if before else {}
    else:
        ranks = siblings.ranks(parent)
        if not (ranks and touched <= ranks.keys() and (before or after)):
            return None
        starts = counts_up_to(ranks, before.field, before.position) if before else {}
        if (new_ranks := _ranks_between(window, fields, ranks)) is None:
            return None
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
                own = compress(new_ranks, (name == field for name in fields))
                nodes.ranks[start : start + len(new)] = own
        else:
            nodes[start:stop] = new
        stored += [Entry(field, at, node) for at, node in enumerate(new, start)]
    return stored


def _ranks_between(
    window: Window, fields: list[str], ranks: dict[str, Sequence[float]]
) -> list[float] | None:
    """Ranks for the new nodes of a window. None if its neighbours' ranks leave no room."""
    ends = [end for end in (window.before, window.after) if end]
    for field, position, _ in ends:
        if {*fields} <= {field}:  # nodes of one field can share a rank
            return [ranks[field][position]] * len(fields)
    known = [ranks[field][position] for field, position, _ in ends]
    low, high = known[0] - (not window.before), known[-1] + (not window.after)
    step = (high - low) / (len(fields) + 1)
    return [low + step * (at + 1) for at in range(len(fields))] if step > 1e-6 else None


def fill(parent: BaseElement, order: Order) -> None:
    """Give an element all of its content."""
    info = parent._info
    grouped: dict[str, list[Any]] = {}
    for field, node in order:
        grouped.setdefault(field, []).append(node)
    if field := info.text_field:
        text = "".join(grouped.get(field, ()))
        if text != field_text(parent, field, info.text):
            assign_text(parent, field, info.text, text)
    had = by_field(parent)
    for field, holds, _ in (*info.children, (EXTRA, "many", ())):
        nodes = grouped.get(field, [])
        if holds == "many" and (nodes or had.get(field)):
            if isinstance(target := nodes_of(parent, field), ChildList):
                target.order = target.ranks = None
            target[:] = nodes
        elif holds in ("one", "maybe") and (nodes or had.get(field)):
            setattr(parent, field, nodes[0] if nodes else None)
    if not is_in_order(info, [field for field, _ in order]):
        set_order(parent, order)
    elif parent._extra is not None:
        parent._extra._order = None


def assign_text(
    element: BaseElement, field: str, value: ValueType[object], text: str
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
    cause = f"the entity &{unresolved_names(text)[0]}; is not declared"
    message = f"{name_of(element)} {field}: {cause}; assign .{field}"
    mark_invalid(
        element, field, InvalidValue(None if nodes else text, message, nodes=nodes)
    )
