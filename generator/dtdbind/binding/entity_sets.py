"""The sets of elements or attributes that parameter entities name.

A long list of names is written more briefly in terms of these sets: as a union
of aliases, as base classes, or as a content model with entity references.

A base class is either a parameter entity that the element's own declarations use, or
a run of attributes that many elements repeat with no entity to name it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from ..dtd.schema import Schema

# With fewer uses than these, a base class costs more lines than it saves.
_USES_OF_A_LONE_ATTRIBUTE = 20
_USES_OF_A_PAIR = 20
_USES_OF_A_RUN = 5
_LINES_OF_A_RUN = 24
# Two neighbouring attributes belong to one run if this share of their uses is together.
_TOGETHER = 0.8


class NamedSet(NamedTuple):
    """The names that one parameter entity lists."""

    entity: str
    members: tuple[str, ...]


BaseOrName: TypeAlias = NamedSet | str
"""A base, or the XML name of a member that the class declares itself."""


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


class Inheritance:
    """Finds the entities that can be base classes, for attributes or for views.

    `members` gives each element's members by XML name, in order. The value for each
    is whatever must be equal for two elements to share its field.
    """

    def __init__(
        self,
        schema: Schema,
        sets: EntitySets,
        members: Mapping[str, Mapping[str, Hashable]],
        *,
        keeps_order: bool,
    ) -> None:
        self._schema, self._sets, self._members = schema, sets, members
        self._keeps_order = keeps_order
        self._versions = {name: dict(self._versions_in(name)) for name in members}
        uses = Counter(
            version for found in self._versions.values() for version in found.items()
        )
        # An element may have its own version of an entity's members, as when a setting
        # retypes one. The base class has the version that most elements have.
        self._usual = {
            each: version
            for (each, version), count in reversed(uses.most_common())
            if count >= (2 if len(each.members) > 1 else _USES_OF_A_LONE_ATTRIBUTE)
        }

    def _versions_in(self, element: str) -> Iterator[tuple[NamedSet, Hashable]]:
        members = self._members[element]
        names = [*members]
        for each in self._sets.of(self._schema.entities_used[element]):
            if all(name in members for name in each.members) and (
                not self._keeps_order or _is_run(each.members, names)
            ):
                yield each, tuple(members[name] for name in each.members)

    def parts(self, element: str, within: NamedSet | None = None) -> list[BaseOrName]:
        """The bases and own members of an element's class, or of its base `within`."""
        usable = [
            each
            for each, version in self._versions[element].items()
            if self._usual.get(each) == version
        ]
        if within is None:
            return self._sets.cover([*self._members[element]], usable)
        inner = self._schema.entities_used[f"%{within.entity}"]
        return self._sets.cover(
            within.members, [each for each in usable if each.entity in inner]
        )


def _is_run(members: tuple[str, ...], names: Sequence[str]) -> bool:
    """Whether the members stand in `names` side by side and in the same order."""
    start = names.index(members[0])
    return tuple(names[start : start + len(members)]) == members


def repeated_runs(rows: Mapping[str, Sequence[Hashable]]) -> Iterator[dict[str, slice]]:
    """Each run of parts that many rows repeat, as the place that it has in those rows.

    A row has the parts of one class's attributes. Runs do not overlap, and the most
    used comes first.
    """
    uses = Counter(part for row in rows.values() for part in row)
    pairs = Counter(pair for row in rows.values() for pair in pairwise(row))
    runs: dict[tuple[Hashable, ...], dict[str, slice]] = {}
    for name, row in rows.items():
        cuts = [
            at
            for at, pair in enumerate(pairwise(row), 1)
            if pairs[pair] < _TOGETHER * max(uses[part] for part in pair)
        ]
        for start, end in pairwise([0, *cuts, len(row)]):
            runs.setdefault(tuple(row[start:end]), {})[name] = slice(start, end)
    for run, places in sorted(runs.items(), key=lambda each: -len(each[1])):
        if any(isinstance(part, NamedSet) for part in run):
            # The DTD's own names read better than a new one, unless nearly all have them.
            is_common = len(run) > 2 and 2 * len(places) > len(rows)
        else:
            is_common = len(run) > (1 if len(places) >= _USES_OF_A_PAIR else 2)
        if is_common and len(places) >= max(_USES_OF_A_RUN, _LINES_OF_A_RUN / len(run)):
            yield places
