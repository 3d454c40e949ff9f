"""The export's folder: which sources it holds, and how their rows are added and removed.

    <dataset>/schema.parquet        no rows, so that an empty dataset can be read
    <dataset>/part-<number>.parquet the rows of the batch with that number
    .dtdbind/export.json            the manifest: the format, bindings and options
    .dtdbind/batches/<number>.json  the batch's record: its sources and datasets
    .dtdbind/staging/               parts that are not visible yet

A part is never changed in place. To remove a source, the other rows of its batch
are copied to a new batch that replaces the old one.

New parts are first written in full to the staging folder. One atomic write of the
manifest, with their records as `pending`, then commits them. Every later step can be
repeated, so if the run is killed, the next one completes it in `Store.recover`.
"""

from __future__ import annotations

import errno
import json
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...errors import DtdbindError
from ...runtime.base.files import write_atomically
from .parts import (
    Batch,
    PartWriter,
    explain_write_errors,
    new_attempt_folder,
    staged_part,
)
from .schema import FILE, FORMAT, ExportSchema
from .sources import SourceRecord

_METADATA = ".dtdbind"
_EMPTY_PART = "schema.parquet"
START_AFRESH = "choose another --out, or delete this folder"


class _Manifest(NamedTuple):
    format: int
    bindings: str
    fingerprint: str
    inherit: list[str]
    datasets: dict[str, str]
    """The folder name for each element."""
    pending: Mapping[str, object] | None = None
    """By number, the batch records that are committed but have no file yet."""


@contextmanager
def explain_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError):
        message = "this file of the export is damaged; export to a new folder"
        raise DtdbindError(message, path) from None


def _source_record(path: str, stored: str | list[Any]) -> SourceRecord:
    if isinstance(stored, str):  # format 1
        return SourceRecord(stored)
    record = SourceRecord(*stored)
    # Older releases listed a file among its own includes.
    others = {file: stamp for file, stamp in record.included.items() if file != path}
    return record._replace(included=others)


def _read_record(path: Path) -> tuple[int, Batch]:
    with explain_damage(path):
        content = json.loads(path.read_bytes())
        content["files"] = {
            file: _source_record(file, known)
            for file, known in dict(content["files"]).items()
        }
        return int(path.stem), Batch(**content)


