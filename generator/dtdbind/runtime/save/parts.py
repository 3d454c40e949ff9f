"""Taking an edited text apart at its marks, into the files that it was put together from."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pyexpat import ParserCreate
from typing import Literal, NamedTuple, TypeAlias

from ..base.errors import XmlError
from ..base.syntax import CDATA, COMMENT, TAG, attribute_markup, prefix_of
from ..xml.doctype import EffectiveDoctype
from ..xml.entities import ALIAS, names_in
from ..xml.expanded_source import MARK, MARK_TARGET, ExpandedSource, Part, Span
from ..xml.lines import LINE_END
from ..xml.namespaces import declaration_of
from ..xml.references import FRAME
from ..xml.source import Source
from ..xml.xinclude_context import XIncludeContext
from .edits import SEAM, Edit, applied, closed_up, localised

Inline: TypeAlias = Literal["none", "edited", "all"]
"""Which other files are written out in the main one, in the place of their references."""

_MARK = re.compile(MARK)
_TAG = re.compile(TAG)
_TOKEN = re.compile(rb"%b|%b|%b|[^<]+|<" % (COMMENT, CDATA, TAG), re.DOTALL)
_ATTRIBUTE = re.compile(rb"""\s([^\s=]+)\s*=\s*(["'])(.*?)\2""", re.DOTALL)
_NAME = re.compile(rb"<([^\s/>]+)")
_ALL_OF_AN_ELEMENT = re.compile(rb"<[^/!?][^<]*(?<!/)>%b[^<]*%b(?=</)" % (MARK, MARK))
_LAST_TEXT = re.compile(rb"(%b)([^<]+)(?=</)" % MARK)


class Past(NamedTuple):
    """What a document knows beyond its text.

    `saved` has the text last written to each included file, by path. `are_loaded` tells
    of each element, in order, whether it is the very one that was loaded, if that is known.
    """

    saved: Mapping[str, bytes]
    are_loaded: Sequence[bool]


@dataclass(eq=False)
class _Region:
    """What now stands between a part's marks, and in what setting."""

    number: int
    part: Part
    pieces: list[bytes | _Region] = field(default_factory=list)
    around: XIncludeContext | None = None
    is_copy: bool = False
    is_in_file: bool = False
    new_id: bytes = b""

    def below(self) -> Iterator[_Region]:
        yield self
        for piece in self.pieces:
            if isinstance(piece, _Region):
                yield from piece.below()


class _File(NamedTuple):
    source: Source
    doctype: EffectiveDoctype
    aliases: Mapping[str, str]


def _regions(whole: ExpandedSource, text: bytes) -> _Region:
    stack = [_Region(-1, Part("document", b""))]
    done = 0
    for found in _MARK.finditer(text):
        stack[-1].pieces.append(text[done : found.start()])
        done, number = found.end(), int(found[2])
        if not found[1]:
            stack[-1].pieces.append(inner := _Region(number, whole.parts[number]))
            stack.append(inner)
        elif stack.pop().number != number:
            raise AssertionError("an edit keeps a part's two marks together")
    stack[0].pieces.append(text[done:])
    return stack[0]


def _with_added_text(whole: ExpandedSource, text: bytes) -> bytes:
    """Where a text file was all of an element, what is added at its end goes into it."""
    files = {b"%d" % n for n, part in enumerate(whole.parts) if part.form == "text"}
    if not files:
        return text
    files &= {found[2] for found in _ALL_OF_AN_ELEMENT.finditer(whole.text)}
    return _LAST_TEXT.sub(lambda m: m[4] + m[1] if m[3] in files else m[0], text)


def _survey(top: _Region, text: bytes, are_loaded: Sequence[bool]) -> None:
    """Note the setting of each region, and which are copies of another that is there too."""
    regions, count = top.below(), 0
    stack: list[tuple[XIncludeContext, int, _Region]] = [
        (XIncludeContext(), 0, next(regions))
    ]

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal count
        stack.append((stack[-1][0].entered(attributes), count, top))
        count += 1

    def instruction(target: str, data: str) -> None:
        if target == MARK_TARGET and data.startswith("/"):
            _, first, region = stack.pop()
            # Its first element tells, or else its parent. The frame is counted too.
            parent = next(index for _, index, its in reversed(stack) if its is top)
            witnesses[region] = (first if first < count else parent) - 1
        elif target == MARK_TARGET:
            region = next(regions)
            region.around, inside = stack[-1][0], region.part.inside
            if region.part.form in ("entity", "file"):
                inside = inside._replace(bound=region.around.bound)
            stack.append((inside, count, region))

    witnesses: dict[_Region, int] = {}
    parser = ParserCreate("utf-8")
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda name: stack.pop()
    parser.ProcessingInstructionHandler = instruction
    parser.Parse(text.replace(SEAM, b"<!---->").join(FRAME), True)
    copies = {r for r, at in witnesses.items() if are_loaded and not are_loaded[at]}
    originals = {region.number for region in witnesses.keys() - copies}
    for region in copies:
        region.is_copy = region.number in originals


class Splitter:
    """`main` is the main file's text. `others` has each other file's, changed or not."""

    def __init__(
        self,
        whole: ExpandedSource,
        text: bytes,
        inline: Inline,
        doctype: EffectiveDoctype,
        past: Past,
    ) -> None:
        self._whole = whole
        self._inline = inline
        self._seen: set[int] = set()
        self._texts: dict[Source, set[tuple[Span, bytes]]] = {}
        self._differing: set[Source] | None = None
        text = _with_added_text(whole, text)
        top, file = _regions(whole, text), _File(whole.source, doctype, {})
        if whole.folder is not None and inline != "all":
            _survey(top, text, past.are_loaded)
        own = b"" if inline == "all" else self._body
        self.main = self._joined(top, file, own)
        self.others: dict[Source, bytes] = {}
        if inline == "none":
            self.others = {source: self._merged(source) for source in self._texts}
        elif inline == "edited":
            # A reference can stay only if its file already holds what a save would write.
            self._differing = {s for s in self._texts if not self._holds(s, past)}
            self.main = self._joined(top, file, own)
            self.others = {
                s: self._merged(s) for s in self._texts.keys() - self._differing
            }
        if whole.folder is not None:
            self.main = _finished(self.main, self._body, file)
        if whole.source in self.others:
            self._check_own_parts(self.others.pop(whole.source))

    @cached_property
    def _body(self) -> bytes:
        return self._whole.source.text[len(self._whole.main_doctype.prolog.text) :]

    def _check_own_parts(self, text: bytes) -> None:
        source = self._whole.source
        if text != source.text or (
            self.main != self._body
            and any(new not in self.main for _, new in self._texts[source])
        ):
            raise _included_twice(source)

    def _holds(self, source: Source, past: Past) -> bool:
        try:
            is_main = source is self._whole.source
            held = past.saved.get(source.path, source.text)
            return not is_main and self._merged(source) == held
        except XmlError:
            return False

    def _joined(self, region: _Region, file: _File, own: bytes) -> bytes:
        """A region as a text for a file, in which `own` stood before."""
        return self._pieces(
            region, file, {*file.aliases.values(), *names_in(own) - file.aliases.keys()}
        )

    def _pieces(self, region: _Region, file: _File, kept: set[str]) -> bytes:
        home = self._whole.doctype
        return closed_up(
            b"".join(
                (
                    ALIAS.sub(b"", localised(piece, home, file.doctype, kept))
                    if isinstance(piece, bytes)
                    else self._collapsed(piece, file, kept)
                )
                for piece in region.pieces
            )
        )

    def _can_stay(self, region: _Region, file: _File) -> bool:
        """Whether a reference would mean here what it meant where it stood."""
        part = region.part
        if self._inline == "all" or (region.is_copy and part.source):
            return False
        if part.form in ("entity", "file"):
            return part.doctype is file.doctype
        has_same_base = region.around and region.around.base == part.around.base
        return part.host is file.source and bool(has_same_base)

    def _collapsed(self, region: _Region, file: _File, kept: set[str]) -> bytes:
        """A region's reference, or else its text."""
        part = region.part
        can_stay = self._can_stay(region, file)
        if can_stay and part.source is None:
            inner = self._joined(region, file, part.own)
            if part.form == "fallback" and not (
                inner and part.reference.endswith(b"/>")
            ):
                return _reference(region) + inner + part.closing
            if inner == part.own:
                return part.reference
            return SEAM + inner + SEAM
        if can_stay and self._is_in_file(region):
            return _reference(region)
        inner = self._pieces(region, file, kept)
        if part.form in ("document", "fallback"):
            inner = _declaring(inner, part.inside)
        return SEAM + inner + SEAM

    def _is_in_file(self, region: _Region) -> bool:
        """Give a region to its own file, if that can take it."""
        if self._differing is not None:
            return region.is_in_file and not any(
                each.is_in_file and each.part.source in self._differing
                for each in region.below()
            )
        part = region.part
        assert part.source is not None and part.doctype is not None
        if region.number in self._seen:
            return False
        self._seen.add(region.number)
        file = _File(part.source, part.doctype, part.aliases)
        new, old = (
            self._joined(region, file, part.own),
            part.source.text[slice(*part.span)],
        )
        if part.pointed_by and new != part.own:
            was, now = (_value(text, part.pointed_by) for text in (part.own, new))
            if was and not now:
                return False  # nothing is left to point at
            region.new_id = now[3] if was and now and was[3] != now[3] else b""
        try:
            if new == part.own:
                new = old
            elif part.form == "text":
                new = _plain_text(new, file)
            else:
                new = _finished(new, part.own, file)
        except XmlError:
            if self._inline == "none":
                raise
            return False
        self._texts.setdefault(part.source, set()).add((part.span, new))
        region.is_in_file = True
        return True

    def _merged(self, source: Source) -> bytes:
        """A file's text. Its parts may lie within one another, and must then agree."""
        uses = sorted(self._texts[source], key=lambda use: (use[0][0], -use[0][1]))
        edits: list[Edit] = []
        for (start, end), new in uses:
            if not edits or (start >= edits[-1].end and (start, end) != edits[-1][:2]):
                edits.append(Edit(start, end, new))
            elif (start, end) == edits[-1][:2] or new not in edits[-1].text:
                raise _included_twice(source)
        return applied(source.text, edits)


def edits_to(source: Source, text: bytes) -> list[Edit]:
    """From a file's text to this one. An old encoding may spell a character in several ways,
    so there the edits leave alone each tag and run of text that they can.
    """
    if text == source.text or source.codec.startswith("utf"):
        return [Edit(0, len(source.text), text)] * (text != source.text)
    old = [*_TOKEN.findall(source.text), b""]
    starts, uses = [0, *accumulate(map(len, old))], Counter(old)
    unique = {token: index for index, token in enumerate(old) if uses[token] == 1}
    edits, at = [], 0
    new: list[bytes] = []
    for token in [*_TOKEN.findall(text), b""]:
        index = at if old[at] == token else unique.get(token, -1)
        if index < at:
            new.append(token)
            continue
        if new or index > at:
            edits.append(Edit(starts[at], starts[index], b"".join(new)))
        at, new = index + 1, []
    return edits


def _reference(region: _Region) -> bytes:
    """An XInclude element follows its ID, and takes along the declaration of its prefix."""
    part = region.part
    if part.form == "file" or region.around is None:
        return part.reference
    lost = set(part.around.bound) - set(region.around.bound)
    name = _NAME.match(part.reference)
    prefix = prefix_of(name[1].decode()) if name else None
    markup = part.reference
    if region.new_id and (pointer := _value(markup, "xpointer")):
        markup = applied(markup, [Edit(*pointer.span(3), region.new_id)])
    return _declared(markup, {p: uri for p, uri in lost if p == prefix})


def _value(markup: bytes, attribute: str) -> re.Match[bytes] | None:
    """An attribute of the tag that some markup starts with. Its value is group 3."""
    tag = _TAG.match(markup)
    found = _ATTRIBUTE.finditer(markup, 0, tag.end() if tag else 0)
    return next((each for each in found if each[1] == attribute.encode()), None)


def _declaring(markup: bytes, setting: XIncludeContext) -> bytes:
    """A part's text, with the prefixes that it had from the tags around it in its file."""
    used = {
        prefix: uri
        for prefix, uri in setting.bound
        if prefix and re.search(rb"[<\s]%b:" % re.escape(prefix.encode()), markup)
    }
    text = markup.lstrip()
    return markup[: len(markup) - len(text)] + _declared(text, used)


def _declared(markup: bytes, namespaces: Mapping[str, str]) -> bytes:
    """With these declared in the tag that it starts with, unless they are already."""
    name = _NAME.match(markup)
    if not (namespaces and name) or markup[1] in b"!?":
        return markup
    added = "".join(
        attribute_markup(declaration_of(prefix), uri)
        for prefix, uri in namespaces.items()
        if not _value(markup, declaration_of(prefix))
    )
    return name[0] + added.encode() + markup[name.end() :]


def _finished(text: bytes, own: bytes, file: _File) -> bytes:
    """A text that may have pieces of other files in it, made fit for this one."""
    if text == own:
        return text
    if stray := file.doctype.fatal_stray(text):
        raise XmlError(
            f"the entity &{stray[1]}; is not declared, which only a file that names a DTD"
            " can bear; assign the value that uses it",
            file=file.source.name,
        )
    ends = file.source.line_ends
    return LINE_END.sub(min(ends), text) if len(ends) == 1 else text


def _included_twice(source: Source) -> XmlError:
    message = "this file is included in two places, which the edits have made to differ"
    return XmlError(
        f"{message}; make the same edit in both, or replace one with a new element",
        file=source.name,
    )


def _plain_text(markup: bytes, file: _File) -> bytes:
    name = file.source.name
    _finished(markup, b"", file)  # raises for an entity that expat would stop at
    pieces: list[str] = []
    depth: list[str] = []

    def refuse_elements(element: str, attributes: object) -> None:
        depth.append(element)
        if len(depth) > 1:
            raise XmlError(
                f"this file is included as text, so it cannot hold <{element}>; move that",
                file=name,
            )

    parser = ParserCreate("utf-8")
    parser.StartElementHandler, parser.CharacterDataHandler = (
        refuse_elements,
        pieces.append,
    )
    parser.Parse(
        file.doctype.doctype_text(names_in(markup)) + b"<_>" + markup + b"</_>", True
    )
    return "".join(pieces).encode()
