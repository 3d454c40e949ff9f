"""The validator's loop over a tape, and what it keeps of each element type and open element.

The loop only notices that something may be wrong. It then asks its `Validator`, which works
out what that is and reports it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

from ..base.memo import Memo
from ..base.syntax import compiled_pattern
from ..grammar.content_model import State
from ..grammar.declarations import Attribute, ElementType, Grammar
from ..grammar.references import ANY_ID, Reference
from ..grammar.value_checks import is_free, is_linked, value_fault
from ..xml.namespaces import Overrides
from ..xml.tape import (
    CDATA,
    END,
    EVERY_VALUE,
    NAMESPACES,
    START,
    TEXT,
    AttributeTest,
    Tape,
)
from ..xml.translator import NAMESPACES_BY_TEXT

DROPPED = 4
"""A flag on the tape: a rewrite leaves this element out."""
SEALED = 8
"""A flag on the tape: nothing inside this element needs checking."""

_MOST_SETTLED = 20_000
_NO_STATE = State(0)
_NO_REFERENCE = Reference()
_ASCII_NAME = r"[A-Z_a-z][-.0-9A-Z_a-z]*+"


class LinkedAttribute:
    """An attribute whose validity depends on the rest of the document.

    Most values can be checked by a plain look-up. The whole value is then a new key in each
    space of `defines`, or a key in the space `refers_to`. With `has_ids`, its words name IDs.
    """

    def __init__(self, declared: ElementType, attribute: Attribute) -> None:
        reference, xml_type = attribute.reference or _NO_REFERENCE, attribute.type
        self.declared = declared
        self.attribute = attribute
        self.name = attribute.name
        # An empty default counts only as a member of a variable.
        self.default = attribute.default or ("" if reference.role == "member" else None)
        self.by, self.after = reference.by, reference.after
        self.variables = reference.variables
        self.may_have_spaces = xml_type in ("CDATA", "IDREFS")
        self.defines: tuple[str, ...] = ()
        self.refers_to: str | None = None
        self.has_ids = False
        if attribute.typed or reference.role != "value" or self.by or self.after:
            pass
        elif attribute.name == declared.key:
            if xml_type == "ID" and not reference.forms:
                self.defines = (declared.name, ANY_ID)
            elif xml_type == "CDATA" and not reference.forms:
                self.defines = (declared.name,)
        elif attribute.reference is None:
            self.has_ids = attribute.is_reference
        elif xml_type in ("CDATA", "IDREF") and reference.forms:
            form = reference.forms[0]
            if not (form.pattern or form.item or reference.separator or self.variables):
                self.refers_to = form.groups[0][0]


class NameFaults:
    """What is wrong with each value of an ID or IDREF(S). Too few recur for a cache."""

    def __init__(self, attribute: Attribute) -> None:
        more = f"(?: {_ASCII_NAME})*+" if attribute.is_list else ""
        self.attribute = attribute
        self.is_usual = compiled_pattern[_ASCII_NAME + more].fullmatch

    def __getitem__(self, text: str) -> str | None:
        return None if self.is_usual(text) else value_fault(self.attribute, text)


def _faults_by_text(attribute: Attribute) -> Any:
    if attribute.type.startswith("ID") and not (attribute.typed or attribute.fixed):
        return NameFaults(attribute)
    return None if is_free(attribute) else Memo(partial(value_fault, attribute))


class ElementChecks:
    """An element type that a file spells as `written`, arranged for checking many instances.

    `faults` has for each attribute None if any text will do, and else a table from a
    text to what is wrong with it.
    """

    def __init__(self, grammar: Grammar, declared: ElementType, written: str) -> None:
        attributes = declared.attributes.values()
        names = [declared.name, *declared.attributes]
        self.declared = declared
        self.name = declared.name
        self.written = written
        self.automaton = grammar.automata[declared.name]
        self.start = self.automaton.start
        self.faults: dict[str, Mapping[str, object] | None] = {
            each.name: _faults_by_text(each) for each in attributes
        }
        self.required = frozenset([each.name for each in attributes if each.required])
        self.attribute_test = AttributeTest(self._faults_of, self.required)
        self.unlinked_test = AttributeTest(self._faults_or_link, self.required)
        """Fails also for each attribute that is linked."""
        self.links = [
            LinkedAttribute(declared, each)
            for each in attributes
            if is_linked(declared, each)
        ]
        self.has_linked_default = any(each.default is not None for each in self.links)
        self.has_free_prefix = any(map(grammar.has_free_prefix, names))
        self.is_empty = declared.content.kind == "empty"
        self.has_text = declared.content.has_text
        self.has_typed_text = not declared.has_plain_text
        self.may_be_plain_leaf = self.start.final and not (
            self.has_free_prefix or self.has_typed_text or self.has_linked_default
        )

    def _faults_of(self, name: str) -> Mapping[str, object] | None:
        return self.faults.get(name, EVERY_VALUE)

    def _faults_or_link(self, name: str) -> Mapping[str, object] | None:
        attribute = self.declared.attributes.get(name)
        is_link = attribute is not None and is_linked(self.declared, attribute)
        return EVERY_VALUE if is_link else self._faults_of(name)


class ElementFrame:
    """Where an element stands, and until its end tag, how its content has gone so far.

    `name` is as written, and `checks` is None if that is not declared. The element is
    number `ordinal` of its file, counting from 0, and the `nth` of its name in its
    parent. `location` is for `Events.position`.
    """

    name: str
    parent: ElementFrame | None
    checks: ElementChecks | None
    state: State
    text: list[str] | None

    def __init__(self) -> None:
        """The frame around a root, which has no name."""
        self._reset("", None)

    def _reset(self, name: str, parent: ElementFrame | None) -> None:
        self.name = name
        self.parent = parent
        self.checks = self.text = None
        self.state = _NO_STATE
        self.namespaces: Overrides = ()
        self.last_child = ""
        self.counts: dict[str, int] | None = None
        self.has_stray_content = False
        self.nth = self.ordinal = self.location = self.last_nth = 0

    def child(self, name: str, ordinal: int) -> ElementFrame:
        """The frame of the next child."""
        frame: ElementFrame = ElementFrame.__new__(ElementFrame)
        frame._reset(name, self)
        frame.nth, frame.ordinal = self.count_child(name), ordinal
        return frame

    def count_child(self, name: str) -> int:
        """Count one more child, and return how many have its name.

        A run of one name is counted in `last_nth`, so most parents need no dictionary.
        """
        if name is not self.last_child:
            if self.last_nth:
                if self.counts is None:
                    self.counts = {}
                self.counts[self.last_child] = self.last_nth
                self.last_nth = self.counts.get(name, 0)
            self.last_child = name
        self.last_nth += 1
        return self.last_nth


class KeyTable:
    """The keys of one document, and the quick check of most linked values."""

    def __init__(self) -> None:
        self.ids: dict[str, int] = {}
        self.by_space = defaultdict(dict, {ANY_ID: self.ids})
        """In each space, the location of the element that first had each key."""
        self.settled: dict[LinkedAttribute, set[object]] = defaultdict(set)
        """The values that were sound before."""
        self.ahead: list[tuple[ElementFrame, LinkedAttribute, str]] = []
        """The IDREFs that came before their IDs."""

    def settles(
        self, link: LinkedAttribute, text: str, tag: list[str], frame: ElementFrame
    ) -> bool:
        """Whether a value needs no closer look. A key that it defines is noted."""
        is_plain = text != "" and (link.may_have_spaces or " " not in text)
        if link.has_ids and is_plain:
            for word in text.split(" "):
                if word and word not in self.ids:
                    self.ahead.append((frame, link, word))
            return True
        if link.refers_to is not None and text in self.by_space[link.refers_to]:
            return True
        if link.defines and is_plain and self._is_new_key(link, text):
            for space in link.defines:
                self.by_space[space][text] = frame.location
            return True
        return _in_context(link, text, tag) in self.settled[link]

    def _is_new_key(self, link: LinkedAttribute, text: str) -> bool:
        for space in link.defines:
            if text in self.by_space[space]:
                return False
        return link.variables is None or not link.variables.may_occur_in(text)

    def settle(self, link: LinkedAttribute, text: str, tag: list[str]) -> None:
        if len(self.settled[link]) >= _MOST_SETTLED:
            self.settled[link].clear()
        self.settled[link].add(_in_context(link, text, tag))


def _in_context(link: LinkedAttribute, text: str, tag: list[str]) -> object:
    """A value, with those of the attributes that say how to read it."""
    if link.by or link.after:
        return text, value_in(tag, link.by, None), value_in(tag, link.after, None)
    return text


def value_in(tag: list[str], name: str, default: str | None) -> str | None:
    """An attribute's text in a list of names and values."""
    for at in range(0, len(tag), 2):
        if tag[at] == name:
            return tag[at + 1]
    return default


