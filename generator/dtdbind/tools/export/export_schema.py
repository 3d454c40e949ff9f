"""Decides an export's datasets and columns, from the bindings and the options alone.

Exports outlive releases, so any change to what is decided here needs a new FORMAT.
"""

from __future__ import annotations

import hashlib
import json
import re
import unicodedata
from functools import cache
from typing import NamedTuple

import pyarrow as pa

from ...errors import DtdbindError
from ...runtime.base.errors import did_you_mean, quoted
from ...runtime.grammar.declarations import Attribute, Grammar
from ...runtime.grammar.values import Fixed
from ...runtime.model.element_info import ElementInfo
from ..packages import interface_of
from .columns import TEXT_COLUMN, Columns

FORMAT = 2

# No XML name has these characters, so no element or attribute can clash.
TEXT_NODES = "@text"
UNDECLARED = "@undeclared"
OWN_TEXT = "#text"

FILE = "_file"
POSITION_COLUMNS = {
    FILE: pa.string(),
    "_row": pa.int64(),
    "_parent": pa.int64(),
    "_parent_element": pa.string(),
    "_position": pa.int64(),
}
TEXTS_BY_NAME = pa.map_(pa.string(), pa.string())
_MAP_COLUMNS = {"_extra": TEXTS_BY_NAME, "_verbatim": TEXTS_BY_NAME}

_WINDOWS_DEVICE = re.compile(
    r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(?=\.|$)", re.IGNORECASE
)
_LONGEST_FOLDER_BYTES = 200


class Field(NamedTuple):
    """An attribute, or an element's text (OWN_TEXT). Its columns' names start with `stem`."""

    name: str
    stem: str
    columns: Columns
    declared: Attribute | None = None


class Dataset(NamedTuple):
    """The table for one element type. `element` is None for TEXT_NODES and UNDECLARED."""

    name: str
    folder: str
    element: ElementInfo | None
    fields: list[Field]
    schema: pa.Schema


class ExportSchema(NamedTuple):
    """All the datasets of an export, by name.

    `fingerprint` differs between bindings that would make different rows of a file.
    """

    bindings: str
    grammar: Grammar
    inherit: tuple[str, ...]
    datasets: dict[str, Dataset]
    fingerprint: str


class _UniqueNames:
    """Hands out names that differ even if letter case and Unicode form are ignored."""

    def __init__(self, *taken: str) -> None:
        self._taken = set(taken)

    def claim(self, name: str, separator: str) -> str:
        """The name itself if it is free, and otherwise with a number added."""
        found, number = name, 1
        while (key := unicodedata.normalize("NFD", found.casefold())) in self._taken:
            number += 1
            found = f"{name}{separator}{number}"
        self._taken.add(key)
        return found


def _folder_name(element: str) -> str:
    """The element's name, changed as little as every file system needs."""
    name = element.encode()[:_LONGEST_FOLDER_BYTES].decode(errors="ignore")
    name = name.replace(":", "+")
    if device := _WINDOWS_DEVICE.match(name):
        name = f"{device[0]}~{name[device.end() :]}"
    return f"{name}~" if name.endswith(".") else name


def _attribute_field(attribute: Attribute) -> Field:
    # A column keeps a value that contradicts #FIXED, such as another version number.
    value = attribute.value
    columns = Columns(value.declared if isinstance(value, Fixed) else value)
    return Field(attribute.name, attribute.field, columns, attribute)


def _inherited_field(name: str, elements: list[ElementInfo]) -> Field:
    """The field for an --inherit attribute, in the elements that do not declare it."""
    declared = [
        _attribute_field(k.attributes[name]) for k in elements if name in k.attributes
    ]
    if not declared:
        known = {other for info in elements for other in info.attributes}
        advice = did_you_mean(name, known) or "; give its name as the XML spells it"
        raise DtdbindError(
            f"--inherit: no element has an attribute {quoted(name)}{advice}"
        )
    first = declared[0]
    have_one_type = all(
        field.columns.types == first.columns.types for field in declared
    )
    # Enumerations may differ from element to element, and are text in any case.
    typed = have_one_type and first.columns.types != TEXT_COLUMN.types
    return Field(name, first.stem, first.columns if typed else TEXT_COLUMN)


