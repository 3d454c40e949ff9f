"""The namespace declarations in force at a place, for reading, validating and writing.

A DTD spells each name with a fixed prefix, and the classes use those names. A document
may bind another prefix to the same URI, which is an *alias* of the DTD's prefix. It may
also bind a prefix to a URI that the DTD does not give it, which is an *override*.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count
from typing import Any, TypeAlias

from ..base.memo import Memo
from ..base.syntax import prefix_of
from ..grammar.declarations import Grammar, declares_namespace

Overrides: TypeAlias = tuple[tuple[str, str], ...]
"""Pairs of a prefix and a URI that the DTD does not give it."""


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
    scope: Scope = grammar.cache[Scope]
    return scope


class Scope:
    """The declarations in force. `bound` has each prefix's URI; "" is the default namespace.

    `root_namespace` is the root's default namespace, or None outside the root. It counts
    as the DTD's if the DTD names none. `default_was_overridden` says that an ancestor
    overrides the default namespace. The default then counts as an override here too, so
    that a writer declares it again.

    `parent_namespace` is the parent's URI, if the parent has a prefix where the DTD has none.
    """

    def __init__(
        self,
        grammar: Grammar,
        bound: Mapping[str, str] = {},
        root_namespace: str | None = None,
        default_was_overridden: bool = False,
        parent_namespace: str | None = None,
    ) -> None:
        self.grammar = grammar
        self.bound = bound
        self.root_namespace = root_namespace
        self.parent_namespace = parent_namespace
        known, usual = grammar.namespaces, grammar.default_namespaces
        prefixes = dict.fromkeys(usual, "")
        prefixes |= {uri: prefix for prefix, uri in reversed(known.items())}
        self.aliases = {
            prefix: prefixes[uri]
            for prefix, uri in bound.items()
            if uri in prefixes and known.get(prefix) != uri
            if prefix or uri not in usual
        }
        """The DTD's prefix for each alias."""
        self.overrides: Overrides = tuple(
            (prefix, uri)
            for prefix, uri in bound.items()
            if prefix not in self.aliases
            if known.get(prefix, "") != uri or (default_was_overridden and not prefix)
        )
        self.cache: dict[object, Any] = {}
        """The writer keeps here what it has worked out for tags in this scope."""
        self._inner = Memo(self._new_inner, limit=64)

    def within(self, declarations: Mapping[str, str], name: str | None = None) -> Scope:
        """The scope inside a tag. A writer of its children must give its `name` as written."""
        uri = self.parent_namespace
        if name is not None:
            prefix, inner = prefix_of(name), self.within(declarations)
            if not prefix or "" in declarations:
                uri = None
            if prefix and inner.aliases.get(prefix) == "":
                uri = inner.bound[prefix]
        is_same = not declarations and uri == self.parent_namespace
        if is_same and self.root_namespace is not None:
            return self
        return self._inner[tuple(declarations.items()), uri]

    def _new_inner(self, key: tuple[Overrides, str | None]) -> Scope:
        declarations, parent = key
        bound = {**self.bound, **dict(declarations)}
        root_namespace, uri = self.root_namespace, bound.get("", "")
        if root_namespace is None:
            root_namespace = "" if self.grammar.is_implied("xmlns", uri) else uri
        was_overridden = "" in dict(self.overrides)
        inner = Scope(self.grammar, bound, root_namespace, was_overridden, parent)
        if self.root_namespace is None and "" in inner.aliases.values() and not uri:
            # A root that spells out the DTD's namespace leaves nothing to the DTD.
            return Scope(self.grammar, bound | {"": ""}, root_namespace, False, parent)
        return inner

    def entered(self, tag: list[str]) -> Scope:
        """Like `within`, for a tag's attributes as [name, value, name, ...]."""
        return self.within(declarations_in(dict(zip(tag[::2], tag[1::2], strict=True))))

    def _renamed(self, element: str, written: list[str]) -> dict[str, str]:
        """The new name of each prefix in a tag that needs one.

        An alias becomes the DTD's prefix. If the tag also uses that prefix for another
        URI, that use gets a new prefix.
        """
        used = {*map(prefix_of, written)} - {""}
        renamed = {p: self.aliases[p] for p in used if self.aliases.get(p)}
        if (prefix := prefix_of(element)) in self.aliases:
            renamed[prefix] = self.aliases[prefix]
        clashes = (used | {prefix}) & {*renamed.values()} & dict(self.overrides).keys()
        return renamed | {clash: self.unused_prefix(clash) for clash in clashes}

    def dtd_attribute_names(self, element: str, written: list[str]) -> list[str]:
        """A tag's attribute names with the DTD's prefixes, unless two would then be equal."""
        taken, names = set(written), []
        renamed = self._renamed(element, written)
        for name in written:
            if declares_namespace(name):
                old = name[6:]
                new = self.aliases.get(old) or renamed.get(old, old)
                translated = declaration_of(new) if old in self.aliases else name
            else:  # no attribute is in the default namespace
                prefix = renamed.get(prefix_of(name)) if ":" in name else None
                translated = with_prefix(name, prefix) if prefix else name
            names.append(name if translated in taken else translated)
            taken.add(translated)
        return names

    def translated(self, name: str, tag: list[str]) -> tuple[str, list[str], Overrides]:
        """A tag's name and attributes with the DTD's prefixes, and its overrides."""
        written, known = tag[::2], self.grammar.namespaces
        renamed, overrides = self._renamed(name, written), dict(self.overrides)
        # The DTD's prefixes that the file overrides, but that now replace an alias.
        displaced = {
            new_prefix
            for new_prefix in renamed.values()
            if overrides.pop(new_prefix, None) is not None
        }
        for prefix, new_prefix in renamed.items():
            displaces_default = not new_prefix and new_prefix in displaced
            if known.get(new_prefix) != self.bound[prefix] or displaces_default:
                overrides[new_prefix] = self.bound[prefix]
        translated = []
        names = self.dtd_attribute_names(name, written)
        for old, new, text in zip(written, names, tag[1::2], strict=True):
            if not (declares_namespace(old) and old == new and old[6:] in displaced):
                translated += [new, text]
            if ":" in old and old == new and (prefix := prefix_of(old)) in self.aliases:
                overrides[prefix] = self.bound[prefix]
        if (prefix := prefix_of(name)) in renamed:
            name = with_prefix(name, renamed[prefix])
        return name, translated, tuple(overrides.items())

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
