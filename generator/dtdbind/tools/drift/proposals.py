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
from .survey import PLAIN_TEXT, TYPES, Survey, ValueStatistics, round_trip

_TIME_TYPES = {"datetime", "date", "time"}
_PLAIN_ATTRIBUTE_TYPES = ("CDATA", "NMTOKEN", "NMTOKENS", "ENUMERATION")


class Proposal(NamedTuple):
    """A line for the `[types]` table. If it has a `drawback`, it is commented out.

    Unless it `is_declared`, it is for something that only the new extension declares.
    """

    line: str
    drawback: str
    is_declared: bool


def proposals(
    declared: Mapping[str, Declaration],
    revised: Mapping[str, Declaration],
    survey: Survey,
) -> Iterator[Proposal]:
    """Types that suit each attribute and text, with the new extension and without it."""
    for name, usage in sorted(survey.elements.items()):
        new = _typable(revised[name])
        old = _typable(declared[name]) if name in declared else {}
        for key, values in [("", usage.text), *sorted(usage.attributes.items())]:
            if key not in new:
                continue
            options, drawback = _type_for(values, [old.get(key, new[key]), new[key]])
            if options:
                # A JSON string is a TOML string too.
                selector = json.dumps(
                    f"{name}@{key}" if key else name, ensure_ascii=False
                )
                line = f'{selector} = "{" | ".join(options)}"  # seen {values.count}'
                yield Proposal(line, drawback, key in old)


def _typable(element: Declaration) -> dict[str, Attribute]:
    """The attributes that can get a type. Text counts as one with the name ""."""
    found = {n: a for n, a in element.attributes.items() if not declares_namespace(n)}
    return found | {"": Attribute("")} if element.content == PCDATA else found


def _type_for(
    values: ValueStatistics, versions: Sequence[Attribute]
) -> tuple[tuple[str, ...], str]:
    """The types of a union for some values, if any fit, and its drawback.

    `versions` has the attribute as declared and as revised.
    """
    first, last = versions
    # IDs and IDREFs stay strings, even if they become CDATA, so that they still compare.
    if first.type not in _PLAIN_ATTRIBUTE_TYPES or first.is_list != last.is_list:
        return (), ""
    if last.values:
        if value_of(last, None).options == ("bool",):
            return (), ""
        fitting = [o for o in ("bool", "int") if not _dtd_conflict((o,), versions)]
        return tuple(fitting[:1]), ""
    seen = {match.type for match in values.matches}
    options = tuple(name for name in TYPES if name in seen)
    plain_count = values.matches[PLAIN_TEXT]
    # Propose one type or a union of date and time types, and only if most values fit it.
    if not (len(options) == 1 or (options and _TIME_TYPES.issuperset(options))):
        return (), ""
    if plain_count * 2 >= values.matches.total():
        return (), ""
    drawback = ""
    if plain_count:
        options += ("str",)
        example = quoted(values.examples[PLAIN_TEXT])
        drawback = f"{plain_count:,} would stay text, such as {example}"
    if inexact := sorted(match for match in values.matches if not match.exact):
        text = values.examples[inexact[0]]
        written = round_trip(TYPES[inexact[0].type], text) or ""
        drawback = f"{quoted(text)} would become {quoted(written)}"
    return options, drawback or _dtd_conflict(options, versions)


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


def settings_text(proposed: Sequence[Proposal], files: int) -> str:
    text = f"# Types that fit every value in {counted(files, 'file')}.\n\n[types]\n"
    text += "".join(f"{each.line}\n" for each in proposed if not each.drawback)
    if near_misses := [each for each in proposed if each.drawback]:
        text += (
            "\n# These nearly fit. Take those whose drawback does not matter to you.\n"
        )
        text += "".join(f"# {each.line}, but {each.drawback}\n" for each in near_misses)
    return text
