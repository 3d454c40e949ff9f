"""What changes to general entities and notations do to existing documents."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from ...dtd.schema import Schema
from ...runtime.base.syntax import tokens
from ...runtime.xml.entities import entity_declaration
from .changes import Effect, Finding, Severity, Subject, on_documents
from .dtd_pair import ENTITY_TYPES, STILL_VALID, DtdPair, unparsed_entity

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
    for name in old | new:
        subject = Subject("entity", name)
        unparsed = name in dtds.old.unparsed_entities
        if name not in old:
            yield subject, STILL_VALID
        elif name not in new or unparsed != (name in dtds.new.unparsed_entities):
            yield subject, (_unparsed_removed if unparsed else _parsed_removed)(
                dtds, name
            )
        elif old[name] != new[name]:
            message = "where a document uses it, it stands for something else"
            yield subject, on_documents(Severity.CHANGES_MEANING, message)


def compare_notations(dtds: DtdPair) -> Iterator[Finding]:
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
                example = dtds.example(
                    dtds.document(element.name, {attribute.name: value})
                )
                message = "a document that names it in an attribute is no longer valid"
                return on_documents(Severity.BREAKS, message, example)
    return on_documents(Severity.COMPATIBLE, "no valid old document can name it")


def _notation_removed(dtds: DtdPair, name: str) -> Effect:
    smallest = next((dtds.document(e.name, {}) for e in dtds.used_elements), None)
    example = dtds.example(smallest, subset=unparsed_entity("example", name))
    message = "a document that declares an entity in this notation is no longer valid"
    return on_documents(Severity.BREAKS, message, example)
