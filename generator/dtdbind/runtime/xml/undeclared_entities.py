"""References to entities that have no text: undeclared ones, and those at a URL.

A document with these can be well-formed, but expat would stop at one, or drop it in
silence. So before parsing, "&name;" is replaced by a *placeholder* with as many characters:
the name between two Unicode noncharacters. Afterwards those become `UNRESOLVED`.
"""

from __future__ import annotations

import re
from collections.abc import Set

from ..base.syntax import UNRESOLVED, is_name
from .entities import as_written, replace_references

_OPEN, _CLOSE = "\ufdee", "\ufdef"
_PLACEHOLDER = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]+){_CLOSE}")


def with_placeholders(markup: bytes, in_text: Set[str], in_tags: Set[str]) -> bytes:
    """Replace the references to the entities `in_text`, and within tags to those `in_tags`."""

    def spell(name: str, in_tag: bool) -> bytes | None:
        is_wanted = name in (in_tags if in_tag else in_text) and is_name(name)
        return f"{_OPEN}{name}{_CLOSE}".encode() if is_wanted else None

    return replace_references(markup, spell) if in_text else markup


def first(markup: bytes, names: Set[str]) -> tuple[int, str] | None:
    """The offset and name of the first reference to one of these entities."""
    if not names:
        return None
    text = with_placeholders(markup.replace(_OPEN.encode(), b"..."), names, names)
    before, _, after = text.partition(_OPEN.encode())
    return (
        (len(before), after.partition(_CLOSE.encode())[0].decode()) if after else None
    )


def has_placeholders(markup: bytes) -> bool:
    return _OPEN.encode() in markup


def in_text(text: str) -> tuple[str, list[str]]:
    """Parsed text with `UNRESOLVED` around the name in each placeholder, and those names."""
    if _OPEN not in text:
        return text, []
    pieces = _PLACEHOLDER.split(text)
    pieces[1::2] = names = [as_written(name) for name in pieces[1::2]]
    return UNRESOLVED.join(pieces), names
