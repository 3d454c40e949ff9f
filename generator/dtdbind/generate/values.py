"""The source of value types, for the `_values.py` template and those that use it."""

from __future__ import annotations

import re
from functools import reduce
from typing import NamedTuple

from ..binding.names import Namespace, constant_case
from ..binding.plan import BindingPlan
from ..binding.values import Value
from .python import NAME, literals
from .references import ReferenceSource

BUILT_IN_TYPES = (
    *("BOOL", "DECIMAL", "FLOAT", "INT", "TEXT", "TOKEN"),
    *("DATE", "DATETIME", "TIME", "WRAPPING_TIME"),
)
"""The runtime's constants for value types."""


class DefinedType(NamedTuple):
    """A constant in `_values.py`, for a value type that the runtime does not have."""

    name: str
    annotation: str
    source: str


def _name(value: Value, annotation: str) -> str:
    narrowed = "bounded " * bool(value.bounds) + "formatted " * bool(value.formats)
    annotation += " or empty" * bool(value.if_empty)
    return constant_case(narrowed + annotation.replace("|", "or"))


class ValueSource:
    def __init__(self, binding: BindingPlan) -> None:
        self._binding = binding
        self.references = ReferenceSource(binding).constants
        space = Namespace("_", [*BUILT_IN_TYPES, *self.references])
        self._value_types: dict[str, DefinedType] = {}
        for cls in binding.classes.values():
            for field in filter(None, (*cls.attributes, cls.text)):
                source = self._source(field.value)
                annotation = field.type.removesuffix(" | None")
                if not source.isidentifier() and source not in self._value_types:
                    name = space.claim(_name(field.value, annotation))
                    hint = ""
                    if field.value.literals:
                        qualified = re.sub(rf"({NAME}\]?)$", r"model.\1", annotation)
                        hint = f"ValueType[{qualified}]"
                    self._value_types[source] = DefinedType(name, hint, source)

    @property
    def value_types(self) -> list[DefinedType]:
        return list(self._value_types.values())

    def _source(self, value: Value) -> str:
        def single(option: str) -> str:
            if option in value.user_classes:
                return f"custom(_{self._binding.type_names[option]})"
            if option == "bool" and value.words != Value().words:
                return f"boolean({literals(value.words)})"
            if option == "int" and value.bounds:
                return f"bounded({literals(value.bounds)})"
            constant = value.constant(option)
            formats = value.formats_of(option)
            return (
                f"formatted({constant}, {literals(formats)})" if formats else constant
            )

        item = reduce(lambda a, b: f"either({a}, {b})", map(single, value.options))
        if value.literals:
            item = f"one_of({literals(value.literals)})"
        source = f"list_of({item})" if value.is_list else item
        if value.if_empty:
            return f"if_empty({source}, {literals([value.if_empty])})"
        return source

    def source_name(self, value: Value) -> str:
        """How generated code names a value's type, such as `INT` or `values.DATE_OR_STR`."""
        source = self._source(value)
        return (
            source
            if source.isidentifier()
            else f"values.{self._value_types[source].name}"
        )
