"""The sets of elements or attributes that parameter entities name.

A long list of names is written more briefly in terms of these sets: as a union
of aliases, as base classes, or as a content model with entity references.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..dtd.schema import Schema


class NamedSet(NamedTuple):
    """The names that one parameter entity lists."""

    entity: str
    members: tuple[str, ...]


class EntitySets:
    """All of a DTD's sets of one kind, either of elements or of attributes."""

    def __init__(self, named: Mapping[str, Sequence[str]]) -> None:
        sets = [NamedSet(entity, tuple(members)) for entity, members in named.items()]
        # The largest come first. Of two with the same members, the one declared first
        # is the original and the other a copy, so the sort must be stable.
        self._sets = sorted(sets, key=lambda each: -len(each.members))
        self._rank = {each.entity: at for at, each in enumerate(self._sets)}
        originals = {frozenset(each.members): each for each in reversed(sets)}
        self._originals = sorted(
            originals.values(), key=lambda each: (-len(each.members), each.entity)
        )

    def of(self, entities: Iterable[str]) -> list[NamedSet]:
        """The sets that these entities name, the largest first."""
        ranks = sorted(self._rank[name] for name in entities if name in self._rank)
        return [self._sets[rank] for rank in ranks]

    def cover(
        self,
        names: Sequence[str],
        candidates: Iterable[NamedSet] | None = None,
        within: NamedSet | None = None,
    ) -> list[NamedSet | str]:
        """The names in order, with whole sets in place of their members.

        The sets are the first `candidates` that fit without overlapping; by default,
        any set may serve. To split a set into smaller ones, pass it as `within`.
        """
        left = set(names)
        found: dict[str, NamedSet] = {}
        for each in self._originals if candidates is None else candidates:
            if left.issuperset(each.members) and each != within:
                left.difference_update(each.members)
                found |= dict.fromkeys(each.members, each)
        return list(dict.fromkeys(found.get(name, name) for name in names))


def element_groups(schema: Schema) -> EntitySets:
    """The entities that list several declared elements. Undeclared ones are left out."""
    kept = {
        entity: [name for name in names if name in schema.elements]
        for entity, names in schema.groups.items()
    }
    return EntitySets({entity: names for entity, names in kept.items() if names[1:]})
