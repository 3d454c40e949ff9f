"""Puts the changes into words: a summary of each, and a report as text, Markdown or JSON."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from ...binding.plan import BindingPlan
from ...generate import markdown
from ...runtime.base.errors import counted
from .changes import Change, Comparison, Effect, Severity, Subject, listed
from .documents import entity_text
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


def _declared(
    binding: BindingPlan, subject: Subject
) -> tuple[str | None, Collection[str]]:
    """A subject's declaration without its keyword and name, or None if it has none.

    With it come the names that it lists, which sum it up if it is too long to show.
    """
    schema, (kind, name, key) = binding.schema, subject
    element = schema.elements.get(name)
    if kind == "roots":
        roots = [f"<{root}>" for root in binding.roots]
        return listed(roots), roots
    if kind == "element" and element:
        text = ["text"] if element.content.has_text else []
        return str(element.content), text + [f"<{n}>" for n in element.content.names()]
    if kind == "attribute" and element and (attribute := element.attributes.get(key)):
        return attribute.declaration().removeprefix(f"{key} "), attribute.values
    if kind == "parameter-entity" and name in schema.parameter_entities:
        names = schema.groups.get(name) or schema.attribute_sets.get(name, ())
        return " ".join(schema.parameter_entities[name].split()), names
    if kind == "entity":
        return entity_text(schema, name), ()
    if kind == "setting":
        return setting_values(binding).get(name), ()
    return "" if kind == "notation" and name in schema.notations else None, ()


def describe_change(
    subject: Subject, effects: list[Effect], old: BindingPlan, new: BindingPlan
) -> Change:
    """The change, summed up in one line such as `(a | b) -> (a | b | c)`."""
    before, old_names = _declared(old, subject)
    after, new_names = _declared(new, subject)
    is_short = max(len(before or ""), len(after or "")) <= _LONGEST_DECLARATION
    if subject.kind == "dtd":
        summary = "breaks a rule of XML"
    elif subject.kind == "code":
        summary = "changed"
    elif after is None:
        summary = "removed"
    elif before is None:
        summary = f"added as {after}" if subject.attribute and is_short else "added"
    elif before == after and subject.kind != "roots":
        summary = "declared as before"
    elif is_short and before != after:
        summary = f"{before} -> {after}"
    else:
        summary = _difference(old_names, new_names)
    return Change(subject, summary, before or None, after or None, tuple(effects))


def _difference(old: Collection[str], new: Collection[str]) -> str:
    parts = []
    for verb, these, others in (("gains", new, {*old}), ("loses", old, {*new})):
        if only := [name for name in these if name not in others]:
            parts.append(f"{verb} {listed(only)}")
    return "; ".join(parts) or "changed"


def _merged(effects: Iterable[Effect]) -> Iterator[Effect]:
    """One effect for those that differ only in their Python names and examples."""
    similar: defaultdict[object, list[Effect]] = defaultdict(list)
    for effect in effects:
        similar[effect.scope, effect.verdict, effect.message].append(effect)
    for found in similar.values():
        names = listed([effect.name for effect in found if effect.name])
        examples = [effect.example for effect in found if effect.example]
        yield found[0]._replace(
            name=names, example=min(examples, key=len, default=None)
        )


def _groups(comparison: Comparison) -> Iterator[tuple[str, Change]]:
    """A title and one change for those that differ only in their subjects.

    One parameter entity can make hundreds of such changes.
    """
    similar: defaultdict[object, list[Change]] = defaultdict(list)
    for change in comparison.changes:
        effects = frozenset((e.scope, e.verdict, e.message) for e in change.effects)
        kind, _, attribute = change.subject
        similar[kind, attribute, change.summary, effects].append(change)
    for changes in similar.values():
        kind, _, attribute = changes[0].subject
        title = listed([_LABELS[kind].format(each.subject.name) for each in changes])
        if attribute:
            title = f"attribute {attribute} of {title}"
        merged = _merged(effect for each in changes for effect in each.effects)
        yield title, changes[0]._replace(effects=tuple(merged))


def _label(effect: Effect) -> str:
    return f"{effect.scope}, {effect.verdict.replace('-', ' ')}"


def _line(effect: Effect) -> str:
    return ": ".join(filter(None, [_label(effect), effect.name, effect.message]))


def effect_lines(effects: Iterable[Effect]) -> list[str]:
    """The effects as lines of text, with similar ones merged and the breaking ones first."""
    ranked = sorted(effects, key=lambda e: e.verdict is Severity.COMPATIBLE)
    return [_printable(_line(effect)) for effect in _merged(ranked)]


def _headline(comparison: Comparison) -> str:
    if not comparison.changes:
        return "No changes."
    breaking = sum(change.breaking for change in comparison.changes)
    documents = _HEADLINES["documents", comparison.verdict("documents")]
    code = _HEADLINES["code", comparison.verdict("code")]
    changes = counted(len(comparison.changes), "change")
    return f"{changes}, {breaking:,} breaking. {documents} {code}"


def as_text(comparison: Comparison, binding: str = "") -> str:
    lines = [f"{binding}:"] if binding else []
    for title, change in _groups(comparison):
        lines.append(f"{title}: {change.summary}")
        for effect in change.effects:
            lines.append(f"  {_line(effect)}")
            if effect.example:
                lines.append(f"    example: {effect.example}")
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
    groups, size, heading = [*_groups(comparison)], 0, None
    for at, (title, change) in enumerate(groups):
        block = _markdown_item(title, change)
        if (size := size + len(block) + 2) > _MAX_MARKDOWN:
            left = len(groups) - at
            blocks.append(f"And {left:,} more, which `dtdbind diff` lists in full.")
            break
        if change.breaking != heading:
            heading = change.breaking
            blocks.append("### Breaking" if heading else "### Compatible")
        blocks.append(block)
    return "\n\n".join(blocks)


def _markdown_item(title: str, change: Change) -> str:
    item = f"- {markdown.code(title)}: {markdown.code(_printable(change.summary))}"
    for effect in change.effects:
        bold = "" if effect.verdict is Severity.COMPATIBLE else "**"
        item += f"\n  - {bold}{_label(effect)}{bold}: "
        if effect.name:
            item += f"{markdown.code(effect.name)}: "
        item += markdown.text(effect.message)
        if effect.example:
            item += f". Example: {markdown.code(effect.example)}"
    return item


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
