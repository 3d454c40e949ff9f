"""Reading the records of a file of any size, also inside an envelope.

A record is an outermost element of the wanted classes. Each gets a tape of its own, so
that one which is kept holds on to nothing else.

An envelope is a document of another format, such as an OAI-PMH reply. Its own elements may
have the same names as declared ones, and records often inherit its namespace, so a name
alone decides nothing.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from ..base.errors import Position, XmlError
from ..base.syntax import prefix_of
from ..model.element_info import Binding
from ..model.origin import NO_SOURCE, Origin
from ..model.slots import BaseElement
from ..xml.events import Events
from ..xml.parser import Piece, unpacked
from ..xml.tape import END, NAMESPACES, START, Tape
from ..xml.translator import NAMESPACES_BY_TEXT
from .builder import Builder, Recovery
from .drift import Drift, Placement, table_of
from .reading import not_read, root_advice, warn


def is_foreign(binding: Binding, tape: Tape) -> bool:
    """Whether a root is not declared, or has a default namespace that is not the DTD's."""
    if tape.kind(0) != NAMESPACES:
        return not binding.info_of(tape.name(0)).name
    is_declared = binding.info_of(tape.name(1)).name
    return not is_declared or "" in dict(tape.by_text(0, NAMESPACES_BY_TEXT))


class Envelope:
    """Is told of each element around the records, and says which are records."""

    def __init__(self, binding: Binding) -> None:
        self._grammar = binding.grammar
        # For each open element: whether it is of the format, and its foreign namespace.
        self._open = [(False, "")]
        self.doubt = ""
        """For the warning, about the first element that was skipped and may be a record."""

    def enter(self, tape: Tape, index: int, origin: Origin, is_wanted: bool) -> bool:
        """Whether an element is a record. If it is not, `leave` must be called at its end.

        A record has a wanted name, and is or lies in a root of the DTD or an element that
        states the DTD's namespace.
        """
        name, grammar = tape.name(index), self._grammar
        is_ours, outer_namespace = self._open[-1]
        prefix = prefix_of(name)
        expected = grammar.namespaces.get(prefix, "")
        namespace = dict(origin.namespaces).get(prefix, expected)
        foreign = "" if namespace == expected else namespace
        if prefix:
            is_stated = prefix in grammar.namespaces
        else:  # the tape no longer shows a prefix that stood for the DTD's namespace
            is_stated = bool(outer_namespace) or "xmlns" in tape.attributes(index)[::2]
        is_ours |= is_stated and namespace == expected
        is_ours |= grammar.element_name(name) in grammar.roots
        if is_ours and is_wanted:
            return True
        # If the DTD has no namespace, one that an element itself states may be the format's.
        is_other = foreign and (expected or foreign == outer_namespace)
        if is_wanted and not (is_other or self.doubt) and len(self._open) > 1:
            self.doubt = (
                f"a <{name}> outside the DTD's roots was skipped;"
                f" if it is a record, generate the package with --root {name} too"
            )
        self._open.append((is_ours, outer_namespace if prefix else foreign))
        return False

    def leave(self) -> None:
        self._open.pop()


Stretch = tuple[Piece, int, int]
"""A piece, and the numbers there of a record's first element and of that after its last."""

_BATCH = 16  # so few that they stay in the processor's cache


