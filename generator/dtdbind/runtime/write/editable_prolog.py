"""What stands before the root: the XML declaration, DOCTYPE, comments and instructions."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass, field

from ..base.errors import XmlError, quoted
from ..base.syntax import COMMENT, checked_name
from ..model.alignment import align
from ..model.comments import CommentOrInstruction, comment, instruction
from ..xml.expanded_source import Span
from ..xml.markup import Edit
from ..xml.prolog import DOCTYPE, Prolog
from ..xml.source import LINE_END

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
        "<".encode(encoding)  # refuses codecs such as `hex`, which are not for text
    except (LookupError, UnicodeError):
        name = ""
    is_name = _ENCODING_NAME.fullmatch(encoding)
    if not (name and is_name) or _ONLY_IN_PYTHON.fullmatch(name):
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


_ITEM = re.compile(rb"(<\?xml\s.*?\?>)|(%b)|%b" % (DOCTYPE, COMMENT), re.DOTALL)
_DOCTYPE_HEAD = re.compile(
    rb"""<!DOCTYPE\s+([^\s\[>]+)((?:\s+(?:SYSTEM|PUBLIC)(?:\s+(?:"[^"]*"|'[^']*'))+)?)"""
)
_SPACE = re.compile(r"[ \t\n]+")
_REST_OF_LINE = re.compile(rb"(?:[ \t]*(?:\r\n?|\n))?")


@dataclass
class EditableProlog:
    system_id: str | None = None
    public_id: str | None = None
    comments: list[str] = field(default_factory=list)
    instructions: list[tuple[str, str]] = field(default_factory=list)
    after_root: dict[Span, CommentOrInstruction] = field(default_factory=dict)
    """The comments after the root that a mention may have changed, by their span."""
    encoding: str = "UTF-8"
    """Of a new document."""


def _text(item: re.Match[bytes], before: int, after: int) -> str:
    """What stands between an item's delimiters, which have these lengths."""
    return LINE_END.sub(b"\n", item[0][before:-after]).decode()


def _items(prolog: Prolog, opening: bytes) -> list[re.Match[bytes]]:
    """The items of a prolog that start with `opening`, but for the XML declaration."""
    return [
        found
        for found in _ITEM.finditer(prolog.text)
        if found[0].startswith(opening) and not found[1]
    ]


def editable_prolog_of(prolog: Prolog) -> EditableProlog:
    instructions = [
        (*_SPACE.split(_text(item, 2, 2), 1), "") for item in _items(prolog, b"<?")
    ]
    return EditableProlog(
        prolog.system_id,
        prolog.public_id,
        [_text(item, 4, 3) for item in _items(prolog, b"<!--")],
        [(parts[0], parts[1]) for parts in instructions],
    )


def prolog_edits(
    prolog: Prolog, new: EditableProlog, root: tuple[str, str], newline: bytes
) -> list[Edit]:
    """The edits that make a prolog say `new`. `root` has the root's old and new name."""
    old = editable_prolog_of(prolog)
    edits, were = _doctype_edits(prolog, old, new, root, newline), _markups(old)
    for opening, markups in _markups(new).items():
        edits += _item_edits(prolog, opening, were[opening], markups, newline)
    return edits


def _markups(prolog: EditableProlog) -> dict[bytes, list[str]]:
    """The instructions and the comments as they would be written, by how they open."""
    instructions = [instruction(*pair) for pair in prolog.instructions]
    return {b"<?": instructions, b"<!--": [*map(comment, prolog.comments)]}


def _item_edits(
    prolog: Prolog, opening: bytes, old: list[str], new: list[str], newline: bytes
) -> list[Edit]:
    """The edits to the comments, or to the instructions. A new one goes above the next old one."""
    items, paired = _items(prolog, opening), {b: a for a, b in align(old, new)}
    indexes = [paired.get(at) for at in range(len(new))]
    edits = [_removal(prolog, items[at]) for at in {*range(len(old))} - {*indexes}]
    before = len(prolog.text)
    for markup, at in reversed(list(zip(new, indexes, strict=True))):
        text = markup.encode().replace(b"\n", newline)
        if at is None:
            edits.append(Edit(before, before, text + newline))
        else:
            before = items[at].start()
            if markup != old[at]:
                edits.append(Edit(*items[at].span(), text))
    return edits[::-1]


def _removal(prolog: Prolog, item: re.Match[bytes]) -> Edit:
    rest = _REST_OF_LINE.match(prolog.text, item.end())
    return Edit(item.start(), rest.end() if rest else item.end())


def _doctype_edits(
    prolog: Prolog,
    old: EditableProlog,
    new: EditableProlog,
    root: tuple[str, str],
    newline: bytes,
) -> list[Edit]:
    is_same = (old.system_id, old.public_id) == (new.system_id, new.public_id)
    named = b"" if is_same else external_id(new.system_id, new.public_id).encode()
    doctype = next(iter(_items(prolog, b"<!DOCTYPE")), None)
    if doctype is None:
        end, markup = len(prolog.text), b"<!DOCTYPE %b%b>" % (root[1].encode(), named)
        return [Edit(end, end, markup + newline)] if named else []
    head = _DOCTYPE_HEAD.match(prolog.text, doctype.start())
    assert head is not None, "expat has accepted this text"
    if not (is_same or named or doctype[0].rstrip(b"> \t\r\n").endswith(b"]")):
        return [_removal(prolog, doctype)]  # it would have nothing left to say
    edits = [] if is_same else [Edit(*head.span(2), named)]
    if root[0] != root[1]:
        edits.append(Edit(*head.span(1), root[1].encode()))
    return edits
