"""Finds sequences of children that one content model accepts and another refuses.

The two automata are stepped together, with the smallest children first, until one may
end and the other may not. For ambiguous models this can take exponential time, and two
things keep it in bounds. A pair of states is skipped if its refusing state allows all
that one already tried does (the antichain method). And a search that uses up its budget
of steps gives up.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple, TypeAlias

from ...runtime.grammar.content_model import Automaton, Model, State
from ...runtime.grammar.declarations import Grammar
from ...runtime.grammar.instances import NOTHING, Fragment, IdUse, SmallestInstances

_SHARED_STEPS = 1_000_000
_STEPS_PER_PARTICLE = 40
_TESTS_PER_STEP = 16  # comparing two states is this much cheaper than a step

_Pair: TypeAlias = tuple[State, State]


class LostSequences(NamedTuple):
    """The smallest refused sequence for each `IdUse`, after the names of its children.

    If `undecided`, the search gave up.
    """

    sequences: list[tuple[tuple[str, ...], Fragment]]
    undecided: bool


class _OutOfStepsError(Exception):
    pass


class InclusionCheck:
    """Compares an element's models in two DTDs. `instances` are those of the accepting DTD.

    Each search has its own steps, in proportion to the size of the models. After those
    it may use half of what remains of a budget that all searches share.
    """

    def __init__(
        self, accepting: Grammar, refusing: Grammar, instances: SmallestInstances
    ) -> None:
        self._grammars = accepting, refusing
        self._instances = instances
        self._known: dict[tuple[Model, ...], LostSequences] = {}
        self._shared_steps = _SHARED_STEPS
        self._steps = 0  # that the current search has left

    def lost_sequences(self, element: str) -> LostSequences:
        models = tuple(each.elements[element].content for each in self._grammars)
        if models not in self._known:
            self._known[models] = self._search(element, models)
        return self._known[models]

    def _search(self, element: str, models: tuple[Model, ...]) -> LostSequences:
        particles = sum(
            len(grammar.elements if model.kind == "any" else [*model.particles()])
            for grammar, model in zip(self._grammars, models, strict=True)
        )
        accepting, refusing = (grammar.automata[element] for grammar in self._grammars)
        self._steps = particles * _STEPS_PER_PARTICLE + self._shared_steps // 2
        reserved, sequences = self._shared_steps - self._shared_steps // 2, []
        try:
            for names, children in self._find_lost(accepting, refusing):
                sequences.append((names, children))
                # A longer sequence is only of use if it adds an ID that the document needs.
                if children.ids is IdUse.HAS_ID or not self._instances.any_needs_id:
                    break
        except _OutOfStepsError:
            self._steps = -1
        self._shared_steps = min(self._shared_steps, reserved + max(self._steps, 0))
        return LostSequences(sequences, undecided=self._steps < 0)

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise _OutOfStepsError

    def _names_to_try(
        self, accepting: Automaton, refusing: Automaton, pair: _Pair, last: _Pair | None
    ) -> list[str]:
        """The children that may come next, less those already tried from the pair `last`.

        In a long sequence of optional children, each state allows nearly all of them,
        but differs from the previous state in only a few. Trying only those keeps the
        search linear.
        """
        left, right = pair
        self._spend(1)
        if last is not None:
            gained, changed = left.mask & ~last[0].mask, right.mask ^ last[1].mask
            if changed.bit_count() < left.mask.bit_count():
                self._spend(changed.bit_count())
                for name in refusing.expected(State(changed)):
                    gained |= left.mask & accepting.mask_of(name)
                left = State(gained)
        return accepting.expected(left)

    def _find_lost(
        self, accepting: Automaton, refusing: Automaton
    ) -> Iterator[tuple[tuple[str, ...], Fragment]]:
        """Yield the sequences that only `accepting` allows, smallest first.

        `left` is a state of `accepting`, and `right` is one of `refusing`. A state's mask
        has a bit for each position in the model that may come next.
        """
        ambiguous = refusing.ambiguous_name() is not None
        dead, order = State(0), count(1)
        # For each right mask, the left positions that have been tried with it.
        tried: defaultdict[IdUse, dict[int, int]] = defaultdict(dict)
        queued: dict[tuple[int, int, IdUse], int] = {}
        last: dict[IdUse, _Pair] = {}
        # An entry has its sort keys, the two states, and the children that led to them.
        names: tuple[str, ...] = ()
        heap = [(0, 0, 0, accepting.start, refusing.start, names, NOTHING)]
        while heap:
            *_, left, right, names, children = heappop(heap)
            ids, seen = children.ids, tried[children.ids]
            fresh = left.mask & ~seen.get(right.mask, 0)
            if ambiguous and fresh:
                self._spend(len(seen) // _TESTS_PER_STEP)
                for mask, positions in seen.items():
                    if mask & right.mask == mask:
                        fresh &= ~positions
            if not fresh:
                continue
            seen[right.mask] = seen.get(right.mask, 0) | fresh
            left = State(fresh)
            if left.final and not right.final:
                yield names, children
            pair = left, right
            to_try = self._names_to_try(accepting, refusing, pair, last.get(ids))
            last[ids] = pair
            for name in to_try:
                self._spend(
                    (fresh & accepting.mask_of(name)).bit_count()
                    + (right.mask & refusing.mask_of(name)).bit_count()
                )
                next_left = accepting.step(left, name) or dead
                next_right = refusing.step(right, name) or dead
                # Try the state that allows least first: it lets us skip those that allow more.
                leniency = next_right.mask.bit_count()
                for child in self._instances.of(name):
                    size = children.size + child.size
                    key = (next_left.mask, next_right.mask, max(ids, child.ids))
                    if key not in queued or size < queued[key]:
                        queued[key] = size
                        entry = next_left, next_right, (*names, name), children + child
                        heappush(heap, (size, leniency, next(order), *entry))
