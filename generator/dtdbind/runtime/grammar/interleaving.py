"""Merging runs of children into an order that a content model allows."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from .automaton import Automaton, State
from .content import Model

# There may be no order, as for 900 of <dt> and 800 of <dd> in (dt, dd)+, and proving
# that can take a step for each combination of counts.
_FREE_STEPS = 20_000
_STEPS_PER_CHILD = 20


def narrowed(model: Model, names: Container[str]) -> Model:
    """What a model says of these children alone."""
    if model.name:
        return model if model.name in names else Model("sequence")
    parts = tuple(narrowed(part, names) for part in model.parts)
    return model._replace(parts=parts)


def interleaved(
    automaton: Automaton, runs: Sequence[Sequence[str]]
) -> list[int] | None:
    """For each place, the run whose next child stands there; None if no order is found.

    The run that lags most goes first, which spreads them evenly and seldom has to be undone.
    """
    taken, order = [0] * len(runs), list[int]()
    total = sum(map(len, runs))
    seen: set[tuple[int, ...]] = set()

    def moves(state: State) -> Iterator[tuple[int, State]]:
        waiting = [at for at, run in enumerate(runs) if taken[at] < len(run)]
        for at in sorted(waiting, key=lambda at: taken[at] / len(runs[at])):
            if after := automaton.step(state, runs[at][taken[at]]):
                yield at, after

    trail = [moves(automaton.start)]
    while trail and len(seen) < _FREE_STEPS + _STEPS_PER_CHILD * total:
        if move := next(trail[-1], None):
            at, state = move
            order.append(at)
            taken[at] += 1
            if len(order) == total and state.final:
                return order
            position = (state.mask, *taken)
            trail.append(iter(()) if position in seen else moves(state))
            seen.add(position)
        else:
            trail.pop()
            if order:
                taken[order.pop()] -= 1
    return None
