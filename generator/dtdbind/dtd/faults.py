"""Checking a well-formed DTD's own validity (XML 1.0, sections 3.2, 3.3 and 4.7)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from ..runtime.base.errors import did_you_mean
from ..runtime.grammar.content_model import Automaton
from ..runtime.grammar.value_checks import value_fault
from .scanner import GENERAL_REFERENCE, RawDeclaration, Scanner
from .schema import Declaration, Fault


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def find_faults(dtd: Scanner) -> Iterator[Fault]:
    """The scanner has found what is declared twice. This adds the other faults."""
    elements, notations = dtd.schema.elements, dtd.schema.notations
    yield from dtd.faults
    for name, notation in dtd.schema.unparsed_entities.items():
        if notation not in notations:
            message = f"the entity {name} has the undeclared notation {notation}"
            yield Fault(dtd.unparsed_at[name], message)
    yield from _content_faults(elements)
    undeclared = {}
    for raw in dtd.declarations.values():
        if raw.element not in elements:
            undeclared[raw.element] = raw.location
        elif raw.attribute:
            for message in _attribute_faults(elements[raw.element], raw, notations):
                yield Fault(raw.location, f"<{raw.element}> {raw.attribute}: {message}")
    for name, location in undeclared.items():
        message = f"<{name}> has attributes but is never declared{did_you_mean(name, elements)}"
        yield Fault(location, message, invalidates=False)


def _content_faults(elements: Mapping[str, Declaration]) -> Iterator[Fault]:
    known = set(elements)
    for name, element in elements.items():
        content, location = element.content, element.location
        for child in content.names():
            if child not in known:
                known.add(child)
                message = f"<{name}> may hold <{child}>, which is never declared"
                yield Fault(location, message, invalidates=False)
        repeated = _repeated(part.name for part in content.particles() if part.name)
        if repeated and content.kind == "mixed":
            message = f"<{name}> lists <{repeated[0]}> twice in its mixed content"
            yield Fault(location, message)
        elif repeated and (ambiguous := Automaton(content).ambiguous_name()):
            cause = f"the content model of <{name}> is ambiguous at <{ambiguous}>"
            message = f"{cause}; other validators may refuse it"
            yield Fault(location, message, invalidates=False)


def _attribute_faults(
    element: Declaration, raw: RawDeclaration, notations: Collection[str]
) -> Iterator[str]:
    attribute = element.attributes[raw.attribute]
    xml_type = attribute.type
    if xml_type in ("ID", "NOTATION"):
        first = next(a for a in element.attributes.values() if a.type == xml_type)
        if first is not attribute:
            yield f"an element may have only one {xml_type} attribute, and {first.name} is one"
    if attribute.default is not None:
        if xml_type == "ID":
            yield "an ID cannot have a default; make it #IMPLIED or #REQUIRED"
        if fault := value_fault(attribute, attribute.default):
            yield f"the default is not valid: {fault}"
    for name in GENERAL_REFERENCE.findall(raw.tokens[-1]):
        yield f"the default uses &{name};, which is not declared; declare it before this"
    if attribute.values and raw.tokens.count("|") >= len(attribute.values):
        twice = _repeated(token for token in raw.tokens[1:] if token != "|")[0]
        yield f"a value is listed twice: {twice}"
    if xml_type == "NOTATION":
        if element.content.kind == "empty":
            yield "an EMPTY element cannot have a NOTATION attribute"
        for notation in attribute.values:
            if notation not in notations:
                yield f"the notation {notation} is not declared"
