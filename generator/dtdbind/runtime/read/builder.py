"""Building elements from a tape that `Drift` has flagged, one level at a time.

An element is made with its attributes and its text. Its children wait on the tape
until a field that holds them is read. Only irregular content is built at once, by
`recovery`, since it shows in `extra` and may change the element's class.
"""

from __future__ import annotations

from ..base.collector import collector_paused
from ..base.syntax import SPACE
from ..model.child_list import ChildField
from ..model.origin import Origin
from ..model.slots import BaseElement, UnbuiltContent, weak_link
from ..xml.tape import NAMESPACES, START, TEXT, Tape
from ..xml.translator import NAMESPACES_BY_TEXT
from .drift import BAD_ATTRIBUTES, IRREGULAR
from .recovery import Recovery
from .tables import Placement, ReadTable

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

    def adopt(self, element: BaseElement) -> None:
        """Give an element that has no children those of the tape's first element."""
        element._index = 0
        if self.tape.flags(0) & IRREGULAR:
            self._recover([element])
        else:
            element._unbuilt = self

    def _build(self, element: BaseElement) -> None:
        table: ReadTable = element._layout.table
        irregular: list[BaseElement] = []
        self._fill(element, table, self._content(element, table, irregular))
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
        element._at = number
        element._index = index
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

    def _content(
        self, parent: BaseElement, table: ReadTable, irregular: list[BaseElement]
    ) -> list[object]:
        """An element's children and text, in order."""
        tape = self.tape
        nodes: list[object] = []
        namespaces, origin = parent._origin.namespaces, self.origin
        inherited = origin = origin.within[namespaces] if namespaces else origin
        end, index = tape.end_of(parent._index), parent._index + 1
        number, link = parent._at + 1, weak_link(parent)
        while index < end:
            kind = tape.kind(index)
            if kind == START:
                placement: Placement = tape.by_name(index, table.placements)
                child = self._element(placement.table, index, origin, number, irregular)
                child._parent = link
                nodes.append(child)
                origin = inherited
                index = tape.end_of(index)
                number += tape.count(index)
            elif kind == TEXT:
                text = tape.text(index)
                if table.layout.has_text or text.strip(SPACE):
                    nodes.append(text)
            elif kind == NAMESPACES:
                origin = self.origin.within[tape.by_text(index, NAMESPACES_BY_TEXT)]
            index += 1
        return nodes

    def _fill(
        self, element: BaseElement, table: ReadTable, nodes: list[object]
    ) -> None:
        """Deal out regular content, in which the nodes of each field stand together."""
        fields = table.fields
        field: ChildField = fields[0]
        if field.is_list and len(fields) == 1:
            field.store_list(element, nodes)
            return
        table.layout.clear_children(element)
        last = None
        child: BaseElement
        for child in nodes:  # type: ignore[assignment]  # only a lone field takes text
            placement: Placement = self.tape.by_name(child._index, table.placements)
            field = placement.field  # type: ignore[assignment]
            if not field.is_list:
                field.slot.store(element, child)  # type: ignore[union-attr]
                continue
            if field is not last:
                last, children = field, field.store_list(element, ())
            list.append(children, child)  # its own `append` would report an edit

    def _recover(self, irregular: list[BaseElement]) -> None:
        """Build the content of these elements. The list grows by irregular children."""
        element: BaseElement
        for element in irregular:
            table: ReadTable = element._layout.table
            self.recovery.fill(element, table, self._content(element, table, irregular))
