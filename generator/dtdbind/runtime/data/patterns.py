"""Regular expressions for the JSON Schema: the strings that `from_dict` reads as each class.

They keep to the syntax that Python, JavaScript, Go and Rust share. A property test
holds them to the parsers in `grammar/`.
"""

from __future__ import annotations

from datetime import date, datetime, time
from decimal import Decimal

_NOT_IN_XML = r"\x00-\x08\x0b\x0c\x0e-\x1f" + "\ufffe"
_SPACE = r"[ \t\r\n]*"

_YEAR = "(000[1-9]|00[1-9][0-9]|0[1-9][0-9]{2}|[1-9][0-9]{3})"
_LEAP_YEAR = (
    "([0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)"
)
_DAY_OF_YEAR = (
    "((0[1-9]|1[0-2])~(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])~(29|30)|(0[13578]|1[02])~31"
    "|W(0[1-9]|[1-4][0-9]|5[0-3])~[1-7])"
)
# ISO 8601 has either a hyphen at each ~, or none.
_DAY = "|".join(
    f"{_YEAR}~{_DAY_OF_YEAR}|{_LEAP_YEAR}~02~29".replace("~", mark)
    for mark in ("-", "")
)
_HOUR, _SIXTY = "([01][0-9]|2[0-3])", "[0-5][0-9]"
_AFTER_HOUR = f":{_SIXTY}(:{_SIXTY}([.,][0-9]+)?)?"
_ZONE = f"( ?([Zz]|[+-]{_HOUR}((:{_SIXTY}){{0,2}}|({_SIXTY}){{1,2}})))?"
_TIME_IN_TIMESTAMP = f"{_HOUR}({_AFTER_HOUR}|{_AFTER_HOUR.replace(':', '')})?"
_NUMBER = r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,9})?"

PATTERNS: dict[type, str] = {
    str: f"^[^{_NOT_IN_XML}]*$",
    Decimal: f"^{_SPACE}{_NUMBER}{_SPACE}$",
    date: f"^{_SPACE}({_DAY}){_SPACE}$",
    time: f"^{_SPACE}({_HOUR}|[0-9]){_AFTER_HOUR}{_ZONE}{_SPACE}$",
    datetime: f"^{_SPACE}({_DAY.replace('W', '[Ww]')})[Tt ]{_TIME_IN_TIMESTAMP}{_ZONE}{_SPACE}$",
}

TOKEN = f"^[^ {_NOT_IN_XML}]+$"
"""A string in a list, which XML holds with spaces between the items."""

NAME = r"^[^\x00-\x39;-@\[-\^`{-\x7f][^\x00-,/;-@\[-\^`{-\x7f]*$"
"""An XML name. It lets every character past ASCII through."""
