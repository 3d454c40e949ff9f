"""What changes to roots, elements and content models do to documents."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from ...runtime.grammar.content import Model
from .changes import Effect, Finding, Severity, Subject, listed, on_documents
from .evidence import STILL_VALID, UNUSED, Evidence
from .fragments import MOST_ELEMENTS, Fragment, Ids
from .inclusion import Inclusion

_UNDECIDED = on_documents(
    Severity.MAY_BREAK,
    "undecided: the two content models are too intricate to compare;"
    " validate your files against the new DTD",
)


def compare_roots(evidence: Evidence) -> Iterator[Finding]:
    instances, kept = evidence.old_instances, {*evidence.new_roots}
    lost = [
        fragment
        for name in evidence.old_roots
        if name in evidence.new.elements and name not in kept
        for fragment in instances.of(name)
        if fragment.ids is not Ids.NEEDED
    ]
    if lost:
        tags = listed({f"<{fragment.name}>": None for fragment in lost})
        message = (
            f"load() refuses a document whose root is {tags}; --root sets the roots"
        )
        smallest = min(lost, key=lambda fragment: fragment.size)
        yield Subject("roots"), evidence.breaks(message, smallest)


def compare_elements(evidence: Evidence) -> Iterator[Finding]:
    old, new = evidence.old.elements, evidence.new.elements
    contents = _Contents(evidence)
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
        elif effect := contents.effect(name):
            yield subject, effect


class _Contents:
    """Compares content models, in both directions."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._old, self._new = evidence.old, evidence.new

    @cached_property
    def _forward(self) -> Inclusion:
        evidence = self._evidence
        return Inclusion(
            evidence.old_grammar, evidence.new_grammar, evidence.old_instances
        )

    @cached_property
    def _backward(self) -> Inclusion:
        evidence = self._evidence
        return Inclusion(
            evidence.new_grammar, evidence.old_grammar, evidence.new_instances
        )

    def effect(self, name: str) -> Effect | None:
        """None if the element accepts the same content, however that is spelt."""
        old, new = self._old.elements[name].content, self._new.elements[name].content
        if old == new:
            return None
        evidence, instances = self._evidence, self._evidence.old_instances
        if stray := _lost_markup(old, new):
            message, markup = stray
            document = evidence.document(name, {}, markup)
            return evidence.breaks(message, document) if document else UNUSED
        runs, undecided = self._forward.loss(name)
        placed = [
            (document, run)
            for run in runs
            if (document := instances.document(name, [instances.holding(name, run)]))
        ]
        if placed:
            document, run = min(placed, key=lambda pair: pair[0].size)
            return evidence.breaks(_refusal(run), document)
        if not (runs or undecided or _lost_markup(new, old) or self._may_gain(name)):
            return None
        if not instances.occurs(name):
            return UNUSED
        return _UNDECIDED if undecided else STILL_VALID

    def _may_gain(self, name: str) -> bool:
        runs, undecided = self._backward.loss(name)
        return bool(runs) or undecided


def _lost_markup(old: Model, new: Model) -> tuple[str, str] | None:
    """A message and a sample of what only `old` allows, other than children."""
    if old.has_text and not new.has_text:
        return "text is no longer allowed", "x"
    if new.form == "empty" and old.form != "empty":
        return "nothing is allowed inside, not even white space", " "
    return None


def _refusal(run: Fragment) -> str:
    if not run.size:
        return "it can no longer be without children"
    children = [f"<{child.name}>" for child in islice(run.elements(), MOST_ELEMENTS)]
    shown = listed(children) if len(children) < MOST_ELEMENTS else "some long run"
    return f"its children can no longer be just {shown}"
