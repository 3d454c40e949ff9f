"""The DOCTYPE, comments and processing instructions that stand before the root."""

from __future__ import annotations

import codecs
import re

from ..base.errors import XmlError, quoted
from ..base.syntax import checked_name

_PUBLIC_ID = re.compile(r"[-'()+,./:=?;!*#@$_% a-zA-Z0-9]*")
_ENCODING_NAME = re.compile(r"[A-Za-z][-.\w]*", re.ASCII)
_ONLY_IN_PYTHON = re.compile(r"idna|punycode|mbcs|oem|utf-7|.*(-sig|escape)")
# How Python's names of the usual encodings start, and how other parsers know them.
_LABELS = {
    "utf": "UTF",
    "iso8859": "ISO-8859",
    "cp125": "windows-125",
    "ascii": "US-ASCII",
}


def encoding_label(encoding: str) -> str:
    """The name of an encoding for the XML declaration: `latin-1` is `ISO-8859-1`."""
    try:
        name = codecs.lookup(encoding).name
        "<".encode(
            encoding
        )  # refuses codecs such as `hex`, which are no text encodings
    except (LookupError, UnicodeError):
        name = ""
    if not (name and _ENCODING_NAME.fullmatch(encoding)) or _ONLY_IN_PYTHON.fullmatch(
        name
    ):
        raise XmlError(f"{quoted(encoding)} cannot be a document's encoding; use UTF-8")
    for start, label in _LABELS.items():
        if name.startswith(start):
            return label + name[len(start) :].replace("-le", "LE").replace("-be", "BE")
    return encoding


def external_id(system_id: str | None, public_id: str | None) -> str:
    """What names the DTD in a DOCTYPE, with the space before it."""
    if system_id is None:
        if public_id is not None:
            raise XmlError("a public_id needs a system_id beside it")
        return ""
    quote = "'" if '"' in system_id else '"'
    if quote in system_id or not system_id.isprintable():
        raise XmlError(f"{quoted(system_id)} cannot be a system_id; percent-encode it")
    if public_id is not None and not _PUBLIC_ID.fullmatch(public_id):
        raise XmlError(f"{quoted(public_id)} cannot be a public_id; use plain ASCII")
    keyword = "SYSTEM" if public_id is None else f'PUBLIC "{public_id}"'
    return f" {keyword} {quote}{system_id}{quote}"


def new_prolog(
    root: str, system_id: str | None, public_id: str | None, label: str = "UTF-8"
) -> bytes:
    """The XML declaration and DOCTYPE. They are in UTF-8, whichever encoding they name."""
    named = external_id(system_id, public_id)
    doctype = named and f"<!DOCTYPE {checked_name(root)}{named}>\n"
    return f'<?xml version="1.0" encoding="{label}"?>\n{doctype}'.encode()
