"""Flattening a DTD with expat: entities expanded, sections resolved, modules read.

lxml cannot do this part. It skips a missing module in silence, refuses DITA for
its entities, and keeps no order, comments, notations or lines.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from pyexpat import (
    XML_PARAM_ENTITY_PARSING_ALWAYS,
    ExpatError,
    ParserCreate,
    XMLParserType,
)
from typing import NamedTuple

from ..errors import DtdbindError, MalformedDtdError
from ..runtime.base.errors import quoted
from ..runtime.base.limits import MAX_ENTITY_DEPTH
from ..runtime.xml.diagnosis import explain, not_xml
from ..runtime.xml.entities import Entities, entity_declaration
from .catalog import Resolver
from .flattened import (
    GENERAL_REFERENCE,
    PARAMETER_REFERENCE,
    FlattenedDtd,
    RawDeclaration,
)
from .schema import Location
from .source_text import (
    INCLUDE_TARGET,
    chunks_for_expat,
    declaration_at,
    is_document,
    text_of,
)

MAX_TOKENS = 1_500_000

_LITERAL = re.compile(rb"\"[^\"]*\"|'[^']*'")
_EXTERNAL = re.compile(rb"\s(?:SYSTEM|PUBLIC)\s+\Z")

# expat lets entities and modules add 100 times the size of the document itself.
# This much blank "document" lets a DTD expand to 20 MB.
_PADDING = b" " * 200_000


class _Done(Exception):
    pass


class _Fragment(Exception):
    """A file holds part of a declaration, which expat takes only from an internal entity."""


class _Open(NamedTuple):
    """What a parser has been fed. For an internal entity, `line` is that of its reference."""

    path: Path
    text: bytearray
    parser: XMLParserType
    line: int = 0


def flatten(
    path: Path, text: bytes, extension: Path | None, resolver: Resolver, prelude: str
) -> FlattenedDtd:
    """Scan a DTD or a document's DOCTYPE. `prelude` is declared before all else."""
    spent = 0
    while True:
        scanner = _Scanner(path, text, extension, resolver, prelude, spent)
        try:
            return scanner.run()
        except _Fragment as declaration:
            prelude, spent = f"{prelude}{declaration}", scanner.tokens


