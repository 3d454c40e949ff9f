"""The source of the grammar that a package carries, for the `_schema.py` template."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..binding.entity_sets import NamedSet, element_groups
from ..binding.names import Namespace, constant_case
from ..binding.plan import (
    Base,
    BindingPlan,
    ChildField,
    Class,
    ValueField,
    attribute_parts,
)
from ..runtime.grammar.content_model import PCDATA, Model
from ..runtime.grammar.declarations import Attribute
from .python import literal
from .references import ReferenceSource
from .values import BUILT_IN_TYPES, ValueSource

_TAKEN = ("ANY", "BINDING", "EMPTY", "PCDATA", *BUILT_IN_TYPES)


def _keywords(attribute: Attribute, *skipped: str) -> list[str]:
    """`name=value` for each member of an attribute that is not at its default."""
    return [
        f"{name}={literal(value)}"
        for name, value in attribute._asdict().items()
        if name not in skipped and value != attribute._field_defaults[name]
    ]


class DeclarationSource:
    """Writes content models and attributes as calls, such as `sequence("a", "b*")`.

    What a parameter entity lists becomes a constant, so that `_schema.py` has it only once.
    """

    def __init__(self, binding: BindingPlan, values: ValueSource) -> None:
        self._values = values
        self._references = ReferenceSource(binding)
        self._groups = element_groups(binding.schema.groups, binding.classes)
        self._space = Namespace("_", _TAKEN)
        self._sets = {
            base.name: self._space.claim(constant_case(base.name))
            for base in binding.bases
            if base.attributes
        }
        self.groups: dict[NamedSet, tuple[str, str]] = {}
        """The name and members of each group that `arguments` has used, inner ones first."""

    def _name_list(self, names: Sequence[str], within: NamedSet | None = None) -> str:
        """Element names as arguments, with `*GROUP` in place of the members of an entity."""
        if len(set(names)) < len(names):
            return ", ".join(map(literal, names))
        terms = []
        for term in self._groups.cover(names, within=within):
            if isinstance(term, NamedSet) and term not in self.groups:
                members = self._name_list(term.members, term)
                self.groups[term] = (
                    self._space.claim(constant_case(term.entity)),
                    members,
                )
            terms.append(
                literal(term) if isinstance(term, str) else f"*{self.groups[term][0]}"
            )
        return ", ".join(terms)

    def _particle(self, model: Model) -> str:
        if model.name:
            return literal(model.name + model.occurs)
        parts = ", ".join(map(self._particle, model.parts))
        if model.kind != "sequence" and all(
            p.name and not p.occurs for p in model.parts
        ):
            parts = self._name_list([part.name for part in model.parts])
        occurs = (
            f", occurs={literal(model.occurs)}"
            if model.occurs and model.kind != "mixed"
            else ""
        )
        return f"{model.kind}({parts}{occurs})"

    def _content(self, model: Model) -> str:
        if model.name:
            return f"particle({self._particle(model)})"
        return (
            self._particle(model)
            if model.parts
            else "PCDATA" if model == PCDATA else model.kind.upper()
        )

    def _child(self, child: ChildField, is_only_field: bool) -> str:
        names = (
            ""
            if child.ordered and is_only_field
            else f", {self._name_list(child.names)}"
        )
        return f"{child.holds}({literal(child.name)}{names})"

    def _attribute(self, field: ValueField) -> str:
        attribute = field.attribute
        assert attribute is not None
        arguments = [literal(attribute.name), literal(field.name)]
        if (value_type := self._values.source_name(field.value)) != "TEXT":
            arguments.append(value_type)
        is_enumerated = attribute.type == "ENUMERATION" and bool(field.value.literals)
        function, implied = "Attribute", []
        if field.is_fixed:
            function, implied = "fixed", ["fixed"]
        elif is_enumerated:
            function, implied = "enumerated", ["type", "values"]
        arguments += _keywords(
            attribute, "name", "field", "value", "reference", *implied
        )
        if attribute.reference:
            name = self._references.name(attribute.reference)
            arguments.append(f"reference=values.{name}")
        return f"{function}({', '.join(arguments)})"

    def set_name(self, base: Base) -> str:
        """The name of the constant that lists a base class's attributes."""
        return self._sets[base.name]

    def attributes(self, owner: Class | Base) -> str:
        items = [
            (
                f"*{self.set_name(part)}"
                if isinstance(part, Base)
                else self._attribute(part)
            )
            for part in attribute_parts(owner)
        ]
        return f"[{', '.join(items)}]"

    def arguments(self, cls: Class) -> Iterator[str]:
        """The arguments of `BINDING.declare` for a class."""
        rules = cls.rules
        yield f"model.{cls.name}"
        if rules.declaration.content.kind != "empty":
            yield f"content={self._content(rules.declaration.content)}"
        children = [
            self._child(child, len(cls.children) == 1) for child in cls.children
        ]
        if cls.text:
            children = [f"text({literal(cls.text.name)})"]
        if children:
            yield f"children=[{', '.join(children)}]"
        if cls.attributes:
            yield f"attributes={self.attributes(cls)}"
        if cls.text and not cls.text.value.is_text:
            yield f"text={self._values.source_name(cls.text.value)}"
        if rules.text.example:
            yield f"example={literal(rules.text.example)}"
        if rules.is_plain:
            yield "is_plain=True"
        if rules.key:
            yield f"key={literal(rules.key)}"
        if rules.key_repeats:
            yield "key_repeats=True"
