"""What the event source talks to. This module is compiled too."""

from __future__ import annotations

from typing import Any

from .tags import listed


class Listener:
    """Takes a document's events. A tag is its attributes, as [name, value, name, ...]."""

    def __init__(self) -> None:
        self.wants_comments = False
        """Whether `comment_or_pi` and `cdata` are to be called."""
        self.ignores_space = False
        """While this is true, text that is all white space need not be passed on."""
        self.ignores_text = False
        """Likewise for any text."""

    def begin(self) -> None:
        """A document starts. A file may hold several, end to end."""

    def start(self, name: str, tag: Any) -> None:
        pass

    def end(self, name: str) -> None:
        """The open element ends. Do not go by `name`: the compiled core leaves it empty."""

    def text(self, piece: str) -> None:
        """Character data. A run of it may come in several pieces."""

    def cdata(self) -> None:
        """A CDATA section starts."""

    def comment_or_pi(self, target: str) -> None:
        """A processing instruction, or with no target a comment."""

    def foreign(self, namespaces: Any) -> None:
        """From the next tag on, these prefixes mean other than what the DTD says."""

    def unresolved(self, entity: str, attribute: str) -> None:
        """The last tag's attribute, or else the last text, has an entity that is not declared."""


class Relay(Listener):
    """Gives each event to several listeners in turn."""

    def __init__(self, *listeners: Any) -> None:
        Listener.__init__(self)
        self.listeners = listeners
        self.wants_comments = any(each.wants_comments for each in listeners)

    def begin(self) -> None:
        for listener in self.listeners:
            listener.begin()

    def start(self, name: str, tag: Any) -> None:
        attributes = listed(tag)
        for listener in self.listeners:
            listener.start(name, attributes)

    def end(self, name: str) -> None:
        for listener in self.listeners:
            listener.end(name)

    def text(self, piece: str) -> None:
        for listener in self.listeners:
            listener.text(piece)

    def cdata(self) -> None:
        for listener in self.listeners:
            listener.cdata()

    def comment_or_pi(self, target: str) -> None:
        for listener in self.listeners:
            listener.comment_or_pi(target)

    def foreign(self, namespaces: Any) -> None:
        for listener in self.listeners:
            listener.foreign(namespaces)

    def unresolved(self, entity: str, attribute: str) -> None:
        for listener in self.listeners:
            listener.unresolved(entity, attribute)
