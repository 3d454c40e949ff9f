"""What comes before the root element: the DOCTYPE and its own declarations.

`DeclarationParser` is the part that the reader of a whole DTD shares.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pyexpat import (
    XML_PARAM_ENTITY_PARSING_ALWAYS,
    ExpatError,
    ParserCreate,
    XMLParserType,
)
from typing import NamedTuple

from ..base.errors import Position, XmlError, error_at
from ..base.limits import MAX_ENTITY_DEPTH
from ..base.syntax import COMMENT
from .diagnosis import NOT_INCLUDED, explain, not_xml
from .entities import EntitySizes, entity_declaration
from .locations import Folder, NotReadError, names_url
from .source import LineColumn, start_of_file


class OpenFile(NamedTuple):
    """A file's parser, and the `text` that it has been fed so far."""

    name: str
    parser: XMLParserType
    text: bytearray
    reference_line: int = 0
    """Set if this is an internal entity's text: the line of the file that refers to it."""


class Entity(NamedTuple):
    """An entity's declaration. `base` is the path of the file that has it."""

    name: str
    is_parameter: bool
    value: str | None
    base: str
    system_id: str
    public_id: str
    notation: str


class DeclarationParser:
    """Subclasses set further handlers on `parser`, and fill in the first five methods."""

    def __init__(self, path: str) -> None:
        self.open_files: list[OpenFile] = []
        self._sizes = EntitySizes()
        parser = self.parser = ParserCreate("utf-8")
        parser.SetParamEntityParsing(XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.SetBase(_to_base(path))
        parser.EntityDeclHandler = self._entity
        parser.ExternalEntityRefHandler = self._external
        parser.DefaultHandlerExpand = self.token

    def entity(self, entity: Entity) -> None:
        raise NotImplementedError

    def external_reference(self, base: str, system_id: str, public_id: str) -> None:
        """The DOCTYPE's DTD, or an external parameter entity, is to be read with `include`."""
        raise NotImplementedError

    def token(self, token: str) -> None:
        """Take what no other handler does: chiefly, the tokens of ELEMENT and ATTLIST."""
        raise NotImplementedError

    def error(self, message: str) -> Exception:
        """An error at the current position."""
        raise NotImplementedError

    def cause(self, error: ExpatError, text: bytes, at: int) -> str:
        """The message for an error of expat's, at an offset in the innermost file's text."""
        raise NotImplementedError

    def parse(
        self, file: OpenFile, chunks: Iterable[bytes], is_whole: bool = True
    ) -> None:
        self.open_files.append(file)
        try:
            for chunk in chunks:
                file.text.extend(chunk)
                file.parser.Parse(chunk, False)
            file.parser.Parse(b"", is_whole)
        except ExpatError as error:
            at = file.parser.ErrorByteIndex
            raise self.error(self.cause(error, bytes(file.text), at)) from None
        self.open_files.pop()

    def include(
        self, name: str, path: str, chunks: Iterable[bytes], reference_line: int = 0
    ) -> None:
        """Read a module's declarations at the current position."""
        if len(self.open_files) > MAX_ENTITY_DEPTH:
            raise self.error(
                "a module or an entity refers to itself, or they nest deeper than"
                f" the limit of {MAX_ENTITY_DEPTH}"
            )
        parser = self.open_files[-1].parser.ExternalEntityParserCreate(None, "utf-8")
        parser.SetBase(_to_base(path))
        self.parse(OpenFile(name, parser, bytearray(), reference_line), chunks)

    def _entity(
        self, name: str, is_parameter: bool, value: str | None, *source: str | None
    ) -> None:
        self.entity(Entity(name, is_parameter, value, *_from_expat(*source)))
        excess = value is not None and self._sizes.declare(name, value, is_parameter)
        if excess:
            raise self.error(excess)

    def _external(self, context: object, *source: str | None) -> int:
        self.external_reference(*_from_expat(*source))
        return 1


def _to_base(path: str) -> str:
    """expat takes only UTF-8 for a base, and a path need not be that."""
    return os.fsencode(path).hex()


def _from_expat(base: str | None, *identifiers: str | None) -> list[str]:
    """The path in a base, and the identifiers after it, with "" for any that is missing."""
    return [os.fsdecode(bytes.fromhex(base or "")), *(x or "" for x in identifiers)]


_LITERAL = rb""""[^"]*+"|'[^']*+'"""
_INTERNAL_SUBSET = rb"""\[(?:[^\]"'<]++|%b|%b|<(?!!--|\?))*+\]""" % (COMMENT, _LITERAL)
DOCTYPE = rb"""<!DOCTYPE(?:[^"'\[>]++|%b)*+(?:%b\s*)?>""" % (_LITERAL, _INTERNAL_SUBSET)
_PROLOG = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s++|%b|%b)*+(?=<[^!?])" % (COMMENT, DOCTYPE), re.DOTALL
)
_MAX_CACHED_BYTES = 2**16
_MAX_CACHED_PROLOGS = 32
_MAX_MODULE_USES = 10_000


