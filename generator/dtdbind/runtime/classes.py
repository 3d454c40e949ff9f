"""The decorators and field types that generated classes are written with."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast, dataclass_transform

from .element import Element
from .model.extra import Extra

E = TypeVar("E", bound=Element)
T = TypeVar("T")

if TYPE_CHECKING:

    class Ordered(Generic[T]):
        """A field that reads as `list[T]`, and takes any iterable of `T`."""

        def __get__(self, element: object, owner: object = None) -> list[T]: ...

        def __set__(self, element: object, nodes: Iterable[T]) -> None: ...

else:
    Ordered = list


def empty() -> Any:
    """The default of an `Ordered` field."""
    return dataclasses.field(default_factory=list, metadata={"ordered": True})


def fresh(make: Callable[[], T]) -> T:
    """A default that is made anew for each element."""
    return dataclasses.field(default_factory=make)


def _taking_any_iterable(slot: Any) -> property:
    store = slot.__set__

    def assign(element: Element, nodes: Iterable[object]) -> None:
        store(element, [nodes] if isinstance(nodes, str) else [*nodes])

    return property(slot.__get__, assign)


@dataclass_transform(kw_only_default=True, eq_default=False)
def element(cls: type[E]) -> type[E]:
    """Make an element's class a slotted, keyword-only dataclass."""
    # Without this argument, `dataclasses.replace` would drop undeclared content.
    cls.__annotations__["extra"] = dataclasses.InitVar[Extra | None]
    cls.extra = None  # type: ignore[assignment, method-assign]
    cls = dataclasses.dataclass(slots=True, kw_only=True, eq=False, repr=False)(cls)
    del cls.extra  # it was only the argument's default, and hid the property
    for field in dataclasses.fields(cls):  # type: ignore[arg-type]
        if field.metadata:
            setattr(cls, field.name, _taking_any_iterable(getattr(cls, field.name)))
    return cls


@dataclass_transform(kw_only_default=True, eq_default=False)
def shared(cls: type[E]) -> type[E]:
    """Make a base for what several elements have in common. It leaves the slots to them."""
    members = {
        name: value for name, value in vars(cls).items() if name not in _NOT_SLOTTED
    }
    base: Any = type(cls.__name__, cls.__bases__, members | {"__slots__": ()})
    dataclasses.dataclass(init=False, kw_only=True, eq=False, repr=False)(base)
    return cast("type[E]", base)


_NOT_SLOTTED = ("__dict__", "__weakref__")
