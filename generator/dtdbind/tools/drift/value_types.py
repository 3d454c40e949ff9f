"""Finds the type that a text can be read as, and whether writing it back gives the same text."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...runtime.base.memo import Memo
from ...runtime.grammar import datetimes, values
from ...runtime.grammar.values import ValueType

LONGEST_VALUE = 100
"""A longer text is never given a type, so the rest of it need not be kept."""

TYPES: dict[str, ValueType[Any]] = {
    "int": values.INT,
    "bool": values.BOOL,
    "datetime": datetimes.DATETIME,
    "date": datetimes.DATE,
    "time": datetimes.TIME,
}


class TypeMatch(NamedTuple):
    """A type's name, and whether the text is exactly what that type would write."""

    type: str
    exact: bool


PLAIN_TEXT = TypeMatch("str", True)


def round_trip(value_type: ValueType[Any], text: str) -> str | None:
    """The text after reading and writing it as this type, or None if it does not fit."""
    try:
        return value_type.format(value_type.parse(text))
    except ValueError:
        return None


def _match(text: str) -> TypeMatch:
    if len(text) <= LONGEST_VALUE:
        for name, value_type in TYPES.items():
            if (written := round_trip(value_type, text)) is not None:
                return TypeMatch(name, written == text)
    return PLAIN_TEXT


TYPE_MATCHES = Memo(_match)
