"""The one validator: it judges a document's text against a grammar, in one pass."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ..base.errors import alternatives, hint, quoted, too_deep
from ..base.limits import MAX_DEPTH
from ..base.memo import Memo
from ..base.syntax import SPACE
from ..grammar.automaton import State
from ..grammar.declarations import ElementType, Grammar
from ..grammar.rules import is_free, is_linked, value_fault
from ..grammar.values import TEXT
from ..xml.events import Parser
from .links import Links
from .violations import Place, Report, Violation


class _Rules:
    """An element type, arranged for checking many instances."""

    def __init__(self, grammar: Grammar, declared: ElementType) -> None:
        attributes = declared.attributes.values()
        self.declared = declared
        self.automaton = grammar.automata[declared.name]
        self.required = {a.name for a in attributes if a.required}
        self.linked = [a for a in attributes if is_linked(declared, a)]
        self.free = {a.name for a in attributes if is_free(a)}
        self.faults = {
            a.name: Memo(partial(value_fault, a))
            for a in attributes
            if a.name not in self.free
        }
        self.is_empty = declared.content.form == "empty"
        self.has_text = declared.content.has_text
        self.has_typed_text = declared.text is not TEXT


class _Open(Place):
    """An element whose end tag is still to come. An undeclared one has no rules."""

    __slots__ = ("rules", "state", "counts", "text", "strayed")

    rules: _Rules | None
    state: State
    counts: dict[str, int]
    text: list[str]
    strayed: bool


def validate(parser: Parser, roots: Sequence[str] = ()) -> list[Violation]:
    """Every problem, in document order. With `roots`, the root must be one of them."""
    return Validator(parser, roots).run()


def _tags(names: Sequence[str]) -> str:
    return alternatives([f"<{name}>" for name in names])


class Validator:
    """Between the parser's steps, `report.violations` may be emptied to bound memory."""

    def __init__(self, parser: Parser, roots: Sequence[str]) -> None:
        self.parser = parser
        self.grammar = parser.grammar
        self.roots = roots
        self.standalone = parser.own_doctype and parser.prolog.standalone
        self.report = Report(parser.name)
        unparsed = {*self.grammar.unparsed_entities, *parser.prolog.unparsed_entities}
        self.links = Links(self.report, unparsed)
        self.rules = Memo(self.rules_for)
        self.count = 0
        self.top = _Open()
        self.top.name, self.top.rules, self.top.counts = "", None, {}
        self.stack: list[_Open] = []

    def run(self) -> list[Violation]:
        parser = self.parser
        parser.listen(self.start, self.end, self.characters)
        parser.expat.StartCdataSectionHandler = self.section
        parser.expat.CommentHandler = parser.expat.ProcessingInstructionHandler = (
            self.remark
        )
        parser.run()
        self.links.finish()
        return sorted(
            self.report.violations, key=lambda found: (found.line, found.column)
        )

    def rules_for(self, written: str) -> _Rules | None:
        declared = self.grammar.elements.get(self.grammar.element_name(written))
        return None if declared is None else _Rules(self.grammar, declared)

    def start(self, name: str, attributes: list[str]) -> None:
        parent, rules = self.top, self.rules[name]
        if len(self.stack) >= MAX_DEPTH:
            raise too_deep(self.parser.name, *self.parser.position())
        self.stack.append(parent)
        self.top = element = _Open()
        element.name, element.parent, element.rules = name, parent, rules
        element.nth = parent.counts[name] = parent.counts.get(name, 0) + 1
        element.ordinal, element.position = self.count, self.parser.position()
        element.counts, element.text, element.strayed = {}, [], False
        self.count += 1
        if rules is None:
            self.undeclared(parent, element)
            return
        element.state = rules.automaton.start
        name = rules.declared.name
        if parent.rules is not None:
            after = parent.state.moves.get(name)
            parent.state = after or self.step(parent, parent.rules, element, name)
        elif not parent.name and self.roots and name not in self.roots:
            message = f"<{name}> cannot be the root; expected {_tags(self.roots)}"
            self.report.add(element, "wrong root", "", message)
        self.check_attributes(element, rules, attributes)

    def undeclared(self, parent: _Open, element: _Open) -> None:
        name, rules = element.name, parent.rules
        message = f"<{name}> is not declared"
        if rules is None:
            near = self.report.near(name, self.grammar.elements, "elements")
            message += hint(near)
        else:
            near = self.report.near(
                name, rules.automaton.expected(parent.state), parent.state
            )
            message += hint(near) or f"; expected {self.expected(parent, rules)}"
            # Going on as if it were spelt right saves a second report of the same slip.
            parent.state = (
                rules.automaton.step(parent.state, near or name) or parent.state
            )
        self.report.add(element, "undeclared element", "", message)

    def expected(self, element: _Open, rules: _Rules) -> str:
        choices = [f"<{name}>" for name in rules.automaton.expected(element.state)]
        if rules.has_text:
            choices.insert(0, "text")
        return alternatives(
            [*choices, f"</{element.name}>"] if element.state.final else choices
        )

    def step(self, parent: _Open, rules: _Rules, child: _Open, name: str) -> State:
        automaton = rules.automaton
        if after := automaton.step(parent.state, name):
            return after
        expected = self.expected(parent, rules)
        if skipped := automaton.shortest(parent.state, name):
            message = f"<{parent.name}>: expected {expected} before <{child.name}>"
            self.report.add(parent, "missing child", skipped[0], message, at=child)
            for missing in (*skipped, name):
                parent.state = automaton.step(parent.state, missing) or parent.state
        else:
            fault = (
                "is out of order or repeated"
                if automaton.mentions(name)
                else "is not allowed"
            )
            message = f"<{child.name}> {fault} in <{parent.name}>; expected {expected}"
            self.report.add(parent, "misplaced child", name, message, at=child)
        return parent.state

    def check_attributes(
        self, element: _Open, rules: _Rules, attributes: list[str]
    ) -> None:
        declared, grammar, add = rules.declared, self.grammar, self.report.add
        texts = grammar.attributes_of(declared, attributes)
        for name, text in texts.items():
            if name in rules.free:
                continue
            if (faults := rules.faults.get(name)) is None:
                if not (
                    grammar.is_implied(name, text)
                    or grammar.is_open(declared.name, name)
                ):
                    near = self.report.near(name, declared.attributes, declared)
                    near = None if near in texts else near
                    message = f"<{element.name}> has no attribute {name}{hint(near)}"
                    add(element, "undeclared attribute", name, message)
            elif faults[text] and not grammar.is_absent(
                declared.attributes[name], text
            ):
                add(
                    element,
                    "bad value",
                    name,
                    f"<{element.name}> {name}: {faults[text]}",
                    text,
                )
        if not texts.keys() >= rules.required:
            for name in sorted(rules.required - texts.keys()):
                message = f"<{element.name}> lacks the required attribute {name}"
                add(element, "missing attribute", name, message)
        if self.standalone:
            self.check_standalone(element, declared, texts)
        for attribute in rules.linked:
            value = texts.get(attribute.name)
            if value is None or (not value and grammar.is_absent(attribute, value)):
                value = attribute.default or None
            if value is not None:
                self.links.note(element, declared, attribute, value, texts)

    def check_standalone(
        self, element: _Open, declared: ElementType, texts: dict[str, str]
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

    def end(self, name: str) -> None:
        element, self.top = self.top, self.stack.pop()
        if (rules := element.rules) is None:
            return
        if not element.state.final:
            missing = (rules.automaton.shortest(element.state) or [""])[0]
            message = f"<{element.name}> ends too early: it lacks <{missing}>"
            message += f" (its content is {_abridged(str(rules.declared.content))})"
            self.report.add(element, "missing child", missing, message)
        if rules.has_typed_text and not rules.declared.text.fits(
            text := "".join(element.text)
        ):
            message = f"<{element.name}> text: {rules.declared.text.complaint(text)}"
            self.report.add(element, "bad value", "", message, text)

    def characters(self, piece: str) -> None:
        if (rules := self.top.rules) is None:
            return
        if rules.has_typed_text:
            self.top.text.append(piece)
        elif not rules.has_text:
            if piece.strip(SPACE):
                self.stray(rules, f"the text {quoted(piece.strip(SPACE))}")
            elif rules.is_empty:
                self.stray(rules, "white space")

    def section(self) -> None:
        if (rules := self.top.rules) and not rules.has_text:
            self.stray(rules, "a CDATA section")

    def remark(self, *parts: str) -> None:
        if (rules := self.top.rules) and rules.is_empty:
            self.stray(rules, "a comment or processing instruction")

    def stray(self, rules: _Rules, what: str) -> None:
        element = self.top
        if not element.strayed:
            element.strayed = True
            expected = "must be empty" if rules.is_empty else "may hold only elements"
            message = f"<{element.name}> {expected}, but holds {what}"
            self.report.add(element, "stray content", "", message)


def _abridged(text: str) -> str:
    return text if len(text) <= 120 else text[:116] + " ..."
