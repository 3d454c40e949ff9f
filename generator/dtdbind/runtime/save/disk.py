"""Writing a document's files: all or none, and never over what others have written."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from hashlib import sha256

from ..base.errors import XmlError
from ..base.files import (
    BinaryOutput,
    Output,
    Replacement,
    descriptor_named,
    explained,
    name_of,
    path_of,
    read_all,
    write_atomically,
    write_to,
)
from ..xml.expanded_source import ExpandedSource
from ..xml.markup import applied
from .included_files import Inline
from .plan import SavePlan


def is_same_file(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


def inline_for(expanded: ExpandedSource | None, target: Output) -> Inline:
    """Included files change only with the file that they were included from."""
    if expanded is None or expanded.folder is None:
        return "none"
    if not isinstance(target, str | os.PathLike):
        return "edited"
    ours, theirs = expanded.source.path, path_of(target)
    if ours and is_same_file(ours, theirs):
        return "none"
    if os.path.realpath(theirs) in expanded.folder.files:
        message = "not saved: the document includes this file; choose another name"
        raise XmlError(message, file=os.fspath(target))
    folder = os.path.dirname(ours) or expanded.folder.path
    return "edited" if is_same_file(folder, os.path.dirname(theirs)) else "all"


class FileDigests:
    """What each file held when the document last read or wrote it, by its real path."""

    def __init__(self, loaded: ExpandedSource | None) -> None:
        # The document keeps the bytes that it read anyway, so those need no digest.
        self._read = dict(loaded.folder.files) if loaded and loaded.folder else {}
        if loaded and loaded.source.path and loaded.source.raw is not None:
            self._read[os.path.realpath(loaded.source.path)] = loaded.source.raw
        self._written: dict[str, bytes] = {}
        self.saved: dict[str, bytes] = {}
        """The text last written to each included file."""

    def _knows(self, path: str) -> bool:
        return path in self._read or path in self._written

    def _last_held(self, path: str, data: bytes | None) -> bool:
        if data is not None and path in self._written:
            return _digest(data) == self._written[path]
        return data is not None and data == self._read.get(path)

    def write_into(self, plan: SavePlan, file: BinaryOutput) -> None:
        """Write the main file to an open file, which may be one of the document's own."""
        write_to(file, data := plan.to_bytes(plan.source))
        if self._knows(path := os.path.realpath(name_of(file))):
            self._written[path] = _digest(data)

    def write(
        self, plan: SavePlan, path: str, with_included: bool, overwrite: bool
    ) -> None:
        files = {path: plan.to_bytes(plan.source)}
        included = list(plan.edits)[1:] if with_included else []
        for source in included:
            if not self._last_held(source.path, data := plan.to_bytes(source)):
                files[source.path] = data
        digests = {}
        for name, data in list(files.items()):
            digests[real_path := os.path.realpath(name)] = _digest(data)
            if not (self._knows(real_path) and os.path.isfile(name)):
                continue
            if descriptor_named(name) is not None:  # nothing there is replaced
                continue
            if (now := _content(name)) == data:
                del files[name]
            elif not (overwrite or self._last_held(real_path, now)):
                message = (
                    "not saved: the file has changed since it was read;"
                    " load it again, or pass overwrite=True"
                )
                raise XmlError(message, file=name)
        if len(files) > 1:
            _replace_together(files)
        elif files:
            write_atomically(*files.popitem())
        self._written |= digests
        self.saved |= {s.path: applied(s.text, plan.edits[s]) for s in included}


def _replace_together(files: Mapping[str, bytes]) -> None:
    """Replace all of these files, or none.

    No system renames several files in one step. So each old file has a second name
    until the last is replaced: to undo a failure, and for the user after a kill.
    """
    with ExitStack() as cleanup:
        replacements, backups = {}, {}
        for name, data in files.items():
            replacement = replacements[name] = Replacement(name)
            cleanup.callback(replacement.close)
            replacement.write(data)
            replacement.finish()
        started: list[str] = []
        try:
            for name in filter(os.path.isfile, files):
                backups[name] = f"{os.path.realpath(name)}.{os.urandom(4).hex()}.bak"
                _back_up(name, backups[name])
            # Files that grow go first, so that a kill leaves moved text in both files.
            for name in sorted(files, key=lambda name: _size(name) - len(files[name])):
                started.append(name)
                replacements[name].commit()
        except BaseException as error:
            for name in started:
                backup = backups.pop(name, None)
                try:
                    _restore(os.path.realpath(name), backup)
                except OSError:
                    error.add_note(f"{name} could not be put back from {backup}")
            raise
        finally:
            for backup in backups.values():
                with suppress(OSError):
                    os.unlink(backup)


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.exists(path) else 0


def _back_up(path: str, backup: str) -> None:
    with explained("write", path):
        try:
            os.link(os.path.realpath(path), backup)
        except OSError:  # not every file system has hard links
            from shutil import copy2

            copy2(path, backup)


def _restore(path: str, backup: str | None) -> None:
    """Put a file back as it was. Without a backup, it did not exist."""
    if backup and os.path.samefile(backup, path):
        os.unlink(backup)
    elif backup:
        os.replace(backup, path)
    elif os.path.isfile(path):
        os.unlink(path)


def _digest(data: bytes) -> bytes:
    return sha256(data).digest()


def _content(path: str) -> bytes | None:
    try:
        return read_all(path)
    except XmlError:  # whatever it is now, it is not what was read
        return None
