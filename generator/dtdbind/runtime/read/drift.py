"""Finding where a tape departs from its classes, without building anything.

Each such element is flagged on the tape, so that the builder can trust all others. The
departures are counted for the warning that a load gives.
"""

from __future__ import annotations

from ..base.syntax import SPACE, UNRESOLVED
from ..model.child_list import ChildField
from ..xml.tape import START, TEXT, Tape
from .tables import Placement, ReadTable, is_unreadable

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
                if field is None:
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
        if not is_in_order:
            required = self._count_surplus(tape, start, table)
        unreadable = table.required_children - required
        if table.bad_texts is not None or has_entities:
            unreadable += self._unreadable_texts(tape, start, table)
        if unreadable or not is_regular:
            self.unreadable += unreadable
            tape.add_flags(start, IRREGULAR)

    def _count_surplus(self, tape: Tape, start: int, table: ReadTable) -> int:
        """Count each child whose field is taken. Returns how many required fields are filled."""
        filled: set[ChildField] = set()
        required = 0
        end, index = tape.end_of(start), start + 1
        while index < end:
            if tape.kind(index) == START:
                placement: Placement = tape.by_name(index, table.placements)
                field, index = placement.field, tape.end_of(index)
                if field in filled:
                    self.set_aside += 1
                elif field is not None and not field.is_list:
                    filled.add(field)
                    required += field.is_required
            index += 1
        return required

    def _unreadable_texts(self, tape: Tape, start: int, table: ReadTable) -> int:
        """Text is unreadable if it is not of its type, or has an entity that is not declared."""
        texts = []
        end, index = tape.end_of(start), start + 1
        while index < end:
            kind = tape.kind(index)
            if kind == START:
                index = tape.end_of(index)
            elif kind == TEXT:
                texts.append(tape.text(index))
            index += 1
        if not table.takes_text:
            return sum([UNRESOLVED in text for text in texts])  # each is kept by itself
        text = "".join(texts)
        return UNRESOLVED in text or (
            table.bad_texts is not None and table.bad_texts[text]
        )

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
