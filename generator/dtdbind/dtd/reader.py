"""The entry point of this package: `read_schema` runs each step of reading a DTD."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from pathlib import Path

from . import parameter_entities
from .catalog import Resolver
from .declarations import read_declarations
from .faults import find_faults
from .scanner import flatten
from .schema import Declaration, Schema
from .source_text import text_of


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
    if prelude := parameter_entities.redefinitions(dtd):
        dtd = flatten_after(prelude)
    markers = parameter_entities.markers(trace, dtd.parameter_entities)
    elements = {
        declaration.element: Declaration(
            declaration.element,
            content,
            attributes,
            dtd.comments.about(declaration.element),
            declaration.location,
        )
        for declaration, content, attributes in read_declarations(
            dtd.effective_declarations().values()
        )
    }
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
        groups=parameter_entities.choices(dtd.parameter_entities),
        enumerations=parameter_entities.choices(dtd.parameter_entities, bracketed=True),
        attribute_sets=parameter_entities.attribute_sets(dtd.parameter_entities),
        traced=(
            parameter_entities.traced_types(flatten_after(markers + prelude))
            if markers
            else {}
        ),
        references=dtd.references,
        faults=tuple(find_faults(dtd, elements)),
    )
