"""A package's public names and types, as data.

A package keeps them in `_api.toml`, so that the next `generate` can say what has changed.
"""

from __future__ import annotations

import json
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from ..binding.plan import AttributeField, Base, BindingPlan, ChildField, Class, Owner
from . import reference
from .code.statements import Code

API_FILE = "_api.toml"

Container: TypeAlias = Literal["single", "list", "ordered", "view", "choice", "method"]


class PublicMember(NamedTuple):
    """A field, a view, a choice, or a member from the code file.

    `key` says what it holds in XML, such as `@id`, and so survives a renaming.
    `link_role` is what `get` and `rename` use it as.
    """

    name: str
    key: str
    annotation: str
    container: Container = "single"
    required: bool = False
    default: str | None = None
    link_role: Literal["", "key", "reference"] = ""


class Definition(NamedTuple):
    """What a name in the package stands for. `members` leaves out those of the `bases`.

    `source` is the element, the parameter entity or the imported class that gives it.
    `terms` are the values of a `Literal`, or the types in a union.
    """

    kind: Literal["element", "base", "literal", "union", "imported", "own", "root"]
    source: str = ""
    bases: Sequence[str] = ()
    terms: Sequence[str] = ()
    members: Sequence[PublicMember] = ()


Definitions: TypeAlias = Mapping[str, Definition]
ROOT = "Document.root"


def definitions_of(binding: BindingPlan, code: Code) -> Definitions:
    """Everything that a package defines, by name. Each comes after its bases."""
    found = {ROOT: Definition("root", terms=[binding.root_type])}
    all_members: dict[str, set[PublicMember]] = {}
    owners: list[Class | Base] = [*binding.bases, *binding.classes.values()]
    for owner in owners:
        bases = [base.name for base in owner.bases]
        inherited = {member for base in bases for member in all_members[base]}
        members = [*_members(owner), *map(_method, reference.methods(code, owner))]
        all_members[owner.name] = {*members}
        if isinstance(owner, Class):
            definition = Definition("element", owner.xml_name)
        else:  # without a source, it is not exported
            definition = Definition("base", owner.entity if owner.attributes else "")
        found[owner.name] = definition._replace(
            bases=bases, members=[m for m in members if m not in inherited]
        )
    for alias in binding.literals:
        found[alias.name] = Definition("literal", alias.entity, terms=alias.terms)
    for alias in binding.unions:
        found[alias.name] = Definition("union", alias.entity, terms=alias.terms)
    for source, name in binding.type_names.items():
        if source != name:
            found[name] = Definition("imported", source)
    for name, _, additions in reference.result_types(code):
        found[name] = Definition("own", members=[*map(_method, additions)])
    return found


def _members(owner: Owner) -> Iterator[PublicMember]:
    key = owner.rules.key if isinstance(owner, Class) else None
    yield from (_attribute(field, key) for field in owner.attributes)
    if text := owner.text:
        container: Container = "list" if text.value.is_list else "single"
        required = not text.value.is_text
        yield PublicMember(text.name, "#text", text.type, container, required)
    yield from map(_child, owner.children)
    for choice in owner.choices:
        selector = f"/({choice.branches[0].names[0]})"
        required = choice.required and choice is owner.checked_choice
        yield PublicMember(choice.name, selector, choice.type, "choice", required)
    for view in owner.views:
        container = "view" if view.holds == "many" else "single"
        yield PublicMember(view.name, f"/{view.child}", view.type, container)


def _attribute(field: AttributeField, key: str | None) -> PublicMember:
    attribute = field.attribute
    is_key = attribute.type == "ID" or attribute.name == key
    return PublicMember(
        field.name,
        f"@{attribute.name}",
        field.type,
        "list" if field.value.is_list else "single",
        required=attribute.required,
        default=attribute.default,
        link_role="key" if is_key else "reference" if attribute.is_reference else "",
    )


def _child(field: ChildField) -> PublicMember:
    return PublicMember(
        field.name,
        f"#{field.name}" if field.ordered else f"/{field.names[0]}",
        field.type,
        "ordered" if field.ordered else "list" if field.holds == "many" else "single",
        required=field.holds == "one" and not field.starts_empty,
    )


def _method(addition: reference.Addition) -> PublicMember:
    name = addition.usage.partition("(")[0]
    signature = filter(None, [addition.usage.removeprefix(name), addition.type])
    return PublicMember(name, f".{name}", " -> ".join(signature), "method")


def as_toml(definitions: Definitions) -> str:
    """A table for each name and a line for each member, so that git can merge changes."""
    lines = []
    for name, definition in definitions.items():
        lines += ["", f"[{_value(name)}]", *_pairs(definition._replace(members=()))]
        if definition.members:
            members = [", ".join(_pairs(member)) for member in definition.members]
            lines += ["members = [", *(f"    {{ {m} }}," for m in members), "]"]
    return "\n".join([*lines, ""])


def _pairs(record: Definition | PublicMember) -> list[str]:
    """`name = value` for each part of a record that is not at its default."""
    return [
        f"{name} = {_value(value)}"
        for name, value in record._asdict().items()
        if value not in (record._field_defaults.get(name), [])
    ]


def _value(value: object) -> str:
    # TOML spells strings, lists and truth values as JSON does, but allows no plain DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def from_toml(text: str) -> Definitions:
    found = {}
    for name, table in tomllib.loads(text).items():
        members = [PublicMember(**member) for member in table.pop("members", ())]
        found[name] = Definition(**table, members=members)
    return found
