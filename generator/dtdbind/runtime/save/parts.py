"""Taking an edited text apart at its marks, into the files that it was put together from."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pyexpat import ParserCreate
from typing import Literal, NamedTuple, TypeAlias

from ..base.errors import XmlError
from ..xml.assembly import MARK, Assembly, Part, Span
from ..xml.dialect import Dialect
from ..xml.entities import names_in, respelt
from ..xml.source import Source
from .edits import SEAM, Edit, applied, closed_up, localised

Inline: TypeAlias = Literal["none", "edited", "all"]
"""Which other files are written out in the main one, in the place of their references."""

_MARK = re.compile(MARK)


class _Region(NamedTuple):
    number: int
    pieces: list[bytes | _Region]


class _File(NamedTuple):
    source: Source
    dialect: Dialect
    aliases: Mapping[str, str]


def _regions(text: bytes) -> list[bytes | _Region]:
    stack = [_Region(-1, [])]
    done = 0
    for found in _MARK.finditer(text):
        stack[-1].pieces.append(text[done : found.start()])
        done = found.end()
        if not found[1]:
            stack[-1].pieces.append(inner := _Region(int(found[2]), []))
            stack.append(inner)
        elif stack.pop().number != int(found[2]):
            raise AssertionError("an edit keeps a part's two marks together")
    return [*stack[0].pieces, text[done:]]


class Splitter:
    """`main` is the main file's text. `others` has each other file's, changed or not."""

    def __init__(
        self, whole: Assembly, text: bytes, inline: Inline, dialect: Dialect
    ) -> None:
        self._whole = whole
        self._inline = inline
        self._has_documents = any(part.form == "document" for part in whole.parts)
        self._seen: set[int] = set()
        self._texts: dict[Source, dict[tuple[Span, bytes], bytes]] = {}
        own = b"" if inline == "all" else whole.source.text
        self.main = self._joined(_regions(text), _File(whole.source, dialect, {}), own)
        self.others = {source: self._merged(source) for source in self._texts}
        if self.others.pop(whole.source, whole.source.text) != whole.source.text or any(
            new not in self.main for _, new in self._texts.get(whole.source, ())
        ):
            raise _included_twice(whole.source)

    def _joined(self, pieces: list[bytes | _Region], file: _File, own: bytes) -> bytes:
        """Pieces as a text for a file, in which `own` stood before."""
        kept = {*file.aliases.values(), *(names_in(own) - file.aliases.keys())}
        names = {alias: name for name, alias in file.aliases.items()}

        def unaliased(markup: bytes) -> bytes:
            return (
                respelt(markup, lambda name, _: f"&{names.get(name, name)};".encode())
                if names
                else markup
            )

        return closed_up(
            b"".join(
                (
                    unaliased(localised(piece, self._whole.dialect, file.dialect, kept))
                    if isinstance(piece, bytes)
                    else self._collapsed(
                        piece,
                        file,
                        own,
                        unaliased(self._whole.parts[piece.number].reference),
                    )
                )
                for piece in pieces
            )
        )

    def _collapsed(
        self, region: _Region, file: _File, own: bytes, reference: bytes
    ) -> bytes:
        part = self._whole.parts[region.number]
        is_portable = part.form in ("entity", "file") and not self._has_documents
        # A copy, or what has moved to where its reference would be wrong, is written out.
        can_stay = self._inline != "all" and (part.host is file.source or is_portable)
        if can_stay and part.source is None:
            inner = self._joined(region.pieces, file, part.own)
            if part.form == "fallback":
                return reference + inner + part.closing
            return reference if inner == part.own else SEAM + inner + SEAM
        if can_stay and part.source is not None and region.number not in self._seen:
            home = _File(
                part.source,
                part.dialect or file.dialect,
                part.aliases if part.dialect else file.aliases,
            )
            inner = self._joined(region.pieces, home, part.own)
            if self._inline == "none" or inner == part.own:
                self._seen.add(region.number)
                old = part.source.text[slice(*part.span)]
                new = (
                    old
                    if inner == part.own
                    else (
                        _plain_text(inner, part, file) if part.form == "text" else inner
                    )
                )
                self._texts.setdefault(part.source, {})[part.span, new] = old
                return reference
        return SEAM + self._joined(region.pieces, file, own) + SEAM

    def _merged(self, source: Source) -> bytes:
        uses = self._texts[source]
        edits = [Edit(*span, new) for (span, new), old in uses.items() if new != old]
        for start, end, text in edits:
            for ((first, last), new), old in uses.items():
                is_inside = (
                    start <= first and last <= end and (first, last) != (start, end)
                )
                is_itself = (first, last, new) == (start, end, text)
                overlaps = (first < end and start < last) or (first, last) == (
                    start,
                    end,
                )
                if overlaps and not (
                    is_itself or (is_inside and new == old and old in text)
                ):
                    raise _included_twice(source)
        return applied(source.text, edits)


def _included_twice(source: Source) -> XmlError:
    message = "this file is included in two places, which the edits have made to differ"
    return XmlError(
        f"{message}; make the same edit in both, or replace one with a new element",
        file=source.name,
    )


def _plain_text(markup: bytes, part: Part, file: _File) -> bytes:
    assert part.source is not None
    name = part.source.name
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
        file.dialect.doctype(names_in(markup)) + b"<_>" + markup + b"</_>", True
    )
    return "".join(pieces).encode()
