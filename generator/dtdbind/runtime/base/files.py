"""Reading a document's bytes, and writing a file so that it is never left half written.

An error from the operating system is raised as a `FileError` that says what to do.
"""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Generator
from contextlib import closing, suppress
from types import ModuleType
from typing import IO, Any, Protocol, TypeAlias

from .errors import XmlError
from .limits import MAX_LOAD_BYTES
from .memo import Memo

CHUNK_BYTES = 2**16
_MAX_UNMEASURED_BYTES = 64 * 2**20
_BINARY = getattr(os, "O_BINARY", 0)  # only Windows has it
_READ_FLAGS = os.O_RDONLY | _BINARY
_CREATE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
_ACL = "system.posix_acl_access"  # the extended attribute in which Linux keeps it


class BinaryFile(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...


class BinaryOutput(Protocol):
    def write(self, data: bytes, /) -> object: ...


FilePath: TypeAlias = str | os.PathLike[str]
Input: TypeAlias = FilePath | BinaryFile
Output: TypeAlias = FilePath | BinaryOutput
_PATH_TYPES = (str, os.PathLike)

COMPRESSION_BY_SUFFIX = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_COMPRESSION_BY_FILE_CLASS = {
    "GzipFile": "gzip",
    "BZ2File": "bz2",
    "LZMAFile": "lzma",
    "ZipExtFile": "zip",
}


class FileError(XmlError, OSError):
    """A file could not be read or written. It can be caught as XmlError or as OSError."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle cannot find by name the classes in `_FILE_ERRORS`."""
        fields = {key: getattr(self, key) for key in ("errno", "strerror", "filename")}
        usual = type(self).__bases__[-1]
        return _file_error, (usual, self.message), vars(self) | fields


_FILE_ERRORS: Memo[type[OSError], type[FileError]] = Memo(
    lambda usual: type(usual.__name__, (FileError, usual), {})
)
"""For a built-in error, such as `FileNotFoundError`, a `FileError` that is one too."""


def _file_error(usual: type[OSError], message: str, name: str = "") -> FileError:
    return _FILE_ERRORS[usual](message, file=name)


_ADVICE: dict[int | None, str] = {
    errno.ENOENT: "; check the path",
    errno.ENOTDIR: "; check the path",
    errno.EACCES: "; check its permissions and its folder's",
    errno.EISDIR: "; name a file",
    errno.ENOSPC: "; free some space and try again",
}


def _failure(
    error: Exception, verb: str, name: str, compression: str | None = None
) -> Exception:
    """The error to raise in place of one that reading or writing a file raised."""
    number = getattr(error, "errno", None)
    # Each compression module has its own error classes, and none of them sets errno.
    is_corrupt = number is None and not isinstance(error, ValueError | MemoryError)
    if compression and is_corrupt:
        message = f"the {compression} data is damaged or cut short ({error})"
        return XmlError(f"{message}; get a fresh copy", file=name)
    if isinstance(error, XmlError) or not isinstance(error, OSError):
        return error
    usual = next(cls for cls in type(error).__mro__ if cls.__module__ == "builtins")
    reason = error.strerror or str(error)
    message = f"cannot {verb} the file: {reason}{_ADVICE.get(number, '')}"
    failure = _file_error(usual, message, name)
    failure.errno, failure.strerror, failure.filename = number, reason, name
    return failure


class explained:
    """Turns an OSError in a `with` block into a FileError: "cannot `verb` the file"."""

    def __init__(self, verb: str, name: str) -> None:
        self._verb, self._name = verb, name

    def __enter__(self) -> None:
        pass

    def __exit__(self, cls: object, error: object, traceback: object) -> None:
        if isinstance(error, OSError):
            raise _failure(error, self._verb, self._name) from None


def name_of(source: Input | Output) -> str:
    """What messages call a path or a file object."""
    if isinstance(source, _PATH_TYPES):
        return os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) and name else "<file>"


def path_of(source: Input) -> str:
    """The absolute path of a source, or "" for a file object that has none."""
    if not isinstance(source, _PATH_TYPES):
        # A zip member has a `name` too, and an unrelated file on disk may have that name.
        with suppress(OSError, AttributeError, ValueError):
            status = os.fstat(source.fileno())  # type: ignore[attr-defined]
            if os.path.samestat(status, os.stat(name_of(source))):
                return path_of(name_of(source))
        return ""
    path = os.fspath(source)
    if ".." not in path and os.sep == "/":  # `abspath` is slow
        return path if path[:1] == "/" else f"{os.getcwd()}/{path}"
    # `abspath` alone would drop "link/..", which need not lead back to where it began.
    linked, dots, rest = path.rpartition("/../")
    path = os.path.join(os.path.realpath(linked + dots), rest) if dots else path
    return os.path.abspath(path)


def link_target(path: str) -> str | int:
    """The path that a symbolic link leads to; for one such as /dev/stdout, the descriptor."""
    if path[-1:].isdigit():
        folder, name = os.path.split(path)
        if name.isdigit() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
    if os.path.islink(path):
        return link_target(os.path.join(os.path.dirname(path), os.readlink(path)))
    return path


