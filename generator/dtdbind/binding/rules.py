"""Applying the settings to each element's declaration, and checking that each one matches."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cache, partial

from ..dtd.schema import Declaration, Schema
from ..runtime.base.errors import did_you_mean, quoted
from ..runtime.grammar.content_model import PCDATA, Automaton
from ..runtime.grammar.declarations import Attribute
from ..runtime.grammar.references import Reference
from .child_fields import fields_of
from .settings import Settings
from .values import Value, runtime_type, value_of


@dataclass(frozen=True)
class Rules:
    """An element's declaration, with the value types and the key that the settings give it.

    With `is_plain`, a field that holds just this element gives its value.
    """

    declaration: Declaration
    attributes: Mapping[str, tuple[Attribute, Value]]
    text: Value
    key: str | None
    key_repeats: bool
    is_plain: bool


def can_be_plain(element: Declaration) -> bool:
    """Whether the setting `plain-text` can apply to an element."""
    return element.content == PCDATA and not element.attributes


def apply_settings(schema: Schema, settings: Settings) -> dict[str, Rules]:
    _check_selectors(schema, settings)
    rules = {
        name: _rules(element, schema, settings)
        for name, element in schema.elements.items()
    }
    for selector, target in _targets(settings):
        if target not in rules:
            message = f"{quoted(target)} is no element{did_you_mean(target, rules)}"
            raise settings.file.error(message, selector)
        attributes = schema.elements[target].attributes.values()
        if not (rules[target].key or any(a.type == "ID" for a in attributes)):
            message = f"<{target}> has no key; list one under `keys`"
            raise settings.file.error(message, selector)
    return rules


def _rules(element: Declaration, schema: Schema, settings: Settings) -> Rules:
    listed = {False: settings.keys, True: settings.repeatable_keys}
    keys = [
        (name, repeats)
        for repeats, selectors in listed.items()
        for name in element.attributes
        if f"{element.name}@{name}" in selectors or f"*@{name}" in selectors
    ]
    if len(keys) > 1:
        message = f"<{element.name}> is given two keys, {keys[0][0]} and {keys[1][0]}; keep one"
        raise settings.file.error(message, f"{element.name}@{keys[1][0]}")
    key, key_repeats = keys[0] if keys else (None, False)
    text = Value()
    if element.content == PCDATA:
        by_entity = settings.types.get(f"%{schema.traced.get((element.name, ''))};")
        text = settings.types.get(element.name) or by_entity or text
    attributes = {
        name: _attribute(element, attribute, schema, settings)
        for name, attribute in element.attributes.items()
    }
    is_plain = settings.plain_text is True and can_be_plain(element)
    if isinstance(settings.plain_text, tuple):
        is_plain = element.name in settings.plain_text
    return Rules(element, attributes, text, key, key_repeats, is_plain)


def _attribute(
    element: Declaration, attribute: Attribute, schema: Schema, settings: Settings
) -> tuple[Attribute, Value]:
    name, default = attribute.name, attribute.default
    entity = schema.traced.get((element.name, name))
    selectors = f"{element.name}@{name}", f"*@{name}", f"%{entity};"
    selector = next((s for s in selectors if s in settings.types), "")
    value = value_of(attribute, settings.types.get(selector))
    value_type = runtime_type(value)
    if selector and (message := _misfit(element.name, attribute, value, settings)):
        raise settings.file.error(message, selector)
    if default is not None and not value_type.fits(default):
        default = None
    bound = attribute._replace(
        value=value_type,
        example=value.example,
        default=default,
        fixed=attribute.fixed and default is not None,
        typed=bool(selector) and not (value.is_text and not attribute.values),
        always=default is not None
        and any(s in settings.always_write for s in selectors),
        strict=settings.strict_values and bool(selector) and "str" not in value.options,
        reference=_reference(element, name, settings),
    )
    return bound, value


def _misfit(
    element: str, attribute: Attribute, value: Value, settings: Settings
) -> str | None:
    """Why the type that a setting gives does not suit an attribute's declaration."""
    subject, value_type = f"<{element}> {attribute.name}", runtime_type(value)
    if value.literals and attribute.values:
        return f"the DTD lists the values of {subject}; remove `values`"
    spelt = [*value.literals, *(text for _, text in value.formats)]
    if attribute.type != "CDATA" and any(" " in text for text in spelt):
        return (
            f"{subject} is {attribute.type}, so a value cannot hold a space;"
            " declare it CDATA in an extension"
        )
    if value.if_empty and not value_type.fits(""):
        return f"`if-empty`: {value_type.complaint(value.if_empty)}"
    texts = [("a value", text) for text in attribute.values]
    if attribute.default or (attribute.default == "" and not settings.empty_is_absent):
        texts.insert(0, ("the default", attribute.default))
    advice = "list it under `values`" if value.literals else "add `| str` to the type"
    for what, text in texts:
        if not value_type.fits(text):
            return f"{what} of {subject}: {value_type.complaint(text)}; {advice}"
    return None


