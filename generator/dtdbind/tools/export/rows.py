"""Turns the parser's events into rows of raw text. An export spends most of its time here.

No element is built and no value is parsed. A file of any size can therefore be read a
piece at a time, and `tables` parses each distinct value only once.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from ...runtime.base.syntax import SPACE
from ...runtime.xml.events import Events
from ..listener import Listener, replay
from ..packages import interface_of
from .export_schema import (
    POSITION_COLUMNS,
    TEXT_NODES,
    UNDECLARED,
    Dataset,
    ExportSchema,
)
from .mixed_text import MixedText
from .sources import SourceFile, SourceRecord

_BYTES_PER_ROW = 32
_ROWS_PER_REPORT = 1024

# A buffered row has the POSITION_COLUMNS and then three more cells: the index at which
# its attributes end, its text, and the attributes that it inherits.
ATTRIBUTES_END, TEXT, INHERITED, WIDTH = range(
    len(POSITION_COLUMNS), len(POSITION_COLUMNS) + 4
)

Inherited = tuple[str | int | None, ...]
"""Two items for each --inherit attribute: its text, and the row that it is written in."""


class RowBuffer:
    """The rows of a dataset that are not written yet.

    For speed they lie end to end in one list, `cells`. `attributes` likewise has the
    attributes of all of them, as name, value, name, value and so on.
    """

    def __init__(self, dataset: Dataset) -> None:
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

    def drop_last_file(self, path: str) -> None:
        while self.cells and self.cells[-WIDTH] == path:
            del self.cells[-WIDTH:]
        del self.attributes[self.cells[ATTRIBUTES_END - WIDTH] if self.cells else 0 :]


class RowReader:
    """Collects the rows of one file after another, in a buffer for each dataset.

    It calls `report_size` now and then with about how many bytes of XML the new rows
    stand for. That function may write the buffers and empty them.
    """

    def __init__(
        self, schema: ExportSchema, report_size: Callable[[int], None]
    ) -> None:
        self.report_size = report_size
        self.schema = schema
        # The package's own runtime parses, so that a file reads here as it does in `load`.
        self.package = interface_of(schema.bindings)
        self.buffers = {name: RowBuffer(each) for name, each in schema.datasets.items()}
        self.with_inherited_default = {
            buffer
            for buffer in self.buffers.values()
            for name, _, _, declared in buffer.dataset.fields
            if name in schema.inherit and declared and declared.default is not None
        }

    def read(self, file: SourceFile) -> SourceRecord:
        """Add a file's rows."""
        start_time, size_reported = time.time_ns(), 0
        events = self.package.events(file.name, file.includes)
        listener = RowListener(self, file.path, events)
        with closing(events.pieces()) as pieces:
            for piece in pieces:
                replay(piece.tape, piece.first, listener)
                self.report_size(events.size - size_reported)
                size_reported = events.size
        if not (events.expanded and events.expanded.folder):
            return file.record((), start_time)
        record = file.record(events.expanded.folder.files, start_time)
        # The file that a fallback stands in for may be there next time.
        has_fallback = any(part.kind == "fallback" for part in events.expanded.parts)
        return record._replace(stale=record.stale or has_fallback)


@dataclass(slots=True)
class _OpenElement:
    """An element whose end tag has not come yet."""

    buffer: RowBuffer
    inherited: Inherited
    row: int | None = None
    name: str | None = None
    children: int = 0
    """How many elements and runs of text it has so far."""
    tag: list[str] | None = None
    """Its attributes, if its row has a column of text and so must wait for the end tag."""
    texts: list[str] = field(default_factory=list)
    """The runs of a text-only element's text, if undeclared children cut it into several."""


