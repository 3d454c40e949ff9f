"""A worker's task: write a batch of source files to one Parquet part for each dataset.

Each attempt writes to a staging folder of its own. A task that is killed, or run
twice, therefore leaves nothing that a reader of the export can see.
"""

from __future__ import annotations

import io
import os
import shutil
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import DtdbindError
from ...runtime.xml.events import Events
from ..listener import replay
from ..packages import interface_of
from .rows import RowBuffer, RowListener, TableBuilder
from .schema import ExportSchema
from .sources import SourceRecord, stamp_of, stored_path

_BUFFER_BYTES = 8 * 2**20  # of XML; its rows take about ten times as much memory


class Batch(NamedTuple):
    """Some sources, whose rows are written in the staging folder `attempt`."""

    attempt: str
    datasets: list[str]
    """The folder name of each dataset that has a part."""
    files: dict[str, SourceRecord]
    replaces: int | None = None
    """The number of the batch that is deleted when this one becomes visible."""


class PartWriter:
    """Writes a Parquet file, and keeps it open only during each call.

    A large DTD has more datasets than a process may have open files.
    """

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self._path = path
        self._buffer = io.BytesIO()
        self._writer = pq.ParquetWriter(
            self._buffer,
            schema,
            compression="zstd",
            use_dictionary=[name for name in schema.names if name != "_row"],
            # Row numbers rise, so their differences take far less room than they do.
            column_encoding={"_row": "DELTA_BINARY_PACKED"},
        )

    def write(self, table: pa.Table) -> None:
        self._writer.write_table(table)
        self._flush(sync=False)

    def close(self) -> None:
        self._writer.close()
        self._flush(sync=True)

    def _flush(self, sync: bool) -> None:
        with open(self._path, "ab") as file:
            file.write(self._buffer.getvalue())
            if sync:
                file.flush()
                os.fsync(file.fileno())
        # Arrow counts the bytes that it writes, and never asks the buffer where it is.
        self._buffer.seek(0)
        self._buffer.truncate()


def staged_part(attempt: Path, dataset_folder: str) -> Path:
    return attempt / f"{dataset_folder}.part"  # a search for *.parquet must not find it


def new_attempt_folder(staging: Path) -> Path:
    if not staging.is_dir():
        advice = "--out must be on storage that the workers share"
        raise DtdbindError(f"cannot see this folder; {advice}", staging)
    folder = staging / os.urandom(8).hex()
    folder.mkdir()
    return folder


class BatchWriter:
    """Collects the rows of one file after another, and writes them now and then."""

    def __init__(self, schema: ExportSchema, staging: Path) -> None:
        self._schema = schema
        self.folder = new_attempt_folder(staging)
        self.buffers = {
            name: RowBuffer(dataset, schema.inherit)
            for name, dataset in schema.datasets.items()
        }
        self._writers: dict[str, PartWriter] = {}
        self.buffered_bytes = self.rows = self.unreadable_values = 0

    def listener(self, path: str, events: Events | None = None) -> RowListener:
        return RowListener(self._schema, self.buffers, self.count, path, events)

    def count(self, size: int) -> None:
        """Count bytes of XML whose rows are now in the buffers."""
        self.buffered_bytes += size
        if self.buffered_bytes > _BUFFER_BYTES:
            self.write_rows()

    def read(self, file: Path, path: str, includes: str | None) -> SourceRecord:
        record, began = SourceRecord(stamp_of(file), includes=includes), time.time_ns()
        # The package's own runtime parses, so that a file reads here as it does in `load`.
        events = interface_of(self._schema.bindings).events(file, includes)
        listener, size_counted = self.listener(path, events), 0
        with closing(events.pieces()) as pieces:
            for piece in pieces:
                replay(piece, listener.start, listener.end, listener.text)
                self.count(events.size - size_counted)
                size_counted = events.size
        if not (events.expanded and events.expanded.folder):
            return record.completed(file, (), began)
        record = record.completed(file, events.expanded.folder.files, began)
        # The file that a fallback stands in for may be there next time.
        has_fallback = any(part.kind == "fallback" for part in events.expanded.parts)
        return record._replace(stale=record.stale or has_fallback)

    def write_rows(self) -> None:
        self.buffered_bytes = 0
        for buffer in self.buffers.values():
            if not buffer.cells:
                continue
            builder, folder = TableBuilder(self._schema, buffer), buffer.dataset.folder
            table = builder.build()
            buffer.cells.clear()
            buffer.attributes.clear()
            if folder not in self._writers:
                path = staged_part(self.folder, folder)
                self._writers[folder] = PartWriter(path, table.schema)
            self._writers[folder].write(table)
            self.rows += len(table)
            self.unreadable_values += builder.unreadable_values

    def finish(self, files: dict[str, SourceRecord]) -> Batch:
        self.write_rows()
        for writer in self._writers.values():
            writer.close()
        return Batch(self.folder.name, [*self._writers], files)


class Exported(NamedTuple):
    """A batch, with the error message for each path that could not be read."""

    batch: Batch
    failures: dict[str, str]
    rows: int
    unreadable_values: int


def export_batch(
    schema: ExportSchema, staging: Path, includes: str | None, files: Sequence[Path]
) -> Exported:
    failures: dict[str, str] = {}
    records: dict[str, SourceRecord] = {}
    by_path = {stored_path(file): file for file in files}
    with explain_write_errors(staging):
        writer, waiting = BatchWriter(schema, staging), deque(by_path)
        while waiting:
            # Writing between two files makes it less likely that we must start again.
            if writer.buffered_bytes > _BUFFER_BYTES // 2:
                writer.write_rows()
            path, rows_before = waiting.popleft(), writer.rows
            try:
                records[path] = writer.read(by_path[path], path, includes)
            except interface_of(schema.bindings).error as error:
                failures[path] = str(error)
                for buffer in writer.buffers.values():
                    buffer.drop_last_file(path)
                # Parquet cannot take rows back, so start again without this file.
                if writer.rows > rows_before:
                    shutil.rmtree(writer.folder)
                    writer = BatchWriter(schema, staging)
                    waiting.extendleft(reversed(records))
                    records = {}
        batch = writer.finish(records)
    return Exported(batch, failures, writer.rows, writer.unreadable_values)


@contextmanager
def explain_write_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DtdbindError(
            f"cannot write the export: {error.strerror or error};"
            " check the folder's permissions and free space, then run the command again",
            error.filename or folder,
        ) from None
