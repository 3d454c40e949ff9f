"""Guessing which elements are the roots of documents, since a DTD does not say."""

from __future__ import annotations

from collections.abc import Collection, Mapping


def _reachable(start: str, edges: Mapping[str, Collection[str]]) -> set[str]:
    found, pending = {start}, [start]
    while pending:
        new = [name for name in edges[pending.pop()] if name not in found]
        found.update(new)
        pending += new
    return found


def likely_roots(children: Mapping[str, Collection[str]], title: str) -> list[str]:
    """The likely roots, best first. `children` says what each element may contain.

    First come the elements from which the most others can be reached, and then those
    that no other contains. If every element is contained in another, all are listed.
    In a tie, an element named like the DTD's file (`title`) goes first.
    """
    parents: dict[str, list[str]] = {name: [] for name in children}
    for name, contained in children.items():
        for child in contained:
            if child != name:
                parents[child].append(name)
    outermost = [name for name in children if not parents[name]]
    reach: dict[str, int] = {}
    covered: set[str] = set()
    for name in (*outermost, *children):
        # An element reaches no more than one that it can be reached from.
        if name not in covered:
            reached = _reachable(name, children)
            reach[name] = len(reached)
            covered |= reached
    most = max(reach.values(), default=0)
    # If a root can contain itself, all the elements on that cycle are equally likely.
    best = {
        name
        for start in reach
        if reach[start] == most
        for name in _reachable(start, parents)
    }
    return sorted(
        (n for n in children if n in best or not parents[n] or not outermost),
        key=lambda name: (
            -(most if name in best else reach.get(name, 0)),
            name.casefold() != title.casefold(),
        ),
    )
