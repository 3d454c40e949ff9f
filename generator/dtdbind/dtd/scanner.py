"""Flattening a DTD with expat: entities expanded, sections resolved, modules read.

lxml cannot do this part. It skips a missing module in silence, refuses DITA for
its entities, and keeps no comments, notations or lines.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from pyexpat import (
    XML_PARAM_ENTITY_PARSING_ALWAYS,
    ExpatError,
    ParserCreate,
    XMLParserType,
)
from typing import NamedTuple

from ..errors import DtdbindError, MalformedDtdError
from ..runtime.base.errors import XmlError, quoted
from ..runtime.base.files import read_all
from ..runtime.base.limits import MAX_ENTITY_DEPTH
from ..runtime.xml.diagnosis import explain, not_xml
from ..runtime.xml.entities import Entities
from ..runtime.xml.source import Source
from .catalog import Catalog, local_path
from .comments import Comments
from .schema import Location

MAX_TOKENS = 1_500_000

_XML_DECLARATION = re.compile(rb"\A(?:\xef\xbb\xbf)?(?:<\?xml\s.*?\?>)?", re.DOTALL)
_MISCELLANY = re.compile(rb"(?:\s+|<!--.*?-->|<\?.*?\?>)*+", re.DOTALL)
_LITERAL = re.compile(rb"\"[^\"]*\"|'[^']*'")
PARAMETER_REFERENCE = re.compile(r"%([^\s%;]+);")

# expat lets entities and modules add 100 times the size of the document itself.
# This much blank "document" lets a DTD expand to 20 MB.
_PADDING = b" " * 200_000


class ElementSource(NamedTuple):
    name: str
    tokens: tuple[str, ...]
    location: Location
    in_extension: bool


class AttributeSource(NamedTuple):
    element: str
    name: str
    type: str
    default: str | None
    required: bool  # with a default, this means #FIXED
    location: Location
    in_extension: bool


@dataclass
class Scan:
    """The declarations in the order met. `redefined` has the extension's second definitions."""

    doctype: str | None = None
    system_id: str | None = None
    elements: list[ElementSource] = field(default_factory=list)
    attributes: list[AttributeSource] = field(default_factory=list)
    entities: dict[str, str] = field(default_factory=dict)
    external_entities: dict[str, str] = field(default_factory=dict)
    unparsed_entities: dict[str, tuple[str, Location]] = field(default_factory=dict)
    parameter_entities: dict[str, str] = field(default_factory=dict)
    notations: list[tuple[str, Location]] = field(default_factory=list)
    redefined: list[tuple[str, str]] = field(default_factory=list)
    comments: Comments = field(default_factory=Comments)


class _Done(Exception):
    pass


class _Open(NamedTuple):
    path: Path
    text: bytes
    parser: XMLParserType


def text_of(path: Path, data: bytes | None = None) -> bytes:
    """A file in UTF-8, without its XML declaration but with all its lines."""
    try:
        text = Source(read_all(path) if data is None else data, str(path)).text
    except XmlError as error:
        raise DtdbindError(error.message, path, error.line) from None
    return _XML_DECLARATION.sub(
        lambda found: b"\n" * found[0].count(b"\n"), text, count=1
    )


def is_document(text: bytes) -> bool:
    first = _MISCELLANY.sub(b"", text, count=1)[:9]
    return first == b"<!DOCTYPE" or (first[:1] == b"<" and first[1:2] != b"!")


