"""The fields and views of a class, and what a change to one does to the code that uses it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ...binding.plan import BindingPlan, ChildField, Class, ValueField
from ...runtime.base.errors import quoted
from .changes import Effect, Severity, Subject, listed, on_code

UnionTypes: TypeAlias = Mapping[str, str]
"""The names of the types in a union. A class is keyed by its element, as it may be renamed."""

Container: TypeAlias = Literal["single", "list", "ordered", "view"]


@dataclass(frozen=True)
class PublicMember:
    """A field or a view.

    `key` says what it holds in XML, such as `@id`, and so survives a renaming. `terms`
    are the types in its union. `link_role` is what `get` and `rename` use it as.
    """

    key: str
    subject: Subject
    name: str
    annotation: str
    container: Container
    terms: UnionTypes
    optional: bool = False
    required: bool = False
    default: str | None = None
    link_role: Literal["", "key", "reference"] = ""

    def names_used(self) -> list[str]:
        return re.findall(r"[^\s|\[\]]+", self.annotation)


def class_types(binding: BindingPlan, elements: Iterable[str]) -> dict[str, str]:
    return {f"<{name}>": binding.classes[name].name for name in elements}


def literal_types(values: Iterable[str]) -> dict[str, str]:
    return {f'"{value}"': quoted(value) for value in values}


def members_of(cls: Class, binding: BindingPlan) -> list[PublicMember]:
    subject = Subject("element", cls.xml_name)
    values = [*cls.attributes, *filter(None, [cls.text])]
    return [
        *(_value_member(field, cls) for field in values),
        *(_child_member(field, cls, binding) for field in cls.children),
        *(
            PublicMember(
                f"/{view.child}",
                subject,
                view.name,
                view.type,
                "view" if view.holds == "many" else "single",
                class_types(binding, [view.child]),
                optional=view.holds == "maybe",
            )
            for view in cls.views
        ),
    ]


def _value_member(field: ValueField, cls: Class) -> PublicMember:
    value, attribute = field.value, field.attribute
    literals = value.literals
    if attribute and field.is_fixed:
        literals = (attribute.default or "",)
    terms = literal_types(literals) or {option: option for option in value.options}
    container: Container = "list" if value.is_list else "single"
    if attribute is None:
        subject, required = Subject("element", cls.xml_name), not value.is_text
        return PublicMember(
            "#text",
            subject,
            field.name,
            field.type,
            container,
            terms,
            required=required,
        )
    is_key = attribute.type == "ID" or attribute.name == cls.rules.key
    return PublicMember(
        f"@{attribute.name}",
        Subject("attribute", cls.xml_name, attribute.name),
        field.name,
        field.type,
        container,
        terms,
        optional=not attribute.required and attribute.default is None,
        required=attribute.required,
        default=attribute.default,
        link_role="key" if is_key else "reference" if attribute.is_reference else "",
    )


def _child_member(field: ChildField, cls: Class, binding: BindingPlan) -> PublicMember:
    content = cls.rules.declaration.content
    terms = {"str": "str"} if content.has_text else {}
    if content.form == "any":
        terms["Element"] = "Element"
    return PublicMember(
        f"#{field.name}" if field.ordered else f"/{field.names[0]}",
        Subject("element", cls.xml_name),
        field.name,
        field.type,
        "ordered" if field.ordered else "list" if field.holds == "many" else "single",
        terms | class_types(binding, field.names),
        optional=field.holds == "maybe",
        required=field.holds == "one" and not field.starts_empty,
    )


def paired(
    olds: list[PublicMember], news: list[PublicMember]
) -> Iterator[tuple[PublicMember | None, PublicMember | None]]:
    """Pair each old member with its new version. None stands for one that is missing.

    A list of several element types has no XML name to go by, so it is paired with a new
    list that has some of those types.
    """
    left = {member.key: member for member in news}
    list_holding = {
        term: m.key for m in news if m.container == "ordered" for term in m.terms
    }
    for old in olds:
        keys = [old.key]
        if old.container == "ordered":
            successors = [
                list_holding[term] for term in old.terms if term in list_holding
            ]
            keys = keys + successors if old.key in successors else successors + keys
        yield old, next((left.pop(key) for key in keys if key in left), None)
    for new in left.values():
        yield None, new


def union_effects(name: str, old: UnionTypes, new: UnionTypes) -> Iterator[Effect]:
    if gained := [shown for term, shown in new.items() if term not in old]:
        message = f"gains {listed(gained)}, so an exhaustive match needs a case"
        yield on_code(Severity.BREAKS, name, message + " for each" * (len(gained) > 1))
    if lost := [shown for term, shown in old.items() if term not in new]:
        yield on_code(Severity.BREAKS, name, f"no longer takes {listed(lost)}")


def member_effects(
    owner: str, old: PublicMember | None, new: PublicMember | None
) -> Iterator[Effect]:
    if old and new:
        yield from _changed(f"{owner}.{old.name}", old, new)
    elif old:
        yield on_code(Severity.BREAKS, f"{owner}.{old.name}", "removed")
    elif new:
        verdict = Severity.BREAKS if new.required else Severity.COMPATIBLE
        if_required = "; the constructor requires it" * new.required
        yield on_code(
            verdict, f"{owner}.{new.name}", f"added, as {new.annotation}{if_required}"
        )


def _changed(name: str, old: PublicMember, new: PublicMember) -> Iterator[Effect]:
    if old.name != new.name:
        yield on_code(Severity.BREAKS, name, f"renamed to {new.name}")
    yield from _type_effects(name, old, new)
    if new.required and not old.required:
        yield on_code(Severity.BREAKS, name, "the constructor now requires it")
    elif old.required and not new.required:
        yield on_code(
            Severity.COMPATIBLE, name, "the constructor no longer requires it"
        )
    elif old.default != new.default:
        before, after = (
            "None" if m.default is None else quoted(m.default) for m in (old, new)
        )
        yield on_code(Severity.BREAKS, name, f"defaults to {after}, not {before}")
    if old.link_role and old.link_role != new.link_role:
        lost = (
            "get() and rename() no longer go by it"
            if old.link_role == "key"
            else "rename() no longer updates it"
        )
        message = f"no longer a {old.link_role}: {lost}, which mypy cannot see"
        yield on_code(Severity.BREAKS, name, message)


def _type_effects(name: str, old: PublicMember, new: PublicMember) -> Iterator[Effect]:
    # Only types that overlap can be described as a union that grew or shrank.
    comparable = not old.terms.keys().isdisjoint(new.terms) and (
        ("Element" in old.terms) == ("Element" in new.terms)
    )
    if (old.container, new.container) == ("list", "view"):
        message = "now a view of an ordered list, so a MutableSequence and no list"
        yield on_code(Severity.BREAKS, name, message)
    elif (old.container, new.container) == ("view", "list"):
        yield on_code(Severity.COMPATIBLE, name, "now a list, no longer a view")
    elif old.annotation == "str" and new.annotation.startswith("Literal["):
        # The value is not named, so that hundreds of these can be shown as one line.
        yield on_code(Severity.BREAKS, name, "retyped from str to a fixed Literal")
    elif (old.container, old.optional) != (
        new.container,
        new.optional,
    ) or not comparable:
        message = f"retyped from {old.annotation} to {new.annotation}"
        yield on_code(Severity.BREAKS, name, message)
    if comparable:
        yield from union_effects(name, old.terms, new.terms)
