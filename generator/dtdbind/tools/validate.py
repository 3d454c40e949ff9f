"""Judging files by a DTD, by bindings, or by their own DOCTYPE."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..dtd.schema import Fault
from ..errors import DtdbindError, MalformedDtdError
from ..runtime.base.errors import Problem, XmlError
from ..runtime.check.validator import validate
from ..runtime.grammar.declarations import Grammar
from ..runtime.xml.events import Events
from ..runtime.xml.prolog import Prolog
from .packages import interface_of

_NO_GRAMMAR = Grammar(elements={}, any_entity=True)
_SHAPES_THE_DTD = re.compile(rb"<!(?:ELEMENT|ATTLIST|NOTATION|ENTITY\s+%)")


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
class FileValidator:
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
            return self._by_own_doctype(path)
        except (XmlError, DtdbindError) as error:
            return _stopped_by(error)

    def _by_own_doctype(self, path: Path) -> Verdict:
        """Each document in the file is judged by the DOCTYPE that it has."""
        events = Events.open(_NO_GRAMMAR, path, own_doctype=True)
        events.pauses = events.has_more = True
        problems: list[Problem] = []
        books: dict[object, Rulebook] = {}
        while events.has_more:
            prolog = events.doctype.prolog
            # In a bulk file, each document may declare the entities of its own pictures.
            own = prolog.text if _SHAPES_THE_DTD.search(prolog.text) else b""
            key = (prolog.doctype, prolog.system_id, prolog.public_id, own)
            if key not in books:
                books[key] = _without_entities(self._own_rulebook(path, prolog), prolog)
            grammar, _, roots = books[key]
            if self.includes:
                events = Events.open(grammar, path, self.includes, own_doctype=True)
            else:
                events.follow(grammar)
            problems += validate(events, roots)
        return Verdict(problems, tuple(f for b in books.values() for f in b.faults))

    def _own_rulebook(self, path: Path, prolog: Prolog) -> Rulebook:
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


def _without_entities(book: Rulebook, prolog: Prolog) -> Rulebook:
    """A document's own entities hold neither in the next one nor in those that it includes."""
    if not prolog.entities:
        return book
    entities = book.grammar.entities.items()
    others = {name: text for name, text in entities if name not in prolog.entities}
    return book._replace(grammar=replace(book.grammar, entities=others))


def _by_bindings(name: str, path: Path, includes: Path | None) -> Verdict:
    package = interface_of(name)
    try:
        return Verdict(package.validate(path, includes))
    except package.error as error:
        return _stopped_by(error)