def _compression_of(name: str) -> str | None:
    return COMPRESSION_BY_SUFFIX.get(name[name.rfind(".") :].lower())


def _compression_module(compression: str, name: str) -> ModuleType:
    """Import `gzip`, `bz2` or `lzma`. Python can be built without any of them."""
    try:
        return __import__(compression)
    except ImportError:
        message = f"this Python was built without the {compression} module"
        advice = "use an uncompressed file, or a Python that has the module"
        raise FileError(f"{message}; {advice}", file=name) from None


def _read_failure(
    error: Exception, source: object, name: str, compression: str | None = None
) -> Exception:
    is_markup = isinstance(source, str) and source.lstrip().startswith("<")
    if is_markup or isinstance(source, bytes):
        message = "expected a path or a binary file; for XML in memory, use loads()"
        return XmlError(message)
    if not (isinstance(source, _PATH_TYPES) or hasattr(source, "read")):
        found = type(source).__name__
        return TypeError(f"expected a path or a binary file with read(), not {found}")
    return _failure(error, "read", name, compression)


def read_chunks(
    source: Input, size: int = CHUNK_BYTES, name: str = ""
) -> Generator[bytes, None, None]:
    """Yield a file's bytes, decompressed if the path's suffix says so.

    If the file is cut short, what comes before the cut is yielded before the error
    is raised. Closing the generator closes a file that it opened.
    """
    name = name or name_of(source)
    compression = _COMPRESSION_BY_FILE_CLASS.get(type(source).__name__)
    try:
        if not isinstance(source, _PATH_TYPES):
            if isinstance(source.read(0), str):
                message = 'the file is open as text; open it with mode "rb"'
                raise XmlError(message, file=name)
            read = getattr(source, "read1" if _has_own_read1(source) else "read")
            while chunk := read(size):
                yield chunk
            if compression in ("bz2", "lzma") and _stopped_early(source):
                message = f"{compression}.open() stopped at damaged data or at padding"
                raise XmlError(f"{message}; pass the file's path instead", file=name)
        elif compression := _compression_of(name):
            from .compression import decompressed

            with open(source, "rb") as file:
                module = _compression_module(compression, name)
                yield from decompressed(file, module, size)
        else:
            with open(source, "rb", buffering=0) as plain:
                while chunk := plain.read(size):
                    yield chunk
    except Exception as error:
        raise _read_failure(error, source, name, compression) from None


def _has_own_read1(file: BinaryFile) -> bool:
    """`read` waits until it has enough, and if it fails, it discards what it had read.

    `read1` does neither, but one that is inherited would bypass a subclass's `read`.
    """
    owners = (vars(cls) for cls in type(file).__mro__ if "read" in vars(cls))
    return "read1" in next(owners, ())


def is_stored(source: Input) -> bool:
    """Whether all of a file is there, so that reading it never waits for a writer."""
    if isinstance(source, _PATH_TYPES):
        return os.path.isfile(source)
    with suppress(OSError, AttributeError, ValueError):
        return stat.S_ISREG(os.fstat(source.fileno()).st_mode)  # type: ignore[attr-defined]
    with suppress(OSError, AttributeError, ValueError):
        return bool(source.seekable())  # type: ignore[attr-defined]
    return False


def _stopped_early(file: Any) -> bool:
    """Whether a file from `bz2.open` or `lzma.open`, read to its end, left data unread.

    They give no public sign of it. If Python's internals change, this says False.
    """
    try:
        return not file._buffer.raw._decompressor.eof
    except AttributeError:
        return False


def check_size(size: int, name: str, advice: str = "use stream()") -> None:
    if size > MAX_LOAD_BYTES:
        message = f"the document is over the size limit of {MAX_LOAD_BYTES >> 20} MiB"
        raise XmlError(f"{message}; {advice}", file=name)


def read_all(source: Input, name: str = "") -> bytes:
    """The whole of a document, decompressed. One over the size limit is refused."""
    name = name or name_of(source)
    if isinstance(source, _PATH_TYPES) and not _compression_of(name):
        try:
            return _read_plain_file(source, name)
        except (OSError, ValueError) as error:
            raise _read_failure(error, source, name) from None
    # A large compressed file is read twice, first only to measure it, so that
    # refusing it takes little memory.
    can_read_again = isinstance(source, _PATH_TYPES) and os.path.isfile(source)
    kept: list[bytes] = []
    size = 0
    with closing(read_chunks(source, CHUNK_BYTES, name)) as chunks:
        for chunk in chunks:
            kept.append(chunk)
            size += len(chunk)
            if size > _MAX_UNMEASURED_BYTES:
                check_size(size, name)
                if can_read_again:
                    kept.clear()
    return b"".join(kept or (read_chunks(source, size, name) if size else ()))


