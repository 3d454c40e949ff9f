"""The files to export: which of them are new, changed or moved."""

from __future__ import annotations

import hashlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...runtime.base.errors import XmlError
from ...runtime.base.files import read_chunks
from ...workers.documents import is_compressed

XML_DIGEST = "xml:"
"""Starts a digest of decompressed content. Older releases hashed a file's own bytes."""

_HAS_CHANGE_TIME = sys.platform != "win32"  # there, st_ctime is the creation time


def stored_path(file: Path | str) -> str:
    """The real path, as `_file` has it. Parquet needs UTF-8, so other bytes are escaped."""
    return os.fsencode(os.path.realpath(file)).decode(errors="backslashreplace")


def is_missing(path: str) -> bool:
    """Whether a stored path surely names no file. One that we may not look at may exist."""
    unescaped = re.sub(
        r"\\x([89a-f][0-9a-f])", lambda m: chr(0xDC00 + int(m[1], 16)), path
    )
    for spelling in {path, unescaped}:
        try:
            os.stat(spelling)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            pass
        return False
    return True


def stamp_of(file: Path | str) -> str:
    """A file's "size mtime ctime", or "" if it cannot be reached."""
    try:
        status = os.stat(file)
    except OSError:
        return ""
    # Copying and unpacking can keep a file's mtime, but not its ctime.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def content_digest(*files: Path | str) -> str:
    """A digest of the files' decompressed content, or "" if one cannot be read.

    A pipe has none either, because it could not be read again for its rows.
    """
    if all(map(os.path.isfile, files)):
        with suppress(XmlError):
            digest = hashlib.sha256()
            for index, file in enumerate(files):
                digest.update(b"\0" if index else b"")
                for chunk in read_chunks(file):
                    digest.update(chunk)
            return XML_DIGEST + digest.hexdigest()
    return ""


class SourceRecord(NamedTuple):
    """What an export remembers of a source file. Format 1 has only the `stamp`."""

    stamp: str
    digest: str = ""
    """Of the file, followed by the files that it includes."""
    includes: str | None = None
    """The folder that was given as --includes."""
    included: Mapping[str, str] = {}
    """The stamp of each other file that was read from that folder."""
    stale: bool = False
    """Whether the file must be read again when it is next named, changed or not."""

    def is_current(self, file: Path, includes: str | None) -> bool:
        """Whether the rows that were exported with this record are still right."""
        return (
            not self.stale
            and (self.stamp, self.includes) == (stamp_of(file), includes)
            and all(stamp_of(path) == stamp for path, stamp in self.included.items())
            and (
                _HAS_CHANGE_TIME or content_digest(file, *self.included) == self.digest
            )
        )

    def completed(self, file: Path, read: Iterable[str], began: int) -> SourceRecord:
        """The record with all the files that were `read` for it, from the time `began`."""
        stamps = {p: stamp_of(p) for p in read if p != os.path.realpath(file)}
        at = 2 if _HAS_CHANGE_TIME else 1
        times = [int(stamp.split()[at]) for stamp in stamps.values() if stamp]
        return self._replace(
            digest=content_digest(file, *stamps),
            included=stamps,
            stale=max(times, default=0) > began,
        )


def _sizes_and_times(path: str, record: SourceRecord) -> str:
    """The name, size and mtime of a source and of each file that it includes."""
    files = [(path, record.stamp), *record.included.items()]
    return str([(os.path.basename(name), stamp.split()[:2]) for name, stamp in files])


def _identity(path: str, record: SourceRecord) -> str:
    """The best that a record has to recognise its source by. Older releases kept less."""
    if record.digest.startswith(XML_DIGEST):
        return record.digest
    if record.digest and not record.included:
        return record.digest if is_compressed(path) else XML_DIGEST + record.digest
    return _sizes_and_times(path, record)


class VanishedSources:
    """The exported sources that are no longer at their paths. Each can be taken once.

    A new file is one of them if its decompressed content, with that of the files that it
    includes, is the same.
    """

    def __init__(self, known: Mapping[str, SourceRecord]) -> None:
        self._known = known
        self._untaken: set[str] = set()
        self._paths_by_identity: dict[str, list[str]] = defaultdict(list)
        self._has_raw_digests = False  # of compressed bytes, by an older release
        for path in sorted(known, reverse=True):
            if (target := stored_path(path)) != path:
                # The old path is now a link, and is the same file as its target.
                self._paths_by_identity[target].append(path)
            elif not is_missing(path):
                continue
            self._untaken.add(path)
            identity = _identity(path, known[path])
            self._paths_by_identity[identity].append(path)
            # Only a digest without the prefix XML_DIGEST is all letters and digits.
            self._has_raw_digests |= identity.isalnum()

    def take(self, path: str, record: SourceRecord) -> str | None:
        """The old path of the file that is now at `path`, if it has moved."""
        if not self._untaken:
            return None
        identities = [record.digest, _sizes_and_times(path, record)]
        if self._has_raw_digests and record.digest and not record.included:
            with suppress(OSError), open(path, "rb") as file:
                identities.append(hashlib.file_digest(file, "sha256").hexdigest())
        if path in self._known and _identity(path, self._known[path]) in identities:
            identities = []  # it had this content already, so nothing has moved here
        for identity in [path, *identities]:
            candidates = self._paths_by_identity.get(identity, [])
            while candidates:
                if (old := candidates.pop()) in self._untaken:
                    self._untaken.remove(old)
                    return old
        return None
