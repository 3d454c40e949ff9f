"""Reading the records of a file of any size."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any

from ..base.errors import XmlError
from ..model.element_info import Binding
from ..xml.events import Events
from ..xml.parser import Piece
from .envelope import Envelope, is_foreign
from .reading import not_read, root_advice, warn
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
    one whose root is declared; or else it must be an envelope that has a record in it.
    `advice` ends the DriftWarning; with None, there is none.
    `check` is given each piece first, and may name an event at which to stop, and why.
    """
    is_wanted = binding.names_matching[classes]
    reader = RecordReader(binding, events, is_wanted)
    documents, foreign_roots, unread = 0, 0, ""
    envelope, not_found = None, None
    with closing(events.pieces()) as pieces:
        for piece in pieces:
            stop, error = (check and check(piece)) or (piece.tape.size(), None)
            if piece.first == 0 and stop > 0:
                info, documents = binding.info_of(root_name(piece)), documents + 1
                reader.envelope = None
                if documents > 1 and not (info.name or envelope):
                    foreign_roots += 1  # bulk files mix in documents of other formats
                elif roots and info.name not in roots:
                    wrong = wrong_root(binding, events, piece, roots)
                    if is_wanted[""] or not is_foreign(binding, piece.tape):
                        raise wrong
                    not_found = wrong if documents == 1 else not_found
                    reader.envelope = envelope = envelope or Envelope(binding)
            reader.begin(piece, stop)
            while records := reader.take():
                not_found = None
                yield from records
            unread = unread or not_read(piece)
            if reader.first_skipped and not (unread or foreign_roots):
                unread = f"<{reader.first_skipped}> is not declared, and was skipped"
            if error:
                raise error
    doubt = envelope.doubt if envelope else ""
    if not_found:
        not_found.message += doubt and f"; {doubt}"
        raise not_found
    if advice is not None:
        unread = " and ".join(filter(None, [unread, doubt]))
        warn(binding, reader.drift, unread, events.name, advice, foreign_roots)


def root_name(piece: Piece) -> str:
    """The root's name in the first piece of a document."""
    return piece.tape.name(piece.root_index)


def wrong_root(
    binding: Binding, events: Events, piece: Piece, roots: Sequence[str]
) -> XmlError:
    name = root_name(piece)
    return events.wrong_root(name, roots, root_advice(binding.info_of(name)))
