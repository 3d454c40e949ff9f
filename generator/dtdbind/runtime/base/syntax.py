"""XML 1.0's rules for characters and names, and the escaping that follows from them."""

from __future__ import annotations

import re
from functools import cache

from .errors import XmlError, quoted

SPACE = " \t\r\n"

# Productions [4] and [4a] of the fifth edition.
_NAME_START = (
    ":A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d"
    "\u2070-\u218f\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_NAME_REST = _NAME_START + "\\-.0-9\xb7\u0300-\u036f\u203f\u2040"

_ASCII_NAME = re.compile(r"[:A-Z_a-z][-.:\w]*", re.ASCII)
_ASCII_TOKEN = re.compile(r"[-.:\w]+", re.ASCII)
_FORBIDDEN = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_UNRESOLVED_NAME = f"\uffff([{_NAME_START}][{_NAME_REST}]*)\uffff"

# For text that expat has accepted, or will judge. Use them with re.DOTALL.
COMMENT = rb"<!--.*?-->|<\?.*?\?>"  # or a processing instruction
CDATA = rb"<!\[CDATA\[.*?\]\]>"
TAG = rb"""<(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>"""

UNRESOLVED = "\uffff"
"""Stands on each side of the name of an entity that nothing declares. XML cannot hold it."""

# The wide classes take milliseconds to compile, so they wait for the first text that needs them.
_compiled = cache(re.compile)


def is_name(text: str) -> bool:
    pattern = (
        _ASCII_NAME if text.isascii() else _compiled(f"[{_NAME_START}][{_NAME_REST}]*")
    )
    return pattern.fullmatch(text) is not None


def is_token(text: str) -> bool:
    pattern = _ASCII_TOKEN if text.isascii() else _compiled(f"[{_NAME_REST}]+")
    return pattern.fullmatch(text) is not None


def checked_name(name: str) -> str:
    if not is_name(name):
        raise XmlError(f"{quoted(name)} is not a legal XML name; rename it")
    return name


def tokens(text: str) -> list[str]:
    """The tokens of an attribute value. Only a space separates them (section 3.3.3)."""
    return [*filter(None, text.split(" "))]


def collapse(text: str) -> str:
    """Normalise the value of an attribute that is not CDATA."""
    return " ".join(tokens(text)) if " " in text else text


def unresolved_names(text: str) -> list[str]:
    return _compiled(_UNRESOLVED_NAME).findall(text) if UNRESOLVED in text else []


def prefix_of(name: str) -> str:
    return name.partition(":")[0] if ":" in name else ""


def escape_text(text: str) -> str:
    if "&" in text:
        text = text.replace("&", "&amp;")
    if "<" in text:
        text = text.replace("<", "&lt;")
    if ">" in text:
        text = text.replace(">", "&gt;")
    if text.isprintable():
        return text
    if UNRESOLVED in text:
        text = _compiled(_UNRESOLVED_NAME).sub(r"&\1;", text)
    if found := _compiled(_FORBIDDEN).search(text):
        raise XmlError(
            f"XML cannot hold the character U+{ord(found[0]):04X} in {quoted(text)}; remove it"
        )
    return text.replace("\r", "&#13;")


def escape_attribute(text: str) -> str:
    """Text for between double quotes, which reads back with its tabs and line ends."""
    text = escape_text(text)
    if '"' in text:
        text = text.replace('"', "&quot;")
    if "\n" in text or "\t" in text:
        text = text.replace("\n", "&#10;").replace("\t", "&#9;")
    return text


def attribute_markup(name: str, text: str, quote: str = '"') -> str:
    """An attribute as it stands in a tag, with the space before it."""
    return f" {checked_name(name)}={quote}{escape_between(text, quote)}{quote}"


def escape_between(text: str, quote: str) -> str:
    escaped = escape_attribute(str(text))
    if quote == '"':
        return escaped
    return escaped.replace("&quot;", '"').replace("'", "&apos;")
