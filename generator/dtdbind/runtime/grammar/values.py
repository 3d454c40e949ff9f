"""The types that an attribute or a text can have, and how each is read and written.

Dates and times are in `datetimes.py` and `Decimal` is in `decimals.py`, so that only
a binding that uses them pays for importing them.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import Any, Generic, TypeVar

from ..base.errors import XmlError, alternatives, quoted
from ..base.memo import Memo
from ..base.syntax import SPACE, collapse, compiled_pattern, escape_attribute, tokens

T = TypeVar("T")
U = TypeVar("U")
S = TypeVar("S", bound=str)
T_co = TypeVar("T_co", covariant=True)

# Python's own constructors also take `1_0`, `nan` and the digits of other scripts.
_INTEGER = r"[+-]?[0-9]+"
_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,9})?"

# Named by module and class, so that this module need not import them all.
_BUILT_IN = {
    "builtins": ("str", "int", "bool", "float"),
    "decimal": ("Decimal",),
    "datetime": ("date", "datetime", "time"),
}


class SpellingCache(Memo[T, str]):
    """Remembers only values of the right classes: True equals 1, but is not spelt so."""

    __slots__ = ("_classes",)

    def __init__(self, spell: Callable[[T], str], classes: tuple[type, ...]) -> None:
        super().__init__(spell)
        self._classes = classes

    def __missing__(self, value: T) -> str:
        if isinstance(value, self._classes):
            return super().__missing__(value)
        return self._compute(value)


class ValueType(Generic[T_co]):
    """The type of an attribute or a text.

    - `expected` describes it in messages, as in "an integer".
    - `parse` turns text into a value, and raises ValueError if the text does not fit.
    - `spell` turns a value back into text. It accepts instances of the classes in `holds`.
    - `options` are the members of a union. A plain type is its own only option.
    - `read[text]` is `parse` with a cache. Use it only if the values are immutable.
    - `write[value]` is `attribute` with a cache. Use it only if equal values have the
      same text, unlike Decimal("1.0") and Decimal("1").
    """

    def __init__(
        self,
        expected: str,
        parse: Callable[[str], T_co],
        holds: tuple[type, ...],
        spell: Callable[[Any], str] = str,
        options: tuple[ValueType[object], ...] = (),
    ) -> None:
        self.expected = expected
        self.parse = parse
        self.holds = holds
        self.spell = spell
        self.options = options or (self,)
        self.item: ValueType[object] = self  # of a list, the type of its items
        self.choices: tuple[str, ...] = ()  # of an enumeration, its values
        self.bounds: tuple[int | None, int | None] = (None, None)  # of an integer
        self.is_immutable = self.is_built_in and list not in holds
        """Whether elements may share a value, so that `read` may be used."""
        self.read: Memo[str, T_co] = Memo(parse)
        self.write: Memo[T_co, str] = SpellingCache(self.attribute, holds)

    @property
    def is_built_in(self) -> bool:
        """False if a value, or an item of a list, may be of a class that the user supplied."""
        return all(
            cls.__name__ in _BUILT_IN.get(cls.__module__, ()) for cls in self.item.holds
        )

    @property
    def takes_any_text(self) -> bool:
        return self.parse in (str, collapse, tokens)

    def format(self, value: object) -> str:
        """A value's text. One of another class is refused, unless its meaning is plain.

        That is so for a string, which the validator then judges, and for the likes of
        an `int` in place of a `Decimal`.
        """
        if isinstance(value, self.holds):
            text = self.spell(value)
            if isinstance(value, float) and int in self.holds and not self.fits(text):
                raise XmlError(self.complaint(text))  # 2.0 will do for an int, 1.5 not
            return text
        if isinstance(value, str):
            return str.__str__(value)
        if self.is_immutable and str not in self.holds and self.fits(str(value)):
            return str(value)
        found = type(value).__name__
        raise XmlError(f"expected {self.expected}, found a Python {found}")

    def attribute(self, value: T_co) -> str:  # type: ignore[misc]
        """A value's text, escaped for an attribute.

        It takes what `format` does. The annotation makes mypy check generated writers.
        """
        if value is None:
            raise TypeError("an absent value has no text")
        return escape_attribute(self.format(value))

    def fits(self, text: str) -> bool:
        try:
            # Through the cache, which then has the value when an element is built.
            self.read[text] if self.is_immutable else self.parse(text)
        except ValueError:
            return False
        return True

    def complaint(self, text: str) -> str:
        """The message for a text that does not fit."""
        return f"expected {self.expected}, found {quoted(text)}"


def checked_number(text: str) -> str:
    """The text without surrounding space. Raises ValueError if it is not a number."""
    if compiled_pattern[_NUMBER].fullmatch(text := text.strip(SPACE)):
        return text
    raise ValueError(text)


def _parse_int(text: str) -> int:
    is_only_digits = text.isdigit() and text.isascii()
    if is_only_digits or compiled_pattern[_INTEGER].fullmatch(text.strip(SPACE)):
        return int(text)
    raise ValueError(text)


def _parse_float(text: str) -> float:
    if abs(value := float(checked_number(text))) == float("inf"):
        raise ValueError(text)
    return value


def _spell_int(value: float) -> str:
    # True and 1.0 share a cache entry with 1, so all three must be spelt alike.
    is_whole = isinstance(value, int) or value.is_integer()
    return str(int(value) if is_whole else value)


TEXT = ValueType("text", str, (str,), str.__str__)
TOKEN = ValueType("text", collapse, (str,), str.__str__)
INT = ValueType("an integer", _parse_int, (int, float), _spell_int)
FLOAT = ValueType("a number", _parse_float, (float,))


class _BoundedInt(ValueType[int]):
    def complaint(self, text: str) -> str:
        """Mention the bounds only if the text is an integer."""
        return super().complaint(text) if INT.fits(text) else INT.complaint(text)


def bounded(least: int | None, most: int | None) -> ValueType[int]:
    """An integer from `least` to `most`. None means that there is no bound on that side."""

    def parse(text: str) -> int:
        value = INT.parse(text)
        if (least is not None and value < least) or (most is not None and value > most):
            raise ValueError(text)
        return value

    if least is None or most is None:
        limit = f"of at least {least}" if most is None else f"of at most {most}"
    else:
        limit = f"from {least} to {most}"
    in_range = _BoundedInt(f"an integer {limit}", parse, INT.holds, _spell_int)
    in_range.bounds = least, most
    return in_range


def boolean(true: str, false: str) -> ValueType[bool]:
    """A `bool` spelt with these words, which are read in any letter case.

    Each argument may list several, as in "true yes". The first is the one that is written.
    """
    meanings = dict.fromkeys(true.lower().split(), True)
    meanings |= dict.fromkeys(false.lower().split(), False)
    true, false = true.split()[0], false.split()[0]

    def parse(text: str) -> bool:
        if (meaning := meanings.get(text.strip(SPACE).lower())) is None:
            raise ValueError(text)
        return meaning

    def spell(value: float) -> str:
        return true if value == 1 else false if value == 0 else str(value)

    return ValueType(f'"{true}" or "{false}"', parse, (bool, int, float), spell)


BOOL = boolean("true", "false")


def _words(text: str) -> str:
    return compiled_pattern[f"[{SPACE}]+"].sub(" ", text).strip(" ")


def one_of(*values: S) -> ValueType[S]:
    """An enumeration. Spaces, tabs and line ends around a value's words are ignored."""
    known: dict[str, S] = {_words(value): value for value in values}

    def parse(text: str) -> S:
        if (value := known.get(text if text in known else _words(text))) is None:
            raise ValueError(text)
        return value

    expected = alternatives([quoted(value) for value in values])
    enumeration = ValueType(expected, parse, (str,), str.__str__)
    enumeration.choices = values
    return enumeration


