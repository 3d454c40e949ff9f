"""What comes before the root element: the DOCTYPE and its own declarations."""

from __future__ import annotations

import re
from contextlib import suppress
from pyexpat import XML_PARAM_ENTITY_PARSING_ALWAYS, ExpatError, ParserCreate
from typing import TYPE_CHECKING

from ..base.errors import Position, XmlError, error_at
from ..base.limits import MAX_ENTITY_DEPTH
from ..base.memo import Memo
from ..base.syntax import COMMENT
from .diagnosis import NOT_INCLUDED, explain, not_xml
from .entities import Entities, entity_declaration
from .lines import LineColumn, first_spot
from .locations import names_url

if TYPE_CHECKING:
    from .folder import Folder

_LITERAL = rb""""[^"]*+"|'[^']*+'"""
DOCTYPE = (
    rb"""<!DOCTYPE(?:[^"'\[>]++|%b)*+(?:\[(?:[^\]"'<]++|%b|%b|<(?!!--|\?))*+\]\s*)?>"""
    % (
        _LITERAL,
        COMMENT,
        _LITERAL,
    )
)
_PROLOG = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s++|%b|%b)*+(?=<[^!?])" % (COMMENT, DOCTYPE), re.DOTALL
)
_LONGEST_REMEMBERED = 2**16
_MOST_MODULES = 10_000


