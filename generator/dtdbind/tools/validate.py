"""Judging files by a DTD, by bindings, or by their own DOCTYPE."""

from __future__ import annotations

import codecs
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..dtd.schema import Fault
from ..errors import DtdbindError, MalformedDtdError
from ..runtime.base.errors import Problem, XmlError
from ..runtime.check.validator import validate
from ..runtime.grammar.declarations import Grammar
from ..runtime.xml.events import Events
from .packages import interface_of


class Verdict(NamedTuple):
    """A file's problems and its DTD's faults, or the `failure` that kept it from being judged."""

    problems: list[Problem]
    faults: tuple[Fault, ...] = ()
    failure: str | None = None


class Rulebook(NamedTuple):
    grammar: Grammar
    faults: tuple[Fault, ...]
    roots: tuple[str, ...]


@lru_cache(maxsize=16)
def rulebook(
    dtd: Path, extension: Path | None, catalog: Path | None, data: bytes | None = None
) -> Rulebook:
    # lxml is slow to import, and bindings do not need it.
    from ..dtd.reader import read_schema

    schema = read_schema(dtd, extension=extension, catalog=catalog, data=data)
    roots = (schema.doctype,) if schema.doctype else ()
    return Rulebook(schema.grammar(), schema.faults, roots)


def problem_of(error: XmlError | DtdbindError) -> Problem:
    column = getattr(error, "column", 0)
    return Problem(
        file=error.file, line=error.line, column=column, path="", message=error.message
    )


def _stopped_by(error: XmlError | DtdbindError) -> Verdict:
    """A malformed file or DTD is a finding; one that cannot be had is a failure."""
    if isinstance(error, OSError | DtdbindError) and not isinstance(
        error, MalformedDtdError
    ):
        return Verdict([], failure=str(error))
    return Verdict([problem_of(error)])


@dataclass(frozen=True)
class Judge:
    dtd: Path | None = None
    extension: Path | None = None
    catalog: Path | None = None
    bindings: str | None = None
    includes: Path | None = None

    def prepare(self) -> tuple[Fault, ...]:
        """Fail now if the DTD or the bindings cannot be read. Gives the DTD's faults."""
        if self.bindings:
            interface_of(self.bindings)
        return (
            rulebook(self.dtd, self.extension, self.catalog).faults if self.dtd else ()
        )

    def __call__(self, path: Path) -> Verdict:
        try:
            if self.bindings:
                return _by_bindings(self.bindings, path, self.includes)
            if self.dtd:
                grammar = rulebook(self.dtd, self.extension, self.catalog).grammar
                return Verdict([*validate(Events.open(grammar, path, self.includes))])
            grammar, faults, roots = self._own_rulebook(path)
            return Verdict(
                [
                    *validate(
                        Events.open(grammar, path, self.includes, own_doctype=True),
                        roots,
                    )
                ],
                faults,
            )
        except (XmlError, DtdbindError) as error:
            return _stopped_by(error)

    def _own_rulebook(self, path: Path) -> Rulebook:
        prolog = Events.open(Grammar(elements={}, any_entity=True), path).dialect.prolog
        # The BOM overrides the label, since the prolog is in UTF-8 by now.
        data = codecs.BOM_UTF8 + prolog.text.removeprefix(codecs.BOM_UTF8) + b"<_/>"
        if prolog.doctype is None or b"[" in prolog.text:
            return rulebook(path, self.extension, self.catalog, data)
        # With no declarations of their own, the files of a folder can share one reading.
        key = (path.parent, self, data)
        if key not in _shared:
            if len(_shared) > 16:
                _shared.clear()
            _shared[key] = rulebook(path, self.extension, self.catalog, data)
        return _shared[key]


_shared: dict[object, Rulebook] = {}


def _by_bindings(name: str, path: Path, includes: Path | None) -> Verdict:
    package = interface_of(name)
    try:
        return Verdict(package.validate(path, includes))
    except package.error as error:
        return _stopped_by(error)
