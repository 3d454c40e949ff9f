"""The keys and references in a tree that have to do with some words."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from ..base.errors import XmlError
from ..base.memo import Memo
from ..base.syntax import escape_attribute
from ..grammar.references import ANY_ID, BY_TYPE, KeyPart
from ..grammar.rules import referring_value
from ..grammar.variables import Member, Step, Variables
from ..model.element_info import BaseElement, ElementInfo
from ..model.tree import content, iterate
from .comments import Comments, CommentSpot
from .text_locations import AttributeSpot, TextLocation, attribute_spots

_FEW = 8  # with more words, looking for them first costs more than it saves


class Holder(NamedTuple):
    """An element in which one of the words may stand."""

    element: BaseElement
    ancestors: tuple[BaseElement, ...]
    spots: dict[str, AttributeSpot]
    comments: list[CommentSpot]


class Span(NamedTuple):
    """Characters of a spot's text. A separator that was put between two texts has no spot."""

    spot: AttributeSpot | None
    start: int
    end: int


class Link(NamedTuple):
    """A key that the attribute at `spot` refers to, and the spans that spell it.

    They lie elsewhere too if the key comes from a variable.
    """

    spot: AttributeSpot
    part: KeyPart
    spans: Sequence[Span]
    is_built_in: bool = False

    @property
    def origin(self) -> tuple[AttributeSpot, int] | None:
        """Where the key stands, unless it is composed of several pieces."""
        spot, start, _ = self.spans[0]
        return (spot, start) if spot and len(self.spans) == 1 else None


def spaces(spot: AttributeSpot) -> set[str]:
    """Those in which an attribute is a key."""
    kind = spot.element._info
    found = {kind.name} if spot.attribute == kind.key else set()
    return found | {ANY_ID} if spot.declared.type == "ID" else found


class KeySurvey:
    """One walk, which keeps only the elements that may matter."""

    def __init__(
        self, root: BaseElement, words: Collection[str], comments: Comments
    ) -> None:
        self.root = root
        self.expanded = comments.expanded
        self._words = set(words) if len(words) <= _FEW else {""}
        self.has_word = _search(self._words)
        self.holders: list[Holder] = []
        hosts = comments.matching(root, self.has_word)
        tests = Memo(self._test)
        ancestors: list[BaseElement] = []
        for element in iterate(root, BaseElement, ancestors):
            own = hosts.pop(0, []) if element is root else []
            if element._at in hosts and element._origin.expanded is self.expanded:
                own += hosts.pop(element._at, ())
            if own or element._extra is not None or tests[element._info](element):
                for comment in own:
                    comment.element = element
                spots = attribute_spots(element)
                self.holders.append(Holder(element, tuple(ancestors), spots, own))

    def _test(self, kind: ElementInfo) -> Callable[[BaseElement], object]:
        """A quick one, that every regular element with a word or a variable passes."""
        wanted = set(self._words)
        for attribute in kind.attributes.values():
            if (reference := attribute.reference) and (notation := reference.variables):
                marks = {notation.all[0], (notation.each or notation.all)[0]}
                wanted |= {""} if reference.role in ("variable", "member") else marks
        search = _search({*wanted, *map(escape_attribute, wanted)})
        # A start tag lacks the attributes that are at their default.
        if any(a.default and search(a.default) for a in kind.attributes.values()):
            return lambda element: True

        def test(element: BaseElement) -> object:
            try:
                return search(kind.write(element)) or (
                    kind.has_text
                    and any(isinstance(n, str) and search(n) for n in content(element))
                )
            except (XmlError, TypeError, AttributeError):  # a value cannot be written
                return True

        return test


def _search(texts: Iterable[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(re.escape, texts))).search


