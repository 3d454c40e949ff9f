"""What changes to attribute declarations do to existing documents."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from ...runtime.base.errors import quoted
from ...runtime.base.syntax import tokens
from ...runtime.grammar.declarations import Attribute
from ...runtime.grammar.instances import Fragment
from ...runtime.grammar.value_checks import value_fault
from .changes import Effect, Finding, Severity, Subject, listed, on_documents
from .dtd_pair import ENTITY_TYPES, STILL_VALID, UNUSED, DtdPair


def compare_attributes(dtds: DtdPair) -> Iterator[Finding]:
    for element, declaration in dtds.old.elements.items():
        if element not in dtds.new.elements:
            continue
        olds, news = declaration.attributes, dtds.new.elements[element].attributes
        for name in {**olds, **news}:
            old, new = olds.get(name), news.get(name)
            if old and new and _canonical(old) == _canonical(new):
                continue
            subject = Subject("attribute", element, name)
            if dtds.old_instances.occurs(element):
                effects = _AttributeChange(dtds, element, name).effects(old, new)
                for effect in [*effects] or [STILL_VALID]:
                    yield subject, effect
            else:
                yield subject, UNUSED


def _canonical(attribute: Attribute) -> Attribute:
    """The declaration with its values sorted, since their order makes no difference."""
    return attribute._replace(values=tuple(sorted({*attribute.values})))


def _default_text(attribute: Attribute) -> str:
    """For a message: the attribute's value in a document that leaves it out."""
    return "absent" if attribute.default is None else quoted(attribute.default)


@dataclass
class _AttributeChange:
    """Finds the effects of a change to one attribute, by trying sample values on both sides."""

    dtds: DtdPair
    element: str
    name: str

    def effects(self, old: Attribute | None, new: Attribute | None) -> Iterator[Effect]:
        if new is None:
            assert old is not None
            message = "a document that gives this attribute is no longer valid"
            yield from self._breaks_if_given(self._samples(old, old), message)
        elif old is None or not old.required:
            yield from self._if_omitted(old, new)
        if old and new:
            yield from [*self._lost_values(old, new)] or self._link_effects(old, new)

    def _document(self, value: str | None) -> Fragment | None:
        """The smallest valid old document that gives the attribute this value, or none."""
        return self.dtds.document(self.element, {self.name: value})

    def _if_omitted(self, old: Attribute | None, new: Attribute) -> Iterator[Effect]:
        """The effects on a document that does not give the attribute."""
        if (document := self._document(None)) is None:
            return
        default = _default_text(new)
        if new.required:
            message = "a document that leaves this attribute out is no longer valid"
            yield self.dtds.breaks(message, document)
        elif old and old.default != new.default:
            change = f"it was {_default_text(old)} and is now {default}"
            message = f"where it is left out, {change}"
            yield on_documents(Severity.CHANGES_MEANING, message)
        elif not old and new.default is not None:
            if self._may_dangle(new, new.default):
                message = f"the default {default} may refer to nothing"
                yield self.dtds.may_break(message, self.dtds.example(document))
            else:
                message = f"old documents stay valid, and it reads as {default}"
                yield on_documents(Severity.COMPATIBLE, message)

    def _samples(self, old: Attribute, new: Attribute) -> list[str]:
        """Values that the old declaration allows, enough to tell any two types apart."""
        if old.fixed:
            plain = [old.default or ""]
        elif old.values:
            plain = [*old.values]
        else:
            taken = {*new.values, new.default}
            unparsed = self.dtds.new.unparsed_entities
            words = ("x" + str(n or "") for n in count())
            word = next(w for w in words if w not in taken and w not in unparsed)
            plain = [word, "1", f"{word} {word}", ""]
        return _accepted(old, [*plain, f" {plain[0]}"])

    def _breaks_if_given(self, texts: list[str], message: str) -> Iterator[Effect]:
        """A break, if a valid old document can give the attribute one of these values."""
        if texts and (document := self._document(texts[0])):
            yield self.dtds.breaks(message, document)

    def _lost_values(self, old: Attribute, new: Attribute) -> Iterator[Effect]:
        """A break, if the new declaration refuses a value that the old one allowed."""
        samples = self._samples(old, new)
        kept = {*_accepted(new, samples)}
        lost = [text for text in samples if text not in kept]
        if old.values or old.fixed:
            distinct = [text for text in lost if text == old.normalised(text)] or lost
            message = f"it can no longer be {listed([*map(quoted, distinct)])}"
        else:
            message = f"fewer values are allowed: not {listed([*map(quoted, lost[:1])])}, for one"
        return self._breaks_if_given(lost, message)

    def _link_effects(self, old: Attribute, new: Attribute) -> Iterator[Effect]:
        """The effects that depend on the rest of the document: its IDs and unparsed entities."""
        samples = self._samples(old, new)
        checked = old.type in ENTITY_TYPES and new.type in ENTITY_TYPES
        if not (checked or (old.is_reference and new.is_reference)):
            risky = [text for text in samples if self._may_dangle(new, text)]
            if risky and (document := self._document(risky[0])):
                target = "an ID" if new.is_reference else "an unparsed entity"
                message = f"a value must now be the name of {target}"
                yield self.dtds.may_break(message, self.dtds.example(document))
                return
        if new.type == "ID" and old.type != "ID" and samples:
            yield from self._now_unique(samples[0])
        elif old.type == "ID" and new.type != "ID":
            yield from self._no_longer_a_target(samples[0])
        if old.type != "CDATA" and new.type == "CDATA":
            message = "spaces around and between its tokens are now kept"
            yield on_documents(Severity.COMPATIBLE, message)

    def _may_dangle(self, attribute: Attribute, text: str) -> bool:
        """Whether this value may name an ID or an unparsed entity that does not exist."""
        unparsed = self.dtds.new.unparsed_entities
        if attribute.type in ENTITY_TYPES:
            return any(name not in unparsed for name in tokens(text))
        return attribute.is_reference

    def _now_unique(self, value: str) -> Iterator[Effect]:
        """The attribute has become an ID, so two elements can no longer share a value."""
        instances = self.dtds.old_instances
        elements = instances.with_attributes(self.element, {self.name: value})
        if once := instances.document(self.element, elements):
            twice = instances.document(self.element, [each + each for each in elements])
            # If the element is the root, `twice` is two siblings, which is no document.
            has_parent = twice and twice.tags and not twice.tags[0].given
            documents = [once, twice] if has_parent else [once]
            message = "a value must now differ from every other ID"
            yield self.dtds.may_break(message, *map(self.dtds.example, documents))

    def _no_longer_a_target(self, value: str) -> Iterator[Effect]:
        """The attribute is no longer an ID, so an IDREF that named it now dangles."""
        dtds, instances = self.dtds, self.dtds.instances_with_idrefs
        elements = instances.with_attributes(self.element, {self.name: value})
        if document := instances.document(self.element, elements):
            example = dtds.example(document, idrefs_to_set=dtds.idref_attributes)
            yield dtds.may_break("an IDREF can no longer refer to it", example)


def _accepted(attribute: Attribute, texts: list[str]) -> list[str]:
    """The texts that are valid values, without regard to IDs and entities elsewhere."""
    if attribute.values:
        # `value_fault` would go through the whole list for each text.
        allowed = {*attribute.values}
        texts = [text for text in texts if attribute.normalised(text) in allowed]
        attribute = attribute._replace(type="NMTOKEN", values=())
    return [text for text in texts if value_fault(attribute, text) is None]
