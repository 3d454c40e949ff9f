"""Edits that widen a content model. None takes away anything that the model allowed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from ...runtime.grammar.content import Model, Occurs, choice, particle, sequence

ModelPath: TypeAlias = tuple[int, ...]
"""Where a particle is in a model: its index in each enclosing group, outermost first."""

_OCCURS: tuple[tuple[Occurs, Occurs], ...] = (("", "+"), ("?", "*"))


def particles_with_paths(
    model: Model, path: ModelPath = ()
) -> Iterator[tuple[ModelPath, Model]]:
    yield path, model
    for at, part in enumerate(model.parts):
        yield from particles_with_paths(part, (*path, at))


def _part_at(model: Model, path: ModelPath) -> Model:
    for at in path:
        model = model.parts[at]
    return model


def _replaced(model: Model, path: ModelPath, new: Model) -> Model:
    if not path:
        return new
    at = path[0]
    return _spliced(model, at, at + 1, _replaced(model.parts[at], path[1:], new))


def _spliced(group: Model, start: int, stop: int, *new: Model) -> Model:
    return group._replace(parts=(*group.parts[:start], *new, *group.parts[stop:]))


def with_occurrence(
    model: Model, *, skippable: bool = False, repeats: bool = False
) -> Model:
    """The particle made optional or repeatable, on top of what it is already."""
    occurs = _OCCURS[skippable or model.skippable][repeats or model.repeats]
    return model._replace(occurs=occurs)


def _may_be_empty(model: Model) -> bool:
    if model.skippable or model.name:
        return model.skippable
    return (all if model.form == "sequence" else any)(map(_may_be_empty, model.parts))


def _optional(model: Model) -> Model:
    return model if _may_be_empty(model) else with_occurrence(model, skippable=True)


def _allow_at_edge(model: Model, path: ModelPath, *, last: bool) -> Model:
    """Let the name at `path` come first, or `last`, by making what is in its way optional."""
    if not path:
        return model
    parts = list(model.parts)
    parts[path[0]] = _allow_at_edge(parts[path[0]], path[1:], last=last)
    if model.form == "sequence":
        for at in range(path[0] + 1, len(parts)) if last else range(path[0]):
            parts[at] = _optional(parts[at])
    return model._replace(parts=tuple(parts))


def _common_depth(first: ModelPath, second: ModelPath) -> int:
    """The depth of the innermost particle that holds both."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), len(first))


def comes_later(model: Model, first: ModelPath, second: ModelPath) -> bool:
    group = _part_at(model, first[: _common_depth(first, second)])
    return first < second and group.form == "sequence"


def allow_adjacent(model: Model, first: ModelPath, second: ModelPath) -> Model:
    """Let the name at the path `second` come straight after the one at `first`."""
    if first == second:
        return _replaced(
            model, first, with_occurrence(_part_at(model, first), repeats=True)
        )
    depth, join = _common_depth(first, second), _adjacent_in_group
    if not comes_later(model, first, second):
        # Prefer a group that repeats already, since no field then becomes a list.
        loops = [d for d in range(depth + 1) if _part_at(model, first[:d]).repeats]
        if loops:
            depth, join = loops[-1], _adjacent_by_repeating
    group = join(_part_at(model, first[:depth]), first[depth:], second[depth:])
    return _replaced(model, first[:depth], group)


def _adjacent_by_repeating(group: Model, first: ModelPath, second: ModelPath) -> Model:
    group = _allow_at_edge(_allow_at_edge(group, first, last=True), second, last=False)
    return with_occurrence(group, repeats=True)


def _adjacent_in_group(group: Model, first: ModelPath, second: ModelPath) -> Model:
    a, b = first[0], second[0]
    if group.form == "sequence" and b < a:
        run = sequence(*group.parts[b : a + 1])
        loop = _adjacent_by_repeating(run, (a - b, *first[1:]), (0, *second[1:]))
        return _spliced(group, b, a + 1, loop)
    left = _allow_at_edge(group.parts[a], first[1:], last=True)
    right = _allow_at_edge(group.parts[b], second[1:], last=False)
    if group.form == "sequence":
        between = map(_optional, group.parts[a + 1 : b])
        return _spliced(group, a, b + 1, left, *between, right)
    both = sequence(_optional(left), _optional(right))
    return _spliced(_spliced(group, a, a + 1, both), b, b + 1)


def insertions(model: Model, name: str) -> Iterator[Model]:
    """Yield the model with a new name at each possible place: in sequences, then in choices."""
    if model.form != "sequence" or model.occurs:
        model = sequence(model)
    for path, part in particles_with_paths(model):
        if part.form == "sequence":
            for at in range(len(part.parts) + 1):
                wider = _spliced(part, at, at, particle(f"{name}?"))
                yield _replaced(model, path, wider)
    for path, part in particles_with_paths(model):
        if part.form == "choice" or (part.name and part.repeats):
            wider = choice(*(part.parts or [part.name]), name, occurs=part.occurs)
            yield _replaced(model, path, wider)


def _alternatives(model: Model) -> Iterator[Model]:
    """The alternatives that a particle contributes to a choice that has `*`."""
    if model.form == "choice" or (model.parts and all(map(_may_be_empty, model.parts))):
        for part in model.parts:
            yield from _alternatives(part)
    else:
        yield model._replace(occurs="")


def simplified(model: Model) -> Model:
    """An equivalent model without needless groups and occurrence marks."""
    if model.name:
        return model
    parts: list[Model] = []
    for part in map(simplified, model.parts):
        parts += part.parts if part.form == model.form and not part.occurs else [part]
    if len(parts) == 1:
        only = with_occurrence(
            parts[0], skippable=model.skippable, repeats=model.repeats
        )
        return only if only == parts[0] else simplified(only)
    model = model._replace(parts=tuple(parts))
    if _may_be_empty(model._replace(occurs="")):
        if model.repeats:
            return choice(*_alternatives(model), occurs="*")
        return model._replace(occurs="")
    return model
