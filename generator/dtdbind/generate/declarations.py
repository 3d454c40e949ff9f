"""The source of the grammar that a package carries, in `_values.py` and `_schema.py`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from inspect import Parameter, signature

from ..binding.entity_sets import NamedSet, element_groups
from ..binding.names import Namespace, constant_case
from ..binding.plan import AttributeField, Base, BindingPlan, ChildField, Class, Owner
from ..binding.values import Call, Value, call_for
from ..runtime.grammar.content_model import PCDATA, Model
from ..runtime.grammar.references import Form, Reference
from .python import NAME, keywords, list_line, literal

_BUILT_IN_TYPES = (
    *("BOOL", "DECIMAL", "FLOAT", "INT", "TEXT", "TOKEN"),
    *("DATE", "DATETIME", "TIME", "WRAPPING_TIME"),
)
"""The runtime's constants for value types."""

_SHARED = {"built_in": "BUILT_IN", "variables": "VARIABLES"}


def _name(value: Value, annotation: str) -> str:
    before = {"bounded": value.bounds, "formatted": value.formats}
    words = [word for word in before if before[word]]
    words += [annotation.replace("|", "or"), "or empty" if value.if_empty else ""]
    return constant_case(" ".join(words))


class ValueSource:
    """Names each value type and reference. `definitions` has the lines of `_values.py`."""

    def __init__(self, binding: BindingPlan) -> None:
        self._binding = binding
        self._space = Namespace("_", [*_BUILT_IN_TYPES, *_SHARED.values()])
        self._names: dict[Call | Reference, str] = {}
        self._names_by_source: dict[str, str] = {}
        self.definitions: dict[str, str] = {}
        for cls in binding.classes.values():
            for field in filter(None, (*cls.attributes, cls.text)):
                self._add_type(field.value, field.type.removesuffix(" | None"))
        for cls in binding.classes.values():
            for attribute in (field.attribute for field in cls.attributes):
                if attribute.reference and attribute.reference not in self._names:
                    place = f"in {cls.xml_name} {attribute.name}"
                    self._add_reference(attribute.reference, place)

    def name(self, thing: Value | Reference) -> str:
        """How generated code names it, such as `INT` or `values.DATE_OR_STR`."""
        return self._names[call_for(thing) if isinstance(thing, Value) else thing]

    def _define(self, source: str, wanted: str, hint: str = "") -> str:
        if source not in self._names_by_source:
            name = self._names_by_source[source] = self._space.claim(wanted)
            self.definitions[name] = f"{name}{hint} = {source}"
        return f"values.{self._names_by_source[source]}"

    def _add_type(self, value: Value, annotation: str) -> None:
        call = call_for(value)
        if not call.arguments:
            self._names[call] = call.name
        elif call not in self._names:
            qualified = re.sub(rf"({NAME}\]?)$", r"model.\1", annotation)
            hint = f": ValueType[{qualified}]" if value.literals else ""
            wanted = _name(value, annotation)
            self._names[call] = self._define(self._source(call), wanted, hint)

    def _source(self, part: object) -> str:
        if not isinstance(part, Call):
            return literal(part)
        if part.name == "custom":
            return f"custom(_{self._binding.type_names[part.arguments[0]]})"
        arguments = ", ".join(map(self._source, part.arguments))
        return f"{part.name}({arguments})" if arguments else part.name

    def _add_reference(self, reference: Reference, place: str) -> None:
        if reference.built_in:
            self.definitions["BUILT_IN"] = f"BUILT_IN = {literal(reference.built_in)}"
        if syntax := reference.variables:
            source = f"VariableSyntax({', '.join(keywords(syntax))})"
            self.definitions["VARIABLES"] = f"VARIABLES = {source}"
        forms = [
            _call(form, [literal(g[0] if len(g) == 1 else g) for g in form.groups])
            for form in reference.forms
        ]
        source = _call(reference, forms)
        wanted = constant_case(_subject(reference) or place)
        self._names[reference] = self._define(source, wanted)


def _subject(reference: Reference) -> str:
    """Words for a simple reference's name, such as "to player"; for any other, ""."""
    if reference.by or reference.separator or len(reference.forms) != 1:
        return ""
    (form,) = reference.forms
    return "" if form.pattern else f"to {' or '.join(form.groups[0])}"


def _lines(value: object) -> str:
    """A literal. A string of several lines becomes one adjacent string for each."""
    lines = value.splitlines(keepends=True) if isinstance(value, str) else [value]
    return " ".join(map(literal, lines))


def _call(record: Form | Reference, arguments: list[str]) -> str:
    """The call that makes this object, with each keyword that is not at its default."""
    for name, parameter in signature(type(record)).parameters.items():
        value = getattr(record, name)
        is_given = (value or parameter.default) and value != parameter.default
        if parameter.kind is Parameter.KEYWORD_ONLY and is_given:
            arguments.append(f"{name}={_SHARED.get(name) or _lines(value)}")
    return f"{type(record).__name__}({', '.join(arguments)})"


class DeclarationSource:
    """Writes content models and attributes as calls, such as `sequence("a", "b*")`.

    What a parameter entity lists becomes a constant, so that `_schema.py` has it only once.
    """

    def __init__(self, binding: BindingPlan, values: ValueSource) -> None:
        self._values = values
        self._groups = element_groups(binding.schema)
        taken = "ANY", "BINDING", "EMPTY", "PCDATA", *_BUILT_IN_TYPES
        self._space = Namespace("_", taken)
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

    def _child(self, cls: Class, child: ChildField) -> str:
        if child.ordered and len(cls.children) == 1:
            return f"{child.holds}({literal(child.name)})"
        return f"{child.holds}({literal(child.name)}, {self._name_list(child.names)})"

    def _attribute(self, field: AttributeField | Base) -> str:
        if isinstance(field, Base):
            return f"*{self.sets[field]}"
        attribute = field.attribute
        arguments = [literal(attribute.name), literal(field.name)]
        if (value_type := self._values.name(field.value)) != "TEXT":
            arguments.append(value_type)
        function, implied = "Attribute", []
        if field.is_fixed:
            function, implied = "fixed", ["fixed"]
        elif attribute.type == "ENUMERATION" and field.value.literals:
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
        children = [self._child(cls, child) for child in cls.children]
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
