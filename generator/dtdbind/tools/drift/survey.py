"""Reading files for evidence: the validator and an observer share one pass over each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...runtime.base.errors import Problem, XmlError
from ...runtime.base.files import FileError
from ...runtime.check.validator import Validator
from ...runtime.grammar.declarations import Grammar
from ...runtime.xml.events import Events, relay
from ...workers.parallel import Progress, Workers, silent
from ..validate import load_dtd, problem_of
from .entities import UNDECLARED_ENTITY, replacement
from .evidence import Survey, Topic
from .observer import Observer
from .sources import Sources


class Skipped(NamedTuple):
    """A file that gave no evidence: it is `malformed`, or could not be read at all."""

    problem: Problem
    malformed: bool


def _survey(grammar: Grammar, path: Path, includes: Path | None) -> Survey:
    survey, events = Survey(files=1), Events.open(grammar, path, includes)
    validator = Validator(events, ())
    # `validate` would hold every violation to the end, and a huge file can have millions.
    for _ in events.steps(relay(validator.listener(), Observer(grammar, survey))):
        for found in validator.report.violations:
            element = "" if found.cause == UNDECLARED_ENTITY else found.element
            survey.note(Topic(found.cause, element, found.subject), found, found.value)
        validator.report.violations.clear()
    return survey


@lru_cache(maxsize=4)
def _lenient(grammar: Grammar) -> Grammar:
    return replace(grammar, any_entity=True)


def survey_file(grammar: Grammar, path: Path, includes: Path | None = None) -> Survey:
    survey = _survey(_lenient(grammar), path, includes)
    entities = {
        t: found
        for t, found in survey.departures.items()
        if t.cause == UNDECLARED_ENTITY
    }
    if entities and path.is_file():  # a pipe cannot be read again
        # What the file holds shows only once these have their text.
        added = {topic.subject: replacement(topic.subject) for topic in entities}
        survey = _survey(
            replace(grammar, entities={**grammar.entities, **added}), path, includes
        )
        survey.departures |= entities
    return survey


@dataclass(frozen=True)
class _Surveyor:
    """The work on one file. It holds only paths, and each process reads the DTD once."""

    dtd: Path
    extension: Path | None
    catalog: Path | None
    includes: Path | None

    def prepare(self) -> Grammar:
        return load_dtd(self.dtd, self.extension, self.catalog).grammar

    def __call__(self, path: Path) -> Survey | Skipped:
        grammar = self.prepare()
        try:
            return survey_file(grammar, path, self.includes)
        except XmlError as error:
            return Skipped(problem_of(error), not isinstance(error, FileError))


def survey_files(
    files: Sequence[Path],
    sources: Sources,
    workers: Workers,
    progress: Progress = silent,
    includes: Path | None = None,
) -> tuple[Survey, list[Skipped]]:
    surveyor = _Surveyor(sources.dtd, sources.extension, sources.catalog, includes)
    total, skipped = Survey(), []
    for result in progress(workers.map(surveyor, files), len(files), "Reading"):
        if isinstance(result, Skipped):
            skipped.append(result)
        else:
            total.merge(result)
    return total, sorted(skipped, key=lambda skip: skip.problem.file)
