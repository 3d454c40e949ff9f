"""Passing events on in the DTD's terms. This module is compiled too.

It stands between expat and a listener only once a document needs it.
"""

from __future__ import annotations

from typing import Any

from .listener import Listener
from .tags import listed, may_declare


class Translator(Listener):
    """Gives names the DTD's prefixes, and tells of entities that nothing declares."""

    def __init__(
        self, listener: Listener, scope: Any, undeclared_entities: Any
    ) -> None:
        Listener.__init__(self)
        self.wants_comments = listener.wants_comments
        self.listener = listener
        self.scope = scope  # None if the grammar takes names as they are written
        self.undeclared_entities = undeclared_entities
        self.has_undeclared_entities = False
        self.has_aliases = False
        self.in_force: tuple[tuple[str, str], ...] = ()
        self.told: tuple[tuple[str, str], ...] = ()
        self.depth = 0
        self.entered_at = 0
        self.outer: list[tuple[Any, int]] = []

    def _set_scope(self, scope: Any) -> None:
        self.scope = scope
        self.has_aliases = bool(scope.aliases)
        self.in_force = scope.foreign

    def start(self, name: str, tag: Any) -> None:
        self.depth += 1
        if self.scope is not None and may_declare(tag):
            self.outer.append((self.scope, self.entered_at))
            self.entered_at = self.depth
            self._set_scope(self.scope.entered(listed(tag)))
        namespaces = self.in_force
        if self.has_aliases:
            name, tag, namespaces = self.scope.translated(name, listed(tag))
        if namespaces is not self.told:
            self.told = namespaces
            self.listener.foreign(namespaces)
        if not self.has_undeclared_entities:
            self.listener.start(name, tag)
            self.ignores_space = self.listener.ignores_space
            return
        self.ignores_space = False
        tag, found = self.undeclared_entities.in_tag(listed(tag))
        self.listener.start(name, tag)
        for entity, attribute in found:
            self.listener.unresolved(entity, attribute)

    def end(self, name: str) -> None:
        if self.depth == self.entered_at and self.outer:
            scope, self.entered_at = self.outer.pop()
            self._set_scope(scope)
        self.depth -= 1
        self.listener.end(name)
        self.ignores_space = (
            self.listener.ignores_space and not self.has_undeclared_entities
        )

    def text(self, piece: str) -> None:
        self.ignores_space = False
        if not self.has_undeclared_entities:
            self.listener.text(piece)
            return
        piece, entities = self.undeclared_entities.in_text(piece)
        self.listener.text(piece)
        for entity in entities:
            self.listener.unresolved(entity, "")

    def cdata(self) -> None:
        self.listener.cdata()

    def comment_or_pi(self, target: str) -> None:
        self.listener.comment_or_pi(target)
