"""Where a child that is appended through a view belongs in its ordered list.

The content model's automaton decides. A parent may be incomplete while it is being
built, so each place is judged by how many children would still be missing with the
new child there. For a valid parent, that is zero exactly where it stays valid.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter

from ..grammar.content_model import END_TAG, Automaton
from .child_list import ChildList
from .element_info import BaseElement, Node
from .tree import by_field
from .view_cache import NEARBY, AppendCache, Guesses, view_cache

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


def _name(node: Node) -> str:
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
            cache = self._children.view_cache.appends = AppendCache(start, only_appends)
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
        for place in [end] * cache.has_only_appends + [beside] * (beside > 0):
            if self.cost(place) <= 0:
                return place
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

    def insert(self, place: int, child: Node) -> None:
        """Insert the child, and correct the cache only as far as that changes it."""
        children, cache, steps = self._children, self._cache, self._cache.steps
        before = self._guesses_at(place)
        steps.insert(place + 1, _step(self._automaton, before, self._name))
        cache.search_again_from(place, gaps_too=steps[place + 1] != (before, 0))
        children.view_cache.appends = None  # or `insert` would discard the rest of it
        children.insert(place, child)
        children.view_cache.appends = cache
        for at in range(place + 1, len(steps) - 1):
            old = steps[at + 1]
            steps[at + 1] = _step(self._automaton, steps[at][0], _name(children[at]))
            if steps[at + 1][0] == old[0]:
                break


def insert_child(
    parent: BaseElement, field: str, cls: type[BaseElement], child: Node, is_last: bool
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
