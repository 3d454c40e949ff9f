"""A binding's settings file: what a DTD cannot say. docs/settings.md gives the syntax."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..runtime.base.errors import XmlError, did_you_mean, quoted
from ..runtime.base.syntax import collapse, escape_attribute, is_name
from ..runtime.grammar.datetimes import Format
from ..runtime.grammar.references import Form, Reference, Role, VariableSyntax
from ..runtime.write.editable_prolog import external_id
from .toml import Table, read_toml
from .values import Value

FLAGS = ("ignore-element-case", "empty-is-absent", "strict-values")
_LISTS = ("keys", "repeatable-keys", "open-attributes", "always-write", "start-empty")
_TABLES = ("types", "spellings", "references", "built-in", "reserved", "variables")
_TOP_LEVEL = (*FLAGS, *_LISTS, "plain-text", "public-id", "code", *_TABLES, "names")
_TYPES = ("int", "float", "Decimal", "bool", "date", "datetime", "time", "str")
_TYPE_KEYS = (
    "type",
    "example",
    "format",
    "values",
    "min",
    "max",
    "wrap-hours",
    "if-empty",
)
_FORM_SETTINGS = (
    *("to", "groups", "pattern", "item"),
    *("expected", "implied", "nested", "check", "keep", "keep-in"),
)
_ATTRIBUTE_SETTINGS = (
    *("by", "cases", "ignore-case", "after"),
    *("separator", "trim", "except", "needed"),
)
_VARIABLE_SETTINGS = (
    *("name", "member", "all", "separator", "used-in"),
    *("loop", "each", "together", "across"),
)


@dataclass(frozen=True)
class Settings:
    file: Table
    ignore_element_case: bool
    empty_is_absent: bool
    strict_values: bool
    keys: tuple[str, ...]
    repeatable_keys: tuple[str, ...]
    open_attributes: tuple[str, ...]
    always_write: tuple[str, ...]
    start_empty: tuple[str, ...]
    plain_text: bool | tuple[str, ...] | None
    public_id: str
    code: Path | None
    types: Mapping[str, Value]
    spellings: Mapping[str, str]
    built_in: Mapping[str, tuple[str, ...]]
    references: Mapping[str, Reference]
    names: Mapping[str, str]


def read_settings(path: Path | None) -> Settings:
    file = read_toml(path).only(_TOP_LEVEL)
    types, names = file.table("types"), file.table("names")
    spellings, kinds = file.table("spellings"), file.table("built-in")
    built_in = {element: kinds.strings(element) for element in kinds.given}
    simple: dict[str, Any] = {name: file.get(name, False) for name in FLAGS}
    simple |= {name: file.strings(name) for name in _LISTS}
    if not isinstance(plain_text := file.given.get("plain-text"), bool | None):
        plain_text = file.strings("plain-text")
    try:
        external_id("", public_id := file.get("public-id", ""))
    except XmlError as error:
        raise file.error(error.message, "public-id") from None
    return Settings(
        file=file,
        **{name.replace("-", "_"): value for name, value in simple.items()},
        plain_text=plain_text,
        public_id=public_id,
        code=file.path_in("code") if "code" in file.given else None,
        types={key: _value_type(types.table(key, "type")) for key in types.given},
        spellings={old: _spelling(spellings, old) for old in spellings.given},
        built_in=built_in,
        references=_references(file, built_in),
        names={key: _name(names, key) for key in names.given},
    )


def _spelling(spellings: Table, old: str) -> str:
    if not is_name(old):
        message = f"{quoted(old)} is no XML name; an attribute goes by its name alone"
        raise spellings.error(message, old)
    return spellings.get(old, "")


def _name(names: Table, key: str) -> str:
    name = names.get(key, "")
    if not _is_identifier(name) or name.startswith("_"):
        message = f"{quoted(name)} cannot be a public Python name; choose another"
        raise names.error(message, key)
    return name


def _is_identifier(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def _value_type(table: Table) -> Value:
    """One entry of `[types]`."""
    given = table.only(_TYPE_KEYS).given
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
        is_class = "." in option and all(map(_is_identifier, option.split(".")))
        if option not in _TYPES and not is_class:
            hint = did_you_mean(option, _TYPES)
            hint = hint or f"; use {', '.join(_TYPES)} or package.module.Class"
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


def _regex(table: Table, name: str) -> re.Pattern[str]:
    try:
        return re.compile(table.get(name, ""))
    except (re.error, OverflowError) as error:
        message = f"`{name}` is not a regular expression: {error}"
        raise table.error(message, name) from None


def _references(
    file: Table, built_in: Mapping[str, Collection[str]]
) -> dict[str, Reference]:
    """Each attribute's reference, by its selector, such as `a@b`.

    An attribute that `[variables]` or `[reserved]` names gets an entry too.
    """
    syntax, roles = _variables(file) if "variables" in file.given else (None, {})
    listed, reserved = file.table("references"), file.table("reserved")
    references = {}
    for key in {**listed.given, **roles, **reserved.given}:
        role = roles.get(key, "value")
        if key in listed.given and role != "value":
            raise listed.error(f"{quoted(key)} is a {role}, so it is no reference", key)
        table = listed.table(key, "to").only([*_FORM_SETTINGS, *_ATTRIBUTE_SETTINGS])
        forms = _forms(table) if key in listed.given else []
        targets = {name for form in forms for group in form.groups for name in group}
        if table.get("after", "") and not table.get("separator", ""):
            raise table.error("`after` needs a `separator` to put between the two")
        references[key] = Reference(
            *forms,
            by=table.get("by", ""),
            ignore_case=table.get("ignore-case", False),
            after=table.get("after", ""),
            separator=table.get("separator", ""),
            trim=table.get("trim", True),
            unless=_regex(table, "except").pattern,
            needed=table.get("needed", False),
            reserved=_regex(reserved, key).pattern,
            built_in=built_in if targets & built_in.keys() else None,
            variables=syntax if key in roles else None,
            role=role,
        )
    return references


def _forms(table: Table) -> list[Form]:
    """The ways to read an attribute: one for each of its cases, or else just one."""
    to, by = table.given.get("to"), table.get("by", "")
    cases: list[object] = table.get("cases", [])
    if bool(by) != (isinstance(to, dict) or bool(cases)) or to == {}:
        raise table.error(
            "`to` must name the kinds referred to; with `by`, in a table by that value"
        )
    if not by:
        return [_form(table, ())]
    shared = {name: table.given[name] for name in _FORM_SETTINGS if name in table.given}
    if isinstance(to, dict):
        cases = [*({"when": case, "to": to[case]} for case in to), *cases]
        del shared["to"]
    forms, fold = [], str.casefold if table.get("ignore-case", False) else str
    seen: set[str] = set()
    for given in cases:
        case = replace(table, given=shared | table.typed(given, dict, "cases"))
        case.only(["when", *_FORM_SETTINGS])
        if not (when := case.strings("when")):
            raise table.error(f"each of `cases` needs `when`, with values of {by}")
        for value in when:
            if fold(value) in seen:
                raise table.error(f"{quoted(value)} is listed twice; keep one")
            seen.add(fold(value))
        forms.append(_form(case, when))
    return forms


def _form(table: Table, when: tuple[str, ...]) -> Form:
    groups = [
        replace(table, given={"groups": kinds}).strings("groups")
        for kinds in table.get("groups", list[object]())
    ]
    found, nested = _regex(table, "pattern").groups, table.get("nested", False)
    if groups and ("to" in table.given or len(groups) != found):
        raise table.error(
            f"`groups` takes the place of `to`, with kinds for each of the {found} in `pattern`"
        )
    pattern, item = table.get("pattern", ""), table.get("item", "")
    expected, keep = table.get("expected", ""), table.get("keep", "")
    if nested and not (found == 2 and when):
        raise table.error("`nested` needs `by`, and a `pattern` with two groups")
    if expected and not pattern:
        raise table.error("`expected` needs a `pattern` to describe")
    if not (groups or nested or (expected and not found)):
        groups = [table.strings("to")]
        if pattern and not found:
            raise table.error("`pattern` needs a group, in brackets, around the key")
    if not all(groups):
        raise table.error("`to` must name the kinds referred to")
    if item and _regex(table, "item").groups != 1:
        raise table.error("`item` needs one group, in brackets, around the key")
    if keep not in ("", "always", "last"):
        raise table.error('`keep` must be "always" or "last"')
    keep_in = table.table("keep-in")
    return Form(
        *groups,
        when=when,
        pattern=pattern,
        item=item,
        expected=expected,
        implied=table.get("implied", ""),
        nested=nested,
        checked=table.get("check", True),
        keep=keep,
        keep_in={key: _regex(keep_in, key).pattern for key in keep_in.given},
    )


def _variables(file: Table) -> tuple[VariableSyntax, dict[str, Role]]:
    table = file.table("variables").only(_VARIABLE_SETTINGS)
    needed = ["name", "member", "all", "separator", "used-in"]
    if table.given.keys() - needed:
        needed += ["loop", "each"]
    for name in needed:
        if not table.given.get(name):
            raise table.error(f"[variables] needs `{name}`")

    def marks(name: str) -> tuple[str, str]:
        before, found, after = table.get(name, "").partition("NAME")
        if not (before and found and after):
            raise table.error(f'`{name}` must put marks around NAME, as in "${{NAME}}"')
        return before, after

    roles: dict[str, Role] = dict.fromkeys(table.strings("used-in"), "value")
    roles |= {table.get("name", ""): "variable", table.get("member", ""): "member"}
    if table.get("loop", ""):
        roles[table.get("loop", "")] = "loop"
    syntax = VariableSyntax(
        table.get("name", "").partition("@")[0],
        marks("all"),
        table.get("separator", ""),
        marks("each") if table.get("loop", "") else None,
        table.get("together", ""),
        table.get("across", ""),
    )
    return syntax, roles
