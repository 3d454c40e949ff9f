"""Putting a document together from its entities and the files that it includes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import copy
from functools import partial
from typing import NamedTuple

from ..base.errors import Position, XmlError, error_at, quoted
from ..base.files import FilePath, Input, check_size, name_of, path_of, read_all
from ..base.limits import ENTITY_GROWTH_PER_BYTE, MAX_ENTITY_DEPTH, MAX_ENTITY_GROWTH
from ..base.syntax import COMMENT, escape_text
from ..grammar.declarations import Grammar, declares_namespace
from .diagnosis import SECOND_ROOT, unknown_entity
from .doctype import EffectiveDoctype, effective_doctype
from .entities import ALIAS, TOO_MUCH_GROWTH, alias, names_in, reached, respelt
from .expanded_source import (
    MARK_TARGET,
    ExpandedSource,
    Part,
    SourceMapEntry,
    Span,
    mark,
)
from .folder import Folder, NotThereError
from .prolog import read_prolog
from .references import Finder, Site
from .source import Source
from .xinclude_context import XIncludeContext

_TEXT_DECLARATION = re.compile(rb"(?:\xef\xbb\xbf)?(?:<\?xml\s.*?\?>)?", re.DOTALL)
_POINTER = re.compile(
    r"""element\(([^/()]+)\)|xpointer\(id\(["']([^"']+)["']\)\)|([^()]+)"""
)
_EPILOG = re.compile(rb"(?:\s+|%b)*+" % COMMENT, re.DOTALL)
_COST_OF_A_PART = 100


def read_source(source: Input) -> Source:
    return Source(read_all(source), name_of(source), path_of(source))


def _doctype(
    grammar: Grammar, source: Source, folder: Folder | None
) -> EffectiveDoctype:
    prolog = read_prolog(source.text, True, source.name, folder, source.path)
    assert prolog is not None, "all of the text was given"
    return effective_doctype(grammar, prolog, source.name)


def expand_source(
    grammar: Grammar, source: Source, includes: FilePath | Folder | None
) -> ExpandedSource:
    if includes is None:
        return ExpandedSource(source, _doctype(grammar, source, None), source.text)
    folder = includes if isinstance(includes, Folder) else Folder(includes)
    if source.path:  # it may include a part of itself
        folder.files[os.path.realpath(source.path)] = source
    return _Assembler(grammar, source, _doctype(grammar, source, folder), folder).run()


def with_entities_expanded(
    grammar: Grammar, expanded: ExpandedSource
) -> ExpandedSource:
    """An assembly in whose text every element stands, those from entities too."""
    doctype = expanded.doctype
    if expanded.folder is not None or not doctype.may_hide_markup:
        return expanded
    if expanded.expansion is None:
        expanded.expansion = _Assembler(grammar, expanded.source, doctype, None).run()
    return expanded.expansion


class _Context(NamedTuple):
    """Where a text is from. `at` is set for an internal entity: the place that refers to it.

    `aliases` are its document's, and grow as that is read.
    """

    source: Source
    doctype: EffectiveDoctype
    aliases: dict[str, str]
    within: tuple[object, ...] = ()
    setting: XIncludeContext = XIncludeContext()
    at: int | None = None

    def error(self, offset: int, message: str) -> XmlError:
        position = self.source.position(offset if self.at is None else self.at)
        return error_at(position, message)


class _Assembler:
    def __init__(
        self,
        grammar: Grammar,
        source: Source,
        doctype: EffectiveDoctype,
        folder: Folder | None,
    ) -> None:
        self._grammar = grammar
        self._source = source
        self._doctype = doctype
        self._folder = folder
        self._out: list[bytes] = []
        self._size = self._allowance = 0
        self._counted: set[Source] = set()
        self._parts: list[Part] = []
        self._stints: list[SourceMapEntry] = []
        self._sites: dict[object, list[Site]] = {}
        self._indexes: dict[object, Finder] = {}
        self._documents = {source: _Context(source, doctype, {})}
        self._numbers = {doctype: 0}
        self._aliased: dict[str, str] = {}
        self._has_markup: dict[tuple[EffectiveDoctype, str], bool] = {}

    def run(self) -> ExpandedSource:
        source, own = self._source, self._doctype
        start = len(own.prolog.text)
        context = self._documents[source]._replace(within=((source, start),))
        self._put(source.text[:start], context, 0)
        self._expand(source.text[start:], context, start)
        doctype = self._joint_dialect() if len(self._documents) > 1 else own
        text = b"".join(self._out)
        return ExpandedSource(
            source, doctype, text, self._parts, self._stints, self._folder, own
        )

    def _joint_dialect(self) -> EffectiveDoctype:
        prolog = copy(self._doctype.prolog)
        prolog.entities = prolog.entities | self._aliased
        prolog.unparsed_entities = set(prolog.unparsed_entities)
        prolog.unread = list(prolog.unread)
        for source, context in list(self._documents.items())[1:]:
            its = context.doctype.prolog
            prolog.unparsed_entities |= its.unparsed_entities
            prolog.unread += [
                (message, Position(source.name, spot[-2], spot[-1] + 1))
                for message, spot in its.unread
            ]
            if (
                its.allows_undeclared_entities
            ):  # `_expand` has held each file to its own rule
                prolog.has_parameters, prolog.standalone = True, False
        return effective_doctype(self._grammar, prolog, self._source.name)

    def _put(
        self, text: bytes, context: _Context, offset: int, is_fixed: bool = False
    ) -> None:
        if context.source not in self._counted:
            self._counted.add(context.source)
            self._allowance += (1 + ENTITY_GROWTH_PER_BYTE) * len(context.source.text)
        at = offset if context.at is None else context.at
        self._stints.append(
            SourceMapEntry(
                self._size, context.source, at, is_fixed or context.at is not None
            )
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
            raise context.error(offset, TOO_MUCH_GROWTH)

    def _copy(self, text: bytes, context: _Context, offset: int) -> None:
        """Add a text that holds no part. An alias takes up no room in the file."""
        if not context.aliases:
            self._put(text, context, offset)
            return
        text, done = _aliased(text, context.aliases), 0
        for found in ALIAS.finditer(text):
            self._put(text[done : found.end()], context, offset)
            offset, done = offset + found.start() - done, found.end()
        self._put(text[done:], context, offset)

    def _expand(self, text: bytes, context: _Context, offset: int) -> None:
        """Add a text that stands at `offset` in its file, and all that it refers to."""
        if (key := (text, context.setting, context.doctype)) not in self._sites:
            self._sites[key] = self._finder(text, context, offset).sites
            self._check(text, context, offset)
            self._alias(text, context)
        done = 0
        for site in self._sites[key]:
            if site.entity and not self._holds_markup(site.entity, context.doctype):
                continue
            self._copy(text[done : site.start], context, offset + done)
            try:
                self._follow(site, text, context, offset)
            except NotThereError as error:
                raise context.error(offset + site.start, error.message) from None
            done = site.end
        self._copy(text[done:], context, offset + done)

    def _finder(
        self, text: bytes, context: _Context, offset: int, with_ids: bool = False
    ) -> Finder:
        return Finder(
            text,
            context.setting if self._folder else None,
            context.doctype,
            lambda at, cause: context.error(offset + at, cause),
            partial(_ids_of, self._grammar) if with_ids else None,
        )

    def _check(self, text: bytes, context: _Context, offset: int) -> None:
        if (at := text.find(b"<?%b" % MARK_TARGET.encode())) >= 0:
            raise context.error(offset + at, f"{MARK_TARGET} is reserved; remove it")
        if stray := context.doctype.fatal_stray(text):
            raise context.error(offset + stray[0], unknown_entity(stray[1]))

    def _alias(self, text: bytes, context: _Context) -> None:
        """An included document has entities of its own, which get other names in the whole."""
        doctype, aliases = context.doctype, context.aliases
        if doctype is self._doctype:
            return
        new = {
            name: alias(name, self._numbers[doctype])
            for name in reached(names_in(text), doctype.entities) - aliases.keys()
            if not doctype.agrees_on(name, self._doctype)
        }
        aliases |= new
        for name in new.keys() & doctype.entities.keys():
            replacement = _aliased(doctype.entities[name].encode(), aliases)
            self._aliased[new[name]] = replacement.decode()

    def _holds_markup(self, name: str, doctype: EffectiveDoctype) -> bool:
        if (doctype, name) not in self._has_markup:
            self._has_markup[doctype, name] = any(
                "<" in doctype.entities.get(each, "")
                or (self._folder is not None and each in doctype.external)
                for each in reached([name], doctype.entities)
            )
        return self._has_markup[doctype, name]

    def _follow(self, site: Site, text: bytes, outer: _Context, offset: int) -> None:
        """Add the part that a site stands for."""
        at, reference = offset + site.start, text[site.start : site.end]
        try:
            part, inner = self._referred(site, outer, at)
            start = part.span[0]
        except NotThereError:
            if site.fallback is None:
                raise
            first, last = site.fallback
            part = Part("fallback", text[first:last], closing=text[last : site.end])
            inner = outer._replace(setting=site.around.entered(site.attributes))
            reference, start = text[site.start : first], offset + first
        identity = (part.source, start) if part.form in ("file", "document") else None
        if identity and identity in outer.within:
            message = f"{inner.source.name} includes itself; break the cycle"
            raise outer.error(at, message)
        if len(outer.within) > MAX_ENTITY_DEPTH:
            message = (
                f"files and entities nest deeper than the limit of {MAX_ENTITY_DEPTH}"
            )
            raise outer.error(at, f"{message}; write some out in their place")
        number = len(self._parts)
        self._parts.append(
            part._replace(
                reference=reference,
                host=outer.source,
                doctype=inner.doctype,
                aliases=inner.aliases,
                around=site.around,
                inside=inner.setting,
            )
        )
        self._put(mark(number), outer, at, True)
        if part.form == "text":
            self._put(part.own, inner, start, True)
        else:
            inner = inner._replace(within=(*outer.within, identity))
            self._expand(part.own, inner, start)
        self._put(mark(number, closing=True), outer, at, True)

    def _read(self, reference: str, base: str, encoding: str | None = None) -> Source:
        assert self._folder is not None, "without one, no site names a file"
        return self._folder.read(reference, base, encoding)

    def _referred(self, site: Site, outer: _Context, at: int) -> tuple[Part, _Context]:
        name, doctype = site.entity, outer.doctype
        if not name:
            return self._included(site, outer, at)
        if name in doctype.entities:
            inner = outer._replace(
                setting=site.around, at=at if outer.at is None else outer.at
            )
            return Part("entity", doctype.entities[name].encode()), inner
        declared = doctype.prolog.external_entities.get(name)
        source = self._read(*declared or (doctype.external[name], self._source.path))
        found = _TEXT_DECLARATION.match(source.text)
        span = (found.end() if found else 0, len(source.text))
        inner = outer._replace(
            source=source, setting=XIncludeContext(site.around.bound), at=None
        )
        return Part("file", source.text[span[0] :], source, span), inner

    def _included(self, site: Site, outer: _Context, at: int) -> tuple[Part, _Context]:
        get = site.attributes.get
        href, parse, pointer = get("href"), get("parse", "xml"), get("xpointer")
        found = _POINTER.fullmatch(pointer or "")
        # A fallback is for what is missing. Taking it for these would hide the real text.
        if parse not in ("xml", "text"):
            raise outer.error(at, f'parse is {quoted(parse)}; write "xml" or "text"')
        if pointer is not None and not (found and parse == "xml"):
            message = f"the pointer {quoted(pointer)} is not supported"
            raise outer.error(at, f"{message}; point at an ID in an XML file")
        encoding = get("encoding", "utf-8") if parse == "text" else None
        source = outer.source
        if href:
            href = site.around.entered(site.attributes).resolved(href)
            source = self._read(href, source.path, encoding)
        if parse == "text":
            return _as_text(source), outer._replace(source=source, at=None)
        wanted, top = found and found[found.lastindex or 0], self._document(source)
        for span, inner, key in self._elements(wanted, top, _body(top), set(), 0):
            own = inner.source.text[slice(*span)]
            return Part("document", own, inner.source, span, pointed_by=key), inner
        raise NotThereError(
            f"{source.name} has no element with the ID {quoted(wanted or '')}"
        )

    def _elements(
        self,
        wanted: str | None,
        context: _Context,
        span: Span,
        seen: set[object],
        depth: int,
    ) -> Iterator[tuple[Span, _Context, str]]:
        """Those with an ID: in a span of a file, and then in the files that it includes."""
        start, key = span[0], (context.source, span, context.setting)
        if key in seen or depth > MAX_ENTITY_DEPTH:
            return
        seen.add(key)
        if key not in self._indexes:
            text = context.source.text[slice(*span)]
            self._indexes[key] = self._finder(text, context, start, with_ids=True)
        finder = self._indexes[key]
        if wanted in finder.elements:
            (first, last), setting, attribute = finder.elements[wanted]
            inner = context._replace(setting=setting)
            yield (start + first, start + last), inner, attribute
        for site in finder.sites:
            is_file = site.entity in context.doctype.external
            if is_file or not (site.entity or "xpointer" in site.attributes):
                with suppress(NotThereError):
                    part, inner = self._referred(site, context, start + site.start)
                    if part.form != "text":
                        yield from self._elements(
                            wanted, inner, part.span, seen, depth + 1
                        )

    def _document(self, source: Source) -> _Context:
        if source not in self._documents:
            doctype = _doctype(self._grammar, source, self._folder)
            self._check_defaults(source, doctype)
            self._numbers[doctype] = len(self._numbers)
            top = self._documents[source] = _Context(source, doctype, {})
            (_, end), _, _ = next(self._elements(None, top, _body(top), set(), 0))
            if (rest := _EPILOG.match(source.text, end)) and rest.end() < _body(top)[1]:
                raise top.error(rest.end(), SECOND_ROOT)
        return self._documents[source]

    def _check_defaults(self, source: Source, doctype: EffectiveDoctype) -> None:
        for element, defaults in doctype.defaults.items():
            declared = self._grammar.elements.get(element)
            attributes = declared.attributes.values() if declared else ()
            usual = {attribute.name: attribute.default for attribute in attributes}
            usual |= self._doctype.defaults.get(element, {})
            for name, text in defaults.items():
                is_ours = element.startswith("xi:") or (
                    declares_namespace(name) and self._grammar.is_implied(name, text)
                )
                if text != usual.get(name) and not is_ours:
                    raise XmlError(
                        f"<{element}> {name} has a default that the main file lacks;"
                        " declare it there too",
                        file=source.name,
                        line=1,
                    )


def _body(document: _Context) -> Span:
    return len(document.doctype.prolog.text), len(document.source.text)


def _as_text(source: Source) -> Part:
    span = (3 * source.text.startswith(b"\xef\xbb\xbf"), len(source.text))
    try:
        own = escape_text(source.text[span[0] :].decode()).encode()
    except UnicodeDecodeError:
        message = 'this is not UTF-8; name its encoding="..." where it is included'
        raise XmlError(message, file=source.name) from None
    except XmlError as error:
        raise XmlError(error.message, file=source.name) from None
    return Part("text", own, source, span)


def _ids_of(grammar: Grammar, name: str, attributes: Mapping[str, str]) -> list[str]:
    declared = grammar.elements.get(name)
    known = declared.attributes if declared else {}
    return [
        key
        for key in attributes
        if (known[key].type == "ID" if key in known else key in ("id", "xml:id"))
    ]


def _aliased(markup: bytes, aliases: Mapping[str, str]) -> bytes:
    return respelt(markup, lambda name, _: f"&{aliases.get(name, name)};".encode())
