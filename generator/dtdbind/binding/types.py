"""The names at the top of model.py: classes, and aliases for unions and Literals."""

from __future__ import annotations

from collections.abc import Sequence

from ..dtd.schema import Schema
from ..runtime.base.errors import quoted
from .entity_sets import NamedSet, element_groups
from .names import PACKAGE_NAMES, Namespace, class_name, pascal_case
from .plan import Alias
from .rules import refuse_unknown
from .settings import Settings
from .values import Value

_HELPER_NAMES = (
    *("ClassVar", "Decimal", "Literal", "TypeAlias", "Union"),
    *("Ordered", "Single", "View"),
)
"""What model.py imports. If a class takes one of these names, the import is renamed."""

_MOST_INLINE_TERMS = 3


class Types:
    """Names the `classes`, gives annotations, and collects the aliases that those use."""

    def __init__(self, schema: Schema, settings: Settings) -> None:
        self._settings = settings
        self._claimed: list[str] = []
        self._space = Namespace("", PACKAGE_NAMES)
        # The names that the settings choose are taken first.
        chosen = {n: self._chosen(n) for n in schema.elements if n in settings.names}
        others = {n: class_name(n) for n in schema.elements if n not in chosen}
        self.classes = chosen | self._space.claim_all(others)
        self._enumerations = {
            values: name for name, values in reversed([*schema.enumerations.items()])
        }
        self.groups = element_groups(schema)
        self.literals: dict[object, Alias] = {}
        self.unions: dict[object, Alias] = {}
        decimal = "_Decimal" if "Decimal" in self._space.taken else "Decimal"
        self.names = {"Decimal": decimal}
        self._space.taken.update(_HELPER_NAMES)

    def _chosen(self, key: str) -> str:
        name = self._settings.names[key]
        if name in self._space.taken or name[0].islower():
            message = (
                f"{quoted(name)} is taken or is no class name; choose another for {key}"
            )
            raise self._settings.file.error(message, key)
        return self._space.claim(name)

    def claim(self, wanted: str, suffix: str) -> str:
        """A name for an alias or a base class. If it is taken, it gets the suffix."""
        is_taken = wanted in self._space.taken
        name = self._space.claim(wanted + suffix if is_taken else wanted)
        self._claimed.append(name)
        if self._settings.names.get(name, name) == name or name in self.classes:
            return name
        return self._chosen(name)

    def check_chosen_names(self) -> None:
        """Refuse a key in `[names]` that is no element, member, alias or base class."""
        keys = [k for k in self._settings.names if "@" not in k and "/" not in k]
        known = [*self.classes, *self._claimed]
        refuse_unknown(self._settings, keys, known, "element or type")

    def of_value(self, value: Value, owner: str, attribute: str) -> str:
        """The annotation for an attribute of the class `owner` or, given "", its text."""
        for option in value.user_classes:
            if option not in self.names:
                wanted = class_name(option.rpartition(".")[2])
                self.names[option] = self.claim(wanted, "Value")
        item = " | ".join(self.names.get(option, option) for option in value.options)
        if value.literals:
            entity = self._enumerations.get(value.literals, "")
            key = entity or (owner, attribute)
            if key not in self.literals:
                own = owner + pascal_case(attribute or "text")
                name = self.claim(class_name(entity) if entity else own, "Value")
                self.literals[key] = Alias(name, value.literals, entity)
            item = self.literals[key].name
        return f"list[{item}]" if value.is_list else item

    def of_group(self, group: NamedSet) -> str:
        """The alias for the union of the elements that a parameter entity lists."""
        if group not in self.unions:
            terms = self._terms(self.groups.cover(group.members, within=group))
            name = self.claim(class_name(group.entity), "Group")
            self.unions[group] = Alias(name, terms, group.entity)
        return self.unions[group].name

    def _terms(self, cover: Sequence[NamedSet | str]) -> tuple[str, ...]:
        return tuple(
            self.classes[t] if isinstance(t, str) else self.of_group(t) for t in cover
        )

    def of_children(self, names: Sequence[str], wanted: str) -> str:
        """The union of these elements' classes; a long one gets the name `wanted`."""
        terms = self._terms(self.groups.cover(names))
        if len(terms) <= _MOST_INLINE_TERMS:
            return " | ".join(terms)
        alias = Alias(self.claim(wanted, "Union"), terms)
        self.unions[alias.name] = alias
        return alias.name
