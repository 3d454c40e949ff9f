"""Dividing a content model into fields.

Two children need one ordered list exactly when each can come before the other.
Every other child has a fixed place, and so a field of its own. This depends on
the documents that a model accepts, not on how it is spelt.
"""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from ..runtime.grammar.content import Model
from ..runtime.model.kind import Holds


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


def _followers(model: Model, bits: dict[str, int]) -> dict[str, int]:
    """For each name, the set of names that can come after it, directly or through others."""
    after = dict.fromkeys(bits, 0)

    def visit(particle: Model, later: int) -> int:
        """Note that the names in `later` can follow this particle's, and give the set of those."""
        if particle.repeats or particle.name:
            names = [name for name in particle.names() if name in bits]
            own = sum(bits[name] for name in names)
            for name in names:
                after[name] |= later | (own if particle.repeats else 0)
            return own
        own = 0
        for part in reversed(particle.parts):
            own |= visit(part, later | (own if particle.form == "sequence" else 0))
        return own

    visit(model, 0)
    closed = {}  # names with the same followers, as in a repeated choice, are done once
    for direct in set(after.values()):
        reached, grown = 0, direct
        while grown != reached:
            new, reached = grown & ~reached, grown
            for name, bit in bits.items():
                if new & bit:
                    grown |= after[name]
        closed[direct] = reached
    return {name: closed[direct] for name, direct in after.items()}


def slots_of(model: Model, declared: Container[str]) -> list[Slot]:
    """The fields of an element-only model, in an order that every valid document keeps."""
    bits = {name: 1 << at for at, name in enumerate(model.names()) if name in declared}
    after, required = _followers(model, bits), _required(model)
    waiting, slots = dict(bits), []
    while waiting:
        first = next(
            name
            for name, bit in waiting.items()
            if not any(
                after[other] & bit and not after[name] & bits[other]
                for other in waiting
            )
        )
        if after[first] & bits[first]:
            names = tuple(
                n for n in waiting if after[first] & bits[n] and after[n] & bits[first]
            )
            slots.append(Slot(names, "many"))
        else:
            slots.append(Slot((first,), "one" if first in required else "maybe"))
        for name in slots[-1].names:
            del waiting[name]
    return slots
