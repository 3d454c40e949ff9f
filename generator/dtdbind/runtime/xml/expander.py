"""Joining a document's files and entities into one text, with marks around each part."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from copy import copy

from ..base.errors import Position
from ..base.files import check_size
from ..base.limits import ENTITY_GROWTH_PER_BYTE, MAX_ENTITY_DEPTH, MAX_ENTITY_GROWTH
from ..base.syntax import attribute_markup
from ..grammar.declarations import XINCLUDE, Grammar
from .doctype import EffectiveDoctype, effective_doctype, read_doctype
from .entities import (
    ALIAS,
    TOO_DEEP,
    TOO_MUCH_GROWTH,
    alias,
    entity_names_in,
    replace_references,
)
from .expanded_source import ExpandedSource, IncludedPart, SourceMapEntry, part_mark
from .locations import Folder
from .namespaces import declaration_of
from .prolog import Prolog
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
    location = ""
    if folder:
        folder = folder.with_files([source])  # it may include a part of itself
        # A document that was not read from a path counts as lying in the folder.
        top = os.path.join(folder.path, "")
        location = os.path.normpath(source.path) if source.path else top
    doctype = doctype or read_doctype(
        grammar, source.text, source.name, folder, location
    )
    main = XmlDocument(source, location, doctype, 0)
    resolver = IncludeResolver(grammar, folder, main)
    body, expander = resolver.body(main, 0), _Expander(resolver, main)
    expander.put(source.text[: body.span[0]], body, 0)
    expander.expand(body, {}, [(source, body.span[0])])
    whole = ExpandedSource(source, doctype, b"".join(expander.texts))
    whole.parts, whole.source_map = expander.parts, expander.source_map
    whole.folder, whole.pointed_into = folder, resolver.pointers.passed_through
    if len(resolver.documents) > 1 or resolver.unread:
        whole.doctype = effective_doctype(grammar, expander.prolog(), source.name)
    return whole


class _Expander:
    def __init__(self, resolver: IncludeResolver, main: XmlDocument) -> None:
        self._resolver = resolver
        self._main = main
        self.texts: list[bytes] = []
        self.parts: list[IncludedPart] = []
        self.source_map: list[SourceMapEntry] = []
        self._size, self._allowance = 0, MAX_ENTITY_GROWTH
        self._counted: set[Source] = set()
        # The entities of the main file, and under their aliases those of the others.
        self._entities = dict(main.doctype.prolog.entities)
        self._external = dict(main.doctype.prolog.external_entities)

    def prolog(self) -> Prolog:
        """The main one, with the entities and the unread references of all the files."""
        merged = copy(self._main.doctype.prolog)
        merged.entities, merged.external_entities = self._entities, self._external
        merged.unread = merged.unread + [
            (message, position) for position, message in self._resolver.unread.items()
        ]
        for source, _, doctype, _ in list(self._resolver.documents.values())[1:]:
            prolog, unparsed = doctype.prolog, merged.unparsed_entities
            merged.unparsed_entities = prolog.unparsed_entities | unparsed
            merged.unread += [
                (message, Position(source.name, place[-2], place[-1] + 1))
                for message, place in prolog.unread
            ]
            # The resolver has already checked each file's entities by its own DOCTYPE.
            if prolog.allows_undeclared_entities:
                merged.has_parameters, merged.standalone = True, False
        return merged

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
        if fragment.document is not self._main:
            text = self._with_aliases(text, fragment.document)
            for found in ALIAS.finditer(text):  # which takes up no room in the file
                self.put(text[done : found.end()], fragment, start)
                start, done = start + found.start() - done, found.end()
        self.put(text[done:], fragment, start)

    def _with_aliases(self, markup: bytes, document: XmlDocument) -> bytes:
        """Give an alias to each entity that means something else in the main file."""
        doctype, references = document.doctype, {}
        for name in entity_names_in(markup):
            if doctype.has_same_entity(name, self._main.doctype):
                continue
            new = alias(name, document.number)
            references[name] = f"&{new};".encode()
            if name in doctype.urls:
                self._external[new] = doctype.urls[name], ""
            elif name in doctype.entities and new not in self._entities:
                self._entities[new] = ""  # in case it refers to itself
                text = self._with_aliases(doctype.entities[name].encode(), document)
                self._entities[new] = text.decode()
        if not references:
            return markup
        return replace_references(markup, lambda name, _: references.get(name))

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
