"""Recognising the groups and attribute sets that a DTD names, so each is written once.

Parsers expand parameter entities without a trace, so these go by what an entity
holds. That is always sound, even where an element came by the same members in
another way.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple


class Shared(NamedTuple):
    entity: str
    members: tuple[str, ...]


class Sharing:
    """Covers lists of names with the largest named sets that fit, none overlapping."""

    def __init__(self, named: Mapping[str, Sequence[str]]) -> None:
        # Of entities with the same members, the first is the one that the others copy.
        distinct = {
            frozenset(m): Shared(name, tuple(m))
            for name, m in reversed([*named.items()])
        }
        self._sets = sorted(
            distinct.items(), key=lambda pair: (-len(pair[0]), pair[1].entity)
        )

    def fitting(self, names: Iterable[str]) -> list[Shared]:
        available = set(names)
        return [shared for members, shared in self._sets if members <= available]

    def cover(
        self,
        names: Sequence[str],
        usable: Callable[[Shared], bool] = bool,
        within: Shared | None = None,
    ) -> list[Shared | str]:
        """The names in order, each set standing in the place of its first member."""
        left = set(names)
        found: dict[str, Shared] = {}
        for members, shared in self._sets:
            if members <= left and shared is not within and usable(shared):
                left -= members
                found |= dict.fromkeys(members, shared)
        return list(dict.fromkeys(found.get(name, name) for name in names))

    def inside(self, shared: Shared) -> list[Shared | str]:
        return self.cover(shared.members, within=shared)

    def uses(self, covers: Iterable[Sequence[Shared | str]]) -> Counter[Shared]:
        """How many of these covers, or of the sets in them, have each set."""
        counts: Counter[Shared] = Counter()

        def count(cover: Sequence[Shared | str]) -> None:
            for shared in sets_in(cover):
                if shared not in counts:
                    count(self.inside(shared))
                counts[shared] += 1

        for cover in covers:
            count(cover)
        return counts


def sets_in(cover: Iterable[Shared | str]) -> list[Shared]:
    return [term for term in cover if isinstance(term, Shared)]


def is_run(members: tuple[str, ...], names: Sequence[str]) -> bool:
    """Whether the members stand in `names` side by side, as an entity would put them."""
    start = names.index(members[0])
    return tuple(names[start : start + len(members)]) == members


def declared_groups(
    groups: Mapping[str, Sequence[str]], declared: Mapping[str, object]
) -> Sharing:
    kept = {
        entity: [name for name in names if name in declared]
        for entity, names in groups.items()
    }
    return Sharing({entity: names for entity, names in kept.items() if len(names) > 1})
