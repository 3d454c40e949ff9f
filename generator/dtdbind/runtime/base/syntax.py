"""XML 1.0's rules for characters and names, and the escaping that follows from them."""

from __future__ import annotations

import re

from .errors import XmlError, quoted
from .memo import Memo

SPACE = " \t\r\n"

# Productions [4] and [4a] of the fifth edition.
_NAME_START = (
    ":A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d"
    "\u2070-\u218f\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_NAME_REST = _NAME_START + "\\-.0-9\xb7\u0300-\u036f\u203f\u2040"

_NAME = f"[{_NAME_START}][{_NAME_REST}]*"
_TOKEN = f"[{_NAME_REST}]+"
# The patterns above take milliseconds to compile. For ASCII text these do the same.
_ASCII_NAME = r"(?a)[:A-Z_a-z][-.:\w]*"
_ASCII_TOKEN = r"(?a)[-.:\w]+"
_FORBIDDEN = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_UNRESOLVED_NAME = f"\uffff({_NAME})\uffff"

# These find markup but do not check it, which is expat's job. Use them with re.DOTALL.
COMMENT = rb"<!--.*?-->|<\?.*?\?>"  # or a processing instruction
CDATA = rb"<!\[CDATA\[.*?\]\]>"
XML_DECLARATION = rb"\A(?:\xef\xbb\xbf)?(?:<\?xml\s.*?\?>)?"  # and BOM, both optional
TAG = rb"""<(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>"""

UNRESOLVED = "\uffff"
"""In parsed text, a reference to an undeclared entity is its name between two of these.

XML forbids this character, so it cannot have come from the document.
"""

compiled_pattern: Memo[str, re.Pattern[str]] = Memo(re.compile)
"""`compiled_pattern[text]` compiles a pattern on first use, which keeps imports fast."""


def is_name(text: str) -> bool:
    pattern = compiled_pattern[_ASCII_NAME if text.isascii() else _NAME]
    return pattern.fullmatch(text) is not None


def is_token(text: str) -> bool:
    """Whether a text is an Nmtoken: like a name, but any name character may come first."""
    pattern = compiled_pattern[_ASCII_TOKEN if text.isascii() else _TOKEN]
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
    """The names of the undeclared entities that a parsed text refers to."""
    return (
        compiled_pattern[_UNRESOLVED_NAME].findall(text) if UNRESOLVED in text else []
    )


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
        text = compiled_pattern[_UNRESOLVED_NAME].sub(r"&\1;", text)
    if found := compiled_pattern[_FORBIDDEN].search(text):
        raise XmlError(
            f"XML cannot hold the character U+{ord(found[0]):04X} in {quoted(text)}; remove it"
        )
    return text.replace("\r", "&#13;")


def escape_attribute(text: str) -> str:
    """Escape a value for double quotes. A parser would turn bare tabs and line ends to spaces."""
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
    """Escape an attribute value for the given quote character."""
    escaped = escape_attribute(str(text))
    if quote == '"':
        return escaped
    return escaped.replace("&quot;", '"').replace("'", "&apos;")
