"""Playing a tape back as calls, for tools that take one event at a time."""

from __future__ import annotations

from collections.abc import Callable

from ..runtime.xml.parser import Piece
from ..runtime.xml.tape import END, START, TEXT


def replay(
    piece: Piece,
    start: Callable[[str, list[str]], None],
    end: Callable[[], None],
    text: Callable[[str], None],
    other: Callable[[int, str], None] | None = None,
) -> None:
    """Make a call for each event. `start` gets attributes as [name, value, name, ...].

    `other` gets the kind and the text of a comment, an instruction or a CDATA section.
    """
    tape = piece.tape
    for index in range(piece.first, tape.size()):
        kind = tape.kind(index)
        if kind == START:
            start(tape.name(index), tape.attributes(index))
        elif kind == END:
            end()
        elif kind == TEXT:
            text(tape.text(index))
        elif other:
            other(kind, tape.text(index))
