"""Where the children of a view are in their ordered list, and where an appended one belongs.

The content model's automaton decides the second. A parent may be incomplete while it is
being built, so each place is judged by how many children would still be missing with the
new child there. For a valid parent, that is zero exactly where it stays valid.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, lru_cache
from operator import add, itemgetter
from typing import Any, TypeAlias
from weakref import ref

from ..grammar.content_model import END_TAG
from .child_list import ChildList
from .element_info import ElementInfo
from .slots import BaseElement, Item
from .tree import by_field

Costs: TypeAlias = tuple[int, ...]
"""For each state of a content model, how many children are missing if a list is in it.

Going forward, they are counted from the start tag to that state; going backward, from there
to the end tag. The lowest count is taken off all of them, so that the same tuples recur.
"""

_OUT_OF_PLACE = 12  # such a child counts as this many missing ones
_FAR = 100  # costs stop growing here, so that an edit changes them only nearby
_LONGEST_RUN = 32  # no content model tells longer runs of one element apart

# What a new child would do at a place. Higher numbers say how much harm it would do.
_UNKNOWN, _FILLS_A_GAP, _HARMLESS = range(3)


class PositionIndex:
    """A rising sequence of list indexes, kept up to date as the list is edited.

    An insertion moves every later member. So as not to rewrite them all, each is stored
    without two pending offsets: `_base` applies to all of them, and `_shift` to those
    from number `_gap` on. An edit at either end is then free, and any other costs only
    its distance from the previous edit, as in a gap buffer.
    """

    __slots__ = ("_stored", "_gap", "_shift", "_base")

    def __init__(self, positions: list[int]) -> None:
        self._stored = positions
        self._gap = self._shift = self._base = 0

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, index: int) -> int:
        return self._stored[index] + self._offset(index % len(self._stored))

    def _offset(self, index: int) -> int:
        return self._base + (self._shift if index >= self._gap else 0)

    def _move(self, index: int, step: int) -> None:
        """Add `step` to the positions of the members from number `index` on."""
        if index == 0:
            self._base += step
        elif index < len(self._stored):
            between = slice(*sorted((index, self._gap)))
            shift = self._shift if index > self._gap else -self._shift
            self._stored[between] = [each + shift for each in self._stored[between]]
            self._gap = index
            self._shift += step

    def _count_before(self, position: int) -> int:
        """How many members stand before this position in the list."""
        if not self._stored or position > self[-1]:
            return len(self._stored)
        return 0 if position <= self[0] else bisect_left(self, position)

    def update(self, start: int, stop: int, new: list[Any], cls: type) -> None:
        """The nodes from `start` to `stop` become `new`. Those of `cls` are members."""
        index = self._count_before(start)
        if start < stop:
            count = self._count_before(stop) - index
            del self._stored[index : index + count]
            self._gap = max(min(self._gap, index), self._gap - count)
        self._move(index, len(new) - (stop - start))
        for position, node in enumerate(new, start):
            if isinstance(node, cls):
                self._gap += index < self._gap
                self._stored.insert(index, position - self._offset(index))
                index += 1


@cache
def _states(info: ElementInfo) -> list[int]:
    """The masks of the states of a content model, with that of the start first."""
    automaton = info.grammar.automata[info.name]
    start, names = automaton.start.mask, [*info.content.names(), END_TAG]
    steps = [step for name in names for step in automaton.steps_over_gaps(start, name)]
    return [*dict.fromkeys([start, *map(itemgetter(0), steps)])]


@lru_cache(maxsize=20_000)
def _moves(info: ElementInfo, name: str) -> list[tuple[int, int, int]]:
    """Each state before a child, a state after it, and how many are missing before it."""
    automaton, states = info.grammar.automata[info.name], _states(info)
    return [
        (source, states.index(after), missing)
        for source, mask in enumerate(states)
        for after, missing in automaton.steps_over_gaps(mask, name)
    ]


@lru_cache(maxsize=20_000)
def _step(
    info: ElementInfo, costs: Costs, name: str, is_backward: bool = False
) -> tuple[Costs, int]:
    """The costs past one more child, and how many more are missing for the best state."""
    new = [cost + _OUT_OF_PLACE for cost in costs]  # as if it were passed over
    for source, target, missing in _moves(info, name):
        if is_backward:
            source, target = target, source
        new[target] = min(new[target], costs[source] + missing)
    least = min(new)
    return tuple(min(cost - least, _FAR) for cost in new), least


@lru_cache(maxsize=20_000)
def _verdict(info: ElementInfo, before: Costs, name: str, after: Costs) -> int:
    with_it, missing = _step(info, before, name)
    harm = missing + min(map(add, with_it, after)) - min(map(add, before, after))
    return _HARMLESS + max(harm, -1)


@lru_cache(maxsize=2000)
def _run(
    info: ElementInfo, names: tuple[str, ...], is_backward: bool
) -> tuple[Costs, int]:
    """Like `_step`, for the first children of an element or for its last."""
    count, total = len(_states(info)), 0
    costs = (0,) * count if is_backward else (0, *[_FAR] * (count - 1))
    for name in [END_TAG, *reversed(names)] if is_backward else names:
        costs, missing = _step(info, costs, name, is_backward)
        total += missing
    return costs, total


def _names(nodes: Iterable[Item]) -> list[str]:
    return [getattr(node, "xml_name", "#PCDATA") for node in nodes]


class _Places:
    """The places in one list: before each child, and at the end.

    `forward` and `backward` have the result of the step that reaches each place. An edit
    changes them only nearby, so most of what is known of the places stays true.
    """

    def __init__(self, info: ElementInfo, first: Any, last: Any) -> None:
        self.info = info
        self.names: list[str] = []
        self.forward, self.backward = [first], [last]
        self.verdicts: dict[str, bytearray] = {}  # of each place, by the child's name

    def update(self, start: int, stop: int, new: list[Any]) -> None:
        """The children from `start` to `stop` become `new`."""
        info, names = self.info, self.names
        forward, backward = self.forward, self.backward
        names[start:stop] = _names(new)
        forward[start + 1 : stop + 1] = backward[start:stop] = [None] * len(new)
        low, high = start + len(new), start
        while high < len(names):
            step = _step(info, forward[high][0], names[high])
            if step == forward[high + 1]:
                break
            high += 1
            forward[high] = step
        while low > 0:
            step = _step(info, backward[low][0], names[low - 1], True)
            if step == backward[low - 1]:
                break
            low -= 1
            backward[low] = step
        growth = len(new) - (stop - start)
        for verdicts in self.verdicts.values():
            verdicts[low : high + 1 - growth] = bytes(high + 1 - low)

    def _judged_from(self, start: int, name: str) -> bytearray:
        if name not in self.verdicts:
            self.verdicts[name] = bytearray(len(self.forward))
        verdicts = self.verdicts[name]
        while (start := verdicts.find(_UNKNOWN, start)) >= 0:
            before, after = self.forward[start][0], self.backward[start][0]
            verdicts[start] = _verdict(self.info, before, name, after)
        return verdicts

    def _is_valid(self) -> bool:
        (before, _), (after, missing) = self.forward[-1], self.backward[-1]
        missing += min(map(add, before, after))
        return not (missing or any(map(itemgetter(1), self.forward)))

    def best(self, name: str, beside: int, tries_end: bool, is_last: bool) -> int:
        """The place for a new child. `beside` is the one just after the last of its name."""
        verdicts, end = self._judged_from(beside, name), len(self.names)
        if (gap := verdicts.find(_FILLS_A_GAP, beside)) >= 0:
            return gap
        if tries_end and verdicts[end] == _HARMLESS:
            return end
        if beside > 0 and verdicts[beside] == _HARMLESS:
            return beside
        if (later := verdicts.rfind(_HARMLESS, beside)) >= 0:
            return later
        earlier = -1 if is_last else self._judged_from(0, name).find(_HARMLESS)
        if earlier >= 0 and self._is_valid():
            return earlier
        if _step(self.info, self.forward[end][0], name)[1] == 0:
            return end  # it begins a group that is yet to be completed
        return verdicts.rfind(min(verdicts[beside:]), beside)


class ViewCache(ref[BaseElement]):
    """What the views of a list have found out. It serves as the list's link to its owner too."""

    def __init__(self, owner: object) -> None:
        self.positions: dict[type, PositionIndex] = {}
        self.places: _Places | None = None
        self.has_only_appends = False
        """Whether the whole list was made by appends to its views."""

    def positions_of(self, children: list[Any], cls: type) -> PositionIndex:
        if cls not in self.positions:
            found = [at for at, node in enumerate(children) if isinstance(node, cls)]
            self.positions[cls] = PositionIndex(found)
        return self.positions[cls]

    def update(
        self, children: list[Any], start: int, stop: int, new: list[Any]
    ) -> None:
        """`children[start:stop]` is about to become `new`."""
        if [*map(type, children[start:stop])] == [*map(type, new)]:
            return
        for cls, positions in self.positions.items():
            positions.update(start, stop, new, cls)
        if self.places:
            self.places.update(start, stop, new)
        self.has_only_appends = False


def view_cache(children: ChildList) -> ViewCache:
    if type(children.owner) is ref:
        children.owner = ViewCache(children.owner())
    known: ViewCache = children.owner
    return known


def insert_child(
    parent: BaseElement, field: str, cls: type[BaseElement], child: Item, is_last: bool
) -> None:
    """Put a new child in its best place. With `is_last`, that is after the others of `cls`."""
    info, children, fields = parent._info, getattr(parent, field), by_field(parent)
    before: list[str] = []
    after: list[str] = []
    side = before
    for other, _, names in info.children:
        if other == field:
            side = after
        elif nodes := fields.get(other):
            side += _names(nodes[:_LONGEST_RUN] if len(names) == 1 else nodes)
    first, last = _run(info, tuple(before), False), _run(info, tuple(after), True)
    known = view_cache(children)
    places = known.places
    if places is None or (places.forward[0], places.backward[-1]) != (first, last):
        places = known.places = _Places(info, first, last)
        places.update(0, 0, children)
    others = known.positions_of(children, cls)
    tries_end = known.has_only_appends or not children
    beside = others[-1] + 1 if others else 0
    children.insert(places.best(cls.xml_name, beside, tries_end, is_last), child)
    known.has_only_appends = tries_end