def _read_plain_file(path: FilePath, name: str) -> bytes:
    """Uses `os.read`, since making a file object costs as much as reading a small file."""
    descriptor = os.open(path, _READ_FLAGS)
    try:
        chunks, size, wanted = [], 0, CHUNK_BYTES
        while chunk := os.read(descriptor, wanted):
            chunks.append(chunk)
            size += len(chunk)
            if size >= CHUNK_BYTES:
                total = max(size, os.fstat(descriptor).st_size)  # a pipe's is 0
                check_size(total, name)
                # Starting again is quicker than joining the first chunk to the rest.
                if total > size == CHUNK_BYTES:
                    os.lseek(descriptor, -size, os.SEEK_CUR)
                    chunks, size = [], 0
                wanted = max(total - size, CHUNK_BYTES)
        return b"".join(chunks)
    finally:
        os.close(descriptor)


class Replacement:
    """A temporary file that replaces the file at `path` once it is complete.

    Call `write`, `finish` and `commit`, and always `close`, which deletes the temporary
    file if it was not committed. If `path` is a symbolic link, its target is replaced.
    """

    _temporary = ""
    _old: os.stat_result | None = None

    def __init__(self, path: FilePath) -> None:
        self._files: list[IO[bytes]] = []  # the file, and any compressor over it
        name = os.fspath(path)
        self._explained = explained("write", name)
        compression = _compression_of(name)
        module = _compression_module(compression, name) if compression else None
        try:
            with self._explained:
                self._files.append(self._open(name))
            if module:
                from .compression import compressor

                self._files.append(compressor(self._files[0], module))
        except BaseException:
            self.close()
            raise

    def __del__(self) -> None:
        self.close()  # Ctrl-C can come before the caller's `with` block begins

    def _open(self, name: str) -> IO[bytes]:
        with suppress(FileNotFoundError):
            self._old = os.stat(name)
        old, target = self._old, link_target(name)
        if isinstance(target, int):
            return open(target, "wb", closefd=False)
        if old and not stat.S_ISREG(old.st_mode):
            return open(name, "wb")  # a device or pipe must not be replaced
        if old and not os.access(name, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        if not os.path.isabs(target):  # the working folder may change before `commit`
            target = os.path.join(os.getcwd(), target)
        temporary = f".{os.urandom(8).hex()}.tmp"
        self._target = target
        self._temporary = os.path.join(os.path.dirname(target), temporary)
        descriptor = os.open(self._temporary, _CREATE_FLAGS, 0o600 if old else 0o666)
        return open(descriptor, "wb", buffering=CHUNK_BYTES)

    def write(self, data: bytes) -> None:
        with self._explained:
            self._files[-1].write(data)

    def finish(self) -> None:
        """Get the data safely on disk, so that `commit` has only a rename left to do."""
        with self._explained:
            if len(self._files) > 1:
                self._files.pop().close()
            with self._files.pop() as file:
                file.flush()
                if self._temporary and self._old:
                    _copy_access(self._target, self._old, file.fileno())
                if self._temporary:
                    os.fsync(file.fileno())

    def commit(self) -> None:
        if self._temporary:
            with self._explained:
                os.replace(self._temporary, self._target)
            self._temporary = ""

    def close(self) -> None:
        while self._files:
            with suppress(OSError, ValueError):
                self._files.pop().close()
        if self._temporary:
            with suppress(OSError):
                os.unlink(self._temporary)


def _copy_access(path: str, old: os.stat_result, descriptor: int) -> None:
    """Give a new file the owner, group, extended attributes and mode of the one at `path`."""
    if sys.platform == "win32":
        return  # a mode says only whether a file is read-only, and this one is not
    mode, new = stat.S_IMODE(old.st_mode), os.fstat(descriptor)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        # Only root may give a file away, but any member of a group may give it that group.
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):
            with suppress(OSError):
                os.fchown(descriptor, owner, group)
        if os.fstat(descriptor).st_gid != old.st_gid:
            # The new group gets no more than everyone had.
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    if sys.platform == "linux":
        names = []
        with suppress(OSError):  # not every file system has them
            names = os.listxattr(path)
            os.removexattr(descriptor, _ACL)  # it may have one from its folder
        for name in names:
            try:
                os.setxattr(descriptor, name, os.getxattr(path, name))
            except OSError:
                if name == _ACL:  # some of the others are for the system to set
                    raise
    os.fchmod(descriptor, mode)


def write_atomically(path: FilePath, data: bytes) -> None:
    with closing(Replacement(path)) as replacement:
        replacement.write(data)
        replacement.finish()
        replacement.commit()


def write_to(file: BinaryOutput, data: bytes) -> None:
    if hasattr(file, "encoding") and "b" not in str(getattr(file, "mode", "")):
        message = 'the file is open as text; open it with mode "wb"'
        raise XmlError(message, file=name_of(file))
    with explained("write", name_of(file)):
        # An unbuffered file may write only a part of the data.
        while isinstance(done := file.write(data), int) and 0 < done < len(data):
            data = data[done:]
