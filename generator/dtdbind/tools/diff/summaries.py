"""Sums up each change to a declaration in one line, such as `(a | b) -> (a | b | c)`."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property

from ...binding.plan import BindingPlan
from .changes import Change, Effect, Subject, listed
from .entities import declarations
from .settings import setting_values

_LONGEST = 70


class Declarations:
    """Looks up the declarations of one DTD by their `Subject`."""

    def __init__(self, binding: BindingPlan) -> None:
        self._schema, self._roots = binding.schema, binding.roots
        self._settings = setting_values(binding)

    @cached_property
    def _entities(self) -> dict[str, str]:
        return declarations(self._schema)

    def text(self, subject: Subject) -> str | None:
        """The subject's declaration, without its keyword and name. None if it has none."""
        schema, (kind, name, attribute) = self._schema, subject
        if kind == "roots":
            return listed(self.members(subject))
        if kind == "setting":
            return self._settings.get(name)
        if kind == "entity":
            text = self._entities.get(name)
            return text and text.removeprefix(f"<!ENTITY {name} ").removesuffix(">")
        if kind == "notation":
            return "" if name in schema.notations else None
        if kind == "parameter-entity":
            text = schema.parameter_entities.get(name)
            return text and " ".join(text.split())
        if (element := schema.elements.get(name)) is None:
            return None
        if kind == "element":
            return str(element.content)
        found = element.attributes.get(attribute)
        return found and found.declaration().removeprefix(f"{attribute} ")

    def members(self, subject: Subject) -> Collection[str]:
        """The names that a declaration lists. They sum up one that is too long to show."""
        schema, (kind, name, attribute) = self._schema, subject
        if kind == "roots":
            return [f"<{root}>" for root in self._roots]
        if kind == "element":
            content = schema.elements[name].content
            return ["text"] * content.has_text + [f"<{n}>" for n in content.names()]
        if kind == "attribute":
            return schema.elements[name].attributes[attribute].values
        tables = schema.groups, schema.enumerations, schema.attribute_sets
        lists = [table[name] for table in tables if name in table]
        return lists[0] if kind == "parameter-entity" and lists else ()


def describe_change(
    subject: Subject, effects: list[Effect], old: Declarations, new: Declarations
) -> Change:
    before, after = old.text(subject), new.text(subject)
    if subject.kind == "dtd":
        summary = "breaks a rule of XML"
    elif subject.kind == "code":
        summary = "changed"
    elif before is None or after is None:
        is_typed = subject.kind == "attribute" and after and len(after) <= _LONGEST
        summary = (
            f"added as {after}" if is_typed else "removed" if after is None else "added"
        )
    elif before == after and subject.kind != "roots":
        summary = "declared as before"
    elif max(len(before), len(after)) <= _LONGEST and before != after:
        summary = f"{before} -> {after}"
    else:
        summary = _difference(old.members(subject), new.members(subject))
    return Change(subject, summary, before or None, after or None, tuple(effects))


def _difference(old: Collection[str], new: Collection[str]) -> str:
    parts = []
    for verb, these, others in (("gains", new, {*old}), ("loses", old, {*new})):
        if only := [name for name in these if name not in others]:
            parts.append(f"{verb} {listed(only)}")
    return "; ".join(parts) or "changed"
