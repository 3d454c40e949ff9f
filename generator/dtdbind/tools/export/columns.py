"""The columns that hold an attribute or a text, and the cells that a value fills."""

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

Cell = tuple[Any, int | None, bool]
"""A value as its column takes it, its offset from UTC, and whether the two are exact."""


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


def _clock(value: datetime | time, text: str) -> Cell:
    exact = not _BELOW_A_MICROSECOND.search(text)
    if (offset := value.utcoffset()) is None:
        return value, None, exact
    if isinstance(value, datetime):
        value = value.astimezone(UTC)  # so that instants compare, whatever their zones
    exact = exact and not offset.microseconds
    return value.replace(tzinfo=None), offset // _SECOND, exact


class _Storage(NamedTuple):
    type: Any
    cell: Callable[[Any, str], Cell]


_STORAGE: dict[type, _Storage] = {
    str: _Storage(pa.string(), _text),
    int: _Storage(pa.int64(), _integer),
    float: _Storage(pa.float64(), _plain),
    Decimal: _Storage(pa.decimal128(_DIGITS, _PLACES), _decimal),
    bool: _Storage(pa.bool_(), _plain),
    date: _Storage(pa.date32(), _plain),
    datetime: _Storage(pa.timestamp("us"), _clock),
    time: _Storage(pa.time64("us"), _clock),
}


def _stored_as(cls: type) -> type:
    return cls if cls in _STORAGE else str


class Columns:
    """A column for each class that a value may have, and one for a clock's offset.

    `types` maps the suffix of each column's name to its Arrow type. A list has
    the columns of its items, as lists of equal length.
    """

    def __init__(self, value: ValueType[Any]) -> None:
        self._parse, self._format = value.parse, value.format
        self._is_list = is_list = value.item is not value
        classes = [option.holds[0] for option in value.item.options]
        stored = list(dict.fromkeys(map(_stored_as, classes)))
        self._places = {cls: (i, _STORAGE[cls].cell) for i, cls in enumerate(stored)}
        types = {
            f"_{cls.__name__.lower()}" if index else "": _STORAGE[cls].type
            for index, cls in enumerate(stored)
        }
        if datetime in stored or time in stored:
            types["_offset"] = pa.int32()
        self.types = {s: pa.list_(t) if is_list else t for s, t in types.items()}
        self.is_text = value.parse is str

    def cells(self, text: str) -> tuple[Sequence[Any], bool]:
        """What goes in each column, and whether that is exactly the value."""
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

    def _item(self, value: object, text: str) -> tuple[Sequence[Any], bool]:
        cells: list[Any] = [None] * len(self.types)
        place, cell = self._places.get(type(value)) or self._places[str]
        cells[place], offset, exact = cell(value, text)
        if offset is not None:
            cells[-1] = offset
        return cells, exact

    def text(self, cells: Mapping[str, Any]) -> str | None:
        """A text that gives these cells, which are by role; None if they are null."""
        if not self._is_list:
            return None if (value := _value(cells)) is None else self._format(value)
        if not (lists := {role: c for role, c in cells.items() if c is not None}):
            return None
        items = zip(*lists.values(), strict=True)
        return self._format([_value(dict(zip(lists, i, strict=True))) for i in items])


def _value(cells: Mapping[str, Any]) -> Any:
    # The offset's column is the last.
    value: Any = next((cell for cell in cells.values() if cell is not None), None)
    if (seconds := cells.get("offset")) is None:
        return value
    if isinstance(value, datetime):
        value += seconds * _SECOND
    return value.replace(tzinfo=timezone(seconds * _SECOND))


TEXT_COLUMN = Columns(TEXT)
