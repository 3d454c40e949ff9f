"""What changes to roots, elements and content models do to documents."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from ..runtime.automaton import Automaton
from ..runtime.content import Model
from .changes import Effect, Finding, Subject, Verdict, listed, on_documents
from .evidence import STILL_VALID, UNUSED, Evidence
from .inclusion import UndecidedError, lost_children
from .pieces import MOST_ELEMENTS, Ids, Piece

_UNDECIDED = on_documents(
    Verdict.MAY_BREAK,
    "undecided: the two content models are too intricate to compare;"
    " validate your files against the new DTD",
)


def compare_roots(evidence: Evidence) -> Iterator[Finding]:
    instances, kept = evidence.old_instances, {*evidence.new_roots}
    lost = [
        piece
        for name in evidence.old_roots
        if name in evidence.new.elements and name not in kept
        for piece in instances.of(name)
        if piece.ids is not Ids.NEEDED
    ]
    if lost:
        tags = listed({f"<{piece.name}>": None for piece in lost})
        message = (
            f"load() refuses a document whose root is {tags}; --root sets the roots"
        )
        smallest = min(lost, key=lambda piece: piece.size)
        yield Subject("roots"), evidence.breaks(message, smallest)


def compare_elements(evidence: Evidence) -> Iterator[Finding]:
    old, new = evidence.old.elements, evidence.new.elements
    for name in {**old, **new}:
        subject = Subject("element", name)
        if name not in old:
            yield subject, STILL_VALID
        elif name not in new:
            if document := evidence.document(name, {}):
                message = "a document that has this element is no longer valid"
                yield subject, evidence.breaks(message, document)
            else:
                yield subject, UNUSED
        elif old[name].content != new[name].content and (
            effect := _Contents(evidence, name).effect()
        ):
            yield subject, effect


class _Contents:
    """An element's two content models."""

    def __init__(self, evidence: Evidence, name: str) -> None:
        self._evidence, self._name = evidence, name
        self._old = evidence.old.elements[name].content
        self._new = evidence.new.elements[name].content
        self._old_automaton = Automaton(self._old, evidence.old.elements)
        self._new_automaton = Automaton(self._new, evidence.new.elements)
        self._size = sum(
            len(schema.elements) if model.form == "any" else len([*model.particles()])
            for model, schema in ((self._old, evidence.old), (self._new, evidence.new))
        )

    def effect(self) -> Effect | None:
        """None if they accept the same content, however they are spelt."""
        evidence, instances = self._evidence, self._evidence.old_instances
        losses, differs, undecided = [], False, False
        if stray := _lost_markup(self._old, self._new):
            message, markup = stray
            if document := evidence.document(self._name, {}, markup):
                losses.append((document, message))
        evidence.budget.start(self._size)
        try:
            for run in lost_children(
                self._old_automaton, self._new_automaton, instances.of, evidence.budget
            ):
                differs, element = True, instances.holding(self._name, run)
                if document := instances.document(self._name, [element]):
                    losses.append((document, _refusal(run)))
                # A larger run can do better only by saving the document an ID.
                if document or not instances.occurs(self._name):
                    break
        except UndecidedError:
            undecided = True
        if losses:
            document, message = min(losses, key=lambda loss: loss[0].size)
            return evidence.breaks(message, document)
        if not (differs or stray or undecided or self._gains()):
            return None
        if not instances.occurs(self._name):
            return UNUSED
        return _UNDECIDED if undecided else STILL_VALID

    def _gains(self) -> bool:
        """Whether the new model accepts more, or cannot be shown not to."""
        if _lost_markup(self._new, self._old):
            return True
        evidence = self._evidence
        evidence.budget.start(self._size)
        gained = lost_children(
            self._new_automaton,
            self._old_automaton,
            evidence.new_instances.of,
            evidence.budget,
        )
        try:
            return next(gained, None) is not None
        except UndecidedError:
            return True


def _lost_markup(old: Model, new: Model) -> tuple[str, str] | None:
    """A message and a sample of what only `old` allows, other than children."""
    if old.has_text and not new.has_text:
        return "text is no longer allowed", "x"
    if new.form == "empty" and old.form != "empty":
        return "nothing is allowed inside, not even white space", " "
    return None


def _refusal(run: Piece) -> str:
    if not run.size:
        return "it can no longer be without children"
    children = [f"<{child.name}>" for child in islice(run.elements(), MOST_ELEMENTS)]
    shown = listed(children) if len(children) < MOST_ELEMENTS else "some long run"
    return f"its children can no longer be just {shown}"