class RecordReader:
    """Takes the pieces of a file in order. `is_wanted` is by an element's name."""

    def __init__(
        self, binding: Binding, events: Events, is_wanted: Mapping[str, bool]
    ) -> None:
        self.events = events
        self.is_wanted = is_wanted
        self.placements = table_of(binding.unknown).placements
        self.drift = Drift()
        self.plain_recovery = Recovery(None, None)
        self.envelope: Envelope | None = None
        """Set while the document is one of another format, with records somewhere in it."""
        self.first_skipped = ""
        """The name of the first undeclared element outside the records, such as an xi:include."""
        # The origin inside each element that is open around the records, and around all.
        self.origins = [NO_SOURCE]
        # A record that has not ended: its events so far, its origin, and where it lies.
        self.unfinished: Tape | None = None
        self.unfinished_origin = NO_SOURCE
        self.stretches: list[Stretch] = []

    def begin(self, piece: Piece, stop: int) -> None:
        """Start on the next piece, of which the events before `stop` are to be read."""
        self.piece, self.stop = piece, stop
        self.index = piece.first
        self.number = 0  # of the next element, among those that start in the piece

    def take(self) -> list[BaseElement]:
        """The next few records that end in the piece. An empty list once there are no more."""
        tape = self.piece.tape
        found: list[BaseElement] = []
        if self.unfinished is not None and self.index < self.stop:
            self._continue(tape, self.unfinished, found)
        index, origin = self.index, self.origins[-1]
        while index < self.stop and len(found) < _BATCH:
            kind = tape.kind(index)
            if kind == START and self._is_record(tape, index, origin):
                end = tape.end_of(index)
                if not 0 <= end < self.stop:
                    self._hold(tape, index, origin)
                    index = self.stop
                    break
                found.append(self._record(tape.subtree(index), origin, None))
                self.number += tape.count(end)
                origin, index = self.origins[-1], end
            elif kind == START:
                placement: Placement = tape.by_name(index, self.placements)
                if not (placement.table.is_declared or self.first_skipped):
                    self.first_skipped = "" if self.envelope else tape.name(index)
                self.origins.append(origin)
                self.number += 1
            elif kind == END:
                if self.envelope is not None:
                    self.envelope.leave()
                self.origins.pop()
                origin = self.origins[-1]
            elif kind == NAMESPACES:
                origin = NO_SOURCE.within[tape.by_text(index, NAMESPACES_BY_TEXT)]
            index += 1
        self.index = index
        return found

    def _is_record(self, tape: Tape, index: int, origin: Origin) -> bool:
        is_wanted = tape.by_name(index, self.is_wanted)
        if self.envelope is None:
            return is_wanted
        return self.envelope.enter(tape, index, origin, is_wanted)

    def _hold(self, tape: Tape, index: int, origin: Origin) -> None:
        """Keep the start of a record that goes on in the next piece."""
        self.unfinished = held = Tape()
        held.copy(tape, index, self.stop)
        held.has_undeclared_entities = tape.has_undeclared_entities
        self.unfinished_origin = origin
        self.stretches = [(self.piece, self.number, self.number + held.elements)]

    def _continue(self, tape: Tape, held: Tape, found: list[BaseElement]) -> None:
        """Add to the record that is held. It is `found` if it ends in this piece."""
        # The piece has reopened the record's ancestors, and then the record.
        end, before = tape.end_of(len(self.origins) - 1), held.elements
        has_ended = 0 <= end < self.stop
        held.copy(tape, self.index, end + 1 if has_ended else self.stop)
        held.has_undeclared_entities |= tape.has_undeclared_entities
        self.index = end + 1 if has_ended else self.stop
        self.number = held.elements - before
        self.stretches.append((self.piece, 0, self.number))
        if has_ended:
            stretches, self.unfinished, self.stretches = self.stretches, None, []
            found.append(self._record(held, self.unfinished_origin, stretches))

    def _record(
        self, tape: Tape, origin: Origin, stretches: list[Stretch] | None
    ) -> BaseElement:
        """Without `stretches`, it is the piece's next element."""
        placement: Placement = tape.by_name(0, self.placements)
        unreadable, recovery = self.drift.unreadable, self.plain_recovery
        self.drift.flag(tape, 0, placement.table)
        if self.drift.unreadable != unreadable:  # reading such a value names its line
            stretches = stretches or [
                (self.piece, self.number, self.number + tape.elements)
            ]
            recovery = Recovery(self._locator(stretches), self.events.doctype)
        builder = Builder(tape, NO_SOURCE, recovery)
        return builder.element(placement.table, 0, origin, 1)

    def _locator(self, stretches: list[Stretch]) -> Callable[[int], Position]:
        events, locations = self.events, array("q")
        for piece, start, stop in stretches:
            locations.extend(events.locations(piece)[start:stop])
        position = (
            events.position if events.expanded else partial(unpacked, events.name)
        )
        return partial(_locate, position, locations)


def _locate(
    position: Callable[[int], Position], locations: Sequence[int], number: int
) -> Position:
    return position(locations[number - 1])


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
