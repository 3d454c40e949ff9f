"""Reading the records of a file of any size."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any

from ..base.errors import XmlError
from ..model.element_info import Binding
from ..model.tree import names_of
from ..xml.events import Events
from ..xml.parser import Piece
from ..xml.tape import NAMESPACES
from .reading import not_read, warn
from .records import RecordReader


def read_each(
    binding: Binding,
    events: Events,
    classes: tuple[type, ...],
    roots: Sequence[str],
    advice: str | None,
    check: Callable[[Piece], tuple[int, XmlError] | None] | None = None,
) -> Generator[Any, None, None]:
    """Each outermost instance of the classes, once it is complete.

    With `roots`, the first document must start at one of them, and so must any later
    one whose root is declared. `advice` ends the DriftWarning; with None, there is none.
    `check` is given each piece first, and may name an event at which to stop, and why.
    """
    reader = RecordReader(binding, events, names_of(binding, classes))
    documents, foreign_roots, unread = 0, 0, ""
    with closing(events.pieces()) as pieces:
        for piece in pieces:
            stop, error = (check and check(piece)) or (piece.tape.size(), None)
            if piece.first == 0 and stop > 0:
                written = piece.tape.name(piece.tape.kind(0) == NAMESPACES)
                info, documents = binding.info_of(written), documents + 1
                if documents > 1 and not info.name:
                    foreign_roots += 1  # bulk files mix in documents of other formats
                elif roots and info.name not in roots:
                    cure = f"to open it, pass root={info.cls.__name__}"
                    raise events.wrong_root(written, roots, cure)
            reader.begin(piece, stop)
            while records := reader.take():
                yield from records
            unread = unread or not_read(piece)
            if reader.first_skipped and not (unread or foreign_roots):
                unread = f"<{reader.first_skipped}> is not declared, and was skipped"
            if error:
                raise error
    if advice is not None:
        warn(binding, reader.drift, unread, events.name, advice, foreign_roots)
