"""From rows of raw text to a typed Arrow table, a column at a time."""

from __future__ import annotations

from collections import defaultdict
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.grammar.declarations import declares_namespace
from . import strays
from .export_schema import OWN_TEXT, PLACE, TEXT_NODES, TEXTS_BY_NAME, Blueprint, Field
from .rows import END, SCOPE, TEXT, WIDTH, Rows


def _strings(texts: Any) -> Any:
    return pa.array(texts, pa.string())


@cache
def _string(text: str | None) -> Any:
    return pa.scalar(text, pa.string())


class TableBuilder:
    """Builds one table. `unreadable` counts the values that left their columns null."""

    def __init__(self, blueprint: Blueprint, rows: Rows) -> None:
        self._blueprint = blueprint
        self._dataset = rows.dataset
        self._is_text, self._is_mixed = rows.is_text, rows.is_mixed
        self._cells = rows.cells
        self._count = len(rows.cells) // WIDTH
        self._names = _strings(rows.attributes[::2])
        self._values = _strings(rows.attributes[1::2])
        self._offsets = pa.array(
            [0, *(end >> 1 for end in rows.cells[END::WIDTH])], pa.int32()
        )
        names = self._names.dictionary_encode()
        self._codes = names.indices
        self._present = {name: i for i, name in enumerate(names.dictionary.to_pylist())}
        self._indices = pa.array(range(self._count), pa.int64())
        tags = pa.ListArray.from_arrays(self._offsets, self._codes)
        # Of each attribute, its row's index.
        self._owners = pc.list_parent_indices(tags)
        self._verbatim: dict[int, list[tuple[str, str]]] = defaultdict(list)
        self.unreadable = 0

    def build(self) -> Any:
        place = [
            pa.array(self._cells[index::WIDTH], arrow_type)
            for index, arrow_type in enumerate(PLACE.values())
        ]
        arrays = list(place)
        for field in self._dataset.fields:
            if field.name in self._blueprint.inherit:
                arrays += self._inherited(field, own_rows=place[1])
            elif field.name == OWN_TEXT and not self._is_text:
                arrays.append(strays.all_spelt(self._texts(field)))
            else:
                arrays += self._typed(field, self._texts(field))
        if self._dataset.name != TEXT_NODES:
            arrays += [self._extra(), self._verbatim_column()]
        table = pa.Table.from_arrays(arrays, schema=self._dataset.schema)
        if self._is_mixed:  # its rows came with their end tags
            keys = pa.table(
                [place[0].dictionary_encode().indices, place[1]], ["a", "b"]
            )
            return table.take(
                pc.sort_indices(keys, [("a", "ascending"), ("b", "ascending")])
            )
        return table

    def _texts(self, field: Field) -> Any:
        """Each row's text for a field, as the bindings take it; None if no row has one."""
        if (declared := field.declared) is None:
            return _strings(self._cells[TEXT::WIDTH])
        default = _string(declared.default)
        if field.name not in self._present:
            return pa.repeat(default, self._count) if default.is_valid else None
        found = pc.equal(self._codes, pa.scalar(self._present[field.name], pa.int32()))
        texts = self._values.filter(found)
        if len(texts) < self._count:
            texts = texts.take(pc.index_in(self._indices, self._owners.filter(found)))
        if self._blueprint.grammar.is_absent(declared, ""):
            texts = pc.if_else(pc.equal(texts, _string("")), _string(None), texts)
        return texts.fill_null(default) if default.is_valid else texts

    def _inherited(self, field: Field, own_rows: Any) -> list[Any]:
        at = 2 * self._blueprint.inherit.index(field.name)
        scopes = self._cells[SCOPE::WIDTH]
        texts = _strings([scope[at] for scope in scopes])
        givers = pa.array([scope[at + 1] for scope in scopes], pa.int64())
        nobody = pa.scalar(None, pa.int64())
        ancestors = pc.if_else(pc.equal(givers, own_rows), nobody, givers)
        return [*self._typed(field, texts, ancestors), ancestors]

    def _typed(self, field: Field, texts: Any, ancestors: Any = None) -> list[Any]:
        types = field.columns.types.values()
        if texts is None or texts.null_count == self._count:
            return [pa.nulls(self._count, arrow_type) for arrow_type in types]
        if field.columns.is_text and not strays.any_in(texts):
            return [texts]
        encoded = texts.dictionary_encode()
        distinct = encoded.dictionary.to_pylist()
        cells, exact = zip(*map(field.columns.cells, distinct), strict=True)
        if not all(exact):
            own = encoded.indices
            if ancestors is not None:  # an inherited text is kept where it was written
                own = pc.if_else(ancestors.is_null(), own, pa.scalar(None, own.type))
            for row, index in enumerate(own.to_pylist()):
                if index is not None and not exact[index]:
                    self._verbatim[row].append(
                        (field.name, strays.spelt(distinct[index]))
                    )
                    self.unreadable += all(cell is None for cell in cells[index])
        return [
            pa.array(column, arrow_type).take(encoded.indices)
            for column, arrow_type in zip(zip(*cells, strict=True), types, strict=True)
        ]

    def _extra(self) -> Any:
        kind, grammar = self._dataset.kind, self._blueprint.grammar
        others = self._present.keys() - (kind.attributes if kind else ())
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
        maps = pa.MapArray.from_arrays(
            offsets,
            self._names.filter(kept),
            strays.all_spelt(self._values.filter(kept)),
        )
        empty = pc.equal(offsets[1:], offsets[:-1])
        return maps.take(pc.if_else(empty, pa.scalar(None, pa.int64()), self._indices))

    def _verbatim_column(self) -> Any:
        if not self._verbatim:
            return pa.nulls(self._count, TEXTS_BY_NAME)
        return pa.array(map(self._verbatim.get, range(self._count)), TEXTS_BY_NAME)
