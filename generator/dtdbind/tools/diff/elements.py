"""What changes to roots, elements and content models do to existing documents."""

from __future__ import annotations

from collections.abc import Iterator

from ...runtime.grammar.content_model import Model
from ...runtime.grammar.instances import IdUse, SmallestInstances
from .changes import Effect, Finding, Severity, Subject, listed, on_documents
from .dtd_pair import STILL_VALID, UNUSED, DtdPair
from .inclusion import InclusionCheck

_UNDECIDED = on_documents(
    Severity.MAY_BREAK,
    "undecided: the two content models are too intricate to compare;"
    " validate your files against the new DTD",
)


def compare_roots(dtds: DtdPair) -> Iterator[Finding]:
    lost = {
        f"<{name}>": fragment
        for name in dtds.old_roots
        if name in dtds.new.elements and name not in dtds.new_roots
        for fragment in reversed(dtds.old_instances.of(name))
        if fragment.ids is not IdUse.NEEDS_ID
    }
    if lost:
        message = f"load() refuses a document whose root is {listed(lost)}"
        smallest = min(lost.values(), key=lambda fragment: fragment.size)
        yield Subject("roots"), dtds.breaks(
            f"{message}; --root sets the roots", smallest
        )


def compare_elements(dtds: DtdPair) -> Iterator[Finding]:
    old, new = dtds.old.elements, dtds.new.elements
    # Comparing old models with new ones finds breaks. The reverse finds what is gained.
    new_instances = SmallestInstances(dtds.new_grammar.elements, dtds.new_roots)
    forward = InclusionCheck(dtds.old_grammar, dtds.new_grammar, dtds.old_instances)
    backward = InclusionCheck(dtds.new_grammar, dtds.old_grammar, new_instances)
    for name in {**old, **new}:
        subject = Subject("element", name)
        if name not in old:
            yield subject, STILL_VALID
        elif name not in new:
            message = "a document that has this element is no longer valid"
            document = dtds.document(name, {})
            yield subject, dtds.breaks(message, document) if document else UNUSED
        elif effect := _content_effect(dtds, name, forward, backward):
            yield subject, effect


def _content_effect(
    dtds: DtdPair, name: str, forward: InclusionCheck, backward: InclusionCheck
) -> Effect | None:
    """None if the element accepts the same content, however its model is written."""
    old, new = dtds.old.elements[name].content, dtds.new.elements[name].content
    if old == new:
        return None
    if lost_markup := _lost_markup(old, new):
        message, markup = lost_markup
        document = dtds.document(name, {}, markup)
        return dtds.breaks(message, document) if document else UNUSED
    instances = dtds.old_instances
    sequences, undecided = forward.lost_sequences(name)
    examples = [
        (document, names)
        for names, children in sequences
        if (
            document := instances.document(
                name, [instances.element_with(name, children)]
            )
        )
    ]
    if examples:
        document, names = min(examples, key=lambda pair: pair[0].size)
        if not names:
            return dtds.breaks("it can no longer be without children", document)
        shown = listed([f"<{child}>" for child in names])
        return dtds.breaks(f"its children can no longer be just {shown}", document)
    may_lose = sequences or undecided
    if not (may_lose or _lost_markup(new, old) or any(backward.lost_sequences(name))):
        return None
    if not instances.occurs(name):
        return UNUSED
    return _UNDECIDED if undecided else STILL_VALID


def _lost_markup(old: Model, new: Model) -> tuple[str, str] | None:
    """If only `old` allows text or white space, a message and a sample of it."""
    if old.has_text and not new.has_text:
        return "text is no longer allowed", "x"
    if new.kind == "empty" and old.kind != "empty":
        return "nothing is allowed inside, not even white space", " "
    return None
