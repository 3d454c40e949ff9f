"""Reads the DTD and an earlier extension, and writes an extension with what was revised."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from ...dtd.reader import read_schema
from ...dtd.schema import Declaration, Schema
from ...dtd.source_text import text_of
from ...errors import DtdbindError, MalformedDtdError
from ...runtime.base.errors import counted, quoted
from ...runtime.grammar.content_model import PCDATA
from ...runtime.grammar.declarations import Attribute
from ...runtime.xml.entities import entity_declaration
from .revision import Revision, relax_unseen

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_DECLARATION = re.compile(
    r"""<!(ENTITY\s+%|ENTITY|NOTATION)\s+(\S+)\s(?:"[^"]*"|'[^']*'|[^"'>])*>"""
)


@dataclass(frozen=True)
class DtdFiles:
    """Reads the command's DTD, with or without an extension."""

    dtd: Path
    extension: Path | None = None
    catalog: Path | None = None

    @cached_property
    def schema(self) -> Schema:
        """The DTD with the earlier extension. The files are validated against this."""
        return read_schema(self.dtd, extension=self.extension, catalog=self.catalog)

    @cached_property
    def published(self) -> Schema:
        """The DTD alone."""
        if self.extension is None:
            return self.schema
        return read_schema(self.dtd, catalog=self.catalog)

    @cached_property
    def type_entities(self) -> dict[tuple[str, str], str]:
        """By element and attribute, the parameter entity that its type was written with.

        Settings can select attributes by that entity, so a new declaration should still
        use it.
        """
        try:
            schema = read_schema(
                self.dtd,
                extension=self.extension,
                catalog=self.catalog,
                trace=self.schema.parameter_entities,
            )
        # Tracing fails if an entity that looks like a type is used as something else.
        except MalformedDtdError:
            return {}
        return dict(schema.traced)

    def with_extension(self, extension: str) -> Schema:
        """The published DTD with this text as its only extension."""
        if not extension:
            return self.published
        with TemporaryDirectory() as folder:
            path = Path(folder, "extension.dtd")
            path.write_bytes(extension.encode())
            return read_schema(self.dtd, extension=path, catalog=self.catalog)

    def carried_over(self) -> Iterator[str]:
        """The earlier extension's parameter entities, notations and external entities.

        The new extension takes its place, so it must declare them too.
        """
        if self.extension is None:
            return
        text = _COMMENT.sub("", text_of(self.extension).decode())
        written = {
            ("".join(found[1].split()), found[2]): found[0]
            for found in reversed(list(_DECLARATION.finditer(text)))
        }
        schema, published = self.schema, self.published
        for name, value in schema.parameter_entities.items():
            if ("ENTITY%", name) in written:
                yield entity_declaration(
                    f"% {name}", re.sub(r"[\t\r\n]+ *", " ", value)
                )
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
                    raise DtdbindError(f"{message}; {advice}", self.extension)
                yield written[keyword, name]


_WIDTH = 100


def _comment(text: str) -> str:
    return f"<!-- {re.sub('-(?=-)', '- ', text)} -->"


def banner(text: str) -> str:
    return _comment(f"==== {text} ====")


def _with_comments(declaration: str, reason: str | None, description: str = "") -> str:
    """A declaration with the reason for it, and the comment that becomes its docstring."""
    if description:
        declaration = f"{_comment(description)}\n{declaration}"
    if not reason:
        return declaration
    # The generator takes a comment that starts with dots for decoration, not a docstring.
    note = _comment(f"... {reason}")
    line = f"{declaration} {note}"
    return line if len(line) <= _WIDTH else f"{note}\n{declaration}"


def extension_text(dtd_files: DtdFiles, revision: Revision, files: int) -> str:
    writer = _ExtensionWriter(dtd_files, revision)
    text = writer.text(files)
    # The DTD may have an ATTLIST for an undeclared element. If we now declare that
    # element, the ATTLIST takes effect, and what it requires must be relaxed too.
    if dtd_files.schema.faults and relax_unseen(
        revision, dtd_files.with_extension(text)
    ):
        return writer.text(files)
    return text


class _ExtensionWriter:
    def __init__(self, dtd_files: DtdFiles, revision: Revision) -> None:
        self._dtd_files = dtd_files
        self._revision = revision
        self._carried_over = list(dtd_files.carried_over())
        self._base = dtd_files.with_extension("\n".join(self._carried_over))

    def text(self, files: int) -> str:
        elements, base = self._revision.elements, self._base.elements
        sections = {
            "Entities": ["\n".join([*self._carried_over, *self._entities()])],
            "New elements": [
                self._block(e) for n, e in elements.items() if n not in base
            ],
            "Changes to declared elements": [self._block(elements[n]) for n in base],
            "References that may have meant an ID which is now plain text": [
                "\n".join(self._references())
            ],
        }
        title = (
            f"Extends {quoted(self._base.file_name)} to fit {counted(files, 'file')}"
        )
        parts = [banner(title)]
        for heading, blocks in sections.items():
            if any(blocks):
                parts += [banner(heading), *filter(None, blocks)]
        return "\n\n".join(parts) + "\n"

    def _entities(self) -> Iterator[str]:
        for name, text in self._revision.entities.items():
            if self._base.entities.get(name) != text:
                # Write invisible characters, such as a no-break space, as references.
                head, _, value = entity_declaration(name, text).partition('"')
                value = "".join(c if c.isprintable() else f"&#{ord(c)};" for c in value)
                yield _with_comments(
                    f'{head}"{value}', self._revision.reasons.get(("", name))
                )

    def _block(self, element: Declaration) -> str:
        """The changed ELEMENT and ATTLIST declarations of one element."""
        name, old = element.name, self._base.elements.get(element.name)
        lines = []
        if old is None or old.content != element.content:
            lines.append((self._element(element), ""))
        for key, attribute in element.attributes.items():
            changed = old is None or old.attributes.get(key) != attribute
            if changed and (name, key) not in self._revision.loosened:
                lines.append((self._attribute(name, attribute), key))
        # Keep the earlier extension's comment on the element, above the first line.
        description = element.comment.removeprefix(old.comment if old else "").strip()
        return "\n".join(
            _with_comments(
                line, self._revision.reasons.get((name, key)), "" if at else description
            )
            for at, (line, key) in enumerate(lines)
        )

    def _references(self) -> Iterator[str]:
        for name, element in self._revision.elements.items():
            for key, attribute in element.attributes.items():
                if (name, key) in self._revision.loosened:
                    yield self._attribute(name, attribute)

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
        entity = self._dtd_files.type_entities.get((element, attribute), "")
        value = self._base.parameter_entities.get(entity, "")
        return (
            f"%{entity};"
            if "".join(value.split()) == xml_type.replace(" ", "")
            else xml_type
        )
