"""Where the children of a view are in their ordered list, and where an appended one belongs.

The content model's automaton decides the second. A parent may be incomplete while it is
being built, so each place is judged by how many children would still be missing with the
new child there. For a valid parent, that is zero exactly where it stays valid.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeAlias
from weakref import ref

from ..grammar.content_model import END_TAG, Automaton
from .child_list import ChildList
from .slots import BaseElement, Item
from .tree import by_field

Guesses: TypeAlias = tuple[tuple[int, int], ...]
"""Where in its content model a list of children may have got to, if some are missing.

Each guess is the mask of an automaton's state, and how many more children are missing
on the way there than for the best guess.
"""

NEARBY = 3  # how many places before an edit are searched again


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


class AppendCache:
    """What `_Search` has found out about a list, so that a series of appends is fast.

    `steps[i]` has the guesses before child number i, and how many children the step to
    there found missing. It may cover only the list's start. For each child's name,
    `no_gap_before` and `no_place_before` say how far the searches for a gap that it
    fills, and for a place that allows it, have gone in vain.
    """

    def __init__(
        self, automaton: Automaton, start: tuple[Guesses, int], has_only_appends: bool
    ) -> None:
        self.automaton = automaton
        self.steps = [start]
        self.no_gap_before: dict[str, int] = {}
        self.no_place_before: dict[str, int] = {}
        self.has_only_appends = has_only_appends
        # A name whose last append had to go before other children of that name.
        self.last_inserted_early = ""

    def follow(
        self, children: list[Any], start: int, stop: int, new: list[Any]
    ) -> None:
        """Correct the steps, as far as they change when `children[start:stop]` becomes `new`."""
        steps = self.steps
        if stop >= len(steps):
            del steps[start + 1 :]
            return
        fresh = [steps[start]]
        for node in new:
            fresh.append(_step(self.automaton, fresh[-1][0], _name(node)))
        while stop + 1 < len(steps) and fresh[-1][0] != steps[stop][0]:
            fresh.append(_step(self.automaton, fresh[-1][0], _name(children[stop])))
            stop += 1
        steps[start : stop + 1] = fresh

    def edited(self, at: int) -> None:
        self.search_again_from(at)
        self.has_only_appends, self.last_inserted_early = False, ""

    def search_again_from(self, at: int, gaps_too: bool = True) -> None:
        searches = [self.no_place_before]
        if gaps_too:
            searches.append(self.no_gap_before)
        for searched in searches:
            for name, end in searched.items():
                searched[name] = min(end, max(at - NEARBY, 0))


class ViewCache(ref[BaseElement]):
    """What the views of a list have found out. It serves as the list's link to its owner too."""

    def __init__(self, owner: object) -> None:
        self.positions: dict[type, PositionIndex] = {}
        self.appends: AppendCache | None = None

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
        if self.appends:
            self.appends.follow(children, start, stop, new)
            self.appends.edited(start)


def view_cache(children: ChildList) -> ViewCache:
    if type(children.owner) is ref:
        children.owner = ViewCache(children.owner())
    cache: ViewCache = children.owner
    return cache


_NOT_ALLOWED = 1000  # the cost of a child that no number of other children would allow
_WORST_GUESS = 8  # a guess is dropped if it lacks so many more children than the best
_LONGEST_RUN = 32  # no content model tells longer runs of one element apart


@lru_cache(maxsize=20_000)
def _step(automaton: Automaton, guesses: Guesses, name: str) -> tuple[Guesses, int]:
    """The guesses after one more child, and how many more are missing in the best one."""
    costs: dict[int, int] = {}
    for mask, missing in guesses:
        for after, more in automaton.steps_over_gaps(mask, name) or [
            (mask, _NOT_ALLOWED)
        ]:
            costs[after] = min(missing + more, costs.get(after, missing + more))
    least = min(costs.values())
    kept = [(mask, n - least) for mask, n in costs.items() if n < least + _WORST_GUESS]
    return tuple(sorted(kept)), least


def _name(node: Item) -> str:
    return getattr(node, "xml_name", "#PCDATA")


