"""Building elements from a tape that `Drift` has flagged, one level at a time.

An element is made with its attributes and its text. Its children wait on the tape until a
field that holds them is read. Only irregular content is built at once, by `Recovery`, since
it shows in `extra` and may change the element's class. There, what has no field goes to
`extra`, and a field with no value of its type gets an `InvalidValue`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ..base.collector import collector_paused
from ..base.errors import Position
from ..base.syntax import SPACE, unresolved_names
from ..grammar.declarations import Attribute
from ..grammar.values import ValueType
from ..model.extra import InvalidValue, mark_invalid
from ..model.nodes import ordered
from ..model.origin import NO_SOURCE, Origin
from ..model.parents import hide_nodes
from ..model.slots import BaseElement, UnbuiltContent, weak_link
from ..xml.doctype import EffectiveDoctype
from ..xml.tape import NAMESPACES, START, TEXT, Tape
from ..xml.translator import NAMESPACES_BY_TEXT
from .drift import BAD_ATTRIBUTES, IRREGULAR, Drift, Placement, ReadTable, table_of

BARE_TAG = Tape()
"""A start tag with no attributes. An element that is read from it has its defaults."""
BARE_TAG.add_start("_", [])


class Recovery:
    """`locate` gives an element's position by its number, and `doctype` is its document's.

    Both serve only the messages of invalid values, and are None where there are none.
    """

    def __init__(
        self, locate: Callable[[int], Position] | None, doctype: EffectiveDoctype | None
    ) -> None:
        self.locate = locate
        self.doctype = doctype

    def read(
        self, table: ReadTable, tape: Tape, index: int, origin: Origin, number: int
    ) -> BaseElement:
        """An element whose start tag has a fault."""
        layout = table.layout
        if not tape.has_undeclared_entities:
            element = layout.read(tape, index, origin)
            if element is not None:  # so an attribute is missing
                element._number = number
                for slot, attribute in table.required_attributes:
                    if not slot.is_set(element):
                        self._read_attribute(element, attribute, None)
                return element
        element, info = layout.read(BARE_TAG, 0, origin), table.info
        assert element is not None
        element._number = number
        texts = info.grammar.attributes_of(info, tape.attributes(index))
        for name, attribute in info.attributes.items():
            if name in texts or attribute.required:
                self._read_attribute(element, attribute, texts.pop(name, None))
        for name, text in texts.items():
            info.keep_undeclared(element, name, text)
        return element

    def _read_attribute(
        self, element: BaseElement, attribute: Attribute, text: str | None
    ) -> None:
        if text is None:
            cause = f"lacks the required attribute {attribute.name}"
            self._invalid(element, attribute.field, cause, None, None)
            return
        if attribute.default is not None:
            element._origin = element._origin.with_specified[attribute.name]
        if not element._info.grammar.is_absent(attribute, text):
            self._set(element, attribute.field, attribute.value, text, attribute.name)

    def fill(self, element: BaseElement, table: ReadTable, items: list[Any]) -> None:
        """Put each child and text in its field if it can go there, and keep their order."""
        info, others = table.info, table.extra_field
        if element._extra is None:
            element._extra = element._extra_class()
        names, texts = [], []  # `names` has the field of each item
        last, is_in_order = 0, table.text is None
        for item in items:
            if type(item) is str:
                texts.append(item)
                if table.text is not None:
                    names.append(info.text_field)
                    continue
            field = table.field_of(item)
            if not field.is_list and field.items(element):
                field = others
            if field.is_list:
                held = field.items(element) or field.store_list(element, ())
                list.append(held, item)  # type: ignore[arg-type]
            else:
                field.slot.store(element, item)  # type: ignore[union-attr]
            names.append(field.name)
            last, is_in_order = field.number, is_in_order and field.number >= last
        table.layout.untrack(element, element._extra)
        if not is_in_order:  # or else the fields follow one another, with `extra` last
            element._content = content = ordered(zip(names, items, strict=True))
            hide_nodes(element, content)
        for field in table.required_fields:
            if not field.items(element):
                name = info.children[field.number].names[0]
                cause = f"lacks the required child <{name}>"
                self._invalid(element, field.name, cause, None, None)
        if table.text is not None:
            self._set(element, info.text_field, info.text, "".join(texts), "text")
        elif table.takes_text and (cause := self._unread_entity("".join(texts))):
            name, nodes = info.field_for_text, table.field_for_text.get(element)
            self._invalid(element, name, f"text: {cause}", None, nodes)

    def _set(
        self,
        element: BaseElement,
        field: str,
        value: ValueType[object],
        text: str,
        label: str,
    ) -> None:
        if not (cause := self._unread_entity(text)):
            try:
                setattr(element, field, value.parse(text))
                return
            except ValueError:
                cause = value.complaint(text)
        self._invalid(element, field, f"{label}: {cause}", text, None)

    def _unread_entity(self, text: str) -> str:
        """If a text uses an entity that was not read, the reason; or else ""."""
        if not (entities := unresolved_names(text)):
            return ""
        assert self.doctype is not None
        return self.doctype.why_unresolved(entities[0])

    def _invalid(
        self,
        element: BaseElement,
        field: str,
        cause: str,
        text: str | None,
        nodes: list[object] | None,
    ) -> None:
        target = "its value" if element._info.is_plain else f".{field}"
        message = f"<{element.xml_name}> {cause}; correct the file, or assign {target}"
        where = None if self.locate is None else partial(self.locate, element._number)
        mark_invalid(element, field, InvalidValue(text, message, where, nodes))


_MANY = 50  # irregular elements; building them would set off the garbage collector


class Builder(UnbuiltContent):
    """Builds the elements of one tape. Several threads may use it."""

    def __init__(
        self,
        tape: Tape,
        origin: Origin,
        recovery: Recovery,
    ) -> None:
        self.tape = tape
        self.origin = origin
        self.recovery = recovery

    def element(
        self, table: ReadTable, index: int, origin: Origin, number: int
    ) -> BaseElement:
        """The element that starts at `index`, and has this number in its document."""
        irregular: list[BaseElement] = []
        element = self._element(table, index, origin, number, irregular)
        if irregular:
            self._recover(irregular)
        return element

    def _build(self, element: BaseElement) -> None:
        irregular: list[BaseElement] = []
        table: ReadTable = element._layout.table
        if table.only_list is None:
            self._fill(element, None, irregular)
        else:  # a list that has grown by `append` would keep spare room
            items: list[object] = []
            self._fill(element, items, irregular)
            table.only_list.store_list(element, items)
        if len(irregular) > _MANY:
            collector_paused(self._recover)(irregular)
        elif irregular:
            self._recover(irregular)

    def _element(
        self,
        table: ReadTable,
        index: int,
        origin: Origin,
        number: int,
        irregular: list[BaseElement],
    ) -> BaseElement:
        """An element without its children. One whose content is irregular joins that list."""
        tape, layout = self.tape, table.layout
        flags = tape.flags(index)
        element = None if flags & BAD_ATTRIBUTES else layout.read(tape, index, origin)
        if element is None:
            element = self.recovery.read(table, tape, index, origin, number)
        element._number = number
        element._tape_index = index
        if not table.is_declared:
            element.xml_name = tape.name(index)  # type: ignore[misc]
        if flags & IRREGULAR:
            irregular.append(element)
        elif layout.has_child_fields:
            element._unbuilt = self
        elif table.text is not None:
            last = tape.end_of(index) - 1
            text = tape.text(last) if tape.kind(last) == TEXT else ""
            table.text.store(
                element, text if layout.has_plain_text else table.info.text.parse(text)
            )
        return element

    def _fill(
        self,
        parent: BaseElement,
        items: list[object] | None,
        irregular: list[BaseElement],
    ) -> None:
        """Build an element's children and text, and add them to `items` in order.

        With None, the content is regular, so each goes straight to its field.
        """
        tape, table = self.tape, parent._layout.table
        namespaces, origin = parent._origin.namespaces, self.origin
        inherited = origin = origin.within[namespaces] if namespaces else origin
        end, index = tape.end_of(parent._tape_index), parent._tape_index + 1
        number, link, last = parent._number + 1, weak_link(parent), None
        table.layout.clear_children(parent)
        while index < end:
            kind = tape.kind(index)
            item: object = None
            if kind == START:
                placement: Placement = tape.by_name(index, table.placements)
                child = self._element(placement.table, index, origin, number, irregular)
                child._parent = link
                item, field, origin = child, placement.field, inherited
                index = tape.end_of(index)
                number += tape.count(index)
            elif kind == TEXT:
                text = tape.text(index)
                if table.layout.has_text or text.strip(SPACE):
                    item, field = text, table.field_for_text
            elif kind == NAMESPACES:
                origin = self.origin.within[tape.by_text(index, NAMESPACES_BY_TEXT)]
            index += 1
            if item is None:
                continue
            if items is not None:
                items.append(item)
            elif field.is_list:
                if field is not last:
                    last, children = field, field.store_list(parent, ())
                list.append(children, item)  # its own `append` would report an edit
            else:
                field.slot.store(parent, item)  # type: ignore[union-attr]

    def _recover(self, irregular: list[BaseElement]) -> None:
        """Build the content of these elements. The list grows by irregular children."""
        element: BaseElement
        for element in irregular:
            items: list[object] = []
            self._fill(element, items, irregular)
            self.recovery.fill(element, element._layout.table, items)


def dump_content(unbuilt: UnbuiltContent, element: BaseElement) -> bytes | None:
    """None if something inside has drifted: it must be built, to keep the line of its error."""
    tape = unbuilt.tape
    for index in range(element._tape_index + 1, tape.end_of(element._tape_index)):
        if tape.flags(index):
            return None
    return tape.dump(element._tape_index)


def restore_content(element: BaseElement, dump: bytes) -> None:
    """Give an element the children in a dump, unbuilt."""
    tape = Tape()
    tape.load(dump)
    table, expanded = table_of(element._info), element._origin.expanded
    Drift().flag(tape, 0, table)  # the bindings may have been regenerated since
    origin = NO_SOURCE if expanded is None else Origin(expanded)
    builder, element._tape_index = Builder(tape, origin, Recovery(None, None)), 0
    if tape.flags(0) & IRREGULAR:
        builder._recover([element])
    else:
        element._unbuilt = builder
