"""The DOCTYPE's identifiers, and the comments and instructions before the root, for editing."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..base.syntax import COMMENT
from ..model.alignment import align
from ..model.comments import CommentOrInstruction, comment, instruction
from ..write.prolog import external_id
from ..xml.expanded_source import Span
from ..xml.markup import Edit
from ..xml.prolog import DOCTYPE, Prolog
from ..xml.source import LINE_END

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
    instructions = _item_edits(
        prolog,
        b"<?",
        [f"<?{target}{text and ' '}{text}?>" for target, text in old.instructions],
        [instruction(*pair) for pair in new.instructions],
        newline,
    )
    were = [f"<!--{text}-->" for text in old.comments]
    comments = _item_edits(
        prolog, b"<!--", were, [*map(comment, new.comments)], newline
    )
    return [*_doctype_edits(prolog, old, new, root, newline), *instructions, *comments]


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
            edits += [Edit(*items[at].span(), text)] * (markup != old[at])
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
        end = len(prolog.text)
        return (
            [Edit(end, end, b"<!DOCTYPE %b%b>%b" % (root[1].encode(), named, newline))]
            if named
            else []
        )
    head = _DOCTYPE_HEAD.match(prolog.text, doctype.start())
    assert head is not None, "expat has accepted this text"
    if not (is_same or named or doctype[0].rstrip(b"> \t\r\n").endswith(b"]")):
        return [_removal(prolog, doctype)]  # it would have nothing left to say
    edits = [] if is_same else [Edit(*head.span(2), named)]
    return edits + [Edit(*head.span(1), root[1].encode())] * (root[0] != root[1])
