"""Reading and checking one entry of `[types]` in a settings file."""

from __future__ import annotations

import keyword
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..runtime.base.errors import did_you_mean, quoted
from ..runtime.base.syntax import collapse, escape_attribute
from ..runtime.grammar.datetime_formats import Format
from .toml import TomlFile

BUILT_IN_TYPES = ("int", "float", "Decimal", "bool", "date", "datetime", "time", "str")


class TypeSetting(NamedTuple):
    """`options` names the types of a union, `str` last; a class has its dotted name.

    `bounds` narrow `int`, `literals` narrow `str`, and each of `formats` is
    paired with the type that it is for. `example` is a text that fits, and
    `if_empty` one that is read in place of an empty value.
    """

    options: tuple[str, ...]
    example: str | None = None
    literals: tuple[str, ...] = ()
    formats: tuple[tuple[str, str], ...] = ()
    bounds: tuple[int | None, int | None] | None = None
    wrap_hours: bool = False
    if_empty: str = ""


def is_identifier(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def read_type(file: TomlFile, key: str, value: object) -> TypeSetting:
    table = file.table(
        value if isinstance(value, dict) else {"type": value},
        key,
        ("type", "example", "format", "values", "min", "max", "wrap-hours", "if-empty"),
    )
    if "type" not in table and "values" not in table:
        raise file.error(f"{quoted(key)} needs a `type`", key)
    options = _options(file, key, table.get("type", "str"))
    literals = _literals(file, key, table, options)
    formats = _formats(file, key, table, options)
    bounds = _bounds(file, key, table, options)
    wrap_hours = file.typed(table.get("wrap-hours", False), bool, key)
    if wrap_hours and ("time" not in options or "time" in dict(formats)):
        raise file.error("`wrap-hours` is for the type time, with no `format`", key)
    examples = [
        *([file.typed(table["example"], str, key)] if "example" in table else []),
        *literals,
        *(Format(text).example for _, text in formats),
        *(str(bound) for bound in bounds or () if bound is not None),
    ]
    if_empty = file.typed(table.get("if-empty", ""), str, key)
    example = next(iter(examples), None)
    return TypeSetting(
        options, example, literals, formats, bounds, wrap_hours, if_empty
    )


def _options(file: TomlFile, key: str, value: object) -> tuple[str, ...]:
    options = dict.fromkeys(
        part.strip() for part in file.typed(value, str, key).split("|")
    )
    for option in options:
        is_class = "." in option and all(map(is_identifier, option.split(".")))
        if option not in BUILT_IN_TYPES and not is_class:
            hint = did_you_mean(option, BUILT_IN_TYPES)
            hint = hint or f"; use {', '.join(BUILT_IN_TYPES)} or package.module.Class"
            raise file.error(f"unknown type {quoted(option)}{hint}", key)
    # Any text fits str, and any integer fits float: the wider type must be tried later.
    rank = {"float": 1, "Decimal": 1, "str": 2}
    return tuple(sorted(options, key=lambda option: rank.get(option, 0)))


def _literals(
    file: TomlFile, key: str, table: Mapping[str, Any], options: tuple[str, ...]
) -> tuple[str, ...]:
    if "values" not in table:
        return ()
    literals = file.strings(table["values"], key)
    if options != ("str",):
        raise file.error("`values` are texts; remove `type`", key)
    if not literals or len(set(map(collapse, literals))) < len(literals):
        raise file.error("`values` must list at least one text, each once", key)
    try:
        escape_attribute("".join(literals))
    except ValueError as error:
        raise file.error(f"`values`: {error}", key) from None
    return literals


def _formats(
    file: TomlFile, key: str, table: Mapping[str, Any], options: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    formats = []
    for text in file.strings(table.get("format", []), key):
        try:
            parsed = Format(text.strip())
            escape_attribute(text)
        except ValueError as error:
            raise file.error(f"the format {quoted(text)}: {error}", key) from None
        if (option := parsed.cls.__name__) not in options:
            message = f"the format {quoted(text)} gives a {option}; put that in `type`"
            raise file.error(message, key)
        formats.append((option, text.strip()))
    return tuple(formats)


def _bounds(
    file: TomlFile, key: str, table: Mapping[str, Any], options: tuple[str, ...]
) -> tuple[int | None, int | None] | None:
    bounds = table.get("min"), table.get("max")
    if not (given := [bound for bound in bounds if bound is not None]):
        return None
    if "int" not in options or any(type(bound) is not int for bound in given):
        raise file.error("`min` and `max` must be integers, for the type int", key)
    if given != sorted(given):
        raise file.error("`min` is greater than `max`", key)
    return bounds
