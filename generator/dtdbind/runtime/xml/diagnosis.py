"""Turning expat's terse errors into messages that give the cause and say what to do."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping, Sequence
from pyexpat import ErrorString, errors

from ..base.errors import alternatives, did_you_mean, quoted
from ..base.syntax import TAG
from ..grammar.declarations import Grammar
from .entities import ENTITY_REFERENCE

TAG_MISMATCH = errors.codes[errors.XML_ERROR_TAG_MISMATCH]

_CUT_SHORT = "the file ends too early, as if cut short; get a complete copy"
SECOND_ROOT = (
    "something follows the root element; a document has one root, so remove the rest"
    " or split the file"
)
NOT_INCLUDED = (
    "no other file is read unless you name its folder with includes= (--includes)"
)

_TOKEN = rb"""&[^;]*;|"[^"]*"|'[^']*'|""" + TAG
_NEXT_DOCUMENT = rb"\xef\xbb\xbf<|<\?xml\s|<!DOCTYPE"
_COMPRESSED = {
    b"\x1f\x8b": ("gzip", ".gz"),
    b"BZh": ("bz2", ".bz2"),
    b"\xfd7zXZ": ("lzma", ".xz"),
}
_MESSAGES = {
    errors.XML_ERROR_NO_ELEMENTS: _CUT_SHORT,
    errors.XML_ERROR_UNCLOSED_TOKEN: _CUT_SHORT,
    errors.XML_ERROR_PARTIAL_CHAR: _CUT_SHORT,
    errors.XML_ERROR_UNCLOSED_CDATA_SECTION: "a CDATA section is never closed; end it with ]]>",
    errors.XML_ERROR_TAG_MISMATCH: "mismatched tag; close each element, innermost first",
    errors.XML_ERROR_DUPLICATE_ATTRIBUTE: "duplicate attribute; keep one of the two",
    errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: (
        f"{SECOND_ROOT} (stream() reads roots end to end if none has an XML declaration)"
    ),
    errors.XML_ERROR_MISPLACED_XML_PI: (
        "the XML declaration must be at the very start; remove the text or blank lines before it"
    ),
    errors.XML_ERROR_BAD_CHAR_REF: "reference to a character that XML forbids; remove it",
    errors.XML_ERROR_RECURSIVE_ENTITY_REF: "an entity refers to itself; break the cycle",
    errors.XML_ERROR_AMPLIFICATION_LIMIT_BREACH: (
        "entities expand past the limit on their growth; write the text out in their place"
    ),
}


def not_xml(head: bytes) -> str | None:
    """Why a file with these first bytes cannot be XML, if it cannot."""
    if head[257:262] == b"ustar":
        return "this is a tar archive, not XML; unpack it"
    head = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not head:
        return "the file is empty; expected an XML document"
    if head.startswith(b"<"):
        return None
    if head.startswith(b"PK\x03\x04"):
        return "this is a zip archive, not XML; unpack it, or pass ZipFile(path).open(member)"
    for signature, (module, ending) in _COMPRESSED.items():
        if head.startswith(signature):
            return (
                f"this is {module} data, not XML; it is unpacked if you pass a path that"
                f" ends in {ending}, or {module}.open(file)"
            )
    if head.startswith((b"{", b"[")):
        return "this looks like JSON, not XML; check that it is the right file"
    if b"<?xml" in head:
        return _MESSAGES[errors.XML_ERROR_MISPLACED_XML_PI]
    return (
        'this is not XML: it does not start with "<"; check that it is the right file'
    )


def explain(
    code: int,
    before: bytes,
    after: bytes,
    entities: Container[str] = (),
    external: Mapping[str, str] | None = None,
) -> str:
    """The cause of an error, given the bytes on each side of it and the entities in force."""
    reason = ErrorString(code)
    if reason in (
        errors.XML_ERROR_UNDEFINED_ENTITY,
        errors.XML_ERROR_ATTRIBUTE_EXTERNAL_ENTITY_REF,
    ):
        return _bad_entity(after, entities, external or {})
    if re.match(_NEXT_DOCUMENT, after) and (
        reason == errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT or after[0] != ord("<")
    ):
        return "another document starts here; stream() reads several, or split the file"
    if reason == errors.XML_ERROR_INVALID_TOKEN:
        return _invalid_token(before, after)
    return _MESSAGES.get(reason, f"not well-formed: {reason}; correct the markup here")


def wrong_root(
    grammar: Grammar, written: str, roots: Sequence[str], advice: str
) -> str:
    """The message for a root that is none of `roots`. `advice` is for one that is declared."""
    expected = alternatives([f"<{root}>" for root in roots])
    name = grammar.element_name(written)
    if name not in grammar.elements:
        near = did_you_mean(name, roots).removeprefix("; ")
        advice = near or "check that the file is of this format"
    elif roots is grammar.roots:
        advice += ", or " if advice else "to allow it, "
        advice += f"generate them with --root {name}"
    message = f"the root is <{written}>, but these bindings read {expected}"
    return f"{message}; {advice}" if advice else message


def mismatched_tag(name: str, line: int) -> str:
    """The message for an end tag that is not that of the innermost open element."""
    return f"mismatched tag; expected </{name}>, to close the <{name}> on line {line}"


def unknown_entity(name: str) -> str:
    return f"unknown entity &{name}; - declare it, or write the character itself"


def _bad_entity(
    after: bytes, entities: Container[str], external: Mapping[str, str]
) -> str:
    """Find the entity at fault. expat points at it, or at the tag or literal that has it."""
    token = re.match(_TOKEN, after)
    found = ENTITY_REFERENCE.findall(token[0] if token else after)
    names = [name.decode(errors="replace") for name in found]
    name = next((name for name in names if name not in entities), None)
    if name is None:
        outer = f"&{names[0]};" if names else "this"
        return (
            f"{outer} refers to an unknown or external entity; declare its text,"
            " or pass includes= to read other files"
        )
    if name not in external:
        return unknown_entity(name)
    if not after.startswith(b"&"):
        return f"the external entity &{name}; is refused in an attribute; paste its text in"
    return f"the external entity &{name}; ({external[name]}) is refused: {NOT_INCLUDED}"


def _invalid_token(before: bytes, after: bytes) -> str:
    found = after[:4].decode(errors="replace")[:1]
    if found == "\ufffd":
        return (
            f"the byte 0x{after[0]:02X} is not valid UTF-8; save the file as UTF-8, or name its"
            ' encoding, as in <?xml version="1.0" encoding="ISO-8859-1"?>'
        )
    if re.search(rb"&[^\s;<>&\"']*\Z", before):
        return 'a bare "&" is not allowed; write &amp; in its place'
    if found == "<" or before.endswith(b"<"):
        return 'not well-formed: a bare "<" or an unclosed tag or quote; write &lt; for a "<"'
    if before.endswith(b"--"):
        return 'a comment cannot hold "--"; put a space between the hyphens'
    if found and (found < " " or found in "\ufffe\uffff") and found not in "\t\r\n":
        return f"XML forbids the character U+{ord(found):04X}; remove it"
    return f"not well-formed: unexpected {quoted(found)}; correct the markup here"
