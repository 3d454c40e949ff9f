"""An element's unbuilt children as bytes, for a pickle, and back."""

from __future__ import annotations

from ..model.origin import NO_SOURCE, Origin
from ..model.slots import BaseElement, UnbuiltContent
from ..xml.tape import Tape
from .builder import Builder
from .drift import Drift
from .recovery import Recovery
from .tables import table_of


def dump_content(unbuilt: UnbuiltContent, element: BaseElement) -> bytes | None:
    """None if something inside has drifted: it must be built, to keep the line of its error."""
    tape = unbuilt.tape
    for index in range(element._index + 1, tape.end_of(element._index)):
        if tape.flags(index):
            return None
    return tape.dump(element._index)


def restore_content(element: BaseElement, dump: bytes) -> None:
    """Give an element the children in a dump, unbuilt."""
    tape = Tape()
    tape.load(dump)
    table, expanded = table_of(element._info), element._origin.expanded
    Drift().flag(tape, 0, table)  # the bindings may have been regenerated since
    origin = NO_SOURCE if expanded is None else Origin(expanded)
    Builder(tape, origin, Recovery(None, None)).adopt(element)
