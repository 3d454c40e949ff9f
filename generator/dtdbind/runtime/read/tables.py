"""Each class's `ElementInfo`, arranged for the loops that check a tape and build from it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from ..base.memo import Memo
from ..grammar.declarations import Attribute
from ..model.child_list import ChildField
from ..model.element_info import Binding, ElementInfo
from ..model.slots import BaseElement, Slot, SlotLayout
from ..xml.tape import EVERY_VALUE, AttributeTest


class Placement:
    """A child's own table, and the field of its parent that takes it, if any does."""

    def __init__(self, table: ReadTable, field: ChildField | None) -> None:
        self.table = table
        self.field = field


class ReadTable:
    """`placements` is by a child's name as a file writes it."""

    def __init__(self, info: ElementInfo) -> None:
        self.info = info
        self.layout: SlotLayout = info.cls._layout
        self.is_declared = bool(info.name)
        *self.fields, self.extra_field = info.content_fields.values()
        self.required_children = sum([each.holds == "one" for each in info.children])
        self.placements: Memo[str, Placement] = Memo(self._placement, 4096)
        self.text: Slot | None = info.slots.get(info.text_field)
        self.bad_texts = (
            None if info.has_plain_text else Memo(partial(_is_bad_text, info))
        )
        self.takes_text = self.is_declared and info.has_text
        self.needs_content = bool(self.required_children) or not info.has_plain_text
        required = [each for each in info.attributes.values() if each.required]
        self.required_attributes = [(info.slots[each.field], each) for each in required]
        self.attribute_test = AttributeTest(
            partial(_bad_values, info), frozenset([each.name for each in required])
        )
        self.has_spellings = not info.attributes.keys().isdisjoint(
            info.grammar.spellings.values()
        )

    def field_of(self, node: object) -> ChildField | None:
        """The field of children that takes a node."""
        if type(node) is str:
            return self.fields[0] if self.fields and self.layout.has_text else None
        child: BaseElement = node  # type: ignore[assignment]
        placement: Placement = self.placements[child._layout.name]
        return placement.field

    def _placement(self, written: str) -> Placement:
        child = self.info.binding.info_of(written)
        number = self.info.field_index(child.name) if self.fields else None
        return Placement(
            table_of(child), None if number is None else self.fields[number]
        )


def table_of(info: ElementInfo) -> ReadTable:
    layout: SlotLayout = info.cls._layout
    if layout.table is None:
        table = ReadTable(info)
        layout.table = layout.table or table  # unless another thread was first
    found: ReadTable = layout.table
    return found


def table_by_name(binding: Binding, written: str) -> ReadTable:
    placement: Placement = table_of(binding.unknown).placements[written]
    return placement.table


def _is_bad_text(info: ElementInfo, text: str) -> bool:
    return not info.text.fits(text)


def _bad_values(info: ElementInfo, name: str) -> Mapping[str, bool] | None:
    """Which values of an attribute cannot be read. Under another spelling, none can at once."""
    attribute = info.attributes.get(name)
    if attribute is None:
        return (
            EVERY_VALUE if info.grammar.spellings.get(name) in info.attributes else None
        )
    if attribute.value.takes_any_text:
        return None
    return Memo(partial(is_unreadable, info, attribute))


def is_unreadable(info: ElementInfo, attribute: Attribute, text: str) -> bool:
    return not (attribute.value.fits(text) or info.grammar.is_absent(attribute, text))
