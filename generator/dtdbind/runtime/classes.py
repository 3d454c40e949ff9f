"""Making a package's classes: the decorators that they are written with, and their binding.

To type checkers and to `dataclasses`, an element's class is a slotted dataclass. Making
one takes half a millisecond, and a DTD may have hundreds, so the parts that only
constructing or inspecting needs are made when first asked for. `dataclasses` and
`inspect` are imported only then, since they would add a fifth to a program's start.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast, dataclass_transform

from .element import Element
from .grammar.content_model import ANY
from .model.child_list import ChildField
from .model.element_info import Binding, ElementInfo
from .model.slots import BaseElement, Slot, SlotLayout
from .model.views import OneOf, PlainText, Single, View

E = TypeVar("E", bound=Element)
T = TypeVar("T")

_NO_DEFAULT: dict[str, object] = {}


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
    field = dict  # of the arguments for `dataclasses.field`


def stored_in(*fields: str) -> Any:
    """Stands in a class for a `Single` or a `OneOf`, and names the fields that may hold it."""
    return fields


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def element(cls: type[E]) -> type[E]:
    """Make an element's class. A class cannot gain slots, so this makes it again."""
    if "_defaults" in vars(cls):  # it has `metaclass=slotted`
        return cls
    members = vars(cls) | {"__annotations__": cls.__annotations__}
    members.pop("__dict__", None)
    members.pop("__weakref__", None)
    return cast("type[E]", _with_slots(cls.__name__, cls.__bases__, members))


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def shared(cls: type[E]) -> type[E]:
    """Make a base for what several elements have in common. It leaves the slots to them."""
    return element(cls)


def _with_slots(name: str, bases: tuple[type, ...], members: dict[str, Any]) -> type:
    """A class with a slot for each field, if it is an element's."""
    defaults = members["_defaults"] = {}
    for base in reversed(bases):
        defaults |= getattr(base, "_defaults", {})
    annotations = members.get("__annotations__", {})
    for member, annotation in list(annotations.items()):
        kind, _, inner = annotation.lstrip("_").partition("[")
        if inner and kind in ("View", "Single", "OneOf"):
            # It must not be a field, or `dataclasses.replace` would pass it back in.
            del annotations[member]
            members[member] = _descriptor(members, member, kind, inner[:-1])
        elif member != "xml_name":
            defaults[member] = members.pop(member, _NO_DEFAULT)
    members["__slots__"] = tuple(defaults) if "xml_name" in members else ()
    return type(name, bases, members | _DATACLASS_MEMBERS)


# With `metaclass=slotted`, a class has its slots at once, and `element` need not make it again.
# That speeds up a large DTD's import. The result is a plain class, with no metaclass.
if TYPE_CHECKING:
    slotted = type
else:
    slotted = _with_slots


def _descriptor(members: dict[str, Any], name: str, kind: str, inner: str) -> object:
    """For the member of a class that is annotated `kind[inner]`."""
    is_required = not inner.endswith(" None")
    if kind == "OneOf":
        return OneOf(name, members[name], is_required)
    module, class_name = sys.modules[members["__module__"]], inner.partition("|")[0]
    find_class = partial(getattr, module, class_name.strip())
    if kind == "View":
        return View(name, find_class)
    return Single(name, find_class, members[name][0], is_required)


class _Deferred:
    """A descriptor that makes the members which `dataclass` gives, on their first use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type[Element]) -> object:
        # `inspect.signature` binds `__init__` to the class.
        if isinstance(instance, type):
            owner = instance
        cls = next(base for base in owner.__mro__ if "_defaults" in vars(base))
        from .model.constructor import as_dataclass

        needs_init = self._name == "__init__"
        plain_class = as_dataclass(cls, needs_init)
        for name in _DEFERRED if needs_init else _DEFERRED[1:]:
            setattr(cls, name, getattr(plain_class, name))
        member = getattr(plain_class, self._name)
        is_method = instance is not None and callable(member)
        return partial(member, instance) if is_method else member


def _replace(self: Any, /, **changes: object) -> object:
    """What `copy.replace` calls."""
    from dataclasses import replace

    return replace(self, **changes)


_DEFERRED = "__init__", "__dataclass_fields__", "__dataclass_params__", "__match_args__"
_DATACLASS_MEMBERS: dict[str, Any] = {name: _Deferred(name) for name in _DEFERRED}
_DATACLASS_MEMBERS["__replace__"] = _replace


class PackageBinding(Binding):
    """A package's `_schema.py` makes one, and declares each class in it."""

    def __init__(self, unknown: type[BaseElement], *rest: Any, **rules: Any) -> None:
        super().__init__(*rest, **rules)
        self.unknown = _ClassInfo(self, unknown, ANY)

    def declare(self, cls: Any, *rest: Any, **options: Any) -> None:
        """The arguments are those of `ElementInfo`."""
        self.infos[cls.xml_name] = _ClassInfo(self, cls, *rest, **options)


class _ClassInfo(ElementInfo):
    """Joins a class to its declaration, and reaches the slots of its instances."""

    def __init__(self, binding: Binding, cls: Any, *rest: Any, **options: Any) -> None:
        super().__init__(binding, cls, *rest, **options)
        cls._info, cls._layout = self, _LazyLayout(self)

    @cached_property
    def slots(self) -> dict[str, Slot]:  # type: ignore[override]
        # Descriptors are put over the slots next, perhaps by another thread.
        members = vars(self).setdefault("_members", vars(self.cls).copy())
        return {field: Slot(members[field]) for field in self.fields}

    @cached_property
    def content_fields(self) -> dict[str, ChildField]:  # type: ignore[override]
        first = 0 if self.has_child_fields else len(self.children)
        fields = [ChildField(self, at) for at in range(first, len(self.children) + 1)]
        for field, child in zip(fields, self.children[first:], strict=False):
            if len(child.names) == 1 and self.binding.infos[child.names[0]].is_plain:
                field.plain = PlainText(field, self, self.binding.infos[child.names[0]])
        return {field.name: field for field in fields}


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
