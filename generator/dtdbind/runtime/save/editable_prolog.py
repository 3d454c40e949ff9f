"""What a program may change before the root, and the edits that this takes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..base.syntax import COMMENT
from ..model.ranks import carried_over
from ..write.prolog import comment, external_id, instruction
from ..xml.lines import LINE_END
from ..xml.prolog import DOCTYPE, Prolog
from .edits import Edit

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


def _text(item: re.Match[bytes], before: int, after: int) -> str:
    return LINE_END.sub(b"\n", item[0][before:-after]).decode()


def _items(prolog: Prolog, opening: bytes) -> list[re.Match[bytes]]:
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
    """`root` has the root's name as it was, and as it is."""
    old, end = editable_prolog_of(prolog), len(prolog.text)
    edits = []
    for opening, were, are in (
        (
            b"<?",
            [f"<?{t}{x and ' '}{x}?>" for t, x in old.instructions],
            [instruction(*pair) for pair in new.instructions],
        ),
        (
            b"<!--",
            [f"<!--{text}-->" for text in old.comments],
            [*map(comment, new.comments)],
        ),
    ):
        items = _items(prolog, opening)
        ranks = carried_over(were, range(len(were)), are)
        for gone in set(range(len(were))) - set(ranks):
            rest = _REST_OF_LINE.match(prolog.text, items[gone].end())
            edits.append(
                Edit(items[gone].start(), rest.end() if rest else items[gone].end())
            )
        before = end
        for markup, rank in reversed(list(zip(are, ranks, strict=True))):
            text = markup.encode().replace(b"\n", newline)
            if rank is None:
                edits.insert(
                    (
                        0
                        if opening == b"<?"
                        else sum(e.text.startswith(b"<?") for e in edits)
                    ),
                    Edit(before, before, text + newline),
                )
            else:
                before = items[rank].start()
                edits += [Edit(*items[rank].span(), text)] * (markup != were[rank])
    return [*_doctype_edits(prolog, old, new, root, newline), *edits]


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
        rest = _REST_OF_LINE.match(prolog.text, doctype.end())
        return [Edit(doctype.start(), rest.end() if rest else doctype.end())]
    edits = [] if is_same else [Edit(*head.span(2), named)]
    return edits + [Edit(*head.span(1), root[1].encode())] * (root[0] != root[1])
