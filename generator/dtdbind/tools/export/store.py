"""The export's folder: which files it holds, and how parts enter and leave it.

    <dataset>/schema.parquet       no rows, so that an empty dataset can be read
    <dataset>/part-<number>.parquet
    .dtdbind/export.json           the format, the bindings and the options
    .dtdbind/batches/<number>.json the files whose rows the parts of that number hold
    .dtdbind/staging/              parts that are not visible yet

Writing a batch's record is the one step that commits it. What follows that step
can be repeated, and the next run does so if this one is killed.
"""

from __future__ import annotations

import errno
import json
import os
import shutil
import sys
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...errors import DtdbindError
from ...runtime.base.files import FileError, write_atomically
from .blueprint import FILE, FORMAT, Blueprint
from .inputs import InputFile
from .parts import Staged, part_writer, staged_part, writing

_BOOKS = ".dtdbind"
_ELSEWHERE = "choose another --out, or delete this folder"


class _Record(NamedTuple):
    """A committed batch. `replaces` is the number of the one that it was cut from."""

    attempt: str
    datasets: list[str]
    files: dict[str, str]
    replaces: int | None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError):
        message = "this file of the export is damaged; export to a new folder"
        raise DtdbindError(message, path) from None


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
        self._books = out / _BOOKS
        self._batches = self._books / "batches"
        self.staging = self._books / "staging"
        self._records: dict[int, _Record] = {}
        self._stamps: dict[str, str] = {}
        self._last = 0

    def _part(self, folder: str, number: int) -> Path:
        return self._out / folder / f"part-{number:06}.parquet"

    def _record(self, number: int) -> Path:
        return self._batches / f"{number:06}.json"

    def open(self) -> None:
        self._check_manifest()
        self._batches.mkdir(exist_ok=True)
        self.staging.mkdir(exist_ok=True)
        for folder, dataset in self._datasets.items():
            if not (empty := self._out / folder / "schema.parquet").exists():
                empty.parent.mkdir(exist_ok=True)
                with part_writer(draft := staged_part(self.staging, folder), dataset):
                    pass
                draft.replace(empty)
        for path in self._batches.glob("[0-9]*.json"):
            with _reading(path):
                self._records[int(path.stem)] = _Record(**json.loads(path.read_bytes()))
        self._last = max(self._records, default=0)
        self.settle()
        self.staging.mkdir(exist_ok=True)
        for number, record in self._records.items():
            # The files of a batch that has lost a part are due again.
            if all(self._part(folder, number).exists() for folder in record.datasets):
                self._stamps |= record.files

    def _check_manifest(self) -> None:
        blueprint, path = self._blueprint, self._books / "export.json"
        ours: dict[str, Any] = {
            "format": FORMAT,
            "bindings": blueprint.bindings,
            "fingerprint": blueprint.fingerprint,
            "inherit": list(blueprint.inherit),
            "datasets": {d.name: d.folder for d in blueprint.datasets.values()},
        }
        if not path.exists():
            _refuse_if_foreign(self._out)
            _write_json(path, ours)
            return
        with _reading(path):
            theirs = json.loads(path.read_bytes())
            if theirs["format"] != FORMAT:
                cause = (
                    f"in format {theirs['format']}, and this dtdbind writes {FORMAT}"
                )
            elif theirs["fingerprint"] not in (
                blueprint.fingerprint,
                blueprint.former_fingerprint,
            ):
                same = theirs["bindings"] == ours["bindings"]
                cause = f"with {'another version of ' * same}{theirs['bindings']}"
            elif theirs["inherit"] != ours["inherit"]:
                options = " ".join(f"--inherit {name}" for name in theirs["inherit"])
                cause = f"with {options or 'no --inherit'}"
            else:
                return
        raise DtdbindError(f"this export was made {cause}; {_ELSEWHERE}", self._out)

    def has(self, source: InputFile) -> bool:
        """Whether the export holds the file's rows, as the file is now."""
        return bool(source.stamp) and self._stamps.get(source.path) == source.stamp

    def commit(self, staged: Staged, replaces: int | None = None) -> None:
        if not staged.files and replaces is None:
            return
        record = _Record(staged.attempt, staged.datasets, staged.files, replaces)
        self._last += 1
        _write_json(self._record(self._last), record._asdict())
        self._records[self._last] = record
        self._publish(self._last, record)

    def _publish(self, number: int, record: _Record) -> None:
        # The old parts go first: a reader may miss a row for a moment, but never sees two.
        if record.replaces is not None and record.replaces in self._records:
            for folder in self._records[record.replaces].datasets:
                self._part(folder, record.replaces).unlink(missing_ok=True)
            self._record(record.replaces).unlink(missing_ok=True)
            del self._records[record.replaces]
        if (attempt := self.staging / record.attempt).is_dir():
            for folder in record.datasets:
                with suppress(FileNotFoundError):  # moved before an interruption
                    staged_part(attempt, folder).replace(self._part(folder, number))
            with suppress(OSError):
                attempt.rmdir()

    def settle(self) -> None:
        """Finish what was committed, and throw away what was not."""
        if self._last not in self._records:  # stopped in the middle of committing
            self._record(self._last).unlink(missing_ok=True)
        for number, record in sorted(self._records.items(), reverse=True):
            if number in self._records:
                self._publish(number, record)
        shutil.rmtree(self.staging, ignore_errors=True)

    def forget(self, paths: Set[str]) -> None:
        """Take out these files' rows. Files that share their parts need not exist any more."""
        for number, record in list(self._records.items()):
            if paths.isdisjoint(record.files):
                continue
            # The others keep their rows, but not a stamp that a lost part has voided.
            files = {
                path: self._stamps.get(path, "")
                for path in record.files
                if path not in paths
            }
            attempt = self.staging / os.urandom(8).hex()
            attempt.mkdir()
            datasets = [
                folder
                for folder in record.datasets
                if files and self._copy_rows(folder, number, list(files), attempt)
            ]
            self.commit(Staged(attempt.name, datasets, files), replaces=number)

    def _copy_rows(
        self, folder: str, number: int, files: list[str], attempt: Path
    ) -> bool:
        """Stage a part's rows that come from these files, if it has any."""
        old, new = self._part(folder, number), staged_part(attempt, folder)
        if not old.exists():
            return False
        dataset, wanted, count = self._datasets[folder], pa.array(files), 0
        with (
            _reading(old),
            open(old, "rb") as file,
            part_writer(new, dataset) as writer,
        ):
            part = pq.ParquetFile(file)
            for group in range(part.num_row_groups):
                table = part.read_row_group(group, use_threads=False)
                if len(table := table.filter(pc.is_in(table[FILE], wanted))):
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
