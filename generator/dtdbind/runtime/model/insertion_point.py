"""Where a new child belongs in a list of several kinds."""

from __future__ import annotations

from functools import cache, partial
from itertools import accumulate
from typing import Any

from ..grammar.automaton import Automaton, State
from .child_list import ChildList
from .element_info import BaseElement
from .tree import by_field

_IMPOSSIBLE = 10**6
_HINDSIGHT = 16  # how many children before a place tell where in the model it is


def place_for(parent: BaseElement, field: str, cls: type[BaseElement]) -> int:
    """After the others of its class: the first gap that it fills, or the last place allowed."""
    kind, name = parent._info, cls.xml_name
    group: ChildList = getattr(parent, field)
    automaton, places = kind.grammar.automata[kind.name], group.places_of(cls)
    earliest = places[-1] + 1 if places else 0
    if places.is_settled and automaton.always_follows(name, name):
        return earliest
    if places.is_settled:
        *_, last, state = _states(parent, field, earliest)
        if state.mask == last.mask:  # all is as it was for the last of its like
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
    state = _states(parent, field, earliest)[-1]
    allowed = _last_allowed(automaton, state, [*map(_name, group[earliest:])], name)
    if allowed is not None:
        return earliest + allowed
    return len(group) - costs[::-1].index(min(costs))


def _states(parent: BaseElement, field: str, place: int) -> list[State]:
    """Those that the last few children before a place lead through."""
    automaton = parent._info.grammar.automata[parent._info.name]
    before: list[Any] = []
    for other, nodes in by_field(parent).items():
        end = place if other == field else len(nodes)
        before += nodes[max(end - _HINDSIGHT, 0) : end]
        if other == field:
            break
    states = [automaton.start if len(before) < _HINDSIGHT else automaton.anywhere]
    for name in map(_name, before[-_HINDSIGHT:]):
        states.append(_after(automaton, states[-1], name))
    return states


def _after(automaton: Automaton, state: State, name: str) -> State:
    """A child that is missing or out of place does not spoil the places after it."""
    anywhere = automaton.anywhere
    if automaton.step(state, name) is None:
        for missing in automaton.shortest(state, name) or ():
            state = automaton.step(state, missing) or state
    return automaton.step(state, name) or automaton.step(anywhere, name) or anywhere


def _name(node: Any) -> str:
    return getattr(node, "xml_name", "")


def _last_allowed(
    automaton: Automaton, start: State, names: list[str], new: str
) -> int | None:
    """The last place among the names from which the model can go on as it did."""
    states = [*accumulate(names, partial(_after, automaton), initial=start)]
    dead_ends: set[tuple[int, int]] = set()
    for place in reversed(range(len(states))):
        at, state = place, automaton.step(states[place], new)
        while state is not None and (at, state.mask) not in dead_ends:
            if at == len(names) or state.mask == states[at].mask:
                return place
            dead_ends.add((at, state.mask))
            at, state = at + 1, automaton.step(state, names[at])
    return None
