"""Comparing generated files with the disk, and replacing them all or not at all."""

from __future__ import annotations

import os
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..binding.project import Job
from ..errors import DtdbindError
from .header import owner_of
from .imports import RUNTIME_FOLDER


@dataclass(frozen=True)
class Change:
    """A file that is missing (no `old`), left over (no `new`) or out of date."""

    path: Path
    old: str | None
    new: str | None


def _text(path: Path) -> str:
    # Line ends are translated, since git may have checked the files out with CRLF.
    return path.read_text("utf-8-sig", errors="replace")


def earlier_output(job: Job) -> dict[Path, str]:
    """The files in a job's folders that were generated for it."""
    candidates = [(job.out.glob("*"), ""), ((job.out / RUNTIME_FOLDER).rglob("*"), "")]
    if job.tests:
        candidates.append((job.tests.glob("*"), job.import_name()[1]))
    found = {}
    for paths, owner in candidates:
        for path in filter(Path.is_file, paths):
            with path.open("rb") as file:
                if owner_of(file.read(500).decode("utf-8-sig", "replace")) == owner:
                    found[path] = _text(path)
    return found


def changes(files: Mapping[Path, str], earlier: Mapping[Path, str]) -> list[Change]:
    found = [
        Change(path, old, None) for path, old in earlier.items() if path not in files
    ]
    for path, new in files.items():
        old = earlier.get(path)
        if old is None and os.path.lexists(path):
            old = _text(path) if path.is_file() else ""
        if old != new:
            found.append(Change(path, old, new))
    return sorted(found, key=lambda change: change.path)


def apply(changed: list[Change]) -> None:
    for change in changed:
        if change.old is not None and owner_of(change.old) is None:
            message = "dtdbind did not write this and will not replace it; move it or change --out"
            raise DtdbindError(message, change.path)
    try:
        with _uninterrupted(), ExitStack() as cleanup, ExitStack() as undo:
            drafts = {
                c.path: _staged(c.path, c.new, undo)
                for c in changed
                if c.new is not None
            }
            for change in changed:
                path, spare = change.path, _beside(change.path, "old")
                if change.old is not None:
                    os.replace(path, spare)
                    undo.callback(os.replace, spare, path)
                    cleanup.callback(spare.unlink, missing_ok=True)
                if path in drafts:
                    os.replace(drafts[path], path)
                    undo.callback(path.unlink)
            undo.pop_all()
    except OSError as error:
        message = f"cannot write here: {error.strerror}; nothing was changed"
        raise DtdbindError(
            message, Path(error.filename or changed[0].path).parent
        ) from None
    for folder in {change.path.parent for change in changed}:
        # Python would trust old bytecode for a file of the same size, written in the same second.
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        if not any(folder.iterdir()):
            folder.rmdir()


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.{suffix}")


def _staged(path: Path, text: str, undo: ExitStack) -> Path:
    for folder in reversed([folder for folder in path.parents if not folder.exists()]):
        folder.mkdir()
        undo.callback(folder.rmdir)
    draft = _beside(path, "new")
    with draft.open("xb") as file:
        undo.callback(draft.unlink, missing_ok=True)
        file.write(text.encode())
    return draft


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C, which could otherwise land between a step and its undoing."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, frame: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if caught:
        raise KeyboardInterrupt
