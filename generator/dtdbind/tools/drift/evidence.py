"""What is remembered of the files. It grows with their vocabulary, not with their size.

Every `merge` gives the same result in any order, so neither the order of the
files nor the number of workers shows in what is written.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ...runtime.base.errors import Problem, counted
from .readings import READINGS, TypeReading

MOST_NEW_VALUES = 64
"""An enumeration that lacks more values than this is really free text."""

START, END = "^", "$"
"""Stand for the start and end tags among the names of children."""

Step: TypeAlias = tuple[str, int]
"""A child's name, and the state in which it leaves the parent's content model."""

FIRST_STEP: Step = (START, 0)
LAST_STEP: Step = (END, 0)


@dataclass
class Count:
    times: int = 0
    files: int = 0

    def note(self) -> None:
        """Count once more, within one file."""
        self.times += 1
        self.files = 1

    def merge(self, other: Count) -> None:
        self.times += other.times
        self.files += other.files

    def __str__(self) -> str:
        return f"{counted(self.times, 'time')} in {counted(self.files, 'file')}"


class Topic(NamedTuple):
    """What makes two violations the same departure."""

    cause: str
    element: str
    subject: str


@dataclass
class Departure:
    """`values` has the offending values, up to one more than `MOST_NEW_VALUES`."""

    example: Problem
    count: Count = field(default_factory=Count)
    values: set[str] = field(default_factory=set)

    def merge(self, other: Departure) -> None:
        self.example = min(self.example, other.example, key=_place)
        self.count.merge(other.count)
        self.values = set(sorted(self.values | other.values)[: MOST_NEW_VALUES + 1])


def _place(problem: Problem) -> tuple[str, int, int]:
    return problem.file, problem.line, problem.column


@dataclass
class Values:
    """The values of one attribute, or the texts of one element."""

    count: Count = field(default_factory=Count)
    readings: Counter[TypeReading] = field(default_factory=Counter)
    examples: dict[TypeReading, str] = field(default_factory=dict)

    def note(self, *items: str) -> None:
        self.count.note()
        for item in items:
            reading = READINGS[item]
            self.readings[reading] += 1
            if reading not in self.examples:
                self.examples[reading] = item[:200]

    def merge(self, other: Values) -> None:
        self.count.merge(other.count)
        self.readings.update(other.readings)
        for reading, text in other.examples.items():
            self.examples[reading] = min(text, self.examples.get(reading, text))


@dataclass
class Usage:
    """How one element is used.

    `misfits` counts the instances whose children the DTD does not allow, and
    `steps` has each pair of neighbours among the children of those. `has_filler`
    is for white space, comments and instructions, which only EMPTY forbids.
    """

    count: Count = field(default_factory=Count)
    attributes: defaultdict[str, Values] = field(
        default_factory=lambda: defaultdict(Values)
    )
    text: Values = field(default_factory=Values)
    has_text: bool = False
    has_filler: bool = False
    misfits: Count = field(default_factory=Count)
    steps: set[tuple[Step, Step]] = field(default_factory=set)

    def merge(self, other: Usage) -> None:
        self.count.merge(other.count)
        for name, values in other.attributes.items():
            self.attributes[name].merge(values)
        self.text.merge(other.text)
        self.has_text |= other.has_text
        self.has_filler |= other.has_filler
        self.misfits.merge(other.misfits)
        self.steps |= other.steps


@dataclass
class Survey:
    """The evidence of `files` well-formed files."""

    files: int = 0
    roots: set[str] = field(default_factory=set)
    departures: dict[Topic, Departure] = field(default_factory=dict)
    elements: defaultdict[str, Usage] = field(
        default_factory=lambda: defaultdict(Usage)
    )

    def note(self, topic: Topic, problem: Problem, value: str = "") -> None:
        """Count a departure, within one file."""
        if (departure := self.departures.get(topic)) is None:
            departure = self.departures[topic] = Departure(problem)
        departure.count.note()
        if topic.cause == "bad value" and len(departure.values) <= MOST_NEW_VALUES:
            departure.values.add(value if len(value) <= 200 else f"{value[:200]} [...]")

    def merge(self, other: Survey) -> None:
        """Take in another survey, which must not be used afterwards."""
        self.files += other.files
        self.roots |= other.roots
        for topic, departure in other.departures.items():
            if self.departures.setdefault(topic, departure) is not departure:
                self.departures[topic].merge(departure)
        for name, usage in other.elements.items():
            self.elements[name].merge(usage)

    def ranked(self) -> list[tuple[Topic, Departure]]:
        """The departures, most frequent first."""
        return sorted(
            self.departures.items(),
            key=lambda item: (-item[1].count.times, -item[1].count.files, item[0]),
        )
