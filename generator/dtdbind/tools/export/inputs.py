"""The files to export: how each is known again, and which share their parts."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...workers.documents import COMPRESSED

_BATCHES = 32
_LEAST_BYTES = 2 * 2**20
_MOST_BYTES = 64 * 2**20
_BYTES_PER_FILE = 1024  # opening a file costs about as much as reading this much
_COMPRESSION_RATIO = 10


class InputFile(NamedTuple):
    """A file as the user `named` it, and as the export knows it: by its real `path`.

    `stamp` changes when the file does, and is empty if the file is out of reach.
    """

    named: str
    path: str
    stamp: str
    size: int

    @classmethod
    def at(cls, file: Path) -> InputFile:
        # Parquet's strings are UTF-8, and a file's name need not be.
        path = os.fsencode(os.path.realpath(file)).decode(errors="backslashreplace")
        try:
            status = file.stat()
        except OSError:  # reading it will say what is wrong
            return cls(str(file), path, "", 0)
        # Copying and unpacking can keep a file's mtime, but not its ctime.
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        ratio = _COMPRESSION_RATIO if file.suffix.lower() in COMPRESSED else 1
        return cls(str(file), path, stamp, status.st_size * ratio)


def in_batches(sources: Sequence[InputFile]) -> list[list[InputFile]]:
    """Runs of files, enough to keep workers busy but not so many that parts are tiny."""
    weights = [source.size + _BYTES_PER_FILE for source in sources]
    target = min(max(sum(weights) // _BATCHES, _LEAST_BYTES), _MOST_BYTES)
    batches: list[list[InputFile]] = []
    room = 0
    for source, weight in zip(sources, weights, strict=True):
        if room <= 0:
            batches.append([])
            room = target
        batches[-1].append(source)
        room -= weight
    return batches
