"""From a file's bytes to UTF-8, the only encoding that we hand to expat.

expat refuses multi-byte encodings and misreads labels such as `utf8`; Python's
codecs know both.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator

from ..base.errors import XmlError, quoted

# XML 1.0 appendix F: first bytes that settle the encoding, whatever the label says.
_SIGNATURES = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"<\0\0\0": "utf-32-le",
    b"\0\0\0<": "utf-32-be",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
_SIGNATURE_PREFIXES = tuple(_SIGNATURES)
_USUAL_STARTS = tuple(
    b'<?xml version="1.0"%b' % rest
    for rest in (b' encoding="UTF-8"', b' encoding="utf-8"', b"?>")
)
_EBCDIC = b"\x4c\x6f\xa7\x94"  # "<?xm"
_ENCODING_DECLARATION = re.compile(
    rb"""(?:\xef\xbb\xbf)?<\?xml(?:\s+version\s*=\s*["'][^"']*["'])?"""
    rb"""\s+encoding\s*=\s*["']([A-Za-z][-.\w]*)["']"""
)

HEAD_BYTES = 1024
"""How much of a file's start is searched for its encoding."""


def declared_label(head: bytes) -> str:
    """The encoding that a text's XML declaration names. expat checks its syntax later."""
    found = _ENCODING_DECLARATION.match(head)
    return found[1].decode() if found else "utf-8"


def codec_named(label: str, name: str) -> str:
    """Python's name for an encoding. `name` is the file's, for an error."""
    if label in ("utf-8", "UTF-8"):
        return "utf-8"
    try:
        "<".encode(label)  # refuses codecs such as `hex`, which are no text encodings
    except (LookupError, UnicodeError):
        message = f"unknown encoding {quoted(label)}; correct the label in the XML declaration"
        raise XmlError(message, file=name, line=1) from None
    return codecs.lookup(label).name.removesuffix("-sig")


def codec_of(data: bytes, name: str) -> str:
    """The codec for a document or DTD that starts with `data`."""
    if data.startswith(_USUAL_STARTS):
        return "utf-8"
    if data.startswith(_SIGNATURE_PREFIXES):
        return next(_SIGNATURES[s] for s in _SIGNATURE_PREFIXES if data.startswith(s))
    head = data[:HEAD_BYTES]
    label = declared_label(
        head.decode("cp037").encode() if head[:4] == _EBCDIC else head
    )
    codec = codec_named(label, name)
    if codec != "utf-8" and head[:4].decode(codec, "replace") != "<?xm":
        message = f"the file is labelled {quoted(label)} but is not in that encoding"
        raise XmlError(
            f"{message}; correct the label in the XML declaration", file=name, line=1
        )
    return codec


def extends_ascii(codec: str) -> bool:
    """Whether a codec is known to read bytes below 128 as ASCII, so that they need no decoding."""
    return codec.startswith(("ascii", "iso8859", "cp125"))


def to_utf8(chunks: Iterable[bytes], codec: str, name: str) -> Iterator[bytes]:
    if codec == "utf-8":
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(codec)()
    line, chunk, state = 1, b"", decoder.getstate()
    try:
        for chunk in chunks:
            state = decoder.getstate()
            text = decoder.decode(chunk)
            line += text.count("\n")
            yield text.encode("utf-8", "surrogatepass")
        chunk = b""
        yield decoder.decode(chunk, True).encode()
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            # A stream still gives the elements that come before the bad byte.
            decoder.setstate(state)
            text = decoder.decode(chunk[: error.start - len(error.object)])
            line += text.count("\n")
            yield text.encode("utf-8", "surrogatepass")
        message = f"these bytes are not valid {codec}; save the file in the encoding that it names"
        raise XmlError(message, file=name, line=line) from None


def to_utf8_reversibly(
    chunks: Iterable[bytes], codec: str, name: str
) -> Iterator[bytes]:
    """Like `to_utf8`, but refuse a file whose text would not give the same bytes again."""
    encode = codecs.getincrementalencoder(codec)("replace").encode
    unmatched = bytearray()

    def remembered() -> Iterator[bytes]:
        for chunk in chunks:
            unmatched.extend(chunk)
            yield chunk

    if codec == "utf-8":
        yield from chunks
        return
    for text in to_utf8(remembered(), codec, name):
        if not unmatched.startswith(again := encode(text.decode())):
            message = f"{codec} has two spellings of a character in this file"
            raise XmlError(f"{message}; use load and save, which keep both", file=name)
        del unmatched[: len(again)]
        yield text
