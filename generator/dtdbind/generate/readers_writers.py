"""The expressions that the `_readers.py` and `_writers.py` templates fill in.

A reader sets an element's fields from a start tag's attributes. A writer does the reverse.
"""

from __future__ import annotations

from ..binding.names import Namespace, snake_case
from ..binding.plan import AttributeField, Base, BindingPlan, Class, Owner
from ..binding.values import runtime_type
from .declarations import ValueSource
from .python import LINE_LENGTH, adjacent, literal

_LONGEST_F_STRING = LINE_LENGTH - 12  # it is indented in a function, `if` and brackets


class ReaderWriterSource:
    def __init__(self, binding: BindingPlan, values: ValueSource) -> None:
        self._value_type = values.name
        self._empty_is_absent = binding.settings.empty_is_absent
        wanted = {owner: snake_case(owner.name) for owner in binding.owners}
        self.suffixes = Namespace("_", ["other"]).claim_all(wanted)
        """What follows `read_`, `write_` or `reset_` in the names of a class's functions."""

    def default(self, field: AttributeField) -> str:
        """An optional attribute's value when a tag lacks it."""
        if (text := field.attribute.default) is None:
            return "None"
        if field.value.is_simple:
            return literal(runtime_type(field.value).parse(text))
        return f"{self._value_type(field.value)}.parse({literal(text)})"

    def branches(self, cls: Class) -> list[AttributeField]:
        """The fields that a reader sets itself. Required ones are met most, so come first.

        `read_other` looks up the optional ones that are inherited or #FIXED, and those
        whose type would take an empty value that should count as absent.
        """
        required = [field for field in cls.attributes if field.attribute.required]
        return required + [
            field
            for field in cls.own_attributes
            if not (field.attribute.required or field.is_fixed or self._misreads(field))
        ]

    def _misreads(self, field: AttributeField) -> bool:
        takes_empty = not field.value.is_text and field.attribute.value.fits("")
        return self._empty_is_absent and takes_empty

    def parsed(self, field: AttributeField) -> str:
        """The field's value, from the variable `text`."""
        attribute, value_type = field.attribute, self._value_type(field.value)
        if not field.value.is_immutable:
            return f"{value_type}.parse(text)"
        source = "text" if value_type == "TEXT" else f"{value_type}.read[text]"
        is_optional_text = field.value.is_text and not attribute.required
        if self._empty_is_absent and is_optional_text and attribute.default != "":
            return f"{source} or {self.default(field)}"
        return source

    def write_statements(self, owner: Owner) -> list[str]:
        """The lines that put a start tag together, in declared order."""
        lines = []
        always = [f"<{owner.xml_name}" if isinstance(owner, Class) else ""]
        for part in owner.attribute_parts:
            if isinstance(part, Base):
                always.append(f"{{write_{self.suffixes[part]}(element)}}")
            elif part.attribute.required or part.attribute.always:
                always.append(self._markup(part))
            else:
                lines += [f"tag += {adjacent(always)}"] if always else []
                lines.append(f"if {self._differs_from_default(part)}:")
                lines.append(f"    tag += {self._optional(part)}")
                always = []
        if not lines:
            return [f"return {adjacent(always)}"]
        lines += [f"tag += {adjacent(always)}"] if always else []
        return [lines[0].replace("+=", "=", 1), *lines[1:], "return tag"]

    def _differs_from_default(self, field: AttributeField) -> str:
        default = self.default(field)
        operator = "is not" if default in ("None", "True", "False") else "!="
        return f"element.{field.name} {operator} {default}"

    def _optional(self, field: AttributeField) -> str:
        """An attribute's markup. Black cannot wrap an f-string, so a long one is a sum."""
        if len(source := adjacent([self._markup(field)])) <= _LONGEST_F_STRING:
            return source
        start = literal(f' {field.attribute.name}="')
        return f"{start} + {self._text(field)} + '\"'"

    def _markup(self, field: AttributeField) -> str:
        """The f-string text for ` name="value"`."""
        return f' {field.attribute.name}="{{{self._text(field)}}}"'

    def _text(self, field: AttributeField) -> str:
        """The expression for an attribute's escaped text."""
        value_type, value = self._value_type(field.value), f"element.{field.name}"
        call = f"write[{value}]" if field.value.is_simple else f"attribute({value})"
        return f"{value_type}.{call}"
