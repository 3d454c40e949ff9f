"""Reading a document's bytes, and writing them all or not at all."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import IO, Protocol, TypeAlias

from .errors import XmlError
from .limits import MAX_LOAD_BYTES

CHUNK_BYTES = 2**16
_HELD_WHILE_UNSURE = 64 * 2**20


class BinaryFile(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...


class BinaryOutput(Protocol):
    def write(self, data: bytes, /) -> object: ...


FilePath: TypeAlias = str | os.PathLike[str]
Input: TypeAlias = FilePath | BinaryFile
Output: TypeAlias = FilePath | BinaryOutput

PACKERS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_UNPACKING = {
    "GzipFile": "gzip",
    "BZ2File": "bz2",
    "LZMAFile": "lzma",
    "ZipExtFile": "zip",
}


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


def _failure(
    error: Exception, verb: str, name: str, packer: str | None = None
) -> Exception:
    """What to raise for an error that came out of a file."""
    number = getattr(error, "errno", None)
    # Each packer has errors of its own; none of them has a number.
    if packer and number is None and not isinstance(error, ValueError | MemoryError):
        message = (
            f"the {packer} data is damaged or cut short ({error}); get a fresh copy"
        )
        return XmlError(message, file=name)
    if isinstance(error, XmlError) or not isinstance(error, OSError):
        return error
    kind, advice = _ADVICE.get(number, (FileError, ""))
    failure = kind(
        f"cannot {verb} the file: {error.strerror or error}{advice}", file=name
    )
    failure.errno = number
    return failure


@contextmanager
def explained(verb: str, name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise _failure(error, verb, name) from None


def name_of(source: Input | Output) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) and name else "<file>"


def path_of(source: Input) -> str:
    """The absolute path of the file that is read, if that is known."""
    if isinstance(source, str | os.PathLike):
        return os.path.abspath(source)
    # A member of an archive has a name too, which some other file may have.
    with suppress(OSError, AttributeError, ValueError):
        status = os.fstat(source.fileno())  # type: ignore[attr-defined]
        if os.path.samestat(status, os.stat(name_of(source))):
            return os.path.abspath(name_of(source))
    return ""


def _packer(name: str) -> str | None:
    return PACKERS.get(name[name.rfind(".") :].lower())


def read_chunks(
    source: Input, size: int = CHUNK_BYTES, name: str = ""
) -> Iterator[bytes]:
    name = name or name_of(source)
    packer = _UNPACKING.get(type(source).__name__)
    if isinstance(source, bytes) or (
        isinstance(source, str) and name.lstrip().startswith("<")
    ):
        raise XmlError(
            "expected a path or a binary file; for XML in memory, use loads()"
        )
    try:
        if isinstance(source, str | os.PathLike):
            packer = _packer(name)
            with (
                import_module(packer).open(source) if packer else open(source, "rb", 0)
            ) as file:
                while chunk := file.read(size):
                    yield chunk
        elif isinstance(source.read(0), str):
            raise XmlError(
                'the file is open as text; open it with mode "rb"', file=name
            )
        else:
            while chunk := source.read(size):
                yield chunk
    except Exception as error:
        raise _failure(error, "read", name, packer) from None


def check_size(size: int, name: str, advice: str = "use stream()") -> None:
    if size > MAX_LOAD_BYTES:
        limit = f"{MAX_LOAD_BYTES >> 20} MiB"
        raise XmlError(
            f"the document is over the size limit of {limit}; {advice}", file=name
        )


def read_all(source: Input, name: str = "") -> bytes:
    """The whole of a document. A large file is measured first, so refusing it takes no memory."""
    held: list[bytes] = []
    size = 0
    for chunk in read_chunks(source, CHUNK_BYTES, name):
        size += len(chunk)
        if size <= _HELD_WHILE_UNSURE:
            held.append(chunk)
            continue
        check_size(size, name or name_of(source))
        if isinstance(source, str | os.PathLike) and os.path.isfile(source):
            held.clear()
        else:
            held.append(chunk)
    return b"".join(held or (read_chunks(source, size) if size else ()))


class Replacement:
    """A file that takes a path's place on `commit`, and is gone if it is closed first.

    It follows a link, and keeps the old file's permissions and, if we may, its owner.
    """

    def __init__(self, path: FilePath) -> None:
        self._name = os.fspath(path)
        self._target = os.path.realpath(path)
        self._draft = ""
        with explained("write", self._name):
            self._old = os.stat(path) if os.path.exists(path) else None
            self._file = self._sink = self._open()
        if (packer := _packer(self._name)) == "gzip":  # with no name or time in it
            self._sink = import_module(packer).GzipFile("", "wb", 6, self._file, 0)
        elif packer:
            self._sink = import_module(packer).open(self._file, "wb")

    def _open(self) -> IO[bytes]:
        if self._old and not stat.S_ISREG(self._old.st_mode):
            return open(self._name, "wb")  # a device or pipe must not be replaced
        if self._old and not os.access(self._name, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        folder, mode = os.path.dirname(self._target), 0o600 if self._old else 0o666
        self._draft = os.path.join(folder, f".{os.urandom(8).hex()}.tmp")
        return open(
            self._draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)
        )

    def write(self, data: bytes) -> None:
        with explained("write", self._name):
            self._sink.write(data)

    def finish(self) -> None:
        """Do all that is likely to fail."""
        with explained("write", self._name), self._file:
            if self._sink is not self._file:
                self._sink.close()
            self._file.flush()
            if self._draft:
                os.fsync(self._file.fileno())
            if self._draft and self._old:
                with suppress(OSError, AttributeError):  # Windows has no chown
                    os.chown(self._draft, self._old.st_uid, self._old.st_gid)
                os.chmod(self._draft, stat.S_IMODE(self._old.st_mode))

    def commit(self) -> None:
        if self._draft:
            with explained("write", self._name):
                os.replace(self._draft, self._target)

    def close(self) -> None:
        for step in (
            self._sink.close,
            self._file.close,
            lambda: os.unlink(self._draft),
        ):
            with suppress(OSError, ValueError):
                step()


def write_all(files: Mapping[str, bytes]) -> None:
    """No file is replaced until all are safely written."""
    with ExitStack() as cleanup:
        drafts = []
        for path, data in files.items():
            drafts.append(draft := Replacement(path))
            cleanup.callback(draft.close)
            draft.write(data)
            draft.finish()
        for draft in drafts:
            draft.commit()


def write_atomically(path: FilePath, data: bytes) -> None:
    write_all({os.fspath(path): data})


def write_to(file: BinaryOutput, data: bytes) -> None:
    if hasattr(file, "encoding") and "b" not in str(getattr(file, "mode", "")):
        raise XmlError(
            'the file is open as text; open it with mode "wb"', file=name_of(file)
        )
    with explained("write", name_of(file)):
        # An unbuffered file may take only a part.
        while isinstance(done := file.write(data), int) and 0 < done < len(data):
            data = data[done:]
