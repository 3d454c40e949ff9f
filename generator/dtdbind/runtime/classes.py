"""Making a package's classes: the decorators that they are written with, and their binding.

To type checkers and to `dataclasses`, an element's class is a slotted dataclass. Making
one takes half a millisecond, and a DTD may have hundreds, so the parts that only
constructing or inspecting needs are made when first asked for. `dataclasses` and
`inspect` are imported only then, since they would add a fifth to a program's start.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast, dataclass_transform

from .base.errors import XmlError
from .element import Element, Extra
from .grammar.content_model import ANY
from .model.child_list import ChildField
from .model.element_info import Binding, ElementInfo
from .model.extra import wrong_type
from .model.slots import BaseElement, Item, Slot, SlotLayout
from .model.views import OneOf, PlainText, Single, View

E = TypeVar("E", bound=Element)
T = TypeVar("T")


class _FieldOptions(dict[str, Any]):
    """The arguments for `dataclasses.field`."""


_NO_DEFAULT = _FieldOptions()

if TYPE_CHECKING:

    class Ordered(Generic[T]):
        """A field that reads as `list[T]`, and takes any iterable of `T`."""

        def __get__(self, element: object, owner: object = None) -> list[T]: ...

        def __set__(self, element: object, nodes: Iterable[T]) -> None: ...

    def field(
        *, default: object = ..., default_factory: object = ..., kw_only: bool = True
    ) -> Any:
        """`dataclasses.field`, with a default that suits an `Ordered` field too."""

else:
    Ordered = list
    field = _FieldOptions


def stored_in(*fields: str) -> Any:
    """Stands in a class for a `Single` or a `OneOf`, and names the fields that may hold it."""
    return fields


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def element(cls: type[E]) -> type[E]:
    """Make an element's class, with a slot for each field."""
    return _with_slots(cls, slotted=True)


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def shared(cls: type[E]) -> type[E]:
    """Make a base for what several elements have in common. It leaves the slots to them."""
    return _with_slots(cls, slotted=False)


def _with_slots(cls: type[E], *, slotted: bool) -> type[E]:
    """A class cannot gain slots once it exists, so this makes it again."""
    members = dict(vars(cls))
    members.pop("__dict__", None)
    members.pop("__weakref__", None)
    fields: dict[str, tuple[str, object]] = {}
    for base in reversed(cls.__bases__):
        fields |= getattr(base, "_declared", {})
    annotations = members["__annotations__"] = dict(cls.__annotations__)
    for name, annotation in cls.__annotations__.items():
        if not annotation.lstrip("_").startswith(("View[", "Single[", "OneOf[")):
            if name != "xml_name":
                fields[name] = annotation, members.pop(name, _NO_DEFAULT)
            continue
        # It must not be a field, or `dataclasses.replace` would pass it back in.
        del annotations[name]
        outer, _, inner = annotation.lstrip("_").partition("[")
        class_name, _, optional = inner[:-1].partition("|")
        find_class = partial(getattr, sys.modules[cls.__module__], class_name.strip())
        if outer == "View":
            members[name] = View(find_class)
        elif outer == "Single":
            members[name] = Single(find_class, members[name][0], required=not optional)
        else:
            members[name] = OneOf(members[name], required=not inner.endswith(" None]"))
    members["__slots__"] = tuple(fields) if slotted else ()
    members["_declared"] = fields
    members["__replace__"] = _replace  # for `copy.replace`
    return cast("type[E]", type(cls.__name__, cls.__bases__, members | _DEFERRED))


def _replace(self: Any, /, **changes: object) -> object:
    from dataclasses import replace

    return replace(self, **changes)


