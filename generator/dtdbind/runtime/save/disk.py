"""Writing a document's files: all or none, and never over what others have written."""

from __future__ import annotations

import os
from contextlib import ExitStack, suppress
from hashlib import sha256

from ..base import files
from ..base.errors import XmlError
from ..xml.expanded_source import ExpandedSource
from ..xml.markup import applied
from .included_files import Inline
from .plan import SavePlan


def is_same_file(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


def inline_for(expanded: ExpandedSource | None, target: files.Output) -> Inline:
    """Included files change only with the file that they were included from."""
    if expanded is None or expanded.folder is None:
        return "none"
    if not isinstance(target, str | os.PathLike):
        return "edited"
    ours, theirs = expanded.source.path, files.path_of(target)
    if ours and is_same_file(ours, theirs):
        return "none"
    if os.path.realpath(theirs) in expanded.folder.files:
        message = "not saved: the document includes this file; choose another name"
        raise XmlError(message, file=os.fspath(target))
    folder = os.path.dirname(ours) or expanded.folder.path
    return "edited" if is_same_file(folder, os.path.dirname(theirs)) else "all"


class FileDigests:
    """What each file held when the document last read or wrote it.

    That is the digest of what was written, or else the bytes that were read, which the
    document keeps anyway.
    """

    def __init__(self, loaded: ExpandedSource | None) -> None:
        folder = loaded.folder if loaded else None
        self._by_real_path = dict(folder.files) if folder else {}
        # Real paths are slow to find, so each file is first kept by its absolute path.
        self._latest: dict[str, bytes] = {}
        if loaded and loaded.source.path and loaded.source.raw is not None:
            self._latest[loaded.source.path] = loaded.source.raw
        self.saved: dict[str, bytes] = {}
        """The text last written to each included file."""

    def _last_held(self, path: str) -> bytes | None:
        if not self._by_real_path and len(self._latest) == 1:
            ((only, held),) = self._latest.items()
            return held if _is_same_inode(only, path) else None
        for name in list(self._latest):
            self._by_real_path[os.path.realpath(name)] = self._latest.pop(name)
        return self._by_real_path.get(os.path.realpath(path))

    def write_into(self, plan: SavePlan, file: files.BinaryOutput) -> None:
        """Write the main file to an open file, which may be one of the document's own."""
        files.write_to(file, data := plan.to_bytes(plan.source))
        if self._last_held(name := files.name_of(file)) is not None:
            self._latest[files.path_of(name)] = sha256(data).digest()

    def write(
        self, plan: SavePlan, path: str, with_included: bool, overwrite: bool
    ) -> None:
        contents, saved, digests = {path: plan.to_bytes(plan.source)}, {}, {}
        for source in list(plan.edits)[1:] if with_included else ():
            saved[source.path] = applied(source.text, plan.edits[source])
            data = plan.to_bytes(source)
            if not _matches(self._last_held(source.path), data):
                contents[source.path] = data
        for name, data in list(contents.items()):
            digests[files.path_of(name)] = sha256(data).digest()
            held = self._last_held(name)
            if held is None or not os.path.isfile(name):
                continue
            if isinstance(files.link_target(name), int):  # nothing there is replaced
                continue
            if (now := _content(name)) == data:
                del contents[name]
            elif not (overwrite or _matches(held, now)):
                message = (
                    "not saved: the file has changed since it was read;"
                    " load it again, or pass overwrite=True"
                )
                raise XmlError(message, file=name)
        if len(contents) > 1:
            _replace_together(contents)
        elif contents:
            files.write_atomically(*contents.popitem())
        self._latest |= digests
        self.saved |= saved


def _matches(held: bytes | None, data: bytes | None) -> bool:
    return data is not None and (held == data or held == sha256(data).digest())


def _replace_together(contents: dict[str, bytes]) -> None:
    """Replace all of these files, or none.

    No system renames several files in one step. So each old file has a second name
    until the last is replaced: to undo a failure, and for the user after a kill.
    """
    # Files that grow go first, so that a kill leaves moved text in both files.
    names = sorted(contents, key=lambda name: _size(name) - len(contents[name]))
    with ExitStack() as cleanup:
        replacements = {}
        for name in names:
            new = replacements[name] = files.Replacement(name)
            cleanup.callback(new.close)
            new.write(contents[name])
            new.finish()
        backups, started = {}, []
        try:
            for name in filter(os.path.isfile, names):
                backups[name] = f"{os.path.realpath(name)}.{os.urandom(4).hex()}.bak"
                _back_up(name, backups[name])
            for name in names:
                started.append(name)
                replacements[name].commit()
        except BaseException as error:
            for name in started:
                try:
                    _restore(os.path.realpath(name), backups.get(name))
                except OSError:
                    kept = backups.pop(name, None)
                    error.add_note(f"{name} could not be put back from {kept}")
            raise
        finally:
            for backup in backups.values():
                with suppress(OSError):
                    os.unlink(backup)


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.exists(path) else 0


def _is_same_inode(first: str, second: str) -> bool:
    try:
        return os.path.samefile(first, second)
    except OSError:
        return False


def _back_up(path: str, backup: str) -> None:
    with files.explained("write", path):
        try:
            os.link(os.path.realpath(path), backup)
        except OSError:  # not every file system has hard links
            from shutil import copy2

            copy2(path, backup)


def _restore(path: str, backup: str | None) -> None:
    """Put a file back as it was. Without a backup, it did not exist."""
    if backup and not _is_same_inode(backup, path):
        os.replace(backup, path)
    elif not backup and os.path.isfile(path):
        os.unlink(path)


def _content(path: str) -> bytes | None:
    try:
        return files.read_all(path)
    except XmlError:  # whatever it is now, it is not what was read
        return None
