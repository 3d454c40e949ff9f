"""Keeping an element's content in the file's order while its fields are edited one by one.

Usually the fields simply follow each other. But a file may have children out of order,
or undeclared ones in between, and a save must not move them. Then each node has a
*rank*: its index in the file's order. Sorting the nodes of all fields by rank gives the
content. A new node takes the rank of a neighbour, or of the node that it replaces.

When a whole list or text is assigned, the functions here work out what replaced what.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, count
from operator import ne
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from .extra import EXTRA, Order

if TYPE_CHECKING:
    from .element_info import ElementInfo

Rank: TypeAlias = int | None

_MOST_PAIRS_COMPARED = 10_000
_WORD = r"\w+|\W"


class NewRanks(NamedTuple):
    """The ranks that a field's new nodes get, where it is not that of the previous node.

    `alone` is for nodes in a field that had none. `front` and `back`, if given, are for
    nodes before the first and after the last of the old ones.
    """

    alone: int
    front: Rank = None
    back: Rank = None

    def filled(self, ranks: Sequence[Rank]) -> list[int]:
        """These ranks, with one chosen for each new node, which has None."""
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


def ranks_by_field(
    info: ElementInfo, order: Order
) -> Iterator[tuple[str, list[int], NewRanks]]:
    """Each field, with the ranks that its nodes had and those that new nodes get."""
    ranks: dict[str, list[int]] = {child.field: [] for child in info.children}
    ranks[EXTRA], last, end = [], -1, len(order)
    for rank, (field, _) in enumerate(order):
        ranks[field].append(rank)
    for field, own in ranks.items():
        if info.has_text and field != EXTRA:
            yield field, own, NewRanks(end, -1, end)
        else:
            yield field, own, NewRanks(
                own[0] if own else end if field == EXTRA else last
            )
        last = max([last, *own[-1:]])


def longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence of the pairs whose second numbers rise (patience sorting)."""
    values = [value for _, value in pairs]
    if values == sorted(set(values)):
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


def carried_over(
    old: Sequence[object], ranks: Sequence[Rank], new: Sequence[object]
) -> list[Rank]:
    """For each `new` node, the rank of the `old` node that it is or replaces, if any."""
    carried: list[Rank] = [None] * len(new)
    for new_at, old_at in _matches(old, new, by_text=False):
        carried[new_at] = ranks[old_at]
    return carried


def _in_both(old: Sequence[object], new: Sequence[object]) -> list[tuple[int, int]]:
    """The new and old index of each item that kept its order. None matches nothing."""
    free: dict[object, deque[int]] = {}
    for at, item in enumerate(old):
        free.setdefault(item, deque()).append(at)
    free.pop(None, None)
    return longest_rising(
        [(at, free[item].popleft()) for at, item in enumerate(new) if free.get(item)]
    )


def _matches(
    old: Sequence[object], new: Sequence[object], by_text: bool
) -> list[tuple[int, int]]:
    """Pairs of a new and an old index.

    Identical elements are paired first. Between those, equal texts are paired, and then
    whatever is left by its similarity.
    """

    def key(node: object) -> object:
        return (node if by_text else None) if isinstance(node, str) else id(node)

    # Equal texts are told apart by their distance from the ends.
    was, now = [*map(key, old)], [*map(key, new)]
    head = _common_prefix(was, now) if by_text else 0
    tail = _common_prefix(was[head:][::-1], now[head:][::-1]) if by_text else 0
    between = _in_both(was[head : len(was) - tail], now[head : len(now) - tail])
    staying = [
        *((at, at) for at in range(head)),
        *((head + new_at, head + old_at) for new_at, old_at in between),
        *((len(new) - back, len(old) - back) for back in range(tail, 0, -1)),
    ]
    found, new_from, old_from = list(staying), 0, 0
    for new_to, old_to in [*staying, (len(new), len(old))]:
        removed, added = old[old_from:old_to], new[new_from:new_to]
        if removed and added:
            inner = (
                _replacements(removed, added)
                if by_text
                else _matches(removed, added, True)
            )
            found += [(new_from + a, old_from + b) for a, b in inner]
        new_from, old_from = new_to + 1, old_to + 1
    return found


def _replacements(
    old: Sequence[object], new: Sequence[object]
) -> list[tuple[int, int]]:
    """Pair up as many new and old nodes as possible, in order, preferring similar ones."""
    if len(old) == len(new) or len(old) * len(new) > _MOST_PAIRS_COMPARED:
        return [(at, at) for at in range(min(len(old), len(new)))]
    # For each length of `old` so far: the best score, and its pairs.
    best: list[tuple[float, list[tuple[int, int]]]] = [(0, [])] * (len(old) + 1)
    for new_at, node in enumerate(new):
        row = [best[0]]
        for old_at, was in enumerate(old):
            score, pairs = best[old_at]
            paired = (score + 1 + _similarity(node, was), [*pairs, (new_at, old_at)])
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
        blocks = [(old_at, new_at, 1) for new_at, old_at in _in_both(sure, added)]
    return [
        (0, 0, head),
        *((starts[a], new_starts[b], starts[a + n] - starts[a]) for a, b, n in blocks),
        (len(old) - tail, len(new) - tail, tail),
    ]
