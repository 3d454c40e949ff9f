"""What changes to attributes do to documents."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import count

from ...dtd.schema import Declaration
from ...runtime.base.errors import quoted
from ...runtime.base.syntax import tokens
from ...runtime.grammar.declarations import Attribute
from ...runtime.grammar.rules import value_fault
from .changes import Effect, Finding, Severity, Subject, listed, on_documents
from .evidence import STILL_VALID, UNUSED, Evidence
from .examples import ENTITY_TYPES
from .fragments import Given, Ids
from .instances import Instances


def compare_attributes(evidence: Evidence) -> Iterator[Finding]:
    judge = _Judge(evidence)
    for element, declaration in evidence.old.elements.items():
        if element not in evidence.new.elements:
            continue
        olds, news = declaration.attributes, evidence.new.elements[element].attributes
        for name in {**olds, **news}:
            old, new = olds.get(name), news.get(name)
            if old and new and _canonical(old) == _canonical(new):
                continue
            subject = Subject("attribute", element, name)
            if evidence.old_instances.occurs(element):
                for effect in [*judge.effects(element, old, new)] or [STILL_VALID]:
                    yield subject, effect
            else:
                yield subject, UNUSED


def _canonical(attribute: Attribute) -> Attribute:
    return attribute._replace(values=tuple(sorted({*attribute.values})))


def _reading(attribute: Attribute) -> str:
    """What the attribute reads as where a document leaves it out."""
    return "absent" if attribute.default is None else quoted(attribute.default)


class _Judge:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def effects(
        self, element: str, old: Attribute | None, new: Attribute | None
    ) -> Iterator[Effect]:
        if new is None:
            assert old is not None
            message = "a document that gives this attribute is no longer valid"
            yield from self._given(element, old, self._samples(old, old), message)
        elif old is None or not old.required:
            yield from self._left_out(element, old, new)
        if old and new:
            yield from [*self._values(element, old, new)] or self._links(
                element, old, new
            )

    def _left_out(
        self, element: str, old: Attribute | None, new: Attribute
    ) -> Iterator[Effect]:
        """The effects on a document that does not give the attribute."""
        evidence = self._evidence
        document = evidence.document(element, {new.name: None})
        if document is None:
            return
        if new.required:
            message = "a document that leaves this attribute out is no longer valid"
            yield evidence.breaks(message, document)
            return
        if old and old.default != new.default:
            message = f"where it is left out, it was {_reading(old)} and is now {_reading(new)}"
            yield on_documents(Severity.CHANGES_MEANING, message)
        elif not old and new.default is not None:
            if self._may_dangle(new, new.default):
                message = f"the default {_reading(new)} may refer to nothing"
                yield evidence.suspected(message, evidence.example(document))
            else:
                message = f"old documents stay valid, and it reads as {_reading(new)}"
                yield on_documents(Severity.COMPATIBLE, message)

    def _samples(self, old: Attribute, new: Attribute) -> list[str]:
        """Valid old values, enough to tell any two types apart; the plainest first."""
        if old.fixed:
            plain = [old.default or ""]
        elif old.values:
            plain = [*old.values]
        else:
            taken = {*new.values, new.default}
            unparsed = self._evidence.new.unparsed_entities
            words = ("x" + str(n or "") for n in count())
            word = next(w for w in words if w not in taken and w not in unparsed)
            plain = [word, "1", f"{word} {word}", ""]
        return _accepted(old, [*plain, f" {plain[0]}"])

    def _given(
        self, element: str, old: Attribute, texts: list[str], message: str
    ) -> Iterator[Effect]:
        """A break, if a valid old document can give the attribute one of these values."""
        if texts and (
            document := self._evidence.document(element, {old.name: texts[0]})
        ):
            yield self._evidence.breaks(message, document)

    def _values(self, element: str, old: Attribute, new: Attribute) -> Iterator[Effect]:
        samples = self._samples(old, new)
        kept = {*_accepted(new, samples)}
        lost = [text for text in samples if text not in kept]
        if old.values or old.fixed:
            distinct = [text for text in lost if text == old.normalised(text)] or lost
            message = f"it can no longer be {listed([*map(quoted, distinct)])}"
        else:
            message = f"fewer values are allowed: not {listed([*map(quoted, lost[:1])])}, for one"
        return self._given(element, old, lost, message)

    def _links(self, element: str, old: Attribute, new: Attribute) -> Iterator[Effect]:
        """The effects where each old value is still allowed when taken by itself."""
        evidence, samples = self._evidence, self._samples(old, new)
        checked = old.type in ENTITY_TYPES and new.type in ENTITY_TYPES
        if not (checked or (old.is_reference and new.is_reference)):
            risky = [text for text in samples if self._may_dangle(new, text)]
            if risky and (document := evidence.document(element, {old.name: risky[0]})):
                target = "an ID" if new.is_reference else "an unparsed entity"
                message = f"a value must now be the name of {target}"
                yield evidence.suspected(message, evidence.example(document))
                return
        if new.type == "ID" and old.type != "ID" and samples:
            yield from self._now_unique(element, {old.name: samples[0]})
        elif old.type == "ID" and new.type != "ID":
            yield from self._no_longer_a_target(element, {old.name: samples[0]})
        if old.type != "CDATA" and new.type == "CDATA":
            message = "spaces around and between its tokens are now kept"
            yield on_documents(Severity.COMPATIBLE, message)

    def _may_dangle(self, attribute: Attribute, text: str) -> bool:
        unparsed = self._evidence.new.unparsed_entities
        if attribute.type in ENTITY_TYPES:
            return any(name not in unparsed for name in tokens(text))
        return attribute.is_reference

    def _now_unique(self, element: str, given: Given) -> Iterator[Effect]:
        evidence, instances = self._evidence, self._evidence.old_instances
        variants = instances.variants(element, given)
        if once := instances.document(element, variants):
            twice = instances.document(element, [each + each for each in variants])
            # A root cannot be doubled, which leaves two of them and no document.
            documents = [once, twice] if twice and twice.name else [once]
            message = "a value must now differ from every other ID"
            yield evidence.suspected(message, *map(evidence.example, documents))

    def _no_longer_a_target(self, element: str, given: Given) -> Iterator[Effect]:
        instances = self._with_referrers
        document = instances.document(element, instances.variants(element, given))
        if document:
            example = self._evidence.example(document, referrers=self._referrers)
            yield self._evidence.suspected(
                "an IDREF can no longer refer to it", example
            )

    @cached_property
    def _referrers(self) -> dict[str, str]:
        """For each element that has one, an attribute that is an IDREF in both DTDs."""
        old, new = self._evidence.old.elements, self._evidence.new.elements
        return {
            element: name
            for element in old
            if element in new
            for name, attribute in old[element].attributes.items()
            if attribute.is_reference
            and new[element].attributes.get(name, Attribute(name)).is_reference
        }

    @cached_property
    def _with_referrers(self) -> Instances:
        """Instances with the roles exchanged: the given ID needs an IDREF to refer to it."""

        def standing(element: Declaration, given: Given) -> Ids:
            if element.name in self._referrers:
                return Ids.OFFERED
            return Ids.NEEDED if given else Ids.NEITHER

        return Instances(self._evidence.old, self._evidence.old_roots, standing)


def _accepted(attribute: Attribute, texts: list[str]) -> list[str]:
    """The texts that are valid values, each taken by itself."""
    if attribute.values:
        # `value_fault` would go through the whole list for each text.
        allowed = {*attribute.values}
        texts = [text for text in texts if attribute.normalised(text) in allowed]
        attribute = attribute._replace(type="NMTOKEN", values=())
    return [text for text in texts if value_fault(attribute, text) is None]
