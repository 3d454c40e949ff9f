"""The folder from which a document may include other files."""

from __future__ import annotations

import os
import re

from ..base.errors import XmlError, quoted
from ..base.files import FilePath, check_size, read_all
from .source import Source

_URL = re.compile(r"[a-zA-Z][-+.\w]+:|//|\\\\")


class NotThereError(XmlError):
    """A file that a document names may not or cannot be read. The message says why."""


def is_absolute(reference: str) -> bool:
    return os.path.isabs(reference) or _URL.match(reference) is not None


class Folder:
    """Reads each file once, so that a save sees the files as they were loaded."""

    def __init__(self, path: FilePath) -> None:
        self.path = os.path.realpath(path)
        if not os.path.isdir(self.path):
            raise XmlError(
                "includes must name a folder that exists", file=os.fspath(path)
            )
        self._name = os.fspath(path)
        self._size = 0
        self.files: dict[str, Source] = {}
        """By real path."""

    def read(self, reference: str, base: str, encoding: str | None = None) -> Source:
        """The file that a reference in the file `base` names. With `encoding`, it is plain text."""
        from urllib.parse import unquote  # slow to import

        if _URL.match(reference):
            raise NotThereError(
                f"{quoted(reference)} is a URL, and is never fetched; name a local file"
            )
        relative = unquote(reference).replace("\0", "%00")
        path = os.path.realpath(
            os.path.join(os.path.dirname(base) or self.path, relative)
        )
        if not os.path.join(path, "").startswith(os.path.join(self.path, "")):
            raise NotThereError(
                f"{quoted(reference)} is outside the folder {self._name}; name a wider one"
            )
        if path not in self.files:
            inner = os.path.relpath(path, self.path)
            name = os.path.normpath(os.path.join(self._name, inner))
            if not os.path.isfile(path):
                raise NotThereError(f"there is no file {name}; check the name")
            data = read_all(path, name)
            self._size += len(data)
            check_size(self._size, name, "the files that it includes count too")
            self.files[path] = Source(data, name, path, encoding)
        return self.files[path]