class _Deferred:
    """A descriptor that makes the members which `dataclass` gives, on their first use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type[Element]) -> object:
        # `inspect.signature` binds `__init__` to the class.
        if isinstance(instance, type):
            owner = instance
        cls = next(base for base in owner.__mro__ if "_declared" in vars(base))
        plain_class = _as_dataclass(cls)
        for name in _DEFERRED:
            setattr(cls, name, getattr(plain_class, name))
        member = getattr(plain_class, self._name)
        is_method = instance is not None and callable(member)
        return partial(member, instance) if is_method else member


_DEFERRED = {
    name: _Deferred(name)
    for name in (
        "__init__",
        "__dataclass_fields__",
        "__dataclass_params__",
        "__match_args__",
    )
}


def _as_dataclass(cls: type[Element]) -> type:
    """A plain dataclass with the same fields."""
    import dataclasses

    from .model.constructor import constructor

    # Without these arguments, `dataclasses.replace` would drop undeclared content and comments.
    fields = vars(cls)["_declared"] | {
        "extra": (dataclasses.InitVar[Extra | None], None),
        "_replaces": (dataclasses.InitVar[Element | None], None),
    }
    defaults = {
        name: dataclasses.field(**given) if type(given) is _FieldOptions else given
        for name, (_, given) in fields.items()
    }
    members = defaults | {
        "__annotations__": {
            name: annotation for name, (annotation, _) in fields.items()
        },
        "__module__": cls.__module__,
        "__doc__": cls.__name__,
        "__post_init__": cls.__post_init__,
    }
    plain_class: Any = type(cls.__name__, (), members)
    dataclasses.dataclass(kw_only=True, eq=False, repr=False)(plain_class)
    if hasattr(cls, "_info"):  # or else it is a base of several classes
        plain_class.__init__ = constructor(cls, plain_class)
    # `_replaces` goes first, so that `constructor` can tell what `replace` was given.
    made = plain_class.__dataclass_fields__
    plain_class.__dataclass_fields__ = {"_replaces": made["_replaces"]} | made
    return cast("type", plain_class)


class PackageBinding(Binding):
    """A package's `_schema.py` makes one, and declares each class in it."""

    def __init__(self, unknown: type[BaseElement], *rest: Any, **rules: Any) -> None:
        super().__init__(*rest, **rules)
        self.unknown = _ClassInfo(self, unknown, ANY)

    def declare(self, cls: type[BaseElement], *rest: Any, **options: Any) -> None:
        """The arguments are those of `ElementInfo`."""
        self.infos[cls.xml_name] = _ClassInfo(self, cls, *rest, **options)


class _ClassInfo(ElementInfo):
    """Joins a class to its declaration, and reaches the slots of its instances."""

    def __init__(self, binding: Binding, cls: Any, *rest: Any, **options: Any) -> None:
        super().__init__(binding, cls, *rest, **options)
        self._members = dict(vars(cls))  # before descriptors are put over the slots
        cls._info, cls._layout = self, _LazyLayout(self)

    @cached_property
    def slots(self) -> dict[str, Slot]:  # type: ignore[override]
        return {field: Slot(self._members[field]) for field in self.fields}

    @cached_property
    def content_fields(self) -> dict[str, ChildField]:  # type: ignore[override]
        first = 0 if self.has_child_fields else len(self.children)
        fields = [ChildField(self, at) for at in range(first, len(self.children) + 1)]
        for field, child in zip(fields, self.children[first:], strict=False):
            if len(child.names) == 1 and self.binding.infos[child.names[0]].is_plain:
                field.plain = PlainText(
                    self.cls, field, self.binding.infos[child.names[0]]
                )
        return {field.name: field for field in fields}

    @cached_property
    def nodes(self) -> Callable[[BaseElement], Sequence[Item]]:  # type: ignore[override]
        text_field, to_text = self.text_field, self.text.format
        fields = [*self.content_fields.values()][:-1]
        if len(fields) == 1 and fields[0].is_list:
            return fields[0].get

        def gather_text(element: BaseElement) -> Sequence[Item]:
            value = getattr(element, text_field)
            try:
                return () if value is None or value == "" else (to_text(value),)
            except XmlError as error:
                raise wrong_type(element, text_field, error) from None

        def gather(element: BaseElement) -> Sequence[Item]:
            return [item for field in fields for item in field.items(element)]

        return gather_text if text_field else gather


class _LazyLayout:
    """A class's `_layout` until its first use. A large DTD has many classes never used."""

    def __init__(self, info: ElementInfo) -> None:
        self._info = info

    def __get__(self, instance: object, owner: object = None) -> SlotLayout:
        info, cls = self._info, self._info.cls
        for child in info.children if info.has_child_fields else ():
            setattr(cls, child.field, info.content_fields[child.field])
        layout = SlotLayout(info)
        # If two threads get here at once, both must use the same layout.
        cls._layout = first = vars(self).setdefault("layout", layout)
        return first  # type: ignore[no-any-return]
