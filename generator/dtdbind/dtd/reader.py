"""The entry point of this package: `read_schema` runs each step of reading a DTD.

In XML an entity's first declaration wins. So to give entities other values, the DTD
is read again with a *prelude* of declarations in front.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from ..runtime.xml.entities import entity_declaration
from .catalog import Resolver
from .declarations import read_declarations
from .faults import find_faults
from .scanner import PARAMETER_REFERENCE, Scanner, scan
from .schema import Schema
from .source_text import text_of

_MARKER = "dtdbind.marker."
_MARKED = re.compile(rf"{re.escape(_MARKER)}([^\s|()]+)")
_TYPE = re.compile(r"CDATA|ID|IDREFS?|ENTITY|ENTITIES|NMTOKENS?|\([^(),]*\)")


def read_schema(
    path: Path,
    *,
    extension: Path | None = None,
    catalog: Path | None = None,
    trace: Collection[str] = (),
    data: bytes | None = None,
) -> Schema:
    """Read a DTD, or the DOCTYPE of a document.

    `trace` names the parameter entities to report in `Schema.traced`. If `data` is
    given, it is read in place of the file's bytes.
    """
    scan_after = partial(scan, path, text_of(path, data), extension, Resolver(catalog))
    dtd = scan_after("")
    if prelude := _redefinitions(dtd):
        dtd = scan_after(prelude)
    schema = dtd.schema
    schema.elements = read_declarations(dtd)
    schema.faults = tuple(find_faults(dtd))
    if markers := _markers(trace, schema.parameter_entities):
        for key, declaration in scan_after(markers + prelude).declarations.items():
            if found := _MARKED.search(" ".join(declaration.tokens)):
                schema.traced[key] = found[1]
    return schema


def _redefinitions(dtd: Scanner) -> str:
    """Declarations of the entities that the extension redefines.

    A new value may refer to the DTD's original values, its own included.
    """
    parameters = dtd.schema.parameter_entities

    def published(reference: re.Match[str]) -> str:
        value = parameters.get(reference[1], "")
        return re.sub("[&%\"']", lambda found: f"&#{ord(found[0])};", value)

    return "".join(
        f"<!ENTITY {'% ' if name in parameters else ''}{name}"
        f" {PARAMETER_REFERENCE.sub(published, literal)}>"
        for name, literal in dtd.redefined
        if name in parameters or name in dtd.schema.entities
    )


def _markers(names: Collection[str], entities: Mapping[str, str]) -> str:
    """Declarations that give each of these entities a unique name as its value.

    When the DTD is read again with them in front, its declarations show where each entity
    is used. Only entities that hold an attribute type or `#PCDATA` are redefined.
    """
    prelude = ""
    for name in names:
        value = entities.get(name, "").strip()
        if value == "#PCDATA":
            prelude += entity_declaration(f"% {name}", _MARKER + name)
        elif _TYPE.fullmatch(value):
            prelude += entity_declaration(f"% {name}", f"({_MARKER}{name})")
    return prelude
