"""Reading files for evidence: the validator and an observer share one pass over each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...runtime.base.errors import Problem, XmlError
from ...runtime.base.files import FileError
from ...runtime.check.validator import Validator
from ...runtime.check.violations import Violation
from ...runtime.grammar.declarations import Grammar
from ...runtime.xml.events import Parser
from ...workers.spread import Progress, Workers, silent
from ..validate import problem_of, rulebook
from .entities import replacement, undeclared_entities
from .evidence import Survey, Topic
from .observer import Observer
from .sources import Sources


class Skipped(NamedTuple):
    """A file that gave no evidence: it is `malformed`, or could not be read at all."""

    problem: Problem
    malformed: bool


class _SharedParser(Parser):
    """Gives every event to an observer too, and calls `pause` after each chunk."""

    observer: Observer
    pause: Callable[[], None]

    def steps(self) -> Iterator[None]:
        observer = self.observer
        self._share("StartElementHandler", observer.start)
        self._share("EndElementHandler", observer.end)
        self._share("CharacterDataHandler", observer.characters)
        self._share("StartCdataSectionHandler", observer.section)
        self._share("CommentHandler", observer.remark)
        self._share("ProcessingInstructionHandler", observer.remark)
        for _ in super().steps():
            self.pause()
            yield

    def _share(self, handler: str, second: Callable[..., None]) -> None:
        first = getattr(self.expat, handler)

        def both(*event: Any) -> None:
            first(*event)
            second(*event)

        setattr(self.expat, handler, both if first else second)


def _survey(grammar: Grammar, path: Path) -> Survey:
    survey = Survey(files=1)

    def count(violations: list[Violation]) -> None:
        for found in violations:
            topic = Topic(found.cause, found.element, found.subject)
            survey.note(topic, found, found.value)
        violations.clear()

    parser = _SharedParser.open(grammar, path)
    assert isinstance(parser, _SharedParser)
    # `validate` would hold every violation to the end, and a huge file can have millions.
    validator = Validator(parser, ())
    parser.observer = Observer(grammar, survey)
    parser.pause = partial(count, validator.report.violations)
    count(validator.run())
    return survey


def survey_file(grammar: Grammar, path: Path) -> Survey:
    try:
        return _survey(grammar, path)
    except XmlError:
        # A pipe cannot be read again.
        if not (
            path.is_file() and (found := undeclared_entities(grammar, path)).departures
        ):
            raise
    added = {topic.subject: replacement(topic.subject) for topic in found.departures}
    found.merge(_survey(replace(grammar, entities={**grammar.entities, **added}), path))
    return found


@dataclass(frozen=True)
class _Surveyor:
    """The work on one file. It holds only paths, and each process reads the DTD once."""

    dtd: Path
    extension: Path | None
    catalog: Path | None

    def prepare(self) -> Grammar:
        return rulebook(self.dtd, self.extension, self.catalog).grammar

    def __call__(self, path: Path) -> Survey | Skipped:
        grammar = self.prepare()
        try:
            return survey_file(grammar, path)
        except XmlError as error:
            return Skipped(problem_of(error), not isinstance(error, FileError))


def survey_files(
    files: Sequence[Path],
    sources: Sources,
    workers: Workers,
    progress: Progress = silent,
) -> tuple[Survey, list[Skipped]]:
    surveyor = _Surveyor(sources.dtd, sources.extension, sources.catalog)
    total, skipped = Survey(), []
    for result in progress(workers.map(surveyor, files), len(files), "Reading"):
        if isinstance(result, Skipped):
            skipped.append(result)
        else:
            total.merge(result)
    return total, sorted(skipped, key=lambda skip: skip.problem.file)
