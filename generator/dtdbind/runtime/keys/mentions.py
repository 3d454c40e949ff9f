"""The places where a key stands: references to it, and the same word elsewhere."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as hidden
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, cast

from ..base.errors import Problem, XmlError, quoted
from ..check.violations import path_step
from ..element import Element
from ..model.element_info import BaseElement
from ..model.tree import content, elements
from ..xml.expanded_source import ExpandedSource
from .comments import Comments
from .reference_scan import KeySurvey, Link, ResolvedReferences, spaces
from .text_locations import AttributeSpot, TextLocation, attribute_spots, other_spots
from .words import Words


class _Occurrences:
    """Those of one word in one spot. They go by their order, as offsets move with each edit."""

    def __init__(
        self, spot: TextLocation, text: str, word: str, offsets: Collection[int]
    ) -> None:
        self._spot, self._word = spot, word
        self._text, self._found = text, offsets

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        # Whole words are told apart better, but a pattern may find a key inside a word.
        whole = re.compile(rf"(?<!\w)(?={re.escape(self._word)}(?!\w))")
        if all(whole.match(self._text, at) for at in self._found):
            return whole
        return re.compile(f"(?={re.escape(self._word)})")

    @cached_property
    def _became(self) -> dict[int, int | None]:
        """For each by its first offset: how many it now amounts to, or None while untouched."""
        return dict.fromkeys(self._offsets(self._text))

    def _offsets(self, text: str) -> list[int]:
        return [found.start() for found in self._pattern.finditer(text)]

    def replace(self, offset: int, new: str) -> None:
        counts = {at: 1 if n is None else n for at, n in self._became.items()}
        offsets = self._offsets(text := self._spot.read())
        if self._became[offset] is not None or len(offsets) != sum(counts.values()):
            raise XmlError(
                f"{self._spot} has changed since {quoted(self._word)} was found in it;"
                " look for it again"
            )
        start = offsets[sum(n for at, n in counts.items() if at < offset)]
        self._spot.write(text[:start] + new + text[start + len(self._word) :])
        self._became[offset] = len(self._offsets(self._spot.read())) - len(offsets) + 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Mention(Problem):
    """One place where `key` stands: in `attribute` of `element`, in its text or in a comment.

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
        """Whether the key is put together from a variable, so that no one word stands for it."""
        return self._occurrences is None

    def replace(self, new: str | int) -> None:
        """Put this in the place of the one word, and leave the text around it."""
        if self._occurrences is None:
            raise XmlError(f"{self.message}, so no one word can be replaced; edit it")
        self._occurrences.replace(self._offset, str(new))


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


class Sought(NamedTuple):
    """The spaces in which a key is meant, and those in which another element has it too."""

    own: set[str]
    shared: set[str]

    def is_meant(self, link: Link) -> bool:
        return not self.own.isdisjoint(link.part.kinds)

    def is_certain(self, link: Link) -> bool:
        return self.is_meant(link) and self.shared.isdisjoint(link.part.kinds)


class _Hit(NamedTuple):
    offset: int
    key: str
    is_reference: bool = False


_COMPOSED = -1
"""The offset of a key that stands nowhere in one piece."""


def key_spot(element: BaseElement) -> AttributeSpot:
    if (key := element._info.key) is None:
        raise XmlError(
            f"<{element.xml_name}> has no key; name one under `keys` in the settings"
        )
    declared = element._info.attributes[key]
    return attribute_spots(element).get(key) or AttributeSpot(element, declared, "")


def uses(root: Element, target: Element, comments: Comments) -> list[Mention]:
    if not (spot := key_spot(target)).text:
        return []
    reading = ResolvedReferences(KeySurvey(root, [spot.text], comments), {})
    others = (each for each in reading.keys[spot.text] if each.element is not target)
    sought = Sought(spaces(spot), set().union(*map(spaces, others)))
    return mentions(reading, {spot.text: sought})


def left_by(root: Element, removed: Element, comments: Comments) -> list[Mention]:
    """The mentions of each key in a removed element that nothing else in the tree has."""
    lost: dict[str, set[str]] = defaultdict(set)
    for element in elements(removed):
        if element._info.key and (spot := key_spot(element)).text:
            lost[spot.text] |= spaces(spot)
    if not lost:
        return []
    reading = ResolvedReferences(KeySurvey(root, lost, comments), {})
    sought = {
        key: Sought(own - shared, shared)
        for key, own in lost.items()
        if own - (shared := set().union(*map(spaces, reading.keys.get(key, ()))))
    }
    return mentions(reading, sought)


