"""The problems that the validator finds, and the `Report` that collects them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, TypeVar

from ..base.errors import Position, XmlError, nearest
from ..base.problem import Problem
from ..xml.events import Events
from .matcher import ElementFrame

T = TypeVar("T")

Cause: TypeAlias = Literal[
    "wrong root",
    "wrong namespace",
    "undeclared entity",
    "unread entity",
    "unread DTD",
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
_NOWHERE = Position("", 0, 0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Violation(Problem):
    """A problem, with what tools need to tell one from another.

    It concerns `subject` (a child or an attribute; "" for text) of an element
    named `element`, which is number `ordinal` in document order. With `continues_run`,
    it is a misplaced child that would be in order after the misplaced one just before it.
    """

    cause: Cause = field(repr=False)
    element: str = field(repr=False)
    subject: str = field(repr=False)
    value: str = field(repr=False)
    ordinal: int = field(repr=False)
    continues_run: bool = field(default=False, repr=False)


def without_follow_ons(found: Iterable[Violation]) -> Iterator[Violation]:
    """Leave out the misplaced children that an earlier problem explains.

    One child that comes too early puts all that it has overtaken out of order, and
    one that comes too late has already been reported as missing.
    """
    missing = set()
    for problem in found:
        child = problem.ordinal, problem.subject
        if problem.cause == "missing child":
            missing.add(child)
        if problem.cause == "misplaced child" and child in missing:
            missing.remove(child)
        elif not problem.continues_run:
            yield problem


def beyond(
    known: Counter[Hashable], found: Iterable[T], key: Callable[[T], Hashable]
) -> list[T]:
    """The problems that are not among the `known`. Each that is uses up one of those."""
    new = []
    for problem in found:
        if known[identity := key(problem)] <= 0:
            new.append(problem)
        # A sibling of a misplaced child is just as misplaced, and no new problem.
        elif not (
            isinstance(problem, Violation) and problem.cause == "misplaced child"
        ):
            known[identity] -= 1
    return new


def path_of(frame: ElementFrame | None) -> str:
    steps = []
    while frame is not None and frame.name:
        steps.append(path_step(frame.name, frame.nth))
        frame = frame.parent
    return "/" + "/".join(reversed(steps))


def path_step(name: str, nth: int) -> str:
    return f"{name}[{nth}]" if nth > 1 else name


class Report:
    """Collects problems, each with its position and path. With `stops`, it raises the first."""

    def __init__(self, events: Events, stops: bool) -> None:
        self.violations: list[Violation] = []
        self.has_positions = True
        self._events = events
        self._stops = stops
        self._near: dict[tuple[object, str], str | None] = {}
        self._comparisons = 0

    def _position(self, location: int) -> Position:
        return self._events.position(location) if self.has_positions else _NOWHERE

    def where(self, location: int, frame: ElementFrame) -> str:
        """As in "on line 3", with the file's name if that is not the file of `frame`."""
        file, line, _ = self._position(location)
        is_same_file = file == self._position(frame.location).file
        return f"on line {line}" if is_same_file else f"on line {line} of {file}"

    def add(
        self,
        frame: ElementFrame,
        cause: Cause,
        subject: str,
        message: str,
        value: str = "",
        at: ElementFrame | None = None,
        position: Position | None = None,
        continues_run: bool = False,
    ) -> None:
        """Report a problem of the element at `frame`, pointing at its child `at` if given."""
        file, line, column = position or self._position((at or frame).location)
        violation = Violation(
            file=file,
            line=line,
            column=column,
            path=path_of(at or frame),
            message=message,
            cause=cause,
            element=frame.name,
            subject=subject,
            value=value,
            ordinal=frame.ordinal,
            continues_run=continues_run,
        )
        self.violations.append(violation)
        if self._stops:
            message = "the stream stopped at a problem; without strict=True, it goes on"
            raise XmlError(message, file=file, problems=[violation])

    def near(self, word: str, known: Iterable[str], topic: object) -> str | None:
        """The known word that `word` probably misspells.

        Answers are cached by `topic`, so calls with one topic must give the same `known`.
        """
        if (topic, word) not in self._near and self._comparisons < _MOST_COMPARISONS:
            candidates = list(known)
            self._comparisons += len(candidates) + 10
            self._near[topic, word] = nearest(word, candidates)
        return self._near.get((topic, word))
