"""The DTD and the earlier extension that `drift` was given."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from ...dtd.reader import read_schema
from ...dtd.schema import Schema
from ...dtd.source_text import text_of
from ...errors import DtdbindError, MalformedDtdError
from ...runtime.xml.entities import entity_declaration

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
