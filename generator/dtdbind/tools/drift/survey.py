"""Reads the files into a `Survey`, which grows with their distinct names, not their size.

Every `merge` gives the same result in any order, so the output depends neither on the
order of the files nor on the number of workers.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from html.entities import html5
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ...dtd.schema import Schema
from ...runtime.base.errors import XmlError, counted
from ...runtime.base.files import FileError
from ...runtime.base.memo import Memo
from ...runtime.base.problem import Problem
from ...runtime.base.syntax import (
    SPACE,
    UNRESOLVED,
    escape_text,
    tokens,
    unresolved_names,
)
from ...runtime.check.validator import Validator
from ...runtime.check.violations import Violation
from ...runtime.grammar.content_model import Automaton, State, choice
from ...runtime.grammar.datetimes import DATE, DATETIME, TIME
from ...runtime.grammar.declarations import Grammar
from ...runtime.grammar.values import BOOL, INT, ValueType
from ...runtime.xml.events import Events
from ...runtime.xml.expanded_source import MARK_TARGET
from ...runtime.xml.tape import CDATA, COMMENT, INSTRUCTION
from ...workers.parallel import Workers
from ..listener import replay
from ..validate import load_dtd, problem_of

UNDECLARED_ENTITY = "undeclared entity"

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

    def add(self, found: Violation) -> None:
        """Count a departure, within one file."""
        element = "" if found.cause == UNDECLARED_ENTITY else found.element
        key, value = DepartureKey(found.cause, element, found.subject), found.value
        if (departure := self.departures.get(key)) is None:
            departure = self.departures[key] = Departure(found)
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

    def entities(self) -> dict[DepartureKey, Departure]:
        """The departures that are undeclared entities."""
        found = self.departures.items()
        return {key: each for key, each in found if key.cause == UNDECLARED_ENTITY}

    def ranked(self) -> list[tuple[DepartureKey, Departure]]:
        """The departures, most frequent first."""
        return sorted(
            self.departures.items(),
            key=lambda item: (-item[1].count.times, -item[1].count.files, item[0]),
        )


_NOTHING_FITS = Automaton(choice())


class _OpenElement:
    """An element whose end tag is still to come."""

    __slots__ = ("usage", "automaton", "state", "fits", "last", "neighbours", "text")

    def __init__(self, usage: ElementUsage, automaton: Automaton) -> None:
        self.usage = usage
        self.automaton = automaton
        self.state = automaton.start
        self.fits = True
        self.last = START_TAG
        self.neighbours: set[tuple[Child, Child]] = set()
        self.text = ""

    def add_child(self, name: str) -> None:
        child = (name, self.state.mask)
        if after := self.automaton.step(self.state, name):
            self.state = after
        else:
            self.fits = False
            if positions := self.automaton.mask_of(name):
                # Go on from the name's next position in the model, or else its first.
                here = self.last[1] & self.automaton.mask_of(self.last[0])
                ahead = positions & -(1 << here.bit_length()) or positions
                child = (name, ahead & -ahead)
                self.state = self.automaton.step(State(child[1]), name) or self.state
        self.neighbours.add((self.last, child))
        self.last = child

    def close(self) -> None:
        if self.last is START_TAG:
            self.usage.text.add(self.text)
        if not (self.fits and self.state.final):
            self.usage.mismatches.add()
            self.usage.neighbours |= self.neighbours
            self.usage.neighbours.add((self.last, END_TAG))


class _Observer:
    """Adds each element's attributes, text and children to a survey."""

    def __init__(self, events: Events, survey: Survey) -> None:
        self._events, self._grammar = events, events.grammar
        self._survey = survey
        self._declared = Memo(self._declaration)
        self._stack: list[_OpenElement] = []

    def _declaration(self, name: str) -> tuple[Automaton, set[str]]:
        """An element's content model, and the names of its attributes that are token lists."""
        if (declared := self._grammar.elements.get(name)) is None:
            return _NOTHING_FITS, set()
        lists = {a.name for a in declared.attributes.values() if a.is_list}
        return self._grammar.automata[name], lists

    def start(self, name: str, tag: list[str]) -> None:
        if self._stack:
            self._stack[-1].add_child(name)
        else:
            self._survey.roots.add(name)
        automaton, lists = self._declared[name]
        usage = self._survey.elements[name]
        usage.count.add()
        for attribute, text in zip(tag[::2], tag[1::2], strict=True):
            if attribute in lists:
                usage.attributes[attribute].add(*tokens(text))
            else:
                usage.attributes[attribute].add(text)
        self._stack.append(_OpenElement(usage, automaton))

    def end(self) -> None:
        self._stack.pop().close()

    def text(self, text: str) -> None:
        element = self._stack[-1]
        if len(element.text) <= LONGEST_VALUE:
            element.text += text[: LONGEST_VALUE + 1]
        # An entity at a URL may well hold elements, so it is no sign of text.
        for name in filter(self._events.doctype.url_of, unresolved_names(text)):
            text = text.replace(f"{UNRESOLVED}{name}{UNRESOLVED}", "")
        if text.strip(SPACE):
            element.usage.has_text = True
        else:
            element.usage.has_space_or_comments = True

    def other(self, kind: int, text: str) -> None:
        if kind == CDATA:
            self._stack[-1].usage.has_text = True
        elif kind in (COMMENT, INSTRUCTION) and self._stack:
            is_mark = text.startswith(MARK_TARGET)
            self._stack[-1].usage.has_space_or_comments |= not is_mark


