"""Applying a save's edits in the file's own encoding."""

from __future__ import annotations

import codecs
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from ..base.errors import XmlError, quoted
from ..base.syntax import CDATA, COMMENT
from ..xml.markup import TOKEN, Edit, applied
from ..xml.source import Source

_CDATA_COMMENT_OR_TEXT = re.compile(
    f"({CDATA.decode()})|({COMMENT.decode()})|[^<]+", re.DOTALL
)
_REFERENCE_IN_A_NAME = re.compile(
    rb"""%b|%b|(<(?:[^"'>&]++|"[^"]*+"|'[^']*+')*+&#|&[^\s;&#]*&#)"""
    % (COMMENT, CDATA),
    re.DOTALL,
)

# iconv reads the bytes that Python writes for these characters as other characters.
_AMBIGUOUS = {
    "shift_jis": "\\~",
    "cp932": "\u2225\uff0d\uff5e\uffe0\uffe1\uffe2",
    "johab": "\\",
    "gb18030": "\u1e3f",
    "big5": "\u02cd\u2574\uffe3",
    "big5hkscs": "\u02cd\u2574\uffe3",
    "mac-roman": "\u03a9\u20ac",
}


def encoded(source: Source, edits: list[Edit]) -> bytes:
    """A file's new bytes. The edits refer to its text in UTF-8."""
    codec, raw = source.codec, source.raw
    if raw is not None and not edits:
        return raw
    if codec == "utf-8":
        return applied(source.text, edits)
    if raw is None or codec.startswith(("utf-16", "utf-32")):
        return encodable(applied(source.text, edits), source).decode().encode(codec)
    edits = [part for edit in edits for part in _narrowed(source.text, edit)]
    escaped = [
        edit._replace(text=_with_references(edit.text, source)) for edit in edits
    ]
    result = applied(source.text, escaped)
    if escaped != edits:
        _check_names(result, source)
    text = result.decode()
    # Some codecs, such as cp932, have two spellings of a character and write only one.
    if source.text.decode().encode(codec, "replace") != raw:
        spliced = applied(raw, _in_encoding(escaped, raw, codec))
        if spliced.decode(codec, "replace") == text:
            return spliced
    return text.encode(codec)


def encodable(markup: bytes, source: Source) -> bytes:
    """Whole tags and text, still in UTF-8, with a reference for what the file's encoding lacks."""
    if source.codec.startswith("utf"):
        return markup
    if (escaped := _with_references(markup, source)) != markup:
        _check_names(escaped, source)
    return escaped


def _check_names(markup: bytes, source: Source) -> None:
    if any(found[1] for found in _REFERENCE_IN_A_NAME.finditer(markup)):
        message = f"a name has a character that {source.codec} lacks; use UTF-8"
        raise XmlError(message, file=source.name)


def _narrowed(text: bytes, edit: Edit) -> Iterator[Edit]:
    """An edit as smaller ones, which leave alone each tag and line of text that they can.

    An old encoding may spell a character in several ways, and what stays must keep its bytes.
    """
    old = [*TOKEN.findall(text, edit.start, edit.end), b""]
    starts, uses = [*accumulate(map(len, old), initial=edit.start)], Counter(old)
    unique = {token: index for index, token in enumerate(old) if uses[token] == 1}
    at = 0
    new: list[bytes] = []
    for token in [*TOKEN.findall(edit.text), b""]:
        index = at if old[at] == token else unique.get(token, -1)
        if index < at:
            new.append(token)
            continue
        if new or index > at:
            yield Edit(starts[at], starts[index], b"".join(new))
        at, new = index + 1, []


def literally(text: bytes, source: Source) -> bytes:
    """Encode markup in which a character reference would not work, such as a comment."""
    try:
        return text.decode().encode(source.codec)
    except UnicodeEncodeError as error:
        lacking, markup = error.object[error.start], quoted(error.object)
        message = f"{source.codec} lacks {lacking!r} in {markup}; convert the file"
        raise XmlError(message, file=source.name) from None


def _is_ambiguous(character: str, codec: str) -> bool:
    """Whether other parsers might not read back what Python's codec writes."""
    spelt, category = character.encode(codec), unicodedata.category(character)
    return (
        character in _AMBIGUOUS.get(codec, "")
        or (category in ("Cc", "Co") and not character.isascii())
        or (codec == "euc_kr" and len(spelt) > 2)  # made up of several letters
        or (codec == "cp950" and b"\xc6\xa1" <= spelt < b"\xc9")
        # joined to the letter before
        or (codec in ("cp1255", "cp1258") and category == "Mn")
    )


def _with_references(markup: bytes, source: Source) -> bytes:
    """Markup with a character reference for each character that is not safe in the codec."""
    text, codec = markup.decode(), source.codec
    lacking = {
        c for c in set(text) if c.encode(codec, "ignore").decode(codec, "ignore") != c
    }
    unsafe = lacking | {c for c in set(text) - lacking if _is_ambiguous(c, codec)}
    if not unsafe:
        return markup
    in_text = {ord(c): f"&#{ord(c)};" for c in unsafe}
    in_cdata = {code: f"]]>{reference}<![CDATA[" for code, reference in in_text.items()}

    def escaped(found: re.Match[str]) -> str:
        if found[2]:
            # This raises if the codec lacks a character.
            literally(found[2].encode(), source)
            return found[2]
        return found[0].translate(in_cdata if found[1] else in_text)

    return _CDATA_COMMENT_OR_TEXT.sub(escaped, text).encode()


def _in_encoding(edits: list[Edit], raw: bytes, codec: str) -> list[Edit]:
    """The same edits, with their offsets and text in the file's encoding instead of UTF-8."""
    decode = codecs.getincrementaldecoder(codec)().decode
    offsets = {}
    at = decoded = 0
    for offset in sorted({offset for edit in edits for offset in edit[:2]}):
        while decoded < offset and at < len(raw):
            decoded += len(decode(raw[at : at + 1]).encode())
            at += 1
        offsets[offset] = at
    return [
        Edit(offsets[a], offsets[b], text.decode().encode(codec))
        for a, b, text in edits
    ]
