"""Finding the keys and references in a tree, for `rename`, `uses` and `remove`.

`WordSearch` walks the tree once, and keeps the elements in which some words occur.
`ResolvedReferences` then reads only those, and traces each key to where it is written.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from ..base.errors import XmlError
from ..base.memo import Memo
from ..base.syntax import escape_attribute
from ..grammar.key_resolver import KeyResolver, Loop, Substitution, Value
from ..grammar.references import KeyPart
from ..model.element_info import ElementInfo
from ..model.slots import BaseElement
from ..model.tree import content, elements, iterate
from .text_locations import (
    AttributeValue,
    Comments,
    CommentText,
    TextLocation,
    attribute_values,
    key_of,
)

_FEW = 8  # with more words, it is quicker to keep every element than to search it


class Candidate(NamedTuple):
    """An element in which one of the words may occur."""

    path: tuple[BaseElement, ...]
    """From the root down to the element itself."""
    locations: dict[str, AttributeValue]
    comments: list[CommentText]


class TextRange(NamedTuple):
    """Part of an attribute's text. A separator that was put between two texts has no location."""

    location: AttributeValue | None
    start: int
    end: int


class FoundReference(NamedTuple):
    """A key that `value` refers to, and the `ranges` where its characters are written.

    If the key comes from a variable, they lie in that variable's members.
    """

    value: Value[AttributeValue]
    part: KeyPart
    ranges: Sequence[TextRange]

    @property
    def is_built_in(self) -> bool:
        return self.value.reference.is_built_in(self.part)

    @property
    def origin(self) -> tuple[AttributeValue, int] | None:
        """The location and offset of the key, unless it is composed of several ranges."""
        location, start, _ = self.ranges[0]
        return (location, start) if location and len(self.ranges) == 1 else None


class Referent(NamedTuple):
    """Which references to a key's text are meant. A *space* is an element name, or ANY_ID.

    `own` has the spaces of the elements in question, and `shared` those in which
    other elements have the same key.
    """

    own: frozenset[str]
    shared: frozenset[str]

    def is_meant(self, found: FoundReference) -> bool:
        return not self.own.isdisjoint(found.part.spaces)

    def is_certain(self, found: FoundReference) -> bool:
        return self.is_meant(found) and self.shared.isdisjoint(found.part.spaces)


class WordSearch:
    """The elements of a tree that may hold one of the words, or a variable."""

    def __init__(
        self, root: BaseElement, words: Collection[str], comments: Comments
    ) -> None:
        self.root = root
        self.expanded = comments.expanded
        self._words = set(words) if len(words) <= _FEW else {""}
        self.has_word = _search(self._words)
        self.candidates: dict[int, Candidate] = {}
        """By the `id` of the element, in document order."""
        if not words:
            return
        comments_of = comments.finder(root, self.has_word)
        tests = Memo(self._test)
        ancestors: list[BaseElement] = []
        for element in iterate(root, BaseElement, ancestors):
            own = comments_of(element)
            if own or element._extra is not None or tests[element._info](element):
                locations = attribute_values(element)
                found = Candidate((*ancestors, element), locations, own)
                self.candidates[id(element)] = found

    def _test(self, info: ElementInfo) -> Callable[[BaseElement], object]:
        """A quick test on an element's start tag and text. It may pass too many, never too few."""
        wanted = set(self._words)
        unwritten = []  # what a start tag may leave out
        for attribute in info.attributes.values():
            unwritten.append(attribute.default)
            if reference := attribute.reference:
                unwritten += (form.implied for form in reference.forms)
            if reference and (syntax := reference.variables):
                delimiters = {syntax.all[0], (syntax.each or syntax.all)[0]}
                wanted |= (
                    {""} if reference.role in ("variable", "member") else delimiters
                )
        search = _search({*wanted, *map(escape_attribute, wanted)})
        if any(map(search, filter(None, unwritten))):
            return lambda element: True

        def test(element: BaseElement) -> object:
            try:
                return search(element._layout.write(element)) or (
                    info.has_text
                    and any(isinstance(n, str) and search(n) for n in content(element))
                )
            except (XmlError, TypeError, AttributeError):  # a value cannot be written
                return True

        return test


def _search(texts: Iterable[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(re.escape, texts))).search


