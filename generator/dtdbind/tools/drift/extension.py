"""Decides which declarations must change for the files to be valid, and writes them as an
extension, each with its reason. That takes the place of any earlier extension.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from html.entities import html5
from pathlib import Path
from tempfile import TemporaryDirectory

from ...dtd.reader import read_schema
from ...dtd.schema import Declaration, Location, Schema
from ...dtd.source_text import text_of
from ...errors import DtdbindError, MalformedDtdError
from ...runtime.base.errors import counted, quoted
from ...runtime.base.syntax import collapse, is_token
from ...runtime.grammar.content_model import PCDATA, Model
from ...runtime.grammar.declarations import Attribute
from ...runtime.grammar.value_checks import value_fault
from ...runtime.xml.entities import entity_declaration
from .content_models import content_for
from .survey import MAX_NEW_VALUES, DepartureKey, DtdFiles, Survey, replacement

_WIDTH = 100
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_DECLARATION = re.compile(
    r"""<!(ENTITY\s+%|ENTITY|NOTATION)\s+(\S+)\s(?:"[^"]*"|'[^']*'|[^"'>])*>"""
)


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


def _relax_unseen(revision: Revision, in_force: Schema) -> None:
    """Relax the attributes that take effect only now that their element is declared.

    No file had them, so they cannot be required.
    """
    for name, element in in_force.elements.items():
        for key, each in element.attributes.items():
            may_fail = each.required or (each.default and each.type != "CDATA")
            if may_fail and key not in revision.elements[name].attributes:
                relaxed = each if each.values else _as_text(each)
                revision.declare(name, relaxed._replace(required=False), "never seen")


def schema_with(dtd_files: DtdFiles, extension: str) -> Schema:
    """The published DTD with this text as its only extension."""
    if not extension:
        return dtd_files._replace(extension=None).schema
    with TemporaryDirectory() as folder:
        path = Path(folder, "extension.dtd")
        path.write_bytes(extension.encode())
        return read_schema(dtd_files.dtd, extension=path, catalog=dtd_files.catalog)


def _type_entities(dtd_files: DtdFiles) -> Mapping[tuple[str, str], str]:
    """By element and attribute, the parameter entity that its type was written with.

    Settings can select attributes by that entity, so a new declaration should still use it.
    """
    (dtd, extension, catalog), trace = dtd_files, dtd_files.schema.parameter_entities
    try:
        return read_schema(
            dtd, extension=extension, catalog=catalog, trace=trace
        ).traced
    # Tracing fails if an entity that looks like a type is used as something else.
    except MalformedDtdError:
        return {}


def _carried_over(dtd_files: DtdFiles) -> Iterator[str]:
    """The earlier extension's parameter entities, notations and external entities."""
    if dtd_files.extension is None:
        return
    text = _COMMENT.sub("", text_of(dtd_files.extension).decode())
    written = {
        ("".join(found[1].split()), found[2]): found[0]
        for found in reversed(list(_DECLARATION.finditer(text)))
    }
    schema, published = dtd_files.schema, schema_with(dtd_files, "")
    for name, value in schema.parameter_entities.items():
        if ("ENTITY%", name) in written:
            yield entity_declaration(f"% {name}", re.sub(r"[\t\r\n]+ *", " ", value))
    # A schema does not keep the identifiers of these, so they are copied as written.
    for keyword, names, known in (
        ("NOTATION", schema.notations, published.notations),
        ("ENTITY", schema.unparsed_entities, published.unparsed_entities),
        ("ENTITY", schema.external_entities, published.external_entities),
    ):
        for name in names:
            if name in known:
                continue
            if (keyword, name) not in written:
                message = f"cannot copy the {keyword.lower()} {name} from a module"
                advice = "declare it in the extension itself"
                raise DtdbindError(f"{message}; {advice}", dtd_files.extension)
            yield written[keyword, name]


def _comment(text: str) -> str:
    return f"<!-- {re.sub('-(?=-)', '- ', text)} -->"


def banner(text: str) -> str:
    return _comment(f"==== {text} ====")


