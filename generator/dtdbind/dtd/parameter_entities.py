"""What a DTD's parameter entities stand for, and where they are used.

A parser expands them and keeps no record of it. Bindings need that record, to name
unions and base classes after entities and to apply a setting such as `"%count;"`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pyexpat import ExpatError, ParserCreate

from ..runtime.base.syntax import is_token
from ..runtime.xml.entities import entity_declaration
from .flattened import PARAMETER_REFERENCE, FlattenedDtd

_MARKER = "dtdbind.marker."
_MARKED = re.compile(rf"{re.escape(_MARKER)}([^\s|()]+)")
_TYPE = re.compile(r"CDATA|ID|IDREFS?|ENTITY|ENTITIES|NMTOKENS?|\([^(),]*\)")


def _declaration(name: str, value: str) -> str:
    return entity_declaration(f"% {name}", value)


def choices(
    entities: Mapping[str, str], *, bracketed: bool = False
) -> dict[str, tuple[str, ...]]:
    """The entities that only list alternatives, with the names that each lists.

    Their values are like `a | b` or `(a | b)*`. With `bracketed`, only the second
    form counts, since only that can be an attribute's enumerated type.
    """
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
    """The entities that declare attributes, with the names of those attributes."""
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


def redefinitions(dtd: FlattenedDtd) -> str:
    """Declarations of the entities that the extension redefines.

    In XML an entity's first declaration wins, so the DTD is read again with these in
    front. A new value may refer to the DTD's original values, its own included.
    """

    def published(reference: re.Match[str]) -> str:
        value = dtd.parameter_entities.get(reference[1], "")
        return re.sub("[&%\"']", lambda found: f"&#{ord(found[0])};", value)

    return "".join(
        f"<!ENTITY {'% ' if name in dtd.parameter_entities else ''}{name}"
        f" {PARAMETER_REFERENCE.sub(published, literal)}>"
        for name, literal in dtd.redefined
        if name in dtd.parameter_entities or name in dtd.entities
    )


def markers(names: Iterable[str], entities: Mapping[str, str]) -> str:
    """Declarations that give each of these entities a unique name as its value.

    When the DTD is read again with them in front, `traced_types` can see where each entity
    is used. Only entities that hold an attribute type or `#PCDATA` are redefined.
    """
    values = {name: entities.get(name, "").strip() for name in names}
    return "".join(
        _declaration(
            name, _MARKER + name if value == "#PCDATA" else f"({_MARKER}{name})"
        )
        for name, value in values.items()
        if value == "#PCDATA" or _TYPE.fullmatch(value)
    )


def traced_types(dtd: FlattenedDtd) -> dict[tuple[str, str], str]:
    """The entity that gave each (element, attribute) its type, in a DTD read with `markers`.

    The attribute "" stands for the element's text.
    """
    return {
        key: found[1]
        for key, declaration in dtd.effective_declarations().items()
        if (found := _MARKED.search(" ".join(declaration.tokens)))
    }
