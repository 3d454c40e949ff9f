"""The validator: it checks a document's text against a grammar, in one pass.

matcher.py has the fast loop over the tape, which only notices that something may be
wrong. It then calls a method of `Validator`, which finds the cause and words the message.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from itertools import chain

from ..base.errors import Position, XmlError, alternatives, hint, quoted
from ..base.memo import Memo
from ..base.syntax import COMMENT, SPACE, UNRESOLVED, prefix_of, unresolved_names
from ..grammar.content_model import State
from ..grammar.declarations import ElementType, Grammar
from ..grammar.value_checks import declaration_fault
from ..xml.doctype import EffectiveDoctype
from ..xml.events import Events
from ..xml.expanded_source import MARK_TARGET, ExpandedSource, Span
from ..xml.markup import after_tags
from ..xml.namespaces import Overrides, declaration_of
from ..xml.parser import Piece
from ..xml.source import Source
from ..xml.tape import CDATA, END, START, TEXT, Tape
from .key_check import KeyCheck
from .matcher import ElementChecks, ElementFrame, Matcher
from .violations import Report, Violation, without_follow_ons

# *Stray* content is text, CDATA or a comment where the content model allows none. These
# match what may lie between the last tag and it, to give its exact position.
_BEFORE_TEXT = rb"(?s)(?:\s|%b)*+" % COMMENT
_BEFORE_CDATA = rb"(?s)(?:[^<]|%b)*+" % COMMENT
_BEFORE_COMMENT = rb"[^<]*+"


def validate(
    events: Events,
    roots: Sequence[str] = (),
    *,
    follow_ons: bool = False,
    positions: bool = True,
) -> list[Violation]:
    """The problems, in document order. With `roots`, the root must be one of them.

    With `follow_ons`, even those that an earlier problem explains are listed. Without
    `positions`, they have no true lines and so no order, which is quicker.
    """
    validator = Validator(events, roots)
    validator.report.has_positions = positions
    with closing(events.pieces()) as pieces:
        for piece in pieces:
            validator.check(piece)
            validator.check_without_dtd(piece)
    found = validator.report.violations
    if found and not follow_ons:
        found = list(without_follow_ons(found))
    return found and by_position(found, events.expanded)


def by_position(
    found: list[Violation], expanded: ExpandedSource | None
) -> list[Violation]:
    """In document order. Lines of different included files cannot be compared."""
    if expanded is not None and expanded.parts:
        return sorted(found, key=lambda problem: problem.ordinal)
    return sorted(found, key=lambda problem: (problem.line, problem.column))


def _checks_of(frame: ElementFrame) -> ElementChecks:
    assert frame.checks is not None, "only a declared element is checked"
    return frame.checks


def _checks_by_name(grammar: Grammar) -> Memo[str, ElementChecks | None]:
    """The checks for each element name as a file writes it; None if it is not declared."""

    def make(written: str) -> ElementChecks | None:
        declared = grammar.elements.get(grammar.element_name(written))
        return ElementChecks(grammar, declared, written) if declared else None

    return Memo(make, len(grammar.elements) + 4096)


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
        self.matcher = Matcher(grammar.cache[_checks_by_name])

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
        is_whole = self.events.expanded is not None
        locations = None if is_whole else piece.positions[skipped_elements:most]
        self.matcher.run(self, piece.tape, start, stop, locations)

    def first_problem(self, piece: Piece) -> tuple[int, XmlError] | None:
        """Like `check`, but return the error that `stops` raises, with its event's index."""
        try:
            self.check(piece)
            self.check_without_dtd(piece)
        except XmlError as error:
            return self.matcher.index, error
        return None

    def _begin(self) -> None:
        """Start on a document."""
        prolog = self.events.doctype.prolog
        self.standalone = self.events.own_doctype and prolog.standalone
        unparsed = {*self.grammar.unparsed_entities, *prolog.unparsed_entities}
        self.key_check = KeyCheck(self.grammar, self.report, unparsed)
        self.namespace_check = NamespaceCheck(self.grammar, self.report)
        self.check_link = self.key_check.note
        self.matcher.begin(self.key_check.table, self.standalone)
        has_dtd, whole = prolog.allows_undeclared_entities, self.events.expanded
        # An included file may lack the DTD that the main file names.
        self._looks_for_dtd = not has_dtd or bool(whole and whole.parts)
        self._prefixes = UnboundPrefixes(() if has_dtd else self.grammar.namespaces)
        for message, where in prolog.unread:
            if self.events.own_doctype and not isinstance(where, Position):
                continue  # the grammar has what the main file's modules declare
            at = self.events.in_file(where)
            self.report.add(ElementFrame(), "unread entity", "", message, position=at)

    def finish(self) -> None:
        """The root has ended, so the references to later keys can be checked."""
        self.key_check.finish()

    def check_without_dtd(self, piece: Piece) -> None:
        """Report a document's first entity or prefix that other parsers would not know."""
        if not self._looks_for_dtd:
            return
        files: Sequence[tuple[Piece | Source, Span, EffectiveDoctype]]
        files = [(piece, (piece.begin, piece.end), piece.doctype)]
        if whole := self.events.expanded:
            body = len(whole.main_doctype.prolog.text), len(whole.source.text)
            files = [(whole.source, body, whole.main_doctype)] + [
                (part.source, part.span, part.doctype)
                for part in whole.parts
                if part.kind in ("file", "document", "target")
            ]
        for file, span, doctype in files:
            if found := doctype.entity_of_unread_dtd(file.text, *span):
                offset, message = found
                self._looks_for_dtd, at = False, file.position(offset)
                self.report.add(ElementFrame(), "unread DTD", "", message, position=at)
                return
        if unbound := self._prefixes.first_use(piece):
            number, prefix = unbound
            at = self.events.position(self.events.locations(piece)[number])
            message = f"{prefix}: needs the DTD, which other parsers will not read"
            message += f'; add xmlns:{prefix}="{self.grammar.namespaces[prefix]}"'
            self._looks_for_dtd = False
            self.report.add(ElementFrame(), "unread DTD", "", message, position=at)

    def rescope(self, namespaces: Overrides, at_root: bool) -> bool:
        """Note new namespace declarations. Returns whether each tag now needs `check_tag`."""
        return self.namespace_check.rescope(namespaces, at_root) or self.standalone

    def check_root(self, frame: ElementFrame) -> None:
        if self.roots and (name := _checks_of(frame).name) not in self.roots:
            expected = alternatives([f"<{root}>" for root in self.roots])
            message = f"<{name}> cannot be the root; expected {expected}"
            self.report.add(frame, "wrong root", "", message)

    def undeclared(self, parent: ElementFrame, element: ElementFrame) -> None:
        name, checks = element.name, parent.checks
        message = f"<{name}> is not declared"
        if name.endswith(":include"):
            position = self.events.position(element.location)
            if any(where == position for _, where in self.events.doctype.prolog.unread):
                return  # `_begin` has reported it
            message += "; to follow XInclude, name a folder with includes= (--includes)"
        elif checks is None:
            message += hint(self.report.near(name, self.grammar.elements, "elements"))
        else:
            automaton, state = checks.automaton, parent.state
            near = self.report.near(name, automaton.expected(state), state)
            message += hint(near) or f"; expected {self.expected(parent)}"
            # Go on as if the name were spelt right, so that one typo gives one problem.
            parent.state = automaton.step(state, near or name) or state
        self.report.add(element, "undeclared element", "", message)

    def expected(self, element: ElementFrame) -> str:
        """What may come next in an element, worded for a message."""
        checks = _checks_of(element)
        choices = [f"<{name}>" for name in checks.automaton.expected(element.state)]
        if checks.has_text:
            choices.insert(0, "text")
        if element.state.final:
            choices.append(f"</{element.name}>")
        return alternatives(choices)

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
        last = state.child if isinstance(state, _AfterMisplaced) else ""
        in_run = automaton.may_follow(last, name)
        message = f"<{child.name}> {fault}; expected {expected}"
        self.report.add(
            parent, "misplaced child", name, message, at=child, continues_run=in_run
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
        is_suspect = self.namespace_check.is_suspect or checks.has_free_prefix
        if grammar.any_prefix and is_suspect:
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
                message += '; remove standalone="yes"'
                self.report.add(element, "bad value", name, message)

    def check_end(self, element: ElementFrame) -> None:
        checks = _checks_of(element)
        if not element.state.final:
            missing = (checks.automaton.shortest(element.state) or [""])[0]
            message = f"<{element.name}> ends too early: it lacks <{missing}>"
            model = str(checks.declared.content)
            abridged = model if len(model) <= 120 else model[:116] + " ..."
            message += f" (its content is {abridged})"
            self.report.add(element, "missing child", missing, message)
        text, element.text = "".join(element.text or ()), None
        wanted = checks.declared.text
        if checks.has_typed_text and not (wanted.fits(text) or unresolved_names(text)):
            message = f"<{element.name}> text: {wanted.complaint(text)}"
            self.report.add(element, "bad value", "", message, text)

    def undeclared_entities(
        self, element: ElementFrame, attribute: str, text: str
    ) -> None:
        """Report the undeclared entities in an attribute's value or, given "", in text."""
        doctype, add = self.events.doctype, self.report.add
        for entity in unresolved_names(text):
            message = f"<{element.name}> {attribute or 'text'}: {doctype.why_unresolved(entity)}"
            if doctype.url_of(entity):
                add(element, "unread entity", entity, message)
            else:
                message += "; declare it, or write the character itself"
                add(element, "undeclared entity", entity, message, attribute)

    def stray(self, element: ElementFrame, kind: int, text: str) -> None:
        """Check an event of this kind in an element that may hold no text."""
        words = text.strip(SPACE)
        if kind == CDATA:
            self._report_stray(element, "a CDATA section", _BEFORE_CDATA)
        elif kind != TEXT:
            if not text.startswith(MARK_TARGET):
                what = "a comment or processing instruction"
                self._report_stray(element, what, _BEFORE_COMMENT)
        elif not words and _checks_of(element).is_empty:
            self._report_stray(element, "white space", None)
        # Entities that have no text are reported as such.
        elif "".join(words.split(UNRESOLVED)[::2]).strip(SPACE):
            self._report_stray(element, f"the text {quoted(words)}", _BEFORE_TEXT)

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
        position = None
        if before is not None and self.report.has_positions:
            position = self._position_after_last_tag(before)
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
            tags_end = after_tags(piece.text, offset, tags)
            found = re.compile(skipped).match(piece.text, tags_end)
            offset = found.end() if found else offset
        return self.events.position_in(piece, offset)


class NamespaceCheck:
    """Checks one document. While `is_suspect` is false, most tags need no `check`."""

    def __init__(self, grammar: Grammar, report: Report) -> None:
        self._grammar = grammar
        self._report = report
        self._overrides: dict[str, str] = {}
        # The root's default namespace, where the DTD names none.
        self._root_namespace = ""
        self._reported: dict[tuple[str, str], ElementFrame] = {}
        self.is_suspect = False

    def rescope(self, namespaces: Overrides, at_root: bool) -> bool:
        """Note new declarations. Returns whether a name may now be in the wrong namespace."""
        known, self._overrides = self._grammar.namespaces, dict(namespaces)
        if at_root and "" not in known:
            uri = self._overrides.get("", "")
            self._root_namespace = "" if self._grammar.is_implied("xmlns", uri) else uri
        self.is_suspect = any(
            prefix in known or (not prefix and uri != self._root_namespace)
            for prefix, uri in namespaces
        )
        return self.is_suspect

    def check(
        self, frame: ElementFrame, declared: ElementType, texts: Mapping[str, str]
    ) -> None:
        grammar = self._grammar
        prefixed = [n for n in texts if ":" in n and n in declared.attributes]
        for name in (declared.name, *prefixed):
            prefix = prefix_of(name)
            found, xmlns = self._overrides.get(prefix), declaration_of(prefix)
            what = f"<{frame.name}> {name}" if name in prefixed else f"<{frame.name}>"
            if found is None:
                if grammar.has_free_prefix(name):
                    message = f"{what}: {prefix}: is not declared; add {xmlns}"
                    self._report.add(frame, "wrong namespace", name, message)
                continue
            expected = grammar.namespaces.get(prefix)
            if not prefix:
                expected = grammar.required_namespaces.get(name)
            if expected == "":
                expected = self._root_namespace
            if expected in (None, found) or self._is_inside_reported(frame, prefix):
                continue
            self._reported[prefix, found] = frame
            # A #FIXED xmlns with another value is already reported as a bad value.
            declaration = declared.attributes.get(xmlns)
            if not (declaration and declaration.fixed and xmlns in texts):
                message = f"{what} is in {_named(found)}, but the DTD has it in {_named(expected)}"
                self._report.add(frame, "wrong namespace", name, message, found)

    def _is_inside_reported(self, frame: ElementFrame, prefix: str) -> bool:
        """Whether an ancestor was reported for the same prefix and URI, which is enough."""
        outer: ElementFrame | None = frame
        reported = self._reported.get((prefix, self._overrides[prefix]))
        while reported is not None and outer is not None and outer is not reported:
            outer = outer.parent
        return reported is not None and outer is reported


class UnboundPrefixes:
    """Finds where a document uses one of some prefixes without declaring it."""

    def __init__(self, prefixes: Iterable[str]) -> None:
        # Those that are not declared: outside the root, and in each open element.
        self._unbound = [set(prefixes) - {"", "xml"}]

    def first_use(self, piece: Piece) -> tuple[int, str] | None:
        """In the next piece: how many of its elements come before that one, and the prefix."""
        tape, stack = piece.tape, self._unbound
        if not stack[0]:
            return None
        self._unbound = stack[: 1 + sum(at < piece.first for at in tape.open_tags())]
        for at in tape.open_tags()[len(self._unbound) - 1 :]:
            self._unbound.append(_left_unbound(self._unbound[-1], tape, at))
        in_root = _left_unbound(stack[0], tape, piece.root_index)
        in_root = stack[1] if len(stack) > 1 else in_root
        if not any(f"{prefix}:".encode() in piece.text for prefix in in_root):
            return None
        number = 0
        for at in range(piece.first, tape.size()):
            if tape.kind(at) == END:
                stack.pop()
            elif tape.kind(at) == START:
                stack.append(_left_unbound(stack[-1], tape, at))
                for name in (tape.name(at), *tape.attributes(at)[::2]):
                    if prefix_of(name) in stack[-1]:
                        return number, prefix_of(name)
                number += 1
        return None


def _left_unbound(prefixes: set[str], tape: Tape, index: int) -> set[str]:
    names = tape.attributes(index)[::2]
    return prefixes - {name[6:] for name in names if name.startswith("xmlns:")}


def _named(uri: str | None) -> str:
    return f"the namespace {quoted(uri)}" if uri else "no namespace"