class Inspector(Protocol):
    """What takes a closer look at whatever the loop notices. `Validator` is one."""

    def rescope(self, namespaces: Overrides, at_root: bool, /) -> bool: ...
    def step(self, parent: ElementFrame, child: ElementFrame, /) -> State: ...
    def undeclared(self, parent: ElementFrame, child: ElementFrame, /) -> None: ...
    def undeclared_entities(self, at: ElementFrame, key: str, text: str, /) -> None: ...
    def check_root(self, at: ElementFrame, /) -> None: ...
    def check_tag(self, at: ElementFrame, tag: list[str], /) -> list[str]: ...
    def check_end(self, at: ElementFrame, /) -> None: ...
    def stray(self, at: ElementFrame, kind: int, text: str, /) -> None: ...
    def finish(self) -> None: ...

    check_link: Callable[[ElementFrame, LinkedAttribute, str, list[str]], None]


class Matcher:
    """Takes the tapes of a file in order. `top` is the innermost open element."""

    def __init__(self, checks_by_name: Mapping[str, ElementChecks | None]) -> None:
        self.checks_by_name = checks_by_name
        self.count = 0
        """How many elements have started."""
        self.heeded_flags = 0
        """Which of `DROPPED` and `SEALED` count."""
        self.top = ElementFrame()

    def begin(self, keys: KeyTable, is_thorough: bool) -> None:
        """Start on a document."""
        self.top = ElementFrame()
        self.keys = keys
        self.index = 0
        """The event that is being checked."""
        self.namespaces: Overrides = ()  # of the last start tag
        # Whether even a tag that looks right needs a closer look.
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
                flags = self.heeded_flags and self.heeded_flags & tape.flags(index)
                if flags & DROPPED:
                    self.count += tape.count(end)
                    index = end
                    declared = None
                    continue
                checks = tape.by_name(index, self.checks_by_name)
                is_short = index < end <= index + 2 and end < stop and declared is None
                if is_short and self._passes_as_leaf(tape, index, end, checks, frame):
                    index = end
                    continue
                name = tape.name(index) if checks is None else checks.written
                parent, frame = frame, frame.child(name, self.count)
                frame.checks = checks
                frame.location = (
                    self.count if locations is None else locations[self.count - first]
                )
                frame.namespaces = parent.namespaces if declared is None else declared
                self.top, declared = frame, None
                self.count += 1
                self._start(validator, tape, index, frame, parent)
                if flags:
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
                    validator.stray(frame, kind, tape.text(index))
                if tape.has_undeclared_entities:
                    validator.undeclared_entities(frame, "", tape.text(index))
            elif checks is None or checks.has_text:
                pass
            elif kind == CDATA or checks.is_empty:
                validator.stray(frame, kind, tape.text(index))

    def _passes_as_leaf(
        self,
        tape: Tape,
        index: int,
        end: int,
        checks: ElementChecks | None,
        parent: ElementFrame,
    ) -> bool:
        """Count an element that holds at most a text and is plainly valid. It needs no frame."""
        if checks is None or not checks.may_be_plain_leaf:
            return False
        if end > index + 1 and not checks.has_text:
            return False
        if self.is_thorough or parent.namespaces is not self.namespaces:
            return False
        if tape.has_undeclared_entities or parent.checks is None:
            return False
        if tape.failures(index, checks.unlinked_test):
            return False
        after = parent.state.moves.get(checks.name)
        if after is None:
            return False
        parent.state = after
        parent.count_child(checks.written)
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
        checks = frame.checks
        if checks is None:
            validator.undeclared(parent, frame)
        else:
            frame.state = checks.start
            if parent.checks is not None:
                after = parent.state.moves.get(checks.name)
                parent.state = validator.step(parent, frame) if after is None else after
            elif not parent.name:
                validator.check_root(frame)
            is_suspect = self.is_thorough or checks.has_free_prefix
            has_links = tape.failures(index, checks.unlinked_test) > 0  # or faults
            if has_links and tape.failures(index, checks.attribute_test):
                is_suspect = True
            if is_suspect:
                tag = validator.check_tag(frame, tape.attributes(index))
                self._check_links(validator, frame, checks, tag)
            elif has_links or checks.has_linked_default:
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
            text = value_in(tag, link.name, link.default)
            if text is not None and not self.keys.settles(link, text, tag, frame):
                validator.check_link(frame, link, text, tag)

    def _leave(self, validator: Inspector, frame: ElementFrame) -> None:
        parent = frame.parent
        assert parent is not None
        # The frame may be kept for a reference that is yet to be found.
        frame.counts = None
        self.top = parent
        if parent.checks is not None:
            if not parent.checks.is_empty:
                parent.has_stray_content = False
        elif not parent.name:
            validator.finish()

    def pass_over(self, name: str) -> bool:
        """Count a child that is known to be sound and is not parsed, if it may stand here."""
        parent = self.top
        after = parent.state.moves.get(name)
        if after is None:
            return False
        parent.state = after
        parent.count_child(name)
        return True
