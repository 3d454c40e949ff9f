"""`dtdbind drift`: how real files depart from a DTD, and an extension and settings to fit.

`survey` reads the files. `extension` changes the declarations to fit them, with
`content_models` for the content, and `proposals` writes value types as settings.

The first line of each output holds a hash of the rest. A file is replaced only while
that hash still matches, so one that was written or edited by hand is safe.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...errors import DtdbindError
from ...runtime.base.files import read_all
from .extension import banner, extension_text, revise
from .proposals import proposals, settings_text
from .survey import DtdFiles, Survey

_FINGERPRINT = re.compile(rb"Written by dtdbind drift \((\w+)\)")


class Results(NamedTuple):
    """`types_left_out` counts the types that cannot be set without an extension.

    `roots` is for `generate --root`. It is empty unless a file starts with an element
    that `generate` would not choose as a root.
    """

    extension: str
    settings: str
    types_left_out: int
    roots: list[str]


def results_of(dtd_files: DtdFiles, survey: Survey, *, extend: bool) -> Results:
    """Without `extend` there is no extension, and the settings suit the DTD as given."""
    schema, extension = dtd_files.schema, ""
    revision = revise(schema, survey)
    found = list(proposals(schema.elements, revision.elements, survey))
    if extend:
        body = extension_text(dtd_files, revision, survey.files)
        extension = f"{banner(_fingerprint_comment(body))}\n{body}"
        schema = replace(schema, elements=revision.elements)
    usable = [each for each in found if extend or each.is_declared]
    left_out = [
        each for each in found if not (extend or each.is_declared or each.drawback)
    ]
    body = settings_text(usable, survey.files)
    settings = f"# {_fingerprint_comment(body)}.\n{body}"
    roots = survey.roots & schema.elements.keys()
    are_usual = roots.issubset(schema.default_roots())
    return Results(
        extension, settings, len(left_out), [] if are_usual else sorted(roots)
    )


def _fingerprint(body: bytes) -> str:
    # A checkout may have changed the line ends.
    return hashlib.sha256(body.replace(b"\r\n", b"\n")).hexdigest()[:12]


def _fingerprint_comment(body: str) -> str:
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
