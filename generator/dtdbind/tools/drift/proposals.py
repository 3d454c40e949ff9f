"""Value types that the evidence supports, as the text of a settings file.

A type is proposed only if every value would be written back exactly as it was
read. A near miss is shown commented out, for the user to judge.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...binding.type_settings import TypeSetting
from ...binding.values import runtime_type, value_of
from ...dtd.schema import Declaration
from ...runtime.base.errors import counted, quoted
from ...runtime.grammar.content import PCDATA
from ...runtime.grammar.declarations import Attribute, declares_namespace
from .evidence import Survey, Values
from .readings import PLAIN, TYPES, rewritten

_OF_TIME = {"datetime", "date", "time"}
_NOT_LINKED = ("CDATA", "NMTOKEN", "NMTOKENS", "ENUMERATION")


class Proposal(NamedTuple):
    """A type with a `doubt` is not proposed, only mentioned."""

    selector: str
    options: tuple[str, ...]
    evidence: str
    doubt: str = ""


def proposals(
    declared: Mapping[str, Declaration],
    revised: Mapping[str, Declaration],
    survey: Survey,
) -> Iterator[Proposal]:
    """Types that suit each attribute and text both as `declared` and as `revised`."""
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
    selector: str, values: Values, versions: Sequence[Attribute]
) -> Proposal | None:
    first, last = versions[0], versions[-1]
    # An ID and its references must stay of one type, even once they are plain text.
    if first.type not in _NOT_LINKED or first.is_list != last.is_list:
        return None
    evidence = f"seen {values.count}"
    if last.values:
        if value_of(last, None).options == ("bool",):
            return None
        fitting = (o for o in ("bool", "int") if not _misfit((o,), versions))
        option = next(fitting, None)
        return Proposal(selector, (option,), evidence) if option else None
    seen = {reading.type for reading in values.readings}
    options = tuple(name for name in TYPES if name in seen)
    texts = values.readings[PLAIN]
    if not (len(options) == 1 or (options and _OF_TIME.issuperset(options))):
        return None
    if texts * 2 >= values.readings.total():
        return None
    doubt = ""
    if texts:
        options += ("str",)
        doubt = f"{texts:,} would stay text, such as {quoted(values.examples[PLAIN])}"
    if inexact := sorted(reading for reading in values.readings if not reading.exact):
        text = values.examples[inexact[0]]
        written = rewritten(TYPES[inexact[0].type], text) or ""
        doubt = f"{quoted(text)} would become {quoted(written)}"
    return Proposal(selector, options, evidence, doubt or _misfit(options, versions))


def _misfit(options: tuple[str, ...], versions: Sequence[Attribute]) -> str:
    """Why a default or a listed value rules out this type, if one does."""
    texts = [
        text for a in versions for text in (*a.values, a.default) if text is not None
    ]
    for attribute in versions:
        kind = runtime_type(value_of(attribute, TypeSetting(options)))
        for text in texts:
            if rewritten(kind, text) != text:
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
    lines += [f"{_line(p)}  # {p.evidence}" for p in proposed if not p.doubt]
    if doubtful := [p for p in proposed if p.doubt]:
        lines += [
            "",
            "# These nearly fit. Take those whose drawback does not matter to you.",
        ]
        lines += [f"# {_line(p)}  # {p.evidence}, but {p.doubt}" for p in doubtful]
    return "\n".join(lines) + "\n"