class Store:
    """An export's folder. Get one from `open_store`, which locks it."""

    found: _Manifest
    """The manifest that is on the disk. `_wanted` is the one that this run would write."""

    def __init__(self, out: Path, schema: ExportSchema) -> None:
        self.out = out
        self.staging = out / _METADATA / "staging"
        self.batches: dict[int, Batch] = {}
        self._manifest = out / _METADATA / "export.json"
        self._record_folder = out / _METADATA / "batches"
        self._schemas = {d.folder: d.schema for d in schema.datasets.values()}
        folders = {d.name: d.folder for d in schema.datasets.values()}
        self._wanted = _Manifest(
            FORMAT, schema.bindings, schema.fingerprint, [*schema.inherit], folders
        )
        if not self._manifest.exists():
            self._write_manifest(self._wanted)
        self._read_manifest()
        if self.found.inherit != self._wanted.inherit:
            options = " ".join(f"--inherit {name}" for name in self.found.inherit)
            raise self.refusal(f"with {options or 'no --inherit'}")
        self._record_folder.mkdir(exist_ok=True)
        self.recover()

    def _part_path(self, folder: str, number: int) -> Path:
        return self.out / folder / f"part-{number:06}.parquet"

    def _record_path(self, number: int) -> Path:
        return self._record_folder / f"{number:06}.json"

    def refusal(self, cause: str) -> DtdbindError:
        return DtdbindError(f"this export was made {cause}; {START_AFRESH}", self.out)

    def _read_manifest(self) -> None:
        with explain_damage(self._manifest):
            content = json.loads(self._manifest.read_bytes())
            if (number := content["format"]) not in range(1, FORMAT + 1):
                cause = f"in format {number}, and this dtdbind writes {FORMAT}"
                raise self.refusal(cause)
            self.found = _Manifest(**content)

    def _write_manifest(self, manifest: _Manifest) -> None:
        indent = None if manifest.pending else 1  # indenting many records is slow
        text = json.dumps(manifest._asdict(), indent=indent)
        write_atomically(self._manifest, text.encode())
        self.found = manifest

    def is_outdated(self) -> bool:
        """Whether the folder has an earlier format or other bindings, so needs migrating."""
        found, wanted = self.found, self._wanted
        return (found.format, found.fingerprint) != (wanted.format, wanted.fingerprint)

    def sources(self) -> dict[str, SourceRecord]:
        """The files whose rows the export holds, by path."""
        return {
            path: source
            for number in self.batches
            for path, source in self._sources_in(number).items()
        }

    def parts(self, number: int) -> dict[str, Path]:
        """The parts of a batch that nobody has deleted, by their dataset's folder name."""
        paths = {f: self._part_path(f, number) for f in self.batches[number].datasets}
        return {folder: path for folder, path in paths.items() if path.exists()}

    def _sources_in(self, number: int) -> dict[str, SourceRecord]:
        """If a part of the batch was deleted, its sources are marked to be read again."""
        record = self.batches[number]
        if len(self.parts(number)) == len(record.datasets):
            return record.files
        return {path: old._replace(stale=True) for path, old in record.files.items()}

    def commit(self, batches: Iterable[Batch], removed: set[str]) -> None:
        """In one step, add the batches and remove the earlier rows of some paths."""
        if added := [*batches, *self._copy_batches(removed)]:
            records = self.write_pending(added)
            self._write_records()
            self.batches |= records
            self._publish(records)

    def write_pending(self, batches: Iterable[Batch]) -> dict[int, Batch]:
        """Number the batches, and commit them together with this run's manifest."""
        records = dict(enumerate(batches, max(self.batches, default=0) + 1))
        pending = {str(number): record._asdict() for number, record in records.items()}
        self._write_manifest(self._wanted._replace(pending=pending))
        return records

    def _write_records(self) -> None:
        """Move the pending records from the manifest to their own files."""
        for key, record in (self.found.pending or {}).items():
            write_atomically(self._record_path(int(key)), json.dumps(record).encode())
        self._write_manifest(self.found._replace(pending=None))

    def _publish(self, records: Mapping[int, Batch]) -> None:
        """Move committed parts from the staging folder to their datasets."""
        # Old parts go first: a reader may miss a row for a moment, but never sees two.
        for record in records.values():
            if record.replaces is not None and record.replaces in self.batches:
                for path in self.parts(record.replaces).values():
                    path.unlink()
                self._record_path(record.replaces).unlink()
                del self.batches[record.replaces]
        for number, record in records.items():
            if (attempt := self.staging / record.attempt).is_dir():
                for folder in record.datasets:
                    (self.out / folder).mkdir(exist_ok=True)
                    part = staged_part(attempt, folder)
                    with suppress(FileNotFoundError):  # moved before an interruption
                        part.replace(self._part_path(folder, number))

    def recover(self) -> None:
        """Complete whatever the disk says was committed, and throw away what was not."""
        self._read_manifest()
        if self.found.pending is not None:
            # It may have been a migration, which changes the columns.
            for empty in self.out.glob(f"*/{_EMPTY_PART}"):
                empty.unlink()
            self._write_records()
        paths = sorted(self._record_folder.glob("[0-9]*.json"))
        self.batches = dict(map(_read_record, paths))
        self._publish(dict(self.batches))
        shutil.rmtree(self.staging, ignore_errors=True)
        self.staging.mkdir(exist_ok=True)
        for folder, schema in () if self.is_outdated() else self._schemas.items():
            if not (empty := self.out / folder / _EMPTY_PART).exists():
                empty.parent.mkdir(exist_ok=True)
                staged = staged_part(self.staging, folder)
                PartWriter(staged, schema).close()
                staged.replace(empty)

    def _copy_batches(self, removed: set[str]) -> Iterator[Batch]:
        """For each batch that holds one of these paths, stage a copy without them."""
        for number, record in self.batches.items():
            if removed.isdisjoint(record.files):
                continue
            kept = {
                p: s for p, s in self._sources_in(number).items() if p not in removed
            }
            attempt = new_attempt_folder(self.staging)
            datasets = [
                folder
                for folder, part in self.parts(number).items()
                if kept and self._copy_rows(part, staged_part(attempt, folder), [*kept])
            ]
            yield Batch(attempt.name, datasets, kept, replaces=number)

    def _copy_rows(self, old: Path, new: Path, paths: list[str]) -> bool:
        """Copy the rows of these sources. False if there are none."""
        schema, writer = self._schemas[old.parent.name], None
        with explain_damage(old), open(old, "rb") as file:
            part = pq.ParquetFile(file)
            for group in range(part.num_row_groups):
                table = part.read_row_group(group, use_threads=False)
                table = table.filter(pc.is_in(table[FILE], pa.array(paths)))
                if len(table):
                    writer = writer or PartWriter(new, schema)
                    writer.write(table.cast(schema))
        if writer:
            writer.close()
        return writer is not None


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """Keep other runs out. The system frees the lock however this process ends."""
    with open(out / _METADATA / "lock", "wb") as file:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            # Any other error is from a file system that has no locks.
            if error.errno in (errno.EACCES, errno.EAGAIN):
                message = "another export is writing here; wait for it to end"
                raise DtdbindError(message, out) from None
        yield


@contextmanager
def open_store(out: Path, schema: ExportSchema) -> Iterator[Store]:
    if out.exists() and not out.is_dir():
        raise DtdbindError("this is a file; --out takes a folder", out)
    with explain_write_errors(out):
        if not (out / _METADATA / "export.json").exists() and any(out.glob("[!.]*")):
            cause = "this folder is not empty, and holds no export"
            raise DtdbindError(f"{cause}; choose another --out", out)
        (out / _METADATA).mkdir(parents=True, exist_ok=True)
        with _locked(out):
            store = Store(out, schema)
            try:
                yield store
            finally:
                store.recover()
                shutil.rmtree(store.staging, ignore_errors=True)
