"""The annotations of fields, and the aliases for unions and Literals that they use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..dtd.schema import Schema
from ..runtime.base.errors import quoted
from .entity_sets import NamedSet, element_groups
from .names import Namespace, class_name, pascal_case
from .plan import Alias
from .rules import refuse_unknown
from .settings import Settings
from .values import Value

HELPER_NAMES = (
    "ClassVar",
    "Decimal",
    "Literal",
    "Ordered",
    "Single",
    "TypeAlias",
    "Union",
    "View",
)
"""What model.py imports. If a class takes one of these names, the import is renamed."""

_MOST_INLINE_TERMS = 3


class Types:
    """Gives annotations, and collects the aliases that they use."""

    def __init__(
        self,
        schema: Schema,
        settings: Settings,
        classes: Mapping[str, str],
        space: Namespace,
    ) -> None:
        self._settings = settings
        self._claimed: list[str] = []
        self._classes = classes
        self._space = space
        self._enumerations = {
            values: name for name, values in reversed([*schema.enumerations.items()])
        }
        self.groups = element_groups(schema)
        self.literals: dict[object, Alias] = {}
        self.unions: dict[object, Alias] = {}
        self.names = {
            "Decimal": "_Decimal" if "Decimal" in classes.values() else "Decimal"
        }
        space.taken.update(HELPER_NAMES)

    def claim(self, wanted: str, suffix: str) -> str:
        """A name for an alias or a base class. If it is taken, it gets the suffix."""
        name = self._space.claim(
            wanted + suffix if wanted in self._space.taken else wanted
        )
        self._claimed.append(name)
        chosen = self._settings.names.get(name, name)
        if chosen == name or name in self._classes:
            return name
        if chosen in self._space.taken or chosen[0].islower():
            message = f"{quoted(chosen)} is taken or is no class name; choose another"
            raise self._settings.file.error(message, name)
        return self._space.claim(chosen)

    def check_chosen_names(self) -> None:
        """Refuse a key in `[names]` that is no element, member, alias or base class."""
        keys = [
            key for key in self._settings.names if "@" not in key and "/" not in key
        ]
        known = [*self._classes, *self._claimed]
        refuse_unknown(self._settings, keys, known, "element or type")

    def of_value(self, value: Value, owner: str, attribute: str) -> str:
        """The annotation for an attribute of the class `owner` or, given "", its text."""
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
