"""`dtdbind validate`: checks files against a DTD, against bindings, or their own DOCTYPE."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..dtd.schema import Fault, Location, Schema
from ..errors import DtdbindError, MalformedDtdError
from ..runtime.base.errors import XmlError
from ..runtime.base.problem import Problem
from ..runtime.check.validator import validate
from ..runtime.grammar.declarations import Grammar
from ..runtime.xml.events import Events
from .packages import interface_of

_NO_GRAMMAR = Grammar(elements={}, any_entity=True)
_CHANGES_THE_GRAMMAR = re.compile(rb"<!(?:ELEMENT|ATTLIST|NOTATION|ENTITY\s+%)")
_NOTATION_USED = re.compile(rb"\sNDATA\s+([^\s>]+)")
_MOST_DTDS = 16  # that a process keeps


class FileResult(NamedTuple):
    """A file's problems and the faults of its DTD, or why it could not be validated."""

    problems: list[Problem]
    faults: tuple[Fault, ...] = ()
    failure: str | None = None


class LoadedDtd(NamedTuple):
    schema: Schema
    grammar: Grammar


def _read_dtd(
    dtd: Path, extension: Path | None, catalog: Path | None, data: bytes | None = None
) -> LoadedDtd:
    # lxml is slow to import, and bindings do not need it.
    from ..dtd.reader import read_schema

    schema = read_schema(dtd, extension=extension, catalog=catalog, data=data)
    return LoadedDtd(schema, schema.grammar())


load_dtd = lru_cache(_MOST_DTDS)(_read_dtd)
_doctypes: dict[object, LoadedDtd] = {}


def problem_of(error: XmlError | DtdbindError) -> Problem:
    column = getattr(error, "column", 0)
    return Problem(
        file=error.file, line=error.line, column=column, path="", message=error.message
    )


@dataclass(frozen=True)
class FileValidator:
    """The function that workers call on each file. It holds the command's options."""

    dtd: Path | None = None
    extension: Path | None = None
    catalog: Path | None = None
    bindings: str | None = None
    includes: Path | None = None

    def prepare(self) -> tuple[Fault, ...]:
        """Fail now if the DTD or the bindings cannot be read. Returns the DTD's faults."""
        if self.bindings:
            interface_of(self.bindings)
        dtd = self.dtd and load_dtd(self.dtd, self.extension, self.catalog)
        return dtd.schema.faults if dtd else ()

    def each(self, paths: Sequence[Path]) -> list[FileResult]:
        return [self(path) for path in paths]

    def __call__(self, path: Path) -> FileResult:
        # A package that has its own copy of the runtime also has its own error class.
        package = interface_of(self.bindings) if self.bindings else None
        xml_error = package.error if package else XmlError
        dtd = self.dtd and load_dtd(self.dtd, self.extension, self.catalog)
        try:
            if package:
                return FileResult(package.validate(path, self.includes))
            if dtd:
                events = Events.open(dtd.grammar, path, self.includes)
                return FileResult([*validate(events)])
            return self._by_own_doctype(path)
        except (xml_error, DtdbindError) as error:
            # A malformed file or DTD is a problem. One that cannot be read is a failure.
            is_unread = isinstance(error, OSError | DtdbindError)
            if is_unread and not isinstance(error, MalformedDtdError):
                return FileResult([], failure=str(error))
            return FileResult([problem_of(error)])

    def _by_own_doctype(self, path: Path) -> FileResult:
        """Validate each document in the file against the DOCTYPE that it has."""
        events = Events.open(_NO_GRAMMAR, path, own_doctype=True)
        events.pauses = events.has_more = True
        problems: list[Problem] = []
        faults: dict[Fault, None] = {}
        while events.has_more:
            schema, grammar = self._load_doctype(path, events)
            if self.includes:
                events = Events.open(grammar, path, self.includes, own_doctype=True)
            else:
                events.follow(grammar)
            problems += validate(events, [schema.doctype] if schema.doctype else ())
            faults |= dict.fromkeys(schema.faults)
        return FileResult(problems, tuple(faults))

    def _load_doctype(self, path: Path, events: Events) -> LoadedDtd:
        prolog = events.doctype.prolog
        # Files in one folder that have no internal subset share one reading of their DTD.
        # So do the documents of a bulk file that differ only in the pictures they declare.
        key = (
            (self, path if b"[" in prolog.text else path.parent),
            (prolog.doctype, prolog.system_id, prolog.public_id),
            prolog.text if _CHANGES_THE_GRAMMAR.search(prolog.text) else b"",
            frozenset([*prolog.entities, *prolog.external_entities]),
            frozenset(_NOTATION_USED.findall(prolog.text)),
        )
        if key not in _doctypes:
            if len(_doctypes) == _MOST_DTDS:
                _doctypes.clear()
            # The prolog is in UTF-8 by now. A BOM overrides its encoding declaration.
            data = BOM_UTF8 + prolog.text.removeprefix(BOM_UTF8) + b"<_/>"
            schema, grammar = _read_dtd(path, self.extension, self.catalog, data)
            # The next document, or an included one, cannot use this one's entities.
            own = {*prolog.entities, *prolog.unparsed_entities}
            entities, unparsed = (
                {name: value for name, value in table.items() if name not in own}
                for table in (schema.entities, schema.unparsed_entities)
            )
            grammar = grammar.replace(entities=entities, unparsed_entities=unparsed)
            faults = tuple(_in_file(fault, path, events) for fault in schema.faults)
            _doctypes[key] = LoadedDtd(replace(schema, faults=faults), grammar)
        return _doctypes[key]


def _in_file(fault: Fault, path: Path, events: Events) -> Fault:
    """The lines of an internal subset count from the start of its document, not its file."""
    file, line = fault.location
    if file == str(path):
        line = events.in_file((line, 0)).line
    return fault._replace(location=Location(file, line))
