"""The validator's findings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ..base.errors import Position, Problem, XmlError, nearest
from ..xml.events import Events
from .place import Place

Cause: TypeAlias = Literal[
    "wrong root",
    "wrong namespace",
    "undeclared entity",
    "unread entity",
    "undeclared element",
    "misplaced child",
    "missing child",
    "stray content",
    "undeclared attribute",
    "missing attribute",
    "bad value",
    "duplicate key",
    "dangling reference",
    "broken rule",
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


def path_of(place: Place | None) -> str:
    steps = []
    while place is not None and place.name:
        steps.append(path_step(place.name, place.nth))
        place = place.parent
    return "/" + "/".join(reversed(steps))


def path_step(name: str, nth: int) -> str:
    return f"{name}[{nth}]" if nth > 1 else name


class Report:
    """With `stops`, the first problem is raised."""

    def __init__(self, events: Events, stops: bool) -> None:
        self.violations: list[Violation] = []
        self._events = events
        self._stops = stops
        self._near: dict[tuple[object, str], str | None] = {}
        self._comparisons = 0

    def position(self, place: Place) -> Position:
        return self._events.position((place.line, place.column))

    def where(self, mark: tuple[int, int], place: Place) -> str:
        """Another element's line, as a message about `place` gives it."""
        file, line, _ = self._events.position(mark)
        return f"on line {line}" + f" of {file}" * (file != self.position(place).file)

    def add(
        self,
        place: Place,
        cause: Cause,
        subject: str,
        message: str,
        value: str = "",
        at: Place | None = None,
        position: Position | None = None,
    ) -> None:
        """Report a problem of the element at `place`, pointing at its child `at` if given."""
        file, line, column = position or self.position(at or place)
        violation = Violation(
            file=file,
            line=line,
            column=column,
            path=path_of(at or place),
            message=message,
            cause=cause,
            element=place.name,
            subject=subject,
            value=value,
            ordinal=place.ordinal,
        )
        self.violations.append(violation)
        if self._stops:
            message = "the stream stopped at a problem; without strict=True, it goes on"
            raise XmlError(message, file=file, problems=[violation])

    def near(self, word: str, known: Iterable[str], topic: object) -> str | None:
        """The nearest known word. The same `topic` promises the same `known`."""
        if (topic, word) not in self._near and self._comparisons < _MOST_COMPARISONS:
            candidates = list(known)
            self._comparisons += len(candidates) + 10
            self._near[topic, word] = nearest(word, candidates)
        return self._near.get((topic, word))
