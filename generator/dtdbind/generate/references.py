"""The source of references, for the `_values.py` template and those that use it."""

from __future__ import annotations

from inspect import Parameter, signature

from ..binding.names import Namespace, constant_case
from ..binding.plan import BindingPlan
from ..runtime.grammar.references import Form, Reference
from .python import literal

_SHARED = {"built_in": "BUILT_IN", "variables": "VARIABLES"}


class ReferenceSource:
    """Names each distinct reference. `constants` has their source, in order of definition."""

    def __init__(self, binding: BindingPlan) -> None:
        self.constants: dict[str, str] = {}
        self._names: dict[Reference, str] = {}
        space = Namespace("_")
        by_source: dict[str, str] = {}
        for cls in binding.classes.values():
            for attribute, _ in cls.rules.attributes.values():
                reference = attribute.reference
                if reference is None or reference in self._names:
                    continue
                if (source := self._source(reference)) not in by_source:
                    words = _subject(reference) or f"in {cls.xml_name} {attribute.name}"
                    by_source[source] = space.claim(constant_case(words))
                    self.constants[by_source[source]] = source
                self._names[reference] = by_source[source]

    def name(self, reference: Reference) -> str:
        return self._names[reference]

    def _source(self, reference: Reference) -> str:
        if reference.built_in:
            self.constants["BUILT_IN"] = literal(reference.built_in)
        if syntax := reference.variables:
            given = [f"{k}={literal(v)}" for k, v in syntax._asdict().items() if v]
            self.constants["VARIABLES"] = f"VariableSyntax({', '.join(given)})"
        return _call(reference, [_form(form) for form in reference.forms])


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
