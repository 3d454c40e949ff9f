"""The type that a text can be read as, and whether it would be written back the same."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...runtime.base.memo import Memo
from ...runtime.grammar import values
from ...runtime.grammar.values import ValueType

LONGEST_VALUE = 100
"""Longer text is only text, so no more of it need be held."""

TYPES: dict[str, ValueType[Any]] = {
    "int": values.INT,
    "bool": values.BOOL,
    "datetime": values.DATETIME,
    "date": values.DATE,
    "time": values.TIME,
}


class TypeReading(NamedTuple):
    type: str
    exact: bool


PLAIN = TypeReading("str", True)


def rewritten(kind: ValueType[Any], text: str) -> str | None:
    """The text after reading and writing it as this type, or None if it does not fit."""
    try:
        return kind.format(kind.parse(text))
    except ValueError:
        return None


def _reading(text: str) -> TypeReading:
    if len(text) <= LONGEST_VALUE:
        for name, kind in TYPES.items():
            if (written := rewritten(kind, text)) is not None:
                return TypeReading(name, written == text)
    return PLAIN


READINGS = Memo(_reading)
