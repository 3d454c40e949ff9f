"""Reading the settings' `[references]`, `[built-in]`, `[reserved]` and `[variables]`."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from ..runtime.base.errors import quoted
from ..runtime.grammar.references import Form, Reference, Role, VariableSyntax
from .toml import TomlFile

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


class _Table:
    """A table of the settings. Its errors point at the line that has `key`."""

    def __init__(
        self, file: TomlFile, key: str, value: object, allowed: Collection[str]
    ) -> None:
        self.file, self.key = file, key
        self.given = file.table(value, key, allowed)

    def fail(self, message: str) -> Exception:
        return self.file.error(message, self.key)

    def get(self, name: str, default: Any = "") -> Any:
        if not isinstance(value := self.given.get(name, default), type(default)):
            self.file.typed(value, type(default), name)
        return value

    def strings(self, name: str) -> tuple[str, ...]:
        return self.file.strings(self.given.get(name, []), self.key)

    def groups_in(self, name: str) -> int:
        """Check a regular expression, and count its groups."""
        try:
            return re.compile(self.get(name)).groups
        except (re.error, OverflowError) as error:
            raise self.fail(f"`{name}` is not a regular expression: {error}") from None


def read_references(
    file: TomlFile, top: Mapping[str, Any], built_in: Mapping[str, Collection[str]]
) -> dict[str, Reference]:
    """Each attribute's reference, by its selector, such as `a@b`.

    An attribute that `[variables]` or `[reserved]` names gets an entry too.
    """
    syntax, roles = (
        _variables(file, top["variables"]) if "variables" in top else (None, {})
    )
    listed = file.table(top.get("references", {}), "references")
    reserved = file.table(top.get("reserved", {}), "reserved")
    references = {}
    for key in {**listed, **roles, **reserved}:
        role = roles.get(key)
        if key not in listed:
            references[key] = Reference(
                variables=syntax if role else None, role=role or "value"
            )
            continue
        if role not in (None, "value"):
            raise file.error(f"{quoted(key)} is a {role}, so it is no reference", key)
        value = listed[key] if isinstance(listed[key], dict) else {"to": listed[key]}
        table = _Table(file, key, value, (*_FORM_SETTINGS, *_ATTRIBUTE_SETTINGS))
        table.groups_in("except")
        forms = _forms(table)
        targets = {name for form in forms for group in form.groups for name in group}
        references[key] = Reference(
            *forms,
            by=table.get("by"),
            ignore_case=table.get("ignore-case", False),
            after=table.get("after"),
            separator=table.get("separator"),
            trim=table.get("trim", True),
            unless=table.get("except"),
            needed=table.get("needed", False),
            built_in=built_in if targets & built_in.keys() else None,
            variables=syntax if role else None,
        )
        if table.get("after") and not table.get("separator"):
            raise table.fail("`after` needs a `separator` to put between the two")
    for key, pattern in reserved.items():
        _Table(file, key, reserved, ()).groups_in(key)
        references[key].reserved = pattern
    return references


def _forms(table: _Table) -> list[Form]:
    """The ways to read an attribute: one for each of its cases, or else just one."""
    to, by, cases = table.given.get("to"), table.get("by"), table.get("cases", [])
    if bool(by) != (isinstance(to, dict) or bool(cases)) or to == {}:
        raise table.fail(
            "`to` must name the kinds referred to; with `by`, in a table by that value"
        )
    if not by:
        return [_form(table, ())]
    shared = {name: table.given[name] for name in _FORM_SETTINGS if name in table.given}
    if isinstance(to, dict):
        cases = [
            *({"when": case, "to": targets} for case, targets in to.items()),
            *cases,
        ]
        del shared["to"]
    forms, fold = [], str.casefold if table.get("ignore-case", False) else str
    seen: set[str] = set()
    for given in cases:
        given = shared | dict(table.file.table(given, "cases"))
        case = _Table(table.file, table.key, given, ("when", *_FORM_SETTINGS))
        if not (when := case.strings("when")):
            raise table.fail(f"each of `cases` needs `when`, with values of {by}")
        for value in when:
            if fold(value) in seen:
                raise table.fail(f"{quoted(value)} is listed twice; keep one")
            seen.add(fold(value))
        forms.append(_form(case, when))
    return forms


def _form(table: _Table, when: tuple[str, ...]) -> Form:
    groups = [
        table.file.strings(targets, table.key) for targets in table.get("groups", [])
    ]
    found, nested = table.groups_in("pattern"), table.get("nested", False)
    if groups and ("to" in table.given or len(groups) != found):
        raise table.fail(
            f"`groups` takes the place of `to`, with kinds for each of the {found} in `pattern`"
        )
    if nested and not (found == 2 and when):
        raise table.fail("`nested` needs `by`, and a `pattern` with two groups")
    if table.get("expected") and not table.get("pattern"):
        raise table.fail("`expected` needs a `pattern` to describe")
    if not (groups or nested or (table.get("expected") and not found)):
        groups = [table.strings("to")]
        if table.get("pattern") and not found:
            raise table.fail("`pattern` needs a group, in brackets, around the key")
    if not all(groups):
        raise table.fail("`to` must name the kinds referred to")
    if table.get("item") and table.groups_in("item") != 1:
        raise table.fail("`item` needs one group, in brackets, around the key")
    if table.get("keep") not in ("", "always", "last"):
        raise table.fail('`keep` must be "always" or "last"')
    for selector in (keep_in := table.get("keep-in", {})):
        _Table(table.file, table.key, keep_in, ()).groups_in(selector)
    return Form(
        *groups,
        when=when,
        pattern=table.get("pattern"),
        item=table.get("item"),
        expected=table.get("expected"),
        implied=table.get("implied"),
        nested=nested,
        checked=table.get("check", True),
        keep=table.get("keep"),
        keep_in=keep_in,
    )


def _variables(file: TomlFile, value: object) -> tuple[VariableSyntax, dict[str, Role]]:
    table = _Table(file, "variables", value, _VARIABLE_SETTINGS)
    needed = ["name", "member", "all", "separator", "used-in"]
    if table.given.keys() - needed:
        needed += ["loop", "each"]
    for name in needed:
        if not table.given.get(name):
            raise table.fail(f"[variables] needs `{name}`")

    def marks(name: str) -> tuple[str, str]:
        before, found, after = table.get(name).partition("NAME")
        if not (before and found and after):
            raise table.fail(f'`{name}` must put marks around NAME, as in "${{NAME}}"')
        return before, after

    roles: dict[str, Role] = dict.fromkeys(table.strings("used-in"), "value")
    roles |= {table.get("name"): "variable", table.get("member"): "member"}
    if table.get("loop"):
        roles[table.get("loop")] = "loop"
    syntax = VariableSyntax(
        table.get("name").partition("@")[0],
        marks("all"),
        table.get("separator"),
        marks("each") if table.get("loop") else None,
        table.get("together"),
        table.get("across"),
    )
    return syntax, roles
