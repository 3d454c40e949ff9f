"""Keeping content in the file's order while its fields are edited one by one.

A node's rank is its place in that order. A new node shares the rank of a neighbour.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Sequence
from itertools import accumulate, compress, count
from operator import ne
from typing import Any, NamedTuple, TypeAlias

Rank: TypeAlias = int | None

_MOST_PAIRS_COMPARED = 10_000
_WORD = re.compile(r"\w+|\W")


class Room(NamedTuple):
    """The ranks for a field's new nodes at its `front` and `back`, if not their neighbour's.

    `alone` is for one that has no neighbour.
    """

    alone: int
    front: Rank = None
    back: Rank = None

    def filled(self, ranks: Sequence[Rank]) -> list[int]:
        known = [(at, rank) for at, rank in enumerate(ranks) if rank is not None]
        if not known:
            return [self.alone] * len(ranks)
        rank, filled = known[0][1] if self.front is None else self.front, []
        for at, own in enumerate(ranks):
            if own is not None:
                rank = own
            elif at > known[-1][0] and self.back is not None:
                rank = self.back
            filled.append(rank)
        return filled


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


def _in_both(old: Sequence[object], new: Sequence[object]) -> list[tuple[int, int]]:
    """The new and old places of items that stay in order. None is never the same."""
    free: dict[object, deque[int]] = {}
    for at, item in enumerate(old):
        free.setdefault(item, deque()).append(at)
    free.pop(None, None)
    return longest_rising(
        [(at, free[item].popleft()) for at, item in enumerate(new) if free.get(item)]
    )


def _matches(
    old: Sequence[Any], new: Sequence[Any], by_text: bool
) -> list[tuple[int, int]]:
    """Elements that stay are matched first, then texts that stay, then what is left."""

    def key(node: object) -> object:
        return (node if by_text else None) if isinstance(node, str) else id(node)

    # Equal texts are told apart by their distance from the ends.
    was, now = [*map(key, old)], [*map(key, new)]
    head = _common(was, now) if by_text else 0
    tail = _common(was[head:][::-1], now[head:][::-1]) if by_text else 0
    between = _in_both(was[head : len(was) - tail], now[head : len(now) - tail])
    staying = [
        *((at, at) for at in range(head)),
        *((head + new_at, head + old_at) for new_at, old_at in between),
        *((len(new) - back, len(old) - back) for back in range(tail, 0, -1)),
    ]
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


def _common(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items two sequences share at their start."""
    differences = compress(count(), map(ne, first, second))
    return next(differences, min(len(first), len(second)))


def recut(pieces: Sequence[str], text: str) -> list[str]:
    """A new text, cut at the places that answer to the cuts between the old one's pieces."""
    old = "".join(pieces)
    kept, cuts = _kept(old, text), [0]
    for cut in accumulate(map(len, pieces[:-1])):
        at = bisect_left(kept, cut, key=lambda run: run[0] + run[2])
        start, new_start, _ = kept[at]
        if cut >= start:
            cuts.append(new_start + cut - start)
            continue
        end, new_end = (edge + kept[at - 1][2] for edge in kept[at - 1][:2])
        is_as_long = start - end == new_start - new_end
        cuts.append(new_end + cut - end if is_as_long else new_start)
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


def _kept(old: str, new: str) -> list[tuple[int, int, int]]:
    """What stays of a text, from end to end: where it started, where it starts, and its length."""
    from difflib import SequenceMatcher

    if len(old.lower() + new.lower()) == len(old + new):
        old, new = old.lower(), new.lower()
    if (at := new.find(old)) >= 0:
        return [(0, at, len(old))]
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    was, now = old[head : len(old) - tail], new[head : len(new) - tail]
    # By words, since letters agree by chance.
    gone, come = _WORD.findall(was), _WORD.findall(now)
    starts, new_starts = (
        [*accumulate(map(len, w), initial=head)] for w in (gone, come)
    )
    blocks: Sequence[tuple[int, int, int]]
    if len(gone) * len(come) <= 100 * _MOST_PAIRS_COMPARED:
        blocks = SequenceMatcher(None, gone, come, False).get_matching_blocks()
    else:  # only a word that comes as often as it did is surely the same
        counts, new_counts = Counter(gone), Counter(come)
        sure = [word if counts[word] == new_counts[word] else None for word in gone]
        blocks = [(old_at, new_at, 1) for new_at, old_at in _in_both(sure, come)]
    return [
        (0, 0, head),
        *((starts[a], new_starts[b], starts[a + n] - starts[a]) for a, b, n in blocks),
        (len(old) - tail, len(new) - tail, tail),
    ]
