"""Writing a document's files without losing what others have written to them meanwhile."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..base.errors import XmlError
from ..base.files import BinaryOutput, name_of, read_all, write_all, write_to
from ..xml.source import Source
from .edits import applied
from .plan import SavePlan


def is_same_file(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


class FileDigests:
    """A digest of what each file held when the document last read or wrote it, by real path."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._known = {
            os.path.realpath(s.path): _digest(s.raw) for s in sources if s.path
        }
        self.saved: dict[str, bytes] = {}
        """The text last written to each included file."""

    def write_into(self, draft: SavePlan, file: BinaryOutput) -> None:
        """An open file may be one that is known, and then this save is no stranger's."""
        write_to(file, data := draft.to_bytes(draft.source))
        if (path := os.path.realpath(name_of(file))) in self._known:
            self._known[path] = _digest(data)

    def write(
        self, draft: SavePlan, path: str, with_others: bool, overwrite: bool
    ) -> None:
        files = {path: draft.to_bytes(draft.source)}
        others = list(draft.edits)[1:] if with_others else []
        for source in others:
            if _digest(data := draft.to_bytes(source)) != self._known.get(source.path):
                files[source.path] = data
        saved = {os.path.realpath(name): _digest(data) for name, data in files.items()}
        for name in list(files):
            known = self._known.get(os.path.realpath(name))
            if known is None or not os.path.isfile(name):
                continue
            if (now := _content(name)) == files[name]:
                del files[name]
            elif _digest(now) != known and not overwrite:
                message = (
                    "not saved: the file has changed since it was read;"
                    " load it again, or pass overwrite=True"
                )
                raise XmlError(message, file=name)
        write_all(files)
        self._known |= saved
        self.saved |= {s.path: applied(s.text, draft.edits[s]) for s in others}


def _digest(data: bytes | None) -> bytes | None:
    from hashlib import sha256  # slow to import

    return None if data is None else sha256(data).digest()


def _content(path: str) -> bytes | None:
    try:
        return read_all(path)
    except XmlError:  # whatever it is now, it is not what was read
        return None