class Prolog:
    """Where the root starts, and what the document declares for itself.

    `external_entities` has each one's system identifier and the file that declares it.
    `unread` has a message and a place for each parameter entity that was not read.
    `modules` has, by the span of each reference to a file, declarations that can stand for it.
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
        self.unparsed_entities: set[str] = set()
        self.attribute_lists = ""
        self.unread: list[tuple[str, LineColumn | Position]] = []
        self.modules: dict[tuple[int, int], list[str]] = {}

    @property
    def allows_undeclared_entities(self) -> bool:
        """Whether an entity that is not declared is no fatal error (XML 1.0, section 4.1)."""
        return not self.standalone and (
            self.system_id is not None or self.has_parameters
        )


# Many small files have the same prolog, so it is parsed once.
_remembered: Memo[bytes, Prolog | None] = Memo(
    lambda text: _Reader(text + b"<_/>", "", None, "").read(True), limit=32
)


def read_prolog(
    data: bytes, is_whole: bool, name: str, folder: Folder | None = None, path: str = ""
) -> Prolog | None:
    """The prolog that `data` starts with; None if that takes more data."""
    if folder is None and (found := _PROLOG.match(data, 0, _LONGEST_REMEMBERED)):
        with suppress(XmlError):  # it is raised again below, with the file's name
            return _remembered[found[0]]
    return _Reader(data, name, folder, path).read(is_whole)


class _RootReached(Exception):
    pass


class _Reader:
    def __init__(
        self, data: bytes, name: str, folder: Folder | None, path: str
    ) -> None:
        self._data = data
        self._name = name
        self._folder = folder
        self._path = path
        self._undeclared: dict[str, LineColumn] = {}

    def read(self, is_whole: bool) -> Prolog | None:
        prolog = self._pass(is_whole)
        # expat heeds no declaration after an undeclared entity. Once those are empty, it does.
        if prolog and self._undeclared and (prolog := self._pass(is_whole)):
            prolog.unread += [
                (f"the parameter entity %{name}; is not declared", spot)
                for name, spot in self._undeclared.items()
            ]
        return prolog

    def _pass(self, is_whole: bool) -> Prolog | None:
        self._prolog = prolog = Prolog()
        self._sizes = Entities()
        self._modules: dict[str | None, str] = {}
        self._lists: list[str] = []
        self._module: list[str] = []
        self._keyword = ""  # of the declaration whose tokens are coming
        self._in_doctype = False
        self._reads = 0
        parser = ParserCreate("utf-8")
        self._open = [(parser, self._name)]
        parser.SetParamEntityParsing(XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.UseForeignDTD(True)
        parser.XmlDeclHandler = self._declaration
        parser.StartDoctypeDeclHandler = self._doctype
        parser.EndDoctypeDeclHandler = self._doctype_end
        parser.EntityDeclHandler = self._entity
        parser.SkippedEntityHandler = self._skipped
        parser.ExternalEntityRefHandler = self._external
        parser.DefaultHandlerExpand = self._token
        parser.StartElementHandler = self._root
        try:
            self._parse(self._data, is_whole)
        except _RootReached:
            prolog.attribute_lists = "".join(self._lists)
            return prolog
        finally:
            self._open.clear()  # the cycle would keep expat's buffer alive
        return None

    def _parse(self, data: bytes, is_whole: bool) -> None:
        parser = self._open[-1][0]
        try:
            parser.Parse(data, is_whole)
        except ExpatError as error:
            at, prolog = parser.ErrorByteIndex, self._prolog
            external = {
                n: system for n, (system, _) in prolog.external_entities.items()
            }
            cause = explain(
                error, data[:at][-200:], data[at:], prolog.entities, external
            )
            if (
                self._in_doctype
                or data.rfind(b"<!DOCTYPE", 0, at + 1)
                == data.rfind(b"<", 0, at + 1)
                >= 0
            ):
                cause = f"in the DOCTYPE: {cause}"
            raise self._error(
                (len(self._open) == 1 and not_xml(data[:4096])) or cause
            ) from None

    def _error(self, message: str) -> XmlError:
        parser, name = self._open[-1]
        line, column = parser.CurrentLineNumber, parser.CurrentColumnNumber
        if len(self._open) == 1:
            line, column = self._spot()
        return error_at(Position(name, line, column + 1), message)

    def _spot(self) -> LineColumn:
        parser = self._open[0][0]
        line, column = parser.CurrentLineNumber, parser.CurrentColumnNumber
        return line, max(column + first_spot(self._data)[1] * (line == 1), 0)

    def _include(self, text: bytes, name: str, path: str) -> None:
        parser = self._open[-1][0].ExternalEntityParserCreate(None, "utf-8")
        parser.SetBase(path.encode(errors="surrogateescape").hex())
        self._open.append((parser, name))
        self._parse(text, True)
        self._open.pop()

    def _declaration(self, version: str, encoding: str | None, standalone: int) -> None:
        self._prolog.standalone |= standalone == 1

    def _doctype(
        self, root: str, system: str | None, public: str | None, subset: bool
    ) -> None:
        prolog, self._in_doctype = self._prolog, True
        prolog.doctype, prolog.system_id, prolog.public_id = root, system, public
        if self._undeclared:
            empty = "".join(f'<!ENTITY % {name} "">' for name in self._undeclared)
            self._include(empty.encode(), self._name, "")

    def _doctype_end(self) -> None:
        self._in_doctype = False

    def _base(self, base: str | None) -> str:
        """expat takes only UTF-8 for a base, and a path need not be that."""
        return (
            bytes.fromhex(base).decode(errors="surrogateescape") if base else self._path
        )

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
        if value is not None and (
            excess := self._sizes.declare(name, value, is_parameter)
        ):
            raise self._error(excess)
        if value is not None and len(self._open) > 1:
            self._module.append(entity_declaration("% " * is_parameter + name, value))
        elif len(self._open) > 1 and system and (notation or names_url(system)):
            literal = system.replace('"', "%22")
            ndata = f" NDATA {notation}" if notation else ""
            if not is_parameter:
                self._module.append(f'<!ENTITY {name} SYSTEM "{literal}"{ndata}>')
        if is_parameter:
            self._modules[system] = name
            self._prolog.has_parameters = True
        elif value is not None:
            self._prolog.entities[name] = value
        elif notation:
            self._prolog.unparsed_entities.add(name)
        else:
            self._prolog.external_entities[name] = (system or "", self._base(base))

    def _skipped(self, name: str, is_parameter: bool) -> None:
        if is_parameter:
            self._undeclared.setdefault(name, self._spot())

    def _external(
        self, context: str | None, base: str | None, system: str | None, _: str | None
    ) -> int:
        at = self._open[0][0].CurrentByteIndex
        if system is not None and self._data[at : at + 1] == b"%":
            self._reads += 1
            if len(self._open) > MAX_ENTITY_DEPTH or self._reads > _MOST_MODULES:
                raise self._error(
                    f"the DOCTYPE's modules are past the limit of {MAX_ENTITY_DEPTH} levels"
                    f" or {_MOST_MODULES:,} uses; write their text out in their place"
                )
            folder = self._folder
            found = (
                folder.read_module(system, self._base(base)) if folder else NOT_INCLUDED
            )
            if isinstance(found, str):
                message = (
                    f"the entity %{self._modules.get(system)}; ({system}) was not read"
                )
                self._prolog.unread.append((f"{message}: {found}", self._spot()))
            else:
                reference = f"%{self._modules.get(system)};".encode()
                if len(self._open) == 1:
                    self._module = []
                    if self._data.startswith(reference, at):
                        self._prolog.modules[at, at + len(reference)] = self._module
                source, location = found
                self._include(source.text, source.name, location)
                return 1
        # The grammar stands in for the DOCTYPE's DTD. Reading an empty one tells expat to
        # go on, and that the root's tag may use entities which it has not seen.
        self._include(b"", self._name, "")
        return 1

    def _token(self, token: str) -> None:
        """Keep ATTLISTs as written: expat would drop the DTD's entities from their defaults."""
        if token in ("<!ATTLIST", "<!ELEMENT", "<!NOTATION"):
            self._keyword, self._tokens = token, [token]
        elif self._keyword:
            self._tokens.append(token)
        if self._keyword and token == ">":
            if self._keyword == "<!ATTLIST":
                self._lists += self._tokens
            if len(self._open) > 1:
                self._module.append("".join(self._tokens))
            self._keyword = ""

    def _root(self, name: str, attributes: object) -> None:
        self._prolog.text = self._data[: self._open[0][0].CurrentByteIndex]
        self._prolog.end = self._spot()
        raise _RootReached
