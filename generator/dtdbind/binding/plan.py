"""The plan of a package: every class, field, name and type that it will have."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..dtd.schema import Schema
from ..runtime.grammar.declarations import Attribute
from ..runtime.model.element_info import Holds
from .rules import Rules, can_be_plain
from .settings import Settings
from .values import Value


@dataclass(frozen=True)
class ValueField:
    """The field for an attribute, or, with no `attribute`, for the text."""

    name: str
    type: str
    value: Value
    attribute: Attribute | None = None
    doc: str = ""

    @property
    def is_fixed(self) -> bool:
        """Whether its type is a `Literal` of a #FIXED value, written in place."""
        return self.type.startswith("Literal[")


@dataclass(frozen=True)
class ChildField:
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


@dataclass(frozen=True)
class ChoiceField:
    """The member that gives whichever of these fields has a child."""

    name: str
    type: str
    branches: tuple[ChildField, ...]
    required: bool


@dataclass(frozen=True)
class ViewField:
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


@dataclass(frozen=True, eq=False)
class Base:
    """What several classes have in common. The members include those of its `bases`.

    `entity` is the parameter entity that gives them. It is empty for attributes that
    the DTD simply repeats, and such a base is not exported.
    """

    name: str
    entity: str
    bases: tuple[Base, ...]
    attributes: tuple[ValueField, ...] = ()
    views: tuple[ViewField, ...] = ()


@dataclass(frozen=True)
class Class:
    """An element's class. The members include those of its `bases`.

    `former_keys` has the fields that stored dictionaries may know by another name.
    """

    name: str
    rules: Rules
    doc: str
    bases: tuple[Base, ...]
    attributes: tuple[ValueField, ...]
    text: ValueField | None
    children: tuple[ChildField, ...]
    views: tuple[ViewField, ...]
    choices: tuple[ChoiceField, ...]
    former_keys: Mapping[str, str]

    @property
    def xml_name(self) -> str:
        return self.rules.declaration.name

    @property
    def checked_choice(self) -> ChoiceField | None:
        """The choice that type checkers see in the constructor, as an overload for each branch."""
        is_short = len(self.choices) == 1 and len(self.choices[0].branches) <= 6
        return self.choices[0] if is_short else None


def own_attributes(owner: Class | Base) -> list[ValueField]:
    """The attribute fields that a class declares itself, and does not inherit."""
    inherited = {field.name for base in owner.bases for field in base.attributes}
    return [field for field in owner.attributes if field.name not in inherited]


def own_views(owner: Class | Base) -> list[ViewField]:
    inherited = {view.name for base in owner.bases for view in base.views}
    return [view for view in owner.views if view.name not in inherited]


def ancestors(owner: Class | Base) -> set[str]:
    return {name for base in owner.bases for name in (base.name, *ancestors(base))}


def attribute_parts(owner: Class | Base) -> list[ValueField | Base]:
    """The attributes in declared order, with each base in place of those inherited from it."""
    parts: dict[str, ValueField | Base] = {
        field.name: field for field in own_attributes(owner)
    }
    parts |= {base.attributes[0].name: base for base in owner.bases if base.attributes}
    return [parts[field.name] for field in owner.attributes if field.name in parts]


@dataclass(frozen=True)
class Alias:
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
    named: list[Class | Base | Alias] = [*plan.classes.values(), *sets]
    return [each.name for each in (*named, *plan.literals, *plan.unions)]
