"""Adapting an export to a later format, or to bindings that have gained something.

The sources may be gone, so each document is rebuilt from its rows and exported again.
An attribute or element that is now declared thereby moves to its own column or dataset.

A document's rows are spread over the parts of many datasets. They are merged back into
document order, a few at a time, and turned into the events that a parser would give.
"""

from __future__ import annotations

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from itertools import count, groupby
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...errors import DtdbindError
from ...runtime.base.syntax import UNRESOLVED
from ...workers.parallel import Workers, progress
from .parts import Batch, BatchWriter, explain_write_errors
from .schema import (
    FILE,
    OWN_TEXT,
    TEXT_NODES,
    UNDECLARED,
    Dataset,
    ExportSchema,
    columns_by_role,
)
from .store import START_AFRESH, Store, explain_damage

_ROWS_AT_ONCE = 512


class _Node(NamedTuple):
    """An element with its attributes and its own text or, if `name` is None, a run of text."""

    parent: int | None
    name: str | None
    tag: list[str]
    text: str


_KeyedNode = tuple[int, int, _Node | None]
"""A node after its sort key: the number of its file in the batch, and its `_row`."""


def _sorted_rows(
    path: Path, group: int, files: pa.Array, columns: list[str] | None = None
) -> pa.Table:
    """A row group in document order, with each file's number in place of its path."""
    with open(path, "rb") as file:
        table = pq.ParquetFile(file).read_row_group(group, columns, use_threads=False)
    table = table.set_column(0, FILE, pc.index_in(table[FILE], files))
    return table.sort_by([(FILE, "ascending"), ("_row", "ascending")])


def _nodes(
    dataset: Dataset, path: Path, group: int, files: pa.Array
) -> Iterator[_KeyedNode]:
    """The nodes of one row group, in document order."""
    # First comes only a key, so that the merge loads this group when its turn comes.
    (first,) = _sorted_rows(path, group, files, [FILE, "_row"])[:1].to_pylist()
    yield first[FILE], first["_row"], None
    table = _sorted_rows(path, group, files)
    table = table.select(
        [c for c in table.column_names if table[c].null_count < len(table)]
    )
    roles: dict[str, dict[str, str]] = defaultdict(dict)
    for (field, role), column in columns_by_role(table.schema).items():
        roles[field][role] = column.name
    for rows in table.to_batches(_ROWS_AT_ONCE):
        for row in rows.to_pylist():
            yield row[FILE], row["_row"], _node(dataset, roles, row)


def _node(
    dataset: Dataset, roles: Mapping[str, Mapping[str, str]], row: Mapping[str, Any]
) -> _Node:
    """Values are turned back into text in the form that the new `dataset` reads."""
    texts = {}
    for field in dataset.fields:
        if columns := roles.get(field.name):
            cells = {role: row[column] for role, column in columns.items()}
            is_own = cells.pop("from", None) is None
            if is_own and (text := field.columns.text(cells)) is not None:
                texts[field.name] = text
    for name, written in row.get("_verbatim") or ():
        # Mark each undeclared entity as the parser does.
        texts[name] = re.sub(r"&([^\s&;]+);", rf"{UNRESOLVED}\1{UNRESOLVED}", written)
    texts.update(row.get("_extra") or ())
    text, parent = texts.pop(OWN_TEXT, ""), row.get("_parent")
    tag = [each for pair in texts.items() for each in pair]
    if dataset.name == UNDECLARED:
        return _Node(parent, text, tag, "")
    return _Node(
        parent, None if dataset.name == TEXT_NODES else dataset.name, tag, text
    )


def _send_file(nodes: Iterable[_KeyedNode], writer: BatchWriter, file: str) -> bool:
    """False if there is a gap in the rows, as a deleted part leaves."""
    listener, numbers = writer.listener(file), count()
    # Each open element's row and text. If it has children, its text is among them.
    stack: list[tuple[int, str]] = []

    def close_until(parent: int | None) -> None:
        while stack and stack[-1][0] != parent:
            _, text = stack.pop()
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
            stack[-1] = stack[-1][0], ""
        if node.name is None:
            listener.text(node.text)
        else:
            listener.start(node.name, node.tag)
            stack.append((row, node.text))
        writer.count(len(node.text) + sum(map(len, node.tag)))
    close_until(None)
    return True


def _what_would_be_lost(store: Store, schema: ExportSchema) -> str | None:
    """Describe the first dataset or column that has no equal in the new schema."""
    for name, folder in store.found.datasets.items():
        if name not in schema.datasets:
            return f"<{name}> is no longer declared"
        if path := next((store.out / folder).glob("*.parquet"), None):
            with explain_damage(path), open(path, "rb") as file:
                old_columns = columns_by_role(pq.read_schema(file))
            new_columns = columns_by_role(schema.datasets[name].schema)
            for role, old in old_columns.items():
                if role not in new_columns:
                    return f"the column {old.name} of <{name}> would be lost"
                if _comparable(new := new_columns[role].type) != _comparable(old.type):
                    return f"the column {old.name} of <{name}> would become {new}"
    return None


def _comparable(arrow_type: pa.DataType) -> object:
    """A type without the name of a list's items, which Parquet changes."""
    return type(arrow_type), getattr(arrow_type, "value_type", arrow_type)


def _migrate_batch(
    schema: ExportSchema, staging: Path, out: Path, task: tuple[Batch, dict[str, Path]]
) -> Batch:
    """The `task` is an old batch, and its parts by the name of their element."""
    old, parts = task
    files, groups = pa.array(list(old.files), pa.string()), []
    with explain_write_errors(out), explain_damage(out):
        writer = BatchWriter(schema, staging)
        for name, path in parts.items():
            with open(path, "rb") as file:
                for group in range(pq.read_metadata(file).num_row_groups):
                    groups.append(_nodes(schema.datasets[name], path, group, files))
        merged = heapq.merge(*groups, key=lambda keyed: keyed[:2])
        by_file = groupby(merged, lambda keyed: keyed[0])
        for wanted, source in enumerate(old.files):
            number, nodes = next(by_file, (None, ()))
            if number != wanted or not _send_file(nodes, writer, source):
                cause = f"cannot migrate this export, as rows of {source} were deleted"
                raise DtdbindError(f"{cause}; {START_AFRESH}", out)
        # A source says more than its rows, such as which values are defaults.
        return writer.finish({p: r._replace(stale=True) for p, r in old.files.items()})


def migrate(store: Store, schema: ExportSchema, workers: Workers) -> None:
    """Replace every batch, and the manifest, in one step."""
    if loss := _what_would_be_lost(store, schema):
        raise store.refusal(f"with other bindings, and {loss}")
    names = {folder: name for name, folder in store.found.datasets.items()}
    tasks = [
        (batch, {names[folder]: path for folder, path in store.parts(number).items()})
        for number, batch in store.batches.items()
    ]
    work = partial(_migrate_batch, schema, store.staging, store.out)
    with closing(workers.map(work, tasks)) as results:
        new = progress(results, [batch.files for batch, _ in tasks], "Migrating")
        pairs = zip(store.batches, new, strict=True)
        store.write_pending([batch._replace(replaces=old) for old, batch in pairs])
    store.recover()
    for folder in names:
        with suppress(OSError):  # it is empty only if its dataset has a new folder
            (store.out / folder).rmdir()
