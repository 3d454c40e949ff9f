"""The value types for dates and times: in ISO 8601, or in a format such as `%d.%m.%Y`.

Text must match a pattern before `fromisoformat` reads it, because that function
guesses: it takes `12:30.5` for 12:30:00.5, and `+01:75` for +02:15.

`strptime` cannot be used at all: it reads `1830` as 18:03:00 if the format has seconds,
and it reads month names in the language of the locale.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from typing import Any, NamedTuple, TypeVar, cast

from ..base.errors import alternatives, quoted
from ..base.syntax import SPACE, compiled_pattern
from .values import ValueType

T = TypeVar("T")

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


def formatted(iso: ValueType[T], *texts: str) -> ValueType[T]:
    """The type `iso` (DATE, DATETIME or TIME), but in the formats given as `texts`.

    Text is read by the first format that fits. A value is written in the first format
    that loses no part of it.
    """
    formats = [Format(text) for text in texts]

    def parse(text: str) -> T:
        for each in formats:
            with suppress(ValueError):
                return cast("T", each.read(text))
        raise ValueError(text)

    def spell(value: date | time) -> str:
        exact = value.isoformat()
        for each in formats:
            with suppress(ValueError):
                if iso.spell(parse(text := each.write(value))) == exact:
                    return text
        return exact  # no format can hold the value; the validator will report this

    noun = iso.expected.partition(" like ")[0]
    examples = alternatives([quoted(each.example) for each in formats])
    return ValueType(f"{noun} like {examples}", parse, iso.holds, spell)


class _Directive(NamedTuple):
    """One `%` code. `part` names what it stands for, such as "year" or "minute"."""

    part: str
    pattern: str
    read: Callable[[str], Any]
    write: Callable[[Any], str]


def _number(part: str, width: int, padded: bool = True) -> _Directive:
    least = width if padded else 1
    pattern = rf"\d{{{least},{width}}}"
    return _Directive(part, pattern, int, lambda v: str(getattr(v, part)).zfill(least))


def _word(
    part: str, names: str, index: Callable[[datetime], int], letters: int | None = None
) -> _Directive:
    """A directive for one of several names, such as months. The first is read as 1."""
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
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"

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
    "%A": _word("weekday", _WEEKDAYS, date.weekday),
    "%a": _word("weekday", _WEEKDAYS, date.weekday, 3),
    "%H": _number("hour", 2),
    "%-H": _number("hour", 2, padded=False),
    "%I": _twelve_hours("0[1-9]|1[0-2]", 2),
    "%-I": _twelve_hours("0?[1-9]|1[0-2]", 1),
    "%p": _word("am_pm", "AM PM", lambda value: value.hour // 12),
    "%M": _number("minute", 2),
    "%S": _number("second", 2),
    "%f": _fraction(6, r"\d+"),
    "%3f": _fraction(3, r"\d\d\d"),
    "%z": _offset(""),
    "%:z": _offset(":"),
}
_EXAMPLE = datetime(2024, 12, 31, 23, 59, tzinfo=timezone(timedelta(hours=1)))
_DATE_PARTS = ("year", "month", "day", "weekday")
_LARGEST_FIRST = ("year", "month", "day", "hour", "minute", "second", "microsecond")


class Format:
    """A format such as `%d.%m.%Y`. `cls` is the class of the values that it describes.

    Raises ValueError for a format whose output could not be read back.
    """

    def __init__(self, text: str) -> None:
        self._tokens: list[_Directive | str] = []
        for at, token in enumerate(re.split("(%[-:3]?.?)", text)):
            if at % 2 == 0 or token == "%%":
                self._tokens.append(token[at % 2 :])
            elif token in _DIRECTIVES:
                self._tokens.append(_DIRECTIVES[token])
            else:
                raise ValueError(f"{token} is unknown; use {' '.join(_DIRECTIVES)}")
        self._directives = [p for p in self._tokens if isinstance(p, _Directive)]
        self.cls = _class_of([directive.part for directive in self._directives])
        pattern = "".join(
            re.escape(token) if isinstance(token, str) else f"({token.pattern})"
            for token in self._tokens
        )
        if r"\d{1,2})(\d" in pattern or r"})(\d{1,2})" in pattern:
            raise ValueError("a number of varying width touches another number")
        self._match = re.compile(pattern, re.ASCII).fullmatch
        self.example = self.write(_EXAMPLE)

    def read(self, text: str) -> object:
        if (found := self._match(text.strip(SPACE))) is None:
            raise ValueError(text)
        parts = {"month": 1, "day": 1} if self.cls is not time else {}
        for directive, token in zip(self._directives, found.groups(), strict=True):
            parts[directive.part] = directive.read(token)
        if "am_pm" in parts:
            parts["hour"] = parts.pop("hour12") % 12 + 12 * (parts.pop("am_pm") - 1)
        weekday = parts.pop("weekday", None)
        value = self.cls(**parts)
        if weekday and weekday != value.isoweekday():
            raise ValueError(text)
        return value

    def write(self, value: date | time) -> str:
        texts = (t if isinstance(t, str) else t.write(value) for t in self._tokens)
        return "".join(texts)


def _class_of(parts: list[str]) -> Any:
    """`date`, `time` or `datetime`. Raises ValueError if the parts make none of them."""
    if ("hour12" in parts) != ("am_pm" in parts):
        raise ValueError("%I and %p go together")
    parts = [part.removesuffix("12") for part in parts]
    if len(set(parts)) < len(parts):
        raise ValueError("it gives one part twice")
    has_date = any(part in _DATE_PARTS for part in parts)
    has_time = any(part not in _DATE_PARTS for part in parts)
    given = [part for part in _LARGEST_FIRST if part in parts]
    first = 0 if has_date else _LARGEST_FIRST.index("hour")
    needed = set(_LARGEST_FIRST[first : first + max(len(given), 1)])
    if has_time:
        needed.add("hour")
    if "weekday" in parts:
        needed.add("day")
    if lacking := sorted(needed.difference(given), key=_LARGEST_FIRST.index):
        raise ValueError(f"it lacks the {lacking[0]}")
    return datetime if has_date and has_time else date if has_date else time
