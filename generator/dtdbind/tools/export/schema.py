"""Decides an export's datasets, columns and cells, from the bindings and the options alone.

Exports outlive releases, so any change to what is decided here needs a new FORMAT.
"""

from __future__ import annotations

import hashlib
import json
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Context, Decimal
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa

from ...errors import DtdbindError
from ...runtime.base.errors import did_you_mean, quoted
from ...runtime.base.syntax import UNRESOLVED, tokens
from ...runtime.grammar.declarations import Attribute, Grammar
from ...runtime.grammar.values import TEXT, Fixed, ValueType
from ...runtime.model.element_info import ElementInfo
from ..packages import interface_of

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

_DIGITS, _PLACES = 38, 12  # DuckDB's and Spark's most digits, with room to multiply
_STEP = Decimal(1).scaleb(-_PLACES)
_DECIMALS = Context(prec=_DIGITS)
_BELOW_A_MICROSECOND = re.compile(r"[.,][0-9]{6}0*[1-9]")
_SECOND = timedelta(seconds=1)

Cell = tuple[object, int | None, bool]
"""The value to store, its offset from UTC in seconds, and whether nothing was lost."""


def _plain(value: object, text: str) -> Cell:
    return value, None, True


def _text(value: object, text: str) -> Cell:
    """A user's class is kept as the text that it is made from."""
    return value if type(value) is str else text, None, True


def _integer(value: int, text: str) -> Cell:
    if -(2**63) <= value < 2**63:
        return value, None, True
    raise OverflowError(text)


def _decimal(value: Decimal, text: str) -> Cell:
    rounded = value.quantize(_STEP, context=_DECIMALS)
    return rounded, None, rounded == value


def _datetime_or_time(value: datetime | time, text: str) -> Cell:
    exact = not _BELOW_A_MICROSECOND.search(text)
    if (offset := value.utcoffset()) is None:
        return value, None, exact
    if isinstance(value, datetime):
        value = value.astimezone(UTC)  # so that instants compare, whatever their zones
    exact = exact and not offset.microseconds
    return value.replace(tzinfo=None), offset // _SECOND, exact


# For a Python class, its column's type and what makes a cell of a value and its text.
_STORAGE: dict[type, tuple[pa.DataType, Callable[[Any, str], Cell]]] = {
    str: (pa.string(), _text),
    int: (pa.int64(), _integer),
    float: (pa.float64(), _plain),
    Decimal: (pa.decimal128(_DIGITS, _PLACES), _decimal),
    bool: (pa.bool_(), _plain),
    date: (pa.date32(), _plain),
    datetime: (pa.timestamp("us"), _datetime_or_time),
    time: (pa.time64("us"), _datetime_or_time),
}


class Columns:
    """The columns of a field: one for each type in its union, and one for a UTC offset.

    `types` maps the suffix of each column's name to its Arrow type. A token list has
    the columns of its items, as lists of equal length.
    """

    def __init__(self, value: ValueType[Any]) -> None:
        self._parse, self._format = value.parse, value.format
        self._is_list = is_list = value.item is not value
        classes = [option.holds[0] for option in value.item.options]
        stored = dict.fromkeys(cls if cls in _STORAGE else str for cls in classes)
        self._column_for_class, types = {}, {}
        for index, cls in enumerate(stored):
            arrow_type, cell = _STORAGE[cls]
            self._column_for_class[cls] = index, cell
            types[f"_{cls.__name__.lower()}" if index else ""] = arrow_type
        if datetime in stored or time in stored:
            types["_offset"] = pa.int32()
        self.types = {s: pa.list_(t) if is_list else t for s, t in types.items()}
        self.is_text = value.parse is str

    def cells(self, text: str) -> tuple[Sequence[object], bool]:
        """Parse a text. Returns a cell for each column, and whether they hold it exactly."""
        try:
            if UNRESOLVED in text:
                raise ValueError(text)
            value = self._parse(text)
            if not self._is_list:
                return self._item(value, text)
            items = list(map(self._item, value, tokens(text)))
        except (ValueError, ArithmeticError):
            return [None] * len(self.types), False
        lists = [[cells[i] for cells, _ in items] for i in range(len(self.types))]
        return lists, all(exact for _, exact in items)

    def _item(self, value: object, text: str) -> tuple[Sequence[object], bool]:
        cells: list[object] = [None] * len(self.types)
        index, cell = (
            self._column_for_class.get(type(value)) or self._column_for_class[str]
        )
        cells[index], offset, exact = cell(value, text)
        if offset is not None:
            cells[-1] = offset
        return cells, exact

    def text(self, cells: Mapping[str, Any]) -> str | None:
        """The reverse of `cells`, for cells that are keyed by role. None if all are null."""
        if not self._is_list:
            return None if (value := _value(cells)) is None else self._format(value)
        if not (lists := {role: c for role, c in cells.items() if c is not None}):
            return None
        items = zip(*lists.values(), strict=True)
        return self._format([_value(dict(zip(lists, i, strict=True))) for i in items])


