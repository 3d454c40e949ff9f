"""A DTD knows one prefix for each namespace; a document may choose another."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from ..grammar.declarations import declares_namespace

Start: TypeAlias = Callable[[str, list[str]], None]
End: TypeAlias = Callable[[str], None]


def prefix_of(name: str) -> str:
    return name.partition(":")[0] if ":" in name else ""


def declaration_of(prefix: str) -> str:
    return f"xmlns:{prefix}" if prefix else "xmlns"


def reprefixed(name: str, prefixes: Mapping[str, str], is_element: bool) -> str:
    """A name under another prefix. An attribute cannot be in the default namespace."""
    if not is_element and declares_namespace(name):
        return declaration_of(prefixes.get(name[6:], name[6:]))
    old = prefix_of(name)
    new = prefixes.get(old, old)
    if new == old or not (is_element or (old and new)):
        return name
    local = name[len(old) + 1 :] if old else name
    return f"{new}:{local}" if new else local


def aliases_after(
    aliases: dict[str, str],
    attributes: Mapping[str, str],
    namespaces: Mapping[str, str],
) -> dict[str, str]:
    """The document's prefixes that stand for others of the DTD's, inside a start tag."""
    for name, uri in attributes.items():
        if declares_namespace(name):
            prefix = name[6:]
            aliases = {old: new for old, new in aliases.items() if old != prefix}
            if namespaces.get(prefix) != uri:
                known = (ours for ours, known in namespaces.items() if known == uri)
                if (ours := next(known, None)) is not None:
                    aliases[prefix] = ours
    return aliases


def attribute_names(written: list[str], aliases: Mapping[str, str]) -> list[str]:
    """Attribute names under the DTD's prefixes, except where two would become one."""
    taken = set(written)
    names = []
    for name in written:
        meant = reprefixed(name, aliases, False)
        names.append(name if meant in taken else meant)
        taken.add(meant)
    return names


def translating(
    namespaces: Mapping[str, str], start: Start, end: End
) -> tuple[Start, End]:
    """Handlers that pass names on under the DTD's prefixes."""
    scopes: list[dict[str, str]] = [{}]

    def translate_start(name: str, attributes: list[str]) -> None:
        aliases = scopes[-1]
        if attributes and "xmlns" in "".join(attributes[::2]):
            pairs = dict(zip(attributes[::2], attributes[1::2], strict=True))
            aliases = aliases_after(aliases, pairs, namespaces)
        scopes.append(aliases)
        if aliases:
            name = reprefixed(name, aliases, True)
            attributes[::2] = attribute_names(attributes[::2], aliases)
        start(name, attributes)

    def translate_end(name: str) -> None:
        scopes.pop()
        end(name)

    return translate_start, translate_end