class _Scanner:
    def __init__(
        self,
        path: Path,
        text: bytes,
        extension: Path | None,
        resolver: Resolver,
        prelude: str,
        tokens: int,
    ) -> None:
        self._entry = (path, text)
        self._is_document = is_document(text)
        self._extension = extension
        self._resolver = resolver
        self._prelude = prelude
        self.tokens = tokens
        self._scan = FlattenedDtd()
        self._open: list[_Open] = []
        self._sizes = Entities()
        self._modules: dict[str, tuple[str | None, ...]] = {}
        self._begun = Location("", 0)
        self._in_extension = False
        self._recent = ("", "")
        # Within an ELEMENT or an ATTLIST: which of them, its element, and its latest part.
        self._keyword = self._element = ""
        self._part: list[str] | None = None
        self._references: list[str] = []

    def run(self) -> FlattenedDtd:
        path, text = self._entry
        parser = ParserCreate("utf-8")
        parser.SetParamEntityParsing(XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.StartDoctypeDeclHandler = self._start
        parser.EndDoctypeDeclHandler = self._finish
        parser.StartElementHandler = self._no_doctype
        parser.ExternalEntityRefHandler = self._external
        parser.ProcessingInstructionHandler = self._instruction
        parser.DefaultHandlerExpand = self._token
        parser.EntityDeclHandler = self._entity
        parser.NotationDeclHandler = self._notation
        parser.CommentHandler = self._scan.comments.comment
        document = text if self._is_document else b'<!DOCTYPE _ SYSTEM "">'
        with suppress(_Done):
            self._parse(_Open(path, bytearray(), parser), [_PADDING + document])
        return self._scan

    def _parse(self, file: _Open, text: Iterable[bytes]) -> None:
        self._open.append(file)
        try:
            for piece in text:
                file.text.extend(piece)
                file.parser.Parse(piece, False)
            file.parser.Parse(b"", True)
        except ExpatError as error:
            raise self._error(self._cause(error, file)) from None
        self._open.pop()

    def _cause(self, error: ExpatError, file: _Open) -> str:
        at, text = file.parser.ErrorByteIndex, bytes(file.text)
        before, after = text[max(0, at - 200) : at], text[at : at + 4096]
        cause = explain(error, before, after)
        if self._keyword and re.match(rb"<[!?]|\]|\Z", after):
            return f'{self._keyword} {self._element} is not closed; end it with ">"'
        if not cause.startswith("not well-formed"):
            return cause
        near = quoted(after.decode(errors="replace").partition("\n")[0].strip())
        if not file.line and text.lstrip()[:1] not in b"<%":
            return (not_xml(text[:4096]) or cause).replace("not XML", "not a DTD")
        if re.match(rb"--|[-O] +[-O]\s", after):
            return f"SGML syntax near {near}; only XML DTDs can be read, so convert it"
        return f"malformed declaration near {near}; correct it"

    def _include(self, path: Path, text: bytes, line: int = 0) -> None:
        if len(self._open) > MAX_ENTITY_DEPTH:
            raise self._error(
                "a module or an entity refers to itself, or they nest deeper than"
                f" the limit of {MAX_ENTITY_DEPTH}"
            )
        self._count((20 if line else 1000) + len(text) // 200)
        parser = self._open[-1].parser.ExternalEntityParserCreate(None, "utf-8")
        parser.SetBase(os.fsencode(path.parent).hex())  # a path need not be valid UTF-8
        self._scan.comments.begin_file()
        self._parse(
            _Open(path, bytearray(), parser, line),
            chunks_for_expat(text, self._ignoring),
        )
        self._scan.comments.end_file()

    def _ignoring(self) -> bool:
        return self._recent == ("IGNORE", "[")

    def _here(self) -> Location:
        path, _, parser, line = self._open[-1]
        return Location(str(path), line or parser.CurrentLineNumber)

    def _error(self, message: str) -> MalformedDtdError:
        if (
            len(self._open) == 1
            and self._is_document
            and b"<!DOCTYPE" in self._entry[1]
        ):
            message = f"in the DOCTYPE: {message}"
        return MalformedDtdError(message, *self._here())

    def _count(self, tokens: int) -> None:
        self.tokens += tokens
        if self.tokens > MAX_TOKENS:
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
        if self._prelude:
            self._include(self._extension or self._entry[0], self._prelude.encode())
        self._scan.comments.begin_file()

    def _finish(self) -> None:
        self._scan.comments.end_file()
        if self._extension is not None:
            self._in_extension = True
            self._include(self._extension, text_of(self._extension))
        scan = self._scan
        if scan.system_id is None and all(
            markup.attribute for markup in scan.declarations
        ):
            raise MalformedDtdError(
                "the DOCTYPE names no DTD and declares no element;"
                " name the DTD yourself (--dtd, when validating)",
                *self._here(),
            )
        raise _Done

    def _instruction(self, target: str, name: str) -> None:
        if target != INCLUDE_TARGET:
            return
        if name in self._modules:
            self._include(*self._module(*self._modules[name]))
        elif name in self._scan.parameter_entities:
            text = self._scan.parameter_entities[name].encode()
            self._include(self._open[-1].path, text, self._here().line)
        else:
            raise self._undeclared(name)

    def _external(self, _: object, *module: str | None) -> int:
        """Take the DOCTYPE's own references, and those that are inside a declaration."""
        if len(self._open) > 1:
            text = self._module(*module)[1].decode()
            names = [name for name in self._modules if self._modules[name] == module]
            raise _Fragment("".join(entity_declaration(f"% {n}", text) for n in names))
        self._include(*(self._module(*module) if self._is_document else self._entry))
        return 1

    def _module(
        self, base: str | None, system: str | None, public: str | None
    ) -> tuple[Path, bytes]:
        folder = (
            Path(os.fsdecode(bytes.fromhex(base))) if base else self._entry[0].parent
        )
        tried = []
        for path in self._resolver.candidates(system or "", public or "", folder):
            if os.path.isfile(path):
                return path, text_of(path)
            tried.append(f"{path.parent}{os.sep}")
        where = f"looked in {' and '.join(dict.fromkeys(tried))}"
        what, advice = "module", "pass --catalog if it lives elsewhere"
        if len(self._open) == 1 and system == self._scan.system_id:
            what, advice = (
                "DTD",
                "name its file (--dtd, when validating), or pass --catalog",
            )
        where = where if tried else "nothing is fetched from the network"
        message = f'cannot find the {what} "{system}" ({where}); {advice}'
        raise DtdbindError(message, *self._here())

    def _undeclared(self, name: str) -> MalformedDtdError:
        return self._error(
            f"the parameter entity %{name}; is not declared; declare it before this"
        )

    def _token(self, token: str) -> None:
        """Take what no other handler does: chiefly, the tokens of ELEMENT and ATTLIST."""
        if token.isspace():
            if not self._keyword:
                self._scan.comments.space(token)
            return
        self._count(1)
        if token[0] == "%" and (reference := PARAMETER_REFERENCE.fullmatch(token)):
            raise self._undeclared(reference[1])
        if not self._keyword:
            self._between_declarations(token)
        elif token == ">":
            self._scan.comments.declaration(self._element)
            self._keyword, self._element, self._part = "", "", None
        elif not self._element:
            self._element = token
            self._scan.references.setdefault(token, []).extend(self._references)
            if self._keyword == "<!ELEMENT":
                self._begin("", self._begun)
        elif self._part is None:
            self._begin(token, self._here())
        elif token[0] in "\"'":
            self._part.append(f'"{self._expanded(token[1:-1])}"')
            self._part = None
        else:
            self._part.append(token)
            if token in ("#IMPLIED", "#REQUIRED"):
                self._part = None

    def _expanded(self, default: str) -> str:
        """A default on one line, with the entities declared so far written out."""

        def replacement(found: re.Match[str]) -> str:
            text = self._scan.entities.get(found[1])
            return found[0] if text is None else self._expanded(text.replace("\r", " "))

        self._count(1 + len(default) // 20)
        default = re.sub("\r\n?|\n", " ", default).replace('"', "&quot;")
        return GENERAL_REFERENCE.sub(replacement, default)

    def _begin(self, attribute: str, at: Location) -> None:
        self._part = []
        self._scan.declarations.append(
            RawDeclaration(self._element, attribute, self._part, at, self._in_extension)
        )

    def _between_declarations(self, token: str) -> None:
        if token == "]]>" or self._ignoring():
            self._scan.comments.declaration(None)
        elif token in ("<!ELEMENT", "<!ATTLIST"):
            self._keyword, self._begun = token, self._here()
            _, text, parser, _ = self._open[-1]
            written = declaration_at(text, parser.CurrentByteIndex)
            self._references = PARAMETER_REFERENCE.findall(written)
        elif token == "<!ENTITY":  # expat has given up on these
            raise self._error(
                "an entity above uses a parameter entity that is not declared"
            )
        elif token[0] in "\"'":  # a second definition, which expat passes over
            self._scan.comments.declaration(None)
            _, text, parser, _ = self._open[-1]
            at = parser.CurrentByteIndex
            if self._in_extension and not _EXTERNAL.search(text, at - 200, at):
                self._scan.redefined.append((self._recent[1], token))
        self._recent = (self._recent[1], token)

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
            references = self._references_in_literal()
            if is_parameter:
                scan.references[f"%{name}"] = references
            if excess := self._sizes.declare(name, value, is_parameter):
                raise self._error(excess)
            (scan.parameter_entities if is_parameter else scan.entities)[name] = value
        elif is_parameter:
            self._modules[name] = (base, system, public)
        elif notation:
            scan.unparsed_entities[name] = (notation, self._here())
        else:
            scan.external_entities[name] = system or ""

    def _references_in_literal(self) -> list[str]:
        """The parameter entities in the value of the entity that is being declared.

        An undeclared one is an error: expat would cut the value short there, in silence.
        """
        _, text, parser, _ = self._open[-1]
        literal = _LITERAL.match(text, parser.CurrentByteIndex)
        names = PARAMETER_REFERENCE.findall(literal[0].decode()) if literal else []
        for name in names:
            if name not in self._scan.parameter_entities and name not in self._modules:
                raise self._undeclared(name)
        return names

    def _notation(self, name: str, *identifiers: str | None) -> None:
        self._scan.notations.append((name, self._here()))
        self._scan.comments.declaration(None)
