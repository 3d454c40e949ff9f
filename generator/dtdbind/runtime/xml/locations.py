"""Resolving the URI references by which a document names other files (RFC 3986).

A location is an absolute local path, or else a URL. A folder's ends in a separator.
Symbolic links are not resolved: a file's references are relative to the name by
which it was reached.
"""

from __future__ import annotations

import os
import re

_SCHEME = re.compile(r"[a-zA-Z][-+.\w]+:")  # one letter would be a Windows drive
_FILE_SCHEME = re.compile(r"\Afile:(?://(?:localhost)?(?=/))?", re.IGNORECASE)
_HOST = re.compile(r"[/\\]{2}")
_SLASH_BEFORE_DRIVE = re.compile(r"\A/(?=[a-zA-Z]:)")


def is_url(location: str) -> bool:
    return _SCHEME.match(location) is not None


def names_url(reference: str) -> bool:
    """Whether a reference in a local file names something that is not a local file."""
    return is_url(resolve(reference, os.sep))


def resolve(reference: str, base: str) -> str:
    """The location that a reference names, where the location `base` is in force."""
    from urllib.parse import unquote  # slow to import

    local = _FILE_SCHEME.sub("", reference)
    if local == reference and is_url(reference):
        return reference
    if local == reference and is_url(base):
        # It is never fetched, so it need only be good enough for a message.
        return (base[: base.rfind("/") + 1] or base) + reference
    path = unquote(local, errors="surrogateescape").replace("\0", "%00")
    if _HOST.match(path):
        return f"file:{local}"
    if not path:
        return base
    if os.name == "nt":
        path = _SLASH_BEFORE_DRIVE.sub("", path)
    location = os.path.normpath(os.path.join(os.path.dirname(base), path))
    is_folder = os.path.basename(path) in ("", ".", "..")
    return os.path.join(location, "") if is_folder else location
