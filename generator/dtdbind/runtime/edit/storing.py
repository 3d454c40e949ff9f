"""Writing new content into the fields of a parent, and keeping its order among them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..base.errors import XmlError, quoted
from ..base.syntax import unresolved_names
from ..grammar.values import ValueType
from ..keys.index import ParentSlot, nodes_of
from ..model.child_list import ChildList
from ..model.extra import EXTRA, InvalidValue, Order
from ..model.invalid_values import field_text, mark_invalid
from ..model.slots import BaseElement
from ..model.tree import by_field, set_order
from .fields import Window, is_in_order, name_of, with_neighbours
from .siblings import Siblings, child_slots, counts_up_to


def narrowed(window: Window, order: Order) -> tuple[Window, Order]:
    """A change without the nodes at its start and end that stay as they are."""
    before, after, old, new = window.before, window.after, window.inside[:], order[:]
    start = 0
    while start < min(len(old), len(new)) and _is_unchanged(old[start], new[start]):
        before, start = old[start], start + 1
    del old[:start], new[:start]
    while old and new and _is_unchanged(old[-1], new[-1]):
        after, _ = old.pop(), new.pop()
    return Window(window.parent, before, old, after), new


def _is_unchanged(slot: ParentSlot, new: tuple[str, object]) -> bool:
    return slot.field == new[0] and slot.node is new[1]


def store(window: Window, order: Order, siblings: Siblings) -> list[ParentSlot]:
    """Replace what is in a window. Gives the new nodes with their places."""
    parent, before, after = window.parent, window.before, window.after
    if (stored := _store_in_lists(window, order, siblings)) is None:
        slots = child_slots(parent)
        places = [(slot.field, slot.position) for slot in slots]
        start = places.index((before.field, before.position)) + 1 if before else 0
        stop = places.index((after.field, after.position)) if after else len(places)
        old = [(slot.field, slot.node) for slot in slots]
        fill(parent, [*old[:start], *order, *old[stop:]])
        stored = child_slots(parent)[start : start + len(order)]
    for field, node in order:
        is_listed = field not in (EXTRA, parent._info.text_field)
        if is_listed and isinstance(node, str) and unresolved_names(node):
            _mark_unreadable(parent, field, node, nodes_of(parent, field))
    return stored


def _store_in_lists(
    window: Window, order: Order, siblings: Siblings
) -> list[ParentSlot] | None:
    """Like `store`, in the same time for a parent of any size. None if more than lists change."""
    parent, before, after = window.parent, window.before, window.after
    info, fields = parent._info, [field for field, _ in order]
    old_fields = [slot.field for slot in window.inside]
    touched = set(fields + old_fields)
    for field, holds, _ in info.children:
        if holds != "many" and field in touched:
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
        stop = start + old_fields.count(field)
        new = [node for name, node in order if name == field]
        if isinstance(nodes, ChildList):  # one by one, so that its views stay quick
            for at in reversed(range(start, stop)):
                del nodes[at]
            for at, node in enumerate(new, start):
                nodes.insert(at, node)
            if new_ranks and nodes.ranks is not None:
                own = [new_ranks[at] for at, name in enumerate(fields) if name == field]
                nodes.ranks[start : start + len(new)] = own
        else:
            nodes[start:stop] = new
        stored += [
            ParentSlot(node, parent, field, at) for at, node in enumerate(new, start)
        ]
    return stored


def _ranks_between(
    window: Window, fields: list[str], ranks: dict[str, Sequence[float]]
) -> list[float] | None:
    """Ranks for the new nodes of a window. None if its neighbours' ranks leave no room."""
    ends = [end for end in (window.before, window.after) if end]
    known = [ranks[end.field][end.position] for end in ends]
    for end, rank in zip(ends, known, strict=True):
        if {*fields} <= {end.field}:  # nodes of one field can share a rank
            return [rank] * len(fields)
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
