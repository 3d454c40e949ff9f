"""What changes to roots, elements, attributes, entities and notations do to documents."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count, islice

from ...dtd.schema import Fault, Schema
from ...runtime.base.errors import located, quoted
from ...runtime.base.syntax import tokens
from ...runtime.grammar.content_model import Model
from ...runtime.grammar.declarations import Attribute
from ...runtime.grammar.instances import Fragment, IdUse, SmallestInstances
from ...runtime.grammar.value_checks import value_fault
from ...runtime.xml.entities import entity_declaration
from .changes import Effect, Finding, Severity, Subject, listed, on_documents
from .dtd_pair import ENTITY_TYPES, DtdPair, unparsed_entity
from .inclusion import InclusionCheck

_PREDEFINED = ("lt", "gt", "amp", "apos", "quot")
_CHARACTER = re.compile(r"&#(?:x0*([0-9a-fA-F]{1,6})|0*([0-9]{1,7}));")
_MAX_TRIES = 3
_MAX_ENTITIES = 20

STILL_VALID = on_documents(Severity.COMPATIBLE, "old documents stay valid")
UNUSED = on_documents(
    Severity.COMPATIBLE,
    "no valid old document has this element, given the roots (see --root)",
)
_UNDECIDED = on_documents(
    Severity.MAY_BREAK,
    "undecided: the two content models are too intricate to compare;"
    " validate your files against the new DTD",
)


def compare_documents(dtds: DtdPair, new_faults: list[Fault]) -> Iterator[Finding]:
    # If the new DTD itself breaks a validity constraint, no document is valid under it.
    for fault in new_faults:
        if fault.invalidates:
            message = located(fault.message, *fault.location)
            yield Subject("dtd"), on_documents(Severity.BREAKS, message)
    for compare in _roots, _elements, _attributes, _entities, _notations:
        yield from compare(dtds)


def _roots(dtds: DtdPair) -> Iterator[Finding]:
    lost = {
        f"<{name}>": fragment
        for name in dtds.old_grammar.roots
        if name in dtds.new.elements and name not in dtds.new_grammar.roots
        for fragment in reversed(dtds.old_instances.of(name))
        if fragment.ids is not IdUse.NEEDS_ID
    }
    if lost:
        message = f"load() refuses a document whose root is {listed(lost)}"
        smallest = min(lost.values(), key=lambda fragment: fragment.size)
        effect = dtds.breaks(f"{message}; --root sets the roots", smallest)
        yield Subject("roots"), effect


def _elements(dtds: DtdPair) -> Iterator[Finding]:
    old, new = dtds.old.elements, dtds.new.elements
    # Comparing old models with new ones finds breaks. The reverse finds what is gained.
    new_instances = SmallestInstances(dtds.new_grammar.elements)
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
    examples = []
    for names, children in sequences:
        element = instances.element_with(name, children)
        if document := instances.document(name, [element]):
            examples.append((document, names))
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


def _attributes(dtds: DtdPair) -> Iterator[Finding]:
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


def entity_text(schema: Schema, name: str) -> str | None:
    """What follows a general entity's name in its declaration, in a normal form."""
    if name in schema.unparsed_entities:
        return f"... NDATA {schema.unparsed_entities[name]}"
    if name in schema.external_entities:
        return f'SYSTEM "{schema.external_entities[name]}"'
    if name in schema.entities:
        text = entity_declaration("", _CHARACTER.sub(_character, schema.entities[name]))
        return text[text.index('"') : -1]
    return None


def _character(reference: re.Match[str]) -> str:
    """The character that a reference stands for, unless it would be markup or white space."""
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    is_plain = 0x20 < code < 0x110000 and chr(code) not in "<&"
    return chr(code) if is_plain else f"&#{code};"


def _entities(dtds: DtdPair) -> Iterator[Finding]:
    names: dict[str, str] = {}
    for each in dtds.old, dtds.new:
        names |= {**each.entities, **each.external_entities, **each.unparsed_entities}
    for name in names:
        old, new = entity_text(dtds.old, name), entity_text(dtds.new, name)
        if old == new or name in _PREDEFINED:
            continue
        subject, unparsed = Subject("entity", name), name in dtds.old.unparsed_entities
        if old is None:
            yield subject, STILL_VALID
        elif new is None or unparsed != (name in dtds.new.unparsed_entities):
            removed = _unparsed_removed if unparsed else _parsed_removed
            yield subject, removed(dtds, name)
        else:
            message = "where a document uses it, it stands for something else"
            yield subject, on_documents(Severity.CHANGES_MEANING, message)


def _notations(dtds: DtdPair) -> Iterator[Finding]:
    old, new = (dict.fromkeys(s.notations) for s in (dtds.old, dtds.new))
    for name in old | new:
        if name not in old:
            yield Subject("notation", name), STILL_VALID
        elif name not in new:
            yield Subject("notation", name), _notation_removed(dtds, name)


def _with_nested_entities(name: str, entities: Mapping[str, str]) -> dict[str, str]:
    """An internal entity and those that it refers to, as many as an example should use."""
    found: dict[str, str] = {}
    pending = [name]
    while pending and len(found) < _MAX_ENTITIES:
        if (name := pending.pop()) in entities and name not in found:
            found[name] = entities[name]
            pending += re.findall("&([^#&;]+);", found[name])
    return found


def _parsed_removed(dtds: DtdPair, name: str) -> Effect:
    example = None
    if used := _with_nested_entities(name, dtds.old.entities):
        with_text = (e.name for e in dtds.used_elements if e.content.has_text)
        for element in islice(with_text, _MAX_TRIES):
            document = dtds.document(element, {}, f"&{name};")
            if example := dtds.example(document, entities=used):
                break
    message = "a document that refers to it is no longer valid"
    return on_documents(Severity.BREAKS, message, example)


def _unparsed_removed(dtds: DtdPair, name: str) -> Effect:
    for element in dtds.used_elements:
        for attribute in element.attributes.values():
            may_name = not attribute.fixed or name in tokens(attribute.default or "")
            if attribute.type in ENTITY_TYPES and may_name:
                value = attribute.default if attribute.fixed else name
                document = dtds.document(element.name, {attribute.name: value})
                message = "a document that names it in an attribute is no longer valid"
                return dtds.breaks(message, document)
    return on_documents(Severity.COMPATIBLE, "no valid old document can name it")


def _notation_removed(dtds: DtdPair, name: str) -> Effect:
    smallest = next((dtds.document(e.name, {}) for e in dtds.used_elements), None)
    example = dtds.example(smallest, subset=unparsed_entity("example", name))
    message = "a document that declares an entity in this notation is no longer valid"
    return on_documents(Severity.BREAKS, message, example)
