"""Widens a content model until the children that the files have fit it.

The particles of the model that the files use rightly are kept whole. `flat_model` then
arranges those and the new children, by the pairs that the model or the files have.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from graphlib import TopologicalSorter
from itertools import accumulate, count
from typing import TypeAlias

from ...binding.child_fields import occurrences
from ...runtime.grammar.content_model import (
    EMPTY,
    PCDATA,
    Automaton,
    Model,
    Occurs,
    State,
    choice,
    mixed,
    particle,
    sequence,
)
from .survey import END, START, Child, ElementUsage

Pairs: TypeAlias = set[tuple[str, str]]

_OCCURS: tuple[tuple[Occurs, Occurs], ...] = (("", "+"), ("?", "*"))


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
    return {
        (name, following)
        for name in (START, *numbered.names())
        if (state := automaton.step(State(automaton.mask_of(name)), name))
        for following in automaton.expected(state)
    }


def _numbered(model: Model, positions: Iterator[int]) -> Model:
    """The model with each name's position after it, as in "para 3", so that none occurs twice."""
    if model.name:
        return model._replace(name=f"{model.name} {next(positions)}")
    return model._replace(parts=tuple(_numbered(p, positions) for p in model.parts))


def _without_numbers(model: Model) -> Model:
    parts = tuple(map(_without_numbers, model.parts))
    return model._replace(name=model.name.partition(" ")[0], parts=parts)


def flat_model(pairs: Pairs, known: Mapping[str, Model]) -> Model:
    """A model that allows every sequence from `START` to `END` made of these pairs.

    The pairs form a graph. Children that lie on a cycle can come in both orders, so they
    share a repeated group. Every other child gets its own place in a sequence, and so a
    field of its own. A name in `known` stands for that particle of the DTD. Any other
    is a new child.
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
