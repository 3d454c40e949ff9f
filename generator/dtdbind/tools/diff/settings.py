"""Finds the changed settings and rules that decide whether a document is valid.

They are not compared by what they accept, so any change may break.
"""

from __future__ import annotations

import ast
import json
from collections import defaultdict
from collections.abc import Iterator

from ...binding.plan import BindingPlan
from ...binding.settings import FLAGS
from ...dtd.schema import Schema
from ...generate.code.statements import Code
from ...generate.code.uses import defined
from .changes import Finding, Severity, Subject, on_documents

_BY_SELECTOR = ("keys", "repeatable-keys", "types", "references")
_OTHERS = ("open-attributes", "spellings", "built-in", "reserved", "variables")


def _entries(binding: BindingPlan) -> Iterator[tuple[str, str, object]]:
    """The section, key and value of each setting that decides validity."""
    file = binding.settings.file
    yield from ((flag, "", True) for flag in FLAGS if file.given.get(flag))
    for section in (*_BY_SELECTOR, *_OTHERS):
        given = file.given.get(section, {})
        if not isinstance(given, dict):
            given = dict.fromkeys(file.strings(section), True)
        for key, value in given.items():
            if section == "types" and isinstance(value, dict):
                value = {k: v for k, v in value.items() if k != "example"}
                value = value["type"] if [*value] == ["type"] else value
            yield section, key, value


def setting_values(binding: BindingPlan) -> dict[str, str]:
    """The value of each such setting as JSON, by a name such as `types "line@count"`."""
    return {
        _name(section, key): json.dumps(value, ensure_ascii=False, sort_keys=True)
        for section, key, value in _entries(binding)
    }


def _name(section: str, key: str) -> str:
    return f'{section} "{key}"' if key else section


def _selects(selector: str, schema: Schema) -> bool:
    if selector.startswith("%"):
        return selector[1:-1] in schema.parameter_entities
    element, _, attribute = selector.partition("@")
    return any(
        element in ("*", each.name) and attribute in ("", *each.attributes)
        for each in schema.elements.values()
    )


def compare_settings(old: BindingPlan, new: BindingPlan) -> Iterator[Finding]:
    before, after = setting_values(old), setting_values(new)
    names = {
        _name(section, key): None
        for section, key, _ in (*_entries(old), *_entries(new))
        # A setting that comes or goes with its declaration is part of that change.
        if section not in _BY_SELECTOR
        or (_selects(key, old.schema) and _selects(key, new.schema))
    }
    message = "this decides what is valid; run `dtdbind validate` on your documents"
    for name in names:
        if before.get(name) != after.get(name):
            yield Subject("setting", name), on_documents(Severity.MAY_BREAK, message)


def _rule_sources(code: Code) -> dict[str, set[str]]:
    """For each rule, its own statement and all those that it may call or read."""
    sources: defaultdict[str, str] = defaultdict(str)
    uses: defaultdict[str, set[str]] = defaultdict(set)
    for piece in code.statements():
        for name in defined(piece.node):
            sources[name] += ast.dump(piece.node)
            for node in ast.walk(piece.node):
                uses[name].add(getattr(node, "id", "") or getattr(node, "attr", ""))
    found = {}
    for rule in code.rules:
        reached = [rule.function]
        for name in reached:  # the list grows
            reached += (uses[name] & sources.keys()).difference(reached)
        found[rule.function] = {sources[name] for name in reached}
    return found


def compare_rules(old: Code, new: Code) -> Iterator[Finding]:
    before = _rule_sources(old)
    for rule, sources in _rule_sources(new).items():
        if sources != before.get(rule):
            message = f"the rule {rule} is new or has changed"
            yield Subject("code"), on_documents(Severity.MAY_BREAK, message)
