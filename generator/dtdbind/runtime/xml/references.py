"""Finding where a text refers to other text: entities, and XInclude's elements."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pyexpat import ExpatError, ParserCreate
from typing import NamedTuple

from ..base.errors import XmlError
from ..base.syntax import TAG
from ..grammar.declarations import XINCLUDE
from .diagnosis import explain
from .doctype import EffectiveDoctype
from .entities import names_in
from .expanded_source import Span
from .xinclude_context import XIncludeContext

FRAME = b'<!DOCTYPE _ SYSTEM ""><_>', b"</_>"
"""Between these, expat takes a fragment, and passes over the entities in it."""

_TAG = re.compile(TAG)
_SIGNS = (XINCLUDE.encode(), b":include", b"<include", b"xml:base")
_PROLOG = re.compile(rb"(?:<\?xml\s|(?:<!)?DOCTYPE\s)")


@dataclass
class Site:
    """A reference to an `entity`, or an XInclude element with its `attributes`."""

    start: int
    end: int
    around: XIncludeContext
    entity: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)
    fallback: Span | None = None


class Target(NamedTuple):
    """An element that a pointer can find, by the ID in its `attribute`."""

    span: Span
    around: XIncludeContext
    attribute: str


class Finder:
    """One pass over a fragment, which also proves that it is well-formed by itself.

    With a `setting`, XInclude counts too. With `ids_of`, which names a tag's ID
    attributes, `elements` has the element of each ID, and under None the first of all.
    """

    def __init__(
        self,
        text: bytes,
        setting: XIncludeContext | None,
        doctype: EffectiveDoctype,
        fail: Callable[[int, str], XmlError],
        ids_of: Callable[[str, Mapping[str, str]], Iterable[str]] | None = None,
    ) -> None:
        self.sites: list[Site] = []
        self.elements: dict[str | None, Target] = {}
        self._text = text
        self._doctype = doctype
        self._ids_of = ids_of
        self._open: list[tuple[XIncludeContext, int, dict[str | None, str]]] = [
            (setting or XIncludeContext(), 0, {})
        ]
        self._include: tuple[Site, int] | None = None
        parser = self._parser = ParserCreate("utf-8")
        parser.SkippedEntityHandler = self._entity
        if ids_of or (setting and any(sign in text for sign in _SIGNS)):
            parser.StartElementHandler = self._start
            parser.EndElementHandler = self._end
        try:
            parser.Parse(text.join(FRAME), True)
        except ExpatError as error:
            at = min(parser.ErrorByteIndex - len(FRAME[0]), len(text))
            raise fail(at, _cause(error, text, at)) from None
        finally:
            del self._parser

    def _at(self) -> int:
        return self._parser.CurrentByteIndex - len(FRAME[0])

    def _tag_end(self, at: int) -> int:
        found = _TAG.match(self._text, at)
        return found.end() if found else at

    def _entity(self, name: str, is_parameter: bool) -> None:
        if self._include is None:
            at = self._at()
            end = at + len(name.encode()) + 2
            self.sites.append(Site(at, end, self._open[-1][0], name))

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        around, at = self._open[-1][0], self._at()
        setting = around.entered(attributes)
        ids: dict[str | None, str] = {}
        if self._ids_of and self._include is None:
            ids = {
                attributes[key].strip(): key for key in self._ids_of(name, attributes)
            }
            if len(self._open) == 2:
                ids[None] = ""
        self._open.append((setting, at, ids))
        if self._include is None and setting.is_xinclude(name, "include"):
            site = Site(at, at, around, "", self._values(at, attributes))
            self._include = (site, len(self._open))

    def _values(self, at: int, attributes: dict[str, str]) -> dict[str, str]:
        """This parser drops entities from values, so a tag that has any is read again."""
        tag = self._text[at : self._tag_end(at)]
        if names := names_in(tag):
            parser = ParserCreate("utf-8")
            parser.StartElementHandler = lambda name, values: attributes.update(values)
            try:
                parser.Parse(self._doctype.doctype_text(names) + tag, False)
            except ExpatError:
                return {"href": tag.decode()}  # which names no file
        return attributes

    def _end(self, name: str) -> None:
        depth, (setting, start, ids) = len(self._open), self._open.pop()
        if start < 0 or not (ids or self._include):
            return
        inner = self._tag_end(start)
        is_empty = self._text[inner - 2] == ord("/")
        closing = inner if is_empty else self._at()
        end = inner if is_empty else self._tag_end(closing)
        for key, attribute in ids.items():
            target = Target((start, end), self._open[-1][0], attribute)
            self.elements.setdefault(key, target)
        if self._include is None:
            return
        site, its_depth = self._include
        if depth == its_depth:
            site.end, self._include = end, None
            self.sites.append(site)
        elif depth == its_depth + 1 and setting.is_xinclude(name, "fallback"):
            site.fallback = (inner, closing)


def _cause(error: ExpatError, text: bytes, at: int) -> str:
    if at == len(text):
        return "the file ends inside an element; close each in the file where it starts"
    if _PROLOG.match(text, at):
        return (
            "an XML declaration or a DOCTYPE cannot stand here: an entity's file has no"
            " DOCTYPE, and with includes= a file holds one document; remove it, or split"
            " the file"
        )
    return explain(error, text[max(at - 200, 0) : at], text[at:])
