"""Listing the places where a key occurs: references to it, and the same word elsewhere."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as hidden
from functools import cached_property
from itertools import pairwise
from typing import Any, SupportsIndex, TypeAlias, cast

from ..base.errors import XmlError, quoted
from ..base.problem import Problem
from ..check.violations import path_step
from ..element import Element
from ..model.slots import BaseElement
from ..model.tree import content
from ..xml.expanded_source import ExpandedSource
from .reference_scan import (
    FoundReference,
    Referent,
    ResolvedReferences,
    WordSearch,
    keys_in,
    lost_keys,
)
from .text_locations import Comments, TextLocation, key_of, other_locations

_TOKEN = re.compile(r"\w+|\W")
_is_letter = re.compile(r"\w").match


class Words:
    """Looks words up by their first token: a regular expression would try each in turn."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = set(filter(None, words))
        self._lengths: dict[str, set[int]] = {}
        for word in self._words:
            self._lengths.setdefault(_TOKEN.findall(word)[0], set()).add(len(word))

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """Each word with its offset, except one that lies inside a longer word."""
        if self._lengths.keys().isdisjoint(_TOKEN.findall(text)):
            return
        reach = 0
        for token in _TOKEN.finditer(text):
            at = token.start()
            for length in sorted(self._lengths.get(token[0], ()), reverse=True):
                end = at + length
                touches = (at and _is_letter(text, at - 1)) or _is_letter(text, end)
                is_word = text[at:end] in self._words and not touches
                if is_word and reach < end <= len(text):
                    reach = end
                    yield at, text[at:end]


class _Occurrences:
    """The occurrences of one word in one text.

    Offsets move as the text is edited, so each is found again by counting those before it.
    """

    def __init__(
        self, location: TextLocation, text: str, word: str, offsets: Collection[int]
    ) -> None:
        self._location, self._word = location, word
        self._text, self._found = text, offsets

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        # Whole words are told apart better, but a pattern may find a key inside a word.
        whole = re.compile(rf"(?<!\w)(?={re.escape(self._word)}(?!\w))")
        if all(whole.match(self._text, at) for at in self._found):
            return whole
        return re.compile(f"(?={re.escape(self._word)})")

    @cached_property
    def _replaced(self) -> dict[int, int | None]:
        """By original offset: how often its replacement holds the word, or None if it has none."""
        return dict.fromkeys(self._offsets(self._text))

    def _offsets(self, text: str) -> list[int]:
        return [found.start() for found in self._pattern.finditer(text)]

    def replace(self, offset: int, new: str) -> None:
        counts = {at: 1 if n is None else n for at, n in self._replaced.items()}
        offsets = self._offsets(text := self._location.read())
        if self._replaced[offset] is not None or len(offsets) != sum(counts.values()):
            raise XmlError(
                f"{self._location} has changed since {quoted(self._word)} was found in it;"
                " look for it again"
            )
        start = offsets[sum(n for at, n in counts.items() if at < offset)]
        self._location.write(text[:start] + new + text[start + len(self._word) :])
        count = len(self._offsets(self._location.read()))
        self._replaced[offset] = count - len(offsets) + 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Mention(Problem):
    """One place where `key` occurs: in `attribute` of `element`, in its text or in a comment.

    `field` is the Python field that holds `text`, and None for a comment. The line
    is that of the file as it was loaded, and 0 for a new element.
    """

    element: Element = hidden(repr=False, compare=False)
    attribute: str | None
    field: str | None
    text: str
    key: str
    is_reference: bool
    _offset: int = hidden(repr=False)
    _occurrences: _Occurrences | None = hidden(repr=False, compare=False)

    @property
    def is_composed(self) -> bool:
        """Whether the key is put together from a variable, so that it is written nowhere whole."""
        return self._occurrences is None

    def replace(self, new: str | int) -> None:
        """Replace this one occurrence, and leave the text around it."""
        if self._occurrences is None:
            raise XmlError(f"{self.message}, so no one word can be replaced; edit it")
        self._occurrences.replace(self._offset, new_key_text(new))


def new_key_text(key: object) -> str:
    if isinstance(key, str):
        return str.__str__(key)  # an enum's value, and not its name
    if not isinstance(key, SupportsIndex):
        raise TypeError(f"a key is a str or an int, not {type(key).__name__}")
    return str(key)


class Mentions(Sequence[Mention]):
    """A list that is worked out when first read, so that a loop that ignores it stays fast."""

    def __init__(self, find: Callable[[], list[Mention]]) -> None:
        self._find = find

    @cached_property
    def _found(self) -> list[Mention]:
        return self._find()

    def __getitem__(self, index: Any) -> Any:
        return self._found[index]

    def __len__(self) -> int:
        return len(self._found)

    def __eq__(self, other: object) -> bool:
        return self._found == other

    def __repr__(self) -> str:
        return repr(self._found)


