"""Decides which declarations must change for the files to be valid, and records why."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html.entities import html5

from ...dtd.schema import Declaration, Location, Schema
from ...runtime.base.errors import counted, quoted
from ...runtime.base.syntax import collapse, is_token
from ...runtime.grammar.content_model import Model
from ...runtime.grammar.declarations import Attribute
from ...runtime.grammar.value_checks import value_fault
from .content_models import content_for
from .survey import MAX_NEW_VALUES, DepartureKey, Survey, replacement


@dataclass
class Revision:
    """All the DTD's declarations, as they are after the changes.

    `reasons` is keyed by (element, attribute). The key is (element, "") for a content
    model, and ("", name) for an entity.
    """

    elements: dict[str, Declaration]
    entities: dict[str, str]
    reasons: dict[tuple[str, str], str] = field(default_factory=dict)

    def declare(self, element: str, attribute: Attribute, reason: str) -> None:
        old = self.elements[element]
        attributes = {**old.attributes, attribute.name: attribute}
        self.elements[element] = replace(old, attributes=attributes)
        self.reasons.setdefault((element, attribute.name), reason)


def revise(schema: Schema, survey: Survey) -> Revision:
    revision = Revision(dict(schema.elements), dict(schema.entities))
    for name in sorted(survey.elements):
        if name in schema.elements:
            _revise_element(revision, schema.elements[name], survey)
        else:
            _add_element(revision, name, survey)
    if any(
        attribute.type == "ID" and revision.elements[name].attributes[key].type != "ID"
        for name, element in schema.elements.items()
        for key, attribute in element.attributes.items()
    ):
        _loosen_references(revision)
    for (_, _, name), departure in sorted(survey.entities().items()):
        advice = "" if f"{name};" in html5 else "; its text is unknown: fill it in"
        revision.entities[name] = replacement(name)
        revision.reasons["", name] = f"seen {departure.count}{advice}"
    return revision


def _add_element(revision: Revision, name: str, survey: Survey) -> None:
    usage = survey.elements[name]
    content = content_for(None, usage)
    revision.elements[name] = Declaration(name, content, {}, "", Location("", 0))
    revision.reasons[name, ""] = f"seen {usage.count}"
    for key, values in sorted(usage.attributes.items()):
        required = values.count.times == usage.count.times
        reason = "" if required else f"seen {values.count}"
        revision.declare(name, Attribute(key, required=required), reason)


def _revise_element(revision: Revision, old: Declaration, survey: Survey) -> None:
    usage = survey.elements[old.name]
    if (content := content_for(old.content, usage)) != old.content:
        revision.elements[old.name] = replace(old, content=content)
        revision.reasons[old.name, ""] = "; ".join(_reasons(old, content, survey))
    for attribute in old.attributes.values():
        relaxed, reason = _relaxed(old.name, attribute, survey)
        if relaxed != attribute:
            revision.declare(old.name, relaxed, reason)
    for name, values in sorted(usage.attributes.items()):
        if name not in old.attributes:
            revision.declare(old.name, Attribute(name), f"seen {values.count}")


def _reasons(old: Declaration, content: Model, survey: Survey) -> Iterator[str]:
    """Why an element's content model has changed."""
    usage = survey.elements[old.name]
    if usage.mismatches.times:
        yield f"its children did not fit {usage.mismatches}"
    if new := sorted({*content.names()} - {*old.content.names()}):
        more = f" and {counted(len(new) - 6, 'other')}" if new[6:] else ""
        yield f"gains {', '.join(new[:6])}{more}"
    if stray := survey.departures.get(DepartureKey("stray content", old.name, "")):
        yield f"held {'text' if usage.has_text else 'space or comments'} {stray.count}"


def _relaxed(
    element: str, attribute: Attribute, survey: Survey
) -> tuple[Attribute, str]:
    """The attribute changed just enough to allow what the files have, and the reasons."""
    causes = "missing attribute", "bad value", "duplicate key", "dangling reference"
    keys = (DepartureKey(cause, element, attribute.name) for cause in causes)
    missing, bad, repeated, dangling = map(survey.departures.get, keys)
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
        values = *attribute.values, *unfit
        return attribute._replace(type="ENUMERATION", values=values)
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
    reason = "it may refer to an ID that is now plain text"
    for name, element in list(revision.elements.items()):
        for attribute in element.attributes.values():
            if attribute.is_reference:
                revision.declare(name, _without_idref(attribute), reason)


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
