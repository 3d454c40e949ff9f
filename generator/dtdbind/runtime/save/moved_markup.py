"""What source text needs to mean the same in another place: namespaces and entities."""

from __future__ import annotations

import re

from ..base.errors import XmlError
from ..base.syntax import attribute_markup, tokens
from ..model.slots import BaseElement
from ..model.tree import elements
from ..write.tags import attribute_texts, is_left_to_the_dtd, namespace_of
from ..xml.expanded_source import ExpandedSource
from ..xml.locations import resolve
from ..xml.markup import TAG
from ..xml.namespaces import Scope, declaration_of
from .original import Original

_VALUE = re.compile(rb""""[^"]*"|'[^']*'""")
_UNPREFIXED = re.compile(rb"<[^\s:/!?>]++[\s/>]")


def declarations_for(
    markup: bytes,
    old: BaseElement,
    original: Original,
    scope: Scope,
    is_same_document: bool,
) -> bytes:
    """The declarations that `old`'s start tag must gain for `markup` to stand in `scope`."""
    was, own = original.scope_around(old), original.declarations(old)
    needed = {
        prefix: uri
        for prefix, uri in {**original.grammar.namespaces, **was.bound}.items()
        if prefix and _uses(markup, prefix, prefix in was.bound)
        # A document that leaves a prefix to its DTD may go on doing so.
        if prefix in was.bound or prefix in scope.bound or not is_same_document
    }
    if _UNPREFIXED.search(markup):
        if (default := was.within(own).bound.get("")) is not None:
            needed[""] = default
        elif not is_left_to_the_dtd(scope, (), True):
            # An element with a prefix does not tell which default namespace was meant.
            info = (
                old._info.binding.unknown if b":" in original.name(old) else old._info
            )
            if (usual := namespace_of(info, (), "", scope, True)) is not None:
                needed[""] = usual
    tag = _VALUE.sub(b"", next(TAG.finditer(markup))[0])
    return "".join(
        attribute_markup(declaration_of(prefix), uri)
        for prefix, uri in needed.items()
        if prefix not in own and scope.bound.get(prefix, "") != uri
        if f" {declaration_of(prefix)}=".encode() not in tag
    ).encode()


def _uses(markup: bytes, prefix: str, even_in_text: bool) -> bool:
    """Whether markup uses a prefix in a name or, with `even_in_text`, anywhere.

    A value can be a qualified name too, so a prefix that was declared is kept for those.
    """
    name = prefix.encode() + b":"
    in_a_name = rb"<%b|\s%b[^\s=<>]+\s*=" % (re.escape(name), re.escape(name))
    return name in markup and (even_in_text or re.search(in_a_name, markup) is not None)


def check_unparsed_entities(
    top: BaseElement, original: Original, target: ExpandedSource
) -> None:
    """Refuse an element from `original` that names an entity which is another file in `target`."""

    def files(document: ExpandedSource, other: ExpandedSource) -> dict[str, str]:
        own = document.doctype.prolog.unparsed_entities
        base = document.source.path or other.source.path
        in_dtd = dict.fromkeys(original.grammar.unparsed_entities, "the DTD's file")
        return in_dtd | {name: resolve(file, base) for name, file in own.items()}

    was, now = files(original.expanded, target), files(target, original.expanded)
    clashes = {name for name in was if now.get(name, was[name]) != was[name]}
    for element in filter(original.holds, elements(top) if clashes else ()):
        texts = attribute_texts(element).items()
        for key, text in texts & attribute_texts(original.old_self(element)).items():
            declared = element._info.attributes.get(key)
            if declared and declared.type in ("ENTITY", "ENTITIES"):
                for name in clashes.intersection(tokens(text)):
                    raise XmlError(
                        f"<{element.xml_name}> {key}: {name} was {was[name]}, but here"
                        f" it is {now[name]}; assign another entity, or make a new element"
                    )
