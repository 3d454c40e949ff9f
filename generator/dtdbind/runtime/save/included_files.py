"""Taking an edited text apart, into the files that it was joined from.

An edit is written to an included file only where that is plainly safe: inside an
element of a file that is included whole, and once. All other parts are read-only.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import Literal, NamedTuple, TypeAlias

from ..base.errors import XmlError
from ..base.syntax import CDATA, COMMENT
from ..xml.doctype import EffectiveDoctype
from ..xml.entities import ALIAS, entity_names_in
from ..xml.expanded_source import ExpandedSource, IncludedPart
from ..xml.markup import (
    ATTRIBUTE,
    MARK,
    SEAM,
    TAG,
    TAG_NAME,
    Edit,
    applied,
    closed_up,
    localised,
)
from ..xml.source import LINE_END, Source

# After the two groups of a mark come those of an end tag and of a start tag.
_MARKUP = re.compile(
    rb"%b|%b|%b|(</[^>]*>)|(%b)" % (MARK.pattern, COMMENT, CDATA, TAG.pattern),
    re.DOTALL,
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
            if parts[region.number].kind in ("document", "target"):
                context = TagContext()
            elif parts[region.number].kind == "file":
                context = context._replace(bases=())
    stack[0].pieces.append(text[cut:])
    return stack[0]


Inline: TypeAlias = Literal["none", "edited", "all"]
"""Which other files are written out in the main one, in the place of their references."""


class History(NamedTuple):
    """What a save must know of a document, beyond its text and its elements."""

    saved: Mapping[str, bytes]
    """The text last written to each included file, by its path."""
    numbers: Sequence[int | None]
    """For each element in order, its index among those loaded; None if it is new or a copy."""


class _File(NamedTuple):
    """Where text is being written. An xi:include can stay only in its `host`."""

    host: Source | None
    doctype: EffectiveDoctype
    entities: frozenset[str]
    """Those that the file is known to declare, by their names in the joined text."""
    bases: tuple[bytes, ...] = ()
    """The `xml:base` attributes around an entity that is being written out."""


class Splitter:
    """Splits `body`, the edited text of `whole` after its prolog.

    `main` is the main file's body, to be read under `doctype`. `others` has the
    text of each included file that may be written, whether it has changed or not.
    """

    def __init__(
        self,
        whole: ExpandedSource,
        body: bytes,
        inline: Inline,
        doctype: EffectiveDoctype,
        history: History,
    ) -> None:
        self._whole, self._inline, self._saved = whole, inline, history.saved
        self.others: dict[Source, bytes] = {}
        self._known: dict[tuple[Region, _File], bytes] = {}
        parts, has_files = whole.parts, bool(whole.folder and whole.parts)
        old_body = whole.text[len(whole.main_doctype.prolog.text) :]
        self._is_edited = body != old_body
        old = regions(old_body, parts, count() if has_files else None)
        new = regions(body, parts, iter(history.numbers) if has_files else None)
        self._old = {region.number: region for region in old.walk()}
        self._occurrences = Counter(region.number for region in new.walk())
        self._uses = Counter(
            part.source.path
            for part in parts
            if part.kind not in ("entity", "fallback")
        )
        entities = frozenset() if inline == "all" else self._entities(old)
        self.main = self._content(new, _File(whole.source, doctype, entities))
        if whole.folder and self.main != self._as_loaded(old):
            self.main = _fitted(self.main, whole.source, doctype)

    def _as_loaded(self, old: Region) -> bytes:
        """The text that a region had in its own file."""
        parts = self._whole.parts
        return b"".join(
            (
                ALIAS.sub(b"", piece)
                if isinstance(piece, bytes)
                else parts[piece.number].reference
            )
            for piece in old.pieces
        )

    def _entities(self, old: Region) -> frozenset[str]:
        texts = (piece for piece in old.pieces if isinstance(piece, bytes))
        return frozenset(entity_names_in(b"".join(texts)))

    def _content(self, region: Region, file: _File) -> bytes:
        """A region's text, as it must be written in a file."""
        pieces, joint = [], self._whole.doctype
        for piece in region.pieces:
            if isinstance(piece, bytes):
                text = localised(piece, joint, file.doctype, file.entities)
                pieces.append(ALIAS.sub(b"", text))
                continue
            # Without this, each level that is written out would double the work below it.
            if (piece, file) not in self._known:
                self._known[piece, file] = self._reference_or_content(piece, file)
            pieces.append(self._known[piece, file])
        return closed_up(b"".join(pieces))

    def _reference_or_content(self, region: Region, file: _File) -> bytes:
        part, old = self._whole.parts[region.number], self._old[region.number]
        if self._means_the_same(region, file) and self._can_keep(region, file):
            return _with_lost_declarations(part.reference, old, region)
        if part.kind == "file":
            file = file._replace(bases=file.bases + region.context.bases)
        elif part.kind != "entity":
            file = file._replace(host=None)  # the base for what is inside is gone
        return SEAM + self._content(region, file) + SEAM

    def _means_the_same(self, region: Region, file: _File) -> bool:
        """Whether a part's reference would name here what it named where it was loaded."""
        part, old = self._whole.parts[region.number], self._old[region.number]
        if part.stands_for_url:
            return True
        points_at_main = part.kind == "target" and part.source is self._whole.source
        if self._inline == "all" or (
            self._inline == "edited" and points_at_main and self._is_edited
        ):
            return False
        if part.kind in ("entity", "file"):
            return part.doctype is file.doctype
        bases = file.bases + region.context.bases
        return part.host is file.host and bases == old.context.bases

    def _can_keep(self, region: Region, outer: _File) -> bool:
        """Whether what a reference names holds the region's content, or will after this save.

        Raises for an edit that must be neither written there nor written out.
        """
        part, old = self._whole.parts[region.number], self._old[region.number]
        is_replaced = part.kind != "entity" and _is_replaced(region, old)
        if is_replaced and self._occurrences[region.number] > 1:
            return False
        file = _File(part.source, part.doctype, self._entities(old))
        if part.kind in ("entity", "fallback"):
            file = file._replace(host=outer.host, bases=outer.bases)
        new = self._content(region, file)
        is_edited = new != self._as_loaded(old)
        if part.kind == "entity" or (is_edited and is_replaced):
            return not is_edited
        reason = self._why_read_only(part, old)
        if is_edited and region.outline != old.outline:
            reason = reason or (
                "the edits add, remove or move some of the outermost content of this"
                " included file; edit the file itself, or save under another name"
            )
        if reason:
            if is_edited and self._inline == "none":
                raise XmlError(f"not saved: {reason}", file=part.source.name)
            return not is_edited
        text = part.source.text
        if is_edited and self._inline == "none":
            new = _fitted(new, part.source, part.doctype)
        if is_edited:
            text = applied(text, [Edit(*part.span, new)])
        if self._inline != "none":
            held = self._saved.get(part.source.path, part.source.text)
            if LINE_END.sub(b"\n", held) != LINE_END.sub(b"\n", text):
                return False
        self.others[part.source] = text
        return True

    def _why_read_only(self, part: IncludedPart, old: Region) -> str | None:
        name = part.source.name
        load = f"load {name} itself to edit it"
        if part.kind == "fallback":
            return (
                f"an edit lies in a fallback; load {name} without includes= to edit it"
            )
        if part.kind == "target":
            return f"an edit lies in an element that a pointer includes; {load}"
        if part.kind == "text" or old.has_text():
            return f"an edit lies in text that is included; edit {name} itself"
        if self._uses[part.source.path] > 1:
            return f"an edit lies in a file that is included more than once; {load}"
        if part.source.path in self._whole.pointed_into:
            return f"an edit lies in a file that a pointer passes through; {load}"
        return None


