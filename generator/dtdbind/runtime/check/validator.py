"""The validator: it checks a document's text against a grammar, in one pass.

matcher.py has the fast loop over the tape, which only notices that something may be
wrong. It then calls a method of `Validator`, which finds the cause and words the message.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import closing
from itertools import chain

from ..base.errors import Position, XmlError, alternatives, hint, quoted
from ..base.memo import Memo
from ..base.syntax import COMMENT, SPACE, UNRESOLVED, unresolved_names
from ..grammar.automaton import State
from ..grammar.declarations import ElementType, Grammar
from ..grammar.rules import declaration_fault
from ..xml.doctype import EffectiveDoctype
from ..xml.events import Events
from ..xml.expanded_source import MARK_TARGET, ExpandedSource, Span
from ..xml.namespaces import Overrides
from ..xml.offsets import after_tags
from ..xml.parser import Piece
from ..xml.source import Source
from ..xml.tape import END, SEPARATOR, START
from .frames import ElementChecks, ElementFrame
from .key_check import KeyCheck
from .matcher import Matcher
from .namespace_check import NamespaceCheck, free_prefixes
from .violations import Report, Violation, without_follow_ons

# *Stray* content is text, CDATA or a comment where the content model allows none. These
# match what may lie between the last tag and it, to give its exact position.
_BEFORE_TEXT = rb"(?s)(?:\s|%b)*+" % COMMENT
_BEFORE_CDATA = rb"(?s)(?:[^<]|%b)*+" % COMMENT
_BEFORE_COMMENT = rb"[^<]*+"


def validate(
    events: Events, roots: Sequence[str] = (), *, follow_ons: bool = False
) -> list[Violation]:
    """The problems, in document order. With `roots`, the root must be one of them.

    With `follow_ons`, even those that an earlier problem explains are listed.
    """
    validator = Validator(events, roots)
    with closing(events.pieces()) as pieces:
        for piece in pieces:
            validator.check(piece)
            validator.check_entities(piece)
    found = validator.report.violations
    if not follow_ons:
        found = list(without_follow_ons(found))
    return by_position(found, events.expanded)


def by_position(
    found: list[Violation], expanded: ExpandedSource | None
) -> list[Violation]:
    """In document order. Lines of different included files cannot be compared."""
    if expanded is not None and expanded.parts:
        return sorted(found, key=lambda problem: problem.ordinal)
    return sorted(found, key=lambda problem: (problem.line, problem.column))


def _listed_tags(names: Sequence[str]) -> str:
    return alternatives([f"<{name}>" for name in names])


def _checks_of(frame: ElementFrame) -> ElementChecks:
    assert frame.checks is not None, "only a declared element is checked"
    return frame.checks


def _checks_by_name(grammar: Grammar) -> Memo[str, ElementChecks | None]:
    """The checks for each element name as a file writes it; None if it is not declared."""

    def make(written: str) -> ElementChecks | None:
        if (name := grammar.element_name(written)) != written:
            return found[name]
        if (declared := grammar.elements.get(name)) is None:
            return None
        has_free_prefix = bool(free_prefixes(grammar, [name, *declared.attributes]))
        return ElementChecks(declared, grammar.automata[name], has_free_prefix)

    found = Memo(make, len(grammar.elements) + 4096)
    return found


class _AfterMisplaced(State):
    """A parent's state after a child that did not fit. The next that fits replaces it."""

    def __init__(self, before: State, child: str) -> None:
        super().__init__(before.mask)
        self.child = child


def _other_branch(parent: ElementFrame, name: str) -> str | None:
    """An earlier child that the content model never allows together with this one."""
    checks = _checks_of(parent)
    may_follow = checks.automaton.may_follow
    for other in checks.declared.content.names():
        is_earlier = other != name and other in (parent.counts or ())
        if is_earlier and not (may_follow(other, name) or may_follow(name, other)):
            return other
    return None


