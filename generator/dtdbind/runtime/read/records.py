"""Cutting the records of a stream out of its pieces.

A record is an outermost element of the wanted classes. Each gets a tape of its own,
so that one which is kept holds on to nothing else.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ..base.errors import Position
from ..model.element_info import Binding
from ..model.origin import NO_SOURCE, Origin
from ..model.slots import BaseElement
from ..xml.events import Events
from ..xml.parser import Piece, unpacked
from ..xml.tape import END, NAMESPACES, START, Tape
from ..xml.translator import NAMESPACES_BY_TEXT
from .builder import Builder
from .drift import Drift
from .envelope import Envelope
from .recovery import Recovery
from .tables import Placement, table_of

Span = tuple[Piece, int, int]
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
        self.spans: list[Span] = []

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
        self.spans = [(self.piece, self.number, self.number + held.elements)]

    def _continue(self, tape: Tape, held: Tape, found: list[BaseElement]) -> None:
        """Add to the record that is held. It is `found` if it ends in this piece."""
        # The piece has reopened the record's ancestors, and then the record.
        end, before = tape.end_of(len(self.origins) - 1), held.elements
        has_ended = 0 <= end < self.stop
        held.copy(tape, self.index, end + 1 if has_ended else self.stop)
        held.has_undeclared_entities |= tape.has_undeclared_entities
        self.index = end + 1 if has_ended else self.stop
        self.number = held.elements - before
        self.spans.append((self.piece, 0, self.number))
        if has_ended:
            spans, self.unfinished, self.spans = self.spans, None, []
            found.append(self._record(held, self.unfinished_origin, spans))

    def _record(
        self, tape: Tape, origin: Origin, spans: list[Span] | None
    ) -> BaseElement:
        """Without `spans`, it is the piece's next element."""
        placement: Placement = tape.by_name(0, self.placements)
        unreadable, recovery = self.drift.unreadable, self.plain_recovery
        self.drift.flag(tape, 0, placement.table)
        if self.drift.unreadable != unreadable:  # reading such a value names its line
            spans = spans or [(self.piece, self.number, self.number + tape.elements)]
            recovery = Recovery(self._locator(spans), self.events.doctype)
        builder = Builder(tape, NO_SOURCE, recovery)
        return builder.element(placement.table, 0, origin, 1)

    def _locator(self, spans: list[Span]) -> Callable[[int], Position]:
        events, locations = self.events, array("q")
        for piece, start, stop in spans:
            locations.extend(events.locations(piece)[start:stop])
        position = (
            events.position if events.expanded else partial(unpacked, events.name)
        )
        return partial(_locate, position, locations)


def _locate(
    position: Callable[[int], Position], locations: Sequence[int], number: int
) -> Position:
    return position(locations[number - 1])
