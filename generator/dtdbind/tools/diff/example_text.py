"""Writes an example document as XML, with the attributes that it needs to be valid."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from ...dtd.schema import Declaration, Schema
from ...runtime.base.syntax import escape_attribute, tokens
from ...runtime.grammar.declarations import Attribute
from .fragments import Fragment

ENTITY_TYPES = ("ENTITY", "ENTITIES")


@dataclass
class _Element:
    """An element of the example. Unlike a `Fragment`, which is shared, it has its own values."""

    fragment: Fragment
    element: Declaration
    values: dict[str, str]
    children: list[_Element]

    def walk(self) -> Iterator[_Element]:
        yield self
        for child in self.children:
            yield from child.walk()

    def value(self, attribute: Attribute) -> str | None:
        return self.values.get(attribute.name, attribute.default)


def unparsed_entity(name: str, notation: str) -> str:
    return f'<!ENTITY {name} SYSTEM "{name}" NDATA {notation}>'


def example_text(
    document: Fragment,
    schema: Schema,
    idrefs_to_set: Mapping[str, str],
    subset: str = "",
) -> str:
    """The document on one line. It has a DOCTYPE only if it must declare something itself.

    `idrefs_to_set` names, by element, an optional IDREF attribute that should get a
    value. `subset` is added to the internal subset.
    """
    root = _element_of(document, schema)
    attributes = [(t, a) for t in root.walk() for a in t.element.attributes.values()]
    _fill_ids(attributes, idrefs_to_set)
    undeclared = {
        name: None
        for node, attribute in attributes
        if attribute.type in ENTITY_TYPES
        for name in tokens(node.value(attribute) or "")
        if name not in schema.unparsed_entities
    }
    if undeclared:
        notation = next(f"n{n}" for n in count(1) if f"n{n}" not in schema.notations)
        subset += f'<!NOTATION {notation} SYSTEM "{notation}">'
        subset += "".join(unparsed_entity(name, notation) for name in undeclared)
    doctype = f"<!DOCTYPE {document.name} [{subset}]>" if subset else ""
    return doctype + _text(root)


def _element_of(fragment: Fragment, schema: Schema) -> _Element:
    """Expand a fragment, and fill in required attributes other than IDs and IDREFs."""
    element = schema.elements[fragment.name]
    values = {name: text for name, text in fragment.given.items() if text is not None}
    for name, attribute in element.attributes.items():
        if attribute.required and attribute.type != "ID" and not attribute.is_reference:
            known = schema.unparsed_entities if attribute.type in ENTITY_TYPES else ()
            values.setdefault(name, next(iter(attribute.values or known), "x"))
    children = [_element_of(child, schema) for child in fragment.parts[0].elements()]
    return _Element(fragment, element, values, children)


def _fill_ids(
    attributes: list[tuple[_Element, Attribute]], idrefs_to_set: Mapping[str, str]
) -> None:
    """Give each ID that is required or referred to a value, and each IDREF a target."""
    id_attributes = [(node, a) for node, a in attributes if a.type == "ID"]
    ids = [
        node.values[a.name].strip()
        for node, a in id_attributes
        if a.name in node.values
    ]
    required_targets, idrefs = [], []
    for node, attribute in attributes:
        if not attribute.is_reference:
            continue
        if attribute.fixed or attribute.name in node.fragment.given:
            required_targets += tokens(node.value(attribute) or "")
        elif (
            attribute.required
            or attribute.default
            or idrefs_to_set.get(node.element.name) == attribute.name
        ):
            idrefs.append((node, attribute))
    missing = [name for name in dict.fromkeys(required_targets) if name not in ids]
    new_ids = (f"id{n}" for n in count(1) if f"id{n}" not in (*ids, *required_targets))
    for node, attribute in sorted(id_attributes, key=lambda pair: not pair[1].required):
        if attribute.name not in node.fragment.given and (
            attribute.required or missing or (idrefs and not ids)
        ):
            ids.append(missing.pop() if missing else next(new_ids))
            node.values[attribute.name] = ids[-1]
    for node, attribute in idrefs:
        node.values[attribute.name] = next(iter(ids), "x")


def _text(node: _Element, bound: frozenset[str] = frozenset()) -> str:
    """Serialise an element. `bound` names the xmlns attributes that its ancestors have."""
    # Write xmlns defaults out, so that a parser that does not read the DTD knows them too.
    used = {
        f"xmlns:{name.partition(':')[0]}"
        for inner in node.walk()
        for name in (inner.element.name, *inner.values)
        if ":" in name
    }
    values = {
        name: attribute.default
        for name, attribute in node.element.attributes.items()
        if name in used - bound
        and attribute.default
        and name not in node.fragment.given
    } | node.values
    start = node.element.name + "".join(
        f' {name}="{escape_attribute(text)}"' for name, text in values.items()
    )
    inner = "".join(_text(child, bound.union(values)) for child in node.children)
    content = node.fragment.markup + inner
    return f"<{start}>{content}</{node.element.name}>" if content else f"<{start}/>"