class Scanner:
    """One pass over a DTD or a document's DOCTYPE. `prelude` is declared before all else."""

    def __init__(
        self,
        path: Path,
        text: bytes,
        extension: Path | None,
        catalog: Catalog | None,
        prelude: str,
    ) -> None:
        self._entry = (path, text)
        self._is_document = is_document(text)
        self._extension = extension
        self._catalog = catalog
        self._prelude = prelude
        self._scan = Scan()
        self._open: list[_Open] = []
        self._sizes = Entities()
        self._modules: set[str] = set()
        self._element: list[str] | None = None
        self._element_at = Location("", 0)
        self._in_extension = False
        self._previous = ""
        self._tokens = 0

    def run(self) -> Scan:
        path, text = self._entry
        parser = ParserCreate("utf-8")
        parser.SetParamEntityParsing(XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.StartDoctypeDeclHandler = self._start
        parser.EndDoctypeDeclHandler = self._finish
        parser.StartElementHandler = self._no_doctype
        parser.ExternalEntityRefHandler = self._module
        parser.DefaultHandlerExpand = self._token
        parser.AttlistDeclHandler = self._attribute
        parser.EntityDeclHandler = self._entity
        parser.NotationDeclHandler = self._notation
        parser.CommentHandler = self._scan.comments.comment
        document = text if self._is_document else b'<!DOCTYPE _ SYSTEM "">'
        with suppress(_Done):
            self._parse(_Open(path, _PADDING + document, parser))
        return self._scan

    def _parse(self, file: _Open) -> None:
        self._open.append(file)
        try:
            file.parser.Parse(file.text, True)
        except ExpatError as error:
            at = file.parser.ErrorByteIndex
            before, after = file.text[max(0, at - 200) : at], file.text[at : at + 4096]
            cause = explain(error, before, after)
            if cause.startswith("not well-formed"):
                near = quoted(after.decode(errors="replace").partition("\n")[0].strip())
                cause = f"malformed declaration near {near}; correct it"
                if re.match(rb"--|[-O] +[-O]\s", after):
                    cause = f"SGML syntax near {near}; only XML DTDs can be read, so convert it"
                if file.text.lstrip()[:1] not in b"<%":
                    cause = (not_xml(file.text[:4096]) or cause).replace(
                        "not XML", "not a DTD"
                    )
            raise MalformedDtdError(cause, file.path, error.lineno) from None
        self._open.pop()

    def _include(self, path: Path, text: bytes) -> None:
        if len(self._open) > MAX_ENTITY_DEPTH:
            raise self._error(
                f"modules nest deeper than the limit of {MAX_ENTITY_DEPTH}"
            )
        self._count(1000 + len(text) // 200)
        parser = self._open[-1].parser.ExternalEntityParserCreate(None, "utf-8")
        parser.SetBase(os.fsencode(path.parent).hex())  # a path need not be valid UTF-8
        self._parse(_Open(path, text, parser))

    def _here(self) -> Location:
        return Location(
            str(self._open[-1].path), self._open[-1].parser.CurrentLineNumber
        )

    def _error(self, message: str) -> MalformedDtdError:
        return MalformedDtdError(message, *self._here())

    def _count(self, tokens: int) -> None:
        self._tokens += tokens
        if self._tokens > MAX_TOKENS:
            raise self._error(
                f"the DTD expands past the limit of {MAX_TOKENS:,} tokens"
            )

    def _no_doctype(self, name: str, attributes: object) -> None:
        message = (
            "the document has no DOCTYPE; name its DTD instead (--dtd, when validating)"
        )
        raise DtdbindError(message, self._entry[0])

    def _start(
        self, root: str, system: str | None, public: str | None, subset: bool
    ) -> None:
        self._scan.doctype = root if self._is_document else None
        self._scan.system_id = system if self._is_document else self._entry[0].name
        self._scan.comments.declaration(None)
        if self._prelude:
            self._include(self._extension or self._entry[0], self._prelude.encode())

    def _finish(self) -> None:
        if self._extension is not None:
            self._in_extension = True
            self._scan.comments.declaration(None)
            self._include(self._extension, text_of(self._extension))
        raise _Done

    def _module(
        self, _: object, base: str | None, system: str | None, public: str | None
    ) -> int:
        if len(self._open) == 1 and not self._is_document:
            self._include(*self._entry)
            return 1
        system = system or ""
        folder = (
            Path(os.fsdecode(bytes.fromhex(base))) if base else self._entry[0].parent
        )
        beside = local_path(system, folder)
        listed = self._catalog.find(system, public) if self._catalog else None
        path = next(
            (path for path in (listed, beside) if path and os.path.isfile(path)), None
        )
        if path is None:
            where = (
                f"looked in {folder}{os.sep}"
                if beside
                else "nothing is fetched from the network"
            )
            advice = "pass --catalog if it lives elsewhere"
            message = f'cannot find the module "{system}" ({where}); {advice}'
            raise DtdbindError(message, *self._here())
        self._include(path, text_of(path))
        return 1

    def _undeclared(self, name: str) -> MalformedDtdError:
        return self._error(
            f"the parameter entity %{name}; is not declared; declare it before this"
        )

    def _token(self, token: str) -> None:
        """Take what no other handler does: chiefly, the tokens of element declarations."""
        self._count(1)
        if token.isspace():
            self._scan.comments.space(token)
            return
        if reference := token[0] == "%" and PARAMETER_REFERENCE.fullmatch(token):
            raise self._undeclared(reference[1])
        if self._element is None:
            self._outside_element(token)
        elif token != ">":
            self._element.append(token)
        else:
            name, *model = self._element
            source = ElementSource(
                name, tuple(model), self._element_at, self._in_extension
            )
            self._scan.elements.append(source)
            self._scan.comments.declaration(name)
            self._element = None

    def _outside_element(self, token: str) -> None:
        if token == "<!ELEMENT":
            self._element, self._element_at = [], self._here()
        elif token == "]]>":
            self._scan.comments.declaration(None)
        elif token in ("<!ATTLIST", "<!ENTITY"):  # expat has given up on these
            raise self._error(
                "an entity above uses a parameter entity that is not declared"
            )
        elif token[0] in "\"'":  # a second definition, which expat passes over
            self._scan.comments.declaration(None)
            if self._in_extension:
                self._scan.redefined.append((self._previous, token))
        self._previous = token

    def _attribute(
        self, element: str, name: str, kind: str, default: str | None, flag: int
    ) -> None:
        self._count(3 + len(default or "") // 20)
        self._scan.attributes.append(
            AttributeSource(
                element,
                name,
                kind,
                default,
                bool(flag),
                self._here(),
                self._in_extension,
            )
        )
        self._scan.comments.declaration(element)

    def _entity(
        self,
        name: str,
        is_parameter: bool,
        value: str | None,
        base: str | None,
        system: str | None,
        public: str | None,
        notation: str | None,
    ) -> None:
        scan = self._scan
        scan.comments.declaration(None)
        if value is not None:
            self._check_literal()
            if excess := self._sizes.declare(name, value, is_parameter):
                raise self._error(excess)
            (scan.parameter_entities if is_parameter else scan.entities)[name] = value
        elif is_parameter:
            self._modules.add(name)
        elif notation:
            scan.unparsed_entities[name] = (notation, self._here())
        else:
            scan.external_entities[name] = system or ""

    def _check_literal(self) -> None:
        """expat cuts an entity's value short, in silence, at an undeclared parameter entity."""
        _, text, parser = self._open[-1]
        if literal := _LITERAL.match(text, parser.CurrentByteIndex):
            for name in PARAMETER_REFERENCE.findall(literal[0].decode()):
                if (
                    name not in self._scan.parameter_entities
                    and name not in self._modules
                ):
                    raise self._undeclared(name)

    def _notation(self, name: str, *identifiers: str | None) -> None:
        self._scan.notations.append((name, self._here()))
        self._scan.comments.declaration(None)
