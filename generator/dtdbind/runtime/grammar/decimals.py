"""The value type for `Decimal`. It is kept apart because `decimal` is slow to import."""

from __future__ import annotations

from decimal import Decimal

from .values import ValueType, checked_number


def _to_text(value: Decimal) -> str:
    """Without an exponent, unless that would take a hundred digits."""
    return format(value, "f") if abs(value.adjusted()) < 100 else str(value)


DECIMAL = ValueType(
    "a number", lambda text: Decimal(checked_number(text)), (Decimal,), _to_text
)