def extension_text(dtd_files: DtdFiles, revision: Revision, files: int) -> str:
    writer = _ExtensionWriter(dtd_files, revision)
    text = writer.text(files)
    # The DTD may have an ATTLIST for an undeclared element. If we now declare that
    # element, the ATTLIST takes effect, and what it requires must be relaxed too.
    if dtd_files.schema.faults:
        _relax_unseen(revision, schema_with(dtd_files, text))
        return writer.text(files)
    return text


class _ExtensionWriter:
    def __init__(self, dtd_files: DtdFiles, revision: Revision) -> None:
        self._revision = revision
        self._type_entities = _type_entities(dtd_files)
        self._carried_over = list(_carried_over(dtd_files))
        self._base = schema_with(dtd_files, "\n".join(self._carried_over))

    def text(self, files: int) -> str:
        elements, base = self._revision.elements, self._base.elements
        new = [element for name, element in elements.items() if name not in base]
        sections = {
            "Entities": ["\n".join([*self._carried_over, *self._entities()])],
            "New elements": [self._block(element) for element in new],
            "Changes to declared elements": [self._block(elements[n]) for n in base],
        }
        dtd = quoted(self._base.file_name)
        parts = [banner(f"Extends {dtd} to fit {counted(files, 'file')}")]
        for heading, blocks in sections.items():
            if any(blocks):
                parts += [banner(heading), *filter(None, blocks)]
        return "\n\n".join(parts) + "\n"

    def _with_reason(self, declaration: str, element: str, name: str) -> str:
        if not (reason := self._revision.reasons.get((element, name))):
            return declaration
        # The generator takes a comment that starts with dots for decoration, not a docstring.
        note = _comment(f"... {reason}")
        line = f"{declaration} {note}"
        return line if len(line) <= _WIDTH else f"{note}\n{declaration}"

    def _entities(self) -> Iterator[str]:
        for name, text in self._revision.entities.items():
            if self._base.entities.get(name) != text:
                # Write invisible characters, such as a no-break space, as references.
                head, _, value = entity_declaration(name, text).partition('"')
                value = "".join(c if c.isprintable() else f"&#{ord(c)};" for c in value)
                yield self._with_reason(f'{head}"{value}', "", name)

    def _block(self, element: Declaration) -> str:
        """The changed ELEMENT and ATTLIST declarations of one element."""
        name, old = element.name, self._base.elements.get(element.name)
        lines = {}
        if old is None or old.content != element.content:
            lines[""] = self._element(element)
        for key, attribute in element.attributes.items():
            if old is None or old.attributes.get(key) != attribute:
                lines[key] = self._attribute(name, attribute)
        # Keep the earlier extension's comment on the element, above the first line.
        description = element.comment.removeprefix(old.comment if old else "").strip()
        if description and lines:
            first = next(iter(lines))
            lines[first] = f"{_comment(description)}\n{lines[first]}"
        return "\n".join(self._with_reason(lines[key], name, key) for key in lines)

    def _element(self, element: Declaration) -> str:
        content = str(element.content)
        if element.content == PCDATA:
            content = f"({self._as_entity_reference(element.name, '', '#PCDATA')})"
        return textwrap.fill(
            f"<!ELEMENT {element.name} {content}>",
            _WIDTH,
            subsequent_indent="    ",
            break_long_words=False,
            break_on_hyphens=False,
        )

    def _attribute(self, element: str, attribute: Attribute) -> str:
        bare = attribute._replace(default=None, required=False).declaration()
        xml_type = bare.removeprefix(f"{attribute.name} ").removesuffix(" #IMPLIED")
        default = attribute.declaration().removeprefix(f"{attribute.name} {xml_type} ")
        type_text = self._as_entity_reference(element, attribute.name, xml_type)
        return f"<!ATTLIST {element} {attribute.name} {type_text} {default}>"

    def _as_entity_reference(self, element: str, attribute: str, xml_type: str) -> str:
        """`%name;` if the type was written so and the entity still means it; else the type."""
        entity = self._type_entities.get((element, attribute), "")
        value = "".join(self._base.parameter_entities.get(entity, "").split())
        return f"%{entity};" if value == xml_type.replace(" ", "") else xml_type
