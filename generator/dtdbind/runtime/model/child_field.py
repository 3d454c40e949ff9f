# cython: annotation_typing=True
"""The descriptor of a field that holds children, which builds them when they are first read."""

from __future__ import annotations

from typing import Any

from .child_list import ChildList, LoadedList, LoadedOrder, list_to_assign
from .slots import NO_CHILDREN, BaseElement, Slot


class ChildField:
    """Stands in a class over the field's slot.

    An `Ordered` field takes a copy of any iterable. Others keep the value that they are given.
    """

    def __init__(self, name: str, slot: Slot, is_ordered: bool) -> None:
        self.name = name
        self.slot = slot
        self.is_ordered = is_ordered

    def __get__(self, instance: Any, owner: Any) -> object:
        if instance is None:
            return self
        element: BaseElement = instance
        unbuilt = element._unbuilt
        if unbuilt is not None:
            unbuilt.build(element)
        value = self.slot.load(element)
        if value is not NO_CHILDREN:
            return value
        nodes: Any
        if element._extra is not None and type(element._extra._order) is LoadedOrder:
            nodes = LoadedList()
            nodes.order, nodes.field = element._extra._order, self.name
        else:
            nodes = (
                ChildList() if self.is_ordered and not element._layout.has_text else []
            )
        return self.slot.replace(element, value, element._layout.untrack(nodes))

    def __set__(self, instance: Any, value: Any) -> None:
        element: BaseElement = instance
        unbuilt = element._unbuilt
        if unbuilt is not None:
            unbuilt.build(element)  # the other fields still need their children
        if not self.is_ordered:
            self.slot.store(element, value)
        elif type(value) is list and element._extra is None:
            # Mixed content has no views, so a plain list serves it.
            has_text = element._layout.has_text
            self.slot.store(element, [*value] if has_text else ChildList(value))
        else:
            old = self.slot.load(element) if self.slot.is_set(element) else None
            nodes = [value] if isinstance(value, str) else value
            self.slot.store(element, list_to_assign(old, nodes))

    def __delete__(self, instance: Any) -> None:
        element: BaseElement = instance
        unbuilt = element._unbuilt
        if unbuilt is not None:
            unbuilt.build(element)
        self.slot.clear(element)
