"""What changes to roots, elements and content models do to existing documents."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from ...runtime.grammar.content import Model
from .changes import Effect, Finding, Severity, Subject, listed, on_documents
from .dtd_pair import STILL_VALID, UNUSED, DtdPair
from .fragments import MAX_ELEMENTS, Fragment, IdUse
from .inclusion import InclusionCheck

_UNDECIDED = on_documents(
    Severity.MAY_BREAK,
    "undecided: the two content models are too intricate to compare;"
    " validate your files against the new DTD",
)


def compare_roots(dtds: DtdPair) -> Iterator[Finding]:
    instances, kept = dtds.old_instances, {*dtds.new_roots}
    lost = [
        fragment
        for name in dtds.old_roots
        if name in dtds.new.elements and name not in kept
        for fragment in instances.of(name)
        if fragment.ids is not IdUse.NEEDS_ID
    ]
    if lost:
        tags = listed({f"<{fragment.name}>": None for fragment in lost})
        message = (
            f"load() refuses a document whose root is {tags}; --root sets the roots"
        )
        smallest = min(lost, key=lambda fragment: fragment.size)
        yield Subject("roots"), dtds.breaks(message, smallest)


def compare_elements(dtds: DtdPair) -> Iterator[Finding]:
    old, new = dtds.old.elements, dtds.new.elements
    contents = _ContentComparer(dtds)
    for name in {**old, **new}:
        subject = Subject("element", name)
        if name not in old:
            yield subject, STILL_VALID
        elif name not in new:
            if document := dtds.document(name, {}):
                message = "a document that has this element is no longer valid"
                yield subject, dtds.breaks(message, document)
            else:
                yield subject, UNUSED
        elif effect := contents.effect(name):
            yield subject, effect


class _ContentComparer:
    """Compares content models. Old against new finds breaks; the reverse finds widening."""

    def __init__(self, dtds: DtdPair) -> None:
        self._dtds = dtds

    @cached_property
    def _forward(self) -> InclusionCheck:
        dtds = self._dtds
        return InclusionCheck(dtds.old_grammar, dtds.new_grammar, dtds.old_instances)

    @cached_property
    def _backward(self) -> InclusionCheck:
        dtds = self._dtds
        return InclusionCheck(dtds.new_grammar, dtds.old_grammar, dtds.new_instances)

    def effect(self, name: str) -> Effect | None:
        """None if the element accepts the same content, however its model is written."""
        dtds = self._dtds
        old, new = dtds.old.elements[name].content, dtds.new.elements[name].content
        if old == new:
            return None
        instances = dtds.old_instances
        if lost_markup := _lost_markup(old, new):
            message, markup = lost_markup
            document = dtds.document(name, {}, markup)
            return dtds.breaks(message, document) if document else UNUSED
        sequences, undecided = self._forward.lost_sequences(name)
        examples = [
            (document, element.parts[0])
            for element in (instances.element_with(name, each) for each in sequences)
            if (document := instances.document(name, [element]))
        ]
        if examples:
            document, children = min(examples, key=lambda pair: pair[0].size)
            return dtds.breaks(_lost_children_message(children), document)
        may_lose = sequences or undecided
        if not (may_lose or _lost_markup(new, old) or self._may_gain(name)):
            return None
        if not instances.occurs(name):
            return UNUSED
        return _UNDECIDED if undecided else STILL_VALID

    def _may_gain(self, name: str) -> bool:
        sequences, undecided = self._backward.lost_sequences(name)
        return bool(sequences) or undecided


def _lost_markup(old: Model, new: Model) -> tuple[str, str] | None:
    """If only `old` allows text or white space, a message and a sample of it."""
    if old.has_text and not new.has_text:
        return "text is no longer allowed", "x"
    if new.form == "empty" and old.form != "empty":
        return "nothing is allowed inside, not even white space", " "
    return None


def _lost_children_message(sequence: Fragment) -> str:
    if not sequence.size:
        return "it can no longer be without children"
    children = [f"<{each.name}>" for each in islice(sequence.elements(), MAX_ELEMENTS)]
    shown = listed(children) if len(children) < MAX_ELEMENTS else "some long run"
    return f"its children can no longer be just {shown}"
