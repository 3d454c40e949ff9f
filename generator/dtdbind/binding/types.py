"""Naming the types that fields are annotated with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..dtd.schema import Schema
from .names import Namespace, class_name, pascal_case
from .plan import Alias
from .sharing import Shared, declared_groups
from .values import Value

HELPER_NAMES = (
    "ClassVar",
    "Decimal",
    "Literal",
    "Ordered",
    "TypeAlias",
    "Union",
    "View",
)
"""What the model imports. A class may take one of these names; the import then gives way."""

_MOST_INLINE_TERMS = 3


class Types:
    """Gives annotations, and collects the aliases that they use."""

    def __init__(
        self, schema: Schema, classes: Mapping[str, str], space: Namespace
    ) -> None:
        self._classes = classes
        self._space = space
        self._enumerations = {
            values: name for name, values in reversed([*schema.enumerations.items()])
        }
        self.groups = declared_groups(schema.groups, classes)
        self.literals: dict[object, Alias] = {}
        self.unions: dict[object, Alias] = {}
        self.names = {
            "Decimal": "_Decimal" if "Decimal" in classes.values() else "Decimal"
        }
        space.taken.update(HELPER_NAMES)

    def claim(self, wanted: str, suffix: str) -> str:
        """A name for something that is no element's class, and so gives way to all of those."""
        return self._space.claim(
            wanted + suffix if wanted in self._space.taken else wanted
        )

    def of_value(self, value: Value, owner: str, attribute: str) -> str:
        for option in value.user_classes:
            if option not in self.names:
                self.names[option] = self.claim(
                    class_name(option.rpartition(".")[2]), "Value"
                )
        item = " | ".join(self.names.get(option, option) for option in value.options)
        if value.literals:
            entity = self._enumerations.get(value.literals, "")
            key = entity or (owner, attribute)
            if key not in self.literals:
                wanted = (
                    class_name(entity)
                    if entity
                    else owner + pascal_case(attribute or "text")
                )
                self.literals[key] = Alias(
                    self.claim(wanted, "Value"), value.literals, entity
                )
            item = self.literals[key].name
        return f"list[{item}]" if value.is_list else item

    def of_group(self, shared: Shared) -> str:
        if shared not in self.unions:
            terms = self._terms(self.groups.inside(shared))
            name = self.claim(class_name(shared.entity), "Group")
            self.unions[shared] = Alias(name, terms, shared.entity)
        return self.unions[shared].name

    def _terms(self, cover: Sequence[Shared | str]) -> tuple[str, ...]:
        return tuple(
            self._classes[t] if isinstance(t, str) else self.of_group(t) for t in cover
        )

    def of_children(self, names: Sequence[str], wanted: str) -> str:
        """The union of these elements' classes; a long one gets the name `wanted`."""
        terms = self._terms(self.groups.cover(names))
        if len(terms) <= _MOST_INLINE_TERMS:
            return " | ".join(terms)
        alias = Alias(self.claim(wanted, "Union"), terms)
        self.unions[alias.name] = alias
        return alias.name
