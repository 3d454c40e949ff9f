"""Reading a document's bytes, and writing them all or not at all."""

from __future__ import annotations

import errno
import gzip
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol, TypeAlias

from .errors import XmlError
from .limits import MAX_LOAD_BYTES

CHUNK_BYTES = 2**16
_HELD_WHILE_UNSURE = 64 * 2**20


class BinaryFile(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...


FilePath: TypeAlias = str | os.PathLike[str]
Input: TypeAlias = FilePath | BinaryFile


class FileError(XmlError, OSError):
    """A file could not be read or written. Callers may catch it as either base."""


class MissingFileError(FileError, FileNotFoundError):
    pass


class FilePermissionError(FileError, PermissionError):
    pass


class FolderError(FileError, IsADirectoryError):
    pass


_ADVICE: dict[int | None, tuple[type[FileError], str]] = {
    errno.ENOENT: (MissingFileError, "; check the path"),
    errno.EACCES: (FilePermissionError, "; check its permissions and its folder's"),
    errno.EISDIR: (FolderError, "; name a file"),
    errno.ENOSPC: (FileError, "; free some space and try again"),
}


@contextmanager
def _explained(verb: str, name: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        message = f"the gzip data is damaged or cut short ({error}); get a fresh copy"
        raise XmlError(message, file=name) from None
    except OSError as error:
        kind, advice = _ADVICE.get(error.errno, (FileError, ""))
        failure = kind(
            f"cannot {verb} the file: {error.strerror or error}{advice}", file=name
        )
        failure.errno = error.errno
        raise failure from None


def name_of(source: Input) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) and name else "<file>"


def _is_gzip(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith(".gz")


def read_chunks(source: Input, size: int = CHUNK_BYTES) -> Iterator[bytes]:
    name = name_of(source)
    if isinstance(source, bytes) or (
        isinstance(source, str) and name.lstrip().startswith("<")
    ):
        raise XmlError(
            "expected a path or a binary file; for XML in memory, use loads()"
        )
    with _explained("read", name):
        if isinstance(source, str | os.PathLike):
            with gzip.open(source) if _is_gzip(source) else open(source, "rb") as file:
                yield from iter(lambda: file.read(size), b"")
        elif isinstance(source.read(0), str):
            raise XmlError(
                'the file is open as text; open it with mode "rb"', file=name
            )
        else:
            yield from iter(lambda: source.read(size), b"")


def check_size(size: int, name: str) -> None:
    if size > MAX_LOAD_BYTES:
        limit = f"{MAX_LOAD_BYTES >> 20} MiB"
        raise XmlError(
            f"the document is over the size limit of {limit}; use stream()", file=name
        )


def read_all(source: Input) -> bytes:
    """The whole of a document. A large file is measured first, so refusing it takes no memory."""
    name = name_of(source)
    rereadable = isinstance(source, str | os.PathLike) and os.path.isfile(source)
    held: list[bytes] = []
    size = 0
    for chunk in read_chunks(source, 2**20):
        size += len(chunk)
        check_size(size, name)
        if size <= _HELD_WHILE_UNSURE or not rereadable:
            held.append(chunk)
    if size > _HELD_WHILE_UNSURE and rereadable:
        held = list(read_chunks(source, size))
    return b"".join(held)


def write_atomically(path: FilePath, data: bytes) -> None:
    """Replace the file that `path` leads to, keeping its permissions and, if we may, its owner."""
    if _is_gzip(path):
        data = gzip.compress(data, compresslevel=6, mtime=0)
    with _explained("write", os.fspath(path)):
        old = os.stat(path) if os.path.exists(path) else None
        # A device or pipe must not be replaced.
        if old and not stat.S_ISREG(old.st_mode):
            with open(path, "wb") as file:
                file.write(data)
            return
        if old and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        _replace(os.path.realpath(path), data, old)


def _replace(target: str, data: bytes, old: os.stat_result | None) -> None:
    draft = os.path.join(os.path.dirname(target), f".{os.urandom(8).hex()}.tmp")
    mode = 0o600 if old else 0o666
    try:
        with open(
            draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)
        ) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old:
            with suppress(OSError, AttributeError):  # Windows has no chown
                os.chown(draft, old.st_uid, old.st_gid)
            os.chmod(draft, stat.S_IMODE(old.st_mode))
        os.replace(draft, target)
    finally:
        with suppress(OSError):
            os.unlink(draft)
