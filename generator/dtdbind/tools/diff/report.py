"""Puts the changes into words: a summary of each, and a report as text, Markdown or JSON."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from ...binding.plan import BindingPlan
from ...generate import markdown
from ...runtime.base.errors import counted
from .changes import Change, Comparison, Effect, Severity, Subject, listed
from .entities import declarations
from .settings import setting_values

_LABELS = {
    "dtd": "the new DTD",
    "roots": "the roots",
    "element": "<{}>",
    "attribute": "<{}>",
    "parameter-entity": "%{};",
    "entity": "&{};",
    "notation": "notation {}",
    "setting": "setting {}",
    "code": "the code file",
    "binding": "binding {}",
}
_HEADLINES = {
    ("documents", Severity.COMPATIBLE): "Old documents stay valid.",
    ("documents", Severity.MAY_BREAK): "Old documents may stop being valid.",
    ("documents", Severity.CHANGES_MEANING): "Some old documents change their meaning.",
    ("documents", Severity.BREAKS): "Some old documents stop being valid.",
    ("code", Severity.COMPATIBLE): "Code needs no change.",
    ("code", Severity.BREAKS): "Code may need changes.",
}
_LONGEST_DECLARATION = 70
_MAX_MARKDOWN = 60_000  # GitHub refuses a comment of more than 65,536 characters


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
            children = [f"<{child}>" for child in content.names()]
            return ["text", *children] if content.has_text else children
        if kind == "attribute":
            return schema.elements[name].attributes[attribute].values
        tables = schema.groups, schema.enumerations, schema.attribute_sets
        lists = [table[name] for table in tables if name in table]
        return lists[0] if kind == "parameter-entity" and lists else ()


def describe_change(
    subject: Subject, effects: list[Effect], old: Declarations, new: Declarations
) -> Change:
    """The change, summed up in one line such as `(a | b) -> (a | b | c)`."""
    before, after = old.text(subject), new.text(subject)
    if subject.kind == "dtd":
        summary = "breaks a rule of XML"
    elif subject.kind == "code":
        summary = "changed"
    elif before is None or after is None:
        is_typed = (
            subject.kind == "attribute" and after and len(after) <= _LONGEST_DECLARATION
        )
        summary = (
            f"added as {after}" if is_typed else "removed" if after is None else "added"
        )
    elif before == after and subject.kind != "roots":
        summary = "declared as before"
    elif max(len(before), len(after)) <= _LONGEST_DECLARATION and before != after:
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


class _Line(NamedTuple):
    """An effect, with all the Python names that it applies to."""

    effect: Effect
    names: list[str]

    @property
    def label(self) -> str:
        return f"{self.effect.scope}, {self.effect.verdict.replace('-', ' ')}"

    def __str__(self) -> str:
        names = f"{listed(self.names)}: " if self.names else ""
        return f"{self.label}: {names}{self.effect.message}"


class _ChangeGroup(NamedTuple):
    """Changes that differ only in their subjects. One parameter entity can make hundreds."""

    title: str
    summary: str
    breaking: bool
    lines: list[_Line]


def _label(subject: Subject) -> str:
    return _LABELS[subject.kind].format(subject.name)


def _without_name_and_example(effect: Effect) -> Effect:
    return effect._replace(name=None, example=None)


def _lines(effects: Iterable[Effect]) -> Iterator[_Line]:
    """Merge the effects that differ only in their Python name and example."""
    similar: defaultdict[Effect, list[Effect]] = defaultdict(list)
    for effect in effects:
        similar[_without_name_and_example(effect)].append(effect)
    for common, found in similar.items():
        examples = [effect.example for effect in found if effect.example]
        shortest = min(examples, key=len, default=None)
        names = [effect.name for effect in found if effect.name]
        yield _Line(common._replace(example=shortest), names)


def effect_lines(effects: Iterable[Effect]) -> list[str]:
    """The effects as lines of text, with similar ones merged and the breaking ones first."""
    ranked = sorted(effects, key=lambda e: e.verdict is Severity.COMPATIBLE)
    return [_printable(str(line)) for line in _lines(ranked)]


def _change_groups(comparison: Comparison) -> Iterator[_ChangeGroup]:
    similar: defaultdict[object, list[Change]] = defaultdict(list)
    for change in comparison.changes:
        effects = frozenset(map(_without_name_and_example, change.effects))
        similar[change.subject._replace(name=""), change.summary, effects].append(
            change
        )
    for changes in similar.values():
        first = changes[0]
        lines = [*_lines(effect for change in changes for effect in change.effects)]
        title = listed([_label(change.subject) for change in changes])
        if first.subject.attribute:
            title = f"attribute {first.subject.attribute} of {title}"
        yield _ChangeGroup(title, first.summary, first.breaking, lines)


def _headline(comparison: Comparison) -> str:
    if not comparison.changes:
        return "No changes."
    breaking = sum(change.breaking for change in comparison.changes)
    return " ".join(
        [
            f"{counted(len(comparison.changes), 'change')}, {breaking:,} breaking.",
            _HEADLINES["documents", comparison.verdict("documents")],
            _HEADLINES["code", comparison.verdict("code")],
        ]
    )


def as_text(comparison: Comparison, binding: str = "") -> str:
    lines = [f"{binding}:"] if binding else []
    for group in _change_groups(comparison):
        lines.append(f"{group.title}: {group.summary}")
        for line in group.lines:
            lines.append(f"  {line}")
            if line.effect.example:
                lines.append(f"    example: {line.effect.example}")
        lines.append("")
    return "\n".join(map(_printable, [*lines, _headline(comparison)]))


def _printable(line: str) -> str:
    """Escape control characters and line ends, which an entity's text may hold."""
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() else f"&#{ord(c)};" for c in line)


def as_markdown(comparison: Comparison, binding: str = "") -> str:
    blocks = [f"## {markdown.code(binding)}"] if binding else []
    blocks.append(f"**{_headline(comparison)}**")
    groups, size, heading = [*_change_groups(comparison)], 0, None
    for at, group in enumerate(groups):
        block = _markdown_item(group)
        if (size := size + len(block) + 2) > _MAX_MARKDOWN:
            left = len(groups) - at
            blocks.append(f"And {left:,} more, which `dtdbind diff` lists in full.")
            break
        if group.breaking != heading:
            heading = group.breaking
            blocks.append("### Breaking" if heading else "### Compatible")
        blocks.append(block)
    return "\n\n".join(blocks)


def _markdown_item(group: _ChangeGroup) -> str:
    lines = [
        f"- {markdown.code(group.title)}: {markdown.code(_printable(group.summary))}"
    ]
    for line in group.lines:
        effect = line.effect
        label = (
            line.label if effect.verdict is Severity.COMPATIBLE else f"**{line.label}**"
        )
        names = f"{markdown.code(listed(line.names))}: " if line.names else ""
        example = (
            f". Example: {markdown.code(effect.example)}" if effect.example else ""
        )
        lines.append(f"  - {label}: {names}{markdown.text(effect.message)}{example}")
    return "\n".join(lines)


def as_data(comparison: Comparison) -> dict[str, object]:
    return {
        "breaking": comparison.breaking,
        "documents": comparison.verdict("documents"),
        "code": comparison.verdict("code"),
        "changes": [
            {
                "kind": change.subject.kind,
                "name": change.subject.name or None,
                "attribute": change.subject.attribute or None,
                "summary": change.summary,
                "old": change.old,
                "new": change.new,
                "breaking": change.breaking,
                "effects": [effect._asdict() for effect in change.effects],
            }
            for change in comparison.changes
        ],
        "warnings": [*comparison.warnings],
    }
