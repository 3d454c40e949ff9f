"""Reading flattened element and attribute declarations with lxml.

lxml's objects do not leave this module.
"""

from __future__ import annotations

import io
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from lxml import etree

from ..errors import MalformedDtdError
from ..runtime.base.syntax import collapse
from ..runtime.grammar.content_model import ANY, EMPTY, Model, Occurs, mixed
from ..runtime.grammar.declarations import Attribute
from .scanner import GENERAL_REFERENCE, RawDeclaration, Scanner
from .schema import Declaration

MAX_GROUP_DEPTH = 50

_OCCURS: dict[str, Occurs] = {"once": "", "opt": "?", "mult": "*", "plus": "+"}

# lxml drops the prefixes in a content model, and refuses some names with a colon.
# So we give it this letter for each colon. expat allows it in no name, so it is free.
_COLON = "\N{MODIFIER LETTER COLON}"


def read_declarations(dtd: Scanner) -> dict[str, Declaration]:
    """Each element with its content and attributes, in the DTD's order, which lxml loses."""
    declarations = [*dtd.declarations.values()]
    declared = {_with_colons(e.name): e for e in _parse_with_lxml(declarations)}
    attributes = {
        (name, _with_colons(attribute.name)): attribute
        for name, element in declared.items()
        for attribute in element.iterattributes()
    }
    listed: dict[str, dict[str, Attribute]] = {name: {} for name in declared}
    elements = {}
    for raw in declarations:
        name = raw.element
        if not raw.attribute:
            content, comment = _content(declared[name]), dtd.comments.about(name)
            elements[name] = Declaration(
                name, content, listed[name], comment, raw.location
            )
        elif (found := attributes.get((name, raw.attribute))) is not None:
            listed[name][raw.attribute] = _attribute(found, raw)
    return elements


def _parse_with_lxml(declarations: Sequence[RawDeclaration]) -> list[Any]:
    text = "\n".join(map(_as_line, declarations)) + "<!-- lxml refuses an empty DTD -->"
    try:
        return etree.DTD(io.BytesIO(text.encode())).elements()
    except etree.DTDParseError as error:
        first = error.error_log.filter_from_fatals()[0]
        message = f"libxml2 refuses this declaration: {_with_colons(first.message)}"
        location = declarations[first.line - 1].location
        raise MalformedDtdError(message, *location) from None


def _quoted_default(raw: RawDeclaration) -> str:
    # Declared entities are expanded by now. Any other stays as text, and faults.py reports it.
    last = raw.tokens[-1]
    return GENERAL_REFERENCE.sub(r"&amp;\1;", last) if last[0] == '"' else ""


def _as_line(raw: RawDeclaration) -> str:
    """A declaration on one line, so that lxml's line numbers tell which it refuses."""
    tokens = raw.tokens[:-1] if (default := _quoted_default(raw)) else raw.tokens
    depths = accumulate((token == "(") - (token[0] == ")") for token in tokens)
    if tokens.count("(") > MAX_GROUP_DEPTH and max(depths) > MAX_GROUP_DEPTH:
        message = (
            f"<{raw.element}>: groups nest deeper than the limit of {MAX_GROUP_DEPTH}"
        )
        raise MalformedDtdError(f"{message}; simplify the content model", *raw.location)
    keyword = "<!ATTLIST" if raw.attribute else "<!ELEMENT"
    head = " ".join([keyword, raw.element, raw.attribute, *tokens])
    return f"{head.replace(':', _COLON)} {default}>"


def _with_colons(name: str) -> str:
    return name.replace(_COLON, ":")


def _content(element: Any) -> Model:
    if element.type in ("empty", "any"):
        return EMPTY if element.type == "empty" else ANY
    if element.type == "mixed":
        members = _members(element.content) if element.content.type == "or" else []
        return mixed(
            *(_with_colons(node.name) for node in members if node.type == "element")
        )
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
        return Model("name", (), _OCCURS[node.occur], _with_colons(node.name))
    parts = tuple(map(_particle, _members(node)))
    return Model(
        "sequence" if node.type == "seq" else "choice", parts, _OCCURS[node.occur]
    )


def _attribute(declared: Any, raw: RawDeclaration) -> Attribute:
    # libxml2 drops a default that does not fit its type, and leaves "&" escaped in any
    # other. So it gets the default again, as the value of an attribute in a tag.
    default = None
    if quoted := _quoted_default(raw):
        text = etree.fromstring(f"<_ default={quoted}/>").attrib["default"]
        default = text if declared.type == "cdata" else collapse(text)
    return Attribute(
        _with_colons(declared.name),
        type=declared.type.upper(),
        values=tuple(dict.fromkeys(map(_with_colons, declared.values()))),
        required=declared.default == "required",
        default=default,
        fixed=declared.default == "fixed",
    )
