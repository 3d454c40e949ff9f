"""Finding the entity references and XInclude elements in the texts that a document is joined from.

An *item* is one such reference or element, and a *fragment* is a stretch of text with its items.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pyexpat import ExpatError, ParserCreate
from typing import Literal, NamedTuple

from ..base.errors import Position, XmlError, error_at
from ..base.limits import MAX_DEPTH
from ..base.syntax import TAG
from ..grammar.declarations import XINCLUDE
from .diagnosis import TAG_MISMATCH, explain, mismatched_tag, unknown_entity
from .doctype import EffectiveDoctype
from .entities import entity_names_in, with_nested_entities
from .expanded_source import MARK_TARGET, PartKind, Span
from .locations import resolve
from .namespaces import declarations_in
from .source import Source

# Between these, expat accepts any content, and passes over an entity that it does not know.
_BEFORE, _AFTER = b'<!DOCTYPE _ SYSTEM "" [%b]><_>', b"</_>"

_TAG = re.compile(TAG)
_SIGNS_OF_XINCLUDE = (XINCLUDE.encode(), b":include", b"<include")
_PROLOG = re.compile(rb"(?:<\?xml\s|(?:<!)?DOCTYPE\s)")


class Context(NamedTuple):
    """The base location and the namespace declarations in force at a place in a file."""

    base: str = ""
    namespaces: tuple[tuple[str, str], ...] = ()

    def inside(self, attributes: Mapping[str, str]) -> Context:
        """The context within a tag that has these attributes."""
        declared, base = declarations_in(attributes), attributes.get("xml:base")
        if not (declared or base):
            return self
        return Context(
            resolve(base, self.base) if base else self.base,
            tuple((dict(self.namespaces) | declared).items()),
        )

    def is_xinclude(self, name: str, local_name: str) -> bool:
        """Manuals often leave the prefix `xi` to a default in a DTD that is not read."""
        prefix, _, local = name.rpartition(":")
        usual = XINCLUDE if prefix == "xi" else None
        uri = dict(self.namespaces).get(prefix, usual)
        return local == local_name and uri == XINCLUDE


@dataclass(eq=False, slots=True)
class Item:
    """An entity reference or an element, with its offsets and the context around it."""

    kind: Literal["entity", "include", "element"]
    name: str
    attributes: Mapping[str, str]
    context: Context
    start: int
    end: int = 0
    content: Span = (0, 0)
    """Of an element: what lies between its tags."""

    @property
    def inner_context(self) -> Context:
        return self.context.inside(self.attributes)


def _index_at(items: list[Item], offset: int) -> int:
    return bisect_left(items, offset, key=lambda item: item.start)


def items_in(items: list[Item], span: Span) -> list[Item]:
    return items[_index_at(items, span[0]) : _index_at(items, span[1])]


def outermost(items: list[Item], span: Span) -> Iterator[Item]:
    """The items in a span that lie inside no other item of the span."""
    index, end = _index_at(items, span[0]), _index_at(items, span[1])
    while index < end:
        yield items[index]
        index = _index_at(items, items[index].end)


class XmlDocument(NamedTuple):
    """The main file, or one that an xi:include names: each has its own DOCTYPE."""

    source: Source
    location: str
    doctype: EffectiveDoctype
    number: int
    """That of the main file is 0."""


class Fragment(NamedTuple):
    """A span of a `text`, with the `items` found in it."""

    kind: PartKind
    document: XmlDocument
    source: Source
    text: bytes
    span: Span
    items: list[Item]
    fixed_at: int | None = None
    """Set if `text` is not that of `source`: the offset there that all positions name."""
    namespaces: tuple[tuple[str, str], ...] = ()
    """Declarations in tags around the span, which its elements must take along."""

    def position(self, offset: int) -> Position:
        return self.source.position(offset if self.fixed_at is None else self.fixed_at)

    def error(self, offset: int, message: str) -> XmlError:
        return error_at(self.position(offset), message)

    def only(self, element: Item, kind: PartKind) -> Fragment:
        span, namespaces = (element.start, element.end), element.context.namespaces
        return self._replace(kind=kind, span=span, namespaces=namespaces)


class ItemFinder:
    """One pass over a fragment's text, which also checks that it is well-formed.

    `items` has, in document order, each entity reference and each element down to
    `depth`. With `follows_xinclude` it also has each xi:include, its children, and
    theirs, which are the content of its fallback.
    """

    def __init__(
        self, fragment: Fragment, context: Context, depth: int, follows_xinclude: bool
    ) -> None:
        self.items: list[Item] = []
        self._fragment, self._follows_xinclude = fragment, follows_xinclude
        # For each open element: the context in it, how many more levels are wanted
        # below it, and its item if it is wanted itself.
        self._open: list[tuple[Context, int, Item | None]] = [(context, depth, None)]
        text, start = fragment.text, fragment.span[0]
        doctype = fragment.document.doctype
        before = _BEFORE % doctype.entity_declarations(entity_names_in(text))
        self._shift = start - len(before)
        parser = self._parser = ParserCreate("utf-8")
        parser.DefaultHandler = None  # now entities are expanded only in attributes
        parser.SkippedEntityHandler = self._entity
        try:
            parser.Parse(before, False)
            if depth or (
                follows_xinclude and any(s in text for s in _SIGNS_OF_XINCLUDE)
            ):
                parser.StartElementHandler = self._start
                parser.EndElementHandler = self._end
            parser.Parse(text[start:] + _AFTER, True)
        except ExpatError as error:
            at = min(parser.ErrorByteIndex + self._shift, len(text))
            cause = _cause(error, text, at)
            if error.code == TAG_MISMATCH and at < len(text):
                if depth < MAX_DEPTH:  # a pass that notes every element can say more
                    ItemFinder(fragment, context, MAX_DEPTH, follows_xinclude)
                if item := self._open[-1][2]:
                    line = fragment.position(item.start).line
                    cause = mismatched_tag(item.name, line)
            raise fragment.error(at, cause) from None
        finally:
            del self._parser
        if (at := text.find(b"<?%b" % MARK_TARGET.encode(), start)) >= 0:
            raise fragment.error(at, f"{MARK_TARGET} is reserved; remove it")
        if undeclared := doctype.fatal_undeclared_entity(text[start:]):
            raise fragment.error(start + undeclared[0], unknown_entity(undeclared[1]))

    def _offset(self) -> int:
        return self._parser.CurrentByteIndex + self._shift

    def _tag_end(self, start: int) -> int:
        found = _TAG.match(self._fragment.text, start)
        return found.end() if found else start

    def _entity(self, name: str, is_parameter: bool) -> None:
        start = self._offset()
        end = start + len(f"&{name};".encode())
        self.items.append(Item("entity", name, {}, self._open[-1][0], start, end))

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        (around, levels, _), start = self._open[-1], self._offset()
        doctype = self._fragment.document.doctype
        attributes = doctype.defaults.get(name, {}) | attributes
        context, item = around.inside(attributes), None
        if self._follows_xinclude and context.is_xinclude(name, "include"):
            tag = self._fragment.text[start : self._tag_end(start)]
            names = with_nested_entities(entity_names_in(tag), doctype.entities)
            if dropped := names - doctype.entities.keys():  # in silence, by expat
                raise self._fragment.error(start, unknown_entity(min(dropped)))
            item = Item("include", name, attributes, around, start)
            levels = max(levels, 3)  # itself, its fallback, and that one's children
        elif levels > 0:
            item = Item("element", name, attributes, around, start)
        if item:
            self.items.append(item)
        self._open.append((context, levels - 1, item))

    def _end(self, name: str) -> None:
        if (item := self._open.pop()[2]) is None:
            return
        tag_end = self._tag_end(item.start)
        if self._fragment.text[tag_end - 2] == ord("/"):
            item.content, item.end = (tag_end, tag_end), tag_end
        else:
            item.content = (tag_end, self._offset())
            item.end = self._tag_end(self._offset())


def _cause(error: ExpatError, text: bytes, at: int) -> str:
    if at == len(text):
        return "the file ends inside an element; close each in the file where it starts"
    if _PROLOG.match(text, at):
        return (
            "an XML declaration or a DOCTYPE cannot stand here: an entity's file has no"
            " DOCTYPE, and with includes= a file holds one document; remove it, or split"
            " the file"
        )
    return explain(error.code, text[max(at - 200, 0) : at], text[at:])
