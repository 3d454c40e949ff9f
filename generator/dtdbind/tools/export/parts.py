"""A worker's task: a batch of files becomes one Parquet part for each dataset it fills.

The parts stay in a staging folder that is this attempt's own. So a task that
is killed, or run twice, leaves nothing that a reader can see.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from ...errors import DtdbindError
from .export_schema import Blueprint, Dataset, blueprint_of
from .inputs import InputFile, Provenance
from .rows import RowReader
from .tables import TableBuilder

_HELD_BYTES = 8 * 2**20  # of XML; its rows take about ten times as much


class Staged(NamedTuple):
    """An attempt's folder, the folders of its datasets, and the provenance of each good file."""

    attempt: str
    datasets: list[str]
    files: dict[str, Provenance]
    failures: Sequence[str] = ()
    rows: int = 0
    unreadable: int = 0


@contextmanager
def part_writer(path: Path, dataset: Dataset) -> Iterator[Any]:
    """A Parquet writer whose file is on the disk once the block ends."""
    # Row numbers only climb, and steps take far less room than the numbers.
    steps = {"_row": "DELTA_BINARY_PACKED"}
    others = [name for name in dataset.schema.names if name not in steps]
    with open(path, "wb") as file:
        with pq.ParquetWriter(
            file,
            dataset.schema,
            compression="zstd",
            use_dictionary=others,
            column_encoding=steps,
        ) as writer:
            yield writer
        file.flush()
        os.fsync(file.fileno())


def staged_part(attempt: Path, folder: str) -> Path:
    return attempt / f"{folder}.part"  # no search for *.parquet may find it


class Attempt:
    """Writes the rows that its `reader` gathers. `files` are those that it has in full."""

    def __init__(self, blueprint: Blueprint, folder: Path, closer: ExitStack) -> None:
        self._blueprint = blueprint
        self.folder = folder
        self._closer = closer
        self.reader = RowReader(blueprint, self._grew)
        self.files: dict[str, Provenance] = {}
        self._writers: dict[str, tuple[Any, ExitStack]] = {}
        self._held = self._rows = self._unreadable = 0

    def _grew(self, size: int) -> None:
        self._held += size
        if self._held > _HELD_BYTES:
            self._write()

    def read(self, files: Sequence[InputFile], failures: dict[InputFile, str]) -> bool:
        """False if a file turned out bad after some of its rows were written."""
        for file in files:
            if file in failures:
                continue
            if self._held > _HELD_BYTES // 2:  # between files, where it does no harm
                self._write()
            written = self._rows
            try:
                self.files[file.path] = self.reader.read(file)
            except self.reader.package.error as error:
                failures[file] = str(error)
                if self._rows > written:
                    return False
                for rows in self.reader.rows.values():
                    rows.drop(file.path)
        return True

    def _write(self, last: bool = False) -> None:
        self._held = 0
        for rows in self.reader.rows.values():
            if not rows.cells:
                continue
            builder, folder = TableBuilder(self._blueprint, rows), rows.dataset.folder
            table = builder.build()
            rows.cells.clear()
            rows.attributes.clear()
            if folder not in self._writers:
                own = self._closer.enter_context(ExitStack())
                opened = part_writer(staged_part(self.folder, folder), rows.dataset)
                self._writers[folder] = own.enter_context(opened), own
            writer, own = self._writers[folder]
            writer.write_table(table)
            if last:  # a large DTD has more datasets than a process may have open files
                own.close()
            self._rows += len(table)
            self._unreadable += builder.unreadable

    def finish(self, failures: Iterable[str] = ()) -> Staged:
        self._write(last=True)
        counts = self._rows, self._unreadable
        return Staged(
            self.folder.name, [*self._writers], self.files, [*failures], *counts
        )


@dataclass(frozen=True)
class Exporter:
    bindings: str
    inherit: tuple[str, ...]
    fingerprint: str
    staging: Path

    def prepare(self) -> Blueprint:
        blueprint = blueprint_of(self.bindings, self.inherit)
        if blueprint.fingerprint != self.fingerprint:
            raise DtdbindError(
                f"the bindings {self.bindings} differ from the command's;"
                " install the same ones everywhere"
            )
        if not self.staging.is_dir():
            raise DtdbindError(
                "cannot see this folder; --out must be on storage that the workers share",
                self.staging,
            )
        return blueprint

    @contextmanager
    def attempt(self) -> Iterator[Attempt]:
        blueprint, folder = self.prepare(), self.staging / os.urandom(8).hex()
        with writing(self.staging), ExitStack() as closer:
            folder.mkdir()
            yield Attempt(blueprint, folder, closer)

    def __call__(self, files: Sequence[InputFile]) -> Staged:
        failures: dict[InputFile, str] = {}
        while True:
            with self.attempt() as attempt:
                if attempt.read(files, failures):
                    return attempt.finish(failures.values())
            shutil.rmtree(attempt.folder)


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DtdbindError(
            f"cannot write the export: {error.strerror or error};"
            " check the folder's permissions and free space, then run the command again",
            error.filename or folder,
        ) from None
