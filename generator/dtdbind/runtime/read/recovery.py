"""Building an element that departs from its declaration, so that nothing is lost.

What has no field goes to `extra`. A field that has no value of its type gets an
`InvalidValue`, and raises when it is read.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ..base.errors import Position
from ..base.syntax import unresolved_names
from ..grammar.values import ValueType
from ..model.child_list import LoadedList, LoadedOrder
from ..model.extra import EXTRA, ExtraBase, InvalidValue
from ..model.invalid_values import mark_invalid
from ..model.origin import Origin
from ..model.slots import BaseElement, Slot
from ..xml.doctype import EffectiveDoctype
from ..xml.tape import Tape
from .tables import ReadTable

# These fill a list without its own methods, which would take it for an edit.
_append, _extend = list.append, list.extend

_BARE_TAG = Tape()
_BARE_TAG.add_start("_", [])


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
        element = (
            None if tape.has_undeclared_entities else layout.read(tape, index, origin)
        )
        is_read = element is not None
        element = element if is_read else layout.read(_BARE_TAG, 0, origin)
        assert element is not None
        element._at = number
        if not is_read:
            self._read_one_by_one(element, table, tape.attributes(index))
        slot: Slot
        for slot, attribute in table.required_attributes:
            if slot.is_set(element) or (
                element._extra is not None
                and attribute.field in (element._extra._invalid or ())
            ):
                continue
            cause = f"lacks the required attribute {attribute.name}"
            self._invalid(element, attribute.field, cause, None, None)
        if not is_read and element._extra is not None and element._extra._invalid:
            invalid = element._extra._invalid  # put them in the order of the fields
            element._extra._invalid = {
                f: invalid[f] for f in table.info.fields if f in invalid
            }
        return element

    def _read_one_by_one(
        self, element: BaseElement, table: ReadTable, tag: list[str]
    ) -> None:
        info = table.info
        for name, text in info.grammar.attributes_of(info, tag).items():
            attribute = info.attributes.get(name)
            if attribute is None:
                info.keep_undeclared(element, name, text)
                continue
            if attribute.default is not None:
                element._origin = element._origin.with_specified[name]
            if not info.grammar.is_absent(attribute, text):
                self._set(element, attribute.field, attribute.value, text, name)

    def fill(self, element: BaseElement, table: ReadTable, nodes: list[Any]) -> None:
        """Put each node in its field if it can go there, and remember their order."""
        info, extra = table.info, _extra_of(element)
        if not (table.fields or table.text is not None):
            extra._children = table.layout.untrack(nodes)
            return
        layout = table.layout
        order = layout.untrack(LoadedOrder())
        taken: list[Any] = [None] * len(table.fields)
        others = layout.untrack(_loaded_list(order, EXTRA))
        texts = []
        for node in nodes:
            field = table.field_of(node)
            if type(node) is str:
                texts.append(node)
            if field is not None and (field.is_list or taken[field.number] is None):
                if taken[field.number] is None:
                    taken[field.number] = []
                taken[field.number].append(node)
                _append(order, layout.untrack((field.name, node)))
            elif type(node) is str and table.text is not None:
                _append(order, (info.text_field, node))
            else:
                _append(others, node)
                _append(order, layout.untrack((EXTRA, node)))
        extra._children, extra._order = others, order or None
        order.info, order.by_field = info, None
        if table.text is not None:
            self._set(element, info.text_field, info.text, "".join(texts), "text")
            return
        by_field = self._store(element, table, taken, order)
        if texts and info.has_text and (entities := unresolved_names("".join(texts))):
            field = table.fields[0]
            cause = f"text: {self._why(entities[0])}"
            self._invalid(element, field.name, cause, None, field.slot.load(element))
        order.by_field = layout.untrack(by_field + others)

    def _store(
        self,
        element: BaseElement,
        table: ReadTable,
        taken: list[Any],
        order: LoadedOrder,
    ) -> list[object]:
        """Give each field of children the nodes that it has `taken`. Returns them all."""
        table.layout.clear_children(element)
        by_field: list[object] = []
        for field in table.fields:
            own = taken[field.number]
            if own is None:
                if field.is_required:
                    name = table.info.children[field.number].names[0]
                    cause = f"lacks the required child <{name}>"
                    self._invalid(element, field.name, cause, None, None)
                continue
            by_field += own
            if field.is_list:
                nodes = _loaded_list(order, field.name)
                _extend(nodes, own)
                field.slot.store(element, table.layout.untrack(nodes))
            else:
                field.slot.store(element, own[0])
        return by_field

    def _set(
        self,
        element: BaseElement,
        field: str,
        value: ValueType[object],
        text: str,
        label: str,
    ) -> None:
        if entities := unresolved_names(text):
            self._invalid(
                element, field, f"{label}: {self._why(entities[0])}", text, None
            )
            return
        try:
            setattr(element, field, value.parse(text))
        except ValueError:
            self._invalid(
                element, field, f"{label}: {value.complaint(text)}", text, None
            )

    def _why(self, entity: str) -> str:
        assert self.doctype is not None
        return self.doctype.why_unresolved(entity)

    def _invalid(
        self,
        element: BaseElement,
        field: str,
        cause: str,
        text: str | None,
        nodes: list[object] | None,
    ) -> None:
        message = f"<{element.xml_name}> {cause}; correct the file, or assign .{field}"
        where = None if self.locate is None else partial(self.locate, element._at)
        layout, extra = element._layout, _extra_of(element)
        invalid = InvalidValue._make((text, message, layout.untrack(where), nodes))
        mark_invalid(element, field, layout.untrack(invalid))
        layout.untrack(extra._invalid)


def _extra_of(element: BaseElement) -> ExtraBase[Any]:
    if element._extra is None:
        element._extra = element._layout.untrack(element._extra_class())
    return element._extra


def _loaded_list(order: LoadedOrder, field: str) -> LoadedList:
    nodes = LoadedList()
    nodes.order, nodes.field = order, field
    return nodes
