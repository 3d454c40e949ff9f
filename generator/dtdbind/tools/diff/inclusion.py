"""Finding children that one content model accepts and another refuses.

The two automata are walked side by side, smallest children first. For ambiguous
models the question is PSPACE-complete: skipping each pair of states that is no
stricter than one already seen (an antichain) settles most, and a budget ends the rest.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple, TypeAlias

from ...runtime.grammar.automaton import Automaton, State
from ...runtime.grammar.content import Model
from ...runtime.grammar.declarations import Grammar
from .fragments import NOTHING, Fragment, Ids
from .instances import Instances

_SHARED_STEPS = 1_000_000
_STEPS_PER_PARTICLE = 40
_TESTS_PER_STEP = 16  # comparing two states is that much cheaper than making one

_Pair: TypeAlias = tuple[State, State]


class Loss(NamedTuple):
    """The smallest lost run of children for each of `Ids`. If `undecided`, there may be more."""

    runs: list[Fragment]
    undecided: bool


class _OutOfStepsError(Exception):
    pass


class Inclusion:
    """Compares the models of one DTD, whose `instances` the children are, with another's.

    Each search has steps in proportion to its models, and half of what is left to share.
    """

    def __init__(self, ours: Grammar, theirs: Grammar, instances: Instances) -> None:
        self._grammars = ours, theirs
        self._instances = instances
        self._known: dict[tuple[Model, ...], Loss] = {}
        self._shared = _SHARED_STEPS
        self._own = self._reserved = 0

    def loss(self, element: str) -> Loss:
        models = tuple(each.elements[element].content for each in self._grammars)
        if (loss := self._known.get(models)) is None:
            loss = self._search(element, models, by_size=True)
            if loss.undecided and not loss.runs:
                # A larger example is better than no answer.
                loss = self._search(element, models, by_size=False)
            self._known[models] = loss
        return loss

    def _search(self, element: str, models: tuple[Model, ...], by_size: bool) -> Loss:
        particles = sum(
            len(grammar.elements if model.form == "any" else [*model.particles()])
            for grammar, model in zip(self._grammars, models, strict=True)
        )
        ours, theirs = (grammar.automata[element] for grammar in self._grammars)
        self._own, self._reserved = particles * _STEPS_PER_PARTICLE, self._shared // 2
        runs = []
        try:
            for run in self._lost(ours, theirs, by_size):
                runs.append(run)
                # A larger run can do better only by giving the document an ID.
                if run.ids is Ids.OFFERED or not self._instances.need_ids:
                    break
        except _OutOfStepsError:
            return Loss(runs, True)
        return Loss(runs, False)

    def _spend(self, steps: int) -> None:
        self._own -= steps
        if self._own < 0:
            self._shared, self._own = self._shared + self._own, 0
            if self._shared < self._reserved:
                raise _OutOfStepsError

    def _untried(
        self, accepting: Automaton, refusing: Automaton, pair: _Pair, last: _Pair | None
    ) -> list[str]:
        """The children that may come next, less those that lead where they did from `last`.

        In a long run of optional children, each state allows nearly all of them,
        but differs from its neighbour in only a few.
        """
        ours, theirs = pair
        self._spend(1)
        if last is not None:
            gained, changed = ours.mask & ~last[0].mask, theirs.mask ^ last[1].mask
            if changed.bit_count() < ours.mask.bit_count():
                self._spend(changed.bit_count())
                for name in refusing.expected(State(changed)):
                    gained |= ours.mask & accepting.places(name)
                ours = State(gained)
        return accepting.expected(ours)

    def _lost(
        self, accepting: Automaton, refusing: Automaton, by_size: bool
    ) -> Iterator[Fragment]:
        ambiguous = refusing.ambiguous_name() is not None
        dead, order = State(0), count(1)
        # For each state of `refusing`, the positions of `accepting` tried with it.
        tried: defaultdict[Ids, dict[int, int]] = defaultdict(dict)
        queued: dict[tuple[int, int, Ids], int] = {}
        last: dict[Ids, _Pair] = {}
        heap = [(0, 0, 0, accepting.start, refusing.start, NOTHING)]
        while heap:
            *_, ours, theirs, run = heappop(heap)
            seen = tried[run.ids]
            fresh = ours.mask & ~seen.get(theirs.mask, 0)
            if ambiguous and fresh:
                self._spend(len(seen) // _TESTS_PER_STEP)
                for mask, positions in seen.items():
                    if mask & theirs.mask == mask:
                        fresh &= ~positions
            if not fresh:
                continue
            seen[theirs.mask] = seen.get(theirs.mask, 0) | fresh
            ours = State(fresh)
            if ours.final and not theirs.final:
                yield run
            names = self._untried(
                accepting, refusing, (ours, theirs), last.get(run.ids)
            )
            last[run.ids] = ours, theirs
            for name in names:
                self._spend(
                    (fresh & accepting.places(name)).bit_count()
                    + (theirs.mask & refusing.places(name)).bit_count()
                )
                ours_next = accepting.step(ours, name) or dead
                theirs_next = refusing.step(theirs, name) or dead
                # The stricter state goes first, as it makes the others needless.
                laxity = theirs_next.mask.bit_count()
                for child in self._instances.of(name):
                    size = run.size + child.size
                    key = (ours_next.mask, theirs_next.mask, max(run.ids, child.ids))
                    if key not in queued or size < queued[key]:
                        queued[key] = size
                        rank = (size, laxity) if by_size else (laxity, size)
                        entry = (next(order), ours_next, theirs_next, run + child)
                        heappush(heap, rank + entry)
