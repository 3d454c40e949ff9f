"""Putting a document together from its entities and the files that it includes."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from copy import copy
from typing import NamedTuple

from ..base.errors import XmlError, error_at, quoted
from ..base.files import FilePath, Input, check_size, name_of, read_all
from ..base.limits import ENTITY_GROWTH_PER_BYTE, MAX_ENTITY_DEPTH, MAX_ENTITY_GROWTH
from ..base.syntax import escape_text
from ..grammar.declarations import Grammar
from .assembly import MARK_TARGET, Assembly, Part, Span, Stint, mark
from .dialect import Dialect, dialect_of
from .entities import TOO_MUCH_GROWTH, names_in, reached, respelt
from .folder import Folder, NotThereError
from .prolog import read_prolog
from .references import Finder, Site
from .source import Source

_TEXT_DECLARATION = re.compile(rb"(?:\xef\xbb\xbf)?(?:<\?xml\s.*?\?>)?", re.DOTALL)
_POINTER = re.compile(
    r"""element\(([^/()]+)\)|xpointer\(id\(["'](.+)["']\)\)|([^()]+)"""
)
_COST_OF_A_PART = 100


def read_source(source: Input) -> Source:
    name = name_of(source)
    is_file = isinstance(source, str | os.PathLike) or os.path.isfile(name)
    return Source(read_all(source), name, os.path.abspath(name) if is_file else "")


def _dialect(grammar: Grammar, source: Source, folder: Folder | None) -> Dialect:
    prolog = read_prolog(source.text, True, source.name, folder, source.path)
    assert prolog is not None, "all of the text was given"
    return dialect_of(grammar, prolog, source.name)


def assemble(
    grammar: Grammar, source: Source, includes: FilePath | Folder | None
) -> Assembly:
    if includes is None:
        return Assembly(source, _dialect(grammar, source, None), source.text)
    folder = includes if isinstance(includes, Folder) else Folder(includes)
    return _Assembler(grammar, source, _dialect(grammar, source, folder), folder).run()


def expanded(grammar: Grammar, assembly: Assembly) -> Assembly:
    """An assembly in whose text every element stands, those from entities too."""
    dialect = assembly.dialect
    if assembly.folder is not None or not dialect.may_hide_markup:
        return assembly
    if assembly.expansion is None:
        assembly.expansion = _Assembler(grammar, assembly.source, dialect, None).run()
    return assembly.expansion


class _Context(NamedTuple):
    """Where a text is from. `at` is set for an internal entity: the place that refers to it."""

    source: Source
    dialect: Dialect
    aliases: Mapping[str, str]
    within: tuple[object, ...]
    prefixes: frozenset[str] = frozenset()
    at: int | None = None


class _Assembler:
    def __init__(
        self, grammar: Grammar, source: Source, dialect: Dialect, folder: Folder | None
    ) -> None:
        self._grammar = grammar
        self._source = source
        self._dialect = dialect
        self._folder = folder
        self._out: list[bytes] = []
        self._size = self._allowance = 0
        self._counted: set[Source] = set()
        self._parts: list[Part] = []
        self._stints: list[Stint] = []
        self._sites: dict[object, list[Site]] = {}
        self._documents: dict[Source, _Context] = {}
        self._aliased: dict[str, str] = {}
        self._has_markup: dict[tuple[Dialect, str], bool] = {}

    def run(self) -> Assembly:
        source, dialect = self._source, self._dialect
        start = len(dialect.prolog.text)
        context = _Context(
            source, dialect, {}, ((os.path.realpath(source.path), start),)
        )
        self._put(source.text[:start], context, 0)
        self._expand(source.text[start:], context, start)
        if self._documents:
            prolog = copy(dialect.prolog)
            prolog.entities = prolog.entities | self._aliased
            prolog.has_parameters |= any(
                c.dialect.prolog.allows_strays for c in self._documents.values()
            )
            dialect = dialect_of(self._grammar, prolog, source.name)
        text = b"".join(self._out)
        return Assembly(
            source,
            dialect,
            text,
            self._parts,
            self._stints,
            self._folder,
            self._dialect,
        )

    def _error(self, context: _Context, offset: int, message: str) -> XmlError:
        return error_at(
            context.source.position(offset if context.at is None else context.at),
            message,
        )

    def _put(
        self, text: bytes, context: _Context, offset: int, is_fixed: bool = False
    ) -> None:
        if context.source not in self._counted:
            self._counted.add(context.source)
            self._allowance += (1 + ENTITY_GROWTH_PER_BYTE) * len(context.source.text)
        at = offset if context.at is None else context.at
        self._stints.append(
            Stint(self._size, context.source, at, is_fixed or context.at is not None)
        )
        self._out.append(text)
        self._size += len(text)
        check_size(
            self._size, self._source.name, "the files that it includes count too"
        )
        if (
            self._size + _COST_OF_A_PART * len(self._parts)
            > MAX_ENTITY_GROWTH + self._allowance
        ):
            raise self._error(context, offset, TOO_MUCH_GROWTH)

    def _expand(self, text: bytes, context: _Context, offset: int) -> None:
        """Add a text that stands at `offset` in its file, and all that it refers to."""
        if (at := text.find(MARK_TARGET.encode())) >= 0:
            raise self._error(
                context, offset + at, f"{MARK_TARGET} is reserved; remove it"
            )
        prefixes = context.prefixes if self._folder else None
        if (key := (text, prefixes)) not in self._sites:
            self._sites[key] = Finder(text, prefixes, context.dialect).sites(
                lambda at, cause: self._error(context, offset + at, cause)
            )
        done = 0
        for site in self._sites[key]:
            if site.entity and not self._holds_markup(site.entity, context.dialect):
                continue
            self._put(
                _aliased(text[done : site.start], context.aliases),
                context,
                offset + done,
            )
            here = context._replace(prefixes=site.prefixes)
            try:
                (self._entity if site.entity else self._include)(
                    site, text, here, offset
                )
            except NotThereError as error:
                raise self._error(context, offset + site.start, error.message) from None
            done = site.end
        self._put(_aliased(text[done:], context.aliases), context, offset + done)

    def _holds_markup(self, name: str, dialect: Dialect) -> bool:
        if (dialect, name) not in self._has_markup:
            self._has_markup[dialect, name] = any(
                "<" in dialect.entities.get(each, "")
                or (self._folder is not None and each in dialect.external)
                for each in reached([name], dialect.entities)
            )
        return self._has_markup[dialect, name]

    def _part(
        self, part: Part, inner: _Context, offset: int, outer: _Context, at: int
    ) -> None:
        identity = (part.source.path, offset) if part.source else object()
        if identity in outer.within:
            raise self._error(
                outer, at, f"{inner.source.name} includes itself; break the cycle"
            )
        if len(outer.within) > MAX_ENTITY_DEPTH:
            message = (
                f"files and entities nest deeper than the limit of {MAX_ENTITY_DEPTH}"
            )
            raise self._error(outer, at, f"{message}; write some out in their place")
        self._parts.append(part._replace(host=outer.source))
        number = len(self._parts) - 1
        self._put(mark(number), outer, at, True)
        if part.form == "text":
            self._put(part.own, inner, offset)
        else:
            self._expand(
                part.own, inner._replace(within=(*outer.within, identity)), offset
            )
        self._put(mark(number, closing=True), outer, at, True)

    def _entity(self, site: Site, text: bytes, context: _Context, offset: int) -> None:
        name, dialect, at = site.entity, context.dialect, offset + site.start
        reference = _aliased(text[site.start : site.end], context.aliases)
        if name in dialect.entities:
            part = Part("entity", reference, dialect.entities[name].encode())
            inner = context._replace(at=at if context.at is None else context.at)
            self._part(part, inner, 0, context, at)
            return
        assert self._folder is not None
        declared = dialect.prolog.external_entities.get(name)
        source = self._folder.read(
            *declared or (dialect.external[name], self._source.path)
        )
        found = _TEXT_DECLARATION.match(source.text)
        start = found.end() if found else 0
        part = Part(
            "file", reference, source.text[start:], source, (start, len(source.text))
        )
        self._part(part, context._replace(source=source, at=None), start, context, at)

    def _include(self, site: Site, text: bytes, context: _Context, offset: int) -> None:
        reference, at = text[site.start : site.end], offset + site.start
        try:
            part, inner = self._included(site, reference, context)
        except NotThereError:
            if site.fallback is None:
                raise
            start, end = site.fallback
            part = Part(
                "fallback",
                text[site.start : start],
                text[start:end],
                closing=text[end : site.end],
            )
            self._part(part, context, offset + start, context, at)
        else:
            self._part(part, inner, part.span[0], context, at)

    def _included(
        self, site: Site, reference: bytes, context: _Context
    ) -> tuple[Part, _Context]:
        assert self._folder is not None
        href, parse = site.attributes.get("href", ""), site.attributes.get(
            "parse", "xml"
        )
        if parse not in ("xml", "text"):
            raise NotThereError(f'parse is {quoted(parse)}; write "xml" or "text"')
        if site.base and href and not os.path.isabs(href) and "://" not in href:
            href = site.base[: site.base.rfind("/") + 1] + href
        encoding = site.attributes.get("encoding", "utf-8") if parse == "text" else None
        source = (
            self._folder.read(href, context.source.path, encoding)
            if href
            else context.source
        )
        if parse == "text":
            start = 3 * source.text.startswith(b"\xef\xbb\xbf")
            try:
                own = escape_text(source.text[start:].decode()).encode()
            except (UnicodeDecodeError, XmlError) as error:
                message = f"this cannot be included as {encoding} text: {error}"
                raise XmlError(message, file=source.name) from None
            part = Part("text", reference, own, source, (start, len(source.text)))
            return part, context._replace(source=source, at=None)
        inner = self._document(source)
        span = self._pointed_at(site.attributes.get("xpointer"), inner)
        own = source.text[slice(*span)]
        return (
            Part(
                "document",
                reference,
                own,
                source,
                span,
                b"",
                inner.dialect,
                inner.aliases,
            ),
            inner,
        )

    def _document(self, source: Source) -> _Context:
        """An included document has entities of its own, which get other names in the whole."""
        if source not in self._documents:
            dialect, main = _dialect(self._grammar, source, self._folder), self._dialect
            self._check_defaults(source, dialect)
            aliases = {
                name: f"{name}\xb7{len(self._documents)}"
                for name in reached(names_in(source.text), dialect.entities)
                if not dialect.agrees_on(name, main)
            }
            for name in aliases.keys() & dialect.entities.keys():
                self._aliased[aliases[name]] = _aliased(
                    dialect.entities[name].encode(), aliases
                ).decode()
            self._documents[source] = _Context(source, dialect, aliases, ())
        return self._documents[source]

    def _check_defaults(self, source: Source, dialect: Dialect) -> None:
        for element, defaults in dialect.defaults.items():
            declared = self._grammar.elements.get(element)
            usual = (
                {n: a.default for n, a in declared.attributes.items()}
                if declared
                else {}
            )
            for name, text in defaults.items():
                if text != (usual | self._dialect.defaults.get(element, {})).get(name):
                    message = (
                        f"<{element}> {name} has a default that the main file lacks"
                    )
                    raise XmlError(
                        f"{message}; declare it there too", file=source.name, line=1
                    )

    def _pointed_at(self, pointer: str | None, context: _Context) -> Span:
        text, start = context.source.text, len(context.dialect.prolog.text)
        found = None if pointer is None else _POINTER.fullmatch(pointer)
        if pointer is not None and found is None:
            raise NotThereError(
                f"the pointer {quoted(pointer)} is not supported; point at an ID"
            )
        wanted = found[found.lastindex or 0] if found else None

        def identifies(name: str, attributes: Mapping[str, str]) -> bool:
            declared = self._grammar.elements.get(name)
            ids = (
                [a.name for a in declared.attributes.values() if a.type == "ID"]
                if declared
                else ["id"]
            )
            return wanted is None or wanted in map(attributes.get, ("xml:id", *ids))

        span = Finder(text[start:], None, context.dialect).find(
            identifies, lambda at, cause: self._error(context, start + at, cause)
        )
        if span is None:
            raise NotThereError(
                f"{context.source.name} has no element with the ID {quoted(wanted or '')}"
            )
        return start + span[0], start + span[1]


def _aliased(markup: bytes, aliases: Mapping[str, str]) -> bytes:
    if not aliases:
        return markup
    return respelt(markup, lambda name, _: f"&{aliases.get(name, name)};".encode())
