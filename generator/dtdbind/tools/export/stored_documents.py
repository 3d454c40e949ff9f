"""Rebuilds documents from exported rows, for a migration.

A document's rows are spread over the parts of many datasets. They are merged back into
document order, a few at a time, and turned into the events that a parser would give.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, groupby
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from . import undeclared_entities
from .export_schema import (
    FILE,
    OWN_TEXT,
    TEXT_NODES,
    UNDECLARED,
    ExportSchema,
    columns_by_role,
)
from .rows import RowListener, RowReader

_ROWS_AT_ONCE = 512


class _Node(NamedTuple):
    """An element with its attributes and its own text or, if `name` is None, a run of text."""

    parent: int | None
    name: str | None
    tag: list[str]
    text: str


_KeyedNode = tuple[int, int, _Node | None]
"""A node after its sort key: the number of its file in the batch, and its `_row`."""


class StoredDocuments:
    """The documents in one batch. `parts` is by element name.

    Values are turned back into text in the form that the new `schema` reads.
    """

    def __init__(
        self, parts: Mapping[str, Path], files: Sequence[str], schema: ExportSchema
    ) -> None:
        self._files, self._schema = files, schema
        self._paths = pa.array(files, pa.string())
        self._groups: list[Iterator[_KeyedNode]] = []
        for name, path in parts.items():
            with open(path, "rb") as file:
                part = pq.ParquetFile(file)
                for group in range(part.num_row_groups):
                    table = self._sorted(part, group, [FILE, "_row"])
                    first = table[FILE][0].as_py(), table["_row"][0].as_py(), None
                    self._groups.append(self._nodes(first, name, path, group))

    def _sorted(
        self, part: pq.ParquetFile, group: int, columns: list[str] | None = None
    ) -> pa.Table:
        """A row group in document order, with each file's number in place of its path."""
        table = part.read_row_group(group, columns, use_threads=False)
        table = table.set_column(0, FILE, pc.index_in(table[FILE], self._paths))
        return table.sort_by([(FILE, "ascending"), ("_row", "ascending")])

    def _nodes(
        self, first: _KeyedNode, name: str, path: Path, group: int
    ) -> Iterator[_KeyedNode]:
        """The nodes of one row group, in document order."""
        yield first  # only a key, so that the merge loads this group when its turn comes
        with open(path, "rb") as file:
            part = pq.ParquetFile(file)
            table = self._sorted(part, group)
        table = table.select(
            [c for c in table.column_names if table[c].null_count < len(table)]
        )
        roles: dict[str, dict[str, str]] = defaultdict(dict)
        for (field, role), column in columns_by_role(part.schema_arrow).items():
            if column.name in table.column_names:
                roles[field][role] = column.name
        for rows in table.to_batches(_ROWS_AT_ONCE):
            for row in rows.to_pylist():
                yield row[FILE], row["_row"], self._node(name, roles, row)

    def _node(
        self, name: str, roles: Mapping[str, Mapping[str, str]], row: Mapping[str, Any]
    ) -> _Node:
        texts = {}
        for field in self._schema.datasets[name].fields:
            if columns := roles.get(field.name):
                cells = {role: row[column] for role, column in columns.items()}
                is_own = cells.pop("from", None) is None
                if is_own and (text := field.columns.text(cells)) is not None:
                    texts[field.name] = text
        texts.update(
            (k, undeclared_entities.as_marks(v)) for k, v in row.get("_verbatim") or ()
        )
        texts.update(row.get("_extra") or ())
        text, parent = texts.pop(OWN_TEXT, ""), row.get("_parent")
        tag = [each for pair in texts.items() for each in pair]
        if name == UNDECLARED:
            return _Node(parent, text, tag, "")
        return _Node(parent, None if name == TEXT_NODES else name, tag, text)

    def send_to(self, reader: RowReader) -> str | None:
        """Give the reader the events of each file. Stops at one that lacks rows, and returns it."""
        merged = heapq.merge(*self._groups, key=lambda keyed: keyed[:2])
        unsent = dict(enumerate(self._files))
        for number, nodes in groupby(merged, lambda keyed: keyed[0]):
            if not _send_file(nodes, reader, file := unsent.pop(number)):
                return file
        return next(iter(unsent.values()), None)


def _send_file(nodes: Iterator[_KeyedNode], reader: RowReader, file: str) -> bool:
    """False if there is a gap in the rows, as a deleted part leaves."""
    listener, numbers = RowListener(reader, file), count()
    # Each open element's row, name and text. If it has children, its text is among them.
    stack: list[tuple[int, str, str]] = []

    def close_until(parent: int | None) -> None:
        while stack and stack[-1][0] != parent:
            _, _, text = stack.pop()
            if text:
                listener.text(text)
            listener.end()

    for _, row, node in nodes:
        if node is None:
            continue
        if row != next(numbers):
            return False
        close_until(node.parent)
        if stack:
            stack[-1] = *stack[-1][:2], ""
        if node.name is None:
            listener.text(node.text)
        else:
            listener.start(node.name, node.tag)
            stack.append((row, node.name, node.text))
        reader.report_size(len(node.text) + sum(map(len, node.tag)))
    close_until(None)
    return True
