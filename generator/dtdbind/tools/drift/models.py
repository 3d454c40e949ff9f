"""Widening a content model until the children in the files fit it.

The published model is mended where it stands, so that it keeps its choices and
its look. Where that would be ambiguous or cost a single field, a chain takes
its place.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from ...binding.child_fields import fields_of
from ...runtime.grammar.automaton import Automaton, State
from ...runtime.grammar.content import EMPTY, PCDATA, Model, mixed, sequence
from .chains import chain
from .evidence import END, FIRST_STEP, START, Step, Usage
from .particles import Route, comes_later, insertions, joined, routes, simplified

_MOST_WORK = 400_000  # trying each place for each new name is slow for very many


def content_for(published: Model | None, usage: Usage) -> Model:
    """A model that allows all that the published one does, and all that the files hold."""
    if published is not None and published.form == "any":
        return published
    old = [] if published is None else published.names()
    pairs = {(first[0], second[0]) for first, second in usage.steps}
    new = sorted({name for _, name in pairs} - {*old, END})
    if usage.has_text or (published is not None and published.has_text):
        return mixed(*old, *new)
    if published is None or published == EMPTY:
        if not new:
            return PCDATA if usage.has_filler else EMPTY
        return chain(pairs if published is None else {*pairs, (START, END)})
    if not pairs:
        return published
    plain = chain({*pairs, *_Places(published).pairs()}, old)
    mended = _mended(published, new, usage.steps)
    return plain if mended is None or _cost(plain) < _cost(mended) else mended


def _cost(model: Model) -> tuple[bool, int, int]:
    """Lower is better: deterministic, with short lists of few kinds, and required fields."""
    fields = fields_of(model, set(model.names()))
    return (
        Automaton(model).ambiguous_name() is not None,
        sum(len(field.names) ** 2 for field in fields if field.holds == "many"),
        -sum(field.holds == "one" for field in fields),
    )


def _mended(
    model: Model, new: list[str], steps: Collection[tuple[Step, Step]]
) -> Model | None:
    after: defaultdict[Step, list[Step]] = defaultdict(list)
    for first, second in sorted(steps):
        after[first].append(second)
    places = sum(1 for _ in insertions(model, "_")) + len(new)
    size = len(steps) + sum(1 for _ in model.particles())
    if (len(new) + 1) * places * size > _MOST_WORK:
        return None

    def price(trial: Model) -> tuple[tuple[bool, int, int], int]:
        relaxed, edits = _relaxed(trial, after)
        return _cost(relaxed), edits

    for name in new:
        # Only the place is kept: a name still to come may stand in for one that is missing.
        model = min(map(simplified, insertions(model, name)), key=price)
    return _relaxed(model, after)[0]


def _relaxed(model: Model, after: defaultdict[Step, list[Step]]) -> tuple[Model, int]:
    """The model once it allows every way through the steps, and the edits that this took."""
    edits = 0
    while gap := (places := _Places(model)).gap(after):
        model = joined(places.model, *gap).parts[1]
        edits += 1
    return simplified(model), edits


class _Places:
    """A model between its two tags, matched by the places of its names."""

    def __init__(self, content: Model) -> None:
        self.model = sequence(START, content, END)
        leaves = [(route, part.name) for route, part in routes(self.model) if part.name]
        self._routes = {str(route): route for route, _ in leaves}
        self._names = {str(route): name for route, name in leaves}
        self._labels: dict[str, list[str]] = {}
        for label, name in self._names.items():
            self._labels.setdefault(name, []).append(label)
        self._automaton = Automaton(_labelled(self.model, ()))

    def _step(self, state: State, name: str) -> tuple[str, State] | None:
        for label in self._labels[name]:
            if following := self._automaton.step(state, label):
                return label, following
        return None

    def pairs(self) -> Iterator[tuple[str, str]]:
        """Each two names that the model allows as neighbours."""
        pending, seen = [("", self._automaton.start)], set()
        for name, state in pending:
            for label in self._automaton.expected(state):
                if name:
                    yield name, self._names[label]
                if label not in seen and (after := self._automaton.step(state, label)):
                    seen.add(label)
                    pending.append((self._names[label], after))

    def gap(self, after: defaultdict[Step, list[Step]]) -> tuple[Route, Route] | None:
        """Two places that the files need as neighbours. Names with no place are passed over."""
        start = self._step(self._automaton.start, START)
        assert start is not None
        pending, seen = [(FIRST_STEP, start)], set()
        for step, (label, state) in pending:
            for following in after[step]:
                name = following[0]
                reached = (
                    self._step(state, name) if name in self._labels else (label, state)
                )
                if reached is None:
                    return self._routes[label], self._nearest(self._routes[label], name)
                if (following, reached[0]) not in seen:
                    seen.add((following, reached[0]))
                    pending.append((following, reached))
        return None

    def _nearest(self, here: Route, name: str) -> Route:
        """The name's next place, since skipping costs less than going back; else its last."""
        places = [self._routes[label] for label in self._labels[name]]
        ahead = [place for place in places if comes_later(self.model, here, place)]
        behind = [place for place in places if place <= here]
        return (ahead or behind[::-1] or places)[0]


def _labelled(model: Model, route: Route) -> Model:
    """The model with each name changed to its route, so that no two places are alike."""
    if model.name:
        return model._replace(name=str(route))
    parts = (_labelled(part, (*route, at)) for at, part in enumerate(model.parts))
    return model._replace(parts=tuple(parts))