def _is_replaced(region: Region, old: Region) -> bool:
    """Whether a region is a copy, or all its elements have left it."""
    if old.elements() and not old.has_text():
        return not old.elements() & region.elements()
    return region.parent is None


def _with_lost_declarations(reference: bytes, old: Region, region: Region) -> bytes:
    """An xi:include that has moved takes along the declarations of the prefixes in it."""
    if not (name := TAG_NAME.match(reference)):
        return reference
    lost = [
        markup
        for attribute, markup in old.context.declarations.items()
        if region.context.declarations.get(attribute) != markup
        if not re.search(rb"\s%b\s*=" % re.escape(attribute), TAG.findall(reference)[0])
        if (attribute[6:] + b":" in reference if attribute[6:] else b":" not in name[0])
    ]
    return name[0] + b"".join(lost) + reference[name.end() :]


def _fitted(text: bytes, source: Source, doctype: EffectiveDoctype) -> bytes:
    """A text that may hold pieces of other files, with the line ends of this one."""
    if undeclared := doctype.fatal_undeclared_entity(text):
        raise XmlError(
            f"the entity &{undeclared[1]}; is not declared, which only a file that names a DTD"
            " can bear; assign the value that uses it",
            file=source.name,
        )
    ends = source.line_ends
    return LINE_END.sub(min(ends), text) if len(ends) == 1 else text


def check_unchanged_targets(old: ExpandedSource, new: ExpandedSource) -> None:
    """Refuse edits after which a pointer would select something else, or nothing."""

    def targets(whole: ExpandedSource) -> set[tuple[bytes, bytes]]:
        return {
            (
                part.reference.partition(b"xpointer")[2],
                part.source.text[slice(*part.span)],
            )
            for part in whole.parts
            if part.kind in ("target", "fallback") and b"xpointer" in part.reference
        }

    if not targets(new) <= targets(old):
        raise XmlError(
            "not saved: the edits change what a pointer in the document selects;"
            " load the file without includes= to edit it",
            file=old.source.name,
        )