class ResolvedReferences:
    """What a survey's attributes mean, with `changes` in the place of some of their texts."""

    def __init__(self, survey: KeySurvey, changes: Mapping[Any, str]) -> None:
        self.survey = survey
        self._changes = changes
        self._loops: dict[int, list[list[str]]] = {}
        self.links: list[Link] = []
        self.keys: dict[str, list[AttributeSpot]] = defaultdict(list)
        self.composed: list[tuple[str, str]] = []
        """The kind and text of each key that a variable has gone into."""
        for holder in survey.holders:
            for spot in holder.spots.values():
                if (reference := spot.declared.reference) and reference.role == "loop":
                    with suppress(ValueError):  # the validator reports it
                        loop = self._variables.loop(self.text(spot))
                        self._loops[id(holder.element)] = loop
            for spot in holder.spots.values():
                self._read(holder, spot)

    def text(self, spot: TextLocation) -> str:
        return self._changes.get(spot, spot.text)

    @cached_property
    def _variables(self) -> Variables[AttributeSpot]:
        definitions: list[tuple[str, list[Member[AttributeSpot]]]] = []
        for holder in self.survey.holders:
            for spot in holder.spots.values():
                if (reference := spot.declared.reference) and reference.variables:
                    notation = reference.variables
                    if reference.role == "variable":
                        definitions.append((self.text(spot), []))
                    elif reference.role == "member" and definitions:
                        definitions[-1][1].append(Member(self.text(spot), spot))
        variables: Variables[AttributeSpot] = Variables(notation)
        for definition in definitions:
            variables.define(*definition)
        return variables

    def _read(self, holder: Holder, spot: AttributeSpot) -> None:
        attribute, kind = spot.declared, holder.element._info
        if is_key := attribute.name == kind.key or attribute.type == "ID":
            self.keys[self.text(spot)].append(spot)
        if (reference := attribute.reference or BY_TYPE.get(attribute.type)) is None:
            return
        texts = (
            {name: self.text(each) for name, each in holder.spots.items()}
            if reference.by or reference.after
            else {}
        )
        text, form = referring_value(kind, attribute, reference, self.text(spot), texts)
        values: Iterable[tuple[str, Sequence[Step[AttributeSpot]]]] = [(text, ())]
        spans = [self._whole(spot)]
        if text != self.text(spot) and (first := holder.spots.get(reference.after)):
            spans[:0] = self._whole(first), Span(None, 0, len(reference.separator))
        if reference.variables and reference.variables.may_occur_in(text):
            loop, is_own = self._loop(holder)
            for found in self._variables.named(text, loop):
                part = KeyPart(found[1], found.start(1), (reference.variables.kind,))
                self.links.append(Link(spot, part, _cut(spans, *found.span(1))))
            if not (form or is_key):
                return
            values = self._variables.values(text, loop, not is_own)
        for value, steps in values:
            if is_key and value != text:
                self.composed.append((kind.name, value))
            if form is None or not self.survey.has_word(value):
                continue
            try:
                parts = reference.parts(value, form)
            except ValueError:
                continue
            traced = self._traced(text, spans, steps)
            ends = [*accumulate(span.end - span.start for span in traced)]
            for part in parts:
                if part.key and self.survey.has_word(part.key):
                    at = bisect_right(ends, part.start)
                    start = part.start - (at and ends[at - 1])
                    stop = bisect_right(ends, part.start + len(part.key)) + 1
                    cut = _cut(traced[at:stop], start, start + len(part.key))
                    self.links.append(
                        Link(spot, part, cut, reference.is_built_in(part))
                    )

    def _whole(self, spot: AttributeSpot) -> Span:
        return Span(spot, 0, len(self.text(spot)))

    def _loop(self, holder: Holder) -> tuple[list[list[str]], bool]:
        """The nearest loop around an attribute, and whether its own element has it."""
        for element in (holder.element, *reversed(holder.ancestors)):
            if id(element) in self._loops:
                return self._loops[id(element)], element is holder.element
        return [], True

    def _traced(
        self, text: str, spans: list[Span], steps: Sequence[Step[AttributeSpot]]
    ) -> list[Span]:
        """The spans of the value that these steps make of a text."""
        for marked, members in steps:
            separator = self._variables.notation.separator
            done, traced = 0, []
            for found in marked.finditer(text):
                traced += _cut(spans, done, found.start())
                for at, member in enumerate(members[found[1]]):
                    traced += [Span(None, 0, len(separator))] * bool(at)
                    traced.append(self._whole(member.source))
                done = found.end()
            if done:
                spans = traced + _cut(spans, done, len(text))
                text = "".join(
                    self.text(spot)[start:end] if spot else "\0" * (end - start)
                    for spot, start, end in spans
                )
        return spans


def _cut(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """The spans of a stretch of the text that `spans` spell."""
    cut, at = [], 0
    for spot, first, last in spans:
        low, high = max(start - at, 0), min(end - at, last - first)
        if low < high:
            cut.append(Span(spot, first + low, first + high))
        if (at := at + last - first) >= end:
            break
    return cut
