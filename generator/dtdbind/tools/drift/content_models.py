"""Widens a content model until the children that the files have fit it.

There are two candidates. One is the published model with a few edits, which keeps its
choices and stays recognisable. The other is a flat model, which is used if the first is
ambiguous or would give worse fields.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from ...binding.child_fields import fields_of
from ...runtime.grammar.automaton import Automaton, State
from ...runtime.grammar.content import EMPTY, PCDATA, Model, mixed, sequence
from .flat_models import flat_model
from .model_edits import (
    ModelPath,
    allow_adjacent,
    comes_later,
    insertions,
    particles_with_paths,
    simplified,
)
from .statistics import END, START, START_TAG, Child, ElementUsage

_MAX_WORK = 400_000  # new names, times places to try, times the size of the model


def content_for(published: Model | None, usage: ElementUsage) -> Model:
    """A model that allows all that the published one does, and all that the files hold."""
    if published is not None and published.form == "any":
        return published
    old = [] if published is None else published.names()
    pairs = {(first[0], second[0]) for first, second in usage.neighbours}
    new = sorted({name for _, name in pairs} - {*old, END})
    if usage.has_text or (published is not None and published.has_text):
        return mixed(*old, *new)
    if published is None or published == EMPTY:
        if not new:
            return PCDATA if usage.has_space_or_comments else EMPTY
        return flat_model(pairs if published is None else {*pairs, (START, END)})
    if not pairs:
        return published
    flat = flat_model({*pairs, *_PositionMatcher(published).pairs()}, old)
    edited = _edited_in_place(published, new, usage.neighbours)
    return flat if edited is None or _cost(flat) < _cost(edited) else edited


def _cost(model: Model) -> tuple[bool, int, int]:
    """A sort key for models, by the classes that they would give.

    The best is deterministic, has the fewest names in shared lists, and has the most
    required fields.
    """
    fields = fields_of(model, set(model.names()))
    return (
        Automaton(model).ambiguous_name() is not None,
        sum(len(field.names) ** 2 for field in fields if field.holds == "many"),
        -sum(field.holds == "one" for field in fields),
    )


def _edited_in_place(
    model: Model, new: list[str], neighbours: Collection[tuple[Child, Child]]
) -> Model | None:
    """Insert each new name where it costs least, then relax. None if that would be too slow."""
    # For each child, those that have been seen directly after it.
    after: defaultdict[Child, list[Child]] = defaultdict(list)
    for first, second in sorted(neighbours):
        after[first].append(second)
    places = sum(1 for _ in insertions(model, "_")) + len(new)
    size = len(neighbours) + sum(1 for _ in model.particles())
    if (len(new) + 1) * places * size > _MAX_WORK:
        return None

    def trial_cost(trial: Model) -> tuple[tuple[bool, int, int], int]:
        relaxed, edits = _relaxed(trial, after)
        return _cost(relaxed), edits

    for name in new:
        # Do not relax yet: a later name may be the alternative to one that seems missing.
        model = min(map(simplified, insertions(model, name)), key=trial_cost)
    return _relaxed(model, after)[0]


def _relaxed(model: Model, after: defaultdict[Child, list[Child]]) -> tuple[Model, int]:
    """Edit the model until it allows all the neighbours. Also returns the number of edits."""
    edits = 0
    while pair := (matcher := _PositionMatcher(model)).first_refused_pair(after):
        _, model, _ = allow_adjacent(
            matcher.model, *pair
        ).parts  # between START and END
        edits += 1
    return simplified(model), edits


class _PositionMatcher:
    """Matches children against a model, and knows which occurrence of a name each matched.

    The model is wrapped between START and END, so that its edges need no special case.
    """

    def __init__(self, content: Model) -> None:
        self.model = sequence(START, content, END)
        leaves = [
            (path, part.name)
            for path, part in particles_with_paths(self.model)
            if part.name
        ]
        self._paths = {str(path): path for path, _ in leaves}
        self._names = {str(path): name for path, name in leaves}
        # A label is a path as a string. These are the labels of each name's occurrences.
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
        """Each pair of names that the model allows next to each other."""
        pending, seen = [("", self._automaton.start)], set()
        for name, state in pending:
            for label in self._automaton.expected(state):
                if name:
                    yield name, self._names[label]
                if label not in seen and (after := self._automaton.step(state, label)):
                    seen.add(label)
                    pending.append((self._names[label], after))

    def first_refused_pair(
        self, after: defaultdict[Child, list[Child]]
    ) -> tuple[ModelPath, ModelPath] | None:
        """Two particles that the files have as neighbours, and the model does not allow so.

        Names that are not in the model yet are ignored.
        """
        start = self._step(self._automaton.start, START)
        assert start is not None
        pending, seen = [(START_TAG, start)], set()
        for child, (label, state) in pending:
            for following in after[child]:
                name = following[0]
                reached = (
                    self._step(state, name) if name in self._labels else (label, state)
                )
                if reached is None:
                    return self._paths[label], self._nearest(self._paths[label], name)
                if (following, reached[0]) not in seen:
                    seen.add((following, reached[0]))
                    pending.append((following, reached))
        return None

    def _nearest(self, here: ModelPath, name: str) -> ModelPath:
        """The name's next occurrence, since skipping is cheaper than repeating; else its last."""
        places = [self._paths[label] for label in self._labels[name]]
        ahead = [place for place in places if comes_later(self.model, here, place)]
        behind = [place for place in places if place <= here]
        return (ahead or behind[::-1] or places)[0]


def _labelled(model: Model, path: ModelPath) -> Model:
    """The model with each name replaced by its path, so that no name occurs twice."""
    if model.name:
        return model._replace(name=str(path))
    parts = (_labelled(part, (*path, at)) for at, part in enumerate(model.parts))
    return model._replace(parts=tuple(parts))
