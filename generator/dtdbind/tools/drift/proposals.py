"""Proposes Python types for attributes and texts, and writes them as a settings file.

A type is proposed only if every value would be written back exactly as it was read. A
near miss is shown commented out, for the user to judge.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...binding.values import Value, runtime_type, value_of
from ...dtd.schema import Declaration
from ...runtime.base.errors import counted, quoted
from ...runtime.grammar.content_model import PCDATA
from ...runtime.grammar.declarations import Attribute, declares_namespace
from .statistics import PLAIN_TEXT, TYPES, Survey, ValueStatistics, round_trip

_TIME_TYPES = {"datetime", "date", "time"}
_PLAIN_ATTRIBUTE_TYPES = ("CDATA", "NMTOKEN", "NMTOKENS", "ENUMERATION")


class Proposal(NamedTuple):
    """A line for the `[types]` table. If it has a `drawback`, it is commented out."""

    selector: str
    options: tuple[str, ...]
    evidence: str
    drawback: str = ""


def proposals(
    declared: Mapping[str, Declaration],
    revised: Mapping[str, Declaration],
    survey: Survey,
) -> Iterator[Proposal]:
    """Types that suit each attribute and text, with the new extension and without it."""
    for name, usage in sorted(survey.elements.items()):
        versions = [e[name] for e in (declared, revised) if name in e]
        members = {
            f"{name}@{key}": (
                values,
                [e.attributes[key] for e in versions if key in e.attributes],
            )
            for key, values in sorted(usage.attributes.items())
            if not declares_namespace(key)
        }
        if revised[name].content == PCDATA:
            members = {name: (usage.text, [Attribute("")]), **members}
        for selector, (values, attributes) in members.items():
            if proposal := _proposal(selector, values, attributes):
                yield proposal


def _proposal(
    selector: str, values: ValueStatistics, versions: Sequence[Attribute]
) -> Proposal | None:
    """The type for some values. `versions` has the attribute as declared and as revised."""
    first, last = versions[0], versions[-1]
    # IDs and IDREFs stay strings, even if they become CDATA, so that they still compare.
    if first.type not in _PLAIN_ATTRIBUTE_TYPES or first.is_list != last.is_list:
        return None
    evidence = f"seen {values.count}"
    if last.values:
        if value_of(last, None).options == ("bool",):
            return None
        fitting = (o for o in ("bool", "int") if not _dtd_conflict((o,), versions))
        option = next(fitting, None)
        return Proposal(selector, (option,), evidence) if option else None
    seen = {match.type for match in values.matches}
    options = tuple(name for name in TYPES if name in seen)
    plain_count = values.matches[PLAIN_TEXT]
    # Propose one type or a union of date and time types, and only if most values fit it.
    if not (len(options) == 1 or (options and _TIME_TYPES.issuperset(options))):
        return None
    if plain_count * 2 >= values.matches.total():
        return None
    drawback = ""
    if plain_count:
        options += ("str",)
        example = quoted(values.examples[PLAIN_TEXT])
        drawback = f"{plain_count:,} would stay text, such as {example}"
    if inexact := sorted(match for match in values.matches if not match.exact):
        text = values.examples[inexact[0]]
        written = round_trip(TYPES[inexact[0].type], text) or ""
        drawback = f"{quoted(text)} would become {quoted(written)}"
    return Proposal(
        selector, options, evidence, drawback or _dtd_conflict(options, versions)
    )


def _dtd_conflict(options: tuple[str, ...], versions: Sequence[Attribute]) -> str:
    """Why a default or a listed value rules out this type, if one does."""
    texts = [
        text for a in versions for text in (*a.values, a.default) if text is not None
    ]
    for attribute in versions:
        value_type = runtime_type(value_of(attribute, Value(options)))
        for text in texts:
            if round_trip(value_type, text) != text:
                return f"the DTD has the value {quoted(text)}"
    return ""


def is_declared(proposal: Proposal, declared: Mapping[str, Declaration]) -> bool:
    name, _, attribute = proposal.selector.partition("@")
    if (element := declared.get(name)) is None:
        return False
    return attribute in element.attributes if attribute else element.content == PCDATA


def _line(proposal: Proposal) -> str:
    # A JSON string is a TOML string too.
    key = json.dumps(proposal.selector, ensure_ascii=False)
    return f'{key} = "{" | ".join(proposal.options)}"'


def settings_text(proposed: Sequence[Proposal], files: int) -> str:
    lines = [
        f"# Types that fit every value in {counted(files, 'file')}.",
        "",
        "[types]",
    ]
    lines += [f"{_line(p)}  # {p.evidence}" for p in proposed if not p.drawback]
    if near_misses := [p for p in proposed if p.drawback]:
        lines += [
            "",
            "# These nearly fit. Take those whose drawback does not matter to you.",
        ]
        lines += [
            f"# {_line(p)}  # {p.evidence}, but {p.drawback}" for p in near_misses
        ]
    return "\n".join(lines) + "\n"
