"""Writing out a document, with the attributes that it needs to be valid."""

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
class _Tag:
    fragment: Fragment
    element: Declaration
    values: dict[str, str]
    children: list[_Tag]

    def walk(self) -> Iterator[_Tag]:
        yield self
        for child in self.children:
            yield from child.walk()

    def value(self, attribute: Attribute) -> str | None:
        return self.values.get(attribute.name, attribute.default)


def unparsed_entity(name: str, notation: str) -> str:
    return f'<!ENTITY {name} SYSTEM "{name}" NDATA {notation}>'


def written(
    document: Fragment, schema: Schema, referrers: Mapping[str, str], subset: str = ""
) -> str:
    """The document on one line. It has a DOCTYPE only if it declares something itself.

    `referrers` gives an optional IDREF to fill in, by element. `subset` goes in the DOCTYPE.
    """
    root = _tag(document, schema)
    slots = [(t, a) for t in root.walk() for a in t.element.attributes.values()]
    _link(slots, referrers)
    undeclared = {
        name: None
        for tag, attribute in slots
        if attribute.type in ENTITY_TYPES
        for name in tokens(tag.value(attribute) or "")
        if name not in schema.unparsed_entities
    }
    if undeclared:
        notation = next(f"n{n}" for n in count(1) if f"n{n}" not in schema.notations)
        subset += f'<!NOTATION {notation} SYSTEM "{notation}">'
        subset += "".join(unparsed_entity(name, notation) for name in undeclared)
    doctype = f"<!DOCTYPE {document.name} [{subset}]>" if subset else ""
    return doctype + _text(root)


def _tag(fragment: Fragment, schema: Schema) -> _Tag:
    element = schema.elements[fragment.name]
    values = {name: text for name, text in fragment.given.items() if text is not None}
    for name, attribute in element.attributes.items():
        if attribute.required and attribute.type != "ID" and not attribute.is_reference:
            known = schema.unparsed_entities if attribute.type in ENTITY_TYPES else ()
            values.setdefault(name, next(iter(attribute.values or known), "x"))
    children = [_tag(child, schema) for child in fragment.parts[0].elements()]
    return _Tag(fragment, element, values, children)


def _link(slots: list[tuple[_Tag, Attribute]], referrers: Mapping[str, str]) -> None:
    """Give each ID that is required or referred to a value, and each IDREF a target."""
    holders = [(tag, a) for tag, a in slots if a.type == "ID"]
    ids = [tag.values[a.name].strip() for tag, a in holders if a.name in tag.values]
    wanted, unset = [], []
    for tag, attribute in slots:
        if not attribute.is_reference:
            continue
        if attribute.fixed or attribute.name in tag.fragment.given:
            wanted += tokens(tag.value(attribute) or "")
        elif (
            attribute.required
            or attribute.default
            or referrers.get(tag.element.name) == attribute.name
        ):
            unset.append((tag, attribute))
    missing = [name for name in dict.fromkeys(wanted) if name not in ids]
    fresh = (f"id{n}" for n in count(1) if f"id{n}" not in (*ids, *wanted))
    for tag, attribute in sorted(holders, key=lambda slot: not slot[1].required):
        if attribute.name not in tag.fragment.given and (
            attribute.required or missing or (unset and not ids)
        ):
            ids.append(missing.pop() if missing else next(fresh))
            tag.values[attribute.name] = ids[-1]
    for tag, attribute in unset:
        tag.values[attribute.name] = next(iter(ids), "x")


def _text(tag: _Tag, bound: frozenset[str] = frozenset()) -> str:
    """`bound` has the namespace declarations that are in force."""
    # Spelt out, so that a parser which does not read the DTD knows the prefixes too.
    used = {
        f"xmlns:{name.partition(':')[0]}"
        for inner in tag.walk()
        for name in (inner.element.name, *inner.values)
        if ":" in name
    }
    values = {
        name: attribute.default
        for name, attribute in tag.element.attributes.items()
        if name in used - bound and attribute.default and name not in tag.fragment.given
    } | tag.values
    start = tag.element.name + "".join(
        f' {name}="{escape_attribute(text)}"' for name, text in values.items()
    )
    inner = "".join(_text(child, bound.union(values)) for child in tag.children)
    content = tag.fragment.markup + inner
    return f"<{start}>{content}</{tag.element.name}>" if content else f"<{start}/>"
