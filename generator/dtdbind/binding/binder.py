"""From a schema and its settings to a `Binding`. Every decision is made in this package."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..dtd.schema import Schema
from ..errors import DtdbindError
from ..runtime.base.errors import did_you_mean, quoted
from ..runtime.grammar.declarations import Attribute
from .members import members_of, split_comment
from .names import PACKAGE_NAMES, Namespace, class_name, field_name
from .plan import Base, BindingPlan, ChildField, Class, ValueField, ViewField
from .rules import Rules, apply_settings
from .settings import Settings
from .sharing import Shared, Sharing, is_run, sets_in
from .slots import Slot
from .types import Types
from .values import Value

# With fewer, a base class costs more lines than it saves.
_USES_OF_A_LONE_ATTRIBUTE = 20


def bind(schema: Schema, settings: Settings, roots: Sequence[str] = ()) -> BindingPlan:
    if not schema.elements:
        raise DtdbindError(
            "the DTD declares no element; check that it is the right file",
            schema.file_name,
        )
    for root in roots:
        if root not in schema.elements:
            message = f"the root <{root}> is not declared{did_you_mean(root, schema.elements)}"
            raise DtdbindError(message, schema.file_name)
    return _Binder(schema, settings).binding(
        tuple(dict.fromkeys(roots or schema.default_roots()))
    )


def _class_names(
    schema: Schema, settings: Settings, space: Namespace
) -> dict[str, str]:
    pinned = {
        name: settings.names[name] for name in schema.elements if name in settings.names
    }
    for name, wanted in pinned.items():
        if wanted in space.taken or wanted[0].islower():
            message = f"{quoted(wanted)} is taken or is no class name; choose another for <{name}>"
            raise settings.file.error(message, name)
        space.claim(wanted)
    return pinned | space.claim_all(
        {n: class_name(n) for n in schema.elements if n not in pinned}
    )


class _Binder:
    def __init__(self, schema: Schema, settings: Settings) -> None:
        self.schema = schema
        self.settings = settings
        self.rules = apply_settings(schema, settings)
        space = Namespace("", PACKAGE_NAMES)
        self.names = _class_names(schema, settings, space)
        self.types = Types(schema, self.names, space)
        self.members = {
            name: members_of(element, schema.elements, settings)
            for name, element in schema.elements.items()
        }
        self.attribute_sets = Sharing(schema.attribute_sets)
        self.bases: dict[tuple[Shared, str], Base] = {}
        set_uses = Counter(
            (shared, self.signature(name, shared))
            for name, element in schema.elements.items()
            for shared in self.attribute_sets.fitting(element.attributes)
            if is_run(shared.members, [*element.attributes])
        )
        # An entity's name goes to the version of its attributes that most elements have.
        self.usual = {
            shared: signature
            for (shared, signature), uses in reversed(set_uses.most_common())
            if uses >= (2 if len(shared.members) > 1 else _USES_OF_A_LONE_ATTRIBUTE)
        }
        self.view_uses = self.types.groups.uses(
            self.types.groups.cover([*members.views])
            for members in self.members.values()
        )

    def binding(self, roots: tuple[str, ...]) -> BindingPlan:
        classes = {
            name: self.element_class(rules) for name, rules in self.rules.items()
        }
        root_type = self.types.of_children(roots, "AnyRoot")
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

    def signature(self, element: str, shared: Shared) -> object:
        """All that must agree for elements to share these attributes' fields."""
        attributes, names = (
            self.rules[element].attributes,
            self.members[element].attributes,
        )
        return tuple(
            (attribute, value, names[name])
            for name in shared.members
            for attribute, value in [attributes[name]]
        )

    def element_class(self, rules: Rules) -> Class:
        element = rules.declaration
        name, members = self.names[element.name], self.members[element.name]
        attribute_bases, attributes = self.attributes(
            element.name, [*element.attributes], name
        )
        view_bases, views = self.views(members.views)
        inherited = {
            field.name for base in attribute_bases for field in base.attributes
        }
        own = [
            xml for xml, field in members.attributes.items() if field not in inherited
        ]
        single = [slot.names[0] for slot in members.slots if len(slot.names) == 1]
        doc, docs = split_comment(element.comment, [*own, *single])
        text = None
        if members.text:
            text = ValueField(
                members.text, self.types.of_value(rules.text, name, ""), rules.text
            )
        return Class(
            name=name,
            rules=rules,
            doc=doc,
            bases=(*attribute_bases, *view_bases),
            attributes=tuple(
                replace(field, doc=docs.pop(xml)) if xml in docs else field
                for xml, field in zip(element.attributes, attributes, strict=True)
            ),
            text=text,
            children=tuple(
                self.child_field(rules, slot, field, docs)
                for slot, field in members.slots.items()
            ),
            views=views,
        )

    def attributes(
        self, element: str, names: list[str], owner: str, within: Shared | None = None
    ) -> tuple[tuple[Base, ...], tuple[ValueField, ...]]:
        def usable(shared: Shared) -> bool:
            same = self.usual.get(shared) == self.signature(element, shared)
            return same and is_run(shared.members, names)

        bases: list[Base] = []
        fields: list[ValueField] = []
        for term in self.attribute_sets.cover(names, usable, within):
            if isinstance(term, str):
                attribute, value = self.rules[element].attributes[term]
                field = self.members[element].attributes[term]
                fields.append(
                    self.attribute_field(attribute._replace(field=field), value, owner)
                )
                continue
            if (term, "attributes") not in self.bases:
                name = self.types.claim(class_name(term.entity), "Attributes")
                inner, members = self.attributes(element, [*term.members], name, term)
                self.bases[term, "attributes"] = Base(
                    name, term.entity, inner, attributes=members
                )
            bases.append(self.bases[term, "attributes"])
            fields += bases[-1].attributes
        return tuple(bases), tuple(fields)

    def attribute_field(
        self, attribute: Attribute, value: Value, owner: str
    ) -> ValueField:
        annotation = self.types.of_value(value, owner, attribute.name)
        if not attribute.required and attribute.default is None:
            annotation += " | None"
        return ValueField(attribute.field, annotation, value, attribute)

    def views(
        self, names: Mapping[str, str], within: Shared | None = None
    ) -> tuple[tuple[Base, ...], tuple[ViewField, ...]]:
        def usable(shared: Shared) -> bool:
            plain = all(
                names[child] == field_name(child, many=True) for child in shared.members
            )
            return plain and self.view_uses[shared] > 1

        groups = sets_in(self.types.groups.cover([*names], usable, within))
        for group in groups:
            if (group, "views") not in self.bases:
                inner, members = self.views(
                    {child: names[child] for child in group.members}, group
                )
                name = self.types.claim(class_name(group.entity) + "Views", "")
                self.bases[group, "views"] = Base(
                    name, group.entity, inner, views=members
                )
        views = tuple(
            ViewField(name, child, self.names[child]) for child, name in names.items()
        )
        return tuple(self.bases[group, "views"] for group in groups), views

    def child_field(
        self, rules: Rules, slot: Slot, name: str, docs: dict[str, str]
    ) -> ChildField:
        content, owner = rules.declaration.content, self.names[rules.declaration.name]
        if content.has_text or len(slot.names) > 1:
            union = self.types.of_children(
                slot.names, owner + ("Child" if name == "children" else "Item")
            )
            terms = ["str"] * content.has_text + [
                "Element" if content.form == "any" else union
            ]
            return ChildField(
                name, f"list[{' | '.join(filter(None, terms))}]", *slot, ordered=True
            )
        cls = self.names[slot.names[0]]
        annotation = {"many": f"list[{cls}]", "maybe": f"{cls} | None"}.get(
            slot.holds, cls
        )
        selector = f"{rules.declaration.name}/{slot.names[0]}"
        return ChildField(
            name,
            annotation,
            *slot,
            doc=docs.get(slot.names[0], ""),
            starts_empty=selector in self.settings.start_empty,
        )
