"""Dates and times as text: in ISO 8601, or in a format given in the settings.

The standard library's readers guess. `fromisoformat` takes `12:30.5` for
12:30:00.5 and `+01:75` for +02:15, and `strptime` takes `1830` for 18:03:00 if
the format has seconds, and month names in the language of the locale.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from typing import Any, NamedTuple

from ..base.syntax import SPACE

_DAY = r"\d\d\d\d(?:-\d\d-\d\d|\d\d\d\d|-W\d\d-\d|W\d\d\d)"
_HOUR = r"(?:[01]\d|2[0-3])"
_EXTENDED = r":\d\d(?::\d\d(?:[.,]\d+)?)?"
_BASIC = r"\d\d(?:\d\d(?:[.,]\d+)?)?"
_ZONE = r"(?: ?(?:Z|[+-]\d\d(?::[0-5]\d(?::[0-5]\d)?|[0-5]\d(?:[0-5]\d)?)?))?"

_is_date = re.compile(_DAY, re.ASCII).fullmatch
_is_time = re.compile(_HOUR + _EXTENDED + _ZONE, re.ASCII).fullmatch
_is_datetime = re.compile(
    f"{_DAY}[T ]{_HOUR}(?:{_EXTENDED}|{_BASIC}|){_ZONE}", re.ASCII
).fullmatch
# What programs write, which this matches in half the time.
_is_usual_datetime = re.compile(
    r"\d\d\d\d-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d++|)(?:[+-]\d\d:[0-5]\d|Z|)", re.ASCII
).fullmatch


def iso_date(text: str) -> date:
    if _is_date(text := text.strip(SPACE)):
        return date.fromisoformat(text)
    raise ValueError(text)


def iso_datetime(text: str) -> datetime:
    if _is_usual_datetime(text) or _is_datetime(text := text.strip(SPACE).upper()):
        return datetime.fromisoformat(text)
    raise ValueError(text)


def iso_time(text: str) -> time:
    if not _is_time(text):
        text = text.strip(SPACE).upper()
        if not _is_time(text := "0" + text if text[1:2] == ":" else text):
            raise ValueError(text)
    return time.fromisoformat(text)


def wrapping_time(text: str) -> time:
    """Like `iso_time`, but the hours may run on past midnight: 25:30 is 01:30."""
    hours, colon, rest = text.lstrip(SPACE).partition(":")
    if hours >= "24" and len(hours) == 2 and hours.isascii() and hours.isdigit():
        text = f"{int(hours) % 24:02}{colon}{rest}"
    return iso_time(text)


class _Directive(NamedTuple):
    """One `%` code: the part of a moment that it stands for, and its way from text and back."""

    part: str
    pattern: str
    read: Callable[[str], Any]
    write: Callable[[Any], str]


def _number(part: str, width: int, padded: bool = True) -> _Directive:
    pattern = rf"\d{{{width if padded else 1},{width}}}"
    return _Directive(
        part,
        pattern,
        int,
        lambda value: str(getattr(value, part)).zfill(width * padded),
    )


def _word(
    part: str, names: str, index: Callable[[Any], int], letters: int | None = None
) -> _Directive:
    """Reads as a number from 1."""
    words = [name[:letters] for name in names.split()]
    numbers = {word.lower(): number for number, word in enumerate(words, 1)}
    return _Directive(
        part,
        f"(?i:{'|'.join(words)})",
        lambda text: numbers[text.lower()],
        lambda value: words[index(value)],
    )


def _fraction(digits: int, pattern: str) -> _Directive:
    return _Directive(
        "microsecond",
        pattern,
        lambda text: int(text[:6].ljust(6, "0")),
        lambda value: f"{value.microsecond:06}"[:digits],
    )


def _read_offset(text: str) -> timezone:
    if text == "Z":
        return timezone(timedelta())
    offset = timedelta(hours=int(text[1:3]), minutes=int(text[-2:]))
    return timezone(-offset if text[0] == "-" else offset)


def _offset(colon: str) -> _Directive:
    def write(value: datetime | time) -> str:
        text = value.strftime("%z")
        return text and text[:3] + colon + text[3:]

    return _Directive("tzinfo", r"Z|[+-]\d\d:?[0-5]\d", _read_offset, write)


def _twelve_hours(pattern: str, width: int) -> _Directive:
    return _Directive(
        "hour12", pattern, int, lambda value: str(value.hour % 12 or 12).zfill(width)
    )


_MONTHS = (
    "January February March April May June July"
    " August September October November December"
)
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"

_DIRECTIVES = {
    "%Y": _number("year", 4),
    "%y": _Directive(
        "year",
        r"\d\d",
        lambda text: 1969 + (int(text) - 69) % 100,  # as POSIX has it
        lambda value: f"{value.year % 100:02}",
    ),
    "%m": _number("month", 2),
    "%-m": _number("month", 2, padded=False),
    "%B": _word("month", _MONTHS, lambda value: value.month - 1),
    "%b": _word("month", _MONTHS, lambda value: value.month - 1, 3),
    "%d": _number("day", 2),
    "%-d": _number("day", 2, padded=False),
    "%A": _word("weekday", _DAYS, date.weekday),
    "%a": _word("weekday", _DAYS, date.weekday, 3),
    "%H": _number("hour", 2),
    "%-H": _number("hour", 2, padded=False),
    "%I": _twelve_hours("0[1-9]|1[0-2]", 2),
    "%-I": _twelve_hours("0?[1-9]|1[0-2]", 1),
    "%p": _word("half", "AM PM", lambda value: value.hour // 12),
    "%M": _number("minute", 2),
    "%S": _number("second", 2),
    "%f": _fraction(6, r"\d+"),
    "%3f": _fraction(3, r"\d\d\d"),
    "%z": _offset(""),
    "%:z": _offset(":"),
}
_EXAMPLE = datetime(2024, 12, 31, 23, 59, tzinfo=timezone(timedelta(hours=1)))
_OF_A_DAY = ("year", "month", "day", "weekday")
_FALLING = ("year", "month", "day", "hour", "minute", "second", "microsecond")


class Format:
    """A format such as `%d.%m.%Y`. `cls` is `date`, `time` or `datetime`, by what it holds.

    Raises ValueError for one that cannot be read back.
    """

    def __init__(self, text: str) -> None:
        self._pieces: list[_Directive | str] = []
        for at, piece in enumerate(re.split("(%[-:3]?.?)", text)):
            if at % 2 == 0 or piece == "%%":
                self._pieces.append(piece[at % 2 :])
            elif piece in _DIRECTIVES:
                self._pieces.append(_DIRECTIVES[piece])
            else:
                raise ValueError(f"{piece} is unknown; use {' '.join(_DIRECTIVES)}")
        self._directives = [p for p in self._pieces if isinstance(p, _Directive)]
        self.cls = _class_of([directive.part for directive in self._directives])
        pattern = "".join(
            re.escape(piece) if isinstance(piece, str) else f"({piece.pattern})"
            for piece in self._pieces
        )
        if r"\d{1,2})(\d" in pattern or r"})(\d{1,2})" in pattern:
            raise ValueError("a number of varying width touches another number")
        self._match = re.compile(pattern, re.ASCII).fullmatch
        self.example = self.write(_EXAMPLE)

    def read(self, text: str) -> Any:
        if (found := self._match(text.strip(SPACE))) is None:
            raise ValueError(text)
        parts = {"month": 1, "day": 1} if self.cls is not time else {}
        for directive, piece in zip(self._directives, found.groups(), strict=True):
            parts[directive.part] = directive.read(piece)
        if "half" in parts:
            parts["hour"] = parts.pop("hour12") % 12 + 12 * (parts.pop("half") - 1)
        weekday = parts.pop("weekday", None)
        value = self.cls(**parts)
        if weekday and weekday != value.isoweekday():
            raise ValueError(text)
        return value

    def write(self, value: date | time) -> str:
        return "".join(
            p if isinstance(p, str) else p.write(value) for p in self._pieces
        )


def _class_of(parts: list[str]) -> Any:
    if ("hour12" in parts) != ("half" in parts):
        raise ValueError("%I and %p go together")
    parts = [part.removesuffix("12") for part in parts]
    if len(set(parts)) < len(parts):
        raise ValueError("it gives one part twice")
    has_day = any(part in _OF_A_DAY for part in parts)
    has_time = any(part not in _OF_A_DAY for part in parts)
    given = [part for part in _FALLING if part in parts]
    needed = {
        *_FALLING[0 if has_day else 3 :][: len(given) or 1],
        *["hour"] * has_time,
        *["day"] * ("weekday" in parts),
    }
    if lacking := [part for part in _FALLING if part in needed and part not in given]:
        raise ValueError(f"it lacks the {lacking[0]}")
    return datetime if has_day and has_time else date if has_day else time