class Validator:
    """Checks a file piece by piece, and collects the problems in `report`.

    Between pieces, `report.violations` may be emptied to bound memory. With `stops`,
    the first problem is raised.
    """

    def __init__(
        self, events: Events, roots: Sequence[str], *, stops: bool = False
    ) -> None:
        self.events = events
        self.grammar = grammar = events.grammar
        self.roots = roots
        self.report = Report(events, stops)
        self.matcher = Matcher()
        self.checks_by_name = grammar.cache[_checks_by_name]

    def check(self, piece: Piece) -> None:
        """Check the next piece of the file."""
        self.check_range(piece, piece.first, piece.tape.size(), 0)

    def check_range(
        self, piece: Piece, start: int, stop: int, skipped_elements: int
    ) -> None:
        """Check the events from `start` to `stop`. `skipped_elements` start before them."""
        self._piece, self._before_piece = piece, self.matcher.count - skipped_elements
        if start == 0:
            self._begin()
        most = skipped_elements + stop - start
        locations = (
            None if self.events.expanded else piece.positions[skipped_elements:most]
        )
        self.matcher.run(self, piece.tape, start, stop, locations)

    def first_problem(self, piece: Piece) -> tuple[int, XmlError] | None:
        """Like `check`, but return the error that `stops` raises, with its event's index."""
        try:
            self.check(piece)
            self.check_entities(piece)
        except XmlError as error:
            return self.matcher.index, error
        return None

    def _begin(self) -> None:
        """Start on a document."""
        prolog = self.events.doctype.prolog
        self.standalone = self.events.own_doctype and prolog.standalone
        self.key_check = KeyCheck(
            self.grammar,
            self.report,
            {*self.grammar.unparsed_entities, *prolog.unparsed_entities},
        )
        self.namespace_check = NamespaceCheck(self.grammar, self.report)
        self.matcher.begin(self.checks_by_name, self.key_check, self.standalone)
        self._needs_its_dtd = False
        for message, where in prolog.unread:
            if self.events.own_doctype and not isinstance(where, Position):
                continue  # the grammar has what the main file's modules declare
            position = self.events.in_file(where)
            self.report.add(
                ElementFrame(), "unread entity", "", message, position=position
            )

    def check_entities(self, piece: Piece) -> None:
        """Report a document's first use of an entity that other parsers would not know."""
        if self._needs_its_dtd:
            return
        files: Sequence[tuple[Piece | Source, Span, EffectiveDoctype]]
        files = [(piece, (piece.begin, piece.end), piece.doctype)]
        if whole := self.events.expanded:
            body = len(whole.main_doctype.prolog.text), len(whole.source.text)
            files = [(whole.source, body, whole.main_doctype)] + [
                (part.source, part.span, part.doctype)
                for part in whole.parts
                if part.form in ("file", "document", "target")
            ]
        for file, span, doctype in files:
            if found := doctype.entity_of_unread_dtd(file.text, *span):
                offset, message = found
                self._needs_its_dtd, at = True, file.position(offset)
                self.report.add(ElementFrame(), "unread DTD", "", message, position=at)
                return

    def rescope(self, namespaces: Overrides, at_root: bool) -> bool:
        """Note new namespace declarations. Returns whether each tag now needs `check_tag`."""
        return self.namespace_check.rescope(namespaces, at_root) or self.standalone

    def check_root(self, frame: ElementFrame) -> None:
        if self.roots and (name := _checks_of(frame).name) not in self.roots:
            message = (
                f"<{name}> cannot be the root; expected {_listed_tags(self.roots)}"
            )
            self.report.add(frame, "wrong root", "", message)

    def undeclared(self, parent: ElementFrame, element: ElementFrame) -> None:
        name, checks = element.name, parent.checks
        message = f"<{name}> is not declared"
        if name.endswith(":include"):
            position = self.report.position(element)
            if any(where == position for _, where in self.events.doctype.prolog.unread):
                return  # `_begin` has reported it
            message += "; to follow XInclude, name a folder with includes= (--includes)"
        elif checks is None:
            message += hint(self.report.near(name, self.grammar.elements, "elements"))
        else:
            near = self.report.near(
                name, checks.automaton.expected(parent.state), parent.state
            )
            message += hint(near) or f"; expected {self.expected(parent)}"
            # Go on as if the name were spelt right, so that one typo gives one problem.
            parent.state = (
                checks.automaton.step(parent.state, near or name) or parent.state
            )
        self.report.add(element, "undeclared element", "", message)

    def expected(self, element: ElementFrame) -> str:
        """What may come next in an element, worded for a message."""
        checks = _checks_of(element)
        choices = [f"<{name}>" for name in checks.automaton.expected(element.state)]
        if checks.has_text:
            choices.insert(0, "text")
        return alternatives(
            [*choices, f"</{element.name}>"] if element.state.final else choices
        )

    def step(self, parent: ElementFrame, child: ElementFrame) -> State:
        """The parent's state after a child. One that does not fit is reported."""
        automaton, name = _checks_of(parent).automaton, _checks_of(child).name
        state: State = parent.state
        if after := automaton.step(state, name):
            return after
        expected = self.expected(parent)
        if skipped := automaton.shortest(state, name):
            message = f"<{parent.name}>: expected {expected} before <{child.name}>"
            self.report.add(parent, "missing child", skipped[0], message, at=child)
            for missing in (*skipped, name):
                state = automaton.step(state, missing) or state
            return state
        if not automaton.mentions(name):
            fault = f"is not allowed in <{parent.name}>"
        elif other := _other_branch(parent, name):
            fault = f"cannot go with <{other}>: <{parent.name}> takes only one of them"
        else:
            fault = f"is out of order or repeated in <{parent.name}>"
        continues_run = isinstance(state, _AfterMisplaced) and automaton.may_follow(
            state.child, name
        )
        self.report.add(
            parent,
            "misplaced child",
            name,
            f"<{child.name}> {fault}; expected {expected}",
            at=child,
            continues_run=continues_run,
        )
        return _AfterMisplaced(state, name) if automaton.mentions(name) else state

    def check_tag(self, element: ElementFrame, tag: list[str]) -> list[str]:
        """Check a start tag's attributes. Returns the tag with their declared names."""
        checks, grammar, add = _checks_of(element), self.grammar, self.report.add
        declared = checks.declared
        texts = grammar.attributes_of(declared, tag)
        for name, text in texts.items():
            if fault := declaration_fault(name, text):
                message = f"<{element.name}> {name}: {fault}"
                add(element, "bad value", name, message, text)
            elif name not in checks.faults:
                if not (
                    grammar.is_implied(name, text)
                    or grammar.is_open(declared.name, name)
                    or self.events.is_for_includes(name, text)
                ):
                    near = self.report.near(name, declared.attributes, declared)
                    near = None if near in texts else near
                    message = f"<{element.name}> has no attribute {name}{hint(near)}"
                    add(element, "undeclared attribute", name, message)
            elif (faults := checks.faults[name]) is not None and faults[text]:
                attribute = declared.attributes[name]
                is_absent = grammar.is_absent(attribute, text) and not attribute.strict
                if not (is_absent or unresolved_names(text)):
                    message = f"<{element.name}> {name}: {faults[text]}"
                    add(element, "bad value", name, message, text)
        for name in sorted(checks.required - texts.keys()):
            message = f"<{element.name}> lacks the required attribute {name}"
            add(element, "missing attribute", name, message)
        if self.standalone:
            self.check_standalone(element, declared, texts)
        if grammar.any_prefix and (
            self.namespace_check.is_suspect or checks.has_free_prefix
        ):
            self.namespace_check.check(element, declared, texts)
        return [*chain.from_iterable(texts.items())]

    def check_standalone(
        self, element: ElementFrame, declared: ElementType, texts: dict[str, str]
    ) -> None:
        """No value may depend on the external DTD (XML 1.0, section 2.9)."""
        for name, attribute in declared.attributes.items():
            text = texts.get(name)
            read = attribute.default if text is None else attribute.normalised(text)
            if read != text:
                message = f"<{element.name}> {name} depends on the external DTD"
                self.report.add(
                    element, "bad value", name, f'{message}; remove standalone="yes"'
                )

    def check_end(self, element: ElementFrame) -> None:
        checks = _checks_of(element)
        if not element.state.final:
            missing = (checks.automaton.shortest(element.state) or [""])[0]
            message = f"<{element.name}> ends too early: it lacks <{missing}>"
            message += f" (its content is {_abridged(str(checks.declared.content))})"
            self.report.add(element, "missing child", missing, message)
        text, element.text = "".join(element.text or ()), None
        if checks.has_typed_text and not (
            checks.declared.text.fits(text) or unresolved_names(text)
        ):
            message = f"<{element.name}> text: {checks.declared.text.complaint(text)}"
            self.report.add(element, "bad value", "", message, text)

    def undeclared_entities(
        self, element: ElementFrame, attribute: str, text: str
    ) -> None:
        """Report the undeclared entities in an attribute's value or, given "", in text."""
        for entity in unresolved_names(text):
            doctype = self.events.doctype
            message = f"<{element.name}> {attribute or 'text'}: {doctype.why_unresolved(entity)}"
            if doctype.url_of(entity):
                self.report.add(element, "unread entity", entity, message)
            else:
                message += "; declare it, or write the character itself"
                self.report.add(
                    element, "undeclared entity", entity, message, attribute
                )

    def stray_text(self, element: ElementFrame, text: str) -> None:
        if not (words := text.strip(SPACE)):
            if _checks_of(element).is_empty:
                self._report_stray(element, "white space", None)
        # Entities that have no text are reported as such.
        elif "".join(words.split(UNRESOLVED)[::2]).strip(SPACE):
            self._report_stray(element, f"the text {quoted(words)}", _BEFORE_TEXT)

    def stray_cdata(self, element: ElementFrame) -> None:
        self._report_stray(element, "a CDATA section", _BEFORE_CDATA)

    def stray_comment_or_pi(self, element: ElementFrame, text: str) -> None:
        if not text.startswith(MARK_TARGET + SEPARATOR):
            self._report_stray(
                element, "a comment or processing instruction", _BEFORE_COMMENT
            )

    def _report_stray(
        self, element: ElementFrame, what: str, before: bytes | None
    ) -> None:
        """Report stray content: once between two children, or once in an EMPTY element."""
        if element.has_stray_content:
            return
        element.has_stray_content = True
        is_empty = _checks_of(element).is_empty
        expected = "must be empty" if is_empty else "may hold only elements"
        message = f"<{element.name}> {expected}, but holds {what}"
        position = None if before is None else self._position_after_last_tag(before)
        self.report.add(element, "stray content", "", message, position=position)

    def _position_after_last_tag(self, skipped: bytes) -> Position:
        """The position after the last tag that was checked, and after what a pattern matches."""
        piece, index, tags = self._piece, self.matcher.index, 0
        while index > piece.first and piece.tape.kind(index) != START:
            index -= 1
            tags += piece.tape.kind(index) in (START, END)
        started = self.matcher.count - self._before_piece
        offset = piece.offsets[started - 1] if started else piece.begin
        is_in_entity = started and piece.text.startswith(b"&", offset)
        if not is_in_entity:
            found = re.compile(skipped).match(
                piece.text, after_tags(piece.text, offset, tags)
            )
            offset = found.end() if found else offset
        return self.events.position_in(piece, offset)


def _abridged(text: str) -> str:
    return text if len(text) <= 120 else text[:116] + " ..."
