"""The other files that a document names: resolving their URI references, and reading them.

A location is an absolute local path, or else a URL. A folder's ends in a separator.
Symbolic links are not resolved: a file's references are relative to the name by
which it was reached.
"""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable
from copy import copy

from ..base.errors import XmlError, quoted
from ..base.files import FilePath, check_size, read_all
from .source import Source

_SCHEME = re.compile(r"[a-zA-Z][-+.\w]+:")  # one letter would be a Windows drive
_FILE_SCHEME = re.compile(r"\Afile:(?://(?:localhost)?(?=/))?", re.IGNORECASE)
# Windows contacts the host in \\host\share and in \??\UNC\host\share, with either slash.
_HOST = re.compile(r"[/\\](?:\?\?)?[/\\]")
_SLASH_BEFORE_DRIVE = re.compile(r"\A/(?=[a-zA-Z]:)")


def is_url(location: str) -> bool:
    return _SCHEME.match(location) is not None


def local_path(reference: str) -> str | None:
    """The path, maybe a relative one, in a reference. None if it is not on this machine."""
    from urllib.parse import unquote  # slow to import

    local = _FILE_SCHEME.sub("", reference)
    path = unquote(local, errors="surrogateescape").replace("\0", "%00")
    if (local == reference and is_url(reference)) or _HOST.match(path):
        return None
    return _SLASH_BEFORE_DRIVE.sub("", path) if os.name == "nt" else path


def names_url(reference: str) -> bool:
    """Whether a reference in a local file names something that is not a local file."""
    return local_path(reference) is None


def resolve(reference: str, base: str) -> str:
    """The location that a reference names, where the location `base` is in force (RFC 3986)."""
    if is_url(base) and not is_url(reference):
        # It is never fetched, so it need only be good enough for a message.
        return (base[: base.rfind("/") + 1] or base) + reference
    if (path := local_path(reference)) is None:
        return reference if is_url(reference) else f"file:{reference}"
    if not path:
        return base
    location = os.path.normpath(os.path.join(os.path.dirname(base), path))
    is_folder = os.path.basename(path) in ("", ".", "..")
    return os.path.join(location, "") if is_folder else location


class NotReadError(XmlError):
    """What a reference names was not read. Whoever catches this adds the position."""


class MissingError(NotReadError):
    """It does not exist. XInclude then uses a fallback."""


class UrlError(MissingError):
    """It is at a URL."""


class Folder:
    """The folder from which a document may include other files.

    It reads each file once, so that a save sees the files as they were loaded.
    """

    def __init__(self, path: FilePath) -> None:
        self._name = os.fspath(path)
        self.path = os.path.realpath(path)
        if not os.path.isdir(self.path):
            raise XmlError("includes must name a folder that exists", file=self._name)
        self.files: dict[str, bytes] = {}
        """The content of each file that was read, by its real path."""
        self._sources: dict[tuple[str, str | None], Source] = {}
        self._size = 0

    def with_files(self, sources: Iterable[Source]) -> Folder:
        """A copy that gives these XML files instead of reading them from disk."""
        folder = copy(self)
        folder.files, folder._sources = dict(self.files), dict(self._sources)
        for source in sources:
            if source.path and source.raw is not None:
                path = os.path.realpath(source.path)
                folder.files[path], folder._sources[path, None] = source.raw, source
        return folder

    def read(
        self, reference: str, base: str, encoding: str | None = None
    ) -> tuple[Source, str]:
        """The file that a reference names, and its location. Plain text has an `encoding`."""
        location = resolve(reference, base)
        if is_url(location):
            raise UrlError(f"{location} is a URL, and is never fetched")
        path = os.path.realpath(location)
        if not os.path.join(path, "").startswith(os.path.join(self.path, "")):
            raise NotReadError(
                f"{quoted(reference)} is outside the folder {self._name}; name a wider one"
            )
        if (path, encoding) not in self._sources:
            inner = os.path.relpath(path, self.path)
            name = os.path.normpath(os.path.join(self._name, inner))
            if path not in self.files:
                self.files[path] = self._content(path, name)
            source = Source(self.files[path], name, path, encoding)
            self._sources[path, encoding] = source
        return self._sources[path, encoding], location

    def _content(self, path: str, name: str) -> bytes:
        try:
            may_exist = stat.S_ISREG(os.stat(path).st_mode)
        except OSError as error:
            may_exist = isinstance(error, PermissionError)  # reading then reports it
        if not may_exist:
            raise MissingError(f"there is no file {name}; check the name")
        data = read_all(path, name)
        self._size += len(data)
        check_size(self._size, name, "the files that it includes count too")
        return data