class Prolog:
    """The `text` before the root, which starts at `end`, and what its DOCTYPE declares.

    `external_entities` has the system identifier of each, and the file that declares it.
    `unread` has a message and a position for each reference that was not followed.
    A module is a file of declarations that a parameter entity names. `modules` has the
    declarations in each, by the span of its reference, for a copy that stands alone.
    """

    def __init__(self) -> None:
        self.text = b""
        self.end: LineColumn = (1, 0)
        self.doctype: str | None = None
        self.system_id: str | None = None
        self.public_id: str | None = None
        self.standalone = False
        self.has_parameters = False
        self.entities: dict[str, str] = {}
        self.external_entities: dict[str, tuple[str, str]] = {}
        self.unparsed_entities: dict[str, str] = {}  # with their system identifiers
        self.attribute_lists = ""
        self.unread: list[tuple[str, LineColumn | Position]] = []
        self.modules: dict[tuple[int, int], list[str]] = {}

    @property
    def allows_undeclared_entities(self) -> bool:
        """Whether an entity that is not declared is no fatal error (XML 1.0, section 4.1)."""
        may_declare_more = self.system_id is not None or self.has_parameters
        return may_declare_more and not self.standalone

    @property
    def declarations(self) -> tuple[object, ...]:
        """All that bears on how the rest of the document is read."""
        entities = self.entities, self.external_entities, self.unparsed_entities
        return *entities, self.attribute_lists, self.allows_undeclared_entities


_recent: list[tuple[bytes, Prolog]] = []
"""Many small files have the same prolog. Each is kept with its text, up to the root's name."""


def read_prolog(
    data: bytes, is_whole: bool, name: str, folder: Folder | None = None, path: str = ""
) -> Prolog | None:
    """The prolog that `data` starts with; None if that takes more data.

    Modules are read from the `folder`, relative to the document's `path`.
    """
    for start, known in () if folder else _recent:
        if data.startswith(start):
            return known
    if not (found := _PROLOG.match(data, 0, _MAX_CACHED_BYTES)):
        return _parse(data, is_whole, name, folder, path)
    prolog = _parse(found[0] + b"<_/>", True, name, folder, path)
    if prolog and not folder:
        start = data[: found.end() + 2]  # "<" alone might open a comment
        _recent[:] = (start, prolog), *_recent[: _MAX_CACHED_PROLOGS - 1]
    return prolog


def _parse(
    data: bytes, is_whole: bool, name: str, folder: Folder | None, path: str
) -> Prolog | None:
    first = _PrologParser(data, name, folder, path, ())
    prolog = first.run(is_whole)
    # expat ignores all declarations after an undeclared parameter entity. So those are
    # declared as empty, and the prolog is parsed again.
    if prolog and first.undeclared:
        prolog = _PrologParser(data, name, folder, path, first.undeclared).run(is_whole)
    if prolog:
        prolog.unread += [
            (f"the parameter entity %{entity}; is not declared", position)
            for entity, position in first.undeclared.items()
        ]
    return prolog


class _RootReached(Exception):
    pass


