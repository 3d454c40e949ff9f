"""A source read a second time, to learn what each element was and where it stood.

Loading notes only where an element starts. All else that an exact save needs is
found here, when it is needed. The text is known to be well-formed, so short
patterns are enough to find the ends of things.
"""

from __future__ import annotations

import re
from functools import cached_property
from html import unescape
from typing import NamedTuple, TypeAlias

from ..element import Element
from ..grammar.declarations import declares_namespace
from ..model.tree import content, elements
from ..read.builder import read
from ..xml.entities import uses_entities
from ..xml.source import Source

Span: TypeAlias = tuple[int, int]

COMMENT = rb"<!--.*?-->|<\?.*?\?>"
SECTION = rb"<!\[CDATA\[.*?\]\]>"
TAG = rb"""<(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>"""

_TAG = re.compile(TAG)
_NAME = re.compile(rb"<([^\s/>]+)")
_ATTRIBUTE = re.compile(rb"""(\s+)([^\s=/>]+)\s*=\s*(["'])(.*?)\3""", re.DOTALL)
_UP_TO_END_TAG = re.compile(
    rb"(?:[^<]++|%b|%b)*+(</[^>]*>)" % (COMMENT, SECTION), re.DOTALL
)


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes = b""


def applied(
    text: bytes, edits: list[Edit], start: int = 0, end: int | None = None
) -> bytes:
    parts = []
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[start : edit.start], edit.text]
        start = edit.end
    return b"".join([*parts, text[start:end]])


class WrittenAttribute(NamedTuple):
    name: str
    span: Span  # with the space before it
    value: Span
    quote: str


class Original:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.root, _ = read(Element._binding, source, roots=())
        self.entities = {**Element._binding.grammar.entities, **source.prolog.entities}
        self.has_markup_entities = uses_entities(self.text) and any(
            "<" in replacement for replacement in self.entities.values()
        )
        self._ends: dict[int, Span] = {}

    def start(self, element: Element) -> int:
        return element._at - self.source.shift

    def from_entity(self, element: Element) -> bool:
        """Whether an element came out of an entity, and so has no text of its own."""
        return self.text[element._at - self.source.shift] == ord("&")

    def children(self, element: Element) -> list[Element]:
        return [node for node in content(element) if not isinstance(node, str)]

    @cached_property
    def by_place(self) -> dict[int, Element]:
        return {e._at: e for e in elements(self.root) if not self.from_entity(e)}

    def name(self, element: Element) -> bytes:
        return _matched(_NAME, self.text, self.start(element))[1]

    def attributes(self, element: Element) -> list[WrittenAttribute]:
        found = []
        at = self.start(element) + 1 + len(self.name(element))
        while match := _ATTRIBUTE.match(self.text, at):
            name, quote = match[2].decode(), match[3].decode()
            found.append(WrittenAttribute(name, match.span(), match.span(4), quote))
            at = match.end()
        return found

    def tag_end(self, element: Element) -> int:
        return _matched(_TAG, self.text, self.start(element)).end()

    def end_tag(self, element: Element) -> Span:
        """Where the end tag is. For `<a/>`, an empty span after it."""
        pending: list[tuple[Element, Element | None]] = []
        inner: Element | None = element
        while inner is not None and inner._at not in self._ends:
            tag_end = self.tag_end(inner)
            if self.text[tag_end - 2] == ord("/"):
                self._ends[inner._at] = (tag_end, tag_end)
                break
            backwards = reversed(self.children(inner))
            pending.append(
                (inner, next((c for c in backwards if not self.from_entity(c)), None))
            )
            inner = pending[-1][1]
        for outer, last in reversed(pending):
            at = self.tag_end(outer) if last is None else self._ends[last._at][1]
            self._ends[outer._at] = _matched(_UP_TO_END_TAG, self.text, at).span(1)
        return self._ends[element._at]

    def span(self, element: Element) -> Span:
        start = self.start(element)
        if self.from_entity(element):
            return start, self.text.index(b";", start) + 1
        return start, self.end_tag(element)[1]

    def declarations(self, element: Element) -> dict[str, str]:
        """The namespaces that an element's own tag declares, by prefix."""
        return {
            name[6:]: unescape(self.text[value[0] : value[1]].decode())
            for name, _, value, _ in self.attributes(element)
            if declares_namespace(name)
        }

    @cached_property
    def _scopes(self) -> dict[int, dict[str, str]]:
        scopes: dict[int, dict[str, str]] = {self.root._at: {}}
        for element in self.by_place.values() if b"xmlns" in self.text else ():
            scope = scopes[element._at]
            if self.text.find(b"xmlns", self.start(element), self.tag_end(element)) > 0:
                scope = scope | self.declarations(element)
            scopes.update((child._at, scope) for child in self.children(element))
        return scopes

    def scope_around(self, element: Element) -> dict[str, str]:
        """The namespaces that an element's ancestors declare, by prefix."""
        return self._scopes.get(element._at, {})

    def scope_inside(self, element: Element) -> dict[str, str]:
        return self.scope_around(element) | self.declarations(element)


def _matched(pattern: re.Pattern[bytes], text: bytes, at: int) -> re.Match[bytes]:
    match = pattern.match(text, at)
    assert match is not None, "expat has accepted this text"
    return match
