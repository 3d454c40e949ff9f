"""The Python type of an attribute or a text."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

from ..runtime.grammar import datetimes, decimals, values
from ..runtime.grammar.datetime_formats import formatted
from ..runtime.grammar.declarations import Attribute
from ..runtime.grammar.values import ValueType
from .type_settings import TypeSetting

MODULE_BY_OPTION = {
    "date": datetimes,
    "datetime": datetimes,
    "time": datetimes,
    "Decimal": decimals,
}
"""Where the runtime has each built-in type that is not in its module `values`."""

_BOOLEAN_WORDS = (
    ("true", "false"),
    ("yes", "no"),
    ("on", "off"),
    ("1", "0"),
    ("y", "n"),
)


@dataclass(frozen=True)
class Value:
    """A value's type: the union of the types named in `options`, or else one of `literals`.

    With `is_list`, it is a list of such items. `words` are those for true and those for
    false. `collapses` says that white space is normalised, as it is for any attribute but
    CDATA. The rest is as in `TypeSetting`.
    """

    options: tuple[str, ...] = ("str",)
    literals: tuple[str, ...] = ()
    words: tuple[str, str] = _BOOLEAN_WORDS[0]
    collapses: bool = False
    is_list: bool = False
    example: str | None = None
    formats: tuple[tuple[str, str], ...] = ()
    bounds: tuple[int | None, int | None] | None = None
    wrap_hours: bool = False
    if_empty: str = ""

    @property
    def is_text(self) -> bool:
        return self.options == ("str",) and not (
            self.literals or self.is_list or self.if_empty
        )

    @property
    def user_classes(self) -> list[str]:
        return [option for option in self.options if "." in option]

    @property
    def is_immutable(self) -> bool:
        return not (self.is_list or self.user_classes)

    @property
    def is_simple(self) -> bool:
        """Whether it is `str`, `int` or `bool`, so that a value can be a literal in source."""
        options = set(self.options) - {"str"}
        return not self.is_list and options in ({"int"}, {"bool"}, set())

    def formats_of(self, option: str) -> list[str]:
        return [text for spelt, text in self.formats if spelt == option]

    def constant(self, option: str) -> str:
        """The name of the runtime's constant for a built-in type, such as `INT`."""
        if option == "time" and self.wrap_hours:
            return "WRAPPING_TIME"
        return (
            ("TOKEN" if self.collapses else "TEXT")
            if option == "str"
            else option.upper()
        )


@cache
def runtime_type(value: Value) -> ValueType[Any]:
    """The runtime's object for a type. A user's class is not imported, and counts as text."""

    def single(option: str) -> ValueType[Any]:
        if option == "bool":
            return values.boolean(*value.words)
        if option == "int" and value.bounds:
            return values.bounded(*value.bounds)
        option = "str" if "." in option else option
        found: ValueType[Any] = getattr(
            MODULE_BY_OPTION.get(option, values), value.constant(option)
        )
        formats = value.formats_of(option)
        return formatted(found, *formats) if formats else found

    item: ValueType[Any] = reduce(values.either, map(single, value.options))
    if value.literals:
        item = values.one_of(*value.literals)
    whole = values.list_of(item) if value.is_list else item
    return values.if_empty(whole, value.if_empty) if value.if_empty else whole


def _boolean_words(
    allowed: tuple[str, ...], options: tuple[str, ...]
) -> tuple[str, str]:
    """An enumeration's words for true, and those for false. A whole pair comes first."""
    spelt = {word.lower(): word for word in allowed}
    pairs = [pair for pair in _BOOLEAN_WORDS if spelt.keys() & pair]
    pairs.sort(key=lambda pair: not spelt.keys() >= {*pair})
    if {"int", "float", "Decimal"} & {*options}:  # there, 1 and 0 may be numbers
        pairs = [pair for pair in pairs[:1] if spelt.keys() >= {*pair}]
    if "bool" not in options or not pairs:
        return _BOOLEAN_WORDS[0]
    true, false = (
        " ".join(spelt[word] for word in words if word in spelt) or words[0]
        for words in zip(*pairs, strict=True)
    )
    return true, false


def value_of(attribute: Attribute, setting: TypeSetting | None) -> Value:
    """The type of an attribute: the one that a setting gives, or else the DTD's."""
    collapses = attribute.type != "CDATA"
    if setting is None:
        if sorted(attribute.values) == ["false", "true"]:
            return Value(("bool",))
        return Value(
            literals=attribute.values, collapses=collapses, is_list=attribute.is_list
        )
    return Value(
        **setting._asdict(),
        words=_boolean_words(attribute.values, setting.options),
        collapses=collapses and "str" in setting.options,
        is_list=attribute.is_list,
    )
