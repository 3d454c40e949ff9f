"""The types that a value can have, each with its way from text and back."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Any, Generic, TypeVar, cast

from ..base.errors import alternatives, quoted
from ..base.memo import Memo
from ..base.syntax import SPACE, collapse, escape_attribute, tokens
from .datetimes import Format, iso_date, iso_datetime, iso_time, wrapping_time

T = TypeVar("T")
U = TypeVar("U")
S = TypeVar("S", bound=str)

# Python's own constructors also take `1_0`, `nan` and the digits of other scripts.
_INTEGER = re.compile(r"[+-]?[0-9]+")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,9})?")
_BUILT_IN = frozenset([str, int, bool, float, Decimal, date, datetime, time])


class ValueType(Generic[T]):
    """A type of attribute or text.

    `parse` raises ValueError for text that does not fit. `read[text]` and
    `write[value]` are cached forms of `parse` and `attribute`. The first is sound
    for immutable values, the second where equal values are also spelt alike.
    """

    __slots__ = (
        "expected",
        "parse",
        "holds",
        "spell",
        "options",
        "item",
        "choices",
        "bounds",
        "read",
        "write",
    )

    def __init__(
        self,
        expected: str,
        parse: Callable[[str], T],
        holds: tuple[type, ...],
        spell: Callable[[Any], str] = str,
        options: tuple[ValueType[Any], ...] = (),
    ) -> None:
        self.expected = expected
        self.parse = parse
        self.holds = holds
        self.spell = spell
        self.options = options or (self,)
        self.item: ValueType[Any] = self  # of a list, the type of its items
        self.choices: tuple[str, ...] = ()  # of an enumeration, its values
        self.bounds: tuple[int | None, int | None] = (None, None)  # of an integer
        self.read: Memo[str, T] = Memo(parse)
        self.write: Memo[T, str] = Memo(self.attribute)

    @property
    def is_built_in(self) -> bool:
        """Whether no value, or item of one, is of a user's class."""
        return _BUILT_IN.issuperset(self.item.holds)

    def format(self, value: object) -> str:
        """A value's text. One of the wrong type is written too, for the validator to report."""
        return self.spell(value) if isinstance(value, self.holds) else str(value)

    def attribute(self, value: T) -> str:
        """A value's text, escaped for an attribute."""
        if isinstance(value, datetime) and DATETIME in self.options:
            # Common, never cached, and needs no escaping.
            return datetime.isoformat(value)
        if value is None:
            raise TypeError("an absent value has no text")
        return escape_attribute(self.format(value))

    def markup(self, name: str) -> Memo[T, str]:
        """Like `write`, but giving the whole of an attribute with this name."""
        return Memo(lambda value: f' {name}="{self.attribute(value)}"')

    def fits(self, text: str) -> bool:
        try:
            self.parse(text)
        except ValueError:
            return False
        return True

    def complaint(self, text: str) -> str:
        return f"expected {self.expected}, found {quoted(text)}"


def _matching(pattern: re.Pattern[str], text: str) -> str:
    if pattern.fullmatch(text := text.strip(SPACE)):
        return text
    raise ValueError(text)


def _parse_float(text: str) -> float:
    if math.isfinite(value := float(_matching(_NUMBER, text))):
        return value
    raise ValueError(text)


def _spell_int(value: float) -> str:
    # True and 1.0 share a cache entry with 1, so all three must be spelt alike.
    return (
        str(int(value)) if isinstance(value, int) or value.is_integer() else str(value)
    )


def _spell_decimal(value: Decimal) -> str:
    return format(value, "f") if abs(value.adjusted()) < 100 else str(value)


def _spell_iso(value: date | time) -> str:
    return value.isoformat()


TEXT = ValueType("text", str, (str,), str.__str__)
TOKEN = ValueType("text", collapse, (str,), str.__str__)
INT = ValueType(
    "an integer", lambda text: int(_matching(_INTEGER, text)), (int, float), _spell_int
)
FLOAT = ValueType("a number", _parse_float, (float,))
DECIMAL = ValueType(
    "a number",
    lambda text: Decimal(_matching(_NUMBER, text)),
    (Decimal,),
    _spell_decimal,
)
DATE = ValueType("a date like 2024-12-31", iso_date, (date,), _spell_iso)
DATETIME = ValueType(
    "a timestamp like 2024-12-31T23:59:00", iso_datetime, (datetime,), _spell_iso
)
TIME = ValueType("a time like 23:59:00", iso_time, (time,), _spell_iso)
WRAPPING_TIME = ValueType(TIME.expected, wrapping_time, (time,), _spell_iso)


class _Range(ValueType[int]):
    __slots__ = ()

    def complaint(self, text: str) -> str:
        """The bounds are no help with text that is no integer at all."""
        return super().complaint(text) if INT.fits(text) else INT.complaint(text)


