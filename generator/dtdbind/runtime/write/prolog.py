"""The DOCTYPE, comments and processing instructions that stand before the root."""

from __future__ import annotations

import re

from ..base.errors import XmlError, quoted
from ..base.syntax import checked_name

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'

_PUBLIC_ID = re.compile(r"[-'()+,./:=?;!*#@$_% a-zA-Z0-9]*")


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


def new_prolog(root: str, system_id: str | None, public_id: str | None) -> bytes:
    named = external_id(system_id, public_id)
    return (
        DECLARATION + (named and f"<!DOCTYPE {checked_name(root)}{named}>\n")
    ).encode()
