"""A binding's settings file: what a DTD cannot say. docs/settings.md gives the syntax."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..runtime.base.errors import XmlError, quoted
from ..runtime.grammar.references import Reference
from ..runtime.write.editable_prolog import external_id
from .reference_settings import read_references
from .toml import Table, read_toml
from .type_settings import is_identifier, read_type
from .values import Value

FLAGS = ("ignore-element-case", "empty-is-absent", "strict-values")
_LISTS = ("keys", "repeatable-keys", "open-attributes", "always-write", "start-empty")
_TABLES = ("types", "spellings", "references", "built-in", "reserved", "variables")
_TOP_LEVEL = (*FLAGS, *_LISTS, "plain-text", "public-id", "code", *_TABLES, "names")


@dataclass(frozen=True)
class Settings:
    file: Table
    ignore_element_case: bool
    empty_is_absent: bool
    strict_values: bool
    keys: tuple[str, ...]
    repeatable_keys: tuple[str, ...]
    open_attributes: tuple[str, ...]
    always_write: tuple[str, ...]
    start_empty: tuple[str, ...]
    plain_text: bool | tuple[str, ...] | None
    public_id: str
    code: Path | None
    types: Mapping[str, Value]
    spellings: Mapping[str, str]
    built_in: Mapping[str, tuple[str, ...]]
    references: Mapping[str, Reference]
    names: Mapping[str, str]

    @property
    def parameter_entities(self) -> list[str]:
        """The parameter entities that are given a type."""
        return [
            key[1:-1] for key in self.types if key.startswith("%") and key.endswith(";")
        ]


def read_settings(path: Path | None) -> Settings:
    file = read_toml(path).only(_TOP_LEVEL)
    types, names = file.table("types"), file.table("names")
    spellings, kinds = file.table("spellings"), file.table("built-in")
    built_in = {element: kinds.strings(element) for element in kinds.given}
    return Settings(
        file=file,
        ignore_element_case=file.get("ignore-element-case", False),
        empty_is_absent=file.get("empty-is-absent", False),
        strict_values=file.get("strict-values", False),
        keys=file.strings("keys"),
        repeatable_keys=file.strings("repeatable-keys"),
        open_attributes=file.strings("open-attributes"),
        always_write=file.strings("always-write"),
        start_empty=file.strings("start-empty"),
        plain_text=_plain_text(file),
        public_id=_public_id(file),
        code=file.path_in("code") if "code" in file.given else None,
        types={key: read_type(types.table(key, "type")) for key in types.given},
        spellings={old: spellings.get(old, "") for old in spellings.given},
        built_in=built_in,
        references=read_references(file, built_in),
        names={key: _name(names, key) for key in names.given},
    )


def _plain_text(file: Table) -> bool | tuple[str, ...] | None:
    value = file.given.get("plain-text")
    return value if isinstance(value, bool | None) else file.strings("plain-text")


def _public_id(file: Table) -> str:
    text = file.get("public-id", "")
    try:
        external_id("", text)
    except XmlError as error:
        raise file.error(error.message, "public-id") from None
    return text


def _name(names: Table, key: str) -> str:
    name = names.get(key, "")
    if not is_identifier(name) or name.startswith("_"):
        message = f"{quoted(name)} cannot be a public Python name; choose another"
        raise names.error(message, key)
    return name
