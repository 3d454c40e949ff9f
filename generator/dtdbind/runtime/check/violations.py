"""The validator's findings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ..base.errors import Problem, nearest

Cause: TypeAlias = Literal[
    "wrong root",
    "undeclared element",
    "misplaced child",
    "missing child",
    "stray content",
    "undeclared attribute",
    "missing attribute",
    "bad value",
    "duplicate key",
    "dangling reference",
]

_MOST_COMPARISONS = 200_000  # the search for a near match is slow


@dataclass(frozen=True, slots=True, kw_only=True)
class Violation(Problem):
    """A problem, with what tools need to tell one from another.

    It concerns `subject` (a child or an attribute; "" for text) of an element
    named `element`, which is number `ordinal` in document order.
    """

    cause: Cause = field(repr=False)
    element: str = field(repr=False)
    subject: str = field(repr=False)
    value: str = field(repr=False)
    ordinal: int = field(repr=False)


class Place:
    """Where an element stands."""

    __slots__ = ("name", "parent", "nth", "ordinal", "position")

    name: str
    parent: Place | None
    nth: int
    ordinal: int
    position: tuple[int, int]

    def path(self) -> str:
        steps = []
        place: Place | None = self
        while place is not None and place.name:
            steps.append(path_step(place.name, place.nth))
            place = place.parent
        return "/" + "/".join(reversed(steps))


def path_step(name: str, nth: int) -> str:
    return f"{name}[{nth}]" if nth > 1 else name


class Report:
    def __init__(self, file: str) -> None:
        self.violations: list[Violation] = []
        self._file = file
        self._near: dict[tuple[object, str], str | None] = {}
        self._comparisons = 0

    def add(
        self,
        place: Place,
        cause: Cause,
        subject: str,
        message: str,
        value: str = "",
        at: Place | None = None,
    ) -> None:
        """Report a problem of the element at `place`, pointing at its child `at` if given."""
        line, column = (at or place).position
        violation = Violation(
            file=self._file,
            line=line,
            column=column,
            path=(at or place).path(),
            message=message,
            cause=cause,
            element=place.name,
            subject=subject,
            value=value,
            ordinal=place.ordinal,
        )
        self.violations.append(violation)

    def near(self, word: str, known: Iterable[str], topic: object) -> str | None:
        """The nearest known word. The same `topic` promises the same `known`."""
        if (topic, word) not in self._near and self._comparisons < _MOST_COMPARISONS:
            candidates = list(known)
            self._comparisons += len(candidates) + 10
            self._near[topic, word] = nearest(word, candidates)
        return self._near.get((topic, word))