class DtdFiles(NamedTuple):
    dtd: Path
    extension: Path | None = None
    catalog: Path | None = None

    @property
    def schema(self) -> Schema:
        """The DTD with the earlier extension. The files are validated against this."""
        return load_dtd(*self).schema


class Skipped(NamedTuple):
    """A file that was left out, because it is `malformed` or could not be read at all."""

    problem: Problem
    malformed: bool


def _survey(grammar: Grammar, path: Path, includes: Path | None) -> Survey:
    survey, events = Survey(files=1), Events.open(grammar, path, includes)
    validator, observer = Validator(events, ()), _Observer(events, survey)
    # Count the violations after each piece, since a huge file can have millions.
    for piece in events.pieces():
        validator.check(piece)
        replay(piece, observer.start, observer.end, observer.text, observer.other)
        for found in validator.report.violations:
            survey.add(found)
        validator.report.violations.clear()
    return survey


def replacement(name: str) -> str:
    """An undeclared entity's characters in the W3C's sets, or else the reference as text."""
    return escape_text(html5.get(f"{name};", f"&{name};"))


def _allowing_any_entity(grammar: Grammar) -> Grammar:
    return grammar.replace(any_entity=True)


def survey_file(grammar: Grammar, path: Path, includes: Path | None = None) -> Survey:
    survey = _survey(grammar.cache[_allowing_any_entity], path, includes)
    entities = survey.entities()
    if entities and path.is_file():  # a pipe cannot be read again
        # Read it again with these declared, to see the values and text that they are in.
        added = {key.subject: replacement(key.subject) for key in entities}
        survey = _survey(
            grammar.replace(entities={**grammar.entities, **added}), path, includes
        )
        survey.departures |= entities
    return survey


def _survey_batch(
    dtd_files: DtdFiles, includes: Path | None, paths: Sequence[Path]
) -> tuple[Survey, list[Skipped]]:
    """What workers do. Each process reads the DTD once."""
    grammar, total, skipped = load_dtd(*dtd_files).grammar, Survey(), []
    for path in paths:
        try:
            total.merge(survey_file(grammar, path, includes))
        except XmlError as error:
            skipped.append(Skipped(problem_of(error), not isinstance(error, FileError)))
    return total, skipped


def survey_files(
    files: Sequence[Path],
    dtd_files: DtdFiles,
    workers: Workers,
    includes: Path | None = None,
) -> tuple[Survey, list[Skipped]]:
    work = partial(_survey_batch, dtd_files, includes)
    total, skipped = Survey(), []
    for survey, left_out in workers.map_batches(work, files, "Reading"):
        total.merge(survey)
        skipped += left_out
    return total, sorted(skipped, key=lambda skip: skip.problem.file)
