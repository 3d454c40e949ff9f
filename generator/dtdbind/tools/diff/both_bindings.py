"""Binds the old and the new DTD.

Both usually share one settings file, and a setting may name something that only one of
them declares. Such a setting is left out for the other DTD.
"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from ...binding.binder import bind
from ...binding.plan import BindingPlan
from ...binding.project import Inputs
from ...binding.settings import Settings, read_settings
from ...binding.toml import TomlError
from ...dtd.schema import Schema
from ...errors import DtdbindError
from ...generate.code.statements import Code, read_code
from ...pipeline import schema_of
from ...runtime.base.errors import located

_LISTS = ("keys", "repeatable_keys", "open_attributes", "always_write", "start_empty")
_TABLES = ("types", "spellings", "references", "names")

_Setting: TypeAlias = tuple[str, str]
"""A section of the settings, and a key in it."""


def _without(settings: Settings, left_out: Collection[_Setting]) -> Settings:
    kept: dict[str, Any] = {}
    for section in (*_LISTS, *_TABLES):
        given = getattr(settings, section)
        keys = tuple(key for key in given if (section, key) not in left_out)
        kept[section] = keys if section in _LISTS else {k: given[k] for k in keys}
    return replace(settings, **kept)


def _named_by(error: TomlError, settings: Settings) -> list[_Setting]:
    return [
        (section, key)
        for section in (*_LISTS, *_TABLES)
        for given in [getattr(settings, section)]
        for key in given
        if error.key == key or (section in _TABLES and error.key == given[key])
    ]


def _bind_what_fits(
    schema: Schema, settings: Settings, roots: list[str]
) -> tuple[BindingPlan, dict[_Setting, TomlError]]:
    """The DTD bound with the settings that fit it, and the error for each other."""
    rejected: dict[_Setting, TomlError] = {}
    to_retry: list[_Setting] = []
    binding = None
    while binding is None:
        kept = _without(settings, rejected)
        try:
            binding = bind(schema, kept, roots)
        except TomlError as error:
            if not (suspects := _named_by(error, kept)):
                raise
            rejected |= dict.fromkeys(suspects, error)
            to_retry += suspects if len(suspects) > 1 else []
    # An error names a key but not its section, so we may have left out too much.
    for entry in to_retry:
        with suppress(TomlError):
            binding = bind(schema, _without(settings, {*rejected} - {entry}), roots)
            del rejected[entry]
    return binding, rejected


def bind_both(old: Inputs, new: Inputs) -> tuple[BindingPlan, BindingPlan, list[str]]:
    """Returns the two bindings, and warnings. Each setting and root must fit one at least."""
    shared = old.settings == new.settings
    new_settings = read_settings(new.settings)
    old_settings = new_settings if shared else read_settings(old.settings)
    schemas = schema_of(old, old_settings), schema_of(new, new_settings)

    def roots(inputs: Inputs, schema: Schema, other: Schema) -> list[str]:
        # A root that neither DTD declares is kept, so that `bind` refuses it.
        return [
            r for r in inputs.roots if r in schema.elements or r not in other.elements
        ]

    before, old_errors = _bind_what_fits(schemas[0], old_settings, roots(old, *schemas))
    after, new_errors = _bind_what_fits(
        schemas[1], new_settings, roots(new, *schemas[::-1])
    )
    for entry, error in old_errors.items():
        if not shared or entry in new_errors:
            raise error
    warnings = [
        located(
            f"warning: left out for the new DTD, as `generate` would refuse it: {e.message}",
            e.file,
            e.line,
        )
        for e in new_errors.values()
    ]
    return before, after, [*dict.fromkeys(warnings)]


def code_of_both(
    old: BindingPlan, new: BindingPlan, warnings: list[str]
) -> tuple[Code, Code]:
    """The two code files. If one cannot be read, both are left out, with a warning."""
    if old.settings.code == new.settings.code:  # one file has not changed
        return Code(), Code()
    try:
        return read_code(old), read_code(new)
    except DtdbindError as error:
        message = f"warning: the code files are not compared: {error.message}"
        warnings.append(located(message, Path(error.file).name, error.line))
        return Code(), Code()
