"""Reading declarations with expat, through modules that refer to other modules.

This is what a document's prolog and a whole DTD have in common.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from pyexpat import (
    XML_PARAM_ENTITY_PARSING_ALWAYS,
    ExpatError,
    ParserCreate,
    XMLParserType,
)
from typing import NamedTuple

from ..base.limits import MAX_ENTITY_DEPTH
from .entities import EntitySizes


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
    notation: str | None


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
        self,
        name: str,
        is_parameter: bool,
        value: str | None,
        base: str | None,
        system_id: str | None,
        public_id: str | None,
        notation: str | None,
    ) -> None:
        source = _from_base(base), system_id or "", public_id or ""
        self.entity(Entity(name, is_parameter, value, *source, notation))
        if value is not None and (
            excess := self._sizes.declare(name, value, is_parameter)
        ):
            raise self.error(excess)

    def _external(
        self,
        context: object,
        base: str | None,
        system_id: str | None,
        public_id: str | None,
    ) -> int:
        self.external_reference(_from_base(base), system_id or "", public_id or "")
        return 1


def _to_base(path: str) -> str:
    """expat takes only UTF-8 for a base, and a path need not be that."""
    return os.fsencode(path).hex()


def _from_base(base: str | None) -> str:
    return os.fsdecode(bytes.fromhex(base or ""))
