"""The one validator: it judges a document's text against a grammar, in one pass."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain

from ..base.compiled import compiled
from ..base.errors import Position, alternatives, hint, quoted
from ..base.memo import Memo
from ..base.syntax import SPACE, UNRESOLVED, unresolved_names
from ..grammar.automaton import State
from ..grammar.declarations import ElementType
from ..grammar.rules import is_free, is_linked, value_fault
from ..xml.events import Events
from ..xml.expanded_source import MARK_TARGET, ExpandedSource
from ..xml.namespaces import Foreign
from .links import Links
from .matcher import Matcher
from .names import NameCheck, free_prefixes
from .place import ElementChecks, Place
from .violations import Report, Violation

_Matcher, _Place, _ElementChecks = (
    compiled(Matcher),
    compiled(Place),
    compiled(ElementChecks),
)


def validate(events: Events, roots: Sequence[str] = ()) -> list[Violation]:
    """Every problem, in document order. With `roots`, the root must be one of them."""
    validator = Validator(events, roots)
    events.run(validator.listener())
    return by_position(validator.report.violations, events.expanded)


def by_position(
    found: list[Violation], expanded: ExpandedSource | None
) -> list[Violation]:
    if expanded is not None and expanded.parts:
        return sorted(found, key=lambda problem: problem.ordinal)
    return sorted(found, key=lambda problem: (problem.line, problem.column))


def _tags(names: Sequence[str]) -> str:
    return alternatives([f"<{name}>" for name in names])


def _rules_of(place: Place) -> ElementChecks:
    assert place.rules is not None, "only a declared element is judged"
    return place.rules


class Validator:
    """Says what is wrong, where its listener has noticed that something may be.

    Between the events' steps, `report.violations` may be emptied to bound memory.
    """

    def __init__(
        self, events: Events, roots: Sequence[str], *, stops: bool = False
    ) -> None:
        self.events = events
        self.grammar = events.grammar
        self.roots = roots
        self.report = Report(events, stops)
        self.known_rules: dict[str, ElementChecks] = self.grammar.cache.setdefault(
            ElementChecks, {}
        )

    def listener(self) -> Matcher:
        return _Matcher(self)

    def begin(self) -> bool:
        """Start on a document. Gives whether each of its tags must be judged."""
        prolog = self.events.doctype.prolog
        self.standalone = self.events.own_doctype and prolog.standalone
        self.links = Links(
            self.grammar,
            self.report,
            {*self.grammar.unparsed_entities, *prolog.unparsed_entities},
        )
        self.names = NameCheck(self.grammar, self.report)
        for message, spot in prolog.unread:
            if self.events.own_doctype and not isinstance(spot, Position):
                continue  # the grammar has what the main file's modules declare
            position = self.events.in_file(spot)
            self.report.add(
                _Place("", None, None), "unread entity", "", message, position=position
            )
        return self.standalone

    def foreign(self, namespaces: Foreign, at_root: bool) -> bool:
        return self.names.rescope(namespaces, at_root) or self.standalone

    def finish(self) -> None:
        self.links.finish()

    def rules_for(self, written: str) -> ElementChecks | None:
        grammar = self.grammar
        if (declared := grammar.elements.get(grammar.element_name(written))) is None:
            return None
        if (rules := self.known_rules.get(declared.name)) is None:
            attributes = declared.attributes.values()
            rules = self.known_rules[declared.name] = _ElementChecks(
                declared,
                grammar.automata[declared.name],
                {
                    a.name: None if is_free(a) else Memo(partial(value_fault, a))
                    for a in attributes
                },
                [a for a in attributes if is_linked(declared, a)],
                bool(free_prefixes(grammar, [declared.name, *declared.attributes])),
            )
        if len(self.known_rules) < len(grammar.elements) + 4096:
            self.known_rules[written] = rules
        return rules

    def check_root(self, place: Place) -> None:
        if self.roots and (name := _rules_of(place).name) not in self.roots:
            message = f"<{name}> cannot be the root; expected {_tags(self.roots)}"
            self.report.add(place, "wrong root", "", message)

    def undeclared(self, parent: Place, element: Place) -> None:
        name, rules = element.name, parent.rules
        message = f"<{name}> is not declared"
        if name.endswith(":include") and self._is_reported_as_unread(element):
            return  # `begin` has reported it
        if name.endswith(":include"):
            message += "; to follow XInclude, name a folder with includes= (--includes)"
        elif rules is None:
            message += hint(self.report.near(name, self.grammar.elements, "elements"))
        else:
            near = self.report.near(
                name, rules.automaton.expected(parent.state), parent.state
            )
            message += hint(near) or f"; expected {self.expected(parent)}"
            # Going on as if it were spelt right saves a second report of the same slip.
            parent.state = (
                rules.automaton.step(parent.state, near or name) or parent.state
            )
        self.report.add(element, "undeclared element", "", message)

    def _is_reported_as_unread(self, element: Place) -> bool:
        position = self.report.position(element)
        return any(place == position for _, place in self.events.doctype.prolog.unread)

    def expected(self, element: Place) -> str:
        rules = _rules_of(element)
        choices = [f"<{name}>" for name in rules.automaton.expected(element.state)]
        if rules.has_text:
            choices.insert(0, "text")
        return alternatives(
            [*choices, f"</{element.name}>"] if element.state.final else choices
        )

    def step(self, parent: Place, child: Place) -> State:
        automaton, name = _rules_of(parent).automaton, _rules_of(child).name
        state: State = parent.state
        if after := automaton.step(state, name):
            return after  # type: ignore[no-any-return]
        expected = self.expected(parent)
        if skipped := automaton.shortest(state, name):
            message = f"<{parent.name}>: expected {expected} before <{child.name}>"
            self.report.add(parent, "missing child", skipped[0], message, at=child)
            for missing in (*skipped, name):
                state = automaton.step(state, missing) or state
        else:
            fault = (
                "is out of order or repeated"
                if automaton.mentions(name)
                else "is not allowed"
            )
            message = f"<{child.name}> {fault} in <{parent.name}>; expected {expected}"
            self.report.add(parent, "misplaced child", name, message, at=child)
        return state

    def check_tag(self, element: Place, tag: list[str]) -> list[str]:
        """Gives the tag under the declared names."""
        rules, grammar, add = _rules_of(element), self.grammar, self.report.add
        declared = rules.declared
        texts = grammar.attributes_of(declared, tag)
        for name, text in texts.items():
            if name not in rules.checks:
                if not (
                    grammar.is_implied(name, text)
                    or grammar.is_open(declared.name, name)
                    or self.events.is_for_includes(name, text)
                ):
                    near = self.report.near(name, declared.attributes, declared)
                    near = None if near in texts else near
                    message = f"<{element.name}> has no attribute {name}{hint(near)}"
                    add(element, "undeclared attribute", name, message)
            elif (
                (faults := rules.checks[name]) is not None
                and faults[text]
                and not (
                    (
                        grammar.is_absent(own := declared.attributes[name], text)
                        and not own.strict
                    )
                    or unresolved_names(text)
                )
            ):
                add(
                    element,
                    "bad value",
                    name,
                    f"<{element.name}> {name}: {faults[text]}",
                    text,
                )
        for name in sorted(rules.required - texts.keys()):
            message = f"<{element.name}> lacks the required attribute {name}"
            add(element, "missing attribute", name, message)
        if self.standalone:
            self.check_standalone(element, declared, texts)
        if grammar.any_prefix and (self.names.is_suspect or rules.has_free_prefix):
            self.names.check(element, declared, texts)
        return [*chain.from_iterable(texts.items())]

    def check_standalone(
        self, element: Place, declared: ElementType, texts: dict[str, str]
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

    def check_end(self, element: Place) -> None:
        rules = _rules_of(element)
        if not element.state.final:
            missing = (rules.automaton.shortest(element.state) or [""])[0]
            message = f"<{element.name}> ends too early: it lacks <{missing}>"
            message += f" (its content is {_abridged(str(rules.declared.content))})"
            self.report.add(element, "missing child", missing, message)
        text, element.text = "".join(element.text or ()), None
        if rules.has_typed_text and not (
            rules.declared.text.fits(text) or unresolved_names(text)
        ):
            message = f"<{element.name}> text: {rules.declared.text.complaint(text)}"
            self.report.add(element, "bad value", "", message, text)

    def unresolved(self, element: Place, entity: str, attribute: str) -> None:
        doctype = self.events.doctype
        message = (
            f"<{element.name}> {attribute or 'text'}: {doctype.why_unresolved(entity)}"
        )
        if doctype.url_of(entity):
            self.report.add(element, "unread entity", entity, message)
        else:
            message += "; declare it, or write the character itself"
            self.report.add(element, "undeclared entity", entity, message, attribute)

    def stray_text(self, element: Place, piece: str) -> None:
        if not (text := piece.lstrip(SPACE)):
            self.stray(element, "white space", self.report.position(element))
            return
        if not "".join(text.split(UNRESOLVED)[::2]).strip(SPACE):
            return  # only entities that have no text, which `unresolved` reports
        # The parser has gone on to the end of the text.
        file, line, column = self.events.position()
        lead = piece[: -len(text)]
        if "\n" in lead:
            column = len(lead) - lead.rfind("\n")
        else:
            column = 1 if "\n" in text else max(column - len(text), 1)
        position = Position(file, max(line - text.count("\n"), 1), column)
        self.stray(element, f"the text {quoted(text.rstrip(SPACE))}", position)

    def stray_remark(self, element: Place, target: str) -> None:
        if target != MARK_TARGET:
            self.stray(element, "a comment or processing instruction")

    def stray(
        self, element: Place, what: str, position: Position | None = None
    ) -> None:
        """Report what has no place: once between two children, or once in an EMPTY element."""
        if not element.has_strayed:
            element.has_strayed = True
            expected = (
                "must be empty"
                if _rules_of(element).is_empty
                else "may hold only elements"
            )
            message = f"<{element.name}> {expected}, but holds {what}"
            position = position or self.events.position()
            self.report.add(element, "stray content", "", message, position=position)


def _abridged(text: str) -> str:
    return text if len(text) <= 120 else text[:116] + " ..."
