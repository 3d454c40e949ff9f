"""Rewriting a tape in the DTD's terms, for the few documents that need it.

A document may use other prefixes than its DTD does, declare namespaces that the DTD
does not know, or refer to entities that nothing declares.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from itertools import chain

from ..base.memo import Memo
from ..grammar.declarations import Grammar, declares_namespace
from .entities import with_unresolved
from .namespaces import Overrides, Scope, outermost
from .tape import END, NAMESPACES, SEPARATOR, START, TEXT, AttributeTest, NameSet, Tape


def _namespaces_from(text: str) -> Overrides:
    strings = text.split(SEPARATOR) if text else []
    return tuple(zip(strings[::2], strings[1::2], strict=True))


NAMESPACES_BY_TEXT = Memo(_namespaces_from, 256)
"""What a NAMESPACES event says: the prefixes that do not mean what the DTD says.

They hold for the element that starts next and for all inside it, up to any other such event.
"""


def _other_namespaces(grammar: Grammar, name: str) -> Mapping[str, bool] | None:
    if not (grammar.any_prefix and declares_namespace(name)):
        return None
    return Memo(grammar.namespaces.get(name[6:], "").__ne__, 64)


class RecordingTables:
    """What recording a tape needs to know of a grammar."""

    def __init__(self, grammar: Grammar) -> None:
        # White space matters in text, and in an element that must be empty.
        self.element_only = NameSet(
            [
                name
                for name, declared in grammar.elements.items()
                if declared.content.kind not in ("mixed", "any", "empty")
            ]
        )
        self._other_namespaces = AttributeTest(partial(_other_namespaces, grammar))

    def needs_translating(self, tape: Tape) -> bool:
        for index in tape.declaring:
            if tape.failures(index, self._other_namespaces):
                return True
        return tape.has_undeclared_entities


class Translator:
    """Translates the tapes of one document, in order."""

    def __init__(self, grammar: Grammar) -> None:
        self.has_prefixes = grammar.any_prefix  # or else names are taken as written
        # For the outside of the root and for each open element that changes them: its
        # depth, the scope within it, and the foreign prefixes that its names have.
        self.stack: list[tuple[int, Scope, Overrides]] = [(0, outermost(grammar), ())]
        self.first_entity = ""
        """The name of the first entity that had no text."""
        self.written: dict[int, list[str]] = {}
        """Of the last tape, by index: the attributes as written, where prefixes are declared."""

    def translated(self, source: Tape, first: int) -> Tape:
        """A tape whose events up to `first` are the same, and whose others are translated."""
        tape, self.written = Tape(), {}
        tape.has_undeclared_entities = source.has_undeclared_entities
        tape.copy(source, 0, first)
        declaring = source.declaring if self.has_prefixes else []
        declaring = [source.size(), *reversed(declaring)]
        # A default in the DOCTYPE may give a reopened tag a namespace declaration.
        while declaring[-1] < first:
            declaring.pop()
        next_declaring = declaring.pop()
        depth = len(tape.open_tags())
        changed_at, scope, _ = self.stack[-1]
        rewrites = source.has_undeclared_entities or bool(scope.aliases)
        done = first
        for index in range(first, source.size()):
            kind = source.kind(index)
            if kind == START:
                depth += 1
                if not rewrites and index != next_declaring:
                    continue
                tape.copy(source, done, index)
                done = index + 1
                self._add_start(tape, source, index, depth, index == next_declaring)
                if index == next_declaring:
                    next_declaring = declaring.pop()
            elif kind == END:
                depth -= 1
                if depth >= changed_at:
                    continue
                self.stack.pop()
            else:
                if kind == TEXT and source.has_undeclared_entities:
                    tape.copy(source, done, index)
                    done = index + 1
                    tape.add_text(self._with_unresolved(source.text(index)))
                continue
            changed_at, scope, _ = self.stack[-1]
            rewrites = source.has_undeclared_entities or bool(scope.aliases)
        tape.copy(source, done, source.size())
        tape.flush()
        return tape

    def _add_start(
        self, tape: Tape, source: Tape, index: int, depth: int, may_declare: bool
    ) -> None:
        name, tag = source.name(index), source.attributes(index)
        _, outer, inherited = self.stack[-1]
        scope = outer.entered(tag) if may_declare else outer
        namespaces = scope.overrides
        if scope.aliases:
            name, tag, namespaces = scope.translated(name, tag)
        if scope is not outer or namespaces != inherited:
            self.stack.append((depth, scope, namespaces))
        if source.has_undeclared_entities:
            tag = [self._with_unresolved(each) for each in tag]
        if namespaces != inherited:
            tape.flush()
            tape.add(NAMESPACES, SEPARATOR.join(chain.from_iterable(namespaces)))
        tape.add_start(name, tag)
        if may_declare:
            self.written[tape.size() - 1] = source.attributes(index)

    def _with_unresolved(self, text: str) -> str:
        text, names = with_unresolved(text)
        if names and not self.first_entity:
            self.first_entity = names[0]
        return text
