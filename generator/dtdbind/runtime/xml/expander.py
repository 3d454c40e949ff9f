"""Joining a document's files and entities into one text, with marks around each part."""

from __future__ import annotations

import re
from collections.abc import Mapping
from copy import copy

from ..base.errors import Position
from ..base.files import check_size
from ..base.limits import ENTITY_GROWTH_PER_BYTE, MAX_ENTITY_DEPTH, MAX_ENTITY_GROWTH
from ..base.syntax import attribute_markup
from ..grammar.declarations import XINCLUDE, Grammar
from .doctype import EffectiveDoctype, effective_doctype
from .entities import (
    ALIAS,
    TOO_DEEP,
    TOO_MUCH_GROWTH,
    alias,
    entity_names_in,
    replace_references,
    with_nested_entities,
)
from .expanded_source import ExpandedSource, IncludedPart, SourceMapEntry, part_mark
from .folder import Folder
from .namespaces import declaration_of
from .reference_finder import Fragment, Item, XmlDocument, items_in, outermost
from .source import Source
from .xinclude import IncludeResolver

_COST_OF_A_PART = 100  # counted as growth, so that empty parts cannot multiply freely


def expand(
    grammar: Grammar,
    source: Source,
    folder: Folder | None,
    doctype: EffectiveDoctype | None = None,
) -> ExpandedSource:
    folder = folder and folder.with_files([source])  # it may include a part of itself
    resolver = IncludeResolver(grammar, folder)
    location = folder.location_of(source) if folder else ""
    main = resolver.document(source, location, doctype)
    body, expander = resolver.body(main, 0), _Expander(resolver, main)
    expander.put(source.text[: body.span[0]], body, 0)
    expander.expand(body, {}, [(source, body.span[0])])
    return ExpandedSource(
        source,
        expander.merged_doctype(grammar),
        b"".join(expander.texts),
        expander.parts,
        expander.source_map,
        folder,
        main.doctype,
        resolver.pointers.passed_through,
    )


