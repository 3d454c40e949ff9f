"""The files to export: how each is known again, and which share their parts."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...workers.documents import COMPRESSED

_BATCHES = 32
_LEAST_BYTES = 2 * 2**20
_MOST_BYTES = 64 * 2**20
_BYTES_PER_FILE = 1024  # opening a file costs about as much as reading this much
_COMPRESSION_RATIO = 10


def real_name(file: Path | str) -> str:
    # Parquet's strings are UTF-8, and a file's name need not be.
    return os.fsencode(os.path.realpath(file)).decode(errors="backslashreplace")


def stamp_of(file: Path | str) -> str:
    """What changes when a file does: its size and two times. Empty if it is out of reach."""
    try:
        status = os.stat(file)
    except OSError:
        return ""
    # Copying and unpacking can keep a file's mtime, but not its ctime.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def size_in(stamp: str) -> int:
    return int(stamp.partition(" ")[0] or 0)


class Provenance(NamedTuple):
    """What an export remembers of a file. Format 1 has only the `stamp`.

    `included` has the stamp of each file that was read from the folder `includes`.
    The rows of a `stale` file are kept only until it can be read again.
    """

    stamp: str
    digest: str = ""
    includes: str | None = None
    included: Mapping[str, str] = {}
    stale: bool = False


class InputFile(NamedTuple):
    """A file as the user `named` it, and as the export knows it: by its real `path`."""

    named: str
    path: str
    stamp: str
    includes: str | None

    @classmethod
    def at(cls, file: Path, includes: Path | None) -> InputFile:
        folder = None if includes is None else os.path.realpath(includes)
        return cls(str(file), real_name(file), stamp_of(file), folder)

    def digest(self) -> str:
        """Empty for a pipe, which cannot be read twice, and for a file that cannot be read."""
        if os.path.isfile(self.named):
            with suppress(OSError), open(self.named, "rb", 0) as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        return ""

    def provenance(self, included: Iterable[str], began: int) -> Provenance:
        """For a reading that started at the time `began`, and is done."""
        stamps = {path: stamp_of(path) for path in included}
        changed = any(s and int(s.split()[2]) > began for s in stamps.values())
        return Provenance(self.stamp, self.digest(), self.includes, stamps, changed)

    def is_as(self, provenance: Provenance) -> bool:
        return (
            (self.stamp, self.includes) == (provenance.stamp, provenance.includes)
            and not provenance.stale
            and all(
                stamp_of(path) == stamp for path, stamp in provenance.included.items()
            )
        )

    def weight(self) -> int:
        ratio = _COMPRESSION_RATIO if self.named.lower().endswith(COMPRESSED) else 1
        return size_in(self.stamp) * ratio + _BYTES_PER_FILE


def in_batches(files: Sequence[InputFile]) -> list[list[InputFile]]:
    """Runs of files, enough to keep workers busy but not so many that parts are tiny."""
    weights = [file.weight() for file in files]
    target = min(max(sum(weights) // _BATCHES, _LEAST_BYTES), _MOST_BYTES)
    batches: list[list[InputFile]] = []
    room = 0
    for file, weight in zip(files, weights, strict=True):
        if room <= 0:
            batches.append([])
            room = target
        batches[-1].append(file)
        room -= weight
    return batches
