"""Decides which declarations must change for the files to be valid, and records why."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html.entities import html5

from ...dtd.schema import Declaration, Location, Schema
from ...runtime.base.errors import counted, quoted
from ...runtime.base.syntax import collapse, escape_text, is_token
from ...runtime.grammar.content_model import Model
from ...runtime.grammar.declarations import Attribute
from ...runtime.grammar.value_checks import value_fault
from .content_models import content_for
from .statistics import MAX_NEW_VALUES, DepartureKey, ElementUsage, Survey

UNDECLARED_ENTITY = "undeclared entity"


def replacement(name: str) -> str:
    """An undeclared entity's characters in the W3C's sets, or else the reference as text."""
    return escape_text(html5.get(f"{name};", f"&{name};"))


@dataclass
class Revision:
    """All the DTD's declarations, as they are after the changes.

    `reasons` is keyed by (element, attribute). The key is (element, "") for a content
    model, and ("", name) for an entity. `loosened` has the IDREF attributes that
    changed only because some ID attribute did.
    """

    elements: dict[str, Declaration]
    entities: dict[str, str]
    reasons: dict[tuple[str, str], str] = field(default_factory=dict)
    loosened: set[tuple[str, str]] = field(default_factory=set)

    def declare(self, element: str, attribute: Attribute, reason: str) -> None:
        old = self.elements[element]
        attributes = {**old.attributes, attribute.name: attribute}
        self.elements[element] = replace(old, attributes=attributes)
        if reason:
            self.reasons[element, attribute.name] = reason


def revise(schema: Schema, survey: Survey) -> Revision:
    revision = Revision(dict(schema.elements), dict(schema.entities))
    for name, usage in sorted(survey.elements.items()):
        if name in schema.elements:
            _revise_element(revision, schema.elements[name], usage, survey)
        else:
            _add_element(revision, name, usage)
    if any(
        attribute.type == "ID" and revision.elements[name].attributes[key].type != "ID"
        for name, element in schema.elements.items()
        for key, attribute in element.attributes.items()
    ):
        _loosen_references(revision)
    for key, departure in sorted(survey.departures.items()):
        if key.cause == UNDECLARED_ENTITY:
            name = key.subject
            advice = "" if f"{name};" in html5 else "; its text is unknown: fill it in"
            revision.entities[name] = replacement(name)
            revision.reasons["", name] = f"seen {departure.count}{advice}"
    return revision


def _add_element(revision: Revision, name: str, usage: ElementUsage) -> None:
    attributes = {
        key: Attribute(key, required=values.count.times == usage.count.times)
        for key, values in sorted(usage.attributes.items())
    }
    content = content_for(None, usage)
    revision.elements[name] = Declaration(
        name, content, attributes, "", Location("", 0)
    )
    revision.reasons[name, ""] = f"seen {usage.count}"
    for key, attribute in attributes.items():
        if not attribute.required:
            revision.reasons[name, key] = f"seen {usage.attributes[key].count}"


def _revise_element(
    revision: Revision, old: Declaration, usage: ElementUsage, survey: Survey
) -> None:
    content = content_for(old.content, usage)
    if content != old.content:
        revision.elements[old.name] = replace(old, content=content)
        reasons = _content_reasons(old, content, usage, survey)
        revision.reasons[old.name, ""] = "; ".join(reasons)
    for attribute in old.attributes.values():
        relaxed, reason = _relaxed(old.name, attribute, survey)
        if relaxed != attribute:
            revision.declare(old.name, relaxed, reason)
    for name, values in sorted(usage.attributes.items()):
        if name not in old.attributes:
            revision.declare(old.name, Attribute(name), f"seen {values.count}")


def _content_reasons(
    old: Declaration, content: Model, usage: ElementUsage, survey: Survey
) -> Iterator[str]:
    if usage.mismatches.times:
        yield f"its children did not fit {usage.mismatches}"
    if new := sorted({*content.names()} - {*old.content.names()}):
        more = f" and {counted(len(new) - 6, 'other')}" if new[6:] else ""
        yield f"gains {', '.join(new[:6])}{more}"
    if not_allowed := survey.departures.get(
        DepartureKey("stray content", old.name, "")
    ):
        yield f"held {'text' if usage.has_text else 'space or comments'} {not_allowed.count}"


def _relaxed(
    element: str, attribute: Attribute, survey: Survey
) -> tuple[Attribute, str]:
    """The attribute changed just enough to allow what the files have, and the reasons."""
    missing, bad, repeated, dangling = (
        survey.departures.get(DepartureKey(cause, element, attribute.name))
        for cause in (
            "missing attribute",
            "bad value",
            "duplicate key",
            "dangling reference",
        )
    )
    reasons = []
    if missing:
        attribute = attribute._replace(required=False)
        reasons.append(f"missing {missing.count}")
    if bad:
        attribute = _allowing(attribute._replace(fixed=False), bad.values)
        example = min(bad.values)
        reasons.append(f"other values, such as {quoted(example)}, {bad.count}")
    if repeated:
        attribute = _as_text(attribute)
        reasons.append(f"not unique {repeated.count}")
    if dangling:
        attribute = _without_idref(attribute)
        reasons.append(f"refers to nothing {dangling.count}")
    return attribute, "; ".join(reasons)


def _allowing(attribute: Attribute, texts: set[str]) -> Attribute:
    """Widen an attribute's type until it allows these values."""
    if len(texts) > MAX_NEW_VALUES:  # some were not kept, and may be anything
        return _as_text(attribute)
    unfit = sorted({collapse(text) for text in texts if value_fault(attribute, text)})
    if not unfit:
        return attribute
    if attribute.values and all(map(is_token, unfit)):
        # A NOTATION type becomes an enumeration, as the new values are no notations.
        return attribute._replace(
            type="ENUMERATION", values=(*attribute.values, *unfit)
        )
    return _as_text(attribute)


def _as_text(attribute: Attribute) -> Attribute:
    # It cannot stay #FIXED: CDATA keeps spaces around a value, so that would not match.
    return attribute._replace(type="CDATA", values=(), fixed=False)


def _without_idref(attribute: Attribute) -> Attribute:
    """Turn an IDREF into CDATA, and an IDREFS into NMTOKENS so that it stays a list."""
    if attribute.is_list:
        return attribute._replace(type="NMTOKENS")
    return _as_text(attribute)


def _loosen_references(revision: Revision) -> None:
    """Turn every IDREF into text. Any of them may have referred to the ID that is gone."""
    for name, element in list(revision.elements.items()):
        for attribute in element.attributes.values():
            if attribute.is_reference:
                revision.declare(name, _without_idref(attribute), "")
                if (name, attribute.name) not in revision.reasons:
                    revision.loosened.add((name, attribute.name))


def relax_unseen(revision: Revision, in_force: Schema) -> bool:
    """Relax the attributes that take effect only now that their element is declared.

    No file had them, so they cannot be required. Returns whether there were any.
    """
    unseen = [
        (name, attribute)
        for name, element in in_force.elements.items()
        for attribute in element.attributes.values()
        if attribute.name not in revision.elements[name].attributes
        and (attribute.required or (attribute.default and attribute.type != "CDATA"))
    ]
    for name, attribute in unseen:
        relaxed = attribute if attribute.values else _as_text(attribute)
        revision.declare(name, relaxed._replace(required=False), "never seen")
    return bool(unseen)
