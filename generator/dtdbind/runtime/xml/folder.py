"""The folder from which a document may include other files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from copy import copy

from ..base.errors import XmlError, quoted
from ..base.files import FilePath, check_size, read_all
from .locations import is_url, resolve
from .source import Source


class NotReadError(XmlError):
    """What a reference names was not read. Whoever catches this adds the position."""


class MissingError(NotReadError):
    """It does not exist. XInclude then uses a fallback."""


class UrlError(MissingError):
    """It is at a URL."""


class Folder:
    """Reads each file once, so that a save sees the files as they were loaded."""

    def __init__(self, path: FilePath) -> None:
        self._name = os.fspath(path)
        self.path = os.path.realpath(path)
        if not os.path.isdir(self.path):
            raise XmlError("includes must name a folder that exists", file=self._name)
        self.files: dict[str, bytes] = {}
        """The content of each file that was read, by its real path."""
        self._sources: dict[tuple[str, str | None], Source] = {}
        self._size = 0

    def location_of(self, main: Source) -> str:
        """A document that was not read from a path counts as lying in the folder."""
        return main.path or os.path.join(self.path, "")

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

    def read_module(self, reference: str, base: str) -> tuple[Source, str] | str:
        """Like `read`, for a file of declarations. Gives the reason if it is not read."""
        try:
            return self.read(reference, base)
        except NotReadError as error:
            return error.message

    def _content(self, path: str, name: str) -> bytes:
        if not os.path.isfile(path) and not _is_forbidden(path):
            raise MissingError(f"there is no file {name}; check the name")
        data = read_all(path, name)
        self._size += len(data)
        check_size(self._size, name, "the files that it includes count too")
        return data


def _is_forbidden(path: str) -> bool:
    """Whether we may not even look if a file exists. Then it must not count as missing."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False
