"""The validator's loop over a tape.

It only notices that something may be wrong. It then asks its `Validator`, which works
out what that is and reports it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from ..grammar.automaton import State
from ..xml.namespaces import Overrides
from ..xml.tape import CDATA, END, NAMESPACES, START, TEXT, Tape
from ..xml.translator import NAMESPACES_BY_TEXT
from .frames import ElementChecks, ElementFrame, LinkedAttribute, Shortcut
from .key_check import KeyCheck

DROPPED = 4
"""A mark on the tape: a rewrite leaves this element out."""
SEALED = 8
"""A mark on the tape: nothing inside this element needs checking."""


class Inspector(Protocol):
    """What takes a closer look at whatever the loop notices. `Validator` is one."""

    def rescope(self, namespaces: Overrides, at_root: bool, /) -> bool: ...
    def step(self, parent: ElementFrame, child: ElementFrame, /) -> State: ...
    def undeclared(self, parent: ElementFrame, child: ElementFrame, /) -> None: ...
    def undeclared_entities(self, at: ElementFrame, key: str, text: str, /) -> None: ...
    def check_root(self, at: ElementFrame, /) -> None: ...
    def check_tag(self, at: ElementFrame, tag: list[str], /) -> list[str]: ...
    def check_end(self, at: ElementFrame, /) -> None: ...
    def stray_text(self, at: ElementFrame, text: str, /) -> None: ...
    def stray_cdata(self, at: ElementFrame, /) -> None: ...
    def stray_comment_or_pi(self, at: ElementFrame, text: str, /) -> None: ...

    key_check: KeyCheck


class Matcher:
    """Takes the tapes of a file in order. `top` is the innermost open element."""

    def __init__(self) -> None:
        self.top = ElementFrame()
        self.count = 0
        """How many elements have started."""
        self.index = 0
        """The event that is being checked."""
        self.heeded_marks = 0
        """Which of `DROPPED` and `SEALED` count."""
        self.checks_by_name: Mapping[str, ElementChecks | None] = {}
        self.shortcuts: dict[LinkedAttribute, Shortcut] = {}
        self.namespaces: Overrides = ()  # of the last start tag
        # Whether even a tag that looks right needs a closer look.
        self.is_thorough = False

    def begin(
        self,
        checks_by_name: Mapping[str, ElementChecks | None],
        key_check: KeyCheck,
        is_thorough: bool,
    ) -> None:
        """Start on a document."""
        self.top, self.namespaces, self.index = ElementFrame(), (), 0
        self.checks_by_name = checks_by_name
        self.shortcuts = key_check.shortcuts
        self.is_thorough = is_thorough

    def run(
        self,
        validator: Inspector,
        tape: Tape,
        start: int,
        stop: int,
        locations: Sequence[int] | None,
    ) -> None:
        """Check a range of events. Without `locations`, each element's is its ordinal."""
        first = self.count
        declared: Overrides | None = None  # by a NAMESPACES event, for the next element
        index = start - 1
        while index + 1 < stop:
            self.index = index = index + 1
            kind, frame = tape.kind(index), self.top
            checks = frame.checks
            if kind == START:
                end = tape.end_of(index)
                marks = self.heeded_marks and self.heeded_marks & tape.marks(index)
                if marks & DROPPED:
                    self.count += tape.count(end)
                    index = end
                    declared = None
                    continue
                is_short = index < end <= index + 2 and end < stop and declared is None
                if is_short and self._passes_as_leaf(tape, index, end, frame):
                    index = end
                    continue
                parent, frame = frame, frame.child(tape.name(index), self.count)
                frame.location = (
                    self.count if locations is None else locations[self.count - first]
                )
                frame.namespaces = parent.namespaces if declared is None else declared
                self.top, declared = frame, None
                self.count += 1
                self._start(validator, tape, index, frame, parent)
                if marks:
                    self.count, index = self.count + tape.count(end) - 1, end
                    self._leave(validator, frame)
            elif kind == END:
                if checks is not None and (
                    checks.has_typed_text or not frame.state.final
                ):
                    validator.check_end(frame)
                self._leave(validator, frame)
            elif kind == NAMESPACES:
                declared = tape.by_text(index, NAMESPACES_BY_TEXT)
            elif kind == TEXT:
                if checks is not None and checks.has_typed_text:
                    frame.text = frame.text or []
                    frame.text.append(tape.text(index))
                elif checks is not None and not checks.has_text:
                    validator.stray_text(frame, tape.text(index))
                if tape.has_undeclared_entities:
                    validator.undeclared_entities(frame, "", tape.text(index))
            elif checks is None or checks.has_text:
                pass
            elif kind == CDATA:
                validator.stray_cdata(frame)
            elif checks.is_empty:
                validator.stray_comment_or_pi(frame, tape.text(index))

    def _passes_as_leaf(
        self, tape: Tape, index: int, end: int, parent: ElementFrame
    ) -> bool:
        """Count an element that holds at most a text and is plainly valid. It needs no frame."""
        checks: ElementChecks | None = tape.by_name(index, self.checks_by_name)
        if (
            checks is None
            or not checks.may_be_plain_leaf
            or not (checks.has_text or end == index + 1)
        ):
            return False
        if self.is_thorough or parent.namespaces is not self.namespaces:
            return False
        if tape.has_undeclared_entities or parent.checks is None:
            return False
        if tape.failures(index, checks.unlinked_attribute_test):
            return False
        moves: dict[str, State] = parent.state.moves
        after = moves.get(checks.name)
        if after is None:
            return False
        parent.state = after
        parent.count_child(tape.name(index))
        parent.has_stray_content = False
        self.count += 1
        return True

    def _start(
        self,
        validator: Inspector,
        tape: Tape,
        index: int,
        frame: ElementFrame,
        parent: ElementFrame,
    ) -> None:
        if frame.namespaces is not self.namespaces:
            self.namespaces = frame.namespaces
            self.is_thorough = validator.rescope(frame.namespaces, not parent.name)
        checks: ElementChecks | None = tape.by_name(index, self.checks_by_name)
        frame.checks = checks
        if checks is None:
            validator.undeclared(parent, frame)
        else:
            frame.state = checks.start
            if parent.checks is not None:
                moves: dict[str, State] = parent.state.moves
                after = moves.get(checks.name)
                parent.state = validator.step(parent, frame) if after is None else after
            elif not parent.name:
                validator.check_root(frame)
            is_suspect = self.is_thorough or checks.has_free_prefix
            is_plain = not (
                is_suspect or tape.failures(index, checks.unlinked_attribute_test)
            )
            if not is_plain and (
                is_suspect or tape.failures(index, checks.attribute_test)
            ):
                tag = validator.check_tag(frame, tape.attributes(index))
                self._check_links(validator, frame, checks, tag)
            elif checks.has_linked_default or not is_plain:
                self._check_links(validator, frame, checks, tape.attributes(index))
        if tape.has_undeclared_entities:
            tag = tape.attributes(index)
            for at in range(0, len(tag), 2):
                validator.undeclared_entities(frame, tag[at], tag[at + 1])

    def _check_links(
        self,
        validator: Inspector,
        frame: ElementFrame,
        checks: ElementChecks,
        tag: list[str],
    ) -> None:
        link: LinkedAttribute
        for link in checks.links:
            text = link.text_in(tag)
            if text is not None:
                shortcut: Shortcut | None = self.shortcuts.get(link)
                if shortcut is None or not shortcut.settles(link, text, tag, frame):
                    validator.key_check.note(frame, link, text, tag)

    def _leave(self, validator: Inspector, frame: ElementFrame) -> None:
        parent = frame.parent
        assert parent is not None
        # The frame may be kept for a reference that is yet to be found.
        frame.counts = None
        self.top = parent
        if parent.checks is not None:
            parent.has_stray_content = (
                parent.has_stray_content and parent.checks.is_empty
            )
        elif not parent.name:
            validator.key_check.finish()

    def pass_over(self, name: str) -> bool:
        """Count a child that is known to be sound and is not parsed, if it may stand here."""
        parent = self.top
        after = parent.state.moves.get(name)
        if after is None:
            return False
        parent.state = after
        parent.count_child(name)
        return True
