"""Finding the problems that a rewrite brings, while the file goes by."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

from ..base.memo import Memo
from ..base.problem import Problem
from ..check.matcher import DROPPED, SEALED, ElementFrame
from ..check.user_rules import RuleResults, tasks_in
from ..check.validator import Validator
from ..check.violations import Violation, beyond
from ..grammar.declarations import Grammar
from ..grammar.value_checks import is_linked
from ..model.element_info import Binding, Rule
from ..model.slots import BaseElement
from ..model.tree import elements
from ..read.reading import read
from ..read.records import Cut, Section
from ..xml.events import Events
from ..xml.expanded_source import ExpandedSource
from ..xml.includes import expand_source
from ..xml.parser import Piece
from ..xml.source import Source
from .plan import DocumentOf, is_excused


class NewProblems:
    """Validates the source and the result side by side, and lists what only the result has.

    What is copied to the result is not parsed again: both validators read the same tape.
    A record is flagged there if it is `DROPPED`, and is `SEALED` if it was not edited and
    holds no key or reference.
    """

    def __init__(self, events: Events) -> None:
        self.found: list[Violation] = []
        self._source, self._result = Validator(events, ()), Validator(events, ())
        self._source.matcher.heeded_flags = SEALED
        self._result.matcher.heeded_flags = SEALED | DROPPED
        # Problems of the source's ancestors, which the result may show only later.
        self._expected: Counter[Hashable] = Counter()

    def begin(self, section: Section) -> None:
        self._piece = section.piece
        self._source_at = self._result_at = section.start

    def replace(self, start: Cut, stop: Cut, replacement: Piece) -> None:
        """Check the text that takes the place of a record."""
        self._keep_until(start)
        self._result_at = stop
        self._result.check(replacement)
        if self._result.report.violations:
            self._compare(start, stop)

    def end(self, section: Section) -> None:
        self._keep_until(section.stop)
        self._expect(self._read_source(section.stop))

    def _keep_until(self, stop: Cut) -> None:
        start = self._result_at
        if start.event < stop.event:
            self._result.check_range(
                self._piece, start.event, stop.event, start.elements
            )
            if self._result.report.violations:
                self._compare(start, stop)

    def _read_source(self, stop: Cut) -> list[Violation]:
        start, self._source_at = self._source_at, stop
        if start.event < stop.event:
            self._source.check_range(
                self._piece, start.event, stop.event, start.elements
            )
        problems, self._source.report.violations = self._source.report.violations, []
        return problems

    def _expect(self, problems: list[Violation]) -> None:
        """Keep those problems of the source that concern an element which is still open."""
        frame: ElementFrame | None = self._source.matcher.top
        while problems and frame is not None and frame.name:
            self._expected.update(
                _key(p) for p in problems if p.ordinal == frame.ordinal
            )
            frame = frame.parent

    def _compare(self, start: Cut, stop: Cut) -> None:
        """Set the result's latest problems against the source's in the same stretch."""
        self._expect(self._read_source(start))
        old = self._read_source(stop)
        known = Counter(map(_key, old))
        new = beyond(known, self._result.report.violations, _key)
        new = beyond(self._expected, new, _key)
        self.found += [problem for problem in new if not is_excused(problem)]
        self._result.report.violations = []
        used = Counter(map(_key, old)) - known
        self._expect(beyond(used, reversed(old), _key))


def linked_names(grammar: Grammar) -> Mapping[str, bool] | None:
    """By an element's name as written, whether it may have a key or a reference.

    None if no element may.
    """
    linked = {
        name
        for name, declared in grammar.elements.items()
        if any(is_linked(declared, each) for each in declared.attributes.values())
    }
    return Memo(lambda name: grammar.element_name(name) in linked) if linked else None


class NewViolations:
    """Finds the rules of the binding that a rewrite breaks in one document.

    A rule may look at all of the document, so the source and the result are kept in memory.
    """

    def __init__(
        self, binding: Binding, events: Events, document_of: DocumentOf
    ) -> None:
        self._binding, self._events, self.document_of = binding, events, document_of
        self._source, self._result = bytearray(events.doctype.prolog.text), bytearray()
        self._earlier = 0  # how many elements the source has before the current section
        # The number in the source of each of the result's elements, up to the last record
        # that has changed. An element that is new has that of its record, negated.
        self._numbers = [0]
        self._next = 1  # in the source, the number of the element after that record

    def replace(
        self,
        section: Section,
        excerpt: ExpandedSource,
        number: int,
        count: int,
        new: BaseElement | None,
    ) -> None:
        """Note what becomes of a record of `count` elements, by its number in a section."""
        shift = self._earlier - section.reopened - section.start.elements
        self._numbers += range(self._next, number + shift)
        for each in () if new is None else elements(new):
            is_old = each._origin.expanded is excerpt
            self._numbers.append(each._number + shift if is_old else -(number + shift))
        self._next = number + shift + count

    def add(self, section: Section, result: bytes) -> None:
        self._source += section.text[section.start.offset : section.stop.offset]
        self._result += result
        self._earlier += section.stop.elements - section.start.elements

    def found(self) -> list[Problem]:
        """Once the root has ended. The positions are those in the source."""
        if self._next == 1:
            return []
        numbers = [*self._numbers, *range(self._next, self._earlier + 1)]
        _, now = self._run(self._result.lstrip(), self._binding.rules)
        if not now.violations:
            return []
        source, then = self._run(
            self._source, [*{v.rule: None for v in now.violations}]
        )
        problems = []
        for each in now.since(
            then, lambda new: numbers[new._number], lambda old: old._number
        ):
            _, line, column = source.position_of(abs(numbers[each.element._number]))
            file, line, column = self._events.in_file((line, column - 1))
            message = f"<{each.element.xml_name}> {each.message}"
            problems.append(
                Problem(file=file, line=line, column=column, path="", message=message)
            )
        return problems

    def _run(
        self, text: bytearray, rules: Sequence[Rule]
    ) -> tuple[ExpandedSource, RuleResults]:
        source = Source(bytes(text), self._events.name, "", "utf-8")
        expanded = expand_source(self._binding.grammar, source, None)
        root, _ = read(self._binding, expanded)
        document = self.document_of(root, expanded)
        return expanded, RuleResults(root, document, tasks_in(root, rules))


def _key(problem: Violation) -> Hashable:
    return problem.element, problem.cause, problem.subject, problem.value
