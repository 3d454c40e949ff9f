"""Where a new child belongs in a list of several kinds."""

from __future__ import annotations

from functools import cache
from typing import Any

from ..grammar.automaton import Automaton, State
from .group import Group
from .kind import BaseElement
from .tree import by_field

_IMPOSSIBLE = 10**6


def place_for(parent: BaseElement, field: str, cls: type[BaseElement]) -> int:
    """After the others of its class: the first gap that it fills, or the last place allowed."""
    kind, name = parent._kind, cls.xml_name
    group: Group = getattr(parent, field)
    automaton, places = kind.grammar.automata[kind.name], group.places_of(cls)
    earliest = places[-1] + 1 if places else 0
    if places.is_settled and automaton.always_follows(name, name):
        return earliest
    if (missing := kind.grammar.cache.get(automaton)) is None:
        missing = kind.grammar.cache[automaton] = cache(automaton.fewest_between)

    def cost(first: str | None, second: str | None) -> int:
        fewest: int | None = missing(first, second)
        return _IMPOSSIBLE if fewest is None else fewest

    costs = []  # how many more children would be missing, for each place
    for at in range(earliest, len(group) + 1):
        before = _name(group[at - 1]) if at else None
        after = _name(group[at]) if at < len(group) else None
        costs.append(cost(before, name) + cost(name, after) - cost(before, after))
        if costs[-1] < 0:
            return at
    if not group or automaton.always_follows(_name(group[-1]), name):
        return len(group)
    names: list[str] = []
    for other, nodes in by_field(parent).items():
        if other == field:
            break
        names += map(_name, nodes)
    allowed = _last_allowed(
        automaton, [*names, *map(_name, group)], name, len(names) + earliest
    )
    if allowed is not None:
        return allowed - len(names)
    return len(group) - costs[::-1].index(min(costs))


def _name(node: Any) -> str:
    return getattr(node, "xml_name", "")


def _last_allowed(
    automaton: Automaton, names: list[str], new: str, earliest: int
) -> int | None:
    """The last place from which the model can still go through all the names."""
    states: list[State] = [automaton.start]
    for name in names:
        if (state := automaton.step(states[-1], name)) is None:
            return None
        states.append(state)
    dead_ends: set[tuple[int, int]] = set()
    for place in range(len(names), earliest - 1, -1):
        at, state = place, automaton.step(states[place], new)
        while state is not None and (at, state.mask) not in dead_ends:
            if at == len(names) or state.mask == states[at].mask:
                return place
            dead_ends.add((at, state.mask))
            at, state = at + 1, automaton.step(state, names[at])
    return None
