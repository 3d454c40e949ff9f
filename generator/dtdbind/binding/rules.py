"""Applying the settings to each element's declaration, and checking that each one matches."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import TypeVar

from ..dtd.schema import Declaration, Schema
from ..runtime.base.errors import did_you_mean, quoted
from ..runtime.grammar.content_model import PCDATA, Automaton
from ..runtime.grammar.declarations import Attribute
from ..runtime.grammar.references import Form, Reference
from .child_fields import fields_of
from .settings import Settings
from .values import Value, runtime_type, value_of

T = TypeVar("T")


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


def most_specific(table: Mapping[str, T], element: str, member: str) -> T | None:
    """The setting for a member such as `@id` or `/title`: this element's, or any element's."""
    return table.get(element + member, table.get("*" + member))


def apply_settings(schema: Schema, settings: Settings) -> dict[str, Rules]:
    _check_selectors(schema, settings)
    rules = {
        name: _rules(element, schema, settings)
        for name, element in schema.elements.items()
    }
    for selector, reference in settings.references.items():
        _check_reference(selector, reference, rules, settings)
    for target in settings.built_in:
        _check_has_key(target, target, rules, settings)
    return rules


def _rules(element: Declaration, schema: Schema, settings: Settings) -> Rules:
    keys = [
        (name, repeats)
        for repeats, listed in (
            (False, settings.keys),
            (True, settings.repeatable_keys),
        )
        for name in element.attributes
        if f"{element.name}@{name}" in listed or f"*@{name}" in listed
    ]
    if len(keys) > 1:
        message = f"<{element.name}> is given two keys, {keys[0][0]} and {keys[1][0]}; keep one"
        raise settings.file.error(message, f"{element.name}@{keys[1][0]}")
    key, key_repeats = keys[0] if keys else (None, False)
    entity = schema.traced.get((element.name, ""))
    setting = settings.types.get(element.name, settings.types.get(f"%{entity};"))
    text = Value(**setting._asdict()) if setting else Value()
    attributes = {
        name: _attribute(element.name, attribute, schema, settings)
        for name, attribute in element.attributes.items()
    }
    is_plain = settings.plain_text is True and can_be_plain(element)
    if isinstance(settings.plain_text, tuple):
        is_plain = element.name in settings.plain_text
    return Rules(
        element,
        attributes,
        text if element.content == PCDATA else Value(),
        key,
        key_repeats,
        is_plain,
    )


def _attribute(
    element: str, attribute: Attribute, schema: Schema, settings: Settings
) -> tuple[Attribute, Value]:
    name, default = attribute.name, attribute.default
    selectors = (
        f"{element}@{name}",
        f"*@{name}",
        f"%{schema.traced.get((element, name))};",
    )
    selector = next((s for s in selectors if s in settings.types), "")
    value = value_of(attribute, settings.types.get(selector))
    value_type = runtime_type(value)
    if selector and value.literals and attribute.values:
        message = f"the DTD lists the values of <{element}> {name}; remove `values`"
        raise settings.file.error(message, selector)
    spelt = [*value.literals, *(text for _, text in value.formats)]
    if attribute.type != "CDATA" and any(" " in text for text in spelt):
        message = (
            f"<{element}> {name} is {attribute.type}, so a value cannot hold a space;"
            " declare it CDATA in an extension"
        )
        raise settings.file.error(message, selector)
    advice = "list it under `values`" if value.literals else "add `| str` to the type"
    if default is not None and not value_type.fits(default):
        if selector and not (settings.empty_is_absent and default == ""):
            message = (
                f"the default of <{element}> {name}: {value_type.complaint(default)}"
            )
            raise settings.file.error(f"{message}; {advice}", selector)
        default = None
    if value.if_empty and not value_type.fits(""):
        message = f"`if-empty`: {value_type.complaint(value.if_empty)}"
        raise settings.file.error(message, selector)
    for allowed in attribute.values:
        if not value_type.fits(allowed):
            message = f"a value of <{element}> {name}: {value_type.complaint(allowed)}"
            raise settings.file.error(f"{message}; {advice}", selector)
    reference = most_specific(settings.references, element, f"@{name}")
    bound = attribute._replace(
        value=value_type,
        default=default,
        fixed=attribute.fixed and default is not None,
        typed=bool(selector) and not (value.is_text and not attribute.values),
        always=default is not None
        and any(s in settings.always_write for s in selectors),
        strict=settings.strict_values and bool(selector) and "str" not in value.options,
        reference=_listed(reference) if reference and attribute.is_list else reference,
    )
    return bound, value


@cache
def _listed(reference: Reference) -> Reference:
    """A copy of a reference that splits at spaces, for an attribute such as NMTOKENS."""
    listed = copy(reference)
    listed.separator = reference.separator or " "
    return listed


def _check_selectors(schema: Schema, settings: Settings) -> None:
    """Refuse each selector, such as `a@b` or `a/b`, that matches nothing in the DTD."""

    def check(selectors: Iterable[str], known: set[str], what: str) -> None:
        for selector in selectors:
            if selector not in known:
                hint = (
                    did_you_mean(selector, sorted(known)) or "; correct it or remove it"
                )
                raise settings.file.error(
                    f"{quoted(selector)} matches no {what}{hint}", selector
                )

    elements = schema.elements.values()
    attributes = {
        f"{o}@{name}" for e in elements for o in (e.name, "*") for name in e.attributes
    }
    check(
        [*settings.keys, *settings.repeatable_keys, *settings.references],
        attributes,
        "attribute",
    )
    forms = [form for each in settings.references.values() for form in each.forms]
    named = {selector for selector in attributes if not selector.startswith("*")}
    check([selector for form in forms for selector in form.keep_in], named, "attribute")
    defaulted = {
        f"{owner}@{name}"
        for element in elements
        for owner in (element.name, "*")
        for name, attribute in element.attributes.items()
        if attribute.default is not None
    }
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
        children = {
            f"{owner}/{child}"
            for element in elements
            for owner in (element.name, "*")
            for name in element.content.names()
            for child in (name, f"({name})")
        }
        check(members, attributes | children, "element or attribute")
    names = {*schema.elements, *(selector.partition("@")[2] for selector in attributes)}
    check(settings.spellings.values(), names, "element or attribute")
    for old, new in settings.spellings.items():
        if old in schema.elements and new in schema.elements:
            raise settings.file.error(
                f"<{old}> is declared, so it is no spelling of <{new}>", old
            )


def _may_be_empty(element: Declaration) -> bool:
    has_required = any(a.required for a in element.attributes.values())
    return Automaton(element.content, ()).start.final and not has_required


def _check_has_key(
    target: str, selector: str, rules: Mapping[str, Rules], settings: Settings
) -> None:
    if target not in rules:
        message = f"{quoted(target)} is no element{did_you_mean(target, rules)}"
        raise settings.file.error(message, selector)
    attributes = rules[target].attributes.values()
    if not (rules[target].key or any(a.type == "ID" for a, _ in attributes)):
        message = f"<{target}> has no key; list one under `keys`"
        raise settings.file.error(message, selector)


def _check_reference(
    selector: str, reference: Reference, rules: Mapping[str, Rules], settings: Settings
) -> None:
    for form in reference.forms:
        for target in chain.from_iterable(form.groups):
            _check_has_key(target, selector, rules, settings)
    if reference.role == "variable":
        _check_has_key(selector.partition("@")[0], selector, rules, settings)
    for name, rule in rules.items():
        member = "@" + selector.partition("@")[2]
        chosen = most_specific(settings.references, name, member)
        if chosen is not reference or member[1:] not in rule.attributes:
            continue
        for other in filter(None, (reference.by, reference.after)):
            if other not in rule.attributes:
                message = f"<{name}> has no attribute {other}"
                raise settings.file.error(message, selector)
        allowed = rule.attributes[reference.by][0].values if reference.by else ()
        for form in reference.forms:
            if allowed and (case := _unreachable(reference, form, allowed)):
                message = f"<{name}> {reference.by} is never {quoted(case)}"
                raise settings.file.error(
                    message + did_you_mean(case, allowed), selector
                )


def _unreachable(reference: Reference, form: Form, allowed: Iterable[str]) -> str:
    """A value in a case's `when` that the attribute in `by` can never have, or ""."""
    fold = str.casefold if reference.ignore_case else str
    return next((c for c in form.when if fold(c) not in map(fold, allowed)), "")
