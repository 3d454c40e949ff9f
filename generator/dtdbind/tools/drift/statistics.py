"""What `drift` remembers of the files. It grows with their distinct names, not their size.

Every `merge` gives the same result in any order, so the output depends neither on the
order of the files nor on the number of workers.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from ...runtime.base.errors import counted
from ...runtime.base.memo import Memo
from ...runtime.base.problem import Problem
from ...runtime.grammar.datetimes import DATE, DATETIME, TIME
from ...runtime.grammar.values import BOOL, INT, ValueType

LONGEST_VALUE = 100
"""A longer text is never given a type, so the rest of it need not be kept."""

TYPES: dict[str, ValueType[Any]] = {
    "int": INT,
    "bool": BOOL,
    "datetime": DATETIME,
    "date": DATE,
    "time": TIME,
}


class TypeMatch(NamedTuple):
    """A type's name, and whether the text is exactly what that type would write."""

    type: str
    exact: bool


PLAIN_TEXT = TypeMatch("str", True)


def round_trip(value_type: ValueType[Any], text: str) -> str | None:
    """The text after reading and writing it as this type, or None if it does not fit."""
    try:
        return value_type.format(value_type.parse(text))
    except ValueError:
        return None


def _match(text: str) -> TypeMatch:
    if len(text) <= LONGEST_VALUE:
        for name, value_type in TYPES.items():
            if (written := round_trip(value_type, text)) is not None:
                return TypeMatch(name, written == text)
    return PLAIN_TEXT


TYPE_MATCHES = Memo(_match)


MAX_NEW_VALUES = 64
"""An enumeration that lacks more values than this is really free text."""

START, END = "^", "$"
"""In a sequence of children's names, these stand for the parent's start and end tags."""

Child: TypeAlias = tuple[str, int]
"""A child's name, and the positions in the parent's content model that could come next."""

START_TAG: Child = (START, 0)
END_TAG: Child = (END, 0)


@dataclass
class Count:
    """How many times something was seen, and in how many files."""

    times: int = 0
    files: int = 0

    def add(self) -> None:
        """Count once more, within one file."""
        self.times += 1
        self.files = 1

    def merge(self, other: Count) -> None:
        self.times += other.times
        self.files += other.files

    def __str__(self) -> str:
        return f"{counted(self.times, 'time')} in {counted(self.files, 'file')}"


class DepartureKey(NamedTuple):
    """Validity errors that agree in these are counted as one departure from the DTD."""

    cause: str
    element: str
    subject: str


@dataclass
class Departure:
    """The first example of a departure, its count, and a limited set of offending values."""

    example: Problem
    count: Count = field(default_factory=Count)
    values: set[str] = field(default_factory=set)

    def merge(self, other: Departure) -> None:
        self.example = min(self.example, other.example, key=_position)
        self.count.merge(other.count)
        self.values = set(sorted(self.values | other.values)[: MAX_NEW_VALUES + 1])


def _position(problem: Problem) -> tuple[str, int, int]:
    return problem.file, problem.line, problem.column


@dataclass
class ValueStatistics:
    """For one attribute, or one element's text: how many values fit each type, with examples."""

    count: Count = field(default_factory=Count)
    matches: Counter[TypeMatch] = field(default_factory=Counter)
    examples: dict[TypeMatch, str] = field(default_factory=dict)

    def add(self, *items: str) -> None:
        self.count.add()
        for item in items:
            match = TYPE_MATCHES[item]
            self.matches[match] += 1
            if match not in self.examples:
                self.examples[match] = item[:200]

    def merge(self, other: ValueStatistics) -> None:
        self.count.merge(other.count)
        self.matches.update(other.matches)
        for match, text in other.examples.items():
            self.examples[match] = min(text, self.examples.get(match, text))


@dataclass
class ElementUsage:
    """How the files use one element type.

    `mismatches` counts the instances whose children the DTD does not allow.
    `neighbours` has each pair of adjacent children in those instances.
    """

    count: Count = field(default_factory=Count)
    attributes: defaultdict[str, ValueStatistics] = field(
        default_factory=lambda: defaultdict(ValueStatistics)
    )
    text: ValueStatistics = field(default_factory=ValueStatistics)
    has_text: bool = False
    has_space_or_comments: bool = False
    mismatches: Count = field(default_factory=Count)
    neighbours: set[tuple[Child, Child]] = field(default_factory=set)

    def merge(self, other: ElementUsage) -> None:
        self.count.merge(other.count)
        for name, values in other.attributes.items():
            self.attributes[name].merge(values)
        self.text.merge(other.text)
        self.has_text |= other.has_text
        self.has_space_or_comments |= other.has_space_or_comments
        self.mismatches.merge(other.mismatches)
        self.neighbours |= other.neighbours


@dataclass
class Survey:
    """All that was found in a number of well-formed files."""

    files: int = 0
    roots: set[str] = field(default_factory=set)
    departures: dict[DepartureKey, Departure] = field(default_factory=dict)
    elements: defaultdict[str, ElementUsage] = field(
        default_factory=lambda: defaultdict(ElementUsage)
    )

    def add(self, key: DepartureKey, problem: Problem, value: str = "") -> None:
        """Count a departure, within one file."""
        if (departure := self.departures.get(key)) is None:
            departure = self.departures[key] = Departure(problem)
        departure.count.add()
        if key.cause == "bad value" and len(departure.values) <= MAX_NEW_VALUES:
            departure.values.add(value if len(value) <= 200 else f"{value[:200]} [...]")

    def merge(self, other: Survey) -> None:
        """Take in another survey, which must not be used afterwards."""
        self.files += other.files
        self.roots |= other.roots
        for key, departure in other.departures.items():
            if self.departures.setdefault(key, departure) is not departure:
                self.departures[key].merge(departure)
        for name, usage in other.elements.items():
            self.elements[name].merge(usage)

    def ranked(self) -> list[tuple[DepartureKey, Departure]]:
        """The departures, most frequent first."""
        return sorted(
            self.departures.items(),
            key=lambda item: (-item[1].count.times, -item[1].count.files, item[0]),
        )
