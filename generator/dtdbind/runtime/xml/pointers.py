"""Finding the element that an xi:include's `xpointer` names: by ID, or by element()."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from ..base.errors import quoted
from ..base.limits import MAX_ENTITY_DEPTH, MAX_ENTITY_GROWTH
from ..grammar.declarations import Grammar
from .entities import TOO_DEEP, TOO_MUCH_GROWTH
from .expanded_source import Span
from .folder import MissingError, NotReadError
from .fragments import Fragment, XmlDocument
from .references import Node, nodes_in, outermost

_BARE_ID = re.compile(r"\s*([^()/\s]+)\s*")
_XPOINTER_ID = re.compile(r"""xpointer\(id\(["']([^"']+)["']\)\)""")
_ELEMENT = re.compile(r"\s*element\((?!\))([^/()]*)((?:/[1-9][0-9]{0,8})*)\)\s*")


def _parse(pointer: str) -> list[tuple[str, list[int]]]:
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
        self, grammar: Grammar, follow: Callable[[Node, Fragment], Fragment | None]
    ) -> None:
        self._grammar = grammar
        self._follow_reference = follow
        self.passed_through: set[str] = set()
        """The path of each file that has a reference which a pointer has followed."""
        self._ids: dict[XmlDocument, dict[str, Fragment]] = {}
        self._unsearched: dict[XmlDocument, list[tuple[Node, Fragment]]] = {}
        self._searched: set[object] = set()
        self._possible_ids: set[tuple[XmlDocument, str]] = set()
        self._children: dict[tuple[int, Span, bool], list[Fragment]] = {}
        self._open: list[Node] = []

    def target(self, include: Node, root: Fragment, is_own_document: bool) -> Fragment:
        pointer, name = include.attributes["xpointer"], root.source.name
        if include in self._open:
            raise MissingError(f"{name} includes itself; break the cycle")
        if len(self._open) > MAX_ENTITY_DEPTH:
            raise NotReadError(TOO_DEEP)
        self._open.append(include)
        try:
            for key, steps in _parse(pointer):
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

    def _follow(self, node: Node, outer: Fragment) -> Fragment | None:
        if inner := self._follow_reference(node, outer):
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
        for node in nodes_in(fragment.nodes, fragment.span):
            if node.start < done:  # in a fallback
                continue
            if node.kind != "element":
                done = node.end
                if node.kind == "entity" or node.attributes.get("href"):
                    references.append((node, fragment))
                continue
            declared = self._grammar.elements.get(node.name)
            for name, value in node.attributes.items():
                xml_type = doctype.attribute_types.get((node.name, name))
                if xml_type is None and declared and name in declared.attributes:
                    xml_type = declared.attributes[name].type
                if (
                    xml_type == "ID"
                    or name == "xml:id"
                    or (xml_type is None and name == "id")
                ):
                    element = fragment.only(node, "target")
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
        if (key := (id(fragment.nodes), span, keeps_includes)) not in self._children:
            found = []
            for node in outermost(fragment.nodes, span):
                stays = keeps_includes and node.kind == "include"
                if not stays and (inner := self._follow(node, fragment)):
                    found += self._elements(
                        inner, inner.span, keeps_includes, level + 1
                    )
                elif node.kind != "entity":
                    found.append(fragment.only(node, "target"))
                if len(found) > MAX_ENTITY_GROWTH:
                    raise NotReadError(TOO_MUCH_GROWTH)
            self._children[key] = found
        return self._children[key]


def _content(element: Fragment) -> Span:
    return next(outermost(element.nodes, element.span)).content
