"""Writes an example document as XML, with the attributes that it needs to be valid."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count

from ...dtd.schema import Schema
from ...runtime.base.syntax import escape_attribute, tokens
from ...runtime.grammar.declarations import Attribute
from ...runtime.grammar.instances import END_TAG, Fragment, Tag

ENTITY_TYPES = ("ENTITY", "ENTITIES")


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
    # A fragment's tags are shared. These copies get the attributes of this example.
    tags = [
        t if t is END_TAG else Tag(t.name, {**t.given}, t.markup) for t in document.tags
    ]
    attributes = [
        (tag, attribute)
        for tag in tags
        if tag is not END_TAG
        for attribute in schema.elements[tag.name].attributes.values()
    ]
    _fill_ids(attributes, idrefs_to_set)
    for tag, attribute in attributes:
        if attribute.required:
            known = schema.unparsed_entities if attribute.type in ENTITY_TYPES else ()
            tag.given.setdefault(
                attribute.name, next(iter(attribute.values or known), "x")
            )
    undeclared = {
        name: None
        for tag, attribute in attributes
        if attribute.type in ENTITY_TYPES
        for name in _tokens_of(tag, attribute)
        if name not in schema.unparsed_entities
    }
    if undeclared:
        notation = next(f"n{n}" for n in count(1) if f"n{n}" not in schema.notations)
        subset += f'<!NOTATION {notation} SYSTEM "{notation}">'
        subset += "".join(unparsed_entity(name, notation) for name in undeclared)
    doctype = f"<!DOCTYPE {tags[0].name} [{subset}]>" if subset else ""
    _fill_namespaces(tags, attributes)
    return doctype + _text(tags)


def _tokens_of(tag: Tag, attribute: Attribute) -> list[str]:
    return tokens(tag.given.get(attribute.name) or attribute.default or "")


def _fill_ids(
    attributes: list[tuple[Tag, Attribute]], idrefs_to_set: Mapping[str, str]
) -> None:
    """Give each ID that is required or referred to a value, and each IDREF a target."""
    id_attributes = [(tag, a) for tag, a in attributes if a.type == "ID"]
    ids = [name for pair in id_attributes for name in _tokens_of(*pair)]
    required_targets, idrefs = [], []
    for tag, attribute in attributes:
        if not attribute.is_reference:
            continue
        if attribute.fixed or attribute.name in tag.given:
            required_targets += _tokens_of(tag, attribute)
        elif (
            attribute.required
            or attribute.default
            or idrefs_to_set.get(tag.name) == attribute.name
        ):
            idrefs.append((tag, attribute))
    missing = [name for name in dict.fromkeys(required_targets) if name not in ids]
    new_ids = (f"id{n}" for n in count(1) if f"id{n}" not in (*ids, *required_targets))
    for tag, attribute in sorted(id_attributes, key=lambda pair: not pair[1].required):
        if attribute.name not in tag.given and (
            attribute.required or missing or (idrefs and not ids)
        ):
            ids.append(missing.pop() if missing else next(new_ids))
            tag.given[attribute.name] = ids[-1]
    for tag, attribute in idrefs:
        tag.given[attribute.name] = next(iter(ids), "x")


def _fill_namespaces(tags: list[Tag], attributes: list[tuple[Tag, Attribute]]) -> None:
    """Write xmlns defaults out, so that a parser that does not read the DTD knows them too."""
    names = {name for tag in tags for name in (tag.name, *tag.given) if ":" in name}
    used = {f"xmlns:{name.partition(':')[0]}" for name in names}
    for tag, attribute in attributes:
        # What the root declares need not be repeated.
        if attribute.name in used and not tags[0].given.get(attribute.name):
            tag.given.setdefault(attribute.name, attribute.default)


def _text(tags: list[Tag]) -> str:
    parts, open_tags = [], []
    for tag, previous in zip(tags, [END_TAG, *tags], strict=False):
        if tag is not END_TAG:
            open_tags.append(tag)
            given = ((k, v) for k, v in tag.given.items() if v is not None)
            written = "".join(f' {k}="{escape_attribute(v)}"' for k, v in given)
            parts += [f"<{tag.name}{written}", f">{tag.markup}"]
        elif (start := open_tags.pop()) is previous and not start.markup:
            parts[-1] = "/>"
        else:
            parts.append(f"</{start.name}>")
    return "".join(parts)
