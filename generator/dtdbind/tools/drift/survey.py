"""Reads the files. The validator and an `Observer` share one pass over each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...runtime.base.errors import XmlError
from ...runtime.base.files import FileError
from ...runtime.base.problem import Problem
from ...runtime.check.validator import Validator
from ...runtime.grammar.declarations import Grammar
from ...runtime.xml.events import Events
from ...workers.parallel import Workers, progress
from ..listener import replay
from ..validate import load_dtd, problem_of
from .dtd_files import DtdFiles
from .observer import Observer
from .statistics import DepartureKey, Survey
from .undeclared_entities import UNDECLARED_ENTITY, replacement


class Skipped(NamedTuple):
    """A file that was left out, because it is `malformed` or could not be read at all."""

    problem: Problem
    malformed: bool


def _survey(grammar: Grammar, path: Path, includes: Path | None) -> Survey:
    survey, events = Survey(files=1), Events.open(grammar, path, includes)
    validator = Validator(events, ())
    observer = Observer(grammar, survey, lambda name: events.doctype.url_of(name))
    # Count the violations after each piece, since a huge file can have millions.
    for piece in events.pieces():
        validator.check(piece)
        replay(piece.tape, piece.first, observer)
        for found in validator.report.violations:
            element = "" if found.cause == UNDECLARED_ENTITY else found.element
            survey.add(
                DepartureKey(found.cause, element, found.subject), found, found.value
            )
        validator.report.violations.clear()
    return survey


@lru_cache(maxsize=4)
def _allowing_any_entity(grammar: Grammar) -> Grammar:
    return grammar.replace(any_entity=True)


def survey_file(grammar: Grammar, path: Path, includes: Path | None = None) -> Survey:
    survey = _survey(_allowing_any_entity(grammar), path, includes)
    entities = {
        key: found
        for key, found in survey.departures.items()
        if key.cause == UNDECLARED_ENTITY
    }
    if entities and path.is_file():  # a pipe cannot be read again
        # Read it again with these declared, to see the values and text that they are in.
        added = {key.subject: replacement(key.subject) for key in entities}
        survey = _survey(
            grammar.replace(entities={**grammar.entities, **added}), path, includes
        )
        survey.departures |= entities
    return survey


@dataclass(frozen=True)
class _FileSurveyor:
    """The function that workers call on each file. Each process reads the DTD once."""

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
    dtd_files: DtdFiles,
    workers: Workers,
    includes: Path | None = None,
) -> tuple[Survey, list[Skipped]]:
    surveyor = _FileSurveyor(
        dtd_files.dtd, dtd_files.extension, dtd_files.catalog, includes
    )
    total, skipped = Survey(), []
    for result in progress(workers.map(surveyor, files), len(files), "Reading"):
        if isinstance(result, Skipped):
            skipped.append(result)
        else:
            total.merge(result)
    return total, sorted(skipped, key=lambda skip: skip.problem.file)
