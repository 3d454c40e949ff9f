"""The value of an attribute or a text, as JSON has it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Any

from ..base.errors import alternatives, did_you_mean, quoted
from ..grammar.datetimes import DATE, DATETIME, TIME
from ..grammar.values import ValueType

_ISO: dict[type, ValueType[Any]] = {date: DATE, datetime: DATETIME, time: TIME}
_EXPECTED: dict[type, str] = {
    str: "a string",
    bool: "true or false",
    Decimal: 'a number in a string, like "1.5"',
}


def shown(data: object) -> str:
    """What was found, for a message."""
    if isinstance(data, str):
        return quoted(data)
    if data is None or isinstance(data, bool):
        return {None: "null", True: "true", False: "false"}[data]
    if isinstance(data, int | float):
        is_long = isinstance(data, int) and data.bit_length() > 200
        return "a very long integer" if is_long else repr(data)
    if isinstance(data, Mapping):
        return "an object"
    return "a list" if isinstance(data, list) else f"a Python {type(data).__name__}"


class Codec:
    """Numbers, truth values and strings stay as they are, and the rest become strings.

    A string is read as the first of the `spelt` classes that it fits. Where that
    would be the wrong one, it goes in an object, under the right one's name.
    `dump` and `load` raise ValueError for what is not of the type.
    """

    def __init__(self, value_type: ValueType[Any]) -> None:
        self.is_list = value_type.item is not value_type
        self.options = {
            option.holds[0]: _ISO.get(option.holds[0], option)
            for option in value_type.item.options
        }
        self.spelt: list[Any] = [
            cls for cls in self.options if cls not in (int, float, bool)
        ]
        self._is_text = [*self.options] == [str]
        self.shortcuts: dict[type, Callable[[Any], object] | None] = {}
        """For the classes that need no thought: what `dump` does, or None for nothing."""
        if not self.is_list:
            self.shortcuts = {cls: None for cls in (int, bool) if cls in self.options}
            for cls in self.spelt[:1]:
                spell = cls.isoformat if cls in _ISO else self.options[cls].spell
                self.shortcuts[cls] = None if cls is str else spell

    def complaint(self, found: object) -> str:
        expected = alternatives(
            [
                (
                    option.expected
                    if option.choices
                    else _EXPECTED.get(cls, option.expected)
                )
                for cls, option in self.options.items()
            ]
        )
        choices = [each for option in self.options.values() for each in option.choices]
        advice = did_you_mean(found, choices) if isinstance(found, str) else ""
        return f"expected {expected}, found {shown(found)}{advice}"

    def dump(self, value: Any) -> object:
        if not self.is_list:
            return self._dump_item(value)
        if not isinstance(value, (list, tuple)):
            raise ValueError(f"expected a list, found {shown(value)}")
        if self._is_text and {*map(type, value)} == {str}:  # as IDREFS are, in numbers
            return [*value]
        return [self._dump_item(item) for item in value]

    def _dump_item(self, value: Any) -> object:
        fitting = (cls for cls in self.options if isinstance(value, cls))
        cls = type(value) if type(value) in self.options else next(fitting, None)
        if cls is None and isinstance(value, int) and float in self.options:
            cls = float
        if cls is None or (cls is float and not math.isfinite(value)):
            raise ValueError(self.complaint(value))
        if cls not in self.spelt:
            return cls(value)
        text = self.options[cls].spell(value)
        rivals = self.spelt[: self.spelt.index(cls)]
        is_taken = any(self.options[rival].fits(text) for rival in rivals)
        return {cls.__name__: text} if is_taken else text

    def load(self, data: Any) -> Any:
        """A value or, of a list, one item."""
        cls = type(data)
        if isinstance(data, str):
            return self._parse(data, self.spelt)
        if cls is int and int in self.options:
            least, most = self.options[int].bounds
            if (least is None or data >= least) and (most is None or data <= most):
                return data
        if cls in (int, float) and float in self.options:  # JSON may spell 1.0 as 1
            with suppress(OverflowError):
                if math.isfinite(data):
                    return float(data)
        if cls in self.options and cls not in (int, float):
            return data
        if isinstance(data, Mapping) and len(data) == 1 and len(self.spelt) > 1:
            ((name, text),) = data.items()
            if isinstance(text, str):
                return self._parse(text, [c for c in self.spelt if c.__name__ == name])
        raise ValueError(self.complaint(data))

    def _parse(self, text: str, classes: list[type]) -> Any:
        for cls in classes:
            option = self.options[cls]
            if cls is not str:
                with suppress(ValueError):
                    return option.parse(text)
            elif not option.choices or text in option.choices:
                return str.__str__(text)
        raise ValueError(self.complaint(text))


codec_of = cache(Codec)
