"""Dividing a content model into fields.

Two children need one ordered list exactly when each can come before the other.
Every other child has a fixed place, and so a field of its own. This depends on
the documents that a model accepts, not on how it is spelt.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from ..runtime.grammar.content import Model
from ..runtime.model.element_info import Holds


class Slot(NamedTuple):
    names: tuple[str, ...]
    holds: Holds


def _required(model: Model) -> set[str]:
    if model.skippable or model.form == "empty":
        return set()
    if model.name:
        return {model.name}
    parts = [_required(part) for part in model.parts]
    return set.union(*parts) if model.form == "sequence" else set.intersection(*parts)


def _beyond(
    model: Model,
    bits: dict[str, int],
    order: Callable[[tuple[Model, ...]], Iterable[Model]],
) -> dict[str, int]:
    """For each name, the names that can come on one side of it, directly or through others.

    That is the side from which `order` goes through a sequence.
    """
    found = dict.fromkeys(bits, 0)

    def visit(particle: Model, passed: int) -> int:
        """Note that the names in `passed` are beyond this particle's, and give the set of those."""
        if particle.repeats or particle.name:
            names = [name for name in particle.names() if name in bits]
            own = sum(bits[name] for name in names)
            for name in names:
                found[name] |= passed | (own if particle.repeats else 0)
            return own
        own = 0
        for part in order(particle.parts):
            own |= visit(part, passed | (own if particle.form == "sequence" else 0))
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


def slots_of(model: Model, declared: Container[str]) -> list[Slot]:
    """The fields of an element-only model, in an order that every valid document keeps."""
    bits = {name: 1 << at for at, name in enumerate(model.names()) if name in declared}
    before, after = _beyond(model, bits, iter), _beyond(model, bits, reversed)
    required = _required(model)
    # Names that can each come before the other have the same set here.
    groups: dict[int, list[str]] = {}
    for name, bit in bits.items():
        groups.setdefault(before[name] & after[name] | bit, []).append(name)
    placed, slots = 0, []
    while groups:
        own = next(g for g in groups if not before[groups[g][0]] & ~(placed | g))
        first, *_ = names = tuple(groups.pop(own))
        placed |= own
        if after[first] & own:
            slots.append(Slot(names, "many"))
        else:
            slots.append(Slot(names, "one" if first in required else "maybe"))
    return slots