@cache
def _listed(reference: Reference) -> Reference:
    """A copy of a reference that splits at spaces, for an attribute such as NMTOKENS."""
    listed = copy(reference)
    listed.separator = reference.separator or " "
    return listed


def refuse_unknown(
    settings: Settings, selectors: Iterable[str], known: Collection[str], what: str
) -> None:
    for selector in selectors:
        if selector not in known:
            hint = did_you_mean(selector, sorted(known)) or "; correct it or remove it"
            message = f"{quoted(selector)} matches no {what}{hint}"
            raise settings.file.error(message, selector)


def _with_wildcards(selectors: Collection[str], mark: str) -> set[str]:
    """These selectors, and each with `*` in place of its element."""
    return {*selectors, *(f"*{mark}{each.partition(mark)[2]}" for each in selectors)}


def _check_selectors(schema: Schema, settings: Settings) -> None:
    """Refuse each selector, such as `a@b` or `a/b`, that matches nothing in the DTD."""

    check = partial(refuse_unknown, settings)
    elements = schema.elements.values()
    declared = {
        f"{element.name}@{name}": attribute
        for element in elements
        for name, attribute in element.attributes.items()
    }
    attributes = _with_wildcards(declared, "@")
    keys = [*settings.keys, *settings.repeatable_keys]
    check([*keys, *settings.references], attributes, "attribute")
    forms = [form for each in settings.references.values() for form in each.forms]
    check([each for form in forms for each in form.keep_in], declared, "attribute")
    with_default = [each for each in declared if declared[each].default is not None]
    defaulted = _with_wildcards(with_default, "@")
    check(settings.always_write, defaulted, "attribute with a default")
    texts = {element.name for element in elements if element.content == PCDATA}
    entities = {f"%{name};" for name in schema.traced.values()}
    what = "attribute, text-only element or parameter entity that is used as a type"
    check(settings.types, attributes | texts | entities, what)
    if isinstance(settings.plain_text, tuple):
        plain = {element.name for element in elements if can_be_plain(element)}
        check(settings.plain_text, plain, "text-only element without attributes")
    required = {
        f"{element.name}/{field.names[0]}"
        for element in (elements if settings.start_empty else ())
        if not element.content.has_text
        for field in fields_of(element.content, schema.elements)
        if field.holds == "one" and _may_be_empty(schema.elements[field.names[0]])
    }
    check(settings.start_empty, required, "required child that is valid when empty")
    for pattern in settings.open_attributes:
        element, _, family = pattern.partition("@")
        if not family or element not in ("*", *schema.elements):
            message = f"{quoted(pattern)} matches no element; write it like note@x-*"
            raise settings.file.error(message, pattern)
    if members := [key for key in settings.names if "@" in key or "/" in key]:
        children = [
            f"{element.name}/{child}"
            for element in elements
            for name in element.content.names()
            for child in (name, f"({name})")
        ]
        known = attributes | _with_wildcards(children, "/")
        check(members, known, "element or attribute")
    names = {*schema.elements, *(selector.partition("@")[2] for selector in attributes)}
    check(settings.spellings.values(), names, "element or attribute")
    for old, new in settings.spellings.items():
        if old in schema.elements and new in schema.elements:
            message = f"<{old}> is declared, so it is no spelling of <{new}>"
            raise settings.file.error(message, old)


def _may_be_empty(element: Declaration) -> bool:
    has_required = any(a.required for a in element.attributes.values())
    return Automaton(element.content, ()).start.final and not has_required


def _targets(settings: Settings) -> Iterator[tuple[str, str]]:
    """Each element that must have a key, after the selector of the setting that needs it."""
    for selector, reference in settings.references.items():
        for form in reference.forms:
            yield from ((selector, name) for group in form.groups for name in group)
        if reference.role == "variable":
            yield selector, selector.partition("@")[0]
    yield from ((name, name) for name in settings.built_in)


def _reference(element: Declaration, name: str, settings: Settings) -> Reference | None:
    """An attribute's reference, if any. The other attributes that it names must suit it."""
    own = f"{element.name}@{name}"
    selector = own if own in settings.references else f"*@{name}"
    if not (reference := settings.references.get(selector)):
        return None
    for other in filter(None, (reference.by, reference.after)):
        if other not in element.attributes:
            message = f"<{element.name}> has no attribute {other}"
            raise settings.file.error(message, selector)
    allowed = element.attributes[reference.by].values if reference.by else ()
    fold = str.casefold if reference.ignore_case else str
    for case in (case for form in reference.forms for case in form.when):
        if allowed and fold(case) not in map(fold, allowed):
            hint = did_you_mean(case, allowed)
            message = f"<{element.name}> {reference.by} is never {quoted(case)}{hint}"
            raise settings.file.error(message, selector)
    return _listed(reference) if element.attributes[name].is_list else reference
