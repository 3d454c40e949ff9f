"""Finding where a text refers to other text: entities, and XInclude's elements."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pyexpat import ExpatError, ParserCreate

from ..base.errors import XmlError
from ..base.syntax import TAG, prefix_of
from ..grammar.declarations import XINCLUDE
from .assembly import Span
from .diagnosis import explain
from .dialect import Dialect
from .entities import names_in
from .namespaces import declarations_in

_TAG = re.compile(TAG)
_HEAD = b'<!DOCTYPE _ SYSTEM ""><_>'


@dataclass
class Site:
    """A reference to an `entity`, or an XInclude element with its `attributes`.

    `prefixes` are XInclude's at that place, and `base` is its `xml:base`.
    """

    start: int
    end: int
    prefixes: frozenset[str]
    entity: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)
    base: str = ""
    fallback: Span | None = None


class Finder:
    """One pass over a fragment, which also proves that it is well-formed by itself."""

    def __init__(
        self, text: bytes, prefixes: frozenset[str] | None, dialect: Dialect
    ) -> None:
        """With `prefixes`, XInclude counts too."""
        self._text = text
        self._dialect = dialect
        self._parser = ParserCreate("utf-8")
        self._includes = prefixes is not None
        self._open: list[tuple[frozenset[str], str, int]] = [
            (prefixes or frozenset(), "", 0)
        ]
        self._include: tuple[Site, int] | None = None
        self._identifies: Callable[[str, Mapping[str, str]], bool] | None = None
        self._sites: list[Site] = []
        self._found: tuple[int, int] | None = None
        self.element: Span | None = None

    def sites(self, fail: Callable[[int, str], XmlError]) -> list[Site]:
        parser, text = self._parser, self._text
        parser.SkippedEntityHandler = self._entity
        if self._identifies or (
            self._includes and (self._open[0][0] or XINCLUDE.encode() in text)
        ):
            parser.StartElementHandler, parser.EndElementHandler = (
                self._start,
                self._end,
            )
        try:
            parser.Parse(_HEAD + text + b"</_>", True)
        except ExpatError as error:
            at = min(parser.ErrorByteIndex - len(_HEAD), len(text))
            raise fail(at, explain(error, text[:at][-200:], text[at:])) from None
        finally:
            del self._parser
        return self._sites

    def find(
        self,
        identifies: Callable[[str, Mapping[str, str]], bool],
        fail: Callable[[int, str], XmlError],
    ) -> Span | None:
        """The first element of which `identifies` is true."""
        self._identifies = identifies
        self.sites(fail)
        return self.element

    def _at(self) -> int:
        return self._parser.CurrentByteIndex - len(_HEAD)

    def _tag_end(self, at: int) -> int:
        found = _TAG.match(self._text, at)
        return found.end() if found else at

    def _entity(self, name: str, is_parameter: bool) -> None:
        if self._include is None:
            at = self._at()
            self._sites.append(
                Site(at, at + len(name.encode()) + 2, self._open[-1][0], name)
            )

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        prefixes, base, at = *self._open[-1][:2], self._at()
        for prefix, uri in declarations_in(attributes).items():
            prefixes = prefixes | {prefix} if uri == XINCLUDE else prefixes - {prefix}
        if "xml:base" in attributes:
            base = posixpath.join(posixpath.dirname(base), attributes["xml:base"])
        self._open.append((prefixes, base, at))
        depth = len(self._open)
        if (
            self._identifies
            and at >= 0
            and not self._found
            and self._identifies(name, attributes)
        ):
            self._found = (at, depth)
        if (
            prefix_of(name) in prefixes
            and self._include is None
            and name.rpartition(":")[2] == "include"
        ):
            self._include = (
                Site(at, at, prefixes, "", self._values(at, attributes), base),
                depth,
            )

    def _values(self, at: int, attributes: dict[str, str]) -> dict[str, str]:
        """This parser drops entities from values, so a tag that has any is read again."""
        tag = self._text[at : self._tag_end(at)]
        if names := names_in(tag):
            parser = ParserCreate("utf-8")
            parser.StartElementHandler = lambda name, values: attributes.update(values)
            try:
                parser.Parse(self._dialect.doctype(names) + tag, False)
            except ExpatError:
                return {"href": tag.decode()}  # which names no file
        return attributes

    def _end(self, name: str) -> None:
        depth, (prefixes, _, start) = len(self._open), self._open.pop()
        if start < 0:
            return
        inner = self._tag_end(start)
        is_empty = self._text[inner - 2] == ord("/")
        closing = inner if is_empty else self._at()
        end = inner if is_empty else self._tag_end(closing)
        if self._found == (start, depth):
            self.element = (start, end)
        if self._include is None:
            return
        site, its_depth = self._include
        if depth == its_depth:
            site.end, self._include = end, None
            self._sites.append(site)
        elif (
            depth == its_depth + 1
            and prefix_of(name) in prefixes
            and name.endswith("fallback")
        ):
            site.fallback = (inner, closing)