class _Search:
    """The cost of putting a child called `name` at each place in one list."""

    def __init__(self, parent: BaseElement, field: str, name: str) -> None:
        info = parent._info
        self._automaton, self._name = info.grammar.automata[info.name], name
        self._children: ChildList = getattr(parent, field)
        before: list[str] = []
        self._after: list[str] = []
        side, fields = before, by_field(parent)
        for other, _, names in info.children:
            if other == field:
                side = self._after
            elif nodes := fields.get(other):
                side += map(_name, nodes[:_LONGEST_RUN] if len(names) == 1 else nodes)
        self._after.append(END_TAG)
        start = self._run(((self._automaton.start.mask, 0),), before)
        cache = view_cache(self._children).appends
        if cache is None or cache.steps[0] != start:
            only_appends = cache.has_only_appends if cache else not self._children
            cache = AppendCache(self._automaton, start, only_appends)
            view_cache(self._children).appends = cache
        self._cache: AppendCache = cache
        self._known: dict[tuple[int, Guesses], int] = {}

    def _run(self, guesses: Guesses, names: Sequence[str]) -> tuple[Guesses, int]:
        total = 0
        for name in names:
            guesses, cost = _step(self._automaton, guesses, name)
            total += cost
        return guesses, total

    def _guesses_at(self, place: int) -> Guesses:
        steps = self._cache.steps
        for node in self._children[len(steps) - 1 : place]:
            steps.append(_step(self._automaton, steps[-1][0], _name(node)))
        return steps[place][0]

    def _is_valid(self) -> bool:
        last = self._guesses_at(len(self._children))
        costs = map(itemgetter(1), self._cache.steps)
        return not (any(costs) or self._run(last, self._after)[1])

    def cost(self, place: int) -> int:
        """How many more children would be missing; less than zero if this fills a gap.

        The rest of the list is matched with and without the new child, until both agree.
        """
        automaton, end = self._automaton, len(self._children)
        new, total = _step(automaton, self._guesses_at(place), self._name)
        passed = []
        while new != (old := self._guesses_at(place)):
            if (place, new) in self._known:
                total += self._known[place, new]
                break
            passed.append(((place, new), total))
            if place == end:
                total += self._run(new, self._after)[1] - self._run(old, self._after)[1]
                break
            name = _name(self._children[place])
            new, cost = _step(automaton, new, name)
            total += cost - _step(automaton, old, name)[1]
            place += 1
        self._known.update((key, total - so_far) for key, so_far in passed)
        return total

    def best_place(self, beside: int, is_last: bool) -> int:
        """`beside` is the place right after the last child of this name, or else 0."""
        end, name, cache = len(self._children), self._name, self._cache
        if (gap := self._first_gap(beside)) is not None:
            return gap
        if cache.has_only_appends and self.cost(end) <= 0:
            return end
        if beside > 0 and self.cost(beside) <= 0:
            return beside
        # If the previous append found no later place, this one tries those last.
        last_inserted_early = cache.last_inserted_early == name
        cache.last_inserted_early = ""
        later = range(end, beside - 1, -1)
        harmless = (place for place in later if self.cost(place) <= 0)
        if not last_inserted_early and (found := next(harmless, None)) is not None:
            return found
        if not is_last and (found := self._earlier_place(beside)) is not None:
            cache.last_inserted_early = name
            return found
        if (found := next(harmless, None)) is not None:
            return found
        if _step(self._automaton, self._guesses_at(end), name)[1] == 0:
            return end
        return min(later, key=self.cost)

    def _first_gap(self, beside: int) -> int | None:
        """The first place from `beside` on where such a child is missing."""
        searched, end = self._cache.no_gap_before, len(self._children)
        start = max(beside, searched.get(self._name, 0))
        if end - start > 2 * NEARBY and self.cost(start) >= 0 and self._is_valid():
            start = end
        for place in range(start, end + 1):
            if self.cost(place) < 0:
                return place
            searched[self._name] = place
        return None

    def _earlier_place(self, beside: int) -> int | None:
        """The first place before `beside` where a valid parent stays valid."""
        searched, name = self._cache.no_place_before, self._name
        start = searched.setdefault(name, 0)
        if beside - start > 2 * NEARBY and not self._is_valid():
            return None
        for place in range(start, beside):
            if self.cost(place) <= 0:
                return place if self._is_valid() else None
            if searched[name] == place and self._has_only_nearby_effect(place):
                searched[name] += 1
        return None

    def _has_only_nearby_effect(self, place: int) -> bool:
        """Whether the cost of this place stays the same whatever is edited further on."""
        names = [self._name, *map(_name, self._children[place : place + NEARBY])]
        after, _ = self._run(self._guesses_at(place), names)
        return after == self._guesses_at(place + len(names) - 1)

    def insert(self, place: int, child: Item) -> None:
        """Insert the child, and correct the cache only as far as that changes it."""
        children, cache, steps = self._children, self._cache, self._cache.steps
        before = self._guesses_at(place)
        cache.follow(children, place, place, [child])
        cache.search_again_from(place, gaps_too=steps[place + 1] != (before, 0))
        # The cache is set aside, or `insert` would report this as another edit.
        children.owner.appends = None
        children.insert(place, child)
        children.owner.appends = cache


def insert_child(
    parent: BaseElement, field: str, cls: type[BaseElement], child: Item, is_last: bool
) -> None:
    """Put a new child in the first of these places that there is.

    1. The first gap that it fills, after the others of its class.
    2. The end, if that does no harm and the whole list was made by such appends.
    3. Right after the others of its class, if that does no harm.
    4. The last place after those where it does no harm.
    5. Unless it `is_last` of its class, the first place that keeps a valid parent valid.
    6. The end, if it may come next there, as the first of a group to be completed.
    7. The last place, after the others of its class, where it does the least harm.
    """
    children = getattr(parent, field)
    others = view_cache(children).positions_of(children, cls)
    search = _Search(parent, field, cls.xml_name)
    search.insert(search.best_place(others[-1] + 1 if others else 0, is_last), child)
