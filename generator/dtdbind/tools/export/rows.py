"""Turns the parser's events into Arrow tables. An export spends most of its time here.

`RowListener` buffers rows of raw text. It builds no element, so a file of any size can be
read a piece at a time. `TableBuilder` then types them a column at a time, and parses each
distinct value only once.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from io import StringIO
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.base.errors import with_entity_references
from ...runtime.base.syntax import SPACE, UNRESOLVED
from ...runtime.grammar.declarations import declares_namespace
from ...runtime.xml.events import Events
from .schema import (
    OWN_TEXT,
    POSITION_COLUMNS,
    TEXT_NODES,
    TEXTS_BY_NAME,
    UNDECLARED,
    Dataset,
    ExportSchema,
    Field,
)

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
    """The rows of a dataset that are not written yet.

    An element's row comes at its start tag or, if it must wait for its text, at its end tag.
    For speed they lie end to end in one list, `cells`. `attributes` likewise has the
    attributes of all of them, as name, value, name, value and so on.
    """

    def __init__(self, dataset: Dataset, inherit: tuple[str, ...]) -> None:
        info = dataset.element
        self.dataset = dataset
        self.cells: list[Any] = []
        self.attributes: list[str] = []
        self.allows_text = info is None or info.has_text
        self.has_text = bool(info and info.has_text)
        self.is_text_only = bool(info and info.text_field)
        self.is_mixed = self.has_text and not self.is_text_only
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


_OpenElement = tuple[RowBuffer, int | None, str | None, Inherited, list[str], int]
"""An element whose end tag has not come yet, as a plain tuple for speed.

