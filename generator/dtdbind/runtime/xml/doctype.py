"""The entities and attribute defaults in force in a document.

They are those of its own DOCTYPE, and after them those of the bindings' DTD.

If a DOCTYPE names a DTD, expat drops an undeclared entity in silence. So the prolog is
parsed separately, and the rest is parsed under a generated DOCTYPE that names no DTD and
declares all that is needed. Then expat reports an unknown entity, and opens no file.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable
from copy import copy
from functools import partial
from itertools import chain
from pyexpat import ExpatError, ParserCreate

from ..base.errors import XmlError
from ..base.limits import MAX_ENTITY_GROWTH
from ..base.memo import Memo
from ..base.syntax import CDATA, COMMENT
from ..grammar.declarations import Grammar
from .diagnosis import explain
from .entities import (
    ENTITY_REFERENCE,
    TOO_MUCH_GROWTH,
    EntitySizes,
    as_written,
    entity_declaration,
    entity_names_in,
    first_reference,
    with_nested_entities,
    with_placeholders,
    with_unresolved,
)
from .locations import Folder, names_url
from .prolog import Prolog, read_prolog
from .scanning import start_tags

_REFERENCE = rb"(?s)%b|%b|%b" % (COMMENT, CDATA, ENTITY_REFERENCE.pattern)
_TAG_NAME = re.compile(rb"<([^\s!?/<>]+)")


def read_doctype(
    grammar: Grammar,
    text: bytes,
    name: str,
    folder: Folder | None = None,
    path: str = "",
) -> EffectiveDoctype:
    """The declarations in force in a whole text. The rest is as for `read_prolog`."""
    prolog = read_prolog(text, True, name, folder, path)
    assert prolog is not None, "all of the text was given"
    return effective_doctype(grammar, prolog, name)


def effective_doctype(grammar: Grammar, prolog: Prolog, name: str) -> EffectiveDoctype:
    """Many small files have the same prolog, so the result is cached."""
    try:
        doctype: EffectiveDoctype = grammar.cache[_doctypes_by_prolog][prolog]
    except XmlError as error:
        message = f"in the DOCTYPE: {error.message}"
        raise XmlError(message, file=name, line=prolog.end[0]) from None
    return doctype


def _doctypes_by_prolog(grammar: Grammar) -> Memo[Prolog, EffectiveDoctype]:
    return Memo(partial(_new_doctype, grammar), limit=32)


def _new_doctype(grammar: Grammar, prolog: Prolog) -> EffectiveDoctype:
    """Prologs that declare the same share their tables. They often differ by a comment."""
    for known in list(grammar.cache[_doctypes_by_prolog].values()):
        if known.prolog.declarations == prolog.declarations:
            doctype: EffectiveDoctype = copy(known)
            doctype.prolog = prolog
            return doctype
    return EffectiveDoctype(grammar, prolog)


class EffectiveDoctype:
    """The declarations of one document's DOCTYPE, merged with those of the grammar.

    `entities` has the text of each internal entity, and `external` the system
    identifier of each that is another file. `declared` has all names, unparsed ones too.
    """

    def __init__(self, grammar: Grammar, prolog: Prolog) -> None:
        self.prolog = prolog
        self.allows_undeclared_entities = (
            prolog.allows_undeclared_entities or grammar.any_entity
        )
        own = {name: system for name, (system, _) in prolog.external_entities.items()}
        self.external = {
            name: system
            for name, system in {**grammar.external_entities, **own}.items()
            if name not in prolog.entities
        }
        self.urls = {
            n: system for n, system in self.external.items() if names_url(system)
        }
        """Those of `external` that are at a URL. They are treated like undeclared ones."""
        self.entities = {
            name: text
            for name, text in {**grammar.entities, **prolog.entities}.items()
            if name not in self.external
        }
        self.declared = {*self.entities, *self.external, *grammar.unparsed_entities}
        self._only_in_dtd = self.declared - prolog.entities.keys() - own.keys()
        self.declared |= prolog.unparsed_entities.keys()
        self.defaults: dict[str, dict[str, str]] = {}
        """The defaults in the document's own ATTLISTs, by element and attribute."""
        self.attribute_types: dict[tuple[str, str], str] = {}
        self._attlists = prolog.attribute_lists.encode()
        self._doctypes = Memo(self._doctype, limit=64)
        self._declarations = Memo(self._declaration)
        self._element_counts = Memo(self._count_elements)
        self._tag_costs: dict[bytes, int] = {}
        self._costs = self._entity_costs()
        if prolog.attribute_lists:
            self._read_attlists()
            self._tag_costs = {
                element.encode(): sum(map(len, chain(*defaults.items())))
                for element, defaults in self.defaults.items()
            }
            self._costs = self._entity_costs()
        self.has_markup_entities = any("<" in text for text in self.entities.values())
        self.may_hide_markup = self.has_markup_entities or bool(self.defaults)
        """Whether parsing may give elements or attributes that the text does not show."""

    def _entity_costs(self) -> dict[bytes, int]:
        """How many characters a reference to each entity adds."""
        sizes = EntitySizes()
        for name, text in self.entities.items():
            # One that only stands for a character cannot make a document grow.
            may_grow = len(text) > len(name) or "&" in text or "<" in text
            if may_grow and not (text[:2] == "&#" and text.find(";") == len(text) - 1):
                more = self._cost_of_tags(text.encode())
                if excess := sizes.declare(name, text, more=more):
                    raise XmlError(excess)
        return {name[1:-1].encode(): size for name, size in sizes.sizes.items()}

    def _cost_of_tags(self, text: bytes) -> int:
        names = _TAG_NAME.findall(text) if self._tag_costs else ()
        return sum(self._tag_costs.get(name, 0) for name in names)

    def cost(self, text: bytes) -> int:
        """How many characters entities and defaults would add to a text."""
        costs, total = self._costs, self._cost_of_tags(text)
        if costs and b"&" in text:
            total += sum(costs.get(name, 0) for name in ENTITY_REFERENCE.findall(text))
        return total

    def _read_attlists(self) -> None:
        """Parse the document's ATTLISTs, now that the entities in their defaults are known."""
        if self.cost(self._attlists) > MAX_ENTITY_GROWTH:
            raise XmlError(TOO_MUCH_GROWTH)
        text = self.doctype_text(()) + b"<_/>"
        parser = ParserCreate("utf-8")
        parser.AttlistDeclHandler = self._declare_attribute
        try:
            parser.Parse(text, True)
        except ExpatError as error:
            after = text[parser.ErrorByteIndex :]
            cause = explain(error.code, b"", after, self.entities, self.external)
            raise XmlError(cause) from None

    def _declare_attribute(
        self, element: str, name: str, xml_type: str, default: str | None, required: int
    ) -> None:
        if (element, name) in self.attribute_types:  # the first declaration binds
            return
        self.attribute_types[element, name] = xml_type
        if default is not None:
            text, _ = with_unresolved(default)
            self.defaults.setdefault(element, {})[name] = text

    def has_same_entity(self, name: str, other: EffectiveDoctype) -> bool:
        """Whether a reference to an entity reads the same in both."""
        return all(
            self.entities.get(each) == other.entities.get(each)
            and each not in self.external
            for each in with_nested_entities([name], self.entities)
        )

    def with_placeholders(self, markup: bytes) -> bytes:
        """Markup with a placeholder for each reference that is allowed but has no text."""
        if not (self.urls or self.allows_undeclared_entities):
            return markup
        names = entity_names_in(markup)
        undeclared = names - self.declared if self.allows_undeclared_entities else set()
        # In an attribute, a reference to an external entity is not well-formed.
        in_text = undeclared | (names & self.urls.keys())
        return with_placeholders(markup, in_text, undeclared)

    def url_of(self, name: str) -> str | None:
        """The URL of an entity, by the name that it has in its own file."""
        urls = (url for each, url in self.urls.items() if as_written(each) == name)
        return self.urls.get(name) or next(urls, None)

    def element_offsets(self, text: bytes, start: int) -> array[int]:
        """Where each element of a body starts. One in an entity has the reference's offset.

        expat's C interface gives no byte offsets, and asking it for lines slows a parse by
        a third. So they are found by a search for start tags, and only when they are needed.
        """
        offsets = start_tags(text, start)
        if not self.has_markup_entities:
            return offsets
        for found in re.compile(_REFERENCE).finditer(text, start):
            if found[1]:
                count = self._element_counts[found[1].decode(errors="replace")]
                offsets.extend([found.start()] * count)
        return array("q", sorted(offsets))

    def _count_elements(self, entity: str) -> int:
        """How many elements an entity holds. expat refuses a reference to itself."""
        markup = self.entities.get(entity, "").replace(f"&{entity};", "")
        return len(self.element_offsets(markup.encode(), 0))

    def why_unresolved(self, name: str) -> str:
        if url := self.url_of(name):
            return f"the entity &{name}; was not read: {url} is a URL, and is never fetched"
        return f"the entity &{name}; is not declared"

    def fatal_undeclared_entity(self, markup: bytes) -> tuple[int, str] | None:
        """The offset and name of an entity that is not declared, if that is not allowed."""
        if self.allows_undeclared_entities:
            return None
        return first_reference(markup, entity_names_in(markup) - self.declared)

    def entity_of_unread_dtd(
        self, text: bytes, start: int, end: int
    ) -> tuple[int, str] | None:
        """The offset of a reference that needs the DTD where none counts, and a message.

        The bindings know the entity, but it is not well-formed (XML 1.0, section 4.1).
        """
        if self.prolog.allows_undeclared_entities or not self._only_in_dtd:
            return None
        markup = text[start:end]
        names = {
            name
            for name in entity_names_in(markup)
            if with_nested_entities([name], self.entities) & self._only_in_dtd
        }
        if (found := first_reference(markup, names)) is None:
            return None
        is_standalone = self.prolog.standalone
        advice = 'remove standalone="yes"' if is_standalone else "name it in a DOCTYPE"
        message = f"&{found[1]}; needs the DTD, which other parsers will not read"
        return start + found[0], f"{message}; {advice}"

    def doctype_text(self, used: Iterable[str]) -> bytes:
        """The generated DOCTYPE for a text that refers to the `used` entities."""
        return self._doctypes[frozenset(used)] if used or self._attlists else b""

    def _doctype(self, used: frozenset[str]) -> bytes:
        subset = self.entity_declarations(used | entity_names_in(self._attlists))
        subset += self.with_placeholders(self._attlists)
        return subset and b"<!DOCTYPE _ [%b]>\n" % subset

    def entity_declarations(self, used: Iterable[str]) -> bytes:
        """The declarations of these internal entities, and of those that they refer to."""
        names = with_nested_entities(used, self.entities) & self.entities.keys()
        return "".join(self._declarations[name] for name in sorted(names)).encode()

    def _declaration(self, name: str) -> str:
        text = self.with_placeholders(self.entities[name].encode()).decode()
        return entity_declaration(name, text)
