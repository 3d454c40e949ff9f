"""From objects alone to XML text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..base.errors import XmlError, too_deep
from ..base.limits import MAX_DEPTH
from ..base.syntax import checked_name, escape_attribute, escape_text
from ..grammar.declarations import Attribute, declares_namespace
from ..model.damage import held, text_held
from ..model.tree import content, elements, not_a_node
from ..xml.namespaces import declaration_of, prefix_of

if TYPE_CHECKING:
    from ..element import Element

# What a generated writer raises for a damaged field, or a value of the wrong type.
_UNWRITABLE = (XmlError, TypeError, AttributeError)


def attribute_texts(element: Element) -> dict[str, str]:
    """Every attribute that has a value, defaults and undeclared ones included."""
    texts = {
        name: text
        for name, attribute in element._kind.attributes.items()
        if (text := text_held(element, attribute.field, attribute.value)) is not None
    }
    return texts if element._extra is None else texts | element._extra.attributes


def is_default(element: Element, attribute: Attribute) -> bool:
    if attribute.default is None:
        return False
    return bool(
        held(element, attribute.field) == attribute.value.parse(attribute.default)
    )


def attribute_markup(name: str, text: str) -> str:
    return f' {checked_name(name)}="{escape_attribute(str(text))}"'


def start_tag(element: Element) -> str:
    """The start tag without its closing bracket."""
    kind = element._kind
    try:
        tag = kind.write(element)
    except _UNWRITABLE:
        tag = "<" + checked_name(element.xml_name)
        for name, attribute in kind.attributes.items():
            text = text_held(element, attribute.field, attribute.value)
            if text is not None and (
                attribute.always
                or declares_namespace(name)
                or not is_default(element, attribute)
            ):
                try:
                    tag += attribute_markup(name, text)
                except XmlError as error:
                    raise XmlError(f"<{kind.name}> {name}: {error}") from None
    if element._extra is not None:
        for name, text in element._extra.attributes.items():
            if name in kind.attributes:
                field = kind.attributes[name].field
                raise XmlError(
                    f"<{kind.name}> declares {name}; set .{field} instead of extra"
                )
            tag += attribute_markup(name, text)
    return tag


def to_xml(root: Element) -> str:
    parts: list[str] = []
    out = parts.append
    stack: list[tuple[Iterator[Any], str]] = []
    nodes: Iterator[Any] = iter((root,))
    while True:
        for node in nodes:
            if type(node) is str:
                out(escape_text(node))
                continue
            try:
                kind = node._kind
                tag = kind.write(node) if node._extra is None else None
            except _UNWRITABLE:
                if isinstance(node, str):
                    out(escape_text(str.__str__(node)))
                    continue
                if not hasattr(node, "_kind"):
                    raise not_a_node(node) from None
                kind, tag = node._kind, None
            if tag is None:
                tag, below = start_tag(node), content(node)
            elif kind.is_empty:
                out(tag)
                out("/>")
                continue
            else:
                below = kind.nodes(node)
            out(tag)
            if below:
                if len(stack) >= MAX_DEPTH:
                    raise too_deep()
                out(">")
                stack.append((nodes, f"</{node.xml_name}>"))
                nodes = iter(below)
                break
            out("/>")
        else:
            if not stack:
                break
            nodes, end_tag = stack.pop()
            out(end_tag)
    text = "".join(parts)
    namespaces = root._kind.grammar.namespaces
    if any(f"{p}:" in text and f" xmlns:{p}=" not in parts[0] for p in namespaces if p):
        return parts[0] + _needed_declarations(root) + text[len(parts[0]) :]
    return text


def _needed_declarations(root: Element) -> str:
    """Declarations for the prefixes that a tree uses but does not bind."""
    known = root._kind.grammar.namespaces
    needed: dict[str, str] = {}
    ancestors: list[Element] = []
    bound: list[frozenset[str]] = [frozenset()]
    for element in elements(root, ancestors):
        del bound[len(ancestors) + 1 :]
        names = attribute_texts(element)
        bound.append(
            bound[-1].union(name[6:] for name in names if declares_namespace(name))
        )
        for prefix in map(prefix_of, (element.xml_name, *names)):
            if prefix and prefix in known and prefix not in bound[-1]:
                needed[declaration_of(prefix)] = known[prefix]
    return "".join(attribute_markup(name, uri) for name, uri in needed.items())
