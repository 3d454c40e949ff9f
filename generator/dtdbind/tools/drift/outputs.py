"""Writes the extension and the settings without overwriting anyone's work.

The first line of each output holds a hash of the rest. A file is replaced only while
that hash still matches, so one that was written or edited by hand is safe.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...errors import DtdbindError
from ...runtime.base.files import read_all

_FINGERPRINT = re.compile(rb"Written by dtdbind drift \((\w+)\)")


def _fingerprint(body: bytes) -> str:
    # A checkout may have changed the line ends.
    return hashlib.sha256(body.replace(b"\r\n", b"\n")).hexdigest()[:12]


def fingerprint_comment(body: str) -> str:
    """The text of the comment that goes on the line above `body`."""
    written = f"Written by dtdbind drift ({_fingerprint(body.encode())})"
    return f"{written}, which never replaces it once edited"


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return True
    data = read_all(path)
    first, _, body = data.partition(b"\n")
    found = _FINGERPRINT.search(first)
    return not data or (found is not None and found[1].decode() == _fingerprint(body))


def check_outputs(outputs: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Fail unless each output can be written with nothing lost."""
    taken = {os.path.realpath(path): "an input" for path in inputs} if outputs else {}
    for path in outputs:
        real = os.path.realpath(path)
        if real in taken:
            raise DtdbindError(f"this is also {taken[real]}; name another file", path)
        taken[real] = "the other output"
        if path.is_dir():
            raise DtdbindError("this is a folder; name a file", path)
        if not _is_replaceable(path):
            message = "this file was written or edited by hand, so it is not replaced"
            raise DtdbindError(f"{message}; name another file, or delete it", path)
