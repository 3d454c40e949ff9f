"""Reading and checking one entry of `[types]` in a settings file."""

from __future__ import annotations

import keyword

from ..runtime.base.errors import did_you_mean, quoted
from ..runtime.base.syntax import collapse, escape_attribute
from ..runtime.grammar.datetimes import Format
from .toml import Table
from .values import Value

BUILT_IN_TYPES = ("int", "float", "Decimal", "bool", "date", "datetime", "time", "str")
_KEYS = ("type", "example", "format", "values", "min", "max", "wrap-hours", "if-empty")


def is_identifier(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def read_type(table: Table) -> Value:
    given = table.only(_KEYS).given
    if "type" not in given and "values" not in given:
        raise table.error(f"{quoted(table.key)} needs a `type`")
    options = _options(table)
    literals = _literals(table, options) if "values" in given else ()
    formats = tuple(_format(table, text, options) for text in table.strings("format"))
    bounds = _bounds(table, options)
    wrap_hours = table.get("wrap-hours", False)
    if wrap_hours and ("time" not in options or "time" in dict(formats)):
        raise table.error("`wrap-hours` is for the type time, with no `format`")
    examples = [
        *([table.get("example", "")] if "example" in given else []),
        *literals,
        *(Format(text).example for _, text in formats),
        *(str(bound) for bound in bounds or () if bound is not None),
    ]
    example, if_empty = next(iter(examples), None), table.get("if-empty", "")
    return Value(options, example, literals, formats, bounds, wrap_hours, if_empty)


def _options(table: Table) -> tuple[str, ...]:
    options = dict.fromkeys(map(str.strip, table.get("type", "str").split("|")))
    for option in options:
        is_class = "." in option and all(map(is_identifier, option.split(".")))
        if option not in BUILT_IN_TYPES and not is_class:
            hint = did_you_mean(option, BUILT_IN_TYPES)
            hint = hint or f"; use {', '.join(BUILT_IN_TYPES)} or package.module.Class"
            raise table.error(f"unknown type {quoted(option)}{hint}")
    # Any text fits str, and any integer fits float: the wider type must be tried later.
    rank = {"float": 1, "Decimal": 1, "str": 2}
    return tuple(sorted(options, key=lambda option: rank.get(option, 0)))


def _literals(table: Table, options: tuple[str, ...]) -> tuple[str, ...]:
    literals = table.strings("values")
    if options != ("str",):
        raise table.error("`values` are texts; remove `type`")
    if not literals or len(set(map(collapse, literals))) < len(literals):
        raise table.error("`values` must list at least one text, each once")
    try:
        escape_attribute("".join(literals))
    except ValueError as error:
        raise table.error(f"`values`: {error}") from None
    return literals


def _format(table: Table, text: str, options: tuple[str, ...]) -> tuple[str, str]:
    try:
        option = Format(text.strip()).cls.__name__
        escape_attribute(text)
    except ValueError as error:
        raise table.error(f"the format {quoted(text)}: {error}") from None
    if option not in options:
        message = f"the format {quoted(text)} gives a {option}; put that in `type`"
        raise table.error(message)
    return option, text.strip()


def _bounds(
    table: Table, options: tuple[str, ...]
) -> tuple[int | None, int | None] | None:
    bounds = table.given.get("min"), table.given.get("max")
    if not (given := [bound for bound in bounds if bound is not None]):
        return None
    if "int" not in options or any(type(bound) is not int for bound in given):
        raise table.error("`min` and `max` must be integers, for the type int")
    if given != sorted(given):
        raise table.error("`min` is greater than `max`")
    return bounds
