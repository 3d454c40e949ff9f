"""The Python type of an attribute or a text."""

from __future__ import annotations

from functools import cache, reduce
from typing import Any, NamedTuple

from ..runtime import exports
from ..runtime.grammar.declarations import Attribute
from ..runtime.grammar.values import ValueType

_BOOLEAN_WORDS = (
    ("true", "false"),
    ("yes", "no"),
    ("on", "off"),
    ("1", "0"),
    ("y", "n"),
)


class Value(NamedTuple):
    """A value's type: the union of the types named in `options`, with `str` last.

    A user's class has its dotted name there. `literals` narrow `str`, `bounds` narrow
    `int`, and each of `formats` is paired with the type that it is for. `example` is a
    text that fits, and `if_empty` one that is read in place of an empty value.

    The DTD gives the rest. `words` are those for true and those for false. `collapses`
    says that white space is normalised, as it is for any attribute but CDATA. With
    `is_list`, the value is a list of such items.
    """

    options: tuple[str, ...] = ("str",)
    example: str | None = None
    literals: tuple[str, ...] = ()
    formats: tuple[tuple[str, str], ...] = ()
    bounds: tuple[int | None, int | None] | None = None
    wrap_hours: bool = False
    if_empty: str = ""
    words: tuple[str, str] = _BOOLEAN_WORDS[0]
    collapses: bool = False
    is_list: bool = False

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


class Call(NamedTuple):
    """A call of one of the runtime's functions or, with no arguments, one of its constants."""

    name: str
    arguments: tuple[Any, ...] = ()


def _option_call(value: Value, option: str) -> Call:
    if option in value.user_classes:
        return Call("custom", (option,))
    if option == "str":
        return Call("TOKEN" if value.collapses else "TEXT")
    if option == "bool" and value.words != _BOOLEAN_WORDS[0]:
        return Call("boolean", value.words)
    if option == "int" and value.bounds:
        return Call("bounded", value.bounds)
    if option == "time" and value.wrap_hours:
        return Call("WRAPPING_TIME")
    constant = Call(option.upper())
    formats = [text for spelt, text in value.formats if spelt == option]
    return Call("formatted", (constant, *formats)) if formats else constant


@cache
def call_for(value: Value) -> Call:
    """How the runtime's object for a type is made, both here and in generated code."""
    options = [_option_call(value, option) for option in value.options]
    call = reduce(lambda first, second: Call("either", (first, second)), options)
    if value.literals:
        call = Call("one_of", value.literals)
    if value.is_list:
        call = Call("list_of", (call,))
    return Call("if_empty", (call, value.if_empty)) if value.if_empty else call


@cache
def runtime_type(value: Value) -> ValueType[Any]:
    """The runtime's object for a type. A user's class is not imported, and counts as text."""

    def result(call: Call) -> Any:
        if call.name == "custom":
            return exports.TEXT
        found = getattr(exports, call.name)
        arguments = [result(a) if isinstance(a, Call) else a for a in call.arguments]
        return found(*arguments) if arguments else found

    made: ValueType[Any] = result(call_for(value))
    return made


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


@cache
def value_of(attribute: Attribute, setting: Value | None) -> Value:
    """The type of an attribute: the one that a setting gives, or else the DTD's."""
    collapses = attribute.type != "CDATA"
    if setting is None:
        if sorted(attribute.values) == ["false", "true"]:
            return Value(("bool",))
        return Value(
            literals=attribute.values, collapses=collapses, is_list=attribute.is_list
        )
    return setting._replace(
        words=_boolean_words(attribute.values, setting.options),
        collapses=collapses and "str" in setting.options,
        is_list=attribute.is_list,
    )
