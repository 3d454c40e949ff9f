"""Turns the parser's events into rows of raw text. An export spends most of its time here.

No element is built and no value is parsed. A file of any size can therefore be read a
piece at a time, and `tables` parses each distinct value only once.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from io import StringIO
from itertools import chain
from typing import Any

from ...runtime.base.syntax import SPACE
from ...runtime.xml.events import Events
from .schema import POSITION_COLUMNS, TEXT_NODES, UNDECLARED, Dataset, ExportSchema

_BYTES_PER_ROW = 32
_ROWS_PER_REPORT = 1024

MAX_CHARACTERS = 10_000_000
"""The limit on a mixed element's text plus that of each mixed element inside it.

Without a limit, a mixed root would hold the whole file in memory, and deeply nested
elements would each copy all the text below them.
"""

Inherited = tuple[str | int | None, ...]
"""Two items for each --inherit attribute: its text, and the row that it is written in."""

# A buffered row has the POSITION_COLUMNS and then three more cells: the index at which
# its attributes end, its text, and the attributes that it inherits.
ATTRIBUTES_END, TEXT, INHERITED, WIDTH = range(
    len(POSITION_COLUMNS), len(POSITION_COLUMNS) + 4
)


class RowBuffer:
    """The rows of a dataset that are not written yet, in the order of their end tags.

    For speed they lie end to end in one list, `cells`. `attributes` likewise has the
    attributes of all of them, as name, value, name, value and so on.
    """

    def __init__(self, dataset: Dataset, inherit: tuple[str, ...]) -> None:
        info = dataset.element
        self.dataset = dataset
        self.cells: list[Any] = []
        self.attributes: list[str] = []
        self.allows_text = info is None or info.has_text
        self.is_text_only = bool(info and info.text_field)
        self.is_mixed = bool(info and info.has_text and not info.text_field)
        self.has_other_spellings = bool(
            info and info.attributes.keys() & info.grammar.spellings.values()
        )
        self.passes_on_default = any(
            name in inherit and declared and declared.default is not None
            for name, _, _, declared in dataset.fields
        )

    def drop_last_file(self, path: str) -> None:
        while self.cells and self.cells[-WIDTH] == path:
            del self.cells[-WIDTH:]
        del self.attributes[self.cells[ATTRIBUTES_END - WIDTH] if self.cells else 0 :]


class _MixedText:
    """Collects all the text inside each mixed element that is open."""

    def __init__(self) -> None:
        # For each one that is within the limit: `_count` at its start tag, and its text.
        self.open_elements: deque[tuple[int, StringIO]] = deque()
        self._count = 0

    def start(self) -> None:
        self.open_elements.append((self._count, StringIO()))

    def add(self, text: str) -> None:
        elements = self.open_elements
        if elements:
            self._count += elements[-1][1].write(text)
        # The outermost element is always the first to go over the limit.
        while elements and self._count - elements[0][0] > MAX_CHARACTERS:
            elements.popleft()

    def end(self) -> str | None:
        """The text of the innermost element, or None if it is over the limit."""
        if not self.open_elements:
            return None
        text = self.open_elements.pop()[1].getvalue()
        self.add(text)
        return text


@dataclass(slots=True)
class _OpenElement:
    """An element whose end tag has not come yet."""

    buffer: RowBuffer
    row: int | None
    name: str | None
    tag: list[str]
    inherited: Inherited
    children: int = 0
    """How many elements and runs of text it has so far."""


class RowListener:
    """Adds a row to the buffers for each element and run of text in one file.

    It calls `report_size` now and then with about how many bytes of XML the new rows
    stand for. That function may write the buffers and empty them. If the `events` are
    given, it refuses a wrong root.
    """

    def __init__(
        self,
        schema: ExportSchema,
        buffers: Mapping[str, RowBuffer],
        report_size: Callable[[int], None],
        path: str,
        events: Events | None,
    ) -> None:
        self._grammar = schema.grammar
        # The keys of a dictionary are a set that keeps its order.
        self._inherit = dict.fromkeys(schema.inherit).keys()
        self._buffers, self._report_size = buffers, report_size
        self._path, self._events = path, events
        self._mixed_text = _MixedText()
        self._next_row = self._rows_reported = 0
        nothing_inherited = (None, None) * len(schema.inherit)
        document = _OpenElement(buffers[UNDECLARED], None, None, [], nothing_inherited)
        self._stack = [document]
        # Text that has no row yet. It is appended without a call into Python.
        self._pieces: list[str] = []
        self.text = self._pieces.append
        # By row, the runs of a text-only element whose text has undeclared children in it.
        self._runs: dict[int | None, list[str]] = defaultdict(list)

    def start(self, name: str, tag: list[str]) -> None:
        parent, grammar = self._stack[-1], self._grammar
        if self._pieces:
            self._add_text_row(parent)
        if (buffer := self._buffers.get(name)) is None:
            name = grammar.element_name(name)
            buffer = self._buffers.get(name, self._buffers[UNDECLARED])
        if parent.row is None and self._events and name not in grammar.roots:
            raise self._events.wrong_root(name, grammar.roots)
        if buffer.has_other_spellings and not grammar.spellings.keys().isdisjoint(tag):
            attributes = grammar.attributes_of(grammar.elements[name], tag)
            tag = [*chain(*attributes.items())]
        inherited = parent.inherited
        if inherited and (
            buffer.passes_on_default or not self._inherit.isdisjoint(tag)
        ):
            inherited = self._inherited_below(inherited, buffer.dataset, tag)
        if buffer.is_mixed:
            self._mixed_text.start()
        self._stack.append(_OpenElement(buffer, self._next_row, name, tag, inherited))
        self._next_row += 1

    def end(self) -> None:
        element = self._stack.pop()
        parent, buffer = self._stack[-1], element.buffer
        text = element.name  # only the dataset UNDECLARED has a column for it
        if buffer.is_text_only or buffer.is_mixed:
            text = self._finish_text(element)
        elif self._pieces:
            self._add_text_row(element)
        buffer.attributes += element.tag
        place = self._path, element.row, parent.row, parent.name, parent.children
        buffer.cells += place
        buffer.cells += len(buffer.attributes), text, element.inherited
        parent.children += 1
        # Entities can make far more rows than the file's own bytes would.
        unreported = self._next_row - self._rows_reported
        if unreported > _ROWS_PER_REPORT or parent.row is None:
            self._report_size(_BYTES_PER_ROW * unreported)
            self._rows_reported = self._next_row

    def _take_text(self) -> str:
        text = "".join(self._pieces)
        self._pieces.clear()
        return text

    def _add_text_row(self, parent: _OpenElement) -> None:
        text = self._take_text()
        if parent.buffer.allows_text or text.strip(SPACE):
            position = self._next_row, parent.row, parent.name, parent.children
            row = self._path, *position, 0, text, parent.inherited
            self._buffers[TEXT_NODES].cells += row
            self._next_row += 1
            parent.children += 1
            self._mixed_text.add(text)
            if parent.buffer.is_text_only:
                self._runs[parent.row].append(text)

    def _finish_text(self, element: _OpenElement) -> str | None:
        """The value for the text column of an element that ends."""
        if element.buffer.is_text_only and not element.children:
            text = self._take_text()
            if self._mixed_text.open_elements:
                self._mixed_text.add(text)
            return text
        if self._pieces:
            self._add_text_row(element)
        if element.buffer.is_text_only:
            return "".join(self._runs.pop(element.row, ()))
        if mixed_text := self._mixed_text.end():
            self._report_size(len(mixed_text))
        return mixed_text

    def _inherited_below(
        self, outer: Inherited, dataset: Dataset, tag: list[str]
    ) -> Inherited:
        """What the element that is starting passes on: its own values, or else `outer`'s."""
        given = dict(zip(tag[::2], tag[1::2], strict=True))
        inherited = list(outer)
        for index, name in enumerate(self._inherit):
            text = given.get(name)
            declared = dataset.element.attributes.get(name) if dataset.element else None
            if declared and (text is None or self._grammar.is_absent(declared, text)):
                text = declared.default
            if text is not None:
                inherited[2 * index : 2 * index + 2] = text, self._next_row
        return tuple(inherited)
