"""What each class expects of a tape, and finding where a tape departs from that.

Nothing is built here. Each element that departs is flagged on the tape, so that the builder
can trust all others. The departures are counted for the warning that a load gives.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from ..base.memo import Memo
from ..base.syntax import SPACE, UNRESOLVED
from ..grammar.declarations import Attribute
from ..model.child_list import ChildField
from ..model.element_info import Binding, ElementInfo
from ..model.slots import BaseElement, Slot, SlotLayout
from ..xml.tape import EVERY_VALUE, START, TEXT, AttributeTest, Tape


class Placement:
    """A child's own table, and the field of its parent that takes it, which may be `extra`."""

    def __init__(self, table: ReadTable, field: ChildField) -> None:
        self.table = table
        self.field = field


class ReadTable:
    """`placements` is by a child's name as a file writes it."""

    def __init__(self, info: ElementInfo) -> None:
        self.info = info
        self.layout: SlotLayout = info.cls._layout
        self.is_declared = bool(info.name)
        self.fields: list[ChildField] = list(info.content_fields.values())
        self.extra_field = self.fields[-1]
        self.field_for_text = self.fields[0] if info.has_text else self.extra_field
        is_one_list = len(self.fields) == 2 and self.fields[0].is_list
        self.only_list = self.fields[0] if is_one_list else None
        self.required_fields = [each for each in self.fields if each.is_required]
        self.placements: Memo[str, Placement] = Memo(self._placement, 4096)
        self.text: Slot | None = info.slots.get(info.text_field)
        self.bad_texts = (
            None if info.has_plain_text else Memo(partial(_is_bad_text, info))
        )
        self.takes_text = self.is_declared and info.has_text
        self.needs_content = bool(self.required_fields) or not info.has_plain_text
        required = [each for each in info.attributes.values() if each.required]
        self.required_attributes = [(info.slots[each.field], each) for each in required]
        self.attribute_test = AttributeTest(
            partial(_bad_values, info), frozenset([each.name for each in required])
        )
        self.has_spellings = not info.attributes.keys().isdisjoint(
            info.grammar.spellings.values()
        )

    def field_of(self, node: object) -> ChildField:
        """The field of children that takes a node."""
        if type(node) is str:
            return self.field_for_text
        child: BaseElement = node  # type: ignore[assignment]
        placement: Placement = self.placements[child._layout.name]
        return placement.field

    def _placement(self, written: str) -> Placement:
        child = self.info.binding.info_of(written)
        number = self.info.field_index(child.name) if self.text is None else None
        return Placement(table_of(child), self.fields[-1 if number is None else number])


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


BAD_ATTRIBUTES = 1
"""A flag: an attribute is missing, cannot be read, or is spelt in another way."""

IRREGULAR = 2
"""A flag: the content is not just what the fields take, in their order."""

_MOST_CALLS = 32


class Drift:
    """The departures in one file."""

    def __init__(self) -> None:
        self.set_aside = 0
        """Children and texts that go to `extra`."""
        self.unreadable = 0
        """Values that are missing, or are not of their type."""
        # Elements that lie too deep to be checked by a call.
        self.waiting: list[tuple[int, ReadTable]] = []

    def flag(self, tape: Tape, root: int, table: ReadTable) -> None:
        """Check the element that starts at `root`, and all inside it."""
        if tape.has_undeclared_entities or tape.failures(root, table.attribute_test):
            self._flag_attributes(tape, root, table)
        self._flag_content(tape, root, table, 0)
        while self.waiting:
            root, table = self.waiting.pop()
            self._flag_content(tape, root, table, 0)

    def _flag_content(
        self, tape: Tape, start: int, table: ReadTable, depth: int
    ) -> None:
        """Check an element's content. `depth` counts the calls that this one lies within."""
        end, index = tape.end_of(start), start + 1
        last = -1  # the last field to be filled
        required = 0  # how many required ones have been
        is_regular = is_in_order = True
        has_entities = tape.has_undeclared_entities
        while index < end:
            kind = tape.kind(index)
            if kind == START:
                placement: Placement = tape.by_name(index, table.placements)
                field, inner = placement.field, placement.table
                if field is table.extra_field:
                    is_regular = False
                    self.set_aside += table.is_declared
                elif field.number > last:
                    last = field.number
                    required += field.is_required
                elif field.number < last or not field.is_list:
                    is_regular = is_in_order = False
                if has_entities or tape.failures(index, inner.attribute_test):
                    self._flag_attributes(tape, index, inner)
                child, index = index, tape.end_of(index)
                # Most elements hold nothing, or just a text where any text will do.
                is_plain = index - child <= 1 + inner.takes_text
                if is_plain and not (has_entities or inner.needs_content):
                    pass
                elif depth < _MOST_CALLS:
                    self._flag_content(tape, child, inner, depth + 1)
                else:
                    self.waiting.append((child, inner))
            elif (
                kind == TEXT
                and not table.takes_text
                and (not table.is_declared or tape.text(index).strip(SPACE))
            ):
                is_regular = False
                self.set_aside += table.is_declared
            index += 1
        unreadable = len(table.required_fields) - required
        if has_entities or table.bad_texts is not None or not is_in_order:
            unreadable = self._look_closer(tape, start, table)
        if unreadable or not is_regular:
            self.unreadable += unreadable
            tape.add_flags(start, IRREGULAR)

    def _look_closer(self, tape: Tape, start: int, table: ReadTable) -> int:
        """Count each child whose field is taken. Returns how many values are unreadable.

        Those are the missing children, and text that is ill-typed or has an undeclared entity.
        """
        texts, filled, missing = [], [], len(table.required_fields)
        end, index = tape.end_of(start), start + 1
        while index < end:
            kind = tape.kind(index)
            if kind == TEXT:
                texts.append(tape.text(index))
            elif kind == START:
                placement: Placement = tape.by_name(index, table.placements)
                field, index = placement.field, tape.end_of(index)
                if field in filled:
                    self.set_aside += 1
                elif not field.is_list:
                    filled.append(field)
                    missing -= field.is_required
            index += 1
        if not table.takes_text:  # then each text is kept by itself
            return missing + sum([UNRESOLVED in text for text in texts])
        text, bad_texts = "".join(texts), table.bad_texts
        return UNRESOLVED in text or (bad_texts is not None and bad_texts[text])

    def _flag_attributes(self, tape: Tape, index: int, table: ReadTable) -> None:
        count = tape.failures(index, table.attribute_test)
        if count:
            tape.add_flags(index, BAD_ATTRIBUTES)
        if (count and table.has_spellings) or (
            tape.has_undeclared_entities
            and UNRESOLVED in "".join(tape.attributes(index))
        ):
            tape.add_flags(index, BAD_ATTRIBUTES)
            count = _unreadable_attributes(table, tape.attributes(index))
        self.unreadable += count


def _unreadable_attributes(table: ReadTable, tag: list[str]) -> int:
    info = table.info
    texts = info.grammar.attributes_of(info, tag)
    count = sum([each.name not in texts for _, each in table.required_attributes])
    for name, text in texts.items():
        attribute = info.attributes.get(name)
        if UNRESOLVED in text or (attribute and is_unreadable(info, attribute, text)):
            count += 1
    return count
