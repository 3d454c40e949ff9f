"""The plan of a package: every class, field, name and type that it will have."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from ..dtd.schema import Schema
from ..runtime.grammar.declarations import Attribute
from ..runtime.model.element_info import Holds
from .rules import Rules, can_be_plain
from .settings import Settings
from .values import Value


class TextField(NamedTuple):
    name: str
    type: str
    value: Value
    doc: str = ""


class AttributeField(NamedTuple):
    name: str
    type: str
    value: Value
    attribute: Attribute
    doc: str = ""

    @property
    def is_fixed(self) -> bool:
        """Whether its type is a `Literal` of a #FIXED value, written in place."""
        return self.type.startswith("Literal[")


class ChildField(NamedTuple):
    """The field for the children called `names`. An `ordered` one is a list of several classes.

    A `plain` one gives the values of its children, which are of this type.
    """

    name: str
    type: str
    names: tuple[str, ...]
    holds: Holds
    ordered: bool = False
    doc: str = ""
    starts_empty: bool = False
    plain: Value | None = None


class ChoiceField(NamedTuple):
    """The member that gives whichever of these fields has a child."""

    name: str
    type: str
    branches: tuple[ChildField, ...]
    required: bool


class ViewField(NamedTuple):
    """The children called `child`, of class `cls`, among those in an ordered field.

    Unless it `holds` many, it is a single value and not a sequence.
    """

    name: str
    child: str
    cls: str
    holds: Holds
    stored_in: str
    doc: str = ""

    @property
    def type(self) -> str:
        if self.holds == "many":
            return f"MutableSequence[{self.cls}]"
        return self.cls if self.holds == "one" else f"{self.cls} | None"


Field: TypeAlias = AttributeField | TextField | ChildField
"""A member that stores its value, as a view or a choice does not."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Owner:
    """A class in model.py. Its members include those of its `bases`.

    `attribute_parts` has the attributes in declared order, with each base in place of its own.
    """

    name: str
    attribute_parts: tuple[AttributeField | Base, ...] = ()
    view_bases: tuple[Base, ...] = ()
    text: TextField | None = None
    children: tuple[ChildField, ...] = ()
    views: tuple[ViewField, ...] = ()
    choices: tuple[ChoiceField, ...] = ()

    @cached_property
    def bases(self) -> list[Base]:
        parts = *self.attribute_parts, *self.view_bases
        return [part for part in parts if isinstance(part, Base)]

    @cached_property
    def attributes(self) -> list[AttributeField]:
        parts = (
            p.attributes if isinstance(p, Base) else [p] for p in self.attribute_parts
        )
        return [field for fields in parts for field in fields]

    @property
    def own_attributes(self) -> list[AttributeField]:
        """The attribute fields that the class declares itself, and does not inherit."""
        return [part for part in self.attribute_parts if not isinstance(part, Base)]

    @property
    def own_views(self) -> list[ViewField]:
        inherited = {view.name for base in self.bases for view in base.views}
        return [view for view in self.views if view.name not in inherited]

    @cached_property
    def member_names(self) -> set[str]:
        members = *self.attributes, self.text, *self.children, *self.views
        return {each.name for each in (*members, *self.choices) if each}

    @cached_property
    def lineage(self) -> set[str]:
        """Its own name, and those of its bases at any depth."""
        return {self.name}.union(*(base.lineage for base in self.bases))

    @property
    def checked_choice(self) -> ChoiceField | None:
        """The choice that type checkers see in the constructor, as an overload for each branch."""
        is_short = len(self.choices) == 1 and len(self.choices[0].branches) <= 6
        return self.choices[0] if is_short else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Base(Owner):
    """Attributes or views that several classes have in common.

    `entity` is the parameter entity that gives them. It is empty for attributes that
    the DTD simply repeats, and such a base is not exported.
    """

    entity: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Class(Owner):
    """An element's class.

    `former_keys` has the fields that stored dictionaries may know by another name.
    """

    rules: Rules
    doc: str
    former_keys: Mapping[str, str]

    @property
    def xml_name(self) -> str:
        return self.rules.declaration.name


class Alias(NamedTuple):
    """A named union of classes and other aliases, or a named `Literal` of values.

    `entity` is the parameter entity that it stands for, if any.
    """

    name: str
    terms: tuple[str, ...]
    entity: str = ""


@dataclass(frozen=True)
class BindingPlan:
    """All that the templates need to know.

    `classes` is keyed by element name. `type_names` gives the name that model.py imports
    a value type under, such as a user's class.
    """

    schema: Schema
    settings: Settings
    classes: Mapping[str, Class]
    roots: tuple[str, ...]
    root_type: str
    bases: tuple[Base, ...]
    literals: tuple[Alias, ...]
    unions: tuple[Alias, ...]
    type_names: Mapping[str, str]

    @property
    def owners(self) -> list[Owner]:
        return [*self.classes.values(), *self.bases]


def field_for_plain_text(plan: BindingPlan) -> str:
    """A field that the setting `plain-text` would change, unless the settings mention it."""
    fields = (
        f"{cls.name}.{field.name}"
        for cls in plan.classes.values()
        for field in cls.children
        if not field.ordered and can_be_plain(plan.schema.elements[field.names[0]])
    )
    return next(fields, "") if plan.settings.plain_text is None else ""


def public_names(plan: BindingPlan) -> list[str]:
    """The classes, attribute sets and aliases that the package exports."""
    sets = [base for base in plan.bases if base.attributes and base.entity]
    named: list[Owner | Alias] = [*plan.classes.values(), *sets]
    return [each.name for each in (*named, *plan.literals, *plan.unions)]