It has its buffer, row and name, what it passes on, its attributes and its `_position`.
"""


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
        nothing = (None, None) * len(schema.inherit)
        document: _OpenElement = buffers[UNDECLARED], None, None, nothing, [], 0
        self._stack = [document]
        self._position = 0  # of the next element or run of text, in its parent
        # Text that has no row yet. It is appended without a call into Python.
        self._pieces: list[str] = []
        self.text = self._pieces.append
        # By row, the runs of a text-only element whose text has undeclared children in it.
        self._runs: dict[int | None, list[str]] = defaultdict(list)

    def start(self, name: str, tag: list[str]) -> None:
        _, parent_row, parent_name, inherited, _, _ = self._stack[-1]
        grammar = self._grammar
        if self._pieces:
            self._add_text_row()
        if (buffer := self._buffers.get(name)) is None:
            name = grammar.element_name(name)
            buffer = self._buffers.get(name, self._buffers[UNDECLARED])
        if parent_row is None and self._events and name not in grammar.roots:
            raise self._events.wrong_root(name, grammar.roots)
        if buffer.has_other_spellings and not grammar.spellings.keys().isdisjoint(tag):
            attributes = grammar.attributes_of(grammar.elements[name], tag)
            tag = [*chain(*attributes.items())]
        if inherited and (
            buffer.passes_on_default or not self._inherit.isdisjoint(tag)
        ):
            inherited = self._inherited_below(inherited, buffer.dataset, tag)
        row, position = self._next_row, self._position
        self._stack.append((buffer, row, name, inherited, tag, position))
        self._next_row, self._position = row + 1, 0
        if not buffer.has_text:
            buffer.attributes += tag
            # Only the dataset UNDECLARED has a column for the name, in place of a text.
            buffer.cells += self._path, row, parent_row, parent_name, position
            buffer.cells += len(buffer.attributes), name, inherited
        elif buffer.is_mixed:
            self._mixed_text.start()

    def end(self) -> None:
        buffer, row, _, inherited, tag, position = self._stack[-1]
        if buffer.has_text:
            text = self._finish_text(buffer, row)
            _, parent_row, parent_name, _, _, _ = self._stack[-2]
            buffer.attributes += tag
            buffer.cells += self._path, row, parent_row, parent_name, position
            buffer.cells += len(buffer.attributes), text, inherited
        elif self._pieces:
            self._add_text_row()
        del self._stack[-1]
        self._position = position + 1
        # Entities can make far more rows than the file's own bytes would.
        unreported = self._next_row - self._rows_reported
        if unreported > _ROWS_PER_REPORT or len(self._stack) == 1:
            self._report_size(_BYTES_PER_ROW * unreported)
            self._rows_reported = self._next_row

    def _take_text(self) -> str:
        text = "".join(self._pieces)
        self._pieces.clear()
        return text

    def _add_text_row(self) -> None:
        parent, row, name, inherited, _, _ = self._stack[-1]
        text = self._take_text()
        if parent.allows_text or text.strip(SPACE):
            cells = self._path, self._next_row, row, name, self._position
            self._buffers[TEXT_NODES].cells += (*cells, 0, text, inherited)
            self._next_row += 1
            self._position += 1
            self._mixed_text.add(text)
            if parent.is_text_only:
                self._runs[row].append(text)

    def _finish_text(self, buffer: RowBuffer, row: int | None) -> str | None:
        """The value for the text column of an element that ends."""
        if buffer.is_text_only and not self._position:
            text = self._take_text()
            if self._mixed_text.open_elements:
                self._mixed_text.add(text)
            return text
        if self._pieces:
            self._add_text_row()
        if buffer.is_text_only:
            return "".join(self._runs.pop(row, ()))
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


def _strings(texts: Iterable[str | None]) -> pa.Array:
    return pa.array(texts, pa.string())


@cache
def _string(text: str | None) -> pa.Scalar:
    return pa.scalar(text, pa.string())


def _has_undeclared_entity(texts: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring(texts, UNRESOLVED)).as_py())


def _as_written(texts: pa.Array) -> pa.Array:
    """The texts with each undeclared entity as `&name;`."""
    if not _has_undeclared_entity(texts):
        return texts
    return _strings(t and with_entity_references(t) for t in texts.to_pylist())


class TableBuilder:
    """Builds one table. `unreadable_values` counts those that left their columns null."""

    def __init__(self, schema: ExportSchema, buffer: RowBuffer) -> None:
        self._schema = schema
        self._dataset = buffer.dataset
        self._is_text_only, self._is_mixed = buffer.is_text_only, buffer.is_mixed
        self._cells = buffer.cells
        self._count = len(buffer.cells) // WIDTH
        # The attributes of all rows, end to end, and where those of each row start.
        self._names = _strings(buffer.attributes[::2])
        self._values = _strings(buffer.attributes[1::2])
        ends = pa.array([0, *buffer.cells[ATTRIBUTES_END::WIDTH]], pa.int32())
        self._offsets = pc.divide(ends, pa.scalar(2, pa.int32()))
        names = self._names.dictionary_encode()
        self._name_codes = names.indices
        self._code_of_name = {
            name: i for i, name in enumerate(names.dictionary.to_pylist())
        }
        self._indices = pa.arange(0, self._count)
        tags = pa.ListArray.from_arrays(self._offsets, self._name_codes)
        self._row_of_attribute = pc.list_parent_indices(tags)
        self._verbatim: dict[int, list[tuple[str, str]]] = defaultdict(list)
        self.unreadable_values = 0

    def build(self) -> pa.Table:
        position = [
            pa.array(self._cells[index::WIDTH], arrow_type)
            for index, arrow_type in enumerate(POSITION_COLUMNS.values())
        ]
        arrays = list(position)
        for field in self._dataset.fields:
            if field.name in self._schema.inherit:
                arrays += self._inherited(field, own_rows=position[1])
            elif field.name == OWN_TEXT and not self._is_text_only:
                arrays.append(_as_written(self._texts(field)))
            else:
                arrays += self._typed(field, self._texts(field))
        if self._dataset.name != TEXT_NODES:
            arrays += [self._extra(), self._verbatim_column()]
        table = pa.Table.from_arrays(arrays, schema=self._dataset.schema)
        if not self._is_mixed:
            return table
        # Such elements nest, so put the rows in the order of their start tags.
        keys = {"file": position[0].dictionary_encode().indices, "row": position[1]}
        order = [(name, "ascending") for name in keys]
        return table.take(pc.sort_indices(pa.table(keys), order))

    def _texts(self, field: Field) -> pa.Array | None:
        """Each row's text for a field, with defaults filled in. None if no row has one."""
        if (declared := field.declared) is None:
            return _strings(self._cells[TEXT::WIDTH])
        default = _string(declared.default)
        if field.name not in self._code_of_name:
            return pa.repeat(default, self._count) if default.is_valid else None
        found = pc.equal(
            self._name_codes, pa.scalar(self._code_of_name[field.name], pa.int32())
        )
        texts = self._values.filter(found)
        if len(texts) < self._count:
            texts = texts.take(
                pc.index_in(self._indices, self._row_of_attribute.filter(found))
            )
        if self._schema.grammar.is_absent(declared, ""):
            texts = pc.if_else(pc.equal(texts, _string("")), _string(None), texts)
        return texts.fill_null(default) if default.is_valid else texts

    def _inherited(self, field: Field, own_rows: pa.Array) -> list[pa.Array]:
        """The columns of an --inherit attribute, and its `_from` column."""
        at = 2 * self._schema.inherit.index(field.name)
        inherited = self._cells[INHERITED::WIDTH]
        texts = _strings([each[at] for each in inherited])
        source_rows = pa.array([each[at + 1] for each in inherited], pa.int64())
        null = pa.scalar(None, pa.int64())
        ancestors = pc.if_else(pc.equal(source_rows, own_rows), null, source_rows)
        return [*self._typed(field, texts, ancestors), ancestors]

    def _typed(
        self, field: Field, texts: pa.Array | None, ancestors: pa.Array | None = None
    ) -> list[pa.Array]:
        """Parse the texts into the field's columns, and note those that need `_verbatim`."""
        types = field.columns.types.values()
        if texts is None or texts.null_count == self._count:
            return [pa.nulls(self._count, arrow_type) for arrow_type in types]
        if field.columns.is_text and not _has_undeclared_entity(texts):
            return [texts]
        encoded = texts.dictionary_encode()
        distinct = encoded.dictionary.to_pylist()
        cells, exact = zip(*map(field.columns.cells, distinct), strict=True)
        if not all(exact):
            own = encoded.indices
            # Only the row that has the text keeps it verbatim.
            if ancestors is not None:
                own = pc.if_else(ancestors.is_null(), own, pa.scalar(None, own.type))
            for row, index in enumerate(own.to_pylist()):
                if index is not None and not exact[index]:
                    self._verbatim[row].append(
                        (field.name, with_entity_references(distinct[index]))
                    )
                    self.unreadable_values += all(cell is None for cell in cells[index])
        return [
            pa.array(column, arrow_type).take(encoded.indices)
            for column, arrow_type in zip(zip(*cells, strict=True), types, strict=True)
        ]

    def _extra(self) -> pa.Array:
        """The column `_extra`: each row's undeclared attributes, or null."""
        info, grammar = self._dataset.element, self._schema.grammar
        others = self._code_of_name.keys() - (info.attributes if info else ())
        if not others:
            return pa.nulls(self._count, TEXTS_BY_NAME)
        kept = pc.is_in(self._names, _strings(list(others)))
        if any(map(declares_namespace, others)):
            pairs = zip(self._names.to_pylist(), self._values.to_pylist(), strict=True)
            implied = pa.array([grammar.is_implied(*pair) for pair in pairs])
            kept = pc.and_not(kept, implied)
        before = pa.concat_arrays(
            [pa.array([0], pa.int32()), pc.cumulative_sum(kept.cast(pa.int32()))]
        )
        offsets = before.take(self._offsets)
        names, values = self._names.filter(kept), _as_written(self._values.filter(kept))
        is_empty = pc.equal(offsets[1:], offsets[:-1])
        return pa.MapArray.from_arrays(offsets, names, values, mask=is_empty)

    def _verbatim_column(self) -> pa.Array:
        if not self._verbatim:
            return pa.nulls(self._count, TEXTS_BY_NAME)
        return pa.array(map(self._verbatim.get, range(self._count)), TEXTS_BY_NAME)
