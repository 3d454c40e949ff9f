"""Reads the files. The validator and an `Observer` share one pass over each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from ...runtime.base.errors import XmlError
from ...runtime.base.files import FileError
from ...runtime.base.memo import Memo
from ...runtime.base.problem import Problem
from ...runtime.base.syntax import SPACE, UNRESOLVED, tokens, unresolved_names
from ...runtime.check.validator import Validator
from ...runtime.grammar.content_model import Automaton, State, choice
from ...runtime.grammar.declarations import Grammar
from ...runtime.xml.events import Events
from ...runtime.xml.expanded_source import MARK_TARGET
from ...workers.parallel import Workers, progress
from ..listener import Listener, replay
from ..validate import load_dtd, problem_of
from .extension import DtdFiles
from .revision import UNDECLARED_ENTITY, replacement
from .statistics import (
    END_TAG,
    LONGEST_VALUE,
    START_TAG,
    Child,
    DepartureKey,
    ElementUsage,
    Survey,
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


class Observer(Listener):
    """Adds each element's attributes, text and children to a survey."""

    def __init__(
        self, grammar: Grammar, survey: Survey, url_of: Callable[[str], str | None]
    ) -> None:
        self._url_of = url_of
        self._grammar = grammar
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
        for name in filter(self._url_of, unresolved_names(text)):
            text = text.replace(f"{UNRESOLVED}{name}{UNRESOLVED}", "")
        if text.strip(SPACE):
            element.usage.has_text = True
        else:
            element.usage.has_space_or_comments = True

    def cdata(self) -> None:
        self._stack[-1].usage.has_text = True

    def comment_or_pi(self, target: str) -> None:
        if self._stack and target != MARK_TARGET:
            self._stack[-1].usage.has_space_or_comments = True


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


def _survey_or_skip(
    dtd_files: DtdFiles, includes: Path | None, path: Path
) -> Survey | Skipped:
    """What workers do with each file. Each process reads the DTD once."""
    grammar = load_dtd(dtd_files.dtd, dtd_files.extension, dtd_files.catalog).grammar
    try:
        return survey_file(grammar, path, includes)
    except XmlError as error:
        return Skipped(problem_of(error), not isinstance(error, FileError))


def survey_files(
    files: Sequence[Path],
    dtd_files: DtdFiles,
    workers: Workers,
    includes: Path | None = None,
) -> tuple[Survey, list[Skipped]]:
    # The copy has no schemas in its cache, which would be sent to every worker.
    surveyor = partial(_survey_or_skip, replace(dtd_files), includes)
    total, skipped = Survey(), []
    for result in progress(workers.map(surveyor, files), len(files), "Reading"):
        if isinstance(result, Skipped):
            skipped.append(result)
        else:
            total.merge(result)
    return total, sorted(skipped, key=lambda skip: skip.problem.file)
