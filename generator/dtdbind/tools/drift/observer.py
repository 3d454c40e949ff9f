"""Noting how a document uses each element, declared or not."""

from __future__ import annotations

from ...runtime.base.memo import Memo
from ...runtime.base.syntax import SPACE, tokens
from ...runtime.grammar.automaton import Automaton
from ...runtime.grammar.content import choice
from ...runtime.grammar.declarations import Grammar
from ...runtime.xml.expanded_source import MARK_TARGET
from ...runtime.xml.listener import Listener
from .evidence import FIRST_STEP, LAST_STEP, Step, Survey, Usage
from .readings import LONGEST_VALUE

_NOTHING_FITS = Automaton(choice())


class _Unclosed:
    """An element whose end tag is still to come."""

    __slots__ = ("usage", "automaton", "state", "fits", "last", "steps", "text")

    def __init__(self, usage: Usage, automaton: Automaton) -> None:
        self.usage = usage
        self.automaton = automaton
        self.state = automaton.start
        self.fits = True
        self.last = FIRST_STEP
        self.steps: set[tuple[Step, Step]] = set()
        self.text = ""

    def child(self, name: str) -> None:
        if after := self.automaton.step(self.state, name):
            self.state = after
        else:
            self.fits = False
        # The state tells apart the places of a name that the model has more than once.
        step = (name, self.state.mask)
        self.steps.add((self.last, step))
        self.last = step

    def close(self) -> None:
        if self.last is FIRST_STEP:
            self.usage.text.note(self.text)
        if not (self.fits and self.state.final):
            self.usage.misfits.note()
            self.usage.steps |= self.steps
            self.usage.steps.add((self.last, LAST_STEP))


class Observer(Listener):
    """Takes a document's events, and adds to a survey."""

    def __init__(self, grammar: Grammar, survey: Survey) -> None:
        super().__init__()
        self.wants_comments = True
        self._grammar = grammar
        self._survey = survey
        self._declared = Memo(self._declaration)
        self._stack: list[_Unclosed] = []

    def _declaration(self, name: str) -> tuple[Automaton, set[str]]:
        """An element's content model, and its attributes that are lists."""
        if (declared := self._grammar.elements.get(name)) is None:
            return _NOTHING_FITS, set()
        lists = {a.name for a in declared.attributes.values() if a.is_list}
        return self._grammar.automata[name], lists

    def start(self, name: str, tag: list[str]) -> None:
        if self._stack:
            self._stack[-1].child(name)
        else:
            self._survey.roots.add(name)
        automaton, lists = self._declared[name]
        usage = self._survey.elements[name]
        usage.count.note()
        for attribute, text in zip(tag[::2], tag[1::2], strict=True):
            if attribute in lists:
                usage.attributes[attribute].note(*tokens(text))
            else:
                usage.attributes[attribute].note(text)
        self._stack.append(_Unclosed(usage, automaton))

    def end(self, name: str) -> None:
        self._stack.pop().close()

    def text(self, piece: str) -> None:
        element = self._stack[-1]
        if len(element.text) <= LONGEST_VALUE:
            element.text += piece[: LONGEST_VALUE + 1]
        if piece.strip(SPACE):
            element.usage.has_text = True
        else:
            element.usage.has_filler = True

    def cdata(self) -> None:
        self._stack[-1].usage.has_text = True

    def comment_or_pi(self, target: str) -> None:
        if self._stack and target != MARK_TARGET:
            self._stack[-1].usage.has_filler = True
