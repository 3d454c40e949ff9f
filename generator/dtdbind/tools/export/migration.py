"""Adapting an export to a later format, or to bindings that have gained something.

The sources may be gone, so each document is rebuilt from its rows and exported again.
An attribute or element that is now declared thereby moves to its own column or dataset.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import DtdbindError
from ...workers.parallel import Workers, progress
from .export_schema import ExportSchema, columns_by_role
from .parts import BatchWriter, Exporter, StagedBatch, explain_write_errors
from .store import START_AFRESH, Store, StoredBatch, explain_damage
from .stored_documents import StoredDocuments


def _what_would_be_lost(
    folders: Mapping[str, Path], schema: ExportSchema
) -> str | None:
    """Describe the first dataset or column that has no equal in the new schema."""
    for name, folder in folders.items():
        if name not in schema.datasets:
            return f"<{name}> is no longer declared"
        if path := next(folder.glob("*.parquet"), None):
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


@dataclass(frozen=True)
class _Migrator:
    """The function that workers call on each batch."""

    exporter: Exporter
    out: Path

    def prepare(self) -> ExportSchema:
        return self.exporter.prepare()

    def __call__(self, batch: StoredBatch) -> StagedBatch:
        with explain_write_errors(self.out), explain_damage(self.out):
            writer = BatchWriter(self.prepare(), self.exporter.staging)
            stored = StoredDocuments(batch.parts, list(batch.files), self.prepare())
            if damaged := stored.send_to(writer.reader):
                cause = f"cannot migrate this export, as rows of {damaged} were deleted"
                raise DtdbindError(f"{cause}; {START_AFRESH}", self.out)
            # A source says more than its rows, such as which values are defaults.
            writer.files = {p: r._replace(stale=True) for p, r in batch.files.items()}
            return writer.finish({})


def migrate(store: Store, exporter: Exporter, workers: Workers) -> None:
    if loss := _what_would_be_lost(store.folders(), exporter.prepare()):
        raise store.refusal(f"with other bindings, and {loss}")
    batches = store.batches()
    work = _Migrator(exporter, store.out)
    with closing(workers.map(work, list(batches.values()))) as results:
        staged = list(progress(results, len(batches), "Migrating"))
    store.commit_migration(dict(zip(batches, staged, strict=True)))
