"""Recognising an exported file under a new path, so that its rows are not doubled.

It is the same file only if its old path is gone and its decompressed content, with
that of the files that it includes, is the same.
"""

from __future__ import annotations

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

from .sources import (
    XML_DIGEST,
    SourceFile,
    SourceRecord,
    is_compressed,
    is_missing,
    stored_path,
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
    """The exported sources that are no longer at their paths. Each can be taken once."""

    def __init__(
        self, known: Mapping[str, SourceRecord], named: Iterable[SourceFile]
    ) -> None:
        self._known = known
        self._records: dict[str, SourceRecord] = {}
        self._paths_by_identity: dict[str, list[str]] = defaultdict(list)
        self._has_raw_digests = False  # of compressed bytes, by an older release
        absent = known.keys() - {source.path for source in named if source.stamp}
        for path in sorted(absent, reverse=True):
            if (target := stored_path(path)) != path:
                # The old path is now a link, and is the same file as its target.
                self._paths_by_identity[target].append(path)
            elif not is_missing(path):
                continue
            record = self._records[path] = known[path]
            identity = _identity(path, record)
            self._paths_by_identity[identity].append(path)
            self._has_raw_digests |= identity.isalnum()

    def _find(self, path: str, record: SourceRecord) -> str | None:
        """The old path of the file that is now at `path`."""
        identities = [record.digest, _sizes_and_times(path, record)]
        if self._has_raw_digests and record.digest and not record.included:
            with suppress(OSError), open(path, "rb") as file:
                identities.append(hashlib.file_digest(file, "sha256").hexdigest())
        if path in self._known and _identity(path, self._known[path]) in identities:
            identities = []  # it had this content already, so nothing has moved here
        for identity in [path, *identities]:
            candidates = self._paths_by_identity.get(identity, [])
            while candidates and candidates[-1] not in self._records:
                candidates.pop()
            if candidates:
                return candidates[-1]
        return None

    def take_same(self, exported: Mapping[str, SourceRecord]) -> set[str]:
        """For those of the newly exported files that have moved, their old paths."""
        old_paths = set()
        for path, record in exported.items():
            if self._records and (old := self._find(path, record)):
                old_paths.add(old)
                del self._records[old]
        return old_paths
