"""The source of a class's members, for the `model.py` template."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from ..binding.entity_sets import EntitySets, NamedSet
from ..binding.plan import (
    Alias,
    AttributeField,
    Base,
    BindingPlan,
    ChildField,
    ChoiceField,
    Class,
    Field,
    Owner,
    TextField,
    public_names,
)
from ..binding.values import Value, runtime_type
from ..runtime.grammar.content_model import Model, particle
from .code.statements import Code
from .code.uses import defined
from .imports import Import, like_builtins, model_imports
from .python import docstring, literal, literals

_NAME_OR_STRING = re.compile(  # `name=` is one token, so that it is never renamed
    r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\w+=|\.?[^\s\[\]()|,.:'"]+"""
)
_LONGEST_PLAIN_MODEL = 120  # characters; a longer one is shortened by its entities
_MANY_CLASSES = 100  # with more, an import that makes each class twice is too slow
_MOST_OPERATORS = 100  # a longer chain of `|` nests too deeply for some tools


def _default_factory(factory: str) -> str:
    return f"field(default_factory={factory})"


class ModelSource:
    """Gives the template its lines, and notes which imports they use.

    A DTD may give a class or a field a name that model.py needs, such as `list` or
    `Literal`. There, model.py uses the alias `_list` or `_Literal`.
    """

    def __init__(self, binding: BindingPlan, code: Code) -> None:
        self._binding = binding
        self._code = code
        self._defined = {*public_names(binding), *(base.name for base in binding.bases)}
        self._imports = [
            each for each in model_imports(binding) if each.binds not in self._defined
        ]
        self._used: set[str] = set()
        self._members: dict[Owner | None, set[str]] = {
            owner: owner.member_names.union(*(defined(each.node) for each in methods))
            for owner in binding.owners
            for methods in [code.methods.get(owner.name, ())]
        }
        schema = binding.schema
        self._groups = EntitySets(schema.groups)
        used = (schema.entities_used[name] for name in schema.elements)
        self._entity_uses = Counter(chain.from_iterable(used))
        self._like_builtins = like_builtins(binding)
        self._shadowed = {n for n in self._like_builtins if f"_{n}" in code.renamed}
        self.long_unions = [a for a in binding.unions if len(a.terms) > _MOST_OPERATORS]

    def helper(self, name: str) -> str:
        return f"_{name}" if name in self._defined else name

    def use(self, name: str, owner: Owner | None = None) -> str:
        """Note that the module or a class's body uses an import, and give its name there."""
        return self._in_scope(owner, self.helper(name))

    def imports(self) -> set[Import]:
        """What model.py imports. Call this after the rest is rendered."""
        needed = {each for each in self._imports if each.binds in self._used}
        return needed | self._code.imports

    def hidden_names(self) -> list[str]:
        """The classes and aliases that need a `_name`. Call this after rendering the classes."""
        return sorted(self._shadowed - {each.binds for each in self._imports})

    def parents(self, owner: Owner) -> str:
        bases = [base.name for base in owner.bases] or [self.use("Element")]
        if len(self._binding.classes) > _MANY_CLASSES:
            bases.append(f"metaclass={self.use('slotted')}")
        return ", ".join(bases)

    def union_type(self, alias: Alias) -> str:
        if alias in self.long_unions:
            return f"{self.use('Union')}[{', '.join(alias.terms)}]"
        return " | ".join(alias.terms)

    def class_doc(self, cls: Class) -> str:
        content = cls.rules.declaration.content
        if len(str(content)) > _LONGEST_PLAIN_MODEL:
            entities = self._binding.schema.entities_used[cls.xml_name]
            # An entity that only this element uses would just stand for the whole model.
            shared = [name for name in entities if self._entity_uses[name] > 1]
            content = self._shortened(content, self._groups.of(shared))
        return docstring(f"`<{cls.xml_name}>`: {content}", cls.doc)

    def _shortened(self, model: Model, groups: list[NamedSet]) -> Model:
        """A content model for people to read, with `%entity;` in place of its members."""
        parts = [p if p.name else self._shortened(p, groups) for p in model.parts]
        if model.kind in ("choice", "mixed"):
            plain = [part.name for part in parts if part.name and not part.occurs]
            references = {
                name: particle(f"%{group.entity};")
                for group in self._groups.cover(plain, groups)
                if isinstance(group, NamedSet)
                for name in group.members
            }
            parts = [
                *dict.fromkeys(references.get(p.name + p.occurs, p) for p in parts)
            ]
        return model._replace(parts=tuple(parts))

    def base_doc(self, base: Base) -> str:
        if not base.entity:
            return docstring("Attributes that many elements declare alike.")
        what = "The attributes in" if base.attributes else "Views of the children in"
        return docstring(f"{what} `%{base.entity};`.")

    def fields(self, owner: Owner) -> Iterator[str]:
        for field in filter(None, (*owner.own_attributes, owner.text, *owner.children)):
            annotation, default = self._type_and_default(owner, field)
            source = f"{annotation} = {default}" if default else annotation
            yield self._member(owner, field.name, source, field.doc)

    def _type_and_default(self, owner: Owner, field: Field) -> tuple[str, str]:
        if isinstance(field, TextField):
            default = 'default="", ' if field.value.is_text else ""
            return field.type, f"field({default}kw_only=False)"
        if isinstance(field, AttributeField):
            default = self._value_default(field)
            fixed = f"{self.helper('Literal')}[{default}]"
            return fixed if field.is_fixed else field.type, default
        if field.holds == "many":
            container, _, items = field.type.partition("[")
            container = self.helper("Ordered" if field.ordered else container)
            annotation = f"{container}[{items}"
            if isinstance(owner, Class) and owner.rules.declaration.content.has_text:
                return annotation, _default_factory("list, kw_only=False")
            return annotation, _default_factory("list")
        if field.starts_empty:
            empty = _default_factory(f"lambda: {field.type}()")
            return field.type, '""' if field.plain else empty
        return field.type, "None" if field.holds == "maybe" else ""

    def _member(self, owner: Owner, name: str, source: str, doc: str = "") -> str:
        line = f"{name}: {self._in_scope(owner, source)}"
        return f"{line}\n    {docstring(doc)}" if doc else line

    def views(self, owner: Owner) -> Iterator[str]:
        """The choices, the single children that are stored in an ordered list, and the views."""
        for choice in owner.choices:
            default = f"stored_in({literals([each.name for each in choice.branches])})"
            source = f"{self.helper('OneOf')}[{choice.type}] = {default}"
            yield self._member(owner, choice.name, source)
        for view in sorted(owner.own_views, key=lambda view: view.holds == "many"):
            if view.holds == "many":
                kind, item, default = "View", view.cls, _default_factory("list")
            else:
                kind, item = "Single", view.type
                default = f"stored_in({literal(view.stored_in)})"
            source = f"{self.helper(kind)}[{item}] = {default}"
            yield self._member(owner, view.name, source, view.doc)

    def branch_parameters(self, cls: Class, choice: ChoiceField) -> Iterator[str]:
        """For each overload of the constructor, the one parameter that fills the choice."""
        fields: list[ChildField | ChoiceField] = [*choice.branches, choice]
        for field in fields:
            required = field.type.removesuffix(" | None")
            source = required if choice.required else f"{field.type} = None"
            yield self._member(cls, field.name, source)

    def other_parameters(self, cls: Class, choice: ChoiceField) -> Iterator[str]:
        """The constructor's parameters that are no part of the choice, for a TypedDict."""
        iterable = self.helper("Iterable")
        children = [child for child in cls.children if child not in choice.branches]
        fields: list[Field] = [*cls.attributes, *children]
        for field in fields:
            source, default = self._type_and_default(cls, field)
            if isinstance(field, ChildField) and field.ordered:
                source = iterable + field.type.removeprefix("list")
            elif not default:
                source = f"{self.helper('Required')}[{source}]"
            yield self._member(cls, field.name, source)
        for view in cls.views:
            source = f"{iterable}[{view.cls}]" if view.holds == "many" else view.type
            yield self._member(cls, view.name, source)

    def _in_scope(self, owner: Owner | None, source: str) -> str:
        """The source with `_name` for each name that a member of this class would hide."""
        members = self._members.get(owner, ())

        def visible(found: re.Match[str]) -> str:
            name = found[0]
            if name in members or name in self._like_builtins:
                self._shadowed.add(name)
                name = f"_{name}"
            self._used.add(name)
            return name

        return _NAME_OR_STRING.sub(visible, source)

    def _value_default(self, field: AttributeField) -> str:
        if (text := field.attribute.default) is None:
            return "" if field.attribute.required else "None"
        if field.value.is_simple:
            return literal(runtime_type(field.value).parse(text))
        if not field.value.is_list:
            return _default_factory(f"lambda: {self._constructed(field.value, text)}")
        items = [self._constructed(field.value, token) for token in text.split()]
        return _default_factory(f"lambda: [{', '.join(items)}]")

    def _constructed(self, value: Value, text: str) -> str:
        """An expression that makes the value for this text."""
        names = self._binding.type_names
        for option in value.options:
            if option in value.user_classes:
                return f"custom({names[option]}).parse({literal(text)})"
            single = runtime_type(value._replace(options=(option,), is_list=False))
            if single.fits(text):
                parsed = single.parse(text)
                if option == "Decimal":
                    return f"{names[option]}({literal(str(parsed))})"
                if option in ("date", "datetime", "time"):
                    return f"{option}.fromisoformat({literal(parsed.isoformat())})"
                return literal(parsed)
        raise AssertionError("binding has checked that each default fits its type")
