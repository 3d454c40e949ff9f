"""Checking a well-formed DTD's own validity (XML 1.0, sections 3.2, 3.3 and 4.7)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from ..runtime.base.errors import did_you_mean
from ..runtime.grammar.content_model import Automaton
from ..runtime.grammar.value_checks import value_fault
from .flattened import GENERAL_REFERENCE, FlattenedDtd, RawDeclaration
from .schema import Declaration, Fault


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def find_faults(
    dtd: FlattenedDtd, elements: Mapping[str, Declaration]
) -> Iterator[Fault]:
    seen, notations = set[tuple[str, bool]](), set[str]()
    for name, attribute, _, location, in_extension in dtd.declarations:
        if not attribute:
            if (name, in_extension) in seen:
                yield Fault(location, f"<{name}> is declared twice; the first counts")
            seen.add((name, in_extension))
    for name, location in dtd.notations:
        if name in notations:
            yield Fault(location, f"the notation {name} is declared twice")
        notations.add(name)
    for name, (notation, location) in dtd.unparsed_entities.items():
        if notation not in notations:
            yield Fault(
                location, f"the entity {name} has the undeclared notation {notation}"
            )
    yield from _content_faults(elements)
    raw_declarations = dtd.effective_declarations()
    undeclared = {
        s.element: s.location
        for s in raw_declarations.values()
        if s.element not in elements
    }
    for name, location in undeclared.items():
        message = f"<{name}> has attributes but is never declared{did_you_mean(name, elements)}"
        yield Fault(location, message, invalidates=False)
    for element in elements.values():
        for name in element.attributes:
            raw = raw_declarations[element.name, name]
            for message in _attribute_faults(element, raw, notations):
                yield Fault(raw.location, f"<{element.name}> {name}: {message}")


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
            yield Fault(
                location, f"<{name}> lists <{repeated[0]}> twice in its mixed content"
            )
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
        first = next(
            other for other in element.attributes.values() if other.type == xml_type
        )
        if first is not attribute:
            yield f"an element may have only one {xml_type} attribute, and {first.name} is one"
    if xml_type == "ID" and attribute.default is not None:
        yield "an ID cannot have a default; make it #IMPLIED or #REQUIRED"
    if attribute.default is not None and (
        fault := value_fault(attribute, attribute.default)
    ):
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
