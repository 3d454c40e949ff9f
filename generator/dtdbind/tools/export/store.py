"""The export's folder: which files it holds, and how parts enter and leave it.

    <dataset>/schema.parquet       no rows, so that an empty dataset can be read
    <dataset>/part-<number>.parquet
    .dtdbind/export.json           the format, the bindings and the options
    .dtdbind/batches/<number>.json the files whose rows the parts of that number hold
    .dtdbind/staging/              parts that are not visible yet

Writing a batch's record is the one step that commits it, and writing export.json
commits a migration. What follows that step can be repeated, and the next run does
so if this one is killed.
"""

from __future__ import annotations

import errno
import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...errors import DtdbindError
from ...runtime.base.files import FileError, write_atomically
from .export_schema import FILE, FORMAT, Blueprint
from .inputs import Provenance
from .parts import Staged, part_writer, staged_part, writing

_BOOKS = ".dtdbind"
_EMPTY_PART = "schema.parquet"
ELSEWHERE = "choose another --out, or delete this folder"


class _Manifest(NamedTuple):
    """`pending` has the records of a migration that is committed, but not yet done."""

    format: int
    bindings: str
    fingerprint: str
    inherit: list[str]
    datasets: dict[str, str]
    pending: dict[str, Any] | None = None


class _Record(NamedTuple):
    """A committed batch. `replaces` is the number of the one that it was cut from."""

    attempt: str
    datasets: list[str]
    files: dict[str, Provenance]
    replaces: int | None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError):
        message = "this file of the export is damaged; export to a new folder"
        raise DtdbindError(message, path) from None


def _read_record(path: Path) -> tuple[int, _Record]:
    with reading(path):
        content = json.loads(path.read_bytes())
        content["files"] = {
            file: Provenance(known) if isinstance(known, str) else Provenance(*known)
            for file, known in dict(content["files"]).items()
        }
        return int(path.stem), _Record(**content)


def _write_json(path: Path, content: object) -> None:
    try:
        write_atomically(path, json.dumps(content, indent=1).encode())
    except FileError as error:
        raise DtdbindError(error.message, error.file) from None


