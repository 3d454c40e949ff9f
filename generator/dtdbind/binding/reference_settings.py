"""Reading the settings' `[references]`, `[built-in]`, `[reserved]` and `[variables]`."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from ..runtime.base.errors import quoted
from ..runtime.grammar.references import Form, Reference, Role, VariableSyntax
from .toml import Table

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


def _groups_in(table: Table, name: str) -> int:
    """Check a regular expression, and count its groups."""
    try:
        return re.compile(table.get(name, "")).groups
    except (re.error, OverflowError) as error:
        message = f"`{name}` is not a regular expression: {error}"
        raise table.error(message, name) from None


def read_references(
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
        variables = syntax if key in roles else None
        if key not in listed.given:
            references[key] = Reference(variables=variables, role=role)
            continue
        if role != "value":
            raise listed.error(f"{quoted(key)} is a {role}, so it is no reference", key)
        table = listed.table(key, "to").only([*_FORM_SETTINGS, *_ATTRIBUTE_SETTINGS])
        _groups_in(table, "except")
        forms = _forms(table)
        targets = {name for form in forms for group in form.groups for name in group}
        references[key] = Reference(
            *forms,
            by=table.get("by", ""),
            ignore_case=table.get("ignore-case", False),
            after=table.get("after", ""),
            separator=table.get("separator", ""),
            trim=table.get("trim", True),
            unless=table.get("except", ""),
            needed=table.get("needed", False),
            built_in=built_in if targets & built_in.keys() else None,
            variables=variables,
        )
        if table.get("after", "") and not table.get("separator", ""):
            raise table.error("`after` needs a `separator` to put between the two")
    for key, pattern in reserved.given.items():
        _groups_in(reserved, key)
        references[key].reserved = pattern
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
    found, nested = _groups_in(table, "pattern"), table.get("nested", False)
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
    if item and _groups_in(table, "item") != 1:
        raise table.error("`item` needs one group, in brackets, around the key")
    if keep not in ("", "always", "last"):
        raise table.error('`keep` must be "always" or "last"')
    keep_in = table.table("keep-in")
    for selector in keep_in.given:
        _groups_in(keep_in, selector)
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
        keep_in=keep_in.given,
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
