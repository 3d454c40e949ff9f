"""Running the `@rule` functions of a binding. They take elements; the validator takes text."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..model import extra
from ..model.element_info import Rule
from ..model.parents import is_within, with_all_above
from ..model.slots import BaseElement
from ..model.tree import elements, iterate
from ..xml.events import Events
from ..xml.tape import END, START
from .matcher import ElementFrame
from .validator import by_position
from .violations import Report, Violation, beyond

Task = tuple[Rule, BaseElement]
"""A rule, and an element to give it."""

Identify = Callable[[BaseElement], Hashable]
"""Gives the same result for an element and for its counterpart in another tree."""


class RuleViolation(NamedTuple):
    """What a rule reported when it was given `subject`. `ordinal` counts in document order."""

    rule: Rule
    subject: BaseElement
    element: BaseElement
    ordinal: int
    message: str


def rule_violations_in(root: BaseElement, document: object) -> list[RuleViolation]:
    if not (rules := root._info.binding.rules):
        return []
    return RuleResults(root, document, tasks_in(root, rules)).violations


def tasks_in(root: BaseElement, rules: Sequence[Rule]) -> Iterator[Task]:
    by_name = defaultdict(list)
    for rule in rules:
        for name in rule.names:
            by_name[name].append(rule)
    classes = tuple(root._info.binding.infos[name].cls for name in by_name)
    # Find them all first: the rules build elements, which the search would then go through.
    for element in list(iterate(root, classes)) if classes else ():
        for rule in by_name[element._info.name]:
            yield rule, element


def tasks_after(
    changed: Sequence[BaseElement], root: BaseElement, rules: Sequence[Rule]
) -> Iterator[Task]:
    """The tasks to run again when only attributes or texts of these elements have changed."""
    names = {element.xml_name for element in changed}
    rules = [rule for rule in rules if not rule.reads or names.intersection(rule.reads)]
    yield from tasks_in(root, [rule for rule in rules if rule.takes_document])
    # Without the document, a rule can see only what is inside its element.
    if not (rules := [rule for rule in rules if not rule.takes_document]):
        return
    affected = {id(each): each for one in changed for each in with_all_above(one)}
    for each in affected.values():
        if is_within(each, root):
            yield from ((rule, each) for rule in rules if each._info.name in rule.names)


class RuleResults:
    """What some tasks reported, and the errors that ended any of them early."""

    def __init__(
        self, root: BaseElement, document: object, tasks: Iterable[Task]
    ) -> None:
        self.errors: list[tuple[Rule, BaseElement, str]] = []
        reported: list[tuple[Rule, BaseElement, BaseElement, str]] = []
        for rule, subject in tasks:
            given = (subject, document) if rule.takes_document else (subject,)
            try:
                for found in rule.check(*given):
                    about, text = (subject, found) if isinstance(found, str) else found
                    reported.append((rule, subject, about, text))
            except Exception as error:
                self.errors.append((rule, subject, str(error)))
                if not _is_invalid_value(error):  # which the validator reports
                    message = f"the rule {rule.check.__name__} could not check it"
                    message += f": {type(error).__name__}: {error}"
                    reported.append((rule, subject, subject, message))
        in_order = elements(root) if reported else ()
        ordinals = {id(element): at for at, element in enumerate(in_order)}
        self.violations: list[RuleViolation] = []
        for rule, subject, element, message in reported:
            about = element if id(element) in ordinals else subject  # it may be a copy
            self.violations.append(
                RuleViolation(rule, subject, about, ordinals[id(about)], message)
            )

    def since(
        self, earlier: RuleResults, identify: Identify, identify_earlier: Identify
    ) -> list[RuleViolation]:
        """The violations that are new since `earlier`, the results for the unedited document.

        A message may quote an edited value. So a violation is not new if the same rule
        reported as many for the same element before, in whatever words.
        """
        errors = {(rule, identify(each)): error for rule, each, error in self.errors}
        unfinished = {
            (rule, identify_earlier(each))
            for rule, each, error in earlier.errors
            if errors.get((rule, identify_earlier(each))) != error
        }
        left = [
            v
            for v in self.violations
            if (v.rule, identify(v.subject)) not in unfinished
        ]
        old = Counter[Any](
            (v.rule, identify_earlier(v.element), v.message) for v in earlier.violations
        )
        left = beyond(old, left, lambda v: (v.rule, identify(v.element), v.message))
        reworded = Counter(key[:2] for key in old.elements())
        return beyond(reworded, left, lambda v: (v.rule, identify(v.element)))


def _is_invalid_value(error: Exception) -> bool:
    """Whether it came from reading a field that has no value of its type."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    return trace is not None and trace.tb_frame.f_globals is vars(extra)


def with_rule_violations(
    problems: list[Violation], violations: Sequence[RuleViolation], events: Events
) -> list[Violation]:
    """Give rule violations their positions in the text, and merge them into its problems."""
    if not violations:
        return problems
    waiting = defaultdict(list)
    for violation in violations:
        waiting[violation.ordinal].append(violation)
    report, frame, count = Report(events, False), ElementFrame(), 0
    for piece in events.pieces():
        tape, first = piece.tape, count
        frame = frame if piece.first else ElementFrame()
        for index in range(piece.first, tape.size()):
            if (event := tape.kind(index)) == END:
                frame = frame.parent or frame
            elif event == START:
                frame = frame.child(tape.name(index), count)
                for violation in waiting.get(count, ()):
                    frame.location = events.locations(piece)[count - first]
                    message = f"<{frame.name}> {violation.message}"
                    rule = violation.rule.check.__name__
                    report.add(frame, "broken rule", rule, message)
                count += 1
    return by_position(problems + report.violations, events.expanded)
