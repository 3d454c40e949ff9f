"""Maps the Python type of an attribute or text to Arrow columns, and its values to cells."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Context, Decimal
from typing import Any, NamedTuple

import pyarrow as pa

from ...runtime.base.syntax import UNRESOLVED, tokens
from ...runtime.grammar.values import TEXT, ValueType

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


class _Storage(NamedTuple):
    type: pa.DataType
    cell: Callable[[Any, str], Cell]


_STORAGE: dict[type, _Storage] = {
    str: _Storage(pa.string(), _text),
    int: _Storage(pa.int64(), _integer),
    float: _Storage(pa.float64(), _plain),
    Decimal: _Storage(pa.decimal128(_DIGITS, _PLACES), _decimal),
    bool: _Storage(pa.bool_(), _plain),
    date: _Storage(pa.date32(), _plain),
    datetime: _Storage(pa.timestamp("us"), _datetime_or_time),
    time: _Storage(pa.time64("us"), _datetime_or_time),
}


def _stored_as(cls: type) -> type:
    return cls if cls in _STORAGE else str


class Columns:
    """The columns of a field: one for each type in its union, and one for a UTC offset.

    `types` maps the suffix of each column's name to its Arrow type. A token list has
    the columns of its items, as lists of equal length.
    """

    def __init__(self, value: ValueType[Any]) -> None:
        self._parse, self._format = value.parse, value.format
        self._is_list = is_list = value.item is not value
        classes = [option.holds[0] for option in value.item.options]
        stored = list(dict.fromkeys(map(_stored_as, classes)))
        self._column_for_class = {
            cls: (i, _STORAGE[cls].cell) for i, cls in enumerate(stored)
        }
        types = {
            f"_{cls.__name__.lower()}" if index else "": _STORAGE[cls].type
            for index, cls in enumerate(stored)
        }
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
