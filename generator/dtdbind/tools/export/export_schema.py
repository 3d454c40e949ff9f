"""The datasets of an export, decided from the bindings and the options alone.

Exports outlive releases: any change to what is decided here needs a new FORMAT.
"""

from __future__ import annotations

import hashlib
import json
import re
import unicodedata
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa

from ...errors import DtdbindError
from ...runtime.base.errors import did_you_mean, quoted
from ...runtime.grammar.declarations import Attribute, Grammar
from ...runtime.model.element_info import ElementInfo
from ..packages import interface_of
from .columns import TEXT_COLUMN, Columns

FORMAT = 2

# No XML name has these characters, so no element or attribute can clash.
TEXT_NODES = "@text"
UNDECLARED = "@undeclared"
OWN_TEXT = "#text"

FILE = "_file"
PLACE = {
    FILE: pa.string(),
    "_row": pa.int64(),
    "_parent": pa.int64(),
    "_parent_element": pa.string(),
    "_position": pa.int64(),
}
TEXTS_BY_NAME = pa.map_(pa.string(), pa.string())
_LEFTOVERS = {"_extra": TEXTS_BY_NAME, "_verbatim": TEXTS_BY_NAME}

_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(?=\.|$)", re.IGNORECASE)
_LONGEST_FOLDER_BYTES = 200


class Field(NamedTuple):
    """An attribute, or OWN_TEXT, with the stem of its columns' names."""

    name: str
    stem: str
    columns: Columns
    declared: Attribute | None = None


class Dataset(NamedTuple):
    """`kind` is None for TEXT_NODES and UNDECLARED."""

    name: str
    folder: str
    kind: ElementInfo | None
    fields: list[Field]
    schema: Any


class Blueprint(NamedTuple):
    """`fingerprint` differs between bindings that would make different rows of a file."""

    bindings: str
    grammar: Grammar
    inherit: tuple[str, ...]
    datasets: dict[str, Dataset]
    fingerprint: str


class _Names:
    """Names that stay distinct where letter case and Unicode form are ignored."""

    def __init__(self, *taken: str) -> None:
        self._taken = set(taken)

    def claim(self, name: str, separator: str) -> str:
        found, number = name, 1
        while (key := unicodedata.normalize("NFD", found.casefold())) in self._taken:
            number += 1
            found = f"{name}{separator}{number}"
        self._taken.add(key)
        return found


def _folder(element: str) -> str:
    """The name, or the nearest to it that every file system takes."""
    name = element.encode()[:_LONGEST_FOLDER_BYTES].decode(errors="ignore")
    name = name.replace(":", "+")
    if device := _DEVICE.match(name):
        name = f"{device[0]}~{name[device.end() :]}"
    return f"{name}~" if name.endswith(".") else name


def _attribute(attribute: Attribute) -> Field:
    columns = Columns(attribute.value)
    return Field(attribute.name, attribute.field, columns, attribute)


def _inherited(name: str, kinds: list[ElementInfo]) -> Field:
    """An attribute as the elements that do not declare it hold it."""
    declared = [_attribute(k.attributes[name]) for k in kinds if name in k.attributes]
    if not declared:
        known = {other for kind in kinds for other in kind.attributes}
        advice = did_you_mean(name, known) or "; give its name as the XML spells it"
        raise DtdbindError(
            f"--inherit: no element has an attribute {quoted(name)}{advice}"
        )
    first = declared[0]
    alike = all(field.columns.types == first.columns.types for field in declared)
    # Enumerations may differ from element to element, and are text in any case.
    typed = alike and first.columns.types != TEXT_COLUMN.types
    return Field(name, first.stem, first.columns if typed else TEXT_COLUMN)


def _own_fields(kind: ElementInfo) -> list[Field]:
    fields = [_attribute(attribute) for attribute in kind.attributes.values()]
    if kind.text_field:
        fields.append(Field(OWN_TEXT, kind.text_field, Columns(kind.text)))
    return fields


def _schema(name: str, fields: list[Field], inherit: tuple[str, ...]) -> Any:
    # A field's own name goes first; the names made from it give way.
    names = _Names(*PLACE, *_LEFTOVERS)
    stems = [names.claim(field.stem, "_") for field in fields]
    columns = [pa.field(*column) for column in PLACE.items()]
    for field, stem in zip(fields, stems, strict=True):
        types = field.columns.types
        if field.name in inherit:
            types = types | {"_from": pa.int64()}
        for suffix, arrow_type in types.items():
            column = names.claim(stem + suffix, "_") if suffix else stem
            about = {"dtdbind.xml": field.name, "dtdbind.part": suffix[1:] or "value"}
            columns.append(pa.field(column, arrow_type, metadata=about))
    if name != TEXT_NODES:
        columns += [pa.field(*column) for column in _LEFTOVERS.items()]
    return pa.schema(columns, {"dtdbind.format": str(FORMAT), "dtdbind.element": name})


def roles_of(schema: Any) -> dict[tuple[str, str], Any]:
    """A schema's columns by what they hold: a field's XML name, and which part of it."""
    return {
        (about[b"dtdbind.xml"].decode(), about[b"dtdbind.part"].decode()): column
        for column in schema
        if b"dtdbind.xml" in (about := column.metadata or {})
    }


def _fingerprint(grammar: Grammar, kinds: list[ElementInfo]) -> str:
    facts = [
        grammar.roots,
        grammar.entities,
        grammar.spellings,
        grammar.ignore_element_case,
        grammar.empty_is_absent,
        *([kind.name, kind.has_text] for kind in kinds),
        *(
            [
                kind.name,
                field.stem,
                field.declared and field.declared.declaration(),
                (field.declared.value if field.declared else kind.text).expected,
                [f"{suffix} {type}" for suffix, type in field.columns.types.items()],
            ]
            for kind in kinds
            for field in _own_fields(kind)
        ),
    ]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


@cache
def blueprint_of(bindings: str, inherit: tuple[str, ...]) -> Blueprint:
    binding = interface_of(bindings).binding
    kinds: list[ElementInfo] = list(binding.kinds.values())
    inherited = [_inherited(name, kinds) for name in inherit]
    folders = _Names()

    def dataset(name: str, kind: ElementInfo | None, fields: list[Field]) -> Dataset:
        if name != TEXT_NODES:
            own = {field.name for field in fields}
            fields += [field for field in inherited if field.name not in own]
        if kind and kind.has_text and not kind.text_field:
            fields.append(Field(OWN_TEXT, "text", TEXT_COLUMN))
        folder = folders.claim(_folder(name), "~")
        return Dataset(name, folder, kind, fields, _schema(name, fields, inherit))

    datasets = [
        *(dataset(kind.name, kind, _own_fields(kind)) for kind in kinds),
        dataset(UNDECLARED, None, [Field(OWN_TEXT, "_element", TEXT_COLUMN)]),
        dataset(TEXT_NODES, None, [Field(OWN_TEXT, "text", TEXT_COLUMN)]),
    ]
    return Blueprint(
        bindings,
        binding.grammar,
        inherit,
        {dataset.name: dataset for dataset in datasets},
        _fingerprint(binding.grammar, kinds),
    )
