"""Choosing the field of a parent for each new node, or refusing what its class cannot hold."""

from __future__ import annotations

from collections.abc import Container, Sequence

from ..base.errors import XmlError
from ..keys.index import ParentSlot, nodes_of
from ..model.element_info import ElementInfo, Node
from ..model.extra import EXTRA, Order
from ..model.slots import BaseElement
from ..model.views import Selection, singles
from .siblings import child_slots


class Window:
    """A run of a parent's content, between two children. None stands for the parent's tag."""

    def __init__(
        self,
        parent: BaseElement,
        before: ParentSlot | None,
        inside: list[ParentSlot],
        after: ParentSlot | None,
    ) -> None:
        self.parent = parent
        self.before, self.inside, self.after = before, inside, after


def name_of(node: Node) -> str:
    """How messages call a node."""
    return "text" if isinstance(node, str) else f"<{node.xml_name}>"


def undeclared_in(
    parent: BaseElement, slots: list[ParentSlot] | None = None
) -> set[str]:
    """The `name_of` each node that a declared parent has no field for, or each such in `slots`."""
    if parent._extra is None or not (parent._info.name and parent._extra._children):
        return set()
    slots = child_slots(parent) if slots is None else slots
    return {name_of(slot.node) for slot in slots if slot.field == EXTRA}


def end_of_field(parent: BaseElement, child: BaseElement) -> Window:
    """The empty window at which a new child is appended to its field."""
    info, slots = parent._info, child_slots(parent)
    index = info.field_index(child.xml_name)
    later = {c.field for c in info.children[index + 1 :]} if index is not None else ()
    before = None
    for slot in slots:
        if slot.field in later:
            return Window(parent, before, [], slot)
        before = slot
    return Window(parent, before, [], None)


def is_in_order(info: ElementInfo, fields: list[str]) -> bool:
    """Whether nodes in these fields stand as their class lists them, with `extra` last."""
    if len(set(fields)) < 2:
        return True
    names = [child.field for child in info.children] + [EXTRA]
    return fields == sorted(fields, key=names.index)


def with_neighbours(window: Window, fields: list[str]) -> list[str]:
    """The fields of a window's nodes, between those of the children on either side."""
    before = [] if window.before is None else [window.before.field]
    return before + fields + ([] if window.after is None else [window.after.field])


def _are_declared_in_order(window: Window, fields: list[str]) -> bool:
    declared = [name for name in with_neighbours(window, fields) if name != EXTRA]
    return is_in_order(window.parent._info, declared)


def choose_fields(
    window: Window,
    nodes: Sequence[Node],
    undeclared: Container[str] = (),
    leaving: Container[int] = (),
) -> Order:
    """The field for each of the nodes that are to fill a window. Raises if one has none.

    Nodes whose `name_of` is in `undeclared` may go to `extra`, as may an `UnknownElement`.
    `leaving` has the ids of children that are being moved within the parent.
    """
    parent, info = window.parent, window.parent._info
    own = {id(s.node): s.field for s in window.inside if not isinstance(s.node, str)}
    staying = {own[id(node)] for node in nodes if id(node) in own}
    free = {  # the fields for a single child that can take a new one
        field
        for field, holds, _ in info.children
        if holds in ("one", "maybe") and field not in staying
        for child in nodes_of(parent, field) or [None]
        if child is None or id(child) in own or id(child) in leaving
    }
    order: Order = []
    for node in nodes:
        if isinstance(node, str):
            index = 0 if info.has_text and info.children else None
        else:
            index = info.field_index(node.xml_name) if node._info.name else None
        field, holds, _ = (EXTRA, None, ()) if index is None else info.children[index]
        if id(node) in own:
            field = own[id(node)]
        elif field in free:
            free.remove(field)
        elif holds not in ("many", "text"):
            is_unknown = not (info.name and (isinstance(node, str) or node._info.name))
            if not (is_unknown or name_of(node) in undeclared):
                second = "a second " if holds else ""
                raise XmlError(f"{name_of(parent)} cannot hold {second}{name_of(node)}")
            field = EXTRA
        order.append((field, node))
    for field, holds, names in info.children:
        if holds == "one" and field in free and field in own.values():
            raise XmlError(f"{name_of(parent)} cannot do without its <{names[0]}>")
    _check_singles(window, nodes, leaving)
    old, new = [slot.field for slot in window.inside], [field for field, _ in order]
    if not _are_declared_in_order(window, new) and _are_declared_in_order(window, old):
        added = ", ".join({name_of(n): None for n in nodes if id(n) not in own})
        raise XmlError(
            f"{name_of(parent)} cannot hold {added} there; its content is {info.content}"
        )
    return order


def _check_singles(
    window: Window, nodes: Sequence[Node], leaving: Container[int]
) -> None:
    """A single child that is stored in an ordered list is refused like one in a field."""
    parent = window.parent
    for cls, is_required in singles(parent._info).items():
        old = {id(e.node) for e in window.inside if isinstance(e.node, cls)}
        new = [node for node in nodes if isinstance(node, cls)]
        if len(new) == len(old):
            continue
        all_old = {*map(id, Selection(parent, cls))}
        count = len(new) + sum(i not in leaving for i in all_old - old)
        if count > 1 and len(new) > len(old):
            raise XmlError(f"{name_of(parent)} cannot hold a second <{cls.xml_name}>")
        if is_required and not count and not any(i in leaving for i in old):
            raise XmlError(f"{name_of(parent)} cannot do without its <{cls.xml_name}>")
