"""An element's unbuilt children as bytes, for a pickle, and back."""

from __future__ import annotations

from ..model.origin import NO_SOURCE, Origin
from ..model.slots import BaseElement, UnbuiltContent
from ..xml.tape import END, SEPARATOR, START, TEXT, Tape
from .builder import Builder
from .drift import Drift
from .recovery import Recovery
from .tables import table_of


def dump_content(unbuilt: UnbuiltContent, element: BaseElement) -> bytes | None:
    """None if something inside has drifted: it must be built, to keep the line of its error."""
    tape = unbuilt.tape
    for index in range(element._index + 1, tape.end_of(element._index)):
        if tape.marks(index):
            return None
    return tape.dump(element._index)


def restore_content(element: BaseElement, dump: bytes) -> None:
    """Give an element the children in a dump, unbuilt."""
    tape = Tape()
    for event in dump.decode().split("\0")[:-1]:
        kind, text = ord(event[0]) - ord("0"), event[1:]
        if kind == START:
            strings = text.split(SEPARATOR)
            tape.add_start(strings[0], strings[1:])
        elif kind == END:
            tape.add_end()
        elif kind == TEXT:
            tape.add_text(text)
        else:
            tape.add(kind, text)
    table, expanded = table_of(element._info), element._origin.expanded
    Drift().mark(tape, 0, table)  # the bindings may have been regenerated since
    origin = NO_SOURCE if expanded is None else Origin(expanded)
    Builder(tape, origin, Recovery(None, None)).adopt(element)
