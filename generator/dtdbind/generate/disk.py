"""Comparing generated files with the disk, and replacing them all or not at all."""

from __future__ import annotations

import os
import re
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..binding.project import Job
from ..errors import DtdbindError
from .header import header, owner_of
from .imports import RUNTIME_FOLDER

_STOP_SIGNALS = [
    s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
]
_SCRATCH = re.compile(r"\.dtdbind-[0-9a-f]{16}")
_UNFINISHED = (
    'raise ImportError(f"{__name__} is half written; run `dtdbind generate` again")\n'
)


@dataclass(frozen=True)
class FileChange:
    """A file that is missing (no `old`), left over (no `new`) or out of date.

    `package` is the folder of the package that it is in, or that it tests.
    """

    path: Path
    old: str | None
    new: str | None
    package: Path


def _text(path: Path) -> str:
    # Line ends are translated, since git may have checked the files out with CRLF.
    return path.read_text("utf-8-sig", errors="replace")


def earlier_output(job: Job) -> dict[Path, str]:
    """The files in a job's folders that were generated for it, or left by a killed run."""
    candidates = [(job.out.glob("*"), ""), ((job.out / RUNTIME_FOLDER).rglob("*"), "")]
    if job.tests:
        candidates.append((job.tests.glob("*"), job.import_name()[1]))
    found = {}
    for paths, owner in candidates:
        for path in filter(Path.is_file, paths):
            with path.open("rb") as file:
                named = owner_of(file.read(500).decode("utf-8-sig", "replace"))
            if named == owner or (named is None and _SCRATCH.fullmatch(path.name)):
                found[path] = _text(path)
    return found


def changes(
    package: Path, files: Mapping[Path, str], earlier: Mapping[Path, str]
) -> list[FileChange]:
    found = []
    for path in sorted({*files, *earlier}):
        old, new = earlier.get(path), files.get(path)
        if old is None and os.path.lexists(path):
            old = _text(path) if path.is_file() else ""
        if old != new:
            found.append(FileChange(path, old, new, package))
    return found


def apply(changed: list[FileChange]) -> None:
    """Make the changes on disk. A file that dtdbind did not write is never replaced."""
    for c in changed:
        if c.old is not None and c.new is not None and owner_of(c.old) is None:
            message = "dtdbind did not write this and will not replace it; move it or change --out"
            raise DtdbindError(message, c.path)
    with _uninterrupted():
        try:
            _replace(changed)
        except OSError as error:
            message = f"cannot write here: {error.strerror}; nothing was changed"
            folder = Path(error.filename or changed[0].path).parent
            raise DtdbindError(message, folder) from None
        _prune(changed)


def _steps(changed: list[FileChange]) -> list[tuple[Path, bytes | None]]:
    """Each file to write with its content, or None to delete it, in order.

    SIGKILL can stop us between any two. So the first step makes `__init__.py` raise, and
    the last gives it its real content: a mixture of old and new files never runs.
    """
    steps = {c.path: None if c.new is None else c.new.encode() for c in changed}
    inside = (c for c in changed if c.package in c.path.parents)
    entries = dict.fromkeys(c.package / "__init__.py" for c in inside)
    last = [(path, steps.pop(path, None) or path.read_bytes()) for path in entries]
    first = [(path, (header(path, "a DTD") + _UNFINISHED).encode()) for path in entries]
    return [*first, *steps.items(), *last]


def _replace(changed: list[FileChange]) -> None:
    """Write all new content to temporary files, then rename them. A failure undoes it all."""
    with ExitStack() as undo, ExitStack() as scratch:

        def staged(path: Path, content: bytes) -> Path:
            for folder in reversed([up for up in path.parents if not up.exists()]):
                folder.mkdir()
                undo.callback(folder.rmdir)
            draft = path.with_name(f".dtdbind-{os.urandom(8).hex()}")
            with draft.open("xb") as file:
                scratch.callback(draft.unlink, missing_ok=True)
                file.write(content)
            return draft

        # Everything that needs disk space is done first, so that undoing needs none.
        steps = [
            (path, None if new is None else staged(path, new))
            for path, new in _steps(changed)
        ]
        backups = {
            path: staged(path, path.read_bytes()) if path.exists() else None
            for path in dict(steps)
        }
        with ExitStack() as restore:
            for path, draft in steps:
                _put(draft, path)
                if path in backups:
                    restore.callback(_put, backups.pop(path), path)
            restore.pop_all()
        undo.pop_all()


def _put(draft: Path | None, path: Path) -> None:
    # Python would trust old bytecode for a file of the same size, written in the same second.
    shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
    if draft is None:
        path.unlink()
    else:
        os.replace(draft, path)


def _prune(changed: list[FileChange]) -> None:
    """Remove the runtime's folders that no longer hold a module."""
    for package in {change.package for change in changed}:
        for folder, _, _ in os.walk(package / RUNTIME_FOLDER, topdown=False):
            shutil.rmtree(Path(folder, "__pycache__"), ignore_errors=True)
            with suppress(OSError):  # not empty
                os.rmdir(folder)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Delay the signals that stop a process, until the work is done or undone."""
    with ExitStack() as after:
        if threading.current_thread() is threading.main_thread():
            later = after.enter_context(ExitStack())
            for stop in _STOP_SIGNALS:
                usual = signal.signal(
                    stop, lambda number, _: later.callback(signal.raise_signal, number)
                )
                after.callback(signal.signal, stop, usual)
        yield