_Hits: TypeAlias = dict[int, tuple[str, bool]]
"""By offset in a text: the key there, and whether it is certainly a reference."""

_COMPOSED = -1
"""The offset of a key that is written nowhere whole."""


def uses(
    root: Element, elements: Sequence[Element], comments: Comments
) -> list[list[Mention]]:
    """The mentions of each element's key, from one search."""
    keys = [key_of(element) for element in elements]
    search = WordSearch(root, {key.text for key in keys if key.text}, comments)
    resolved = ResolvedReferences(search, {})
    # `mentions` takes one referent for each text, so it runs once per element name.
    by_name: dict[str, dict[str, Referent]] = defaultdict(dict)
    for key in keys:
        referent = resolved.referent(key.text, resolved.group(key))
        by_name[key.element._info.name][key.text] = referent
    found = defaultdict(list)
    for name, referents in by_name.items():
        for mention in mentions(resolved, referents):
            found[name, mention.key].append(mention)
    return [found[key.element._info.name, key.text] for key in keys]


def left_by(
    root: Element, removed: Sequence[BaseElement], comments: Comments
) -> list[Mention]:
    return mentions(*lost_keys(root, keys_in(removed), comments))


def mentions(
    resolved: ResolvedReferences,
    referents: Mapping[str, Referent],
    updated: Collection[tuple[TextLocation, int]] = (),
    dangling: Iterable[FoundReference] = (),
) -> list[Mention]:
    """In document order. The references at `updated` are left out, and `dangling` are added."""
    hits: dict[TextLocation, _Hits] = defaultdict(dict)
    in_references: dict[TextLocation | None, set[int]] = defaultdict(set)
    for found in resolved.references:
        key, origin = found.part.key, found.origin
        if (
            key in referents
            and referents[key].is_meant(found)
            and origin not in updated
        ):
            place, offset = origin or (found.value.site, _COMPOSED)
            hits[place][offset] = key, referents[key].is_certain(found)
        for each, start, end in found.ranges:
            in_references[each].update(range(start, end))
    for value, part, _ in dangling:
        hits[value.site].setdefault(_COMPOSED, (part.key, True))
    # With the other keys among the words, "tank" is no mention inside "heavy-tank".
    words = Words([*referents, *resolved.keys])
    keys = {location for locations in resolved.keys.values() for location in locations}
    search, result = resolved.search, list[Mention]()
    paths = _Paths(search.root)
    for path, attributes, comments in search.candidates.values():
        for location in (*attributes.values(), *other_locations(path[-1]), *comments):
            text, own = resolved.text(location), hits.pop(location, {})
            if location not in keys and search.has_word(text):
                for at, key in words.find(text):
                    if key in referents and at not in in_references.get(location, ()):
                        own.setdefault(at, (key, False))
            if own:
                where = paths.of(path)
                result += _described(location, text, own, where, search.expanded)
    return result


def _described(
    location: TextLocation,
    text: str,
    hits: _Hits,
    path: str,
    expanded: ExpandedSource | None,
) -> Iterator[Mention]:
    offsets: dict[str, list[int]] = defaultdict(list)
    for offset, (key, _) in hits.items():
        if offset != _COMPOSED:
            offsets[key].append(offset)
    occurrences = {
        key: _Occurrences(location, text, key, at) for key, at in offsets.items()
    }
    default_file = expanded.source.name if expanded else ""
    for offset, (key, is_reference) in sorted(hits.items()):
        excerpt = quoted(text[max(0, offset - 20) : offset + 100])
        if offset == _COMPOSED:
            message = f"{quoted(key)} is composed by {excerpt}"
        else:
            verb = "is referred to" if is_reference else "stands"
            message = f"{quoted(key)} {verb} in {excerpt}"
        position = location.position(offset, expanded)
        file, line, column = position or (default_file, 0, 0)
        yield Mention(
            file=file,
            line=line,
            column=column,
            path=path,
            message=f"{location}: {message}",
            element=cast("Element", location.element),
            attribute=location.attribute,
            field=location.field,
            text=text,
            key=key,
            is_reference=is_reference,
            _offset=offset,
            _occurrences=None if offset == _COMPOSED else occurrences[key],
        )


class _Paths:
    """Spells paths like /a/b[2], and counts each parent's children only once."""

    def __init__(self, root: BaseElement) -> None:
        self._steps = {id(root): root.xml_name}

    def of(self, chain: Sequence[BaseElement]) -> str:
        for parent, element in pairwise(chain):
            if id(element) not in self._steps:
                counts: Counter[str] = Counter()
                for child in content(parent):
                    if not isinstance(child, str):
                        counts[name := child.xml_name] += 1
                        self._steps[id(child)] = path_step(name, counts[name])
        return "/" + "/".join(self._steps[id(element)] for element in chain)