class ResolvedReferences(KeyResolver[AttributeValue]):
    """The keys and references that a search found, as they would be after some `changes`."""

    def __init__(
        self, search: WordSearch, changes: Mapping[AttributeValue, str]
    ) -> None:
        super().__init__()
        self.search = search
        self._changes = changes
        self.references: list[FoundReference] = []
        self.keys: dict[str, list[AttributeValue]] = defaultdict(list)
        self.key_counts: dict[str, Counter[str]] = defaultdict(Counter)
        """For each key, how many elements have it in each space."""
        self.composed: list[tuple[str, str]] = []
        """The element name and text of each key that is made with a variable."""
        for (*_, element), locations, _ in search.candidates.values():
            tag = {name: self.text(each) for name, each in locations.items()}
            for name, location in locations.items():
                if name == element._info.key or location.declared.type == "ID":
                    self.keys[tag[name]].append(location)
                    self.key_counts[tag[name]].update(location.key_spaces)
                self.add(location, element._info, location.declared, tag[name], tag)
        self.expand()
        for value in self.templates:  # the names of variables are references too
            assert self.variables is not None
            loop, _ = self.loop_around(value.site)
            for use in self.variables.named(value.text, loop or ()):
                part = KeyPart(use[1], use.start(1), (self.variables.syntax.element,))
                ranges = _cut(self.ranges(value), *use.span(1))
                self.references.append(FoundReference(value, part, ranges))

    def text(self, location: TextLocation) -> str:
        if isinstance(location, AttributeValue):
            return self._changes.get(location, location.text)
        return location.text

    def group(self, key: AttributeValue) -> list[AttributeValue]:
        """A key as the search found it. If it refers to itself, all its repeats come with it."""
        info, reference = key.element._info, key.declared.reference
        if reference and any((info.name,) in form.groups for form in reference.forms):
            repeats = self.keys[key.text]
            return [each for each in repeats if info.name in each.key_spaces] or [key]
        found = self.search.candidates.get(id(key.element))
        return [found.locations.get(key.declared.name, key) if found else key]

    def referent(self, key: str, owners: Iterable[AttributeValue]) -> Referent:
        """For some of the elements that have this key."""
        own = Counter(space for each in owners for space in each.key_spaces)
        return Referent(frozenset(own), frozenset(self.key_counts[key] - own))

    def is_in_step(self, member: AttributeValue) -> bool:
        """Whether a loop pairs this member of a variable with a member of another."""
        assert self.variables is not None
        groups = {group for loop in self.loops.values() for group in loop or ()}
        names = {name for group in groups if len(group) > 1 for name in group}
        return any(m.site is member for n in names for m in self.variables.members[n])

    def ancestry(self, site: AttributeValue) -> Iterator[int]:
        return map(id, reversed(self.search.candidates[id(site.element)].path))

    def broken_loop(self, site: AttributeValue, text: str, cause: str) -> Loop:
        return ()  # the validator reports it

    def define(self, site: AttributeValue, text: str) -> bool:
        if text != self.text(site):
            self.composed.append((site.element._info.name, text))
        return False

    def refer(
        self,
        value: Value[AttributeValue],
        text: str,
        steps: Sequence[Substitution[AttributeValue]],
    ) -> bool:
        if value.form is None or not self.search.has_word(text):
            return False
        try:
            parts = value.reference.parts(text, value.form)
        except ValueError:  # the validator reports it
            return False
        if value.form.implied and not value.text.endswith(self.text(value.site)):
            value.site.text += value.form.implied  # so that an edit writes it out
        ranges = self._traced(value, steps)
        ends = [*accumulate(each.end - each.start for each in ranges)]
        for part in parts:
            if part.key and self.search.has_word(part.key):
                first = bisect_right(ends, part.start)
                last = bisect_right(ends, part.start + len(part.key))
                start = part.start - (first and ends[first - 1])
                cut = _cut(ranges[first : last + 1], start, start + len(part.key))
                self.references.append(FoundReference(value, part, cut))
        return False

    def ranges(self, value: Value[AttributeValue]) -> list[TextRange]:
        """Where a value is written: in its own attribute, and perhaps in another before it."""
        site, reference = value.site, value.reference
        first = self.search.candidates[id(site.element)].locations.get(reference.after)
        if first is None or value.text == self.text(site):
            return [self._whole(site)]
        separator = TextRange(None, 0, len(reference.separator))
        return [self._whole(first), separator, self._whole(site)]

    def _whole(self, location: AttributeValue) -> TextRange:
        return TextRange(location, 0, len(self.text(location)))

    def _traced(
        self,
        value: Value[AttributeValue],
        steps: Sequence[Substitution[AttributeValue]],
    ) -> list[TextRange]:
        """The ranges of a value after its variables have been filled in by these steps."""
        text, ranges = value.text, self.ranges(value)
        for pattern, members in steps:
            assert self.variables is not None
            separator = self.variables.syntax.separator
            done, traced = 0, []
            for found in pattern.finditer(text):
                traced += _cut(ranges, done, found.start())
                for at, member in enumerate(members[found[1]]):
                    if at:
                        traced.append(TextRange(None, 0, len(separator)))
                    traced.append(self._whole(member.site))
                done = found.end()
            if done:
                ranges = traced + _cut(ranges, done, len(text))
                text = "".join(
                    self.text(location)[start:end] if location else "\0" * (end - start)
                    for location, start, end in ranges
                )
        return ranges


def keys_in(tops: Iterable[BaseElement]) -> dict[str, frozenset[str]]:
    """Each key at or below some elements, with the spaces in which it counts."""
    spaces: dict[str, frozenset[str]] = defaultdict(frozenset)
    for element in (each for top in tops for each in elements(top)):
        if element._info.key and (key := key_of(element)).text:
            spaces[key.text] |= key.key_spaces
    return spaces


def lost_keys(
    root: BaseElement, spaces: Mapping[str, frozenset[str]], comments: Comments
) -> tuple[ResolvedReferences, dict[str, Referent]]:
    """Search for the keys of removed elements. Returns those that no other element has."""
    resolved = ResolvedReferences(WordSearch(root, spaces, comments), {})
    return resolved, {
        text: Referent(own - shared, shared)
        for text, own in spaces.items()
        if own - (shared := frozenset(resolved.key_counts[text]))
    }


def _cut(ranges: Sequence[TextRange], start: int, end: int) -> list[TextRange]:
    """The ranges of `text[start:end]`, where `ranges` are those of the whole text."""
    cut, at = [], 0
    for location, first, last in ranges:
        low, high = max(start - at, 0), min(end - at, last - first)
        if low < high:
            cut.append(TextRange(location, first + low, first + high))
        if (at := at + last - first) >= end:
            break
    return cut
