"""What comes before the root element: the DOCTYPE and its own declarations."""

from __future__ import annotations

from collections.abc import Iterator
from pyexpat import XML_PARAM_ENTITY_PARSING_ALWAYS, ExpatError, ParserCreate

from ..base.errors import XmlError
from ..base.files import check_size
from ..base.syntax import escape_attribute
from .diagnosis import explain, not_xml, refused_entity
from .entities import Entities


class _RootReached(Exception):
    pass


class Prolog:
    """Where the root starts, and what the document declares for itself."""

    def __init__(self) -> None:
        self.text = b""
        self.doctype: str | None = None
        self.standalone = False
        self.offset = self.line = self.column = 0
        self.entities: dict[str, str] = {}
        self.external_entities: dict[str, str] = {}
        self.unparsed_entities: set[str] = set()
        self.defaults: dict[str, dict[str, str]] = {}
        self.attributes: dict[tuple[str, str], str] = {}

    def declares_same(self, other: Prolog) -> bool:
        return (self.entities, self.attributes) == (other.entities, other.attributes)

    def declare_attribute(
        self, element: str, name: str, kind: str, default: str | None, required: int
    ) -> None:
        if (element, name) in self.attributes:  # the first declaration binds
            return
        # All that matters is normalisation.
        kind = "CDATA" if kind == "CDATA" else "NMTOKENS"
        value = "#IMPLIED" if default is None else f'"{escape_attribute(default)}"'
        self.attributes[element, name] = f"<!ATTLIST {element} {name} {kind} {value}>"
        if default is not None:
            self.defaults.setdefault(element, {})[name] = default


def read_prolog(
    chunks: Iterator[bytes], name: str, own_doctype: bool
) -> tuple[Prolog, bytes]:
    """Read up to the root. Gives the prolog and what was taken from `chunks` after it."""
    prolog = Prolog()
    parser = ParserCreate("utf-8")
    modules: dict[str | None, str] = {}
    entities = Entities()

    def failure(message: str) -> XmlError:
        line, column = parser.CurrentLineNumber, parser.CurrentColumnNumber + 1
        return XmlError(message, file=name, line=line, column=column)

    def declaration(version: str, encoding: str | None, standalone: int) -> None:
        prolog.standalone = standalone == 1

    def doctype(
        root: str, system: str | None, public: str | None, subset: bool
    ) -> None:
        prolog.doctype = root

    def entity(
        entity: str,
        is_parameter: bool,
        value: str | None,
        base: str | None,
        system: str | None,
        public: str | None,
        notation: str | None,
    ) -> None:
        if value is not None and (
            excess := entities.declare(entity, value, is_parameter)
        ):
            raise failure(excess)
        if is_parameter:
            modules[system] = entity
        elif value is not None:
            prolog.entities[entity] = value
        elif notation:
            prolog.unparsed_entities.add(entity)
        else:
            prolog.external_entities[entity] = system or ""

    def external(
        context: str | None, base: str | None, system: str | None, _: str | None
    ) -> int:
        if system and system in modules and not own_doctype:
            raise failure(refused_entity(f"%{modules[system]}; ({system})"))
        # The grammar stands in for the DOCTYPE's DTD. Reading an empty one here tells
        # expat that the root's tag may use entities which it has not seen.
        return parser.ExternalEntityParserCreate(None).Parse(b"", True)

    def root(root: str, attributes: object) -> None:
        prolog.offset = parser.CurrentByteIndex
        prolog.line, prolog.column = (
            parser.CurrentLineNumber,
            parser.CurrentColumnNumber,
        )
        raise _RootReached

    parser.SetParamEntityParsing(XML_PARAM_ENTITY_PARSING_ALWAYS)
    parser.UseForeignDTD(True)
    parser.XmlDeclHandler = declaration
    parser.StartDoctypeDeclHandler = doctype
    parser.EntityDeclHandler = entity
    parser.AttlistDeclHandler = prolog.declare_attribute
    parser.ExternalEntityRefHandler = external
    parser.StartElementHandler = root
    taken: list[bytes] = []
    size = 0
    try:
        for chunk in chunks:
            taken.append(chunk)
            check_size(size := size + len(chunk), name)
            parser.Parse(chunk, False)
        parser.Parse(b"", True)
    except _RootReached:
        pass
    except ExpatError as error:
        data, at = b"".join(taken), parser.ErrorByteIndex
        cause = not_xml(data[:4096]) or explain(
            error, data[:at][-200:], data[at : at + 4096]
        )
        raise XmlError(
            cause, file=name, line=error.lineno, column=error.offset + 1
        ) from None
    finally:  # these refer to the parser, and the cycle would keep its buffer alive
        parser.EntityDeclHandler = parser.ExternalEntityRefHandler = None
        parser.StartElementHandler = None
    data = b"".join(taken)
    prolog.text = data[: prolog.offset]
    return prolog, data[prolog.offset :]
