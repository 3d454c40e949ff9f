"""`dtdbind diff`: what a change to a DTD does to existing documents and code.

`documents` finds the effects on documents, and proves each break with an example from
`dtd_pair`. `settings` finds those of the settings and rules, and `api` the effects on
code. `report` puts them into words.

Both DTDs usually share one settings file, and a setting may name something that only one
of them declares. Such a setting is left out for the other DTD.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from ...binding.binder import bind
from ...binding.plan import BindingPlan
from ...binding.project import Inputs
from ...binding.settings import Settings, read_settings
from ...binding.toml import TomlError
from ...dtd.schema import Schema
from ...errors import DtdbindError
from ...generate.api import definitions_of
from ...generate.code.statements import Code, read_code
from ...pipeline import schema_of
from ...runtime.base.errors import located
from .api import PublicApi, compare_code
from .changes import Comparison, Effect, Subject
from .documents import compare_documents
from .dtd_pair import DtdPair
from .report import describe_change
from .settings import compare_rules, compare_settings

_LISTS = ("keys", "repeatable_keys", "open_attributes", "always_write", "start_empty")
_TABLES = ("types", "spellings", "references", "names")

_Setting: TypeAlias = tuple[str, str]
"""A section of the settings, and a key in it."""


def compare(old_inputs: Inputs, new_inputs: Inputs) -> Comparison:
    old, new, warnings = _bind_both(old_inputs, new_inputs)
    known = {fault.message for fault in old.schema.faults}
    faults = [fault for fault in new.schema.faults if fault.message not in known]
    warnings += [fault.as_warning() for fault in faults if not fault.invalidates]
    old_code, new_code = _code_of_both(old, new, warnings)
    old_api = PublicApi(definitions_of(old, old_code))
    new_api = PublicApi(definitions_of(new, new_code))
    effects: defaultdict[Subject, list[Effect]] = defaultdict(list)
    for subject, effect in chain(
        compare_documents(DtdPair(old, new), faults),
        compare_settings(old, new),
        compare_rules(old_code, new_code),
        compare_code(old_api, new_api),
    ):
        effects[subject].append(effect)
    changes = [describe_change(each, effects[each], old, new) for each in effects]
    changes.sort(key=lambda change: not change.breaking)
    return Comparison(tuple(changes), tuple(warnings))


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


def _bind_both(old: Inputs, new: Inputs) -> tuple[BindingPlan, BindingPlan, list[str]]:
    """Returns the two bindings, and warnings. Each setting and root must fit one at least."""
    shared = old.settings == new.settings
    new_settings = read_settings(new.settings)
    old_settings = new_settings if shared else read_settings(old.settings)
    old_schema, new_schema = schema_of(old, old_settings), schema_of(new, new_settings)
    # A root that neither DTD declares is kept, so that `bind` refuses it.
    only_old = old_schema.elements.keys() - new_schema.elements.keys()
    only_new = new_schema.elements.keys() - old_schema.elements.keys()
    old_roots = [root for root in old.roots if root not in only_new]
    new_roots = [root for root in new.roots if root not in only_old]
    before, old_errors = _bind_what_fits(old_schema, old_settings, old_roots)
    after, new_errors = _bind_what_fits(new_schema, new_settings, new_roots)
    for entry, error in old_errors.items():
        if not shared or entry in new_errors:
            raise error
    warning = "warning: left out for the new DTD, as `generate` would refuse it: "
    warnings = [
        located(warning + e.message, e.file, e.line) for e in new_errors.values()
    ]
    return before, after, [*dict.fromkeys(warnings)]


def _code_of_both(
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
