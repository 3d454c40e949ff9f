"""Flattening a DTD with expat: entities expanded, sections resolved, modules read.

lxml cannot do this part. It skips a missing module in silence, refuses DITA for
its entities, and keeps no order, comments, notations or lines.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from pyexpat import ExpatError
from typing import NamedTuple

from ..errors import DtdbindError, MalformedDtdError
from ..runtime.base.errors import quoted
from ..runtime.xml.diagnosis import explain, not_xml
from ..runtime.xml.entities import entity_declaration
from ..runtime.xml.prolog import DeclarationParser, Entity, OpenFile
from .catalog import Resolver
from .comments import CommentLayout
from .schema import Fault, Location, Schema
from .source_text import (
    INCLUDE_TARGET,
    chunks_for_expat,
    declaration_at,
    is_document,
    text_of,
)

MAX_TOKENS = 1_500_000

PARAMETER_REFERENCE = re.compile(r"%([^\s%;]+);")
GENERAL_REFERENCE = re.compile(r"&(?!#|(?:amp|lt|gt|quot|apos);)([^;]+);")
_LITERAL = re.compile(rb"\"[^\"]*\"|'[^']*'")
_EXTERNAL = re.compile(rb"\s(?:SYSTEM|PUBLIC)\s+\Z")

# expat lets entities and modules add 100 times the size of the document itself.
# This much blank "document" lets a DTD expand to 20 MB.
_PADDING = b" " * 200_000


class RawDeclaration(NamedTuple):
    """The tokens of one attribute's declaration or, with no `attribute`, of a content model."""

    element: str
    attribute: str
    tokens: list[str]
    location: Location
    in_extension: bool


class _Done(Exception):
    pass


class _PartialDeclaration(Exception):
    """A file holds part of a declaration, which expat takes only from an internal entity.

    The message declares such an entity, and the scan starts again with it.
    """


def scan(
    path: Path, text: bytes, extension: Path | None, resolver: Resolver, prelude: str
) -> Scanner:
    """Scan a DTD or a document's DOCTYPE. `prelude` is declared before all else."""
    tokens_read = 0
    while True:
        scanner = Scanner(path, text, extension, resolver)
        try:
            return scanner.run(prelude, tokens_read)
        except _PartialDeclaration as declaration:
            prelude, tokens_read = f"{prelude}{declaration}", scanner.token_count