class _PrologParser(DeclarationParser):
    def __init__(
        self,
        data: bytes,
        name: str,
        folder: Folder | None,
        path: str,
        empty_entities: Iterable[str],
    ) -> None:
        super().__init__(path)
        self._data, self._name, self._folder = data, name, folder
        self._prelude = "".join(f'<!ENTITY % {each} "">' for each in empty_entities)
        self.undeclared: dict[str, LineColumn] = {}
        self._prolog = Prolog()
        self._names: dict[str, str] = {}  # of parameter entities, by system identifier
        self._attribute_lists: list[str] = []
        self._module: list[str] = []  # the declarations of the latest module
        self._tokens: list[str] = []  # of the declaration that is being read
        self._in_doctype = False
        self._module_uses = 0

    def run(self, is_whole: bool) -> Prolog | None:
        parser = self.parser
        parser.UseForeignDTD(True)
        parser.XmlDeclHandler = self._xml_declaration
        parser.StartDoctypeDeclHandler = self._start_doctype
        parser.EndDoctypeDeclHandler = self._end_doctype
        parser.SkippedEntityHandler = self._skipped_entity
        parser.StartElementHandler = self._root
        file = OpenFile(self._name, parser, bytearray())
        try:
            self.parse(file, [self._data], is_whole)
        except _RootReached:
            return self._prolog
        finally:
            # The cycle through the handlers would keep expat's buffer alive.
            self.open_files.clear()
            del self.parser
        return None

    def _in_module(self) -> bool:
        return len(self.open_files) > 1

    def _main_position(self) -> LineColumn:
        line, column = self.parser.CurrentLineNumber, self.parser.CurrentColumnNumber
        if line == 1:
            column += start_of_file(self._data)[1]
        return line, max(column, 0)

    def error(self, message: str) -> XmlError:
        name, parser, *_ = self.open_files[-1]
        line, column = parser.CurrentLineNumber, parser.CurrentColumnNumber
        if not self._in_module():
            line, column = self._main_position()
        return error_at(Position(name, line, column + 1), message)

    def cause(self, error: ExpatError, text: bytes, at: int) -> str:
        if not self._in_module() and (cause := not_xml(text[:4096])):
            return cause
        prolog = self._prolog
        external = {name: each[0] for name, each in prolog.external_entities.items()}
        before, after = text[:at][-200:], text[at:]
        cause = explain(error.code, before, after, prolog.entities, external)
        last_markup = max(text.rfind(b"<", 0, at + 1), 0)
        if self._in_doctype or text.startswith(b"<!DOCTYPE", last_markup, at + 1):
            return f"in the DOCTYPE: {cause}"
        return cause

    def _xml_declaration(
        self, version: str, encoding: str | None, standalone: int
    ) -> None:
        self._prolog.standalone |= standalone == 1

    def _start_doctype(
        self, root: str, system: str | None, public: str | None, subset: bool
    ) -> None:
        prolog, self._in_doctype = self._prolog, True
        prolog.doctype, prolog.system_id, prolog.public_id = root, system, public
        if self._prelude:
            self.include(self._name, "", [self._prelude.encode()])

    def _end_doctype(self) -> None:
        self._in_doctype = False

    def entity(self, entity: Entity) -> None:
        name, is_parameter, value, base, system_id, _, notation = entity
        if is_parameter:
            self._names[system_id] = name
            self._prolog.has_parameters = True
        elif value is not None:
            self._prolog.entities[name] = value
        elif notation:
            self._prolog.unparsed_entities[name] = system_id
        else:
            self._prolog.external_entities[name] = (system_id, base)
        if not self._in_module():
            return
        # A copy that stands alone needs all but the entities whose files it writes out.
        if value is not None:
            declared = f"% {name}" if is_parameter else name
            self._module.append(entity_declaration(declared, value))
        elif not is_parameter and (notation or names_url(system_id)):
            literal = system_id.replace('"', "%22")
            ndata = notation and f" NDATA {notation}"
            self._module.append(f'<!ENTITY {name} SYSTEM "{literal}"{ndata}>')

    def _skipped_entity(self, name: str, is_parameter: bool) -> None:
        if is_parameter:
            self.undeclared.setdefault(name, self._main_position())

    def external_reference(self, base: str, system_id: str, public_id: str) -> None:
        at = self.parser.CurrentByteIndex
        is_module = self._data.startswith(b"%", at)
        if not (is_module and self._read_module(base, system_id, at)):
            # The bindings stand in for the DOCTYPE's DTD. Reading an empty one tells expat
            # to go on, and that the root's tag may use entities which it has not seen.
            self.include(self._name, "", [])

    def _read_module(self, base: str, system_id: str, at: int) -> bool:
        self._module_uses += 1
        if self._module_uses > _MAX_MODULE_USES:
            raise self.error(
                f"the DOCTYPE's modules are past the limit of {_MAX_MODULE_USES:,} uses;"
                " write their text out in their place"
            )
        reference = f"%{self._names.get(system_id)};"
        try:
            if self._folder is None:
                is_url = names_url(system_id)
                raise NotReadError("a URL is never fetched" if is_url else NOT_INCLUDED)
            source, location = self._folder.read(system_id, base)
        except NotReadError as error:
            message = f"the entity {reference} ({system_id}) was not read: {error}"
            self._prolog.unread.append((message, self._main_position()))
            return False
        if not self._in_module():
            self._module = []
            if self._data.startswith(reference.encode(), at):
                self._prolog.modules[at, at + len(reference.encode())] = self._module
        self.include(source.name, location, [source.text])
        return True

    def token(self, token: str) -> None:
        """Keep ATTLISTs as written: expat would drop the DTD's entities from their defaults."""
        if self._tokens or token in ("<!ATTLIST", "<!ELEMENT", "<!NOTATION"):
            self._tokens.append(token)
        if self._tokens and token == ">":
            if self._tokens[0] == "<!ATTLIST":
                self._attribute_lists += self._tokens
            if self._in_module():
                self._module.append("".join(self._tokens))
            self._tokens = []

    def _root(self, name: str, attributes: object) -> None:
        self._prolog.text = self._data[: self.parser.CurrentByteIndex]
        self._prolog.end = self._main_position()
        self._prolog.attribute_lists = "".join(self._attribute_lists)
        raise _RootReached