class RowListener(Listener):
    """Adds a row to the reader's buffers for each element and run of text in one file.

    If the `events` are given, it refuses a wrong root.
    """

    def __init__(
        self, reader: RowReader, path: str, events: Events | None = None
    ) -> None:
        self._reader, self._path, self._events = reader, path, events
        self._buffers = reader.buffers
        self._grammar = reader.schema.grammar
        self._inherit = frozenset(reader.schema.inherit)
        self._mixed_text = MixedText()
        self._next_row = self._rows_reported = 0
        # The document, then one entry for each depth. For speed, entries are reused.
        nothing_inherited = (None, None) * len(self._inherit)
        self._stack = [_OpenElement(reader.buffers[UNDECLARED], nothing_inherited)]
        self._depth = self._deepest = 0
        # Text that has no row yet. The parser appends to it without a call into Python.
        self._pieces: list[str] = []
        self.text = self._pieces.append  # type: ignore[method-assign, assignment]

    def start(self, name: str, tag: list[str]) -> None:
        depth = self._depth
        parent = self._stack[depth]
        if self._pieces:
            self._add_text_row(parent)
        if (buffer := self._buffers.get(name)) is None:
            name = self._grammar.element_name(name)
            buffer = self._buffers.get(name, self._buffers[UNDECLARED])
        if not 0 < depth < self._deepest:
            self._check_root(name)
            if depth == self._deepest:
                self._stack.append(_OpenElement(buffer, ()))
                self._deepest += 1
        if buffer.has_other_spellings and not self._grammar.spellings.keys().isdisjoint(
            tag
        ):
            attributes = self._grammar.attributes_of(self._grammar.elements[name], tag)
            tag = [*chain(*attributes.items())]
        row, inherited = self._next_row, parent.inherited
        if row > self._rows_reported + _ROWS_PER_REPORT:
            self._report_rows()
        if inherited and (
            buffer in self._reader.with_inherited_default
            or not self._inherit.isdisjoint(tag)
        ):
            inherited = self._inherited_below(inherited, buffer.dataset, tag)
        self._next_row = row + 1
        self._depth = depth + 1
        element = self._stack[depth + 1]
        element.row, element.name, element.buffer = row, name, buffer
        element.inherited, element.children = inherited, 0
        if buffer.is_text_only:
            element.tag = tag
        elif buffer.is_mixed:
            element.tag = tag
            self._mixed_text.start()
        else:
            element.tag = None
            buffer.attributes += tag
            buffer.cells += (
                self._path,
                row,
                parent.row,
                parent.name,
                parent.children,
                len(buffer.attributes),
                name,  # only the dataset UNDECLARED has a column for it
                inherited,
            )

    def end(self) -> None:
        element = self._stack[self._depth]
        self._depth -= 1
        parent = self._stack[self._depth]
        if element.tag is not None:
            text, buffer = self._finish_text(element), element.buffer
            buffer.attributes += element.tag
            buffer.cells += (
                self._path,
                element.row,
                parent.row,
                parent.name,
                parent.children,
                len(buffer.attributes),
                text,
                element.inherited,
            )
        elif self._pieces:
            self._add_text_row(element)
        parent.children += 1
        if parent.row is None:
            self._report_rows()

    def _add_text_row(self, parent: _OpenElement) -> None:
        text = "".join(self._pieces)
        self._pieces.clear()
        if parent.buffer.allows_text or text.strip(SPACE):
            position = self._next_row, parent.row, parent.name, parent.children
            row = self._path, *position, 0, text, parent.inherited
            self._buffers[TEXT_NODES].cells += row
            self._next_row += 1
            parent.children += 1
            if self._mixed_text.open_elements:
                self._mixed_text.add(text)
            if parent.buffer.is_text_only:
                parent.texts.append(text)

    def _finish_text(self, element: _OpenElement) -> str | None:
        """The value for the text column of an element that ends."""
        if element.buffer.is_text_only and not element.children:
            text = "".join(self._pieces)
            self._pieces.clear()
            if self._mixed_text.open_elements:
                self._mixed_text.add(text)
            return text
        if self._pieces:
            self._add_text_row(element)
        if element.buffer.is_text_only:
            texts, element.texts = element.texts, []
            return "".join(texts)
        if mixed_text := self._mixed_text.end():
            self._reader.report_size(len(mixed_text))
        return mixed_text

    def _check_root(self, name: str) -> None:
        roots = self._grammar.roots
        if self._events and not self._depth and roots and name not in roots:
            raise self._events.wrong_root(name, roots)

    def _report_rows(self) -> None:
        # Entities can make far more rows than the file's own bytes would.
        self._reader.report_size(
            _BYTES_PER_ROW * (self._next_row - self._rows_reported)
        )
        self._rows_reported = self._next_row

    def _inherited_below(
        self, outer: Inherited, dataset: Dataset, tag: list[str]
    ) -> Inherited:
        """What the element that is starting passes on: its own values, or else `outer`'s."""
        given = dict(zip(tag[::2], tag[1::2], strict=True))
        inherited = list(outer)
        for index, name in enumerate(self._reader.schema.inherit):
            text = given.get(name)
            declared = dataset.element.attributes.get(name) if dataset.element else None
            if declared and (text is None or self._grammar.is_absent(declared, text)):
                text = declared.default
            if text is not None:
                inherited[2 * index : 2 * index + 2] = text, self._next_row
        return tuple(inherited)
