"""The one namespace scope, for reading, validating and writing.

A DTD knows one prefix for each namespace, and elements go by those. A document
may choose others, or give the DTD's another meaning.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count
from typing import Any, TypeAlias

from ..base.memo import Memo
from ..base.syntax import prefix_of
from ..grammar.declarations import Grammar, declares_namespace

Foreign: TypeAlias = tuple[tuple[str, str], ...]
"""Prefixes with a URI that the DTD does not give them."""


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
    stands in for the DTD's where that names none. With `has_left`, the default
    namespace has been another further out, and so cannot be taken for granted.
    """

    def __init__(
        self,
        grammar: Grammar,
        bound: Mapping[str, str],
        home: str | None,
        has_left: bool = False,
    ) -> None:
        self.grammar = grammar
        self.bound = bound
        self.home = home
        known, usual = grammar.namespaces, grammar.default_namespaces
        prefixes = dict.fromkeys(usual, "")
        prefixes |= {uri: prefix for prefix, uri in reversed(known.items())}
        self.aliases = {
            prefix: prefixes[uri]
            for prefix, uri in bound.items()
            if uri in prefixes and known.get(prefix) != uri
            if prefix or uri not in usual
        }
        """The DTD's prefix for each of the document's that stands for one."""
        self.foreign: Foreign = tuple(
            (prefix, uri)
            for prefix, uri in bound.items()
            if prefix not in self.aliases
            if known.get(prefix, "") != uri or (has_left and not prefix)
        )
        self.cache: dict[Any, Any] = {}
        """For what the emitter works out about this place."""
        self._inner = Memo(self._new_inner, limit=64)

    def within(self, declarations: Mapping[str, str]) -> Scope:
        """The scope inside a tag."""
        if not declarations and self.home is not None:
            return self
        return self._inner[tuple(declarations.items())]

    def _new_inner(self, declarations: tuple[tuple[str, str], ...]) -> Scope:
        bound = {**self.bound, **dict(declarations)}
        home, uri = self.home, bound.get("", "")
        if home is None:
            home = "" if self.grammar.is_implied("xmlns", uri) else uri
        has_left = "" in dict(self.foreign)
        inner = Scope(self.grammar, bound, home, has_left)
        if self.home is None and "" in inner.aliases.values() and not uri:
            # A root that spells out the DTD's namespace leaves nothing to the DTD.
            return Scope(self.grammar, bound | {"": ""}, home)
        return inner

    def entered(self, tag: list[str]) -> Scope:
        return self.within(declarations_in(dict(zip(tag[::2], tag[1::2], strict=True))))

    def _renamed(self, element: str, written: list[str]) -> dict[str, str]:
        """What each prefix in a tag's names becomes. A foreign one makes way for an alias."""
        used = {*map(prefix_of, written)} - {""}
        ours = {p: self.aliases[p] for p in used if self.aliases.get(p)}
        if (prefix := prefix_of(element)) in self.aliases:
            ours[prefix] = self.aliases[prefix]
        rivals = (used | {prefix}) & {*ours.values()} & dict(self.foreign).keys()
        return ours | {rival: self.unused_prefix(rival) for rival in rivals}

    def attributes_meant(self, element: str, written: list[str]) -> list[str]:
        """A tag's attributes under the DTD's prefixes, except where two would become one."""
        taken, names = set(written), []
        renamed = self._renamed(element, written)
        for name in written:
            if declares_namespace(name):
                ours = self.aliases.get(name[6:]) or renamed.get(name[6:], name[6:])
                meant = declaration_of(ours) if name[6:] in self.aliases else name
            else:  # no attribute is in the default namespace
                prefix = renamed.get(prefix_of(name)) if ":" in name else None
                meant = with_prefix(name, prefix) if prefix else name
            names.append(name if meant in taken else meant)
            taken.add(meant)
        return names

    def translated(self, name: str, tag: list[str]) -> tuple[str, list[str], Foreign]:
        """A tag under the DTD's prefixes, and what is foreign to it."""
        written, known = tag[::2], self.grammar.namespaces
        renamed, foreign = self._renamed(name, written), dict(self.foreign)
        # What they stand for in the file is not what they stand for in these names.
        displaced = {
            ours for ours in renamed.values() if foreign.pop(ours, None) is not None
        }
        for prefix, ours in renamed.items():
            if known.get(ours) != self.bound[prefix] or (
                not ours and ours in displaced
            ):
                foreign[ours] = self.bound[prefix]
        meant = []
        for old, new, text in zip(
            written, self.attributes_meant(name, written), tag[1::2], strict=True
        ):
            if not (declares_namespace(old) and old == new and old[6:] in displaced):
                meant += [new, text]
            if ":" in old and old == new and (prefix := prefix_of(old)) in self.aliases:
                foreign[prefix] = self.bound[prefix]
        if (prefix := prefix_of(name)) in renamed:
            name = with_prefix(name, renamed[prefix])
        return name, meant, tuple(foreign.items())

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
