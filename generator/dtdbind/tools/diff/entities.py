"""What changes to general entities and notations do to existing documents."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from ...dtd.schema import Schema
from ...runtime.xml.entities import entity_declaration
from .changes import Effect, Finding, Severity, Subject, on_documents
from .dtd_pair import STILL_VALID, DtdPair
from .example_text import ENTITY_TYPES, unparsed_entity
from .fragments import Fragment

_PREDEFINED = ("lt", "gt", "amp", "apos", "quot")
_CHARACTER = re.compile(r"&#(?:x0*([0-9a-fA-F]{1,6})|0*([0-9]{1,7}));")
_MAX_TRIES = 3
_MAX_ENTITIES = 20


def declarations(schema: Schema) -> dict[str, str]:
    """Each general entity's declaration in a normal form, except the five predefined ones."""
    found = {
        name: entity_declaration(name, _CHARACTER.sub(_character, text))
        for name, text in schema.entities.items()
    }
    for name, system in schema.external_entities.items():
        found[name] = f'<!ENTITY {name} SYSTEM "{system}">'
    for name, notation in schema.unparsed_entities.items():
        found[name] = f"<!ENTITY {name} ... NDATA {notation}>"
    return {name: text for name, text in found.items() if name not in _PREDEFINED}


def _character(reference: re.Match[str]) -> str:
    """The character that a reference stands for, unless it would be markup or white space."""
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    is_plain = 0x20 < code < 0x110000 and chr(code) not in "<&"
    return chr(code) if is_plain else f"&#{code};"


def compare_entities(dtds: DtdPair) -> Iterator[Finding]:
    old, new = declarations(dtds.old), declarations(dtds.new)
    removal = _RemovalEffects(dtds)
    for name in old | new:
        subject = Subject("entity", name)
        unparsed = name in dtds.old.unparsed_entities
        if name not in old:
            yield subject, STILL_VALID
        elif name not in new or unparsed != (name in dtds.new.unparsed_entities):
            yield subject, removal.unparsed(name) if unparsed else removal.parsed(name)
        elif old[name] != new[name]:
            message = "where a document uses it, it stands for something else"
            yield subject, on_documents(Severity.CHANGES_MEANING, message)


def compare_notations(dtds: DtdPair) -> Iterator[Finding]:
    old, new = (dict.fromkeys(s.notations) for s in (dtds.old, dtds.new))
    removal = _RemovalEffects(dtds)
    for name in old | new:
        if name not in old:
            yield Subject("notation", name), STILL_VALID
        elif name not in new:
            yield Subject("notation", name), removal.notation(name)


def _with_nested_entities(name: str, entities: Mapping[str, str]) -> dict[str, str]:
    """An internal entity and those that it refers to, as many as an example should use."""
    found: dict[str, str] = {}
    pending = [name]
    while pending and len(found) < _MAX_ENTITIES:
        if (name := pending.pop()) in entities and name not in found:
            found[name] = entities[name]
            pending += re.findall("&([^#&;]+);", found[name])
    return found


class _RemovalEffects:
    """The effect of removing a parsed entity, an unparsed entity or a notation."""

    def __init__(self, dtds: DtdPair) -> None:
        self._dtds = dtds

    def parsed(self, name: str) -> Effect:
        dtds, example = self._dtds, None
        if used := _with_nested_entities(name, dtds.old.entities):
            documents = (dtds.document(e, {}, f"&{name};") for e in self._with_text)
            examples = (dtds.example(d, entities=used) for d in documents)
            example = next(filter(None, examples), None)
        message = "a document that refers to it is no longer valid"
        return on_documents(Severity.BREAKS, message, example)

    def unparsed(self, name: str) -> Effect:
        if self._entity_attribute is None:
            return on_documents(
                Severity.COMPATIBLE, "no valid old document can name it"
            )
        element, attribute = self._entity_attribute
        document = self._dtds.document(element, {attribute: name})
        message = "a document that names it in an attribute is no longer valid"
        return on_documents(Severity.BREAKS, message, self._dtds.example(document))

    def notation(self, name: str) -> Effect:
        subset = unparsed_entity("example", name)
        example = self._dtds.example(self._smallest, subset=subset)
        message = (
            "a document that declares an entity in this notation is no longer valid"
        )
        return on_documents(Severity.BREAKS, message, example)

    @cached_property
    def _sizes(self) -> dict[str, int]:
        """By element, the size of the smallest document that has it; smallest first."""
        dtds = self._dtds
        found = [(name, dtds.document(name, {})) for name in dtds.old.elements]
        sizes = {name: document.size for name, document in found if document}
        return dict(sorted(sizes.items(), key=lambda pair: pair[1]))

    @cached_property
    def _smallest(self) -> Fragment | None:
        return next((self._dtds.document(name, {}) for name in self._sizes), None)

    @cached_property
    def _with_text(self) -> list[str]:
        """A few elements that allow text, in which to try an entity reference."""
        elements = self._dtds.old.elements
        return [n for n in self._sizes if elements[n].content.has_text][:_MAX_TRIES]

    @cached_property
    def _entity_attribute(self) -> tuple[str, str] | None:
        """An element and attribute that can name an unparsed entity."""
        found = [
            (attribute.fixed, name, attribute.name)
            for name in self._sizes
            for attribute in self._dtds.old.elements[name].attributes.values()
            if attribute.type in ENTITY_TYPES
        ]
        return min(found, key=lambda each: each[0])[1:] if found else None