def bounded(least: int | None, most: int | None) -> ValueType[int]:
    """An integer in a range, which may be open at one end."""

    def parse(text: str) -> int:
        value = INT.parse(text)
        if (least is not None and value < least) or (most is not None and value > most):
            raise ValueError(text)
        return value

    if least is None or most is None:
        limit = f"of at least {least}" if most is None else f"of at most {most}"
    else:
        limit = f"from {least} to {most}"
    narrowed = _Range(f"an integer {limit}", parse, INT.holds, _spell_int)
    narrowed.bounds = least, most
    return narrowed


def formatted(iso: ValueType[T], *texts: str) -> ValueType[T]:
    """DATE, DATETIME or TIME in other formats: the first that fits the text, or the value."""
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
        return exact  # rather than lose a part of it; the validator reports this

    noun = iso.expected.partition(" like ")[0]
    examples = alternatives([quoted(each.example) for each in formats])
    return ValueType(f"{noun} like {examples}", parse, iso.holds, spell)


def boolean(true: str, false: str) -> ValueType[bool]:
    """A `bool` spelt with these two words, which are read in any letter case."""
    meanings = {true.lower(): True, false.lower(): False}

    def parse(text: str) -> bool:
        if (meaning := meanings.get(text.strip(SPACE).lower())) is None:
            raise ValueError(text)
        return meaning

    def spell(value: float) -> str:
        return true if value == 1 else false if value == 0 else str(value)

    return ValueType(f'"{true}" or "{false}"', parse, (bool, int, float), spell)


BOOL = boolean("true", "false")


def one_of(*values: S) -> ValueType[S]:
    known: dict[str, S] = {collapse(value): value for value in values}

    def parse(text: str) -> S:
        if (value := known.get(collapse(text))) is None:
            raise ValueError(text)
        return value

    expected = alternatives([quoted(value) for value in values])
    enumeration = ValueType(expected, parse, (str,), str.__str__)
    enumeration.choices = values
    return enumeration


class Fixed(ValueType[T]):
    """The type of a #FIXED attribute: of the values of `declared`, only the one in `text`."""

    __slots__ = ("declared",)

    def __init__(self, declared: ValueType[T], text: str) -> None:
        only = declared.parse(text)

        def parse(found: str) -> T:
            if declared.parse(found) != only:
                raise ValueError(found)
            return only

        super().__init__(quoted(text), parse, declared.holds, declared.spell)
        self.declared = declared
        self.choices = (only,) if isinstance(only, str) else ()


def list_of(item: ValueType[T]) -> ValueType[list[T]]:
    listed: ValueType[list[Any]] = ValueType(
        f"a list, each item {item.expected}",
        (
            tokens
            if item in (TEXT, TOKEN)
            else lambda text: [*map(item.parse, tokens(text))]
        ),
        (list, tuple),
        lambda values: " ".join(map(item.format, values)),
    )
    listed.item = item
    return listed


def if_empty(usual: ValueType[T], substitute: str) -> ValueType[T]:
    """The same type, but empty text is read as `substitute`."""
    lenient = ValueType(
        usual.expected,
        lambda text: usual.parse(text or substitute),
        usual.holds,
        usual.spell,
        usual.options,
    )
    lenient.item = lenient if usual.item is usual else usual.item
    lenient.choices = usual.choices
    return lenient


def either(first: ValueType[T], second: ValueType[U]) -> ValueType[T | U]:
    """A union: text has the first type that it fits."""
    options = first.options + second.options
    by_class = {option.holds[0]: option for option in options}

    def parse(text: str) -> T | U:
        try:
            return first.parse(text)
        except ValueError:
            return second.parse(text)

    def spell(value: object) -> str:
        option = by_class.get(type(value))
        return (option or next(o for o in options if isinstance(value, o.holds))).spell(
            value
        )

    expected = f"{first.expected} or {second.expected}"
    return ValueType(expected, parse, first.holds + second.holds, spell, options)


def custom(cls: type[T]) -> ValueType[T]:
    """A user's class: `cls(text)` reads it and `str(value)` writes it. An enum goes by value."""
    construct: Any = cls
    members = {str(m.value): m for m in construct} if issubclass(cls, Enum) else None

    def parse(text: str) -> T:
        try:
            value: T = (
                construct(text) if members is None else members[text.strip(SPACE)]
            )
        except Exception as error:  # whatever the class raises, the text does not fit
            raise ValueError(text) from error
        return value

    def spell(value: object) -> str:
        return str(value.value if isinstance(value, Enum) else value)

    return ValueType(f"a valid {cls.__name__}", parse, (cls,), spell)
