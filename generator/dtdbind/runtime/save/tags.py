"""Start tags for a save: new ones, and the least change to old ones."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..base.errors import XmlError
from ..base.syntax import checked_name, escape_attribute
from ..element import Element
from ..grammar.declarations import declares_namespace
from ..write.emitter import attribute_markup, attribute_texts, is_default, start_tag
from ..xml.entities import uses_entities
from ..xml.namespaces import (
    aliases_after,
    attribute_names,
    declaration_of,
    prefix_of,
    reprefixed,
)
from ..xml.prolog import Prolog
from .original import Edit, Original

Scope = Mapping[str, str]
"""The namespace URI of each prefix, as the document spells it."""


def _aliases(scope: Scope) -> dict[str, str]:
    declarations = {declaration_of(prefix): uri for prefix, uri in scope.items()}
    return aliases_after({}, declarations, Element._binding.grammar.namespaces)


def _own_prefixes(scope: Scope) -> dict[str, str]:
    """The document's prefix for each of the DTD's that it does not use."""
    known = Element._binding.grammar.namespaces
    return {
        ours: its
        for its, ours in _aliases(scope).items()
        if scope.get(ours) != known[ours]
    }


def _undeclared(names: Iterable[str], scope: Scope) -> dict[str, str]:
    known = Element._binding.grammar.namespaces
    prefixes = [
        prefix for prefix in map(prefix_of, names) if prefix and prefix not in scope
    ]
    return {
        declaration_of(prefix): known[prefix] for prefix in prefixes if prefix in known
    }


def _is_implied(element: Element, name: str, text: str, prolog: Prolog) -> bool:
    """Whether an attribute left out of the tag would read back as this text."""
    own = prolog.defaults.get(element.xml_name, {})
    if name in own:
        return own[name] == text
    attribute = element._kind.attributes.get(name)
    return attribute is not None and is_default(element, attribute)


def new_tag(element: Element, scope: Scope, prolog: Prolog) -> tuple[str, str, Scope]:
    """A new element's name, its unclosed start tag, and the scope inside it."""
    tag = start_tag(element)
    if not (Element._binding.grammar.namespaces or prolog.defaults):
        return element.xml_name, tag, scope
    prefixes = _own_prefixes(scope)
    texts = {}
    for name, text in attribute_texts(element).items():
        written = reprefixed(name, prefixes, False)
        redundant = not declares_namespace(name) or scope.get(written[6:]) == text
        if not (redundant and _is_implied(element, name, text, prolog)):
            texts[written] = text
    name = reprefixed(element.xml_name, prefixes, True)
    texts |= _undeclared([name, *texts], _within(scope, texts))
    tag = f"<{name}" + "".join(attribute_markup(*pair) for pair in texts.items())
    return name, tag, _within(scope, texts)


def _within(scope: Scope, texts: Mapping[str, str]) -> Scope:
    return {
        **scope,
        **{name[6:]: uri for name, uri in texts.items() if declares_namespace(name)},
    }


def changed_attributes(live: Element, old: Element) -> dict[str, str | None]:
    now, before = attribute_texts(live), attribute_texts(old)
    return {
        name: now.get(name)
        for name in now | before
        if now.get(name) != before.get(name)
    }


def _quoted(text: str, quote: str) -> str:
    escaped = escape_attribute(str(text))
    return (
        escaped
        if quote == '"'
        else escaped.replace("&quot;", '"').replace("'", "&apos;")
    )


def tag_edits(
    live: Element, old: Element, original: Original, prolog: Prolog
) -> list[Edit]:
    """Edits to the start tag of `old`, so that under `prolog` it reads as that of `live`."""
    grammar = Element._binding.grammar
    changes = changed_attributes(live, old)
    written = original.attributes(old)
    scope = original.scope_inside(old)
    names = attribute_names([attribute.name for attribute in written], _aliases(scope))
    names = [grammar.attribute_name(old._kind, name, names) for name in names]
    if not prolog.declares_same(original.source.prolog):
        raw = {
            name: original.text[slice(*a.value)]
            for name, a in zip(names, written, strict=True)
        }
        for name, text in attribute_texts(live).items():
            left_out = name not in raw and not _is_implied(live, name, text, prolog)
            if left_out or uses_entities(raw.get(name, b"")):
                changes[name] = text
    for name in prolog.defaults.get(live.xml_name, ()):
        if changes.get(name, "") is None:
            message = f"<{live.xml_name}> {name} cannot be absent: the DOCTYPE gives it a default"
            raise XmlError(f"{message}; assign a value")

    edits = []
    for name, attribute in zip(names, written, strict=True):
        if name not in changes:
            continue
        if (value := changes.pop(name)) is None:
            edits.append(Edit(*attribute.span))
        else:
            edits.append(
                Edit(*attribute.value, _quoted(value, attribute.quote).encode())
            )

    prefixes = _own_prefixes(scope)
    added = {
        reprefixed(n, prefixes, False): text
        for n, text in changes.items()
        if text is not None
    }
    added |= _undeclared(added, _within(scope, added))
    name_end = original.start(old) + 1 + len(original.name(old))
    at, quote = (written[-1].span[1], written[-1].quote) if written else (name_end, '"')
    for name, text in added.items():
        markup = f" {checked_name(name)}={quote}{_quoted(text, quote)}{quote}"
        edits.append(Edit(at, at, markup.encode()))
    return edits