class Fixed(ValueType[T]):
    """The type of a #FIXED attribute. It allows one value: `text`, read as `declared`."""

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
    """A list whose items are separated by spaces, as in NMTOKENS and IDREFS."""

    def parse(text: str) -> list[T]:
        return [*map(item.parse, tokens(text))]

    listed: ValueType[list[Any]] = ValueType(
        f"a list, each item {item.expected}",
        tokens if item in (TEXT, TOKEN) else parse,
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
    """A union. Text is read as the first type that it fits."""
    options = first.options + second.options
    by_class = {option.holds[0]: option for option in options}

    def parse(text: str) -> T | U:
        try:
            return first.parse(text)
        except ValueError:
            return second.parse(text)

    def spell(value: object) -> str:
        fitting = (option for option in options if isinstance(value, option.holds))
        return (by_class.get(type(value)) or next(fitting)).spell(value)

    expected = f"{first.expected} or {second.expected}"
    return ValueType(expected, parse, first.holds + second.holds, spell, options)


def custom(cls: type[T]) -> ValueType[T]:
    """A user's class: `cls(text)` reads it and `str(value)` writes it.

    For an `Enum`, the text is a member's value.
    """
    construct: Any = cls
    members = {str(m.value): m for m in construct} if issubclass(cls, Enum) else {}

    def parse(text: str) -> T:
        try:
            value: T = members[text.strip(SPACE)] if members else construct(text)
        except Exception as error:  # whatever the class raises, the text does not fit
            raise ValueError(text) from error
        return value

    def spell(value: object) -> str:
        return str(value.value if isinstance(value, Enum) else value)

    return ValueType(f"a valid {cls.__name__}", parse, (cls,), spell)
