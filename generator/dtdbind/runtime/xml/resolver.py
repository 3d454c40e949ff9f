"""Working out what an entity reference or an xi:include element stands for (XInclude 1.0)."""

from __future__ import annotations

import re
from functools import partial

from ..base.errors import Position, XmlError, quoted
from ..base.limits import MAX_DEPTH
from ..base.syntax import COMMENT, XML_DECLARATION, escape_text
from ..grammar.declarations import Grammar, declares_namespace
from .diagnosis import SECOND_ROOT, unknown_entity
from .doctype import EffectiveDoctype, effective_doctype
from .entities import with_carriage_returns_escaped, with_nested_entities
from .expanded_source import MARK_TARGET
from .folder import Folder, MissingError, NotReadError, UrlError
from .fragments import Fragment, XmlDocument
from .locations import is_url, resolve
from .pointers import Pointers
from .prolog import read_prolog
from .references import Context, Node, NodeFinder, outermost
from .source import Source

_TEXT_DECLARATION = re.compile(XML_DECLARATION, re.DOTALL)
_EPILOG = re.compile(rb"(?:\s+|%b)*+" % COMMENT, re.DOTALL)


class Resolver:
    """Reads what references name. Without a `folder`, only internal entities are followed.

    A `depth` says how many levels of a fragment's elements are wanted in its nodes.
    """

    def __init__(self, grammar: Grammar, folder: Folder | None) -> None:
        self._grammar = grammar
        self._folder = folder
        self.documents: dict[tuple[Source, str], XmlDocument] = {}
        """The main one comes first."""
        self.unread: dict[Position, str] = {}
        """A message for each xi:include that names a URL."""
        self._nodes: dict[object, list[Node]] = {}
        self._has_markup: dict[tuple[EffectiveDoctype, str], bool] = {}
        self.pointers = Pointers(grammar, partial(self.follow, depth=MAX_DEPTH))

    def document(
        self, source: Source, location: str, doctype: EffectiveDoctype | None = None
    ) -> XmlDocument:
        if (source, location) not in self.documents:
            if doctype is None:
                name = source.name
                prolog = read_prolog(source.text, True, name, self._folder, location)
                assert prolog is not None, "all of the text was given"
                doctype = effective_doctype(self._grammar, prolog, name)
            self.documents[source, location] = XmlDocument(source, location, doctype)
            self._check_defaults(source, doctype)
        return self.documents[source, location]

    def body(self, document: XmlDocument, depth: int) -> Fragment:
        """All that follows a document's prolog."""
        text, start = document.source.text, len(document.doctype.prolog.text)
        body = Fragment(
            "document", document, document.source, text, (start, len(text)), []
        )
        return self._with_nodes(body, Context(document.location), depth)

    def follow(self, node: Node, outer: Fragment, depth: int) -> Fragment | None:
        """What a node stands for; None if it stays in the text as it is."""
        try:
            if node.kind == "include":
                return self._included_or_fallback(node, outer, depth)
            if node.kind == "entity" and self.has_markup(node.name, outer.document):
                return self._entity(node, outer, depth)
            return None
        except NotReadError as error:
            file, line, column = outer.position(node.start)
            error_class = MissingError if isinstance(error, MissingError) else XmlError
            raise error_class(
                error.message, file=file, line=line, column=column
            ) from None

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

    def _with_nodes(self, fragment: Fragment, context: Context, depth: int) -> Fragment:
        text, start, error = fragment.text, fragment.span[0], fragment.error
        doctype = fragment.document.doctype
        if (key := (text, start, doctype, context, depth)) not in self._nodes:
            follows_xinclude = self._folder is not None
            self._nodes[key] = NodeFinder(
                text, start, doctype, context, depth, follows_xinclude, error
            ).nodes
            if (at := text.find(b"<?%b" % MARK_TARGET.encode(), start)) >= 0:
                raise error(at, f"{MARK_TARGET} is reserved; remove it")
            if undeclared := doctype.fatal_undeclared_entity(text[start:]):
                raise error(start + undeclared[0], unknown_entity(undeclared[1]))
        return fragment._replace(nodes=self._nodes[key])

    def _read(
        self, reference: str, base: str, encoding: str | None = None
    ) -> tuple[Source, str]:
        assert self._folder is not None, "without one, no file is followed"
        return self._folder.read(reference, base, encoding)

    def _entity(self, node: Node, outer: Fragment, depth: int) -> Fragment:
        document, doctype = outer.document, outer.document.doctype
        if node.name in doctype.entities:
            text = with_carriage_returns_escaped(doctype.entities[node.name].encode())
            at = node.start if outer.fixed_at is None else outer.fixed_at
            inner = Fragment(
                "entity", document, outer.source, text, (0, len(text)), [], at
            )
            return self._with_nodes(inner, node.context, depth)
        # An entity that only the DTD declares is relative to the main file.
        main = next(iter(self.documents.values()))
        declared = doctype.prolog.external_entities.get(node.name)
        source, location = self._read(
            *declared or (doctype.external[node.name], main.location)
        )
        declaration = _TEXT_DECLARATION.match(source.text)
        span = (declaration.end() if declaration else 0, len(source.text))
        inner = Fragment("file", document, source, source.text, span, [])
        return self._with_nodes(inner, node.context._replace(base=location), depth)

    def _included_or_fallback(
        self, include: Node, outer: Fragment, depth: int
    ) -> Fragment | None:
        fallbacks = [
            child
            for child in outermost(outer.nodes, include.content)
            if child.context.inside(child.attributes).is_xinclude(
                child.name, "fallback"
            )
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
        inside = fallback.context.inside(fallback.attributes).namespaces
        added = tuple(each for each in inside if each not in include.context.namespaces)
        return outer._replace(form="fallback", span=fallback.content, namespaces=added)

    def _included(self, include: Node, outer: Fragment, depth: int) -> Fragment:
        get = include.attributes.get
        href, parse, pointer = get("href"), get("parse", "xml"), get("xpointer")
        if parse not in ("xml", "text"):
            raise NotReadError(f'parse is {quoted(parse)}; write "xml" or "text"')
        if pointer is not None and parse == "text":
            raise NotReadError('a pointer cannot go with parse="text"; remove one')
        source, location = outer.document.source, outer.document.location
        if href:
            base = include.context.inside(include.attributes).base
            encoding = get("encoding", "utf-8") if parse == "text" else None
            if "#" in href and not is_url(resolve(href, base)):
                raise NotReadError(
                    f'href cannot have a fragment, as {quoted(href)} has; use xpointer="..."'
                )
            source, location = self._read(href, base, encoding)
        if parse == "text":
            text = _as_character_data(source)
            return Fragment("text", outer.document, source, text, (0, len(text)), [], 0)
        document = self.document(source, location)
        if pointer is None:
            return self._root(document, depth)
        root = self._root(document, MAX_DEPTH)
        return self.pointers.target(include, root, document is outer.document)

    def _root(self, document: XmlDocument, depth: int) -> Fragment:
        body = self.body(document, max(depth, 1))
        epilog = _EPILOG.match(body.text, body.nodes[0].end)
        if epilog and epilog.end() < len(body.text):
            raise body.error(epilog.end(), SECOND_ROOT)
        return body.only(body.nodes[0], "document")

    def _check_defaults(self, source: Source, doctype: EffectiveDoctype) -> None:
        """The joined text is parsed under the main DOCTYPE, so other defaults would be lost."""
        main = next(iter(self.documents.values())).doctype
        for element, defaults in doctype.defaults.items():
            declared = self._grammar.elements.get(element)
            attributes = declared.attributes.values() if declared else ()
            usual = {attribute.name: attribute.default for attribute in attributes}
            usual |= main.defaults.get(element, {})
            for name, text in defaults.items():
                is_known = element.startswith("xi:") or (
                    declares_namespace(name) and self._grammar.is_implied(name, text)
                )
                if text != usual.get(name) and not is_known:
                    raise XmlError(
                        f"<{element}> {name} has a default that the main file lacks;"
                        " declare it there too",
                        file=source.name,
                        line=1,
                    )


def _as_character_data(source: Source) -> bytes:
    try:
        return escape_text(source.text.decode("utf-8-sig")).encode()
    except UnicodeDecodeError:
        message = 'this is not UTF-8; name its encoding="..." where it is included'
        raise XmlError(message, file=source.name) from None
    except XmlError as error:
        raise XmlError(error.message, file=source.name) from None
