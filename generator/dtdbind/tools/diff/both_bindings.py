"""Binds the old and the new DTD.

Both usually share one settings file, and a setting may name something that only one of
them declares. Such a setting is left out for the other DTD.
"""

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


class _ErrorKeyRecorder(TomlFile):
    """Stands in for the settings file, and notes which key the last error was about."""

    def __init__(self, file: TomlFile) -> None:
        super().__init__()
        self._file = file
        self.error_key = ""

    def error(self, message: str, key: str = "") -> DtdbindError:
        self.error_key = key
        return self._file.error(message, key)


class _PartialBinding:
    """A DTD bound with the settings that fit it. `rejected` has the error for each other."""

    def __init__(self, schema: Schema, settings: Settings, roots: list[str]) -> None:
        self._schema, self._settings, self._roots = schema, settings, roots
        self._file = _ErrorKeyRecorder(settings.file)
        self.rejected: dict[_Setting, DtdbindError] = {}
        self.binding = self._bind_what_fits()

    def _bind_what_fits(self) -> BindingPlan:
        """Bind again and again, each time without the settings that the last error was about."""
        to_retry: list[_Setting] = []
        while isinstance(binding := self._bind(self.rejected), DtdbindError):
            if not (suspects := self._suspects()):
                raise binding
            self.rejected |= dict.fromkeys(suspects, binding)
            to_retry += suspects if len(suspects) > 1 else []
        # An error names a key but not its section, so we may have left out too much.
        for entry in to_retry:
            if isinstance(again := self._bind({*self.rejected} - {entry}), BindingPlan):
                binding = again
                del self.rejected[entry]
        return binding

    def _bind(self, without: Collection[_Setting]) -> BindingPlan | DtdbindError:
        kept: dict[str, Any] = {}
        for section in (*_LISTS, *_TABLES):
            given = getattr(self._settings, section)
            keys = tuple(key for key in given if (section, key) not in without)
            kept[section] = keys if section in _LISTS else {k: given[k] for k in keys}
        self._file.error_key = ""
        settings = replace(self._settings, file=self._file, **kept)
        try:
            return bind(self._schema, settings, self._roots)
        except DtdbindError as error:
            return error

    def _suspects(self) -> list[_Setting]:
        """The settings whose key or value the last error named."""
        error_key = self._file.error_key
        return [
            _Setting(section, key)
            for section in (*_LISTS, *_TABLES)
            for given in [getattr(self._settings, section)]
            for key in given
            if error_key == key or (section in _TABLES and error_key == given[key])
            if (section, key) not in self.rejected
        ]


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

    before = _PartialBinding(schemas[0], old_settings, roots(old, *schemas))
    after = _PartialBinding(schemas[1], new_settings, roots(new, *schemas[::-1]))
    for entry, error in before.rejected.items():
        if not shared or entry in after.rejected:
            raise error
    warnings = [
        located(
            f"warning: left out for the new DTD, as `generate` would refuse it: {e.message}",
            e.file,
            e.line,
        )
        for e in after.rejected.values()
    ]
    return before.binding, after.binding, [*dict.fromkeys(warnings)]
