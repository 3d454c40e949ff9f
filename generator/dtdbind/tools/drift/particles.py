"""Edits to a content model. None takes away anything that the model allowed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from ...runtime.grammar.content import Model, Occurs, choice, particle, sequence

Route: TypeAlias = tuple[int, ...]
"""The way down to a particle: which part to take of each group."""

_OCCURS: tuple[tuple[Occurs, Occurs], ...] = (("", "+"), ("?", "*"))


def routes(model: Model, route: Route = ()) -> Iterator[tuple[Route, Model]]:
    yield route, model
    for at, part in enumerate(model.parts):
        yield from routes(part, (*route, at))


def _part_at(model: Model, route: Route) -> Model:
    for at in route:
        model = model.parts[at]
    return model


def _replaced(model: Model, route: Route, new: Model) -> Model:
    if not route:
        return new
    at = route[0]
    return _spliced(model, at, at + 1, _replaced(model.parts[at], route[1:], new))


def _spliced(group: Model, start: int, stop: int, *new: Model) -> Model:
    return group._replace(parts=(*group.parts[:start], *new, *group.parts[stop:]))


def occurring(model: Model, *, skippable: bool = False, repeats: bool = False) -> Model:
    occurs = _OCCURS[skippable or model.skippable][repeats or model.repeats]
    return model._replace(occurs=occurs)


def _may_be_empty(model: Model) -> bool:
    if model.skippable or model.name:
        return model.skippable
    return (all if model.form == "sequence" else any)(map(_may_be_empty, model.parts))


def _optional(model: Model) -> Model:
    return model if _may_be_empty(model) else occurring(model, skippable=True)


def _exposed(model: Model, route: Route, *, last: bool) -> Model:
    """Let the name at `route` come first in the model, or `last`."""
    if not route:
        return model
    parts = list(model.parts)
    parts[route[0]] = _exposed(parts[route[0]], route[1:], last=last)
    if model.form == "sequence":
        for at in range(route[0] + 1, len(parts)) if last else range(route[0]):
            parts[at] = _optional(parts[at])
    return model._replace(parts=tuple(parts))


def _fork(first: Route, second: Route) -> int:
    """The depth of the innermost particle that holds both."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), len(first))


def comes_later(model: Model, first: Route, second: Route) -> bool:
    group = _part_at(model, first[: _fork(first, second)])
    return first < second and group.form == "sequence"


def joined(model: Model, first: Route, second: Route) -> Model:
    """Let the name at `second` come straight after the one at `first`."""
    if first == second:
        return _replaced(model, first, occurring(_part_at(model, first), repeats=True))
    depth, join = _fork(first, second), _joined_in_group
    if not comes_later(model, first, second):
        # Going round a repeat that is already there changes no field.
        loops = [d for d in range(depth + 1) if _part_at(model, first[:d]).repeats]
        if loops:
            depth, join = loops[-1], _looped
    group = join(_part_at(model, first[:depth]), first[depth:], second[depth:])
    return _replaced(model, first[:depth], group)


def _looped(group: Model, first: Route, second: Route) -> Model:
    group = _exposed(_exposed(group, first, last=True), second, last=False)
    return occurring(group, repeats=True)


def _joined_in_group(group: Model, first: Route, second: Route) -> Model:
    a, b = first[0], second[0]
    if group.form == "sequence" and b < a:
        run = sequence(*group.parts[b : a + 1])
        loop = _looped(run, (a - b, *first[1:]), (0, *second[1:]))
        return _spliced(group, b, a + 1, loop)
    left = _exposed(group.parts[a], first[1:], last=True)
    right = _exposed(group.parts[b], second[1:], last=False)
    if group.form == "sequence":
        between = map(_optional, group.parts[a + 1 : b])
        return _spliced(group, a, b + 1, left, *between, right)
    both = sequence(_optional(left), _optional(right))
    return _spliced(_spliced(group, a, a + 1, both), b, b + 1)


def insertions(model: Model, name: str) -> Iterator[Model]:
    """The model with a new name at each place that it could have: gaps first, then choices."""
    if model.form != "sequence" or model.occurs:
        model = sequence(model)
    for route, part in routes(model):
        if part.form == "sequence":
            for at in range(len(part.parts) + 1):
                wider = _spliced(part, at, at, particle(f"{name}?"))
                yield _replaced(model, route, wider)
    for route, part in routes(model):
        if part.form == "choice" or (part.name and part.repeats):
            wider = choice(*(part.parts or [part.name]), name, occurs=part.occurs)
            yield _replaced(model, route, wider)


def _alternatives(model: Model) -> Iterator[Model]:
    """What a particle comes to as part of a choice that may repeat or be left out."""
    if model.form == "choice" or (model.parts and all(map(_may_be_empty, model.parts))):
        for part in model.parts:
            yield from _alternatives(part)
    else:
        yield model._replace(occurs="")


def simplified(model: Model) -> Model:
    """A plainer spelling of the same model."""
    if model.name:
        return model
    parts: list[Model] = []
    for part in map(simplified, model.parts):
        parts += part.parts if part.form == model.form and not part.occurs else [part]
    if len(parts) == 1:
        only = occurring(parts[0], skippable=model.skippable, repeats=model.repeats)
        return only if only == parts[0] else simplified(only)
    model = model._replace(parts=tuple(parts))
    if _may_be_empty(model._replace(occurs="")):
        if model.repeats:
            return choice(*_alternatives(model), occurs="*")
        return model._replace(occurs="")
    return model
