"""Which files go to which output, and writing one whole or not at all."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ...errors import DtdbindError
from ...runtime.base.errors import XmlError
from ...runtime.base.files import Replacement
from ...workers.documents import COMPRESSED, find_documents


def targets_of(
    paths: Sequence[Path], suffixes: Sequence[str], out: str | None, form: str
) -> dict[Path | None, list[Path]]:
    """The input files for each output path. The path None is the standard output."""
    usual = (".json", ".jsonl") if form == "xml" else (".xml",)
    files = find_documents(paths, suffixes or usual)
    if out is None:
        return {None: files}
    targets: dict[Path | None, list[Path]] = {}
    # A new path with no suffix is taken for a folder, if there are several files.
    is_new_folder = not (Path(out).suffix or os.path.exists(out)) and is_many(paths)
    if is_new_folder or out.endswith(("/", os.sep)) or os.path.isdir(out):
        folders = [path for path in paths if path.is_dir()]
        for file in files:
            target = Path(out, _stem(file, folders).with_suffix(f".{form}"))
            if (first := targets.setdefault(target, [file])[0]) != file:
                raise DtdbindError(
                    f"{first} and {file} would both be written here;"
                    " name a folder that holds both, or convert them apart",
                    target,
                )
    else:
        targets[Path(out)] = files
    sources = {os.path.realpath(file) for file in files}
    for each in filter(None, targets):
        if os.path.realpath(each) in sources:
            raise DtdbindError("this is a file to convert; pass another --out", each)
    return targets


def is_many(paths: Sequence[Path]) -> bool:
    return len(paths) > 1 or paths[0].is_dir()


def _stem(file: Path, folders: Sequence[Path]) -> Path:
    """A file's path within the folder that it was found in, without a suffix such as `.gz`."""
    folder = next(filter(file.is_relative_to, folders), file.parent)
    below = file.relative_to(folder)
    return below.with_suffix("") if below.suffix.lower() in COMPRESSED else below


class Destination:
    """An output file, or the standard output if `path` is None.

    A file is replaced only on `commit`. Unlike a bad input, a failure here ends the job.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._file: Replacement | None = None

    def write(self, data: bytes) -> None:
        if self._path is None:
            sys.stdout.buffer.write(data)
            return
        try:
            if self._file is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file = Replacement(self._path)
            self._file.write(data)
        except XmlError as error:
            raise DtdbindError(str(error)) from None

    def commit(self) -> None:
        self.write(b"")
        if self._file is None:
            sys.stdout.buffer.flush()
            return
        try:
            self._file.finish()
            self._file.commit()
        except XmlError as error:
            raise DtdbindError(str(error)) from None

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
