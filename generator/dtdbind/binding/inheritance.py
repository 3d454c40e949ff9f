"""Deciding which members a class inherits from base classes, so that they stand once.

A base is either a parameter entity that the element's own declarations use, or
a run of attributes that many elements repeat with no entity to name it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeAlias

from ..dtd.schema import Schema
from .entity_sets import EntitySets, NamedSet

BaseOrName: TypeAlias = NamedSet | str
"""A base, or the XML name of a member that the class declares itself."""

# With fewer uses than these, a base class costs more lines than it saves.
_USES_OF_A_LONE_ATTRIBUTE = 20
_USES_OF_A_PAIR = 20
_USES_OF_A_RUN = 5
_LINES_OF_A_RUN = 24
# Two neighbouring attributes belong to one run if this share of their uses is together.
_TOGETHER = 0.8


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


def repeated_runs(
    rows: Mapping[str, Sequence[Hashable]],
) -> Iterator[dict[str, slice]]:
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
            is_common = len(run) > 2 or (
                len(run) == 2 and len(places) >= _USES_OF_A_PAIR
            )
        if is_common and len(places) >= max(_USES_OF_A_RUN, _LINES_OF_A_RUN / len(run)):
            yield places
