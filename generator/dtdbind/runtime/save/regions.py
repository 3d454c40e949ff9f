"""Cutting a joined text at its marks, into a tree of the regions that its parts now fill."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..base.syntax import CDATA, COMMENT, TAG
from ..xml.expanded_source import Part
from .patterns import ATTRIBUTE, MARK

_TOKEN = re.compile(
    rb"%b|%b|%b|(%b)|[^<]+" % (MARK.pattern, COMMENT, CDATA, TAG), re.DOTALL
)


class Parent(NamedTuple):
    """An open element, and what an xi:include in it takes from the tags in its file.

    The `xml:base` attributes and the namespace declarations are kept as written.
    """

    number: int | None = None
    bases: tuple[bytes, ...] = ()
    declarations: Mapping[bytes, bytes] = {}

    def child(self, number: int | None, tag: bytes) -> Parent:
        found = {m[1]: m[0] for m in ATTRIBUTE.finditer(tag)} if b"xml" in tag else {}
        bases = (
            (*self.bases, found[b"xml:base"]) if b"xml:base" in found else self.bases
        )
        declared = {name: found[name] for name in found if name.startswith(b"xmlns")}
        return Parent(number, bases, {**self.declarations, **declared})


@dataclass(eq=False)
class Region:
    """What stands between the marks of the part with this number."""

    number: int
    parent: Parent
    depth: int
    pieces: list[bytes | Region] = field(default_factory=list)
    outline: list[bytes | int | None] = field(default_factory=list)
    """Its top level: each outermost element's number, and all between them as written."""

    def walk(self) -> Iterator[Region]:
        yield self
        for piece in self.pieces:
            if isinstance(piece, Region):
                yield from piece.walk()

    def elements(self) -> set[int]:
        return {item for item in self.outline if isinstance(item, int)}

    def has_text(self) -> bool:
        texts = (item for item in self.outline if isinstance(item, bytes))
        return any(t.strip() and not t.startswith((b"<!--", b"<?")) for t in texts)


def regions(
    text: bytes, parts: Sequence[Part], numbers: Iterator[int | None] | None
) -> Region:
    """The region of all of a text. `numbers` has one for each element, in order.

    Without them tags are not looked at, so that only `pieces` are filled in.
    """
    parents, done = [Parent()], 0
    stack = [Region(-1, parents[0], -1)]
    for token in (MARK if numbers is None else _TOKEN).finditer(text):
        if token[2]:  # a mark
            stack[-1].pieces.append(text[done : token.start()])
            done, number = token.end(), int(token[2])
            if token[1]:
                closed, _ = stack.pop(), parents.pop()
                assert closed.number == number, "an edit keeps two marks together"
                continue
            region = Region(number, parents[-1], len(parents) - len(stack))
            stack[-1].pieces.append(region)
            stack.append(region)
            # A base does not reach into another file, nor a prefix into another document.
            if (form := parts[number].form) in ("document", "target"):
                parents.append(Parent(region.parent.number))
            else:
                bases = () if form == "file" else region.parent.bases
                parents.append(region.parent._replace(bases=bases))
        elif token[0].startswith(b"</"):
            parents.pop()
        elif numbers is not None:
            own_number = next(numbers) if token[3] else None
            for region in reversed(stack):
                if region.depth != len(parents) - len(stack):
                    break
                region.outline.append(own_number if token[3] else token[0])
            if token[3] and not token[3].endswith(b"/>"):
                parents.append(parents[-1].child(own_number, token[3]))
    stack[0].pieces.append(text[done:])
    return stack[0]
