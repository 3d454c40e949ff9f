"""Finding the documents that a command is to work on, and sharing them out in batches."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..errors import DtdbindError
from ..runtime.base.files import COMPRESSION_BY_SUFFIX

COMPRESSED = tuple(COMPRESSION_BY_SUFFIX)

_MAX_BATCH_BYTES = 64 * 2**20
_BYTES_PER_FILE = 1024  # opening a file costs about as much as reading this much
_COMPRESSION_RATIO = 10


def is_compressed(file: Path | str) -> bool:
    return str(file).lower().endswith(COMPRESSED)


def size_of(file: Path) -> int:
    """A file's size, or 0 if it cannot be reached. Reading it will then say why."""
    try:
        return os.path.getsize(file)
    except OSError:
        return 0


def _files_below(folder: Path, endings: tuple[str, ...]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise DtdbindError(f"cannot list the folder: {error.strerror}", error.filename)

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if name.lower().endswith(endings) and not name.startswith("."):
                yield Path(parent, name)


def _no_files_message(folder: Path, wanted: list[str]) -> str:
    others = Counter(
        (file.with_suffix("") if is_compressed(file) else file).suffix
        for file in _files_below(folder, ("",))
    )
    del others[""]
    example = max(others, key=others.__getitem__, default=".tmx")
    return (
        f"this folder has no {' or '.join(wanted)} file;"
        f" for another ending, pass --suffix, as in --suffix {example}"
    )


def find_documents(paths: Iterable[Path], suffixes: Iterable[str] = ()) -> list[Path]:
    """List the files, each once. A folder stands for those below it that have these
    suffixes.

    The default suffix is .xml. A compressed file, such as a.xml.gz, counts too.
    """
    plain = [f".{suffix.lower().lstrip('*.')}" for suffix in suffixes] or [".xml"]
    endings = tuple(one + other for one in plain for other in ("", *COMPRESSED))
    found: dict[str, Path] = {}
    for path in paths:
        files = list(_files_below(path, endings)) if path.is_dir() else [path]
        if not files:
            raise DtdbindError(_no_files_message(path, plain), path)
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def in_batches(
    files: Sequence[Path], wanted: int, min_bytes: int = 0, max_files: int = sys.maxsize
) -> list[list[Path]]:
    """Split the files into about `wanted` batches, each with the same amount of XML."""
    costs = [
        size_of(file) * (_COMPRESSION_RATIO if is_compressed(file) else 1)
        + _BYTES_PER_FILE
        for file in files
    ]
    target = min(max(sum(costs) // wanted, min_bytes), _MAX_BATCH_BYTES)
    batches: list[list[Path]] = []
    room = 0
    for file, cost in zip(files, costs, strict=True):
        if room <= 0 or len(batches[-1]) == max_files:
            batches.append([])
            room = target
        batches[-1].append(file)
        room -= cost
    return batches