def _value(cells: Mapping[str, Any]) -> Any:
    """The Python value that a field's cells stand for."""
    # The offset's column is the last.
    value: Any = next((cell for cell in cells.values() if cell is not None), None)
    if (seconds := cells.get("offset")) is None:
        return value
    if isinstance(value, datetime):
        value += seconds * _SECOND
    return value.replace(tzinfo=timezone(seconds * _SECOND))


TEXT_COLUMN = Columns(TEXT)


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

    def __reduce__(self) -> tuple[object, ...]:
        """A worker makes the schema again, from its own copy of the bindings."""
        return _in_worker, (self.bindings, self.inherit, self.fingerprint)


def _claim(name: str, separator: str, taken: set[str]) -> str:
    """The name, with a number added if it is taken in any letter case or Unicode form."""
    found, number = name, 1
    while (key := unicodedata.normalize("NFD", found.casefold())) in taken:
        number += 1
        found = f"{name}{separator}{number}"
    taken.add(key)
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
    taken = {*POSITION_COLUMNS, *_MAP_COLUMNS}
    stems = [_claim(field.stem, "_", taken) for field in fields]
    columns = [pa.field(*column) for column in POSITION_COLUMNS.items()]
    for field, stem in zip(fields, stems, strict=True):
        types = field.columns.types
        if field.name in inherit:
            types = types | {"_from": pa.int64()}
        for suffix, arrow_type in types.items():
            column = _claim(stem + suffix, "_", taken) if suffix else stem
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
    folders: set[str] = set()

    def dataset(name: str, info: ElementInfo | None, fields: list[Field]) -> Dataset:
        if name != TEXT_NODES:
            own = {field.name for field in fields}
            fields += [field for field in inherited if field.name not in own]
        if info and info.has_text and not info.text_field:
            fields.append(Field(OWN_TEXT, "text", TEXT_COLUMN))
        folder = _claim(_folder_name(name), "~", folders)
        return Dataset(name, folder, info, fields, _arrow_schema(name, fields, inherit))

    datasets = [
        *(dataset(info.name, info, _own_fields(info)) for info in elements),
        dataset(UNDECLARED, None, [Field(OWN_TEXT, "_element", TEXT_COLUMN)]),
        dataset(TEXT_NODES, None, [Field(OWN_TEXT, "text", TEXT_COLUMN)]),
    ]
    by_name = {dataset.name: dataset for dataset in datasets}
    fingerprint = _fingerprint(binding.grammar, elements)
    return ExportSchema(bindings, binding.grammar, inherit, by_name, fingerprint)


def _in_worker(bindings: str, inherit: tuple[str, ...], wanted: str) -> ExportSchema:
    if (schema := export_schema_of(bindings, inherit)).fingerprint != wanted:
        raise DtdbindError(
            f"the bindings {bindings} differ from the command's;"
            " install the same ones everywhere"
        )
    return schema
