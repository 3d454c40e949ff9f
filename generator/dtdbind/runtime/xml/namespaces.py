"""The one namespace scope, for reading, validating and writing.

A DTD knows one prefix for each namespace, and elements go by those. A document
may choose others, or give the DTD's another meaning.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import count
from typing import Any, TypeAlias

from ..base.compiled import compiled
from ..base.syntax import prefix_of
from ..grammar.declarations import Grammar, declares_namespace
from .scanning import find

_find = compiled(find)

Foreign: TypeAlias = tuple[tuple[str, str], ...]
"""Prefixes with a URI that the DTD does not give them."""

_MOST_REMEMBERED = 64
_DECLARATION = re.compile(rb"""xmlns:?([^\s=<>]{0,200}+)\s*=\s*(["'])([^"'<]*+)""")


def declaration_of(prefix: str) -> str:
    return f"xmlns:{prefix}" if prefix else "xmlns"


def declarations_in(attributes: Mapping[str, str]) -> dict[str, str]:
    return {
        name[6:]: uri for name, uri in attributes.items() if declares_namespace(name)
    }


def with_prefix(name: str, prefix: str) -> str:
    local = name.partition(":")[2] or name
    return f"{prefix}:{local}" if prefix else local


def outermost(grammar: Grammar) -> Scope:
    """The scope around a root."""
    if Scope not in grammar.cache:
        grammar.cache[Scope] = Scope(grammar, {}, None)
    scope: Scope = grammar.cache[Scope]
    return scope


class Scope:
    """The prefixes in force at a place; "" is the default namespace.

    `home` is the default namespace of the root, or None around the root. It
    stands in for the DTD's where that names none.
    """

    def __init__(
        self, grammar: Grammar, bound: Mapping[str, str], home: str | None
    ) -> None:
        self.grammar = grammar
        self.bound = bound
        self.home = home
        known = grammar.namespaces
        prefixes = {uri: prefix for prefix, uri in reversed(known.items())}
        self.aliases = {
            prefix: prefixes[uri]
            for prefix, uri in bound.items()
            if uri in prefixes and known.get(prefix) != uri
        }
        """The DTD's prefix for each of the document's that stands for one."""
        self.foreign: Foreign = tuple(
            (prefix, uri)
            for prefix, uri in bound.items()
            if prefix not in self.aliases and known.get(prefix, "") != uri
        )
        self.cache: dict[Any, Any] = {}
        """For what the emitter works out about this place."""
        self._inner: dict[Foreign, Scope] = {}

    def within(self, declarations: Mapping[str, str]) -> Scope:
        """The scope inside a tag."""
        if not declarations and self.home is not None:
            return self
        if (inner := self._inner.get(key := tuple(declarations.items()))) is None:
            bound = {**self.bound, **declarations}
            home = bound.get("", "") if self.home is None else self.home
            inner = Scope(self.grammar, bound, home)
            if len(self._inner) >= _MOST_REMEMBERED:
                self._inner.clear()
            self._inner[key] = inner
        return inner

    def entered(self, tag: list[str]) -> Scope:
        return self.within(declarations_in(dict(zip(tag[::2], tag[1::2], strict=True))))

    def meant(self, name: str) -> str:
        """An element's name under the DTD's prefixes."""
        ours = self.aliases.get(prefix_of(name))
        return name if ours is None else with_prefix(name, ours)

    def attributes_meant(self, written: list[str]) -> list[str]:
        """Likewise, except where two would become one. None is in the default namespace."""
        taken, names = set(written), []
        for name in written:
            if declares_namespace(name):
                meant = declaration_of(self.aliases.get(name[6:], name[6:]))
            else:
                ours = ":" in name and self.aliases.get(prefix_of(name))
                meant = with_prefix(name, ours) if ours else name
            names.append(name if meant in taken else meant)
            taken.add(meant)
        return names

    def translated(self, name: str, tag: list[str]) -> tuple[str, list[str], Foreign]:
        """A tag under the DTD's prefixes, and what is foreign to it."""
        names, meant = tag[::2], list(tag)
        meant[::2] = self.attributes_meant(names)
        used = [prefix_of(name), *filter(None, map(prefix_of, names))]
        ours = [self.aliases.get(prefix) for prefix in used]
        foreign = tuple(pair for pair in self.foreign if pair[0] not in ours)
        return self.meant(name), meant, foreign

    def prefix_for(self, uri: str, wanted: str, is_element: bool) -> str | None:
        """A prefix that means `uri` here, if there is one."""
        if self.bound.get(wanted, "") == uri:
            return wanted
        usable = (
            p for p, its in self.bound.items() if its == uri and (p or is_element)
        )
        return next(usable, None)

    def unused_prefix(self, stem: str) -> str:
        numbered = (f"{stem or 'ns'}{number}" for number in count(2))
        return next(prefix for prefix in numbered if prefix not in self.bound)


def has_own_prefixes(grammar: Grammar, text: bytes) -> bool:
    """False only if each namespace that a text declares is declared as the DTD does."""
    at = -1
    while (at := _find(text, b"xmlns", at + 1)) >= 0:
        if found := _DECLARATION.match(text, at):
            known = grammar.namespaces.get(found[1].decode(errors="replace"), "")
            if known.encode() != found[3]:
                return True
    return False