class Store:
    def __init__(self, out: Path, blueprint: Blueprint) -> None:
        self._out = out
        self._blueprint = blueprint
        self._datasets = {d.folder: d for d in blueprint.datasets.values()}
        self._manifest = out / _BOOKS / "export.json"
        self._batches = out / _BOOKS / "batches"
        self.staging = out / _BOOKS / "staging"
        self._records: dict[int, _Record] = {}
        self._last = 0
        self._ours = self._theirs = _Manifest(
            FORMAT,
            blueprint.bindings,
            blueprint.fingerprint,
            list(blueprint.inherit),
            {d.name: d.folder for d in blueprint.datasets.values()},
        )

    def _part(self, folder: str, number: int) -> Path:
        return self._out / folder / f"part-{number:06}.parquet"

    def _record(self, number: int) -> Path:
        return self._batches / f"{number:06}.json"

    def refusal(self, cause: str) -> DtdbindError:
        return DtdbindError(f"this export was made {cause}; {ELSEWHERE}", self._out)

    def open(self) -> None:
        if not self._manifest.exists():
            _refuse_if_foreign(self._out)
            _write_json(self._manifest, self._ours._asdict())
        self._read_manifest()
        if self._theirs.inherit != self._ours.inherit:
            options = " ".join(f"--inherit {name}" for name in self._theirs.inherit)
            raise self.refusal(f"with {options or 'no --inherit'}")
        self._batches.mkdir(exist_ok=True)
        self._get_ready()

    def _read_manifest(self) -> None:
        with reading(self._manifest):
            content = json.loads(self._manifest.read_bytes())
            if (number := content["format"]) not in range(1, FORMAT + 1):
                raise self.refusal(
                    f"in format {number}, and this dtdbind writes {FORMAT}"
                )
            self._theirs = _Manifest(**content)

    def _get_ready(self) -> None:
        self.settle()
        self.staging.mkdir(exist_ok=True)
        for folder, dataset in () if self.is_outdated() else self._datasets.items():
            if not (empty := self._out / folder / _EMPTY_PART).exists():
                empty.parent.mkdir(exist_ok=True)
                with part_writer(draft := staged_part(self.staging, folder), dataset):
                    pass
                draft.replace(empty)

    def is_outdated(self) -> bool:
        theirs, ours = self._theirs, self._ours
        return (theirs.format, theirs.fingerprint) != (ours.format, ours.fingerprint)

    def folders(self) -> dict[str, Path]:
        return {
            name: self._out / folder for name, folder in self._theirs.datasets.items()
        }

    def batches(self) -> dict[int, tuple[dict[str, Path], dict[str, Provenance]]]:
        """By number, the parts that are there, by dataset, and the files."""
        names = {folder: name for name, folder in self._theirs.datasets.items()}
        return {
            number: (
                {
                    names[f]: p
                    for f in record.datasets
                    if (p := self._part(f, number)).exists()
                },
                record.files,
            )
            for number, record in self._records.items()
        }

    def held(self) -> dict[str, Provenance]:
        """The files whose rows the export holds."""
        return {
            path: provenance
            for n in self._records
            for path, provenance in self._files_in(n).items()
        }

    def _files_in(self, number: int) -> dict[str, Provenance]:
        """The files of a batch that has lost a part are due again."""
        record = self._records[number]
        if all(self._part(folder, number).exists() for folder in record.datasets):
            return record.files
        return {path: old._replace(stale=True) for path, old in record.files.items()}

    def commit(self, staged: Staged, replaces: int | None = None) -> None:
        if not staged.files and replaces is None:
            return
        record = _Record(staged.attempt, staged.datasets, staged.files, replaces)
        self._last += 1
        _write_json(self._record(self._last), record._asdict())
        self._records[self._last] = record
        self._publish(self._last, record)

    def commit_migration(self, successors: Mapping[int, Staged]) -> None:
        """Replace every batch, and the manifest, in one step."""
        pending = {
            str(number): _Record(new.attempt, new.datasets, new.files, old)._asdict()
            for number, (old, new) in enumerate(successors.items(), self._last + 1)
        }
        _write_json(self._manifest, self._ours._replace(pending=pending)._asdict())
        former = self.folders()
        self._get_ready()
        for folder in former.values():
            with suppress(OSError):  # empty only if a new element has taken its name
                folder.rmdir()

    def _publish(self, number: int, record: _Record) -> None:
        # The old parts go first: a reader may miss a row for a moment, but never sees two.
        if record.replaces is not None and record.replaces in self._records:
            for folder in self._records[record.replaces].datasets:
                self._part(folder, record.replaces).unlink(missing_ok=True)
            self._record(record.replaces).unlink(missing_ok=True)
            del self._records[record.replaces]
        if (attempt := self.staging / record.attempt).is_dir():
            for folder in record.datasets:
                (self._out / folder).mkdir(exist_ok=True)
                with suppress(FileNotFoundError):  # moved before an interruption
                    staged_part(attempt, folder).replace(self._part(folder, number))
            with suppress(OSError):
                attempt.rmdir()

    def settle(self) -> None:
        """Finish what the disk says was committed, and throw away what was not."""
        self._read_manifest()
        if self._theirs.pending is not None:
            for name, content in self._theirs.pending.items():
                _write_json(self._record(int(name)), content)
            for empty in self._out.glob(f"*/{_EMPTY_PART}"):
                empty.unlink()
            self._theirs = self._theirs._replace(pending=None)
            _write_json(self._manifest, self._theirs._asdict())
        paths = sorted(self._batches.glob("[0-9]*.json"))
        self._records = dict(map(_read_record, paths))
        self._last = max(self._records, default=0)
        for number, record in sorted(self._records.items(), reverse=True):
            if number in self._records:
                self._publish(number, record)
        shutil.rmtree(self.staging, ignore_errors=True)

    def revise(self, fates: Mapping[str, tuple[str, Provenance] | None]) -> None:
        """Give these files' rows another path, or with None take them out."""
        for number, record in list(self._records.items()):
            if fates.keys().isdisjoint(record.files):
                continue
            kept = {
                path: fate
                for path, provenance in self._files_in(number).items()
                if (fate := fates.get(path, (path, provenance)))
            }
            paths = {old: new for old, (new, _) in kept.items()}
            attempt = self.staging / os.urandom(8).hex()
            attempt.mkdir()
            datasets = [
                folder
                for folder in record.datasets
                if kept and self._copy_rows(folder, number, paths, attempt)
            ]
            self.commit(Staged(attempt.name, datasets, dict(kept.values())), number)

    def _copy_rows(
        self, folder: str, number: int, paths: Mapping[str, str], attempt: Path
    ) -> bool:
        """Stage a part's rows that come from these files, if it has any, under new paths."""
        old, new = self._part(folder, number), staged_part(attempt, folder)
        if not old.exists():
            return False
        dataset, count = self._datasets[folder], 0
        olds, news = pa.array(list(paths)), pa.array(list(paths.values()))
        with reading(old), open(old, "rb") as file, part_writer(new, dataset) as writer:
            part = pq.ParquetFile(file)
            for group in range(part.num_row_groups):
                table = part.read_row_group(group, use_threads=False)
                files = news.take(pc.index_in(table[FILE], olds))
                if len(
                    table := table.set_column(0, FILE, files).filter(files.is_valid())
                ):
                    writer.write_table(table.cast(dataset.schema))
                    count += len(table)
        if not count:
            new.unlink()
        return count > 0


def _refuse_if_foreign(out: Path) -> None:
    if any(not entry.name.startswith(".") for entry in out.iterdir()):
        message = "this folder is not empty, and holds no export; choose another --out"
        raise DtdbindError(message, out)


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """Keep other runs out. The system frees the lock however this process ends."""
    with open(out / _BOOKS / "lock", "wb") as file:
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
def open_store(out: Path, blueprint: Blueprint) -> Iterator[Store]:
    if out.exists() and not out.is_dir():
        raise DtdbindError("this is a file; --out takes a folder", out)
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        if not (out / _BOOKS).is_dir():
            _refuse_if_foreign(out)
            (out / _BOOKS).mkdir(exist_ok=True)
        with _locked(out):
            store = Store(out, blueprint)
            store.open()
            try:
                yield store
            finally:
                store.settle()
