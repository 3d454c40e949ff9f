"""Guessing where documents start, since a DTD does not say."""

from __future__ import annotations

from collections.abc import Collection, Mapping


def _reached(start: str, steps: Mapping[str, Collection[str]]) -> set[str]:
    found, pending = {start}, [start]
    while pending:
        fresh = [name for name in steps[pending.pop()] if name not in found]
        found.update(fresh)
        pending += fresh
    return found


def likely_roots(children: Mapping[str, Collection[str]], title: str) -> list[str]:
    """The elements that reach most of the DTD, then those that no other contains.

    If every element is contained, any may be the root. Of two that reach as much,
    the one named like the DTD, `title`, goes first.
    """
    parents: dict[str, list[str]] = {name: [] for name in children}
    for name, held in children.items():
        for child in held:
            if child != name:
                parents[child].append(name)
    outermost = [name for name in children if not parents[name]]
    reach: dict[str, int] = {}
    covered: set[str] = set()
    for name in (*outermost, *children):
        if name not in covered:  # or else it reaches no more than what covers it
            reached = _reached(name, children)
            reach[name] = len(reached)
            covered |= reached
    most = max(reach.values(), default=0)
    # A root that can nest lies on a cycle, and nothing tells it from the others there.
    best = {
        name
        for start in reach
        if reach[start] == most
        for name in _reached(start, parents)
    }
    return sorted(
        (n for n in children if n in best or not parents[n] or not outermost),
        key=lambda name: (
            -(most if name in best else reach.get(name, 0)),
            name.casefold() != title.casefold(),
        ),
    )
