"""The source of value types and references, for the `_values.py` template and those that use it."""

from __future__ import annotations

import re
from inspect import Parameter, signature

from ..binding.names import Namespace, constant_case
from ..binding.plan import BindingPlan
from ..binding.values import Call, Value, call_for
from ..runtime.grammar.references import Form, Reference
from .python import NAME, keywords, literal

BUILT_IN_TYPES = (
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
        self._space = Namespace("_", [*BUILT_IN_TYPES, *_SHARED.values()])
        self._names: dict[Call | Reference, str] = {}
        self._names_by_source: dict[str, str] = {}
        self.definitions: dict[str, str] = {}
        classes = binding.classes.values()
        for cls in classes:
            for field in filter(None, (*cls.attributes, cls.text)):
                self._add_type(field.value, field.type.removesuffix(" | None"))
        for cls in classes:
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
        source = _call(reference, [_form(form) for form in reference.forms])
        wanted = constant_case(_subject(reference) or place)
        self._names[reference] = self._define(source, wanted)


def _subject(reference: Reference) -> str:
    """Words for a simple reference's name, such as "to player"; for any other, ""."""
    if reference.by or reference.separator or len(reference.forms) != 1:
        return ""
    (form,) = reference.forms
    return "" if form.pattern else f"to {' or '.join(form.groups[0])}"


def _form(form: Form) -> str:
    return _call(form, [literal(g[0] if len(g) == 1 else g) for g in form.groups])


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
