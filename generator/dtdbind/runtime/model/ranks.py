"""Keeping content in the file's order while its fields are edited one by one.

A node's rank is its place in that order; a new node has none.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from itertools import accumulate, compress, count
from operator import ne
from typing import Any, TypeAlias

Rank: TypeAlias = int | None

_MOST_PAIRS_COMPARED = 10_000


def longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs, in order, whose second numbers rise."""
    tails: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for index, (_, value) in enumerate(pairs):
        length = bisect_left(tails, value)
        previous.append(ends[length - 1] if length else -1)
        # Of two copies, the first is the original.
        if tails[length : length + 1] != [value]:
            tails[length : length + 1], ends[length : length + 1] = [value], [index]
    chosen = []
    index = ends[-1] if ends else -1
    while index >= 0:
        chosen.append(pairs[index])
        index = previous[index]
    return chosen[::-1]


def carried_over(
    old: Sequence[Any], ranks: Sequence[Rank], new: Sequence[Any]
) -> list[Rank]:
    """The ranks of nodes that have replaced others all at once, as well as can be told."""
    carried: list[Rank] = [None] * len(new)
    for new_at, old_at in _matches(old, new, by_text=False):
        carried[new_at] = ranks[old_at]
    return carried


def _matches(
    old: Sequence[Any], new: Sequence[Any], by_text: bool
) -> list[tuple[int, int]]:
    """Elements that stay are matched first, then texts that stay, then what is left."""

    def key(node: object) -> object:
        return (node if by_text else None) if isinstance(node, str) else id(node)

    free: dict[object, deque[int]] = {}
    for at, node in enumerate(old):
        free.setdefault(key(node), deque()).append(at)
    free.pop(None, None)
    staying = longest_rising(
        [
            (at, free[key(node)].popleft())
            for at, node in enumerate(new)
            if free.get(key(node))
        ]
    )
    found, new_from, old_from = list(staying), 0, 0
    for new_to, old_to in [*staying, (len(new), len(old))]:
        gone, come = old[old_from:old_to], new[new_from:new_to]
        if gone and come:
            inner = _replacements(gone, come) if by_text else _matches(gone, come, True)
            found += [(new_from + a, old_from + b) for a, b in inner]
        new_from, old_from = new_to + 1, old_to + 1
    return found


def _replacements(old: Sequence[Any], new: Sequence[Any]) -> list[tuple[int, int]]:
    """Pairs in order, as many as there can be, whose nodes are most alike."""
    if len(old) == len(new) or len(old) * len(new) > _MOST_PAIRS_COMPARED:
        return [(at, at) for at in range(min(len(old), len(new)))]
    # For each length of `old` so far: the best score, and its pairs.
    best: list[tuple[float, list[tuple[int, int]]]] = [(0, [])] * (len(old) + 1)
    for new_at, node in enumerate(new):
        row = [best[0]]
        for old_at, was in enumerate(old):
            score, pairs = best[old_at]
            paired = (score + 1 + _likeness(node, was), [*pairs, (new_at, old_at)])
            row.append(max(best[old_at + 1], row[-1], paired, key=lambda each: each[0]))
        best = row
    return best[-1][1]


def _likeness(new: object, old: object) -> float:
    if isinstance(new, str) and isinstance(old, str):
        from difflib import SequenceMatcher  # slow to import

        return SequenceMatcher(None, new[:80].lower(), old[:80].lower()).ratio()
    return 0.5 * (type(new) is type(old))


def _common(first: str, second: str) -> int:
    """How many characters two texts share at their start."""
    differences = compress(count(), map(ne, first, second))
    return next(differences, min(len(first), len(second)))


def recut(pieces: Sequence[str], text: str) -> list[str]:
    """A new text, cut at the places that answer to the cuts between the old one's pieces."""
    from difflib import SequenceMatcher

    old = "".join(pieces)
    head = _common(old, text)
    tail = _common(old[head:][::-1], text[head:][::-1])
    was, now = old[head : len(old) - tail], text[head : len(text) - tail]
    is_short = len(was) * len(now) <= 400 * _MOST_PAIRS_COMPARED
    blocks = (
        SequenceMatcher(None, was, now, False).get_matching_blocks() if is_short else []
    )
    # What stays: where it started, where it starts, and its length. A letter or two is chance.
    kept = [
        (0, 0, head),
        *((head + a, head + b, size) for a, b, size in blocks if size > 2),
        (len(old) - tail, len(text) - tail, tail),
    ]
    cuts = [0]
    for cut in accumulate(map(len, pieces[:-1])):
        start, new_start, _ = kept[
            bisect_left(kept, cut, key=lambda run: run[0] + run[2])
        ]
        cuts.append(new_start + max(cut - start, 0))
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]
