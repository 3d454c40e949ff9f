"""The source of each class's reader and writer."""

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


class Branch(NamedTuple):
    """What a reader does with one attribute."""

    xml_name: str
    field: str
    source: str
    required: bool
    has_default: bool


class Piece(NamedTuple):
    """Part of a start tag, written if `condition` holds or is empty."""

    source: str
    condition: str = ""


def _attribute(field: ValueField) -> Attribute:
    assert field.attribute is not None
    return field.attribute


class ReaderWriterSource:
    def __init__(self, binding: BindingPlan, values: ValueSource) -> None:
        self.codec = values.codec
        self._binding = binding
        owners: list[Class | Base] = [*binding.classes.values(), *binding.bases]
        self._stems = Namespace("_", ["other"]).claim_all(
            {o.name: snake_case(o.name) for o in owners}
        )
        self.markups: dict[str, str] = {}
        """The name for each cache of an attribute's markup that `pieces` has used."""
        self._markup_names = Namespace("_")

    def stem(self, owner: Class | Base) -> str:
        """The end of the names of the functions for a class."""
        return self._stems[owner.name]

    def _default(self, field: ValueField) -> str:
        if (text := _attribute(field).default) is None:
            return "None"
        if field.value.is_simple:
            return literal(runtime_type(field.value).parse(text))
        return f"{self.codec(field.value)}.parse({literal(text)})"

    def initial_values(self, owner: Class | Base) -> Iterator[tuple[str, str]]:
        """What each of its own attributes holds until the document says otherwise."""
        for field in own_attributes(owner):
            if not _attribute(field).required:
                yield field.name, self._default(field)

    def branches(self, cls: Class) -> list[Branch]:
        """Required attributes come first, as they are met most; shared ones go by a table."""
        own = own_attributes(cls)
        branches = []
        for field in sorted(
            cls.attributes, key=lambda field: not _attribute(field).required
        ):
            attribute, codec = _attribute(field), self.codec(field.value)
            source = (
                f"{codec}.read[text]"
                if field.value.is_immutable
                else f"{codec}.parse(text)"
            )
            if codec == "TEXT":
                source = "text"
            if self._binding.settings.empty_is_absent and not attribute.required:
                if field.value.is_text:
                    source += f" or {self._default(field)}" * (attribute.default != "")
                elif attribute.value.fits(""):
                    continue
            if attribute.required or (field in own and not field.is_fixed):
                branches.append(
                    Branch(
                        attribute.name,
                        field.name,
                        source,
                        attribute.required,
                        attribute.default is not None,
                    )
                )
        return branches

    def pieces(self, owner: Class | Base) -> list[Piece]:
        """A start tag in declared order. The first piece has no condition."""
        pieces = []
        always = [f"<{owner.xml_name}" if isinstance(owner, Class) else ""]
        for part in attribute_parts(owner):
            if isinstance(part, Base):
                always.append(f"{{write_{self.stem(part)}(element)}}")
            elif condition := self._condition(part):
                pieces += [Piece(adjacent(always))] if always else []
                pieces.append(Piece(self._optional(part), condition))
                always = []
            else:
                always.append(self._inline(part))
        return [*pieces, Piece(adjacent(always))] if always else pieces

    def _condition(self, field: ValueField) -> str:
        """When an attribute is written; empty for always."""
        attribute, default = _attribute(field), self._default(field)
        if attribute.required or attribute.always:
            return ""
        operator = "is not" if default in ("None", "True", "False") else "!="
        return f"element.{field.name} {operator} {default}"

    def _inline(self, field: ValueField) -> str:
        codec, held = self.codec(field.value), f"element.{field.name}"
        text = (
            f"{codec}.write[{held}]"
            if field.value.is_simple
            else f"{codec}.attribute({held})"
        )
        return f' {_attribute(field).name}="{{{text}}}"'

    def _optional(self, field: ValueField) -> str:
        if not field.value.is_simple:
            return adjacent([self._inline(field)])
        source = f"{self.codec(field.value)}.markup({literal(_attribute(field).name)})"
        if source not in self.markups:
            self.markups[source] = self._markup_names.claim(
                f"{constant_case(field.name)}_XML"
            )
        return f"{self.markups[source]}[element.{field.name}]"