def _own_fields(info: ElementInfo) -> list[Field]:
    fields = [_attribute_field(attribute) for attribute in info.attributes.values()]
    if info.text_field:
        fields.append(Field(OWN_TEXT, info.text_field, Columns(info.text)))
    return fields


def _arrow_schema(
    name: str, fields: list[Field], inherit: tuple[str, ...]
) -> pa.Schema:
    # Fields choose their names first, so a clash renames a column such as `v_offset`.
    names = _UniqueNames(*POSITION_COLUMNS, *_MAP_COLUMNS)
    stems = [names.claim(field.stem, "_") for field in fields]
    columns = [pa.field(*column) for column in POSITION_COLUMNS.items()]
    for field, stem in zip(fields, stems, strict=True):
        types = field.columns.types
        if field.name in inherit:
            types = types | {"_from": pa.int64()}
        for suffix, arrow_type in types.items():
            column = names.claim(stem + suffix, "_") if suffix else stem
            metadata = {
                "dtdbind.xml": field.name,
                "dtdbind.part": suffix[1:] or "value",
            }
            columns.append(pa.field(column, arrow_type, metadata=metadata))
    if name != TEXT_NODES:
        columns += [pa.field(*column) for column in _MAP_COLUMNS.items()]
    return pa.schema(columns, {"dtdbind.format": str(FORMAT), "dtdbind.element": name})


def columns_by_role(schema: pa.Schema) -> dict[tuple[str, str], pa.Field]:
    """The columns that hold fields, keyed by the XML name and a role such as "offset"."""
    return {
        (metadata[b"dtdbind.xml"].decode(), metadata[b"dtdbind.part"].decode()): column
        for column in schema
        if b"dtdbind.xml" in (metadata := column.metadata or {})
    }


def _fingerprint(grammar: Grammar, elements: list[ElementInfo]) -> str:
    facts = [
        grammar.roots,
        grammar.entities,
        grammar.spellings,
        grammar.ignore_element_case,
        grammar.empty_is_absent,
        *([info.name, info.has_text] for info in elements),
        *(
            [
                info.name,
                field.stem,
                field.declared and field.declared.declaration(),
                (field.declared.value if field.declared else info.text).expected,
                [f"{suffix} {type}" for suffix, type in field.columns.types.items()],
            ]
            for info in elements
            for field in _own_fields(info)
        ),
    ]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


@cache
def export_schema_of(bindings: str, inherit: tuple[str, ...]) -> ExportSchema:
    binding = interface_of(bindings).binding
    elements: list[ElementInfo] = list(binding.infos.values())
    inherited = [_inherited_field(name, elements) for name in inherit]
    folders = _UniqueNames()

    def dataset(name: str, info: ElementInfo | None, fields: list[Field]) -> Dataset:
        if name != TEXT_NODES:
            own = {field.name for field in fields}
            fields += [field for field in inherited if field.name not in own]
        if info and info.has_text and not info.text_field:
            fields.append(Field(OWN_TEXT, "text", TEXT_COLUMN))
        folder = folders.claim(_folder_name(name), "~")
        return Dataset(name, folder, info, fields, _arrow_schema(name, fields, inherit))

    datasets = [
        *(dataset(info.name, info, _own_fields(info)) for info in elements),
        dataset(UNDECLARED, None, [Field(OWN_TEXT, "_element", TEXT_COLUMN)]),
        dataset(TEXT_NODES, None, [Field(OWN_TEXT, "text", TEXT_COLUMN)]),
    ]
    return ExportSchema(
        bindings,
        binding.grammar,
        inherit,
        {dataset.name: dataset for dataset in datasets},
        _fingerprint(binding.grammar, elements),
    )
