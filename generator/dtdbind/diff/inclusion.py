"""Finding children that one content model accepts and another refuses.

The two automata are walked side by side, smallest children first. For ambiguous
models the question is PSPACE-complete: skipping each pair of states that is no
stricter than one already seen (an antichain) settles most, and a budget ends the rest.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import count

from ..runtime.automaton import Automaton, State
from .pieces import NOTHING, Ids, Piece

_SHARED_STEPS = 1_000_000
_STEPS_PER_PARTICLE = 40
_TESTS_PER_STEP = 16  # comparing two states is that much cheaper than making one


class UndecidedError(Exception):
    """The search ran out of steps."""


class Budget:
    """Each search has steps in proportion to its models, and half of what is left to share."""

    def __init__(self) -> None:
        self._shared = _SHARED_STEPS
        self._own = self._reserved = 0

    def start(self, particles: int) -> None:
        self._own = particles * _STEPS_PER_PARTICLE
        self._reserved = self._shared // 2

    def spend(self, steps: int) -> None:
        self._own -= steps
        if self._own < 0:
            self._shared, self._own = self._shared + self._own, 0
            if self._shared < self._reserved:
                raise UndecidedError


def lost_children(
    accepting: Automaton,
    refusing: Automaton,
    instances: Callable[[str], list[Piece]],
    budget: Budget,
) -> Iterator[Piece]:
    """The smallest runs of children that only `accepting` allows, one for each of `Ids`."""
    ambiguous = refusing.ambiguous_name() is not None
    dead, order = State(0), count(1)
    # For each state of `refusing`, the positions of `accepting` that were tried with it.
    tried: defaultdict[Ids, dict[int, int]] = defaultdict(dict)
    queued: dict[tuple[int, int, Ids], int] = {}
    heap = [(0, 0, accepting.start, refusing.start, NOTHING)]
    while heap:
        _, _, ours, theirs, run = heappop(heap)
        seen = tried[run.ids]
        fresh = ours.mask & ~seen.get(theirs.mask, 0)
        if ambiguous and fresh:
            budget.spend(len(seen) // _TESTS_PER_STEP)
            for mask, positions in seen.items():
                if mask & theirs.mask == mask:
                    fresh &= ~positions
        if not fresh:
            continue
        seen[theirs.mask] = seen.get(theirs.mask, 0) | fresh
        ours = State(fresh)
        if ours.final and not theirs.final:
            yield run
        budget.spend(1 + fresh.bit_count() + theirs.mask.bit_count())
        for name in accepting.expected(ours):
            ours_next = accepting.step(ours, name) or dead
            theirs_next = refusing.step(theirs, name) or dead
            for child in instances(name):
                size = run.size + child.size
                key = (ours_next.mask, theirs_next.mask, max(run.ids, child.ids))
                if key not in queued or size < queued[key]:
                    queued[key] = size
                    entry = (size, next(order), ours_next, theirs_next, run + child)
                    heappush(heap, entry)
