"""From a schema and its settings to a `BindingPlan`. Every decision is made in this package."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..dtd.schema import Schema
from ..errors import DtdbindError
from ..runtime.base.errors import did_you_mean
from .child_fields import FieldContent
from .entity_sets import BaseOrName, EntitySets, Inheritance, NamedSet, repeated_runs
from .members import Members, split_comment
from .names import class_name, pascal_case
from .plan import (
    AttributeField,
    Base,
    BindingPlan,
    ChildField,
    ChoiceField,
    Class,
    TextField,
    ViewField,
)
from .rules import Rules, apply_settings
from .settings import Settings
from .types import Types

_Part = BaseOrName | Base


def bind(schema: Schema, settings: Settings, roots: Sequence[str] = ()) -> BindingPlan:
    if not schema.elements:
        message = "the DTD declares no element; check that it is the right file"
        raise DtdbindError(message, schema.file_name)
    for root in roots:
        if root not in schema.elements:
            message = f"the root <{root}> is not declared{did_you_mean(root, schema.elements)}"
            raise DtdbindError(message, schema.file_name)
    distinct = tuple(dict.fromkeys(roots or schema.default_roots()))
    return _Binder(schema, settings).binding(distinct)


class _Binder:
    """Builds the classes one by one, and each base class when it is first needed."""

    def __init__(self, schema: Schema, settings: Settings) -> None:
        self.schema = schema
        self.settings = settings
        self.rules = apply_settings(schema, settings)
        self.types = Types(schema, settings)
        self.names = self.types.classes
        self.members = {
            name: Members(element, schema, self.types.groups, settings)
            for name, element in schema.elements.items()
        }
        self.bases: dict[object, Base] = {}
        # Two attributes can share a field if their declaration, type and name agree.
        self.signatures = {
            element: {
                name: (*self.rules[element].attributes[name], field)
                for name, field in members.attributes.items()
            }
            for element, members in self.members.items()
        }
        self.attribute_bases = Inheritance(
            schema, EntitySets(schema.attribute_sets), self.signatures, keeps_order=True
        )
        sequences = {
            element: {c: view for c, view in members.views.items() if view[1] == "many"}
            for element, members in self.members.items()
        }
        self.view_bases = Inheritance(
            schema, self.types.groups, sequences, keeps_order=False
        )

    def binding(self, roots: tuple[str, ...]) -> BindingPlan:
        classes = {
            name: self.element_class(self.rules[name], parts)
            for name, parts in self.attribute_parts().items()
        }
        root_type = self.types.of_children(roots, "AnyRoot")
        self.types.check_chosen_names()
        return BindingPlan(
            schema=self.schema,
            settings=self.settings,
            classes=classes,
            roots=roots,
            root_type=root_type,
            bases=tuple(self.bases.values()),
            literals=tuple(self.types.literals.values()),
            unions=tuple(self.types.unions.values()),
            type_names=self.types.names,
        )

    def attribute_parts(self) -> dict[str, list[_Part]]:
        """Each element's attributes, with a base in place of each run that many repeat."""
        parts = {name: self.attribute_bases.parts(name) for name in self.rules}
        rows = {
            name: [self.signatures[name][p] if isinstance(p, str) else p for p in row]
            for name, row in parts.items()
        }
        replaced: dict[str, dict[BaseOrName, Base]] = {name: {} for name in parts}
        for places in repeated_runs(rows):
            element, place = next(iter(places.items()))
            run = parts[element][place]
            is_common = 2 * len(places) > len(parts) and not self.bases
            wanted = "CommonAttributes" if is_common else _name_of_run(run)
            name = self.types.claim(wanted, "Base")
            fields = self.attributes(element, run, name, {})
            base = self.bases[name] = Base(name=name, attribute_parts=fields)
            for element in places:
                replaced[element] |= dict.fromkeys(run, base)
        return {
            name: list(dict.fromkeys(replaced[name].get(part, part) for part in row))
            for name, row in parts.items()
        }

    def element_class(self, rules: Rules, parts: Sequence[_Part]) -> Class:
        element = rules.declaration
        name, members = self.names[element.name], self.members[element.name]
        documented = [
            *(part for part in parts if isinstance(part, str)),
            *(each.names[0] for each in members.children if len(each.names) == 1),
            *(child for child, (_, holds) in members.views.items() if holds != "many"),
        ]
        doc, docs = split_comment(element.comment, documented)
        attributes = self.attributes(element.name, parts, name, docs)
        view_bases = self.bases_of_views(element.name)
        text = None
        if members.text:
            annotation = self.types.of_value(rules.text, name, "")
            text = TextField(members.text, annotation, rules.text)
        children = tuple(
            self.child_field(rules, content, field, docs)
            for content, field in members.children.items()
        )
        return Class(
            name=name,
            rules=rules,
            doc=doc,
            attribute_parts=attributes,
            view_bases=view_bases,
            text=text,
            children=children,
            views=self.views(element.name, [*members.views], docs),
            choices=tuple(
                self.choice_field(name, content, member, children)
                for content, member in members.choices.items()
            ),
            former_keys=members.former_keys,
        )

    def attributes(
        self, element: str, parts: Sequence[_Part], owner: str, docs: dict[str, str]
    ) -> tuple[AttributeField | Base, ...]:
        """The `attribute_parts` of the class or base called `owner`."""
        found: list[AttributeField | Base] = []
        for part in parts:
            if isinstance(part, str):
                found.append(self.attribute(element, part, owner, docs.pop(part, "")))
            elif isinstance(part, NamedSet):
                found.append(self.entity_base(element, part))
            else:
                found.append(part)
        return tuple(found)

    def entity_base(self, element: str, entity: NamedSet) -> Base:
        if (key := (entity, "attributes")) not in self.bases:
            name = self.types.claim(class_name(entity.entity), "Attributes")
            inner = self.attribute_bases.parts(element, within=entity)
            parts = self.attributes(element, inner, name, {})
            self.bases[key] = Base(
                name=name, entity=entity.entity, attribute_parts=parts
            )
        return self.bases[key]

    def attribute(
        self, element: str, name: str, owner: str, doc: str
    ) -> AttributeField:
        attribute, value, field = self.signatures[element][name]
        if attribute.fixed and value.is_simple and len(value.literals) != 1:
            # The annotation is a Literal of the one value, and needs no alias.
            only = attribute.value.parse(attribute.default or "")
            annotation = f"Literal[{only!r}]"
            value = value._replace(literals=())
        else:
            annotation = self.types.of_value(value, owner, name)
        if not attribute.required and attribute.default is None:
            annotation += " | None"
        return AttributeField(field, annotation, value, attribute, doc)

    def bases_of_views(
        self, element: str, within: NamedSet | None = None
    ) -> tuple[Base, ...]:
        parts = self.view_bases.parts(element, within)
        groups = [part for part in parts if isinstance(part, NamedSet)]
        for group in groups:
            if (group, "views") not in self.bases:
                inner = self.bases_of_views(element, group)
                name = self.types.claim(class_name(group.entity) + "Views", "Base")
                views = self.views(element, group.members, {})
                self.bases[group, "views"] = Base(
                    name=name, entity=group.entity, view_bases=inner, views=views
                )
        return tuple(self.bases[group, "views"] for group in groups)

    def views(
        self, element: str, children: Sequence[str], docs: Mapping[str, str]
    ) -> tuple[ViewField, ...]:
        members = self.members[element]
        lists = {
            c: field for each, field in members.children.items() for c in each.names
        }
        return tuple(
            ViewField(
                name, child, self.names[child], holds, lists[child], docs.get(child, "")
            )
            for child in children
            for name, holds in [members.views[child]]
        )

    def choice_field(
        self, owner: str, content: FieldContent, name: str, fields: Sequence[ChildField]
    ) -> ChoiceField:
        union = self.types.of_children(content.names, owner + pascal_case(name))
        branches = tuple(field for field in fields if field.names[0] in content.names)
        if content.holds == "one":
            return ChoiceField(name, union, branches, required=True)
        return ChoiceField(name, f"{union} | None", branches, required=False)

    def child_field(
        self, rules: Rules, children: FieldContent, name: str, docs: Mapping[str, str]
    ) -> ChildField:
        content, owner = rules.declaration.content, self.names[rules.declaration.name]
        if content.has_text or len(children.names) > 1:
            union = self.types.of_children(children.names, owner + _name_of_item(name))
            terms = ["str"] if content.has_text else []
            terms.append("Element" if content.kind == "any" else union)
            annotation = f"list[{' | '.join(filter(None, terms))}]"
            return ChildField(name, annotation, *children, ordered=True)
        item, child = self.names[children.names[0]], self.rules[children.names[0]]
        container = "list"
        if child.is_plain:
            item = self.types.of_value(child.text, item, "")
            container = "MutableSequence"
        forms = {"one": item, "maybe": f"{item} | None", "many": f"{container}[{item}]"}
        selector = f"{rules.declaration.name}/{children.names[0]}"
        return ChildField(
            name,
            forms[children.holds],
            *children,
            doc=docs.get(children.names[0], ""),
            starts_empty=selector in self.settings.start_empty and child.text.is_text,
            plain=child.text if child.is_plain else None,
        )


def _name_of_run(run: Sequence[BaseOrName]) -> str:
    """`XYAttributes` for a short run, and `IdToTitleAttributes` for a long one."""
    names = [pascal_case(p if isinstance(p, str) else p.entity) for p in run]
    shown = names if len(names) <= 3 else [names[0], "To", names[-1]]
    return "".join(shown) + "Attributes"


def _name_of_item(field: str) -> str:
    """What one member of an ordered list is called: `Child`, `Item` or `ItemAfterTitle`."""
    if field == "children":
        return "Child"
    words = [word for word in field.split("_") if word != "content"]
    if "items" not in words:  # the settings chose the list's name
        words.append("items")
    return pascal_case("_".join("item" if word == "items" else word for word in words))
