"""From DTD files to a `Schema`."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TypeVar

from ..runtime.grammar.content import Model
from ..runtime.grammar.declarations import Attribute
from . import parameters
from .catalog import Catalog
from .declarations import read_attributes, read_models
from .faults import find_faults
from .scanner import AttributeSource, ElementSource, Scanner, text_of
from .schema import Declaration, Schema

K = TypeVar("K")
V = TypeVar("V")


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
    text, resolver = text_of(path, data), Catalog(catalog) if catalog else None
    scan = Scanner(path, text, extension, resolver, "").run()
    if prelude := parameters.redefinitions(scan):
        scan = Scanner(path, text, extension, resolver, prelude).run()
    traced = {}
    if markers := parameters.markers(trace, scan.parameter_entities):
        traced = parameters.marked(
            Scanner(path, text, extension, resolver, markers + prelude).run()
        )

    models: dict[str, tuple[ElementSource, Model]] = _in_force(
        (source.name, source.in_extension, (source, model))
        for source, model in zip(scan.elements, read_models(scan.elements), strict=True)
    )
    sources: dict[tuple[str, str], AttributeSource] = _in_force(
        ((source.element, source.name), source.in_extension, source)
        for source in scan.attributes
    )
    attributes: dict[str, dict[str, Attribute]] = {}
    for (element, name), attribute in zip(
        sources, read_attributes([*sources.values()]), strict=True
    ):
        attributes.setdefault(element, {})[name] = attribute
    elements = {
        name: Declaration(
            name,
            model,
            attributes.get(name, {}),
            scan.comments.about(name),
            source.location,
        )
        for name, (source, model) in models.items()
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
        traced=traced,
        faults=tuple(find_faults(scan, elements, sources)),
    )


def _in_force(declarations: Iterable[tuple[K, bool, V]]) -> dict[K, V]:
    """The first declaration of each thing counts, unless the extension has another."""
    found: dict[K, V] = {}
    extended: set[K] = set()
    for key, in_extension, declaration in declarations:
        if key not in (extended if in_extension else found):
            found[key] = declaration
        if in_extension:
            extended.add(key)
    return found
