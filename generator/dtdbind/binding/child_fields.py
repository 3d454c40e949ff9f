"""Dividing a content model into fields.

Two children need one ordered list exactly when each can come before the other.
Every other child has a fixed place, and so a field of its own. This depends on
the documents that a model accepts, not on how it is spelt.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from ..runtime.grammar.content_model import Model
from ..runtime.model.element_info import Holds


class FieldContent(NamedTuple):
    """The children that one field holds, and whether that is one, at most one, or a list."""

    names: tuple[str, ...]
    holds: Holds


def _required(model: Model) -> set[str]:
    """The children that every valid element has."""
    if model.skippable or model.kind == "empty":
        return set()
    if model.name:
        return {model.name}
    parts = [_required(part) for part in model.parts]
    return set.union(*parts) if model.kind == "sequence" else set.intersection(*parts)


def _repeatable(model: Model) -> set[str]:
    """The children that a valid element can have more than once."""
    if model.repeats:
        return set(model.names())
    found = {name for part in model.parts for name in _repeatable(part)}
    if model.kind == "sequence":
        counts = Counter(name for part in model.parts for name in part.names())
        found.update(name for name, count in counts.items() if count > 1)
    return found


def occurrences(model: Model) -> dict[str, Holds]:
    """Whether each child occurs exactly once, at most once, or can repeat."""
    required, repeatable = _required(model), _repeatable(model)
    return {
        name: "many" if name in repeatable else "one" if name in required else "maybe"
        for name in model.names()
    }


def _names_before(model: Model, bits: dict[str, int]) -> dict[str, int]:
    """For each name, itself and the names that can come before it, directly or through others.

    A set of names is an integer, with the bit that `bits` gives for each.
    """
    found = dict(bits)

    def visit(particle: Model, passed: int) -> int:
        """Add `passed` to the set of each name in the particle. Gives the particle's names."""
        if particle.repeats or particle.name:
            names = [name for name in particle.names() if name in bits]
            own = sum(bits[name] for name in names)
            for name in names:
                found[name] |= passed | (own if particle.repeats else 0)
            return own
        own = 0
        for part in particle.parts:
            own |= visit(part, passed | (own if particle.kind == "sequence" else 0))
        return own

    visit(model, 0)
    # Warshall's closure. Only a name that stands in two places can lead anywhere new.
    counts = Counter(particle.name for particle in model.particles())
    for via in (name for name in bits if counts[name] > 1):
        bit, further = bits[via], found[via]
        for name, mask in found.items():
            if mask & bit:
                found[name] = mask | further
    return found


def fields_of(model: Model, declared: Container[str]) -> list[FieldContent]:
    """The fields of an element-only model, in an order that every valid document keeps."""
    bits = {name: 1 << at for at, name in enumerate(model.names()) if name in declared}
    holds = occurrences(model)
    # Names that can each come before the other have the same set here.
    groups: dict[int, list[str]] = {}
    for name, before in _names_before(model, bits).items():
        groups.setdefault(before, []).append(name)
    placed, fields = 0, []
    while groups:
        # A group can come next if its own names are all that is left of its set.
        ready = next(g for g in groups if (g & ~placed).bit_count() == len(groups[g]))
        names = tuple(groups.pop(ready))
        placed |= ready
        fields.append(FieldContent(names, "many" if names[1:] else holds[names[0]]))
    return fields


def choices_of(model: Model, fields: Iterable[FieldContent]) -> list[FieldContent]:
    """Each choice between single children that have fields of their own, as in `(a | b)`."""
    uses = Counter(particle.name for particle in model.particles())
    optional = {each.names[0] for each in fields if each.holds == "maybe"}
    singles = {name for name in optional if uses[name] == 1}

    def visit(particle: Model, is_required: bool) -> Iterator[FieldContent]:
        inside, names = [*particle.particles()], particle.names()
        has_sequence = any(p.kind == "sequence" and p.parts[1:] for p in inside)
        if len(names) > 1 and singles.issuperset(names) and not has_sequence:
            is_required = is_required and not any(p.skippable for p in inside)
            yield FieldContent(tuple(names), "one" if is_required else "maybe")
            return
        is_required = is_required and not particle.skippable
        for part in particle.parts:
            yield from visit(part, is_required and particle.kind == "sequence")

    return [*visit(model, True)] if len(singles) > 1 else []