class _Expander:
    def __init__(self, resolver: IncludeResolver, main: XmlDocument) -> None:
        self._resolver = resolver
        self._main = main
        self.texts: list[bytes] = []
        self.parts: list[IncludedPart] = []
        self.source_map: list[SourceMapEntry] = []
        self._size, self._allowance = 0, MAX_ENTITY_GROWTH
        self._counted: set[Source] = set()
        self._numbers: dict[XmlDocument, int] = {}
        self._aliases: dict[XmlDocument, dict[str, str]] = {}
        """For each included document, the names that its entities have in the joined text."""

    def merged_doctype(self, grammar: Grammar) -> EffectiveDoctype:
        """The main DOCTYPE, with the entities and the unread references of all the files."""
        _, *others = self._resolver.documents.values()
        if not (others or self._resolver.unread):
            return self._main.doctype
        merged = copy(self._main.doctype.prolog)
        merged.entities = dict(merged.entities)
        merged.external_entities = dict(merged.external_entities)
        merged.unread = merged.unread + [
            (message, position) for position, message in self._resolver.unread.items()
        ]
        for document in others:
            doctype, prolog = document.doctype, document.doctype.prolog
            for name, new in (aliases := self._aliases.get(document, {})).items():
                if name in doctype.entities:
                    text = _aliased(doctype.entities[name].encode(), aliases)
                    merged.entities[new] = text.decode()
                elif name in doctype.urls:
                    merged.external_entities[new] = (doctype.urls[name], "")
            merged.unparsed_entities = (
                prolog.unparsed_entities | merged.unparsed_entities
            )
            merged.unread += [
                (message, Position(document.source.name, place[-2], place[-1] + 1))
                for message, place in prolog.unread
            ]
            # The resolver has already checked each file's entities by its own DOCTYPE.
            if prolog.allows_undeclared_entities:
                merged.has_parameters, merged.standalone = True, False
        return effective_doctype(grammar, merged, self._main.source.name)

    def put(
        self, text: bytes, fragment: Fragment, offset: int, is_fixed: bool = False
    ) -> None:
        """Add a text, whose positions are those of the fragment from `offset` on."""
        source = fragment.source
        if source not in self._counted:
            self._counted.add(source)
            self._allowance += (1 + ENTITY_GROWTH_PER_BYTE) * len(source.text)
        if fragment.fixed_at is not None:
            offset, is_fixed = fragment.fixed_at, True
        self.source_map.append(SourceMapEntry(self._size, source, offset, is_fixed))
        self.texts.append(text)
        self._size += len(text)
        name = self._main.source.name
        check_size(self._size, name, "the files that it includes count too")
        if self._size + _COST_OF_A_PART * len(self.parts) > self._allowance:
            raise fragment.error(offset, TOO_MUCH_GROWTH)

    def _copy(self, fragment: Fragment, start: int, end: int) -> None:
        """Add a span as it is, but for the aliases of entities."""
        text, done = fragment.text[start:end], 0
        if aliases := self._aliases_for(text, fragment.document):
            text = _aliased(text, aliases)
            for found in ALIAS.finditer(text):  # which takes up no room in the file
                self.put(text[done : found.end()], fragment, start)
                start, done = start + found.start() - done, found.end()
        self.put(text[done:], fragment, start)

    def _aliases_for(self, text: bytes, document: XmlDocument) -> Mapping[str, str]:
        """Give an alias to each entity in a text that means something else in the main file."""
        if document is self._main:
            return {}
        doctype, aliases = document.doctype, self._aliases.setdefault(document, {})
        new = entity_names_in(text) - aliases.keys()
        for name in with_nested_entities(new, doctype.entities) - aliases.keys():
            if not doctype.has_same_entity(name, self._main.doctype):
                number = self._numbers.setdefault(document, len(self._numbers))
                aliases[name] = alias(name, number)
        return aliases

    def expand(
        self,
        fragment: Fragment,
        inherited: Mapping[str, str],
        open_fragments: list[object],
    ) -> None:
        """Add a fragment, and all that it refers to.

        Its outermost elements get the `inherited` namespace declarations that they use.
        `open_fragments` identifies the fragments around it, to find cycles.
        """
        done, end = fragment.span
        top = set(outermost(fragment.items, fragment.span)) if inherited else set()
        for item in items_in(fragment.items, fragment.span):
            if item.start < done:  # in an xi:include that has been replaced
                continue
            passed_on = inherited if item in top else {}
            if inner := self._resolver.follow(item, fragment, 1 if passed_on else 0):
                self._copy(fragment, done, item.start)
                self._add_part(item, fragment, inner, passed_on, open_fragments)
                done = item.end
            elif passed_on and item.kind != "entity":
                name_end = item.start + len(f"<{item.name}".encode())
                self._copy(fragment, done, name_end)
                declarations = self._declarations(item, fragment, passed_on)
                self.put(declarations, fragment, name_end, is_fixed=True)
                done = name_end
        self._copy(fragment, done, end)

    def _declarations(
        self, element: Item, fragment: Fragment, namespaces: Mapping[str, str]
    ) -> bytes:
        markup, document = fragment.text[element.start : element.end], fragment.document
        names = entity_names_in(markup)
        may_use_any = any(self._resolver.has_markup(name, document) for name in names)
        return "".join(
            attribute_markup(declaration_of(prefix), uri)
            for prefix, uri in namespaces.items()
            if declaration_of(prefix) not in element.attributes
            if uri != XINCLUDE or element.kind == "include"
            if may_use_any
            or not prefix
            or re.search(rb"""[<\s"']%b:""" % re.escape(prefix.encode()), markup)
        ).encode()

    def _add_part(
        self,
        item: Item,
        outer: Fragment,
        inner: Fragment,
        inherited: Mapping[str, str],
        open_fragments: list[object],
    ) -> None:
        is_in_a_file = inner.fixed_at is None and inner.kind != "fallback"
        identity = (inner.source, inner.span[0]) if is_in_a_file else None
        if identity and identity in open_fragments:
            message = f"{inner.source.name} includes itself; break the cycle"
            raise outer.error(item.start, message)
        if len(open_fragments) > MAX_ENTITY_DEPTH:
            raise outer.error(item.start, TOO_DEEP)
        namespaces = dict(inner.namespaces)
        if inner.kind in ("entity", "file", "fallback"):
            namespaces = {**inherited, **namespaces}
        elif namespaces.get("") == dict(item.context.namespaces).get(""):
            namespaces.pop("", None)
        unread, number = self._resolver.unread, len(self.parts)
        stands_for_url = bool(unread) and outer.position(item.start) in unread
        self.parts.append(
            IncludedPart(
                inner.kind,
                outer.text[item.start : item.end],
                outer.source,
                inner.source,
                inner.span,
                inner.document.doctype,
                stands_for_url,
            )
        )
        self.put(part_mark(number), outer, item.start, is_fixed=True)
        self.expand(inner, namespaces, [*open_fragments, identity])
        self.put(part_mark(number, closing=True), outer, item.start, is_fixed=True)


def _aliased(markup: bytes, aliases: Mapping[str, str]) -> bytes:
    return replace_references(
        markup, lambda name, _: f"&{aliases.get(name, name)};".encode()
    )
