"""Reading a document that is in memory, and the warning about what did not fit."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence

from ..base.errors import DriftWarning, Position, counted, error_at
from ..model.element_info import Binding, ElementInfo
from ..model.origin import Origin
from ..model.slots import BaseElement
from ..xml.expanded_source import ExpandedSource, parse_whole
from ..xml.parser import Piece
from ..xml.translator import NAMESPACES_BY_TEXT
from .builder import Builder, Recovery
from .drift import Drift, table_by_name


def read(
    binding: Binding, expanded: ExpandedSource, roots: Sequence[str] = ()
) -> tuple[BaseElement, Drift]:
    """A new tree of a document. With `roots`, its root must be one of them.

    Only the first call parses the text and finds its drift.
    """
    piece, drift = parse_whole(binding.grammar, expanded), Drift()
    tape = piece.tape
    if piece.error and not tape.elements:
        raise piece.error
    index = piece.root_index
    table = table_by_name(binding, written := tape.name(index))
    if roots and table.info.name not in roots:
        from ..xml.diagnosis import wrong_root

        message = wrong_root(binding.grammar, written, roots, root_advice(table.info))
        raise error_at(expanded.position_of(1), message)
    if piece.error:
        raise piece.error
    if not piece.is_flagged:
        drift.flag(tape, index, table)
        piece.is_flagged = True
    builder = builder_for(expanded, piece)
    origin = builder.origin
    if index:
        origin = origin.within[tape.by_text(0, NAMESPACES_BY_TEXT)]
    return builder.element(table, index, origin, 1), drift


def builder_for(expanded: ExpandedSource, piece: Piece) -> Builder:
    recovery = Recovery(expanded.position_of, expanded.doctype)
    return Builder(piece.tape, Origin(expanded), recovery)


def position_of(element: BaseElement) -> Position | None:
    """Where an element stood in the text that it was read from, if that is kept."""
    expanded = element._origin.expanded
    return None if expanded is None else expanded.position_of(element._number)


def root_advice(root: ElementInfo) -> str:
    """What to do about a document whose root is declared, but was not expected."""
    return f"to open it, pass root={root.cls.__name__}"


def not_read(piece: Piece) -> str:
    """The first thing that a piece refers to and that was not read, as the warning puts it."""
    if piece.doctype.prolog.unread:
        return piece.doctype.prolog.unread[0][0]
    entity = piece.translator.first_entity if piece.translator else ""
    return entity and piece.doctype.why_unresolved(entity)


def warn_of_drift(
    binding: Binding, expanded: ExpandedSource, drift: Drift, advice: str
) -> None:
    """Give the warning for a document that `read` has read."""
    assert expanded.piece is not None
    unread = not_read(expanded.piece)
    if unread or drift.set_aside or drift.unreadable:
        warn(binding, drift, unread, expanded.source.name, advice)


def warn(
    binding: Binding,
    drift: Drift,
    unread: str,
    name: str,
    advice: str,
    foreign_roots: int = 0,
) -> None:
    """Give the one DriftWarning for the file of this name, if there is a reason."""
    found = []
    if drift.set_aside:
        count = counted(drift.set_aside, "unexpected element")
        found.append(f"{count} or text kept in .extra")
    if drift.unreadable:
        count = counted(drift.unreadable, "value")
        found.append(f"{count} missing or not of the right type")
    if foreign_roots:
        count = counted(foreign_roots, "document")
        found.append(f"{count} with a root that is not declared")
    if unread:
        found.append(unread)
    if not found:
        return
    # The caller is the first frame outside the runtime and the package.
    ours = (
        __name__.rsplit(".", 2)[0] + ".",
        binding.unknown.cls.__module__.rpartition(".")[0] + ".",
    )
    level = 1
    while f"{sys._getframe(level - 1).f_globals.get('__name__')}.".startswith(ours):
        level += 1
    message = f"{name}: {' and '.join(found)}; {advice}"
    warnings.warn(message, DriftWarning, stacklevel=level)
