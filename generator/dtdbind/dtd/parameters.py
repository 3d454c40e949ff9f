"""What parameter entities stand for. Parsers expand them and forget, so it is worked out here."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pyexpat import ExpatError, ParserCreate

from ..runtime.base.syntax import is_token
from ..runtime.xml.entities import entity_declaration
from .flat import PARAMETER_REFERENCE, Scan

_MARKER = "dtdbind.marker."
_MARKED = re.compile(rf"{re.escape(_MARKER)}([^\s|()]+)")
_TYPE = re.compile(r"CDATA|ID|IDREFS?|ENTITY|ENTITIES|NMTOKENS?|\([^(),]*\)")


def _declaration(name: str, value: str) -> str:
    return entity_declaration(f"% {name}", value)


def choices(
    entities: Mapping[str, str], *, bracketed: bool = False
) -> dict[str, tuple[str, ...]]:
    """The entities that only list alternatives, as in `a | b` or `(a | b)*`."""
    found = {}
    for name, value in entities.items():
        if bracketed and not value.lstrip().startswith("("):
            continue
        parts = (part.strip(" \t\r\n()*+?") for part in value.split("|"))
        members = tuple(
            dict.fromkeys(part for part in parts if part not in ("", "#PCDATA"))
        )
        if len(members) > 1 and all(map(is_token, members)):
            found[name] = members
    return found


def attribute_sets(entities: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """The entities that declare attributes, with the names of those."""
    found = {
        name: _attribute_names(value)
        for name, value in entities.items()
        if "<" not in value and re.search("[#\"']", value)
    }
    return {name: names for name, names in found.items() if names}


def _attribute_names(value: str) -> tuple[str, ...]:
    names: dict[str, None] = {}
    parser = ParserCreate()
    parser.AttlistDeclHandler = lambda element, name, *rest: names.setdefault(name)
    try:
        parser.Parse(f'<!DOCTYPE _ SYSTEM "" [<!ATTLIST _ {value}>]><_/>', True)
    except ExpatError:
        return ()
    return tuple(names)


def redefinitions(scan: Scan) -> str:
    """The extension's new values for entities, to go first, since the first definition wins.

    A new value may use the published ones, its own included.
    """

    def published(reference: re.Match[str]) -> str:
        value = scan.parameter_entities.get(reference[1], "")
        return re.sub("[&%\"']", lambda found: f"&#{ord(found[0])};", value)

    return "".join(
        f"<!ENTITY {'% ' if name in scan.parameter_entities else ''}{name}"
        f" {PARAMETER_REFERENCE.sub(published, literal)}>"
        for name, literal in scan.redefined
        if name in scan.parameter_entities or name in scan.entities
    )


def markers(names: Iterable[str], entities: Mapping[str, str]) -> str:
    """Definitions that make each of these type entities show wherever it is used."""
    values = {name: entities.get(name, "").strip() for name in names}
    return "".join(
        _declaration(
            name, _MARKER + name if value == "#PCDATA" else f"({_MARKER}{name})"
        )
        for name, value in values.items()
        if value == "#PCDATA" or _TYPE.fullmatch(value)
    )


def marked(scan: Scan) -> dict[tuple[str, str], str]:
    """The marker in each (element, attribute); the attribute "" is the element's text."""
    return {
        key: found[1]
        for key, markup in scan.in_force().items()
        if (found := _MARKED.search(" ".join(markup.tokens)))
    }
