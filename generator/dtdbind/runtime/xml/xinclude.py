"""What an entity reference or an xi:include element stands for (XInclude 1.0).

An `xpointer` may name an element by its ID, or by element().
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ..base.errors import Position, XmlError, quoted
from ..base.limits import MAX_DEPTH, MAX_ENTITY_DEPTH, MAX_ENTITY_GROWTH
from ..base.syntax import COMMENT, XML_DECLARATION, escape_text
from ..grammar.declarations import Grammar
from .diagnosis import SECOND_ROOT
from .doctype import EffectiveDoctype, read_doctype
from .entities import (
    TOO_DEEP,
    TOO_MUCH_GROWTH,
    with_carriage_returns_escaped,
    with_nested_entities,
)
from .expanded_source import Span
from .locations import Folder, MissingError, NotReadError, UrlError, is_url, resolve
from .reference_finder import (
    Context,
    Fragment,
    Item,
    ItemFinder,
    XmlDocument,
    items_in,
    outermost,
)
from .source import Source

_BARE_ID = re.compile(r"\s*([^()/\s]+)\s*")
_XPOINTER_ID = re.compile(r"""xpointer\(id\(["']([^"']+)["']\)\)""")
_ELEMENT = re.compile(r"\s*element\((?!\))([^/()]*)((?:/[1-9][0-9]{0,8})*)\)\s*")


def _parse_pointer(pointer: str) -> list[tuple[str, list[int]]]:
    """The alternatives to try in turn: each an ID or "", and child numbers to follow."""
    if bare := _BARE_ID.fullmatch(pointer):
        return [(bare[1], [])]
    parts = _XPOINTER_ID.sub(r"element(\1)", pointer)
    if not parts or _ELEMENT.sub("", parts):
        raise NotReadError(
            f"the pointer {quoted(pointer)} is not supported; point at an ID, or use element()"
        )
    return [
        (key, [int(number) for number in steps.split("/")[1:]])
        for key, steps in _ELEMENT.findall(parts)
    ]


class Pointers:
    """A pointer sees a document as it is once its own references have been followed."""

    def __init__(
        self, grammar: Grammar, follow: Callable[[Item, Fragment], Fragment | None]
    ) -> None:
        self._grammar = grammar
        self._follow_reference = follow
        self.passed_through: set[str] = set()
        """The path of each file that has a reference which a pointer has followed."""
        self._ids: dict[XmlDocument, dict[str, Fragment]] = {}
        self._unsearched: dict[XmlDocument, list[tuple[Item, Fragment]]] = {}
        self._searched: set[object] = set()
        self._possible_ids: set[tuple[XmlDocument, str]] = set()
        self._children: dict[tuple[int, Span, bool], list[Fragment]] = {}
        self._open: list[Item] = []

    def target(self, include: Item, root: Fragment, is_own_document: bool) -> Fragment:
        pointer, name = include.attributes["xpointer"], root.source.name
        if include in self._open:
            raise MissingError(f"{name} includes itself; break the cycle")
        if len(self._open) > MAX_ENTITY_DEPTH:
            raise NotReadError(TOO_DEEP)
        self._open.append(include)
        try:
            for key, steps in _parse_pointer(pointer):
                found = self._by_id(key, root) if key else root
                span = _content(found) if found and key else root.span
                for number in steps:
                    children = (
                        self._elements(found, span, is_own_document) if found else []
                    )
                    found = children[number - 1] if number <= len(children) else None
                    span = _content(found) if found else span
                if found:
                    return found
        finally:
            self._open.pop()
        what = "at" if "/" in pointer else "with the ID"
        raise MissingError(f"{name} has no element {what} {quoted(pointer)}")

    def _follow(self, item: Item, outer: Fragment) -> Fragment | None:
        if inner := self._follow_reference(item, outer):
            self.passed_through.add(outer.source.path)
        return inner

    def _by_id(self, key: str, root: Fragment) -> Fragment | None:
        """Other files are searched only until the ID is found."""
        document = root.document
        if document not in self._ids:
            self._ids[document], self._unsearched[document] = {}, []
            self._search(root, document)
        ids, unsearched = self._ids[document], self._unsearched[document]
        while key not in ids and unsearched:
            with suppress(MissingError):
                if inner := self._follow(*unsearched.pop()):
                    self._search(inner, document)
        if key not in ids and (document, key) in self._possible_ids:
            raise NotReadError(
                f"{root.source.name} has {quoted(key)} in an attribute that its DTD, which is"
                " not read, may declare as an ID; declare that in its DOCTYPE"
            )
        return ids.get(key)

    def _search(self, fragment: Fragment, document: XmlDocument) -> None:
        """Note the IDs in a fragment of a document, and the references left to follow."""
        if (seen := (document, fragment.text, fragment.span)) in self._searched:
            return
        self._searched.add(seen)
        doctype, references, done = fragment.document.doctype, [], 0
        for item in items_in(fragment.items, fragment.span):
            if item.start < done:  # in a fallback
                continue
            if item.kind != "element":
                done = item.end
                if item.kind == "entity" or item.attributes.get("href"):
                    references.append((item, fragment))
                continue
            declared = self._grammar.elements.get(item.name)
            for name, value in item.attributes.items():
                xml_type = doctype.attribute_types.get((item.name, name))
                if xml_type is None and declared and name in declared.attributes:
                    xml_type = declared.attributes[name].type
                is_usual_id = xml_type is None and name == "id"
                if xml_type == "ID" or name == "xml:id" or is_usual_id:
                    element = fragment.only(item, "target")
                    self._ids[document].setdefault(value.strip(), element)
                elif xml_type is None and doctype.prolog.system_id:
                    self._possible_ids.add((document, value.strip()))
        self._unsearched[document] += reversed(references)

    def _elements(
        self, fragment: Fragment, span: Span, keeps_includes: bool, level: int = 0
    ) -> list[Fragment]:
        """The outermost elements in a span, through its references.

        A pointer into its own document counts an xi:include as an element, so then
        `keeps_includes` is set (XInclude 1.0, section 4.5).
        """
        if level > MAX_ENTITY_DEPTH:
            raise NotReadError(TOO_DEEP)
        if (key := (id(fragment.items), span, keeps_includes)) not in self._children:
            found = []
            for item in outermost(fragment.items, span):
                stays = keeps_includes and item.kind == "include"
                if not stays and (inner := self._follow(item, fragment)):
                    deeper = level + 1
                    found += self._elements(inner, inner.span, keeps_includes, deeper)
                elif item.kind != "entity":
                    found.append(fragment.only(item, "target"))
                if len(found) > MAX_ENTITY_GROWTH:
                    raise NotReadError(TOO_MUCH_GROWTH)
            self._children[key] = found
        return self._children[key]


def _content(element: Fragment) -> Span:
    return next(outermost(element.items, element.span)).content


_TEXT_DECLARATION = re.compile(XML_DECLARATION, re.DOTALL)
_EPILOG = re.compile(rb"(?:\s+|%b)*+" % COMMENT, re.DOTALL)


class IncludeResolver:
    """Reads what references name. Without a `folder`, only internal entities are followed.

    A `depth` says how many levels of a fragment's elements are wanted in its items.
    """

    def __init__(
        self, grammar: Grammar, folder: Folder | None, main: XmlDocument
    ) -> None:
        self._grammar, self._folder, self._main = grammar, folder, main
        self.documents = {(main.source, main.location): main}
        self.unread: dict[Position, str] = {}
        """A message for each xi:include that names a URL."""
        self._items: dict[object, list[Item]] = {}
        self._has_markup: dict[tuple[EffectiveDoctype, str], bool] = {}
        self.pointers = Pointers(grammar, partial(self.follow, depth=MAX_DEPTH))

    def _document(self, source: Source, location: str) -> XmlDocument:
        if (key := (source, location)) not in self.documents:
            text, name, number = source.text, source.name, len(self.documents)
            doctype = read_doctype(self._grammar, text, name, self._folder, location)
            self._check_defaults(source, doctype)
            self.documents[key] = XmlDocument(source, location, doctype, number)
        return self.documents[key]

    def body(self, document: XmlDocument, depth: int) -> Fragment:
        """All that follows a document's prolog."""
        source = document.source
        span = len(document.doctype.prolog.text), len(source.text)
        body = Fragment("document", document, source, source.text, span, [])
        return self._with_items(body, Context(document.location), depth)

    def follow(self, item: Item, outer: Fragment, depth: int) -> Fragment | None:
        """What an item stands for; None if it stays in the text as it is."""
        try:
            if item.kind == "include":
                return self._included_or_fallback(item, outer, depth)
            if item.kind == "entity" and self.has_markup(item.name, outer.document):
                return self._entity(item, outer, depth)
            return None
        except NotReadError as error:
            if not error.line:
                error.file, error.line, error.column = outer.position(item.start)
            raise

    def has_markup(self, name: str, document: XmlDocument) -> bool:
        """Whether an entity may hold tags. expat expands all others by itself."""
        doctype = document.doctype
        if (doctype, name) not in self._has_markup:
            files = doctype.external.keys() - doctype.urls if self._folder else ()
            self._has_markup[doctype, name] = name not in doctype.urls and any(
                "<" in doctype.entities.get(each, "") or each in files
                for each in with_nested_entities([name], doctype.entities)
            )
        return self._has_markup[doctype, name]

    def _with_items(self, fragment: Fragment, context: Context, depth: int) -> Fragment:
        key = fragment.text, fragment.span, fragment.document.doctype, context, depth
        if key not in self._items:
            finder = ItemFinder(fragment, context, depth, self._folder is not None)
            self._items[key] = finder.items
        return fragment._replace(items=self._items[key])

    def _entity(self, item: Item, outer: Fragment, depth: int) -> Fragment:
        document, doctype = outer.document, outer.document.doctype
        if item.name in doctype.entities:
            text = with_carriage_returns_escaped(doctype.entities[item.name].encode())
            at = item.start if outer.fixed_at is None else outer.fixed_at
            span = 0, len(text)
            inner = Fragment("entity", document, outer.source, text, span, [], at)
            return self._with_items(inner, item.context, depth)
        assert self._folder is not None, "without one, no file is followed"
        # An entity that only the DTD declares is relative to the main file.
        in_dtd = doctype.external[item.name], self._main.location
        system_id, base = doctype.prolog.external_entities.get(item.name, in_dtd)
        source, location = self._folder.read(system_id, base)
        declaration = _TEXT_DECLARATION.match(source.text)
        span = (declaration.end() if declaration else 0, len(source.text))
        inner = Fragment("file", document, source, source.text, span, [])
        return self._with_items(inner, item.context._replace(base=location), depth)

    def _included_or_fallback(
        self, include: Item, outer: Fragment, depth: int
    ) -> Fragment | None:
        fallbacks = [
            child
            for child in outermost(outer.items, include.content)
            if child.inner_context.is_xinclude(child.name, "fallback")
        ]
        if len(fallbacks) > 1:
            raise NotReadError(f"<{include.name}> has two fallbacks; keep one")
        try:
            return self._included(include, outer, depth)
        except UrlError as error:
            outcome = "; its fallback is used" if fallbacks else ""
            message = f"<{include.name}> was not read: {error.message}{outcome}"
            self.unread[outer.position(include.start)] = message
            if not fallbacks:
                return None
        except MissingError:
            if not fallbacks:
                raise
        (fallback,) = fallbacks
        inside = fallback.inner_context.namespaces
        added = tuple(each for each in inside if each not in include.context.namespaces)
        return outer._replace(kind="fallback", span=fallback.content, namespaces=added)

    def _included(self, include: Item, outer: Fragment, depth: int) -> Fragment:
        get = include.attributes.get
        href, parse, pointer = get("href"), get("parse", "xml"), get("xpointer")
        if parse not in ("xml", "text"):
            raise NotReadError(f'parse is {quoted(parse)}; write "xml" or "text"')
        if pointer is not None and parse == "text":
            raise NotReadError('a pointer cannot go with parse="text"; remove one')
        source, location = outer.document.source, outer.document.location
        if href and self._folder:
            base = include.inner_context.base
            encoding = get("encoding", "utf-8") if parse == "text" else None
            if "#" in href and not is_url(resolve(href, base)):
                raise NotReadError(
                    f'href cannot have a fragment, as {quoted(href)} has; use xpointer="..."'
                )
            source, location = self._folder.read(href, base, encoding)
        if parse == "text":
            text = _as_character_data(source)
            return Fragment("text", outer.document, source, text, (0, len(text)), [], 0)
        document = self._document(source, location)
        if pointer is None:
            return self._root(document, depth)
        root = self._root(document, MAX_DEPTH)
        return self.pointers.target(include, root, document is outer.document)

    def _root(self, document: XmlDocument, depth: int) -> Fragment:
        body = self.body(document, max(depth, 1))
        epilog = _EPILOG.match(body.text, body.items[0].end)
        if epilog and epilog.end() < len(body.text):
            raise body.error(epilog.end(), SECOND_ROOT)
        return body.only(body.items[0], "document")

    def _check_defaults(self, source: Source, doctype: EffectiveDoctype) -> None:
        """The joined text is parsed under the main DOCTYPE, so other defaults would be lost."""
        for element, defaults in doctype.defaults.items():
            declared = self._grammar.elements.get(element)
            attributes = declared.attributes.values() if declared else ()
            usual = {attribute.name: attribute.default for attribute in attributes}
            usual |= self._main.doctype.defaults.get(element, {})
            for name, text in defaults.items():
                is_known = text == usual.get(name) or element.startswith("xi:")
                if not (is_known or self._grammar.is_implied(name, text)):
                    fault = f"<{element}> {name} has a default that the main file lacks"
                    message = f"{fault}; declare it there too"
                    raise XmlError(message, file=source.name, line=1)


def _as_character_data(source: Source) -> bytes:
    try:
        return escape_text(source.text.decode("utf-8-sig")).encode()
    except UnicodeDecodeError:
        message = 'this is not UTF-8; name its encoding="..." where it is included'
        raise XmlError(message, file=source.name) from None
    except XmlError as error:
        raise XmlError(error.message, file=source.name) from None
