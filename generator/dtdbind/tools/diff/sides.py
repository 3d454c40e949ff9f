"""Binding both DTDs, under settings that may fit only one of them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from ...binding.binder import bind
from ...binding.plan import BindingPlan
from ...binding.project import Inputs
from ...binding.settings import Settings, read_settings
from ...binding.toml import TomlFile
from ...dtd.schema import Schema
from ...errors import DtdbindError
from ...pipeline import schema_of
from ...runtime.base.errors import located

_LISTS = ("keys", "repeatable_keys", "open_attributes", "always_write")
_TABLES = ("types", "spellings", "references", "names")


class _Setting(NamedTuple):
    section: str
    key: str


class _Blaming(TomlFile):
    """Remembers which setting the last error was about."""

    def __init__(self, file: TomlFile) -> None:
        super().__init__()
        self._file = file
        self.blamed = ""

    def error(self, message: str, key: str = "") -> DtdbindError:
        self.blamed = key
        return self._file.error(message, key)


class _Side:
    """A binding under the settings that fit it, and why each of the others does not."""

    def __init__(self, schema: Schema, settings: Settings, roots: list[str]) -> None:
        self._schema, self._settings, self._roots = schema, settings, roots
        self._file = _Blaming(settings.file)
        self.misfits: dict[_Setting, DtdbindError] = {}
        self.binding = self._bind_what_fits()

    def _bind_what_fits(self) -> BindingPlan:
        doubtful: list[_Setting] = []
        while isinstance(binding := self._bind(self.misfits), DtdbindError):
            if not (suspects := self._suspects()):
                raise binding
            self.misfits |= dict.fromkeys(suspects, binding)
            doubtful += suspects if len(suspects) > 1 else []
        # An error names a key but not its section, so some of the suspects may fit.
        for entry in doubtful:
            if isinstance(again := self._bind({*self.misfits} - {entry}), BindingPlan):
                binding = again
                del self.misfits[entry]
        return binding

    def _bind(self, without: Collection[_Setting]) -> BindingPlan | DtdbindError:
        kept: dict[str, Any] = {}
        for section in (*_LISTS, *_TABLES):
            given = getattr(self._settings, section)
            keys = tuple(key for key in given if (section, key) not in without)
            kept[section] = keys if section in _LISTS else {k: given[k] for k in keys}
        self._file.blamed = ""
        settings = replace(self._settings, file=self._file, **kept)
        try:
            return bind(self._schema, settings, self._roots)
        except DtdbindError as error:
            return error

    def _suspects(self) -> list[_Setting]:
        blamed = self._file.blamed
        return [
            _Setting(section, key)
            for section in (*_LISTS, *_TABLES)
            for given in [getattr(self._settings, section)]
            for key in given
            if blamed == key or (section in _TABLES and blamed == given[key])
            if (section, key) not in self.misfits
        ]


def bind_both(old: Inputs, new: Inputs) -> tuple[BindingPlan, BindingPlan, list[str]]:
    """The two bindings, and warnings. A setting or root must fit at least one side."""
    shared = old.settings == new.settings
    new_settings = read_settings(new.settings)
    old_settings = new_settings if shared else read_settings(old.settings)
    schemas = schema_of(old, old_settings), schema_of(new, new_settings)

    def roots(inputs: Inputs, schema: Schema, other: Schema) -> list[str]:
        # One that neither declares is left in, for `bind` to refuse.
        return [
            r for r in inputs.roots if r in schema.elements or r not in other.elements
        ]

    before = _Side(schemas[0], old_settings, roots(old, *schemas))
    after = _Side(schemas[1], new_settings, roots(new, *schemas[::-1]))
    for entry, error in before.misfits.items():
        if not shared or entry in after.misfits:
            raise error
    warnings = [
        located(
            f"warning: left out for the new DTD, as `generate` would refuse it: {e.message}",
            e.file,
            e.line,
        )
        for e in after.misfits.values()
    ]
    return before.binding, after.binding, [*dict.fromkeys(warnings)]
