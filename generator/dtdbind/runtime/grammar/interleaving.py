"""Merging several lists of children into one order that a content model allows.

For `(dt, dd)+`, a list of <dt> and a list of <dd> must alternate.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from .automaton import Automaton, State
from .content import Model

# The search gives up after this many steps. There may be no valid order, as for 900 <dt>
# and 800 <dd> in (dt, dd)+, and proving that can take a step for each pair of counts.
_BASE_STEPS = 20_000
_STEPS_PER_CHILD = 20


def restricted_to(model: Model, names: Container[str]) -> Model:
    """The model with every element but these left out."""
    if model.name:
        return model if model.name in names else Model("sequence")
    parts = tuple(restricted_to(part, names) for part in model.parts)
    return model._replace(parts=parts)


def interleaved(
    automaton: Automaton, lists: Sequence[Sequence[str]]
) -> list[int] | None:
    """For each position in the merged list, the index of the list that fills it.

    Gives None if no order is found. This is a depth-first search that first tries the
    list that is least used up. That spreads the lists evenly, and seldom backtracks.
    """
    taken, order = [0] * len(lists), list[int]()
    total = sum(map(len, lists))
    seen: set[tuple[int, ...]] = set()

    def moves(state: State) -> Iterator[tuple[int, State]]:
        unfinished = [
            index for index, names in enumerate(lists) if taken[index] < len(names)
        ]
        for index in sorted(
            unfinished, key=lambda index: taken[index] / len(lists[index])
        ):
            if after := automaton.step(state, lists[index][taken[index]]):
                yield index, after

    stack = [moves(automaton.start)]
    while stack and len(seen) < _BASE_STEPS + _STEPS_PER_CHILD * total:
        if move := next(stack[-1], None):
            index, state = move
            order.append(index)
            taken[index] += 1
            if len(order) == total and state.final:
                return order
            position = (state.mask, *taken)
            stack.append(iter(()) if position in seen else moves(state))
            seen.add(position)
        else:
            stack.pop()
            if order:
                taken[order.pop()] -= 1
    return None
