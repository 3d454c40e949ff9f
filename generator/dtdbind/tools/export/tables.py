"""Turns buffered rows of raw text into a typed Arrow table, a column at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.base.errors import with_entity_references
from ...runtime.base.syntax import UNRESOLVED
from ...runtime.grammar.declarations import declares_namespace
from .rows import ATTRIBUTES_END, INHERITED, TEXT, WIDTH, RowBuffer
from .schema import (
    OWN_TEXT,
    POSITION_COLUMNS,
    TEXT_NODES,
    TEXTS_BY_NAME,
    ExportSchema,
    Field,
)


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
        self._is_text_only = buffer.is_text_only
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
        self._indices = pa.array(range(self._count), pa.int64())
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
        # Put the rows in the order of their start tags.
        keys = pa.table(
            {"file": position[0].dictionary_encode().indices, "row": position[1]}
        )
        order = pc.sort_indices(keys, [("file", "ascending"), ("row", "ascending")])
        is_in_order = order.cast(pa.int64()).equals(self._indices)
        return table if is_in_order else table.take(order)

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
