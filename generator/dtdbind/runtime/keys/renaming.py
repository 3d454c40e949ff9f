"""Changing a key together with the references to it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ..base.errors import Problem, XmlError, quoted
from ..base.syntax import escape_attribute
from ..check.links import ANY_ID, targets
from ..check.violations import path_step
from ..element import Element
from ..grammar.declarations import Attribute, Grammar
from ..grammar.rules import keys_in, value_fault
from ..model.tree import content, iterate
from ..read.recovery import position_of
from ..write.tags import attribute_texts
from ..xml.assembly import Assembly
from .index import key_of


@dataclass(frozen=True, slots=True, kw_only=True)
class Mention(Problem):
    """A place where a renamed key still stands: in `attribute` of `element`, or in its text.

    The line is that of the file as it was loaded, and 0 for a new element.
    """

    element: Element = field(repr=False, compare=False)
    attribute: str | None
    text: str


def _spaces(element: Element) -> dict[str, str]:
    """The key of an element in each space that it has one in."""
    kind = element._kind
    found = {} if (key := key_of(element)) is None else {kind.name: key}
    for name, attribute in kind.attributes.items():
        if attribute.type == "ID" and (text := attribute_texts(element).get(name)):
            found[ANY_ID] = keys_in(attribute, text)[0]
    return found


def _rival_spaces(grammar: Grammar, own: set[str]) -> set[str]:
    """Spaces that some reference searches along with these, so that a key must not be in both."""
    rivals = set(own)
    for kind in grammar.elements.values():
        for reference in filter(None, (a.reference for a in kind.attributes.values())):
            for kinds in (reference.to, *(reference.cases or {}).values()):
                if own.intersection(kinds):
                    rivals.update(kinds)
    return rivals


def _parsed(element: Element, attribute: Attribute, text: str) -> object:
    escape_attribute(text)  # raises for a character that XML forbids
    if fault := value_fault(attribute, text):
        raise XmlError(f"cannot rename: <{element.xml_name}> {attribute.name}: {fault}")
    return attribute.value.parse(text)


def rename(
    root: Element, target: Element, key: str, source: Assembly | None
) -> list[Mention]:
    kind = target._kind
    if kind.key is None:
        raise XmlError(
            f"<{target.xml_name}> has no key; name one under `keys` in the settings"
        )
    attribute = kind.attributes[kind.key]
    if not key:
        raise XmlError("cannot rename: a key cannot be empty")
    changes = [(target, attribute.field, _parsed(target, attribute, key))]
    old, new = key_of(target), " ".join(keys_in(attribute, key))
    if old == new:
        return []
    own = {kind.name, ANY_ID} if attribute.type == "ID" else {kind.name}
    rivals = _rival_spaces(kind.grammar, own)
    shared: set[str] = set()  # spaces in which another element has the old key too
    holders = []
    for element in iterate(root, Element):
        if element._kind.key and element is not target:
            spaces = _spaces(element)
            shared.update(space for space, its in spaces.items() if its == old)
            if any(its == new and space in rivals for space, its in spaces.items()):
                raise XmlError(
                    f"cannot rename: a <{element.xml_name}> is named {quoted(new)} already"
                )
        if old and any(old in text for text in attribute_texts(element).values()):
            holders.append(element)
    for element in holders:
        texts = attribute_texts(element)
        for name, holder in element._kind.attributes.items():
            keys = (
                keys_in(holder, texts[name])
                if holder.is_reference and name in texts
                else []
            )
            if old in keys:
                searched = set(targets(element._kind, holder, old, texts))
                if searched & own and not searched & shared:
                    text = " ".join(new if each == old else each for each in keys)
                    changes.append(
                        (element, holder.field, _parsed(element, holder, text))
                    )
    for element, name, value in changes:
        setattr(element, name, value)
    done = {(id(element), name) for element, name, _ in changes}
    return list(_mentions(root, old, {*map(id, holders)}, done, source)) if old else []


def _mentions(
    root: Element,
    old: str,
    holders: set[int],
    done: set[tuple[int, str]],
    source: Assembly | None,
) -> Iterator[Mention]:
    word = re.compile(rf"(?<!\w){re.escape(old)}(?!\w)")
    ancestors: list[Element] = []
    steps: dict[int, str] = {id(root): root.xml_name}
    for element in iterate(root, Element, ancestors):
        kind = element._kind
        places: list[tuple[str | None, str]] = []
        if id(element) in holders:
            changed = {
                a.name
                for a in kind.attributes.values()
                if (id(element), a.field) in done
            }
            places += [
                pair
                for pair in attribute_texts(element).items()
                if pair[0] not in changed
            ]
        if kind.has_text or element._extra is not None:
            places += [
                (None, node) for node in content(element) if isinstance(node, str)
            ]
        for name, text in places:
            if not (found := word.search(text)):
                continue
            position = (
                position_of(element) if element._origin.assembly is source else None
            )
            file, line, column = position or (
                source.source.name if source else "",
                0,
                0,
            )
            excerpt = quoted(text[max(0, found.start() - 20) :])
            yield Mention(
                file=file,
                line=line,
                column=column,
                path=_path([*ancestors, element], steps),
                message=f"<{element.xml_name}> {name or 'text'}: {quoted(old)} stands in {excerpt}",
                element=element,
                attribute=name,
                text=text,
            )


def _path(chain: list[Element], steps: dict[int, str]) -> str:
    for parent, element in pairwise(chain):
        if id(element) not in steps:
            counts: Counter[str] = Counter()
            for child in content(parent):
                if not isinstance(child, str):
                    counts[child.xml_name] += 1
                    steps[id(child)] = path_step(child.xml_name, counts[child.xml_name])
    return "/" + "/".join(steps[id(element)] for element in chain)
