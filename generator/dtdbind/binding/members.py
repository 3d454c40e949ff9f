"""The names and docs of one class's members."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ..dtd.schema import Declaration
from ..runtime.base.errors import quoted
from ..runtime.grammar.content import PCDATA
from .names import MEMBER_NAMES, Namespace, field_name, snake_case
from .rules import most_specific
from .settings import Settings
from .slots import Slot, slots_of

_FIELD_DOC = re.compile(
    r"^([ \t]*)(?:[-*@] ?)?(\S+?): +(\S.*(?:\n\1[ \t]+\S.*)*)\n?", re.MULTILINE
)


@dataclass(frozen=True)
class Members:
    """Field names: by attribute, for the text, by slot, and by the child that a view shows."""

    attributes: Mapping[str, str]
    text: str | None
    slots: Mapping[Slot, str]
    views: Mapping[str, str]


def members_of(
    element: Declaration, declared: Collection[str], settings: Settings
) -> Members:
    content = element.content
    if content.has_text:
        names = tuple(name for name in content.names() if name in declared)
        slots = [] if content == PCDATA else [Slot(names, "many")]
    else:
        slots = slots_of(content, declared)
    groups = [slot for slot in slots if content.has_text or len(slot.names) > 1]

    wanted = {f"@{name}": field_name(name) for name in element.attributes}
    for slot in slots:
        if slot in groups:
            wanted[f"#{slots.index(slot)}"] = "children" if len(slots) == 1 else "items"
        else:
            wanted[f"/{slot.names[0]}"] = field_name(
                slot.names[0], many=slot.holds == "many"
            )
    if content == PCDATA:
        wanted["#text"] = "text"
    viewed = (
        [] if content.has_text else [name for slot in groups for name in slot.names]
    )
    views = {f"/{name}": field_name(name, many=True) for name in viewed}

    names_of = _named(element.name, wanted | views, views, settings)
    return Members(
        attributes={name: names_of[f"@{name}"] for name in element.attributes},
        text=names_of.get("#text"),
        slots={
            slot: names_of[f"#{at}" if slot in groups else f"/{slot.names[0]}"]
            for at, slot in enumerate(slots)
        },
        views={name: names_of[f"/{name}"] for name in viewed},
    )


def _named(
    element: str, wanted: dict[str, str], views: Collection[str], settings: Settings
) -> dict[str, str]:
    space = Namespace("_", MEMBER_NAMES)
    found = {}
    for member in wanted:
        if pinned := most_specific(settings.names, element, member):
            if pinned in space.taken:
                message = f"<{element}> has another member called {quoted(pinned)}; choose another"
                raise settings.file.error(message, pinned)
            found[member] = space.claim(pinned)
    attributes = {
        m: name for m, name in wanted.items() if m[0] == "@" and m not in found
    }
    found |= space.claim_all(attributes)
    by_attributes = {name for member, name in found.items() if member[0] == "@"}
    by_groups = {name for member, name in wanted.items() if member[0] == "#"}

    def yielding(member: str, name: str) -> str:
        if name in by_attributes or (member in views and name in by_groups):
            return f"{name.rstrip('_')}_{'content' if member[0] == '#' else 'element'}"
        return name

    return found | space.claim_all(
        {m: yielding(m, n) for m, n in wanted.items() if m not in found}
    )


def split_comment(comment: str, names: Collection[str]) -> tuple[str, dict[str, str]]:
    """A comment without its `name: text` entries for these XML names, and those entries."""
    known = {snake_case(name): name for name in names} | {name: name for name in names}
    docs: dict[str, str] = {}

    def take(entry: re.Match[str]) -> str:
        name = known.get(entry[2]) or known.get(snake_case(entry[2]))
        if name is None or name in docs:
            return entry[0]
        docs[name] = " ".join(entry[3].split())
        return ""

    return textwrap.dedent(_FIELD_DOC.sub(take, comment)).strip(), docs
