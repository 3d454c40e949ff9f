"""The base of every generated class."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, cast, overload

from .model.comparing import equal, represent
from .model.copying import deep_copy, flatten, rebuild, shallow_copy
from .model.extra import Extra
from .model.kind import Kind
from .model.tree import iterate
from .read.builder import Binding, read
from .write.emitter import to_xml
from .xml.source import Source

E = TypeVar("E", bound="Element")


class Element:
    """An XML element. Two are equal when they hold the same values and content."""

    __slots__ = ("_source", "_at", "_extra")

    xml_name: ClassVar[str]
    """The element's name in XML."""

    _binding: ClassVar[Binding]
    _kind: ClassVar[Kind]
    _source: Source | None
    _at: int
    _extra: Extra | None

    def __post_init__(self, extra: Extra | None = None) -> None:
        self._source, self._at = None, 0
        self._extra = None if extra is None else copy(extra)
        if self._extra is not None:
            self._extra._damage = None

    @property
    def extra(self) -> Extra:
        """The attributes, children and text that the schema does not expect here."""
        if self._extra is None:
            self._extra = Extra()
        return self._extra

    @overload
    def iter(self) -> Iterator[Element]: ...

    @overload
    def iter(self, kind: type[E]) -> Iterator[E]: ...

    def iter(self, kind: type[Element] | None = None) -> Iterator[Element]:
        """This element and all below it, or those of one class, in document order."""
        return iterate(self, kind, [])

    def to_xml(self) -> str:
        """XML made from the objects alone. Values that equal their default are left out."""
        return to_xml(self)

    @classmethod
    def from_xml(cls, text: str | bytes) -> Self:
        """Read XML whose root is this element."""
        element, misfits = read(
            cls._binding, Source(text, "<string>"), [cls._kind.name]
        )
        misfits.warn()
        return cast("Self", element)

    def __eq__(self, other: object) -> bool:
        return equal(self, other) if isinstance(other, Element) else NotImplemented

    def __repr__(self) -> str:
        return represent(self)

    def __copy__(self) -> Self:
        return cast("Self", shallow_copy(self))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return cast("Self", deep_copy(self, memo))

    def __reduce__(self) -> tuple[Any, ...]:
        return rebuild, (flatten(self, origin=False),)


Node: TypeAlias = Element | str
