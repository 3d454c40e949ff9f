"""The source of the grammar that a package carries, for the `_schema.py` template."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..binding.entity_sets import NamedSet, element_groups
from ..binding.names import Namespace, constant_case
from ..binding.plan import AttributeField, Base, BindingPlan, ChildField, Class, Owner
from ..runtime.grammar.content_model import PCDATA, Model
from .python import keywords, list_line, literal
from .values import BUILT_IN_TYPES, ValueSource

_TAKEN = ("ANY", "BINDING", "EMPTY", "PCDATA", *BUILT_IN_TYPES)


class DeclarationSource:
    """Writes content models and attributes as calls, such as `sequence("a", "b*")`.

    What a parameter entity lists becomes a constant, so that `_schema.py` has it only once.
    """

    def __init__(self, binding: BindingPlan, values: ValueSource) -> None:
        self._values = values
        self._groups = element_groups(binding.schema)
        self._space = Namespace("_", _TAKEN)
        self.sets = {
            base: self._space.claim(constant_case(base.name))
            for base in binding.bases
            if base.attributes
        }
        """The name of the constant that lists each base class's attributes."""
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
                name = self._space.claim(constant_case(term.entity))
                self.groups[term] = name, members
            terms.append(
                literal(term) if isinstance(term, str) else f"*{self.groups[term][0]}"
            )
        return ", ".join(terms)

    def _particle(self, model: Model) -> str:
        if model.name:
            return literal(model.name + model.occurs)
        names = [part.name for part in model.parts if part.name and not part.occurs]
        if model.kind != "sequence" and len(names) == len(model.parts):
            parts = self._name_list(names)
        else:
            parts = ", ".join(map(self._particle, model.parts))
        if model.occurs and model.kind != "mixed":
            parts += f", occurs={literal(model.occurs)}"
        return f"{model.kind}({parts})"

    def _content(self, model: Model) -> str:
        if model.name:
            return f"particle({self._particle(model)})"
        if model.parts:
            return self._particle(model)
        return "PCDATA" if model == PCDATA else model.kind.upper()

    def _child(self, child: ChildField, is_only_field: bool) -> str:
        if child.ordered and is_only_field:
            return f"{child.holds}({literal(child.name)})"
        return f"{child.holds}({literal(child.name)}, {self._name_list(child.names)})"

    def _attribute(self, field: AttributeField | Base) -> str:
        if isinstance(field, Base):
            return f"*{self.sets[field]}"
        attribute = field.attribute
        arguments = [literal(attribute.name), literal(field.name)]
        if (value_type := self._values.name(field.value)) != "TEXT":
            arguments.append(value_type)
        is_enumerated = attribute.type == "ENUMERATION" and bool(field.value.literals)
        function, implied = "Attribute", []
        if field.is_fixed:
            function, implied = "fixed", ["fixed"]
        elif is_enumerated:
            function, implied = "enumerated", ["type", "values"]
        given = "name", "field", "value", "reference", *implied
        arguments += keywords(attribute, *given)
        if attribute.reference:
            arguments.append(f"reference={self._values.name(attribute.reference)}")
        return f"{function}({', '.join(arguments)})"

    def attributes(self, before: str, owner: Owner, indent: int = 0) -> str:
        return list_line(before, [*map(self._attribute, owner.attribute_parts)], indent)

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
            yield list_line("children=", children, 4)
        if cls.attributes:
            yield self.attributes("attributes=", cls, 4)
        if cls.text and not cls.text.value.is_text:
            yield f"text={self._values.name(cls.text.value)}"
        if rules.text.example:
            yield f"example={literal(rules.text.example)}"
        if rules.is_plain:
            yield "is_plain=True"
        if rules.key:
            yield f"key={literal(rules.key)}"
        if rules.key_repeats:
            yield "key_repeats=True"
