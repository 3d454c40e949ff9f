"""`dtdbind validate`: checks files against a DTD, against bindings, or their own DOCTYPE."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..dtd.schema import Fault
from ..errors import DtdbindError, MalformedDtdError
from ..runtime.base.errors import XmlError
from ..runtime.base.memo import Memo
from ..runtime.base.problem import Problem
from ..runtime.check.validator import validate
from ..runtime.grammar.declarations import Grammar
from ..runtime.xml.events import Events
from ..runtime.xml.prolog import Prolog
from .packages import interface_of

_NO_GRAMMAR = Grammar(elements={}, any_entity=True)
_CHANGES_THE_GRAMMAR = re.compile(rb"<!(?:ELEMENT|ATTLIST|NOTATION|ENTITY\s+%)")


class FileResult(NamedTuple):
    """A file's problems and the faults of its DTD, or why it could not be validated."""

    problems: list[Problem]
    faults: tuple[Fault, ...] = ()
    failure: str | None = None


class LoadedDtd(NamedTuple):
    grammar: Grammar
    faults: tuple[Fault, ...]
    roots: tuple[str, ...]


@lru_cache(maxsize=16)
def load_dtd(
    dtd: Path, extension: Path | None, catalog: Path | None, data: bytes | None = None
) -> LoadedDtd:
    """Read a DTD, once in each process. If `data` is given, it stands for the file's."""
    # lxml is slow to import, and bindings do not need it.
    from ..dtd.reader import read_schema

    schema = read_schema(dtd, extension=extension, catalog=catalog, data=data)
    roots = (schema.doctype,) if schema.doctype else ()
    return LoadedDtd(schema.grammar(), schema.faults, roots)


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
        return (
            load_dtd(self.dtd, self.extension, self.catalog).faults if self.dtd else ()
        )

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
        dtds: dict[object, LoadedDtd] = {}
        while events.has_more:
            prolog = events.doctype.prolog
            # The documents in a bulk file often differ only in the entities that they
            # declare for their pictures. They can share one reading of the DTD.
            own = prolog.text if _CHANGES_THE_GRAMMAR.search(prolog.text) else b""
            key = (prolog.doctype, prolog.system_id, prolog.public_id, own)
            if key not in dtds:
                dtds[key] = _without_entities(self._load_doctype(path, prolog), prolog)
            grammar, _, roots = dtds[key]
            if self.includes:
                events = Events.open(grammar, path, self.includes, own_doctype=True)
            else:
                events.follow(grammar)
            problems += validate(events, roots)
        return FileResult(problems, tuple(f for d in dtds.values() for f in d.faults))

    def _load_doctype(self, path: Path, prolog: Prolog) -> LoadedDtd:
        # The prolog is in UTF-8 by now. A BOM overrides its encoding declaration.
        data = codecs.BOM_UTF8 + prolog.text.removeprefix(codecs.BOM_UTF8) + b"<_/>"
        if prolog.doctype is None or b"[" in prolog.text:
            return load_dtd(path, self.extension, self.catalog, data)
        shared = _dtd_in_folder[path.parent, self, data]
        if not shared:
            shared.append(load_dtd(path, self.extension, self.catalog, data))
        return shared[0]


# Files that have no internal subset, and lie in one folder, share one reading of their DTD.
_dtd_in_folder: Memo[object, list[LoadedDtd]] = Memo(lambda key: [], limit=16)


def _without_entities(dtd: LoadedDtd, prolog: Prolog) -> LoadedDtd:
    """Leave out a document's own entities, which the next or an included one cannot use."""
    if not prolog.entities:
        return dtd
    entities = dtd.grammar.entities.items()
    others = {name: text for name, text in entities if name not in prolog.entities}
    return dtd._replace(grammar=dtd.grammar.replace(entities=others))