def mentions(
    reading: ResolvedReferences,
    sought: Mapping[str, Sought],
    mended: Collection[tuple[TextLocation, int]] = (),
    broken: Iterable[Link] = (),
) -> list[Mention]:
    """In document order. The references at `mended` are left out, and the `broken` are added."""
    hits: dict[TextLocation, dict[int, _Hit]] = defaultdict(dict)
    covered: dict[TextLocation | None, set[int]] = defaultdict(set)
    for link in reading.links:
        key, origin = link.part.key, link.origin
        if key in sought and sought[key].is_meant(link) and origin not in mended:
            holder, offset = origin or (link.spot, _COMPOSED)
            hits[holder][offset] = _Hit(offset, key, sought[key].is_certain(link))
        for each, start, end in link.spans:
            covered[each].update(range(start, end))
    for link in broken:
        hits[link.spot].setdefault(_COMPOSED, _Hit(_COMPOSED, link.part.key, True))
    words = Words(sought)
    # "tank" is no mention inside "heavy-tank", if that is a key too.
    longer = Words(key for key in reading.keys if any(words.find(key)))
    keys = {spot for spots in reading.keys.values() for spot in spots}
    paths = _Paths(reading.survey.root)
    found: list[Mention] = []
    for element, ancestors, attributes, comments in reading.survey.holders:
        for spot in (*attributes.values(), *other_spots(element), *comments):
            text, own = reading.text(spot), hits.pop(spot, {})
            if spot not in keys and reading.survey.has_word(text):
                for at, key in _free_words(text, words, longer):
                    if at not in covered.get(spot, ()):
                        own.setdefault(at, _Hit(at, key))
            if own:
                path = paths.of([*ancestors, element])
                found += _described(
                    spot, text, sorted(own.values()), path, reading.survey.expanded
                )
    return found


def _free_words(text: str, words: Words, longer: Words) -> Iterator[tuple[int, str]]:
    if not (found := set(words.find(text))):
        return
    reach = 0
    for at, key in sorted(
        {*found, *longer.find(text)}, key=lambda p: (p[0], -len(p[1]))
    ):
        if at + len(key) > reach:
            reach = at + len(key)
            if (at, key) in found:
                yield at, key


def _described(
    spot: TextLocation,
    text: str,
    hits: list[_Hit],
    path: str,
    expanded: ExpandedSource | None,
) -> Iterator[Mention]:
    offsets: dict[str, list[int]] = defaultdict(list)
    for hit in hits:
        if hit.offset != _COMPOSED:
            offsets[hit.key].append(hit.offset)
    occurrences = {
        key: _Occurrences(spot, text, key, at) for key, at in offsets.items()
    }
    for offset, key, is_reference in hits:
        excerpt = quoted(text[max(0, offset - 20) : offset + 100])
        if offset == _COMPOSED:
            message = f"{quoted(key)} is composed by {excerpt}"
        else:
            message = f"{quoted(key)} {'is referred to' if is_reference else 'stands'} in {excerpt}"
        position = spot.position(offset, expanded)
        file, line, column = position or (
            expanded.source.name if expanded else "",
            0,
            0,
        )
        yield Mention(
            file=file,
            line=line,
            column=column,
            path=path,
            message=f"{spot}: {message}",
            element=cast("Element", spot.element),
            attribute=spot.attribute,
            field=spot.field,
            text=text,
            key=key,
            is_reference=is_reference,
            _offset=offset,
            _occurrences=None if offset == _COMPOSED else occurrences[key],
        )


class _Paths:
    def __init__(self, root: BaseElement) -> None:
        self._steps = {id(root): root.xml_name}

    def of(self, chain: list[BaseElement]) -> str:
        for parent, element in pairwise(chain):
            if id(element) not in self._steps:
                counts: Counter[str] = Counter()
                for child in content(parent):
                    if not isinstance(child, str):
                        counts[name := child.xml_name] += 1
                        self._steps[id(child)] = path_step(name, counts[name])
        return "/" + "/".join(self._steps[id(element)] for element in chain)
