"""Writing a document's files without losing what others have written to them meanwhile."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..base.errors import XmlError
from ..base.files import read_all, write_all
from ..xml.source import Source
from .draft import Draft
from .edits import applied


def is_same_file(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


class Ledger:
    """What each file held when the document last read or wrote it, by real path."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._known = {os.path.realpath(s.path): s.raw for s in sources if s.path}
        self.saved: dict[str, bytes] = {}
        """The text last written to each included file."""

    def write(
        self, draft: Draft, path: str, with_others: bool, overwrite: bool
    ) -> None:
        files = {path: draft.to_bytes(draft.source)}
        others = list(draft.edits)[1:] if with_others else []
        for source in others:
            if (data := draft.to_bytes(source)) != self._known.get(source.path):
                files[source.path] = data
        saved = {os.path.realpath(name): data for name, data in files.items()}
        for name in list(files):
            known = self._known.get(os.path.realpath(name))
            if known is None or not os.path.isfile(name):
                continue
            if (now := _content(name)) == files[name]:
                del files[name]
            elif now != known and not overwrite:
                message = (
                    "not saved: the file has changed since it was read;"
                    " load it again, or pass overwrite=True"
                )
                raise XmlError(message, file=name)
        write_all(files)
        self._known |= saved
        self.saved |= {s.path: applied(s.text, draft.edits[s]) for s in others}


def _content(path: str) -> bytes | None:
    try:
        return read_all(path)
    except XmlError:  # whatever it is now, it is not what was read
        return None
