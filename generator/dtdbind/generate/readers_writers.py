"""The expressions that the `_readers.py` and `_writers.py` templates fill in.

A reader sets an element's fields from a start tag's attributes. A writer does the reverse.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..binding.names import Namespace, constant_case, snake_case
from ..binding.plan import (
    Base,
    BindingPlan,
    Class,
    ValueField,
    attribute_parts,
    own_attributes,
)
from ..binding.values import runtime_type
from ..runtime.grammar.declarations import Attribute
from .python import adjacent, literal
from .values import ValueSource


class ReaderBranch(NamedTuple):
    """One `if name == ...` of a reader: `source` is the expression assigned to `field`."""

    xml_name: str
    field: str
    source: str
    required: bool
    has_default: bool


class TagPiece(NamedTuple):
    """An expression for a part of a start tag. It is written if `condition` holds or is empty."""

    source: str
    condition: str = ""


def _attribute(field: ValueField) -> Attribute:
    assert field.attribute is not None
    return field.attribute


class ReaderWriterSource:
    def __init__(self, binding: BindingPlan, values: ValueSource) -> None:
        self._value_type = values.source_name
        self._binding = binding
        owners: list[Class | Base] = [*binding.classes.values(), *binding.bases]
        self._suffixes = Namespace("_", ["other"]).claim_all(
            {o.name: snake_case(o.name) for o in owners}
        )
        self.markup_caches: dict[str, str] = {}
        """The constant's name for each `markup(...)` call that `pieces` has used."""
        self._markup_names = Namespace("_")

    def function_suffix(self, owner: Class | Base) -> str:
        """What follows `read_`, `write_` or `reset_` in the names of a class's functions."""
        return self._suffixes[owner.name]

    def _default(self, field: ValueField) -> str:
        if (text := _attribute(field).default) is None:
            return "None"
        if field.value.is_simple:
            return literal(runtime_type(field.value).parse(text))
        return f"{self._value_type(field.value)}.parse({literal(text)})"

    def initial_values(self, owner: Class | Base) -> Iterator[tuple[str, str]]:
        """Each optional attribute's field, and the source of its value when a tag lacks it."""
        for field in own_attributes(owner):
            if not _attribute(field).required:
                yield field.name, self._default(field)

    def branches(self, cls: Class) -> list[ReaderBranch]:
        """A reader's branches. Required attributes come first, as they are met most often.

        Optional attributes that are inherited or #FIXED get none: `read_other` looks them up.
        """
        own = own_attributes(cls)
        branches = []
        for field in sorted(
            cls.attributes, key=lambda field: not _attribute(field).required
        ):
            attribute, value_type = _attribute(field), self._value_type(field.value)
            source = (
                f"{value_type}.read[text]"
                if field.value.is_immutable
                else f"{value_type}.parse(text)"
            )
            if value_type == "TEXT":
                source = "text"
            if self._binding.settings.empty_is_absent and not attribute.required:
                if field.value.is_text:
                    source += f" or {self._default(field)}" * (attribute.default != "")
                elif attribute.value.fits(""):
                    continue
            if attribute.required or (field in own and not field.is_fixed):
                branches.append(
                    ReaderBranch(
                        attribute.name,
                        field.name,
                        source,
                        attribute.required,
                        attribute.default is not None,
                    )
                )
        return branches

    def pieces(self, owner: Class | Base) -> list[TagPiece]:
        """A start tag in declared order. The first piece has no condition."""
        pieces = []
        always = [f"<{owner.xml_name}" if isinstance(owner, Class) else ""]
        for part in attribute_parts(owner):
            if isinstance(part, Base):
                always.append(f"{{write_{self.function_suffix(part)}(element)}}")
            elif condition := self._condition(part):
                pieces += [TagPiece(adjacent(always))] if always else []
                pieces.append(TagPiece(self._optional(part), condition))
                always = []
            else:
                always.append(self._inline(part))
        return [*pieces, TagPiece(adjacent(always))] if always else pieces

    def _condition(self, field: ValueField) -> str:
        """When an attribute is written; empty for always."""
        attribute, default = _attribute(field), self._default(field)
        if attribute.required or attribute.always:
            return ""
        operator = "is not" if default in ("None", "True", "False") else "!="
        return f"element.{field.name} {operator} {default}"

    def _inline(self, field: ValueField) -> str:
        """The f-string text for ` name="value"`."""
        value_type, value = self._value_type(field.value), f"element.{field.name}"
        text = (
            f"{value_type}.write[{value}]"
            if field.value.is_simple
            else f"{value_type}.attribute({value})"
        )
        return f' {_attribute(field).name}="{{{text}}}"'

    def _optional(self, field: ValueField) -> str:
        """An optional attribute's markup. A simple value's is looked up whole, which is faster."""
        if not field.value.is_simple:
            return adjacent([self._inline(field)])
        source = (
            f"{self._value_type(field.value)}.markup({literal(_attribute(field).name)})"
        )
        if source not in self.markup_caches:
            self.markup_caches[source] = self._markup_names.claim(
                f"{constant_case(field.name)}_XML"
            )
        return f"{self.markup_caches[source]}[element.{field.name}]"
