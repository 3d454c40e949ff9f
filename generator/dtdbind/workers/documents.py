"""Finding the documents that a command is to work on."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import DtdbindError
from ..runtime.base.files import COMPRESSION_BY_SUFFIX

COMPRESSED = tuple(COMPRESSION_BY_SUFFIX)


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
        (file.with_suffix("") if file.suffix.lower() in COMPRESSED else file).suffix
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
