"""Reading flattened element and attribute declarations with lxml.

lxml drops prefixes in content models and hides an ATTLIST whose element is not
declared, so it gets each distinct declaration once, under stand-in names.
Nothing after this module sees its DTD objects.
"""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from lxml import etree

from ..errors import MalformedDtdError
from ..runtime.grammar.content import ANY, EMPTY, Model, Occurs, mixed
from ..runtime.grammar.declarations import Attribute
from .scanner import AttributeSource, ElementSource

MAX_GROUP_DEPTH = 50

_OCCURS: dict[str, Occurs] = {"once": "", "opt": "?", "mult": "*", "plus": "+"}


def _declared(declarations: Iterable[str]) -> list[Any]:
    """The elements e0, e1 and so on of a DTD, in that order."""
    text = "\n".join(declarations) + "\n<!-- lxml refuses an empty DTD -->"
    dtd = etree.DTD(io.StringIO(text))
    return sorted(dtd.iterelements(), key=lambda element: int(str(element.name)[1:]))


def read_models(sources: Sequence[ElementSource]) -> list[Model]:
    stand_ins: dict[str, str] = {}

    def disguised(token: str) -> str:
        if token[0] in "()|,#":
            return token
        name = token.rstrip("?*+")
        return stand_ins.setdefault(name, f"n{len(stand_ins)}") + token[len(name) :]

    specs = {}
    for source in sources:
        depths = accumulate(
            (token == "(") - (token[0] == ")") for token in source.tokens
        )
        if max(depths) > MAX_GROUP_DEPTH:
            message = f"<{source.name}>: groups nest deeper than the limit of {MAX_GROUP_DEPTH}"
            raise MalformedDtdError(
                f"{message}; simplify the content model", *source.location
            )
        tokens = source.tokens
        specs[tokens] = (
            tokens[0] if len(tokens) == 1 else "".join(map(disguised, tokens))
        )
    declared = _declared(
        f"<!ELEMENT e{at} {spec}>" for at, spec in enumerate(specs.values())
    )
    names = {stand_in: name for name, stand_in in stand_ins.items()}
    models = {
        tokens: _content(e, names) for tokens, e in zip(specs, declared, strict=True)
    }
    return [models[source.tokens] for source in sources]


def _content(element: Any, names: dict[str, str]) -> Model:
    if element.type in ("empty", "any"):
        return EMPTY if element.type == "empty" else ANY
    if element.type == "mixed":
        members = _members(element.content) if element.content.type == "or" else []
        return mixed(*(names[node.name] for node in members if node.type == "element"))
    return _particle(element.content, names)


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


def _particle(node: Any, names: dict[str, str]) -> Model:
    if node.type == "element":
        return Model("name", (), _OCCURS[node.occur], names[node.name])
    parts = tuple(_particle(member, names) for member in _members(node))
    return Model(
        "sequence" if node.type == "seq" else "choice", parts, _OCCURS[node.occur]
    )


def read_attributes(sources: Sequence[AttributeSource]) -> list[Attribute]:
    kinds = list(dict.fromkeys(source.type for source in sources))
    declared = _declared(
        f"<!ELEMENT e{at} ANY><!ATTLIST e{at} a {kind.replace('(', ' (')} #IMPLIED>"
        for at, kind in enumerate(kinds)
    )
    types = {
        kind: (attribute.type.upper(), tuple(attribute.values()))
        for kind, element in zip(kinds, declared, strict=True)
        for attribute in element.iterattributes()
    }
    return [
        Attribute(
            source.name,
            type=types[source.type][0],
            values=types[source.type][1],
            required=source.required and source.default is None,
            default=source.default,
            fixed=source.required and source.default is not None,
        )
        for source in sources
    ]
