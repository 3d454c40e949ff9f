"""A worker's task: write a batch of source files to one Parquet part for each dataset.

Each attempt writes to a staging folder of its own. A task that is killed, or run
twice, therefore leaves nothing that a reader of the export can see.
"""

from __future__ import annotations

import io
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import DtdbindError
from ...runtime.xml.events import Events
from ..listener import replay
from ..packages import interface_of
from .export_schema import ExportSchema, export_schema_of
from .rows import RowBuffer, RowListener
from .sources import SourceFile, SourceRecord
from .tables import TableBuilder

_BUFFER_BYTES = 8 * 2**20  # of XML; its rows take about ten times as much memory


class StagedBatch(NamedTuple):
    """Parts that are written in the staging folder `attempt`, and not yet visible."""

    attempt: str
    datasets: list[str]
    """The folder name of each dataset that has a part."""
    files: dict[str, SourceRecord]
    failures: Mapping[str, str] = {}
    """The error message for each path that could not be read."""
    rows: int = 0
    unreadable_values: int = 0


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
    folder = staging / os.urandom(8).hex()
    folder.mkdir()
    return folder


class BatchWriter:
    """Collects and writes the rows of one file after another. `files` are complete."""

    def __init__(self, schema: ExportSchema, staging: Path) -> None:
        self._schema = schema
        self.folder = new_attempt_folder(staging)
        # The package's own runtime parses, so that a file reads here as it does in `load`.
        self._package = interface_of(schema.bindings)
        self._buffers = {
            name: RowBuffer(dataset, schema.inherit)
            for name, dataset in schema.datasets.items()
        }
        self.files: dict[str, SourceRecord] = {}
        self._writers: dict[str, PartWriter] = {}
        self._buffered_bytes = self._rows_written = self._unreadable_values = 0

    def listener(self, path: str, events: Events | None = None) -> RowListener:
        return RowListener(
            self._schema, self._buffers, self.count_buffered, path, events
        )

    def count_buffered(self, size: int) -> None:
        self._buffered_bytes += size
        if self._buffered_bytes > _BUFFER_BYTES:
            self._write_rows()

    def read(self, files: Sequence[SourceFile], failures: dict[str, str]) -> bool:
        """Add the files that are not yet among the `failures`, and note those that fail.

        Returns False if one failed after some of its rows were written. Parquet cannot
        take rows back, so the batch must then be started again.
        """
        for file in files:
            if file.path in failures:
                continue
            # Writing between two files makes such a fresh start less likely.
            if self._buffered_bytes > _BUFFER_BYTES // 2:
                self._write_rows()
            written_before = self._rows_written
            try:
                self.files[file.path] = self._read_file(file)
            except self._package.error as error:
                failures[file.path] = str(error)
                if self._rows_written > written_before:
                    return False
                for buffer in self._buffers.values():
                    buffer.drop_last_file(file.path)
        return True

    def _read_file(self, file: SourceFile) -> SourceRecord:
        start_time, size_counted = time.time_ns(), 0
        events = self._package.events(file.name, file.includes)
        listener = self.listener(file.path, events)
        with closing(events.pieces()) as pieces:
            for piece in pieces:
                replay(piece.tape, piece.first, listener)
                self.count_buffered(events.size - size_counted)
                size_counted = events.size
        if not (events.expanded and events.expanded.folder):
            return file.record((), start_time)
        record = file.record(events.expanded.folder.files, start_time)
        # The file that a fallback stands in for may be there next time.
        has_fallback = any(part.kind == "fallback" for part in events.expanded.parts)
        return record._replace(stale=record.stale or has_fallback)

    def _write_rows(self) -> None:
        self._buffered_bytes = 0
        for buffer in self._buffers.values():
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
            self._rows_written += len(table)
            self._unreadable_values += builder.unreadable_values

    def finish(self, failures: Mapping[str, str]) -> StagedBatch:
        self._write_rows()
        for writer in self._writers.values():
            writer.close()
        counts = self._rows_written, self._unreadable_values
        return StagedBatch(
            self.folder.name, [*self._writers], self.files, failures, *counts
        )


@dataclass(frozen=True)
class Exporter:
    """The function that workers call on each batch. It is pickled to reach them."""

    bindings: str
    inherit: tuple[str, ...]
    fingerprint: str
    staging: Path

    def prepare(self) -> ExportSchema:
        """Check that this worker has the command's bindings and sees its output folder."""
        schema = export_schema_of(self.bindings, self.inherit)
        if schema.fingerprint != self.fingerprint:
            raise DtdbindError(
                f"the bindings {self.bindings} differ from the command's;"
                " install the same ones everywhere"
            )
        if not self.staging.is_dir():
            raise DtdbindError(
                "cannot see this folder; --out must be on storage that the workers share",
                self.staging,
            )
        return schema

    def __call__(self, files: Sequence[SourceFile]) -> StagedBatch:
        failures: dict[str, str] = {}
        with explain_write_errors(self.staging):
            while True:
                writer = BatchWriter(self.prepare(), self.staging)
                if writer.read(files, failures):
                    return writer.finish(failures)
                shutil.rmtree(writer.folder)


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
