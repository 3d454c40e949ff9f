"""A binding's settings file: what a DTD cannot say. docs/settings.md gives the syntax."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..dtd.source_text import file_name
from ..runtime.base.errors import XmlError, quoted
from ..runtime.grammar.references import Reference
from ..runtime.write.editable_prolog import external_id
from .reference_settings import read_references
from .toml import TomlFile
from .type_settings import TypeSetting, is_identifier, read_type

FLAGS = ("ignore-element-case", "empty-is-absent", "strict-values")
_TOP_LEVEL = (
    *FLAGS,
    "keys",
    "repeatable-keys",
    "open-attributes",
    "always-write",
    "start-empty",
    "plain-text",
    "public-id",
    "code",
    "types",
    "spellings",
    "references",
    "built-in",
    "reserved",
    "variables",
    "names",
)


@dataclass(frozen=True)
class Settings:
    file: TomlFile = field(default_factory=TomlFile)
    ignore_element_case: bool = False
    empty_is_absent: bool = False
    strict_values: bool = False
    keys: tuple[str, ...] = ()
    repeatable_keys: tuple[str, ...] = ()
    open_attributes: tuple[str, ...] = ()
    always_write: tuple[str, ...] = ()
    start_empty: tuple[str, ...] = ()
    plain_text: bool | tuple[str, ...] | None = None
    public_id: str | None = None
    code: Path | None = None
    types: Mapping[str, TypeSetting] = field(default_factory=dict)
    spellings: Mapping[str, str] = field(default_factory=dict)
    built_in: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    references: Mapping[str, Reference] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)

    @property
    def parameter_entities(self) -> list[str]:
        """The parameter entities that are given a type."""
        return [
            key[1:-1] for key in self.types if key.startswith("%") and key.endswith(";")
        ]


def read_settings(path: Path | None) -> Settings:
    file = TomlFile(path)
    top = file.table(file.root, "", _TOP_LEVEL)

    def section(name: str) -> Mapping[str, object]:
        return file.table(top.get(name, {}), name)

    ignore_case, empty_is_absent, strict_values = (
        file.typed(top.get(f, False), bool, f) for f in FLAGS
    )
    built_in = {
        element: file.strings(names, element)
        for element, names in section("built-in").items()
    }
    return Settings(
        file=file,
        ignore_element_case=ignore_case,
        empty_is_absent=empty_is_absent,
        strict_values=strict_values,
        keys=file.strings(top.get("keys", []), "keys"),
        repeatable_keys=file.strings(top.get("repeatable-keys", []), "repeatable-keys"),
        open_attributes=file.strings(top.get("open-attributes", []), "open-attributes"),
        always_write=file.strings(top.get("always-write", []), "always-write"),
        start_empty=file.strings(top.get("start-empty", []), "start-empty"),
        plain_text=_plain_text(file, top.get("plain-text")),
        public_id=_public_id(file, top["public-id"]) if "public-id" in top else None,
        code=(
            path.parent / file_name(file.typed(top["code"], str, "code"))
            if path and "code" in top
            else None
        ),
        types={
            key: read_type(file, key, value) for key, value in section("types").items()
        },
        spellings={
            key: file.typed(new, str, key) for key, new in section("spellings").items()
        },
        built_in=built_in,
        references=read_references(file, top, built_in),
        names={key: _name(file, key, name) for key, name in section("names").items()},
    )


def _plain_text(file: TomlFile, value: object) -> bool | tuple[str, ...] | None:
    if value is None or isinstance(value, bool):
        return value
    return file.strings(value, "plain-text")


def _public_id(file: TomlFile, value: object) -> str:
    text = file.typed(value, str, "public-id")
    try:
        external_id("", text)
    except XmlError as error:
        raise file.error(error.message, "public-id") from None
    return text


def _name(file: TomlFile, key: str, value: object) -> str:
    name = file.typed(value, str, key)
    if not is_identifier(name) or name.startswith("_"):
        raise file.error(
            f"{quoted(name)} cannot be a public Python name; choose another", key
        )
    return name
