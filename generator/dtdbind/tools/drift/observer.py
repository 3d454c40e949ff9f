"""A listener that records how a document uses each element, declared or not."""

from __future__ import annotations

from collections.abc import Callable

from ...runtime.base.memo import Memo
from ...runtime.base.syntax import SPACE, UNRESOLVED, tokens, unresolved_names
from ...runtime.grammar.content_model import Automaton, State, choice
from ...runtime.grammar.declarations import Grammar
from ...runtime.xml.expanded_source import MARK_TARGET
from ..listener import Listener
from .statistics import END_TAG, START_TAG, Child, ElementUsage, Survey
from .value_types import LONGEST_VALUE

_NOTHING_FITS = Automaton(choice())


class _OpenElement:
    """An element whose end tag is still to come."""

    __slots__ = ("usage", "automaton", "state", "fits", "last", "neighbours", "text")

    def __init__(self, usage: ElementUsage, automaton: Automaton) -> None:
        self.usage = usage
        self.automaton = automaton
        self.state = automaton.start
        self.fits = True
        self.last = START_TAG
        self.neighbours: set[tuple[Child, Child]] = set()
        self.text = ""

    def add_child(self, name: str) -> None:
        child = (name, self.state.mask)
        if after := self.automaton.step(self.state, name):
            self.state = after
        else:
            self.fits = False
            if positions := self.automaton.mask_of(name):
                # Go on from the name's next position in the model, or else its first.
                here = self.last[1] & self.automaton.mask_of(self.last[0])
                ahead = positions & -(1 << here.bit_length()) or positions
                child = (name, ahead & -ahead)
                self.state = self.automaton.step(State(child[1]), name) or self.state
        self.neighbours.add((self.last, child))
        self.last = child

    def close(self) -> None:
        if self.last is START_TAG:
            self.usage.text.add(self.text)
        if not (self.fits and self.state.final):
            self.usage.mismatches.add()
            self.usage.neighbours |= self.neighbours
            self.usage.neighbours.add((self.last, END_TAG))


class Observer(Listener):
    """Adds each element's attributes, text and children to a survey."""

    def __init__(
        self, grammar: Grammar, survey: Survey, url_of: Callable[[str], str | None]
    ) -> None:
        self._url_of = url_of
        self._grammar = grammar
        self._survey = survey
        self._declared = Memo(self._declaration)
        self._stack: list[_OpenElement] = []

    def _declaration(self, name: str) -> tuple[Automaton, set[str]]:
        """An element's content model, and the names of its attributes that are token lists."""
        if (declared := self._grammar.elements.get(name)) is None:
            return _NOTHING_FITS, set()
        lists = {a.name for a in declared.attributes.values() if a.is_list}
        return self._grammar.automata[name], lists

    def start(self, name: str, tag: list[str]) -> None:
        if self._stack:
            self._stack[-1].add_child(name)
        else:
            self._survey.roots.add(name)
        automaton, lists = self._declared[name]
        usage = self._survey.elements[name]
        usage.count.add()
        for attribute, text in zip(tag[::2], tag[1::2], strict=True):
            if attribute in lists:
                usage.attributes[attribute].add(*tokens(text))
            else:
                usage.attributes[attribute].add(text)
        self._stack.append(_OpenElement(usage, automaton))

    def end(self) -> None:
        self._stack.pop().close()

    def text(self, text: str) -> None:
        element = self._stack[-1]
        if len(element.text) <= LONGEST_VALUE:
            element.text += text[: LONGEST_VALUE + 1]
        # An entity at a URL may well hold elements, so it is no sign of text.
        for name in filter(self._url_of, unresolved_names(text)):
            text = text.replace(f"{UNRESOLVED}{name}{UNRESOLVED}", "")
        if text.strip(SPACE):
            element.usage.has_text = True
        else:
            element.usage.has_space_or_comments = True

    def cdata(self) -> None:
        self._stack[-1].usage.has_text = True

    def comment_or_pi(self, target: str) -> None:
        if self._stack and target != MARK_TARGET:
            self._stack[-1].usage.has_space_or_comments = True
