"""Where a child that is appended through a view belongs in its ordered list.

The content model's automaton decides. A parent may be incomplete while it is being
built, so each place is judged by how many children would still be missing with the
new child there. For a valid parent, that is zero exactly where it stays valid.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from ..grammar.automaton import END_TAG, Automaton
from .child_list import AppendCache, ChildList, Guesses
from .element_info import BaseElement, Node
from .tree import by_field

_SURPLUS = 1000  # the cost of a child that no number of other children would allow
_WORST_GUESS = (
    8  # a guess with this many more missing children than the best is dropped
)
_LONGEST_RUN = 32  # no content model tells longer runs of one element apart


@lru_cache(maxsize=20_000)
def _step(automaton: Automaton, guesses: Guesses, name: str) -> tuple[Guesses, int]:
    """The guesses after one more child, and how many more are missing in the best one."""
    costs: dict[int, int] = {}
    for mask, missing in guesses:
        for after, more in automaton.steps_over_gaps(mask, name) or [(mask, _SURPLUS)]:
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
        self._group: ChildList = getattr(parent, field)
        before: list[str] = []
        self._after: list[str] = []
        side, fields = before, by_field(parent)
        for other, _, names in info.children:
            if other == field:
                side = self._after
            elif nodes := fields.get(other):
                side += map(_name, nodes[:_LONGEST_RUN] if len(names) == 1 else nodes)
        self._after.append(END_TAG)
        start, _ = self._run(((self._automaton.start.mask, 0),), before)
        cache = self._group.append_cache
        if cache is None or cache.guesses[0] != start:
            only_appends = cache.has_only_appends if cache else not self._group
            cache = self._group.append_cache = AppendCache(start, only_appends)
        self.cache = cache
        self._known: dict[tuple[int, Guesses], int] = {}

    def _run(self, guesses: Guesses, names: Sequence[str]) -> tuple[Guesses, int]:
        total = 0
        for name in names:
            guesses, cost = _step(self._automaton, guesses, name)
            total += cost
        return guesses, total

    def _guesses_at(self, place: int) -> Guesses:
        known: list[Guesses] = self.cache.guesses
        for node in self._group[len(known) - 1 : place]:
            known.append(_step(self._automaton, known[-1], _name(node))[0])
        return known[place]

    def changes_nothing(self, place: int) -> bool:
        """Whether the model is in the same state after a new child here as before it."""
        guesses = self._guesses_at(place)
        return _step(self._automaton, guesses, self._name) == (guesses, 0)

    def cost(self, place: int) -> int:
        """How many more children would be missing; less than zero if this fills a gap.

        The rest of the list is matched with and without the new child, until both agree.
        """
        automaton, end = self._automaton, len(self._group)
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
            name = _name(self._group[place])
            new, cost = _step(automaton, new, name)
            total += cost - _step(automaton, old, name)[1]
            place += 1
        self._known.update((key, total - so_far) for key, so_far in passed)
        return total

    def best_place(self, beside: int, is_last: bool) -> int:
        """`beside` is the place right after the last child of this name, or else 0."""
        end, name, cache = len(self._group), self._name, self.cache
        for place in range(max(beside, cache.no_gap_before.get(name, 0)), end + 1):
            if self.cost(place) < 0:
                return place
            cache.no_gap_before[name] = place
        favourites = [end] * cache.has_only_appends + [beside] * (beside > 0)
        later = range(end, beside - 1, -1)
        earlier = () if is_last else self._earlier_places(beside)
        for place in chain(favourites, later, earlier):
            if self.cost(place) <= 0:
                return place
        if _step(self._automaton, self._guesses_at(end), name)[1] == 0:
            return end
        return min(later, key=self.cost)

    def _earlier_places(self, beside: int) -> Iterator[int]:
        """The places among the children of this name, but for those already ruled out."""
        ruled_out = self.cache.no_place_before
        yield from range(beside - 1, ruled_out.get(self._name, 0) - 1, -1)
        ruled_out[self._name] = beside


def insert_child(
    parent: BaseElement, field: str, cls: type[BaseElement], child: Node, is_last: bool
) -> None:
    """Put a new child in the first of these places that there is.

    1. The first gap that it fills, after the others of its class.
    2. The end, if that does no harm and the whole list was made by such appends.
    3. Right after the others of its class, if that does no harm.
    4. The last place where it does no harm. With `is_last`, it must follow the others.
    5. The end, if it may come next there, as the first of a group to be completed.
    6. The last place, after the others of its class, where it does the least harm.
    """
    group: ChildList = getattr(parent, field)
    others, search = group.positions_of(cls), _Search(parent, field, cls.xml_name)
    place = search.best_place(others[-1] + 1 if others else 0, is_last)
    cache, keeps_state = search.cache, search.changes_nothing(place)
    group.append_cache = None  # `insert` would discard more of it than it must
    group.insert(place, child)
    cache.appended(place, keeps_state)
    group.append_cache = cache
