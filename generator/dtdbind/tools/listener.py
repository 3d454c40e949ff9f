"""Playing a tape back as calls, for tools that take one event at a time."""

from __future__ import annotations

from ..runtime.xml.tape import (
    CDATA,
    COMMENT,
    END,
    INSTRUCTION,
    SEPARATOR,
    START,
    TEXT,
    Tape,
)


class Listener:
    """Takes a document's events."""

    def start(self, name: str, tag: list[str]) -> None:
        """A start tag, with its attributes as [name, value, name, value, ...]."""

    def end(self) -> None:
        """The open element ends."""

    def text(self, text: str) -> None:
        """Character data. White space is left out where the DTD allows only elements."""

    def cdata(self) -> None:
        """The text that comes next has a CDATA section in it."""

    def comment_or_pi(self, target: str) -> None:
        """A processing instruction, or with no target a comment."""


def replay(tape: Tape, first: int, listener: Listener) -> None:
    """Give a listener the events from `first` on."""
    start, end, text = listener.start, listener.end, listener.text
    for index in range(first, tape.size()):
        kind = tape.kind(index)
        if kind == START:
            start(tape.name(index), tape.attributes(index))
        elif kind == END:
            end()
        elif kind == TEXT:
            text(tape.text(index))
        elif kind == CDATA:
            listener.cdata()
        elif kind == COMMENT:
            listener.comment_or_pi("")
        elif kind == INSTRUCTION:
            listener.comment_or_pi(tape.text(index).partition(SEPARATOR)[0])
