"""Builds a content model, such as `(a, b?, (c | d)*)`, from pairs of adjacent children.

The pairs form a graph. Children that lie on a cycle can come in both orders, so they
share a repeated group. Every other child gets its own place in a sequence, and so a
field of its own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from graphlib import TopologicalSorter
from itertools import accumulate
from typing import TypeAlias

from ...runtime.grammar.content_model import Model, Occurs, choice, particle, sequence
from .statistics import END, START

Pairs: TypeAlias = set[tuple[str, str]]

_OCCURS: tuple[tuple[Occurs, Occurs], ...] = (("", "+"), ("?", "*"))


def flat_model(pairs: Pairs, known: Mapping[str, Model]) -> Model:
    """A model that allows every sequence from `START` to `END` made of these pairs.

    A name in `known` stands for that particle of the DTD. Any other is a new child.
    """
    steps = [*_steps(pairs, known)]
    place = {name: at for at, step in enumerate(steps) for g in step for name in g}
    # A step is optional if some pair jumps over it. The running sum counts such pairs.
    jumps = [0] * len(steps)
    touching: list[Pairs] = [set() for _ in steps]
    for pair in pairs:
        start, end = place[pair[0]], place[pair[1]]
        touching[start].add(pair)
        touching[end].add(pair)
        if end > start:
            jumps[start + 1] += 1
            jumps[end] -= 1
    parts = [
        choice(*(_group(g, near, known) for g in step), occurs="?" if jumped else "")
        for step, near, jumped in zip(steps, touching, accumulate(jumps), strict=True)
        if step[0][0] not in (START, END)
    ]
    return _simplified(sequence(*parts))


def _group(names: list[str], pairs: Pairs, known: Mapping[str, Model]) -> Model:
    """The particle for one name, or for the names of a cycle."""
    parts = [known.get(name) or particle(name) for name in names]
    if len(names) == 1:
        return choice(*parts, occurs="+" if (names[0], names[0]) in pairs else "")
    # A cycle may have an order of its own, as in `(key, value)+`. To find it, leave out
    # the pairs that lead from its last names back to its first.
    members = {*names}
    firsts = {b for a, b in pairs if a not in members and b in members}
    lasts = {a for a, b in pairs if a in members and b not in members}
    body = {(a, b) for a, b in pairs if a in members and b in members}
    body = {(a, b) for a, b in body if not (a in lasts and b in firsts)}
    body |= {(START, name) for name in firsts} | {(name, END) for name in lasts}
    # Look deeper only while the cycles at least halve, which bounds the recursion.
    largest = max(map(len, cycles_of(body)))
    if known.keys().isdisjoint(members) or largest > (len(names) + 1) // 2:
        return choice(*parts, occurs="+")
    return sequence(flat_model(body, known), occurs="+")


def _steps(pairs: Pairs, known: Mapping[str, Model]) -> Iterator[list[list[str]]]:
    """The groups, in an order that agrees with every pair. Those of a step are alternatives.

    A new child gets a step to itself. Other files may have it beside any other child.
    """
    names = dict.fromkeys([*known, *sorted({name for pair in pairs for name in pair})])
    rank = {name: at for at, name in enumerate(names)}
    cycles = [sorted(cycle, key=rank.__getitem__) for cycle in cycles_of(pairs)]
    groups = {rank[cycle[0]]: cycle for cycle in cycles}
    group_of = {name: key for key, group in groups.items() for name in group}
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for first, second in sorted(pairs):
        if group_of[first] != group_of[second]:
            sorter.add(group_of[second], group_of[first])
    sorter.prepare()
    waiting: list[int] = []
    while sorter.is_active():
        ready = sorted(sorter.get_ready())
        waiting += [key for key in ready if key < len(known)]
        if new := [key for key in ready if key >= len(known)]:
            yield from ([groups[key]] for key in new)
            sorter.done(*new)
        else:
            yield [groups[key] for key in sorted(waiting)]
            sorter.done(*waiting)
            waiting = []


def cycles_of(pairs: Pairs) -> Iterator[list[str]]:
    """The graph's strongly connected components, by Kosaraju's algorithm."""
    after, before = defaultdict(list), defaultdict(list)
    for first, second in pairs:
        after[first].append(second)
        before[second].append(first)
    # List the names in the order in which a depth-first search leaves them.
    order, seen, stack = [], {START}, [START]
    while stack:
        if not after[stack[-1]]:
            order.append(stack.pop())
        elif (following := after[stack[-1]].pop()) not in seen:
            seen.add(following)
            stack.append(following)
    for name in reversed(order):
        if name in seen:
            seen.remove(name)
            group = [name]
            for member in group:
                group += (fresh := seen.intersection(before[member]))
                seen -= fresh
            yield group


def _may_be_empty(model: Model) -> bool:
    if model.skippable or model.name:
        return model.skippable
    return (all if model.kind == "sequence" else any)(map(_may_be_empty, model.parts))


def _alternatives(model: Model) -> Iterator[Model]:
    """The alternatives that a particle contributes to a choice that repeats."""
    if model.kind == "choice" or (model.parts and all(map(_may_be_empty, model.parts))):
        for part in model.parts:
            yield from _alternatives(part)
    else:
        yield model._replace(occurs="")


def _simplified(model: Model) -> Model:
    """An equivalent model without needless groups and occurrence marks."""
    if model.name:
        return model
    parts: list[Model] = []
    for part in map(_simplified, model.parts):
        parts += part.parts if part.kind == model.kind and not part.occurs else [part]
    if len(parts) == 1:
        (only,) = parts
        occurs = _OCCURS[model.skippable or only.skippable][
            model.repeats or only.repeats
        ]
        return _simplified(only._replace(occurs=occurs)) if model.occurs else only
    bare = Model(model.kind, tuple(parts))
    if _may_be_empty(bare):
        return choice(*_alternatives(bare), occurs="*") if model.repeats else bare
    if model.kind == "choice" and model.repeats:
        bare = choice(*_alternatives(bare))
    return bare._replace(occurs=model.occurs)
