"""Finding the problems that a rewrite brings, while the file goes by."""

from __future__ import annotations

from collections import Counter

from ..base.errors import Problem
from ..check.frames import ElementFrame
from ..check.matcher import DROPPED, SEALED
from ..check.user_rules import RuleResults, tasks_in
from ..check.validator import Validator
from ..check.violations import Violation
from ..grammar.declarations import Grammar
from ..grammar.rules import is_linked
from ..model.slots import BaseElement
from ..xml.events import Events
from ..xml.expanded_source import ExpandedSource
from ..xml.parser import Piece
from .content import identity
from .plan import is_excused
from .sections import Cut, Section


class NewProblems:
    """Validates the source and the result side by side, and lists what only the result has.

    What is copied to the result is not parsed again: both validators read the same tape.
    A record is marked there if it is `DROPPED`, and is `SEALED` if it was not edited and
    holds no key or reference.
    """

    def __init__(self, events: Events) -> None:
        self.found: list[Violation] = []
        self._source, self._result = Validator(events, ()), Validator(events, ())
        self._source.matcher.heeded_marks = SEALED
        self._result.matcher.heeded_marks = SEALED | DROPPED
        # Problems of the source's ancestors, which the result may show only later.
        self._expected: Counter[tuple[str, ...]] = Counter()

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
        old: dict[tuple[str, ...], list[Violation]] = {}
        for problem in self._read_source(stop):
            old.setdefault(_key(problem), []).append(problem)
        for problem in self._result.report.violations:
            key = _key(problem)
            # A sibling of a misplaced child is just as misplaced, and no new problem.
            is_misplaced = problem.cause == "misplaced child"
            if old.get(key):
                del old[key][len(old[key]) - (not is_misplaced) :]
            elif self._expected[key] > 0:
                self._expected[key] -= not is_misplaced
            elif not is_excused(problem):
                self.found.append(problem)
        self._result.report.violations = []
        self._expect([problem for left in old.values() for problem in left])


def has_links(grammar: Grammar, written: str) -> bool:
    """Whether an element of this name may have a key or a reference."""
    declared = grammar.elements.get(grammar.element_name(written))
    attributes = declared.attributes.values() if declared else ()
    return any(declared and is_linked(declared, each) for each in attributes)


def broken_rules(
    new: BaseElement, old: BaseElement, excerpt: ExpandedSource
) -> list[Problem]:
    """The rules that only the new record breaks. Those that take the document cannot run."""
    rules = [rule for rule in old._info.binding.rules if not rule.takes_document]
    now, then = (RuleResults(each, None, tasks_in(each, rules)) for each in (new, old))
    file, line, column = excerpt.position_of(old._at)
    return [
        Problem(
            file=file,
            line=line,
            column=column,
            path="",
            message=f"<{each.element.xml_name}> {each.message}",
        )
        for each in now.since(then, identity, identity)
    ]


def _key(problem: Violation) -> tuple[str, ...]:
    return problem.element, problem.cause, problem.subject, problem.value
