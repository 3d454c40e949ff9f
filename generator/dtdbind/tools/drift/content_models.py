"""Widens a content model until the children that the files have fit it.

The particles of the model that the files use rightly are kept whole. `flat_model` then
arranges those and the new children, by the pairs that the model or the files have.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from ...binding.child_fields import occurrences
from ...runtime.grammar.content_model import (
    EMPTY,
    PCDATA,
    Automaton,
    Model,
    mixed,
    particle,
    sequence,
)
from .flat_models import Pairs, cycles_of, flat_model
from .statistics import END, START, Child, ElementUsage


def content_for(published: Model | None, usage: ElementUsage) -> Model:
    """A model that allows all that the published one does, and all that the files hold."""
    if published is not None and published.kind == "any":
        return published
    old = [] if published is None else published.names()
    pairs = {(first[0], second[0]) for first, second in usage.neighbours}
    new = sorted({name for _, name in pairs} - {*old, END})
    if usage.has_text or (published is not None and published.has_text):
        return mixed(*old, *new)
    if published is None or published == EMPTY:
        if not new:
            return PCDATA if usage.has_space_or_comments else EMPTY
        return flat_model(pairs if published is None else {*pairs, (START, END)}, {})
    if not pairs:
        return published
    numbered = _numbered(published, count(1))
    widened = _widened(numbered, Automaton(published), usage.neighbours)
    if len(numbered.names()) == len(old):
        return widened
    # A name that occurs twice may have made it ambiguous. This candidate has each once.
    pairs |= {(a.split()[0], b.split()[0]) for a, b in _pairs_of(numbered)}
    by_name = flat_model(pairs, {name: particle(name) for name in old})
    return min(widened, by_name, key=_cost)


def _cost(model: Model) -> tuple[bool, int]:
    """The better model is deterministic, and lets fewer children repeat."""
    is_ambiguous = Automaton(model).ambiguous_name() is not None
    return is_ambiguous, [*occurrences(model).values()].count("many")


def _widened(
    numbered: Model, automaton: Automaton, neighbours: set[tuple[Child, Child]]
) -> Model:
    def numbered_name(child: Child) -> str:
        name, mask = child
        position = (mask & automaton.mask_of(name)).bit_length() - 1
        return f"{name} {position}" if position > 0 else name

    seen = {(numbered_name(a), numbered_name(b)) for a, b in neighbours}
    allowed = _pairs_of(numbered)
    # From here on, each kept particle counts as one child, and goes by its first name.
    kept: dict[str, Model] = {}
    first_name: dict[str, str] = {}
    inside: Pairs = set()
    for part in _kept_particles(numbered, seen - allowed, seen | allowed):
        names = part.names()
        kept[names[0]] = _without_numbers(part)
        first_name |= dict.fromkeys(names, names[0])
        inside |= {(a, b) for a, b in _pairs_of(part) if a != START and b != END}
    between = (seen | allowed) - inside
    pairs = {(first_name.get(a, a), first_name.get(b, b)) for a, b in between}
    return flat_model(pairs, kept)


def _kept_particles(model: Model, added: Pairs, every: Pairs) -> Iterator[Model]:
    """The largest particles that need no change inside. `added` are the pairs that are new."""
    if model.name or _can_stay(model, added, every):
        yield model
    else:
        for part in model.parts:
            yield from _kept_particles(part, added, every)


def _can_stay(group: Model, added: Pairs, every: Pairs) -> bool:
    names = {*group.names()}
    used = {
        (a if a in names else START, b if b in names else END)
        for a, b in added
        if a in names or b in names
    }
    if not used:
        return True
    if not used <= _pairs_of(group):
        return False
    # If the files leave the group and come back, it would have to repeat as a whole.
    around = {("" if a in names else a, "" if b in names else b) for a, b in every}
    return group.repeats or [""] in cycles_of(around)


def _pairs_of(numbered: Model) -> Pairs:
    """Each pair of names that a model allows next to each other, from START to END."""
    automaton = Automaton(sequence(START, numbered, END))
    pairs, states, pending = set(), {START: automaton.after([START])}, [START]
    for name in pending:
        state = states[name]
        assert state is not None
        for following in automaton.expected(state):
            pairs.add((name, following))
            if following not in states:
                states[following] = automaton.step(state, following)
                pending.append(following)
    return pairs


def _numbered(model: Model, positions: Iterator[int]) -> Model:
    """The model with each name's position after it, as in "para 3", so that none occurs twice."""
    if model.name:
        return model._replace(name=f"{model.name} {next(positions)}")
    return model._replace(parts=tuple(_numbered(p, positions) for p in model.parts))


def _without_numbers(model: Model) -> Model:
    parts = tuple(map(_without_numbers, model.parts))
    return model._replace(name=model.name.partition(" ")[0], parts=parts)
