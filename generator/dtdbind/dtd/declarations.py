"""Reading flattened element and attribute declarations with lxml.

Nothing after this module sees its DTD objects.
"""

from __future__ import annotations

import io
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any

from lxml import etree

from ..errors import MalformedDtdError
from ..runtime.base.syntax import collapse
from ..runtime.grammar.content import ANY, EMPTY, Model, Occurs, mixed
from ..runtime.grammar.declarations import Attribute
from .flat import GENERAL_REFERENCE, Markup

MAX_GROUP_DEPTH = 50

_OCCURS: dict[str, Occurs] = {"once": "", "opt": "?", "mult": "*", "plus": "+"}

# lxml drops the prefixes in a content model, and refuses some names with a colon.
# It gets this letter in their place, which no name that expat has passed can hold.
_COLON = "\N{MODIFIER LETTER COLON}"


def read_declarations(
    markup: Collection[Markup],
) -> Iterator[tuple[Markup, Model, dict[str, Attribute]]]:
    """Each element with its content and attributes, in the order given, which lxml loses."""
    declared = {_name(element.name): element for element in _parsed([*markup])}
    attributes = {
        (name, _name(attribute.name)): attribute
        for name, element in declared.items()
        for attribute in element.iterattributes()
    }
    listed: dict[str, dict[str, Attribute]] = {name: {} for name in declared}
    for part in markup:
        if (found := attributes.get((part.element, part.attribute))) is not None:
            listed[part.element][part.attribute] = _attribute(found, part)
    for part in markup:
        if not part.attribute:
            yield part, _content(declared[part.element]), listed[part.element]


def _parsed(markup: Sequence[Markup]) -> list[Any]:
    text = "\n".join([*map(_line, markup), "<!-- lxml refuses an empty DTD -->"])
    try:
        return etree.DTD(io.BytesIO(text.encode())).elements()
    except etree.DTDParseError as error:
        first = error.error_log.filter_from_fatals()[0]
        message = f"libxml2 refuses this declaration: {_name(first.message)}"
        raise MalformedDtdError(message, *markup[first.line - 1].location) from None


def _line(part: Markup) -> str:
    *tokens, default = part.tokens
    if default[0] != '"':
        tokens, default = part.tokens, ""
    depths = accumulate((token == "(") - (token[0] == ")") for token in tokens)
    if tokens.count("(") > MAX_GROUP_DEPTH and max(depths) > MAX_GROUP_DEPTH:
        message = (
            f"<{part.element}>: groups nest deeper than the limit of {MAX_GROUP_DEPTH}"
        )
        raise MalformedDtdError(
            f"{message}; simplify the content model", *part.location
        )
    keyword = "<!ATTLIST" if part.attribute else "<!ELEMENT"
    head = " ".join([keyword, part.element, part.attribute, *tokens])
    # An entity that is left is undeclared. It stays as text, and is reported as a fault.
    default = GENERAL_REFERENCE.sub(r"&amp;\1;", default)
    return f"{head.replace(':', _COLON)} {default}>"


def _name(name: str) -> str:
    return name.replace(_COLON, ":")


def _content(element: Any) -> Model:
    if element.type in ("empty", "any"):
        return EMPTY if element.type == "empty" else ANY
    if element.type == "mixed":
        members = _members(element.content) if element.content.type == "or" else []
        return mixed(*(_name(node.name) for node in members if node.type == "element"))
    return _particle(element.content)


def _members(group: Any) -> list[Any]:
    """A group's members. lxml gives them as a binary tree, too deep to recurse into."""
    members, pending = [], [group.right, group.left]
    while pending:
        node = pending.pop()
        if node.type == group.type and node.occur == "once":
            pending += [node.right, node.left]
        else:
            members.append(node)
    return members


def _particle(node: Any) -> Model:
    if node.type == "element":
        return Model("name", (), _OCCURS[node.occur], _name(node.name))
    parts = tuple(map(_particle, _members(node)))
    return Model(
        "sequence" if node.type == "seq" else "choice", parts, _OCCURS[node.occur]
    )


def _attribute(declared: Any, part: Markup) -> Attribute:
    default = declared.default_value
    if default is None and declared.default in ("none", "fixed"):
        # libxml2 drops a default that does not fit its type, so it is read again as text.
        (element,) = _parsed(
            [
                part._replace(attribute="", tokens=["ANY"]),
                part._replace(tokens=["CDATA", part.tokens[-1]]),
            ]
        )
        default = collapse(element.attributes()[0].default_value)
    return Attribute(
        _name(declared.name),
        type=declared.type.upper(),
        values=tuple(dict.fromkeys(map(_name, declared.values()))),
        required=declared.default == "required",
        default=default and default.replace("&#38;", "&"),  # libxml2 leaves it escaped
        fixed=declared.default == "fixed",
    )
