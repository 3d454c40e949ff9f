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
from .flattened import PARAMETER_REFERENCE, FlattenedDtd
from .scanner import flatten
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
    resolver = Resolver(catalog)
    flatten_after = partial(flatten, path, text_of(path, data), extension, resolver)
    dtd = flatten_after("")
    if prelude := _redefinitions(dtd):
        dtd = flatten_after(prelude)
    markers = _markers(trace, dtd.parameter_entities)
    elements = read_declarations(dtd)
    return Schema(
        file_name=path.name,
        system_id=dtd.system_id,
        public_id=dtd.public_id,
        doctype=dtd.doctype,
        elements=elements,
        entities=dtd.entities,
        external_entities=dtd.external_entities,
        unparsed_entities={
            name: notation for name, (notation, _) in dtd.unparsed_entities.items()
        },
        notations=tuple(dict(dtd.notations)),
        parameter_entities=dtd.parameter_entities,
        traced=_traced_types(flatten_after(markers + prelude)) if markers else {},
        references=dtd.references,
        faults=tuple(find_faults(dtd, elements)),
    )


def _redefinitions(dtd: FlattenedDtd) -> str:
    """Declarations of the entities that the extension redefines.

    A new value may refer to the DTD's original values, its own included.
    """

    def published(reference: re.Match[str]) -> str:
        value = dtd.parameter_entities.get(reference[1], "")
        return re.sub("[&%\"']", lambda found: f"&#{ord(found[0])};", value)

    return "".join(
        f"<!ENTITY {'% ' if name in dtd.parameter_entities else ''}{name}"
        f" {PARAMETER_REFERENCE.sub(published, literal)}>"
        for name, literal in dtd.redefined
        if name in dtd.parameter_entities or name in dtd.entities
    )


def _markers(names: Collection[str], entities: Mapping[str, str]) -> str:
    """Declarations that give each of these entities a unique name as its value.

    When the DTD is read again with them in front, `_traced_types` can see where each entity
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


def _traced_types(dtd: FlattenedDtd) -> dict[tuple[str, str], str]:
    """The entity that gave each (element, attribute) its type, in a DTD read with `_markers`.

    The attribute "" stands for the element's text.
    """
    return {
        key: found[1]
        for key, declaration in dtd.effective_declarations().items()
        if (found := _MARKED.search(" ".join(declaration.tokens)))
    }
