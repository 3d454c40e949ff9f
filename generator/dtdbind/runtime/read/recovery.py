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
from ..model.invalid_values import InvalidValue, mark_invalid
from ..model.nodes import EXTRA, ordered
from ..model.origin import Origin
from ..model.slots import BaseElement, Slot
from ..xml.doctype import EffectiveDoctype
from ..xml.tape import Tape
from .tables import ReadTable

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

    def fill(self, element: BaseElement, table: ReadTable, items: list[Any]) -> None:
        """Put each child and text in its field if it can go there, and keep their order."""
        info = table.info
        if element._extra is None:
            element._extra = element._extra_class()
        if not (table.fields or table.text is not None):
            table.extra_field.store_list(element, items)
            return
        taken: list[Any] = [None] * len(table.fields)
        names, texts = [], []  # `names` has the field of each item
        others: list[Any] = []
        last, is_in_order = 0, table.text is None
        for item in items:
            field = table.field_of(item)
            if type(item) is str:
                texts.append(item)
            if field is not None and (field.is_list or not taken[field.number]):
                own = taken[field.number] = taken[field.number] or []
                own.append(item)
                names.append(field.name)
                is_in_order = is_in_order and field.number >= last and not others
                last = field.number
            elif type(item) is str and table.text is not None:
                names.append(info.text_field)
            else:
                others.append(item)
                names.append(EXTRA)
        if others:
            table.extra_field.store_list(element, others)
        if (
            not is_in_order
        ):  # or else the fields follow one another, and `extra` is last
            element._content = ordered(zip(names, items, strict=True))
        if table.text is not None:
            self._set(element, info.text_field, info.text, "".join(texts), "text")
            return
        self._store(element, table, taken)
        if texts and info.has_text and (entities := unresolved_names("".join(texts))):
            field = table.fields[0]
            cause = f"text: {self._why(entities[0])}"
            self._invalid(element, field.name, cause, None, field.get(element))

    def _store(self, element: BaseElement, table: ReadTable, taken: list[Any]) -> None:
        """Give each field of children the items that it has `taken`."""
        table.layout.clear_children(element)
        for field in table.fields:
            own = taken[field.number]
            if own and field.is_list:
                field.store_list(element, own)
            elif own:
                field.slot.store(element, own[0])  # type: ignore[union-attr]
            elif field.is_required:
                name = table.info.children[field.number].names[0]
                cause = f"lacks the required child <{name}>"
                self._invalid(element, field.name, cause, None, None)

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
        target = "its value" if element._info.is_plain else f".{field}"
        message = f"<{element.xml_name}> {cause}; correct the file, or assign {target}"
        where = None if self.locate is None else partial(self.locate, element._at)
        mark_invalid(element, field, InvalidValue(text, message, where, nodes))
