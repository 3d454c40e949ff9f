"""Cutting a joined text at its marks, into a tree of the regions that its parts now fill."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from ..base.syntax import CDATA, COMMENT, TAG
from ..xml.expanded_source import IncludedPart
from ..xml.markup import ATTRIBUTE, MARK

# After the two groups of a mark come those of an end tag and of a start tag.
_MARKUP = re.compile(
    rb"%b|%b|%b|(</[^>]*>)|(%b)" % (MARK.pattern, COMMENT, CDATA, TAG), re.DOTALL
)
_ONLY_MARKS = re.compile(MARK.pattern + b"()()")


class TagContext(NamedTuple):
    """What an xi:include takes from the tags around it in its file, as they are written."""

    bases: tuple[bytes, ...] = ()
    declarations: Mapping[bytes, bytes] = {}

    def inside(self, tag: bytes) -> TagContext:
        found = {each[1]: each[0] for each in ATTRIBUTE.finditer(tag)}
        base = (found[b"xml:base"],) if b"xml:base" in found else ()
        declared = {name: found[name] for name in found if name.startswith(b"xmlns")}
        return TagContext(self.bases + base, {**self.declarations, **declared})


@dataclass(eq=False)
class Region:
    """What stands between the marks of the part with this number, `depth` elements deep."""

    number: int
    parent: int | None
    """The number of the element that it lies in."""
    context: TagContext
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
    text: bytes, parts: Sequence[IncludedPart], numbers: Iterator[int | None] | None
) -> Region:
    """The region of all of a text. `numbers` has one for each element, in order.

    Without them tags are not looked at, so that only `pieces` are filled in.
    """
    parents: list[tuple[int | None, TagContext]] = []
    parent, context, cut, seen = None, TagContext(), 0, 0
    stack = [Region(-1, parent, context, -1)]
    for found in (_MARKUP if numbers else _ONLY_MARKS).finditer(text):
        closes, part, end_tag, start_tag = found.groups()
        number = next(numbers) if numbers and start_tag else None
        if stack[-1].depth == len(parents):
            items = [text[seen : found.start()], number if start_tag else found[0]]
            for region in takewhile(lambda r: r.depth == len(parents), reversed(stack)):
                region.outline += items
        seen = found.end()
        if end_tag:
            parent, context = parents.pop()
        elif start_tag and not start_tag.endswith(b"/>"):
            parents.append((parent, context))
            parent = number
            context = context.inside(start_tag) if b"xml" in start_tag else context
        elif part:
            stack[-1].pieces.append(text[cut : found.start()])
            cut = found.end()
            if closes:
                closed = stack.pop()
                assert closed.number == int(part), "an edit keeps two marks together"
                context = closed.context
                continue
            stack[-1].pieces.append(
                region := Region(int(part), parent, context, len(parents))
            )
            stack.append(region)
            # A base does not reach into another file, nor a prefix into another document.
            if parts[region.number].form in ("document", "target"):
                context = TagContext()
            elif parts[region.number].form == "file":
                context = context._replace(bases=())
    stack[0].pieces.append(text[cut:])
    return stack[0]
