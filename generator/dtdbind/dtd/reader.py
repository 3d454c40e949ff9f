"""From DTD files to a `Schema`."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from pathlib import Path

from . import parameters
from .catalog import Resolver
from .declarations import read_declarations
from .faults import find_faults
from .scanner import flatten
from .schema import Declaration, Schema
from .texts import text_of


def read_schema(
    path: Path,
    *,
    extension: Path | None = None,
    catalog: Path | None = None,
    trace: Collection[str] = (),
    data: bytes | None = None,
) -> Schema:
    """Read a DTD, or the DOCTYPE of a document.

    `trace` names the parameter entities whose uses matter. `data` stands in for
    the file's own bytes.
    """
    resolver = Resolver(catalog)
    scanned = partial(flatten, path, text_of(path, data), extension, resolver)
    scan = scanned("")
    if prelude := parameters.redefinitions(scan):
        scan = scanned(prelude)
    markers = parameters.markers(trace, scan.parameter_entities)
    elements = {
        markup.element: Declaration(
            markup.element,
            content,
            attributes,
            scan.comments.about(markup.element),
            markup.location,
        )
        for markup, content, attributes in read_declarations(scan.in_force().values())
    }
    return Schema(
        file_name=path.name,
        system_id=scan.system_id,
        doctype=scan.doctype,
        elements=elements,
        entities=scan.entities,
        external_entities=scan.external_entities,
        unparsed_entities={
            name: notation for name, (notation, _) in scan.unparsed_entities.items()
        },
        notations=tuple(dict(scan.notations)),
        parameter_entities=scan.parameter_entities,
        groups=parameters.choices(scan.parameter_entities),
        enumerations=parameters.choices(scan.parameter_entities, bracketed=True),
        attribute_sets=parameters.attribute_sets(scan.parameter_entities),
        traced=parameters.marked(scanned(markers + prelude)) if markers else {},
        references=scan.references,
        faults=tuple(find_faults(scan, elements)),
    )