class Scanner(DeclarationParser):
    """Fills a `schema` with all but its elements, whose `declarations` it leaves to lxml.

    Of several declarations for one (element, attribute) it keeps the first, as in XML,
    unless the extension has another. `redefined` has the name and quoted value of each
    entity that the extension declares although it is declared already.
    """

    def __init__(
        self, path: Path, text: bytes, extension: Path | None, resolver: Resolver
    ) -> None:
        super().__init__(str(path))
        self._path, self._text = path, text
        self._is_document = is_document(text)
        self._extension = extension
        self._resolver = resolver
        self.schema = Schema(path.name, system_id=path.name)
        self.declarations: dict[tuple[str, str], RawDeclaration] = {}
        self.redefined: list[tuple[str, str]] = []
        self.unparsed_at: dict[str, Location] = {}
        self.faults: list[Fault] = []
        self.comments = CommentLayout()
        # The base, system identifier and public identifier of each external parameter entity.
        self._modules: dict[str, tuple[str, str, str]] = {}
        self._declaration_start = Location("", 0)
        self._in_extension = False
        self._last_two_tokens = ("", "")
        # Within an ELEMENT or an ATTLIST: which of them, its element, and the tokens
        # of its content model or of its latest attribute.
        self._keyword = self._element = ""
        self._tokens: list[str] | None = None
        self._references: list[str] = []

    def run(self, prelude: str, tokens_read: int) -> Scanner:
        self._prelude, self.token_count = prelude, tokens_read
        parser = self.parser
        parser.StartDoctypeDeclHandler = self._start_doctype
        parser.EndDoctypeDeclHandler = self._end_doctype
        parser.StartElementHandler = self._no_doctype
        parser.ProcessingInstructionHandler = self._instruction
        parser.NotationDeclHandler = self._notation
        parser.CommentHandler = self.comments.comment
        document = self._text if self._is_document else b'<!DOCTYPE _ SYSTEM "">'
        with suppress(_Done):
            file = OpenFile(str(self._path), parser, bytearray())
            self.parse(file, [_PADDING + document])
        return self

    def cause(self, error: ExpatError, text: bytes, at: int) -> str:
        before, after = text[max(0, at - 200) : at], text[at : at + 4096]
        cause = explain(error.code, before, after)
        if self._keyword and re.match(rb"<[!?]|\]|\Z", after):
            return f'{self._keyword} {self._element} is not closed; end it with ">"'
        if not cause.startswith("not well-formed"):
            return cause
        near = quoted(after.decode(errors="replace").partition("\n")[0].strip())
        if not self.open_files[-1].reference_line and text.lstrip()[:1] not in b"<%":
            return (not_xml(text[:4096]) or cause).replace("not XML", "not a DTD")
        if re.match(rb"--|[-O] +[-O]\s", after):
            return f"SGML syntax near {near}; only XML DTDs can be read, so convert it"
        return f"malformed declaration near {near}; expected {self._expected(near)}"

    def _expected(self, near: str) -> str:
        """The form of what was being read when the parse failed."""
        if not self._keyword:
            return '<!ELEMENT ...>, <!ATTLIST ...>, <!ENTITY name "text"> or the like'
        if not self._element or self._tokens is None:
            return "a name"
        if self._keyword == "<!ATTLIST":
            return (
                "a type, such as CDATA or (a | b), and then #REQUIRED, #IMPLIED or a"
                " default in quotes"
            )
        if "#PCDATA" in self._tokens or near.startswith('"#PCDATA'):
            return "(#PCDATA), or mixed content of the form (#PCDATA | a | b)*"
        return "EMPTY, ANY or a group in parentheses, such as (a, b?, (c | d)*)"

    def _include(self, path: Path, text: bytes, line: int = 0) -> None:
        """Read a module, or with `line` the value of a parameter entity that is used there."""
        self._count((20 if line else 1000) + len(text) // 200)
        self.comments.begin_file()
        self.include(str(path), str(path), chunks_for_expat(text, self._ignoring), line)
        self.comments.end_file()

    def _ignoring(self) -> bool:
        return self._last_two_tokens == ("IGNORE", "[")

    def _here(self) -> Location:
        name, parser, _, line = self.open_files[-1]
        return Location(name, line or parser.CurrentLineNumber)

    def error(self, message: str) -> MalformedDtdError:
        in_document = self._is_document and len(self.open_files) == 1
        if in_document and b"<!DOCTYPE" in self._text:
            message = f"in the DOCTYPE: {message}"
        return MalformedDtdError(message, *self._here())

    def _count(self, tokens: int) -> None:
        """Limit the work that a DTD can cause. Reading a module counts as many tokens."""
        self.token_count += tokens
        if self.token_count > MAX_TOKENS:
            raise self.error(f"the DTD expands past the limit of {MAX_TOKENS:,} tokens")

    def _no_doctype(self, name: str, attributes: object) -> None:
        message = (
            "the document has no DOCTYPE; name its DTD instead (--dtd, when validating)"
        )
        raise DtdbindError(message, self._path)

    def _start_doctype(
        self, root: str, system: str | None, public: str | None, subset: bool
    ) -> None:
        if self._is_document:
            self.schema.doctype = root
            self.schema.system_id, self.schema.public_id = system, public
        if self._prelude:
            self._include(self._extension or self._path, self._prelude.encode())
        self.comments.begin_file()

    def _end_doctype(self) -> None:
        self.comments.end_file()
        if self._extension is not None:
            self._in_extension = True
            self._include(self._extension, text_of(self._extension))
        has_elements = not all(attribute for _, attribute in self.declarations)
        if self.schema.system_id is None and not has_elements:
            raise MalformedDtdError(
                "the DOCTYPE names no DTD and declares no element;"
                " name the DTD yourself (--dtd, when validating)",
                *self._here(),
            )
        raise _Done

    def _instruction(self, target: str, name: str) -> None:
        """`chunks_for_expat` turns each reference between declarations into one of these."""
        if target != INCLUDE_TARGET:
            return
        if name in self._modules:
            self._include(*self._module(*self._modules[name]))
        elif name in self.schema.parameter_entities:
            text = self.schema.parameter_entities[name].encode()
            self._include(Path(self.open_files[-1].name), text, self._here().line)
        else:
            raise self._undeclared(name)

    def external_reference(self, base: str, system_id: str, public_id: str) -> None:
        """Only the DOCTYPE's own references come here, and those inside a declaration."""
        module = base, system_id, public_id
        if len(self.open_files) > 1:
            text = self._module(*module)[1].decode()
            names = [name for name in self._modules if self._modules[name] == module]
            raise _PartialDeclaration(
                "".join(entity_declaration(f"% {n}", text) for n in names)
            )
        own = self._path, self._text
        self._include(*(self._module(*module) if self._is_document else own))

    def _module(self, base: str, system: str, public: str) -> tuple[Path, bytes]:
        """The path and text of a module that the file `base` names."""
        tried = []
        for path in self._resolver.candidates(system, public, Path(base).parent):
            if os.path.isfile(path):
                return path, text_of(path)
            tried.append(f"{path.parent}{os.sep}")
        where = f"looked in {' and '.join(dict.fromkeys(tried))}"
        what, advice = "module", "pass --catalog if it lives elsewhere"
        if len(self.open_files) == 1 and system == self.schema.system_id:
            what = "DTD"
            advice = "name its file (--dtd, when validating), or pass --catalog"
        where = where if tried else "nothing is fetched from the network"
        message = f'cannot find the {what} "{system}" ({where}); {advice}'
        raise DtdbindError(message, *self._here())

    def _undeclared(self, name: str) -> MalformedDtdError:
        return self.error(
            f"the parameter entity %{name}; is not declared; declare it before this"
        )

    def token(self, token: str) -> None:
        if token.isspace():
            if not self._keyword:
                self.comments.space(token)
            return
        self._count(1)
        if token[0] == "%" and (reference := PARAMETER_REFERENCE.fullmatch(token)):
            raise self._undeclared(reference[1])
        if not self._keyword:
            self._between_declarations(token)
        elif token == ">":
            self.comments.declaration(self._element)
            self._keyword, self._element, self._tokens = "", "", None
        elif not self._element:
            self._element = token
            self.schema.references.setdefault(token, []).extend(self._references)
            if self._keyword == "<!ELEMENT":
                self._add_declaration("", self._declaration_start)
        elif self._tokens is None:
            self._add_declaration(token, self._here())
        elif token[0] in "\"'":
            self._tokens.append(f'"{self._expanded_default(token[1:-1])}"')
            self._tokens = None
        else:
            self._tokens.append(token)
            if token in ("#IMPLIED", "#REQUIRED"):
                self._tokens = None

    def _expanded_default(self, default: str) -> str:
        """A default on one line, with the entities declared so far written out."""

        def replacement(found: re.Match[str]) -> str:
            if (text := self.schema.entities.get(found[1])) is None:
                return found[0]
            return self._expanded_default(text.replace("\r", " "))

        self._count(1 + len(default) // 20)
        default = re.sub("\r\n?|\n", " ", default).replace('"', "&quot;")
        return GENERAL_REFERENCE.sub(replacement, default)

    def _add_declaration(self, attribute: str, at: Location) -> None:
        self._tokens = []
        key, in_extension = (self._element, attribute), self._in_extension
        earlier = self.declarations.get(key)
        if earlier is None or in_extension > earlier.in_extension:
            raw = RawDeclaration(*key, self._tokens, at, in_extension)
            self.declarations[key] = raw
        elif not attribute:
            message = f"<{self._element}> is declared twice; the first counts"
            self.faults.append(Fault(at, message))

    def _between_declarations(self, token: str) -> None:
        if token == "]]>" or self._ignoring():
            self.comments.declaration(None)
        elif token in ("<!ELEMENT", "<!ATTLIST"):
            self._keyword, self._declaration_start = token, self._here()
            _, parser, text, _ = self.open_files[-1]
            written = declaration_at(text, parser.CurrentByteIndex)
            self._references = PARAMETER_REFERENCE.findall(written)
        elif token == "<!ENTITY":  # expat has given up on these
            raise self.error(
                "an entity above uses a parameter entity that is not declared"
            )
        elif token[0] in "\"'":  # a second definition, which expat passes over
            self.comments.declaration(None)
            _, parser, text, _ = self.open_files[-1]
            at = parser.CurrentByteIndex
            if self._in_extension and not _EXTERNAL.search(text, at - 200, at):
                self.redefined.append((self._last_two_tokens[1], token))
        self._last_two_tokens = (self._last_two_tokens[1], token)

    def entity(self, entity: Entity) -> None:
        name, is_parameter, value, base, system, public, notation = entity
        schema = self.schema
        self.comments.declaration(None)
        references = [] if value is None else self._references_in_literal()
        if value is not None and is_parameter:
            schema.references[f"%{name}"] = references
            schema.parameter_entities[name] = value
        elif value is not None:
            schema.entities[name] = value
        elif is_parameter:
            self._modules[name] = (base, system, public)
        elif notation:
            schema.unparsed_entities[name] = notation
            self.unparsed_at[name] = self._here()
        else:
            schema.external_entities[name] = system

    def _references_in_literal(self) -> list[str]:
        """The parameter entities in the value of the entity that is being declared.

        An undeclared one is an error: expat would cut the value short there, in silence.
        """
        _, parser, text, _ = self.open_files[-1]
        literal = _LITERAL.match(text, parser.CurrentByteIndex)
        names = PARAMETER_REFERENCE.findall(literal[0].decode()) if literal else []
        for name in names:
            if name not in self.schema.parameter_entities and name not in self._modules:
                raise self._undeclared(name)
        return names

    def _notation(self, name: str, *identifiers: str | None) -> None:
        if name in self.schema.notations:
            message = f"the notation {name} is declared twice"
            self.faults.append(Fault(self._here(), message))
        self.schema.notations.setdefault(name, self._here())
        self.comments.declaration(None)
