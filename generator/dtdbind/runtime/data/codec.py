"""Converting the value of an attribute or a text to JSON, and back."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import Any

from ..base.errors import XmlError, alternatives, did_you_mean, quoted
from ..grammar.datetimes import DATE, DATETIME, TIME
from ..grammar.values import Fixed, ValueType
from ..model.element_info import BaseElement

_ISO: dict[type, ValueType[object]] = {date: DATE, datetime: DATETIME, time: TIME}
_EXPECTED: dict[type, str] = {
    str: "a string",
    bool: "true or false",
    Decimal: 'a number in a string, like "1.5"',
}


def shown(data: object) -> str:
    """Describe a piece of data for an error message."""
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


def wrong_type(element: BaseElement, field: str, error: Exception) -> XmlError:
    """The error for a field whose value `Codec.dump` has refused."""
    return XmlError(f"<{element.xml_name}> {field}: {error}; assign .{field}")


class Codec:
    """Converts the values of one type. `dump` and `load` raise ValueError for any other.

    Numbers, truth values and strings stay as they are. Dates, decimals and the
    user's classes become strings. In a union, a string is read as the first class
    that it fits. A value that would then be misread is wrapped in an object that
    names its class: in `date | str`, the string is `{"str": "2024-03-09"}`.
    """

    def __init__(self, value_type: ValueType[object]) -> None:
        if isinstance(value_type, Fixed):
            # A value other than the fixed one is invalid, but is converted alike.
            value_type = value_type.declared
        self.is_list = value_type.item is not value_type
        # The members of the union, by class. Dates are ISO 8601, whatever XML has.
        self.options = {
            option.holds[0]: _ISO.get(option.holds[0], option)
            for option in value_type.item.options
        }
        self.string_classes = [c for c in self.options if c not in (int, float, bool)]
        # For the classes that need no check: a quicker `dump`, or None to keep the value.
        self.shortcuts: dict[type, Callable[[Any], object] | None] = {}
        if not self.is_list:
            self.shortcuts = {cls: None for cls in (int, bool) if cls in self.options}
            for cls in self.string_classes[:1]:
                spell = (
                    vars(cls)["isoformat"] if cls in _ISO else self.options[cls].spell
                )
                self.shortcuts[cls] = None if cls is str else spell
        self._is_text = [*self.options] == [str]

    def allowed_strings(self, cls: type) -> list[str]:
        """The values of an enumeration. For any other class the list is empty."""
        option = self.options[cls]
        if issubclass(cls, Enum):
            return [option.spell(member) for member in cls]
        return [*option.choices]

    def dump(self, value: object) -> object:
        if not self.is_list:
            return self._dump_item(value)
        if not isinstance(value, (list, tuple)):
            raise ValueError(f"expected a list, found {shown(value)}")
        if self._is_text and {*map(type, value)} == {str}:  # IDREFS can be very long
            return [*value]
        return [self._dump_item(item) for item in value]

    def _dump_item(self, value: Any) -> object:
        fitting = (cls for cls in self.options if isinstance(value, cls))
        cls = type(value) if type(value) in self.options else next(fitting, None)
        if cls is None and isinstance(value, int) and float in self.options:
            cls = float
        if cls is None or (cls is float and not math.isfinite(value)):
            raise self._mismatch(value)
        if cls not in self.string_classes:
            return cls(value)
        text = self.options[cls].spell(value)
        earlier = self.string_classes[: self.string_classes.index(cls)]
        is_misread = any(self.options[other].fits(text) for other in earlier)
        return {cls.__name__: text} if is_misread else text

    def load(self, data: object) -> object:
        """One value. For a list type, call it on each item."""
        if isinstance(data, str):
            return self._parse(data, self.string_classes)
        if type(data) is int or type(data) is float:
            return self._load_number(data)
        if type(data) in self.options:
            return data
        if (
            isinstance(data, Mapping)
            and len(data) == 1
            and len(self.string_classes) > 1
        ):
            ((name, text),) = data.items()
            if isinstance(text, str):
                named = [cls for cls in self.string_classes if cls.__name__ == name]
                return self._parse(text, named)
        raise self._mismatch(data)

    def _load_number(self, number: float) -> float:
        """JSON has one type of number, so 1 serves for a float and 1.0 for an integer."""
        is_integer = type(number) is int or (
            float not in self.options and number.is_integer()
        )
        if is_integer and int in self.options:
            least, most = self.options[int].bounds
            if (least is None or number >= least) and (most is None or number <= most):
                return int(number)
        if float in self.options:
            with suppress(OverflowError):
                if math.isfinite(number):
                    return float(number)
        raise self._mismatch(number)

    def _parse(self, text: str, classes: list[type]) -> object:
        for cls in classes:
            option = self.options[cls]
            if cls is str:
                if not option.choices or text in option.choices:
                    return str.__str__(text)  # an exact `str`, never a subclass
                continue
            with suppress(ValueError):
                value = option.parse(text)
                # Space around an enumerated value is allowed in XML, but not here.
                if not isinstance(value, Enum) or option.spell(value) == text:
                    return value
        raise self._mismatch(text)

    def _mismatch(self, found: object) -> ValueError:
        expected = [
            option.expected if option.choices else _EXPECTED.get(cls, option.expected)
            for cls, option in self.options.items()
        ]
        choices = [text for cls in self.options for text in self.allowed_strings(cls)]
        advice = did_you_mean(found, choices) if isinstance(found, str) else ""
        return ValueError(
            f"expected {alternatives(expected)}, found {shown(found)}{advice}"
        )


codec_of = cache(Codec)
