"""The value types for dates and times in ISO 8601.

Text must match a pattern before `fromisoformat` reads it, because that function
guesses: it takes `12:30.5` for 12:30:00.5, and `+01:75` for +02:15.
"""

from __future__ import annotations

from datetime import date, datetime, time

from ..base.syntax import SPACE, compiled_pattern
from .values import ValueType

_DAY = r"\d\d\d\d(?:-\d\d-\d\d|\d\d\d\d|-W\d\d-\d|W\d\d\d)"
_HOUR = r"(?:[01]\d|2[0-3])"
_EXTENDED = r":\d\d(?::\d\d(?:[.,]\d+)?)?"
_BASIC = r"\d\d(?:\d\d(?:[.,]\d+)?)?"
_ZONE = r"(?: ?(?:Z|[+-]\d\d(?::[0-5]\d(?::[0-5]\d)?|[0-5]\d(?:[0-5]\d)?)?))?"

_DATE = f"(?a){_DAY}"
_TIME = f"(?a){_HOUR}{_EXTENDED}{_ZONE}"
_DATETIME = f"(?a){_DAY}[T ]{_HOUR}(?:{_EXTENDED}|{_BASIC}|){_ZONE}"
# `fromisoformat` takes this space after some fractions of a second, but not after others.
_SPACE_BEFORE_ZONE = " (?=[Z+-])"


def _parse_date(text: str) -> date:
    if compiled_pattern[_DATE].fullmatch(text := text.strip(SPACE)):
        return date.fromisoformat(text)
    raise ValueError(text)


def _parse_datetime(text: str) -> datetime:
    if not compiled_pattern[_DATETIME].fullmatch(text := text.strip(SPACE).upper()):
        raise ValueError(text)
    if " " in text:
        text = compiled_pattern[_SPACE_BEFORE_ZONE].sub("", text)
    return datetime.fromisoformat(text)


def _parse_time(text: str) -> time:
    if not compiled_pattern[_TIME].fullmatch(text):
        text = text.strip(SPACE).upper()
        if text[1:2] == ":":  # an hour of one digit
            text = "0" + text
        if not compiled_pattern[_TIME].fullmatch(text):
            raise ValueError(text)
    return time.fromisoformat(text.replace(" ", ""))


def _parse_wrapping_time(text: str) -> time:
    """Like `_parse_time`, but the hours may run on past midnight: 25:30 is 01:30."""
    hours, colon, rest = text.lstrip(SPACE).partition(":")
    if hours >= "24" and len(hours) == 2 and hours.isascii() and hours.isdigit():
        text = f"{int(hours) % 24:02}{colon}{rest}"
    return _parse_time(text)


def _to_text(value: date | time) -> str:
    return value.isoformat()


DATE = ValueType("a date like 2024-12-31", _parse_date, (date,), _to_text)
DATETIME = ValueType(
    "a timestamp like 2024-12-31T23:59:00", _parse_datetime, (datetime,), _to_text
)
TIME = ValueType("a time like 23:59:00", _parse_time, (time,), _to_text)
WRAPPING_TIME = ValueType(TIME.expected, _parse_wrapping_time, (time,), _to_text)
