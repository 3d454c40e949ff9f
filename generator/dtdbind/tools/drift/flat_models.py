"""Builds a flat content model, such as `(a, b?, (c | d)*)`, from pairs of adjacent
children.

Each name occurs once. Names that are seen in both orders share a repeated choice, and
every other name has its own place in the sequence. Such a model is always
deterministic, and it gives as many children as possible a field of their own.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import accumulate

from ...runtime.grammar.content import Model, choice, particle, sequence
from .model_edits import simplified, with_occurrence
from .statistics import END, START


def _finishing_order(after: Mapping[str, list[str]]) -> list[str]:
    """The names in the order in which a depth-first search leaves them."""
    order, seen, stack = [], {START}, [(START, iter(after[START]))]
    while stack:
        name, rest = stack[-1]
        if (following := next((n for n in rest if n not in seen), None)) is None:
            order.append(name)
            stack.pop()
        else:
            seen.add(following)
            stack.append((following, iter(after[following])))
    return order


def _strong_components(pairs: Collection[tuple[str, str]]) -> list[list[str]]:
    """The groups of names that can each come before the other, by Kosaraju's algorithm."""
    after, before = defaultdict(list), defaultdict(list)
    for first, second in pairs:
        after[first].append(second)
        before[second].append(first)
    groups, seen = [], set()
    for name in reversed(_finishing_order(after)):
        if name not in seen:
            seen.add(name)
            group = [name]
            for member in group:
                fresh = [other for other in before[member] if other not in seen]
                seen.update(fresh)
                group += fresh
            groups.append(group)
    return groups


def _ordered(
    pairs: Collection[tuple[str, str]], known: Sequence[str]
) -> list[list[str]]:
    """The groups in an order that agrees with every pair. Ties go by `known`, then by name."""
    names = sorted({name for pair in pairs for name in pair})
    rank = {name: at for at, name in enumerate(dict.fromkeys([*known, *names]))}
    groups = {
        min(rank[name] for name in group): sorted(group, key=rank.__getitem__)
        for group in _strong_components(pairs)
    }
    group_of = {name: key for key, group in groups.items() for name in group}
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for first, second in pairs:
        if group_of[first] != group_of[second]:
            sorter.add(group_of[second], group_of[first])
    sorter.prepare()
    ready: list[int] = []
    order = []
    while sorter.is_active():
        for key in sorter.get_ready():
            heapq.heappush(ready, key)
        sorter.done(key := heapq.heappop(ready))
        order.append(groups[key])
    return order


def flat_model(pairs: Collection[tuple[str, str]], known: Sequence[str] = ()) -> Model:
    """A model that allows every sequence from `START` to `END` made of these pairs."""
    groups = _ordered(pairs, known)
    place = {name: at for at, group in enumerate(groups) for name in group}
    # A group is optional if some pair jumps over it. The running sum counts such pairs.
    jumps = [0] * len(groups)
    for first, second in pairs:
        if place[second] > place[first]:
            jumps[place[first] + 1] += 1
            jumps[place[second]] -= 1
    parts = [
        with_occurrence(
            choice(*group) if group[1:] else particle(group[0]),
            skippable=jumps_over > 0,
            repeats=len(group) > 1 or (group[0], group[0]) in pairs,
        )
        for group, jumps_over in zip(groups, accumulate(jumps), strict=True)
        if group[0] not in (START, END)
    ]
    return simplified(sequence(*parts))
