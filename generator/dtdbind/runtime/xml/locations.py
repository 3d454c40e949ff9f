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
# Windows contacts the host in \\host\share and in \??\UNC\host\share, with either slash.
_HOST = re.compile(r"[/\\](?:\?\?)?[/\\]")
_SLASH_BEFORE_DRIVE = re.compile(r"\A/(?=[a-zA-Z]:)")


def is_url(location: str) -> bool:
    return _SCHEME.match(location) is not None


def local_path(reference: str) -> str | None:
    """The path, maybe a relative one, in a reference. None if it is not on this machine."""
    from urllib.parse import unquote  # slow to import

    local = _FILE_SCHEME.sub("", reference)
    path = unquote(local, errors="surrogateescape").replace("\0", "%00")
    if (local == reference and is_url(reference)) or _HOST.match(path):
        return None
    return _SLASH_BEFORE_DRIVE.sub("", path) if os.name == "nt" else path


def names_url(reference: str) -> bool:
    """Whether a reference in a local file names something that is not a local file."""
    return local_path(reference) is None


def resolve(reference: str, base: str) -> str:
    """The location that a reference names, where the location `base` is in force."""
    if is_url(base) and not is_url(reference):
        # It is never fetched, so it need only be good enough for a message.
        return (base[: base.rfind("/") + 1] or base) + reference
    if (path := local_path(reference)) is None:
        return reference if is_url(reference) else f"file:{reference}"
    if not path:
        return base
    location = os.path.normpath(os.path.join(os.path.dirname(base), path))
    is_folder = os.path.basename(path) in ("", ".", "..")
    return os.path.join(location, "") if is_folder else location
