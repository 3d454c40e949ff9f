"""Lining up an old list or text with a new one, to see what stayed and what replaced what."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import accumulate, compress, count
from operator import ne
from typing import Any, TypeAlias

Pairs: TypeAlias = list[tuple[int, int]]
"""Each is an index in the old list, and one in the new. Both rise."""

_MOST_PAIRS_COMPARED = 10_000
_WORD = r"\w+|\W"


def longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence of the pairs whose second numbers rise (patience sorting)."""
    values = [value for _, value in pairs]
    if len(values) < 2 or values == sorted(set(values)):
        return pairs
    tails: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for index, value in enumerate(values):
        length = bisect_left(tails, value)
        previous.append(ends[length - 1] if length else -1)
        # Of two pairs with the same value, the first is kept.
        if tails[length : length + 1] != [value]:
            tails[length : length + 1], ends[length : length + 1] = [value], [index]
    chosen = []
    index = ends[-1] if ends else -1
    while index >= 0:
        chosen.append(pairs[index])
        index = previous[index]
    return chosen[::-1]


def align(
    old: Sequence[Any], new: Sequence[Any], key: Callable[[Any], Hashable] = id
) -> Pairs:
    """Pair each item with the one that it is, or else with the one that it replaces."""
    pairs = staying(old, new, key)
    for was, now in list(_between(pairs, len(old), len(new))):
        inner = replacements(old[was.start : was.stop], new[now.start : now.stop])
        pairs += [(was[a], now[b]) for a, b in inner]
    return sorted(pairs)


def staying(
    old: Sequence[Any], new: Sequence[Any], key: Callable[[Any], Hashable]
) -> Pairs:
    """The elements with the same `key` that kept their order, and equal texts between them."""

    def keys(items: Sequence[Any]) -> list[Hashable]:
        return [None if isinstance(item, str) else key(item) for item in items]

    def texts(items: Sequence[Any], indexes: range) -> list[Hashable]:
        return [items[at] if isinstance(items[at], str) else object() for at in indexes]

    pairs = _in_both(keys(old), keys(new))
    for was, now in list(_between(pairs, len(old), len(new))):
        inner = _equal_texts(texts(old, was), texts(new, now)) if was and now else []
        pairs += [(was[a], now[b]) for a, b in inner]
    return sorted(pairs)


def _between(
    pairs: Pairs, old_size: int, new_size: int
) -> Iterator[tuple[range, range]]:
    """The old and the new indexes of each stretch that is in no pair."""
    old_from = new_from = 0
    for old_to, new_to in [*pairs, (old_size, new_size)]:
        if old_from < old_to or new_from < new_to:
            yield range(old_from, old_to), range(new_from, new_to)
        old_from, new_from = old_to + 1, new_to + 1


def _in_both(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    """The items that kept their order. None matches nothing."""
    free: dict[Hashable, deque[int]] = {}
    for at, item in enumerate(old):
        free.setdefault(item, deque()).append(at)
    free.pop(None, None)
    found = [
        (at, free[item].popleft()) for at, item in enumerate(new) if free.get(item)
    ]
    return [(old_at, new_at) for new_at, old_at in longest_rising(found)]


def _equal_texts(old: list[Hashable], new: list[Hashable]) -> Pairs:
    """Like `_in_both`, but a text that occurs twice is known by its distance from an end."""
    head = _common_prefix(old, new)
    tail = _common_prefix(old[head:][::-1], new[head:][::-1])
    middle = _in_both(old[head : len(old) - tail], new[head : len(new) - tail])
    return [
        *((at, at) for at in range(head)),
        *((head + old_at, head + new_at) for old_at, new_at in middle),
        *((len(old) - back, len(new) - back) for back in range(tail, 0, -1)),
    ]


def replacements(old: Sequence[object], new: Sequence[object]) -> Pairs:
    """Pair up as many old and new items as possible, in order, preferring similar ones."""
    if len(old) == len(new) or len(old) * len(new) > _MOST_PAIRS_COMPARED:
        return [(at, at) for at in range(min(len(old), len(new)))]
    # For each length of `old` so far: the best score, and its pairs.
    best: list[tuple[float, Pairs]] = [(0, [])] * (len(old) + 1)
    for new_at, node in enumerate(new):
        row = [best[0]]
        for old_at, was in enumerate(old):
            score, pairs = best[old_at]
            paired = (score + 1 + _similarity(node, was), [*pairs, (old_at, new_at)])
            row.append(max(best[old_at + 1], row[-1], paired, key=lambda each: each[0]))
        best = row
    return best[-1][1]


def _similarity(new: object, old: object) -> float:
    if isinstance(new, str) and isinstance(old, str):
        from difflib import SequenceMatcher  # slow to import

        return SequenceMatcher(None, new[:80].lower(), old[:80].lower()).ratio()
    return 0.5 * (type(new) is type(old))


def _common_prefix(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items two sequences share at their start."""
    differences = compress(count(), map(ne, first, second))
    return next(differences, min(len(first), len(second)))


def recut(pieces: Sequence[str], text: str) -> list[str]:
    """Split a new text at the places that correspond to the joins of the old `pieces`."""
    old = "".join(pieces)
    kept, cuts = _shared_runs(old, text), [0]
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


def _shared_runs(old: str, new: str) -> list[tuple[int, int, int]]:
    """The runs that two texts share, in order, as (old offset, new offset, length)."""
    from difflib import SequenceMatcher

    if len(old.lower() + new.lower()) == len(old + new):
        old, new = old.lower(), new.lower()
    if (at := new.find(old)) >= 0:
        return [(0, at, len(old))]
    head = _common_prefix(old, new)
    tail = _common_prefix(old[head:][::-1], new[head:][::-1])
    was, now = old[head : len(old) - tail], new[head : len(new) - tail]
    # Compare words, since single letters often agree by chance.
    removed, added = re.findall(_WORD, was), re.findall(_WORD, now)
    starts, new_starts = (
        [*accumulate(map(len, w), initial=head)] for w in (removed, added)
    )
    blocks: Sequence[tuple[int, int, int]]
    if len(removed) * len(added) <= 100 * _MOST_PAIRS_COMPARED:
        blocks = SequenceMatcher(None, removed, added, False).get_matching_blocks()
    else:  # too long for difflib: match only words that occur equally often in both
        counts, new_counts = Counter(removed), Counter(added)
        sure = [word if counts[word] == new_counts[word] else None for word in removed]
        blocks = [(old_at, new_at, 1) for old_at, new_at in _in_both(sure, added)]
    return [
        (0, 0, head),
        *((starts[a], new_starts[b], starts[a + n] - starts[a]) for a, b, n in blocks),
        (len(old) - tail, len(new) - tail, tail),
    ]
