"""The base of every generated class."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from types import MappingProxyType, UnionType
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar, cast, overload
from weakref import ref

from .base.errors import XmlError, did_you_mean
from .base.files import check_size
from .base.syntax import UNRESOLVED, unresolved_names
from .grammar.declarations import declares_namespace
from .model.element_info import ElementInfo
from .model.eq_and_repr import equal, represent
from .model.extra import ExtraBase, public_class
from .model.slots import BaseElement
from .model.to_text import TextCollector
from .model.tree import checked_content, content, iterate
from .read.reading import read, warn_of_drift
from .xml.includes import expand_source
from .xml.source import Source

A = TypeVar("A", bound="Element")
B = TypeVar("B", bound="Element")
C = TypeVar("C", bound="Element")
D = TypeVar("D", bound="Element")
E = TypeVar("E", bound="Element")

if TYPE_CHECKING:  # type checkers bring their own copy of this module
    from typing_extensions import TypeForm  # pyright: ignore[reportMissingModuleSource]

    # As `type[A]`, but for `A | B` too. mypy 1 understands it, yet calls it experimental.
    ClassOrUnion: TypeAlias = TypeForm[A]  # type: ignore[misc, unused-ignore]
    Classes: TypeAlias = "ClassOrUnion[Element] | Iterable[ClassOrUnion[Element]]"


class Extra(ExtraBase["Element | str"]):
    """Undeclared attributes, and the children and text that have no field."""

    __slots__ = ()

    @property
    def unreadable(self) -> Mapping[str, str | list[object] | None]:
        """What the file had for each field that raises when read, as `to_dict` gives it."""
        from .data.to_dict import to_dict

        found: dict[str, str | list[object] | None] = {}
        for name, invalid in (self._invalid or {}).items():
            if invalid.nodes is None:
                found[name] = invalid.text
            else:
                found[name] = [
                    n if isinstance(n, str) else to_dict(n, True) for n in invalid.nodes
                ]
        # With `plain-text`, a child whose text is unreadable makes its field raise.
        if (owner := self._owner and self._owner()) is not None:
            for name, field in owner._info.content_fields.items():
                if field.plain and not field.is_list:
                    for child in field.items(owner):
                        if "text" in child.extra.unreadable:
                            found[name] = child.extra.unreadable["text"]
        return MappingProxyType(found)


class Searchable:
    """What an element and a document have in common."""

    __slots__ = ()

    def _top(self) -> Element:
        raise NotImplementedError

    @overload
    def iter(self) -> Iterator[Element]: ...

    @overload
    def iter(self, kind: type[A]) -> Iterator[A]: ...

    @overload
    def iter(self, kind: ClassOrUnion[A]) -> Iterator[A]: ...

    @overload
    def iter(self, a: type[A], b: type[B], /) -> Iterator[A | B]: ...

    @overload
    def iter(self, a: type[A], b: type[B], c: type[C], /) -> Iterator[A | B | C]: ...

    @overload
    def iter(
        self, a: type[A], b: type[B], c: type[C], d: type[D], /
    ) -> Iterator[A | B | C | D]: ...

    @overload
    def iter(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], /
    ) -> Iterator[A | B | C | D | E]: ...

    @overload
    def iter(self, kind: type[A], /, *more: type[A]) -> Iterator[A]: ...

    def iter(self, kind: Any = None, *more: type[Element]) -> Iterator[Element]:
        """All the elements from here down, or those of some classes, in document order."""
        return iterate(self._top(), (kind, *more) if kind and more else kind)

    @overload
    def find(
        self, kind: type[A], where: Callable[[A], object] | None = None
    ) -> A | None: ...

    @overload
    def find(
        self, kind: ClassOrUnion[A], where: Callable[[A], object] | None = None
    ) -> A | None: ...

    def find(self, kind: Any, where: Callable[[A], object] | None = None) -> A | None:
        """The first element that `iter(kind)` gives and `where` accepts, or else None."""
        found: Iterator[A] = iterate(self._top(), kind)
        return next(found if where is None else filter(where, found), None)


class Element(BaseElement, Searchable):
    """An XML element. Two are equal when they hold the same values and content."""

    __slots__ = ()

    _extra_class = Extra

    def __post_init__(
        self, old: Element | None = None, extra: Extra | None = None
    ) -> None:
        """`dataclasses.replace` passes the `old` element, so that its source text is kept."""
        if extra is not None:
            self.extra.attributes = dict(extra.attributes)
            self.extra.children = extra._children or ()
        if old is not None:
            self._origin, self._number = old._origin, old._number
        if old is not None and old._content is not None:
            from .model.field_changes import copy_content

            checked_content(old)
            self._content = copy_content(old)
            checked_content(self)

    @property
    def _replaces(self) -> Self:
        """What `dataclasses.replace` reads, and passes to the constructor as `old`."""
        return self

    def _top(self) -> Element:
        return self

    @property
    def extra(self) -> Extra:
        """The attributes, children and text that the schema does not expect here."""
        if (unbuilt := self._unbuilt) is not None:  # unbuilt content counts as unedited
            unbuilt.build(self)
        if self._extra is None:
            self._extra = Extra()
        self._extra._owner = ref(self)
        return self._extra  # type: ignore[no-any-return]

    def iter_nodes(self) -> Iterator[Element | str]:
        """This element's own text and children, in order, undeclared ones included."""
        nodes = cast("list[Element | str]", list(content(self)))
        if self._extra is not None:
            self._checked_text("".join(node for node in nodes if isinstance(node, str)))
        return iter(nodes)

    def to_text(self, *, sep: str = " ", skip: Classes = ()) -> str:
        """All the text inside, in order, but for that in elements of the classes in `skip`.

        `sep` goes between the children of an element that may hold only elements.
        Nothing is added in mixed content.
        """
        if skipped := as_classes(skip):
            self._info.binding.check_classes(skipped)
        return self._checked_text(TextCollector(sep, skipped).text_of(self))

    def _checked_text(self, text: str) -> str:
        if UNRESOLVED in text and (names := unresolved_names(text)):
            raise XmlError(
                f"<{self.xml_name}> text: the entity &{names[0]}; is not declared,"
                " or is at a URL; correct the file"
            )
        return text

    def to_xml(self, *, indent: int | str | None = None) -> str:
        """XML made from the objects alone. Values that equal their default are left out.

        With `indent`, children get lines of their own, except where there may be text.
        """
        from .write.emitter import to_xml

        return to_xml(self, indent)

    @classmethod
    def from_xml(cls, text: str | bytes) -> Self:
        """Read XML whose root is this element."""
        info = info_to_read(cls)
        check_size(len(text), "<string>")
        expanded = expand_source(info.grammar, Source(text, "<string>"), None)
        element, drift = read(info.binding, expanded, [info.name])
        warn_of_drift(
            info.binding, expanded, drift, "Document(element).validate() lists them"
        )
        return cast("Self", element)

    def to_dict(self, *, flat: bool = False) -> dict[str, Any]:
        """All that the element holds, by the names of its fields, ready for `json.dumps`.

        With `flat`, it is a row for a data frame, which `from_dict` cannot read: an
        element that holds text is just that text, and a list is split by class.
        """
        if flat:
            from .data.flat_dict import to_flat_dict

            return to_flat_dict(self)
        from .data.to_dict import to_dict

        return to_dict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The element that `to_dict` gave this for. Bad data raises an XmlError."""
        from .data.from_dict import from_dict

        return from_dict(cls, data)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> object:
        from .data.pydantic_adapter import core_schema

        return core_schema(cls)

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: object, handler: object) -> object:
        from .data.pydantic_adapter import openapi_schema

        return openapi_schema(cls, handler)

    @property
    def __pydantic_serializer__(self) -> object:
        try:
            from .data.pydantic_adapter import SERIALISER
        except ImportError:  # `inspect.getmembers` asks too
            raise AttributeError("__pydantic_serializer__") from None
        return SERIALISER

    def __eq__(self, other: object) -> bool:
        return equal(self, other) if isinstance(other, Element) else NotImplemented

    def __repr__(self) -> str:
        return represent(self)

    def __copy__(self) -> Self:
        from .copying import shallow_copy

        return cast("Self", shallow_copy(self))

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        from .copying import deep_copy

        return cast("Self", deep_copy(self, memo))

    def __reduce__(self) -> tuple[object, ...]:
        from .copying import flatten, rebuild

        return rebuild, (flatten(self, keeps_text=False),)


class Undeclared(Element):
    """The base of each package's `UnknownElement`."""

    __slots__ = ("xml_name",)

    def __init__(self, xml_name: str) -> None:
        self.xml_name = xml_name  # type: ignore[misc]


def as_classes(given: Any) -> tuple[type, ...]:
    """One class or union, or several, as a tuple for `issubclass`."""
    if type(given) is tuple:
        return given
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(given) if is_many else (given,)


def info_to_read(cls: type[Element]) -> ElementInfo:
    """Reading XML makes only the generated classes, so a user's subclass is refused."""
    generated = cls._info.cls
    if public_class(cls) is not generated:
        raise TypeError(
            f"XML is read as a {generated.__name__}, never as its subclass"
            f" {cls.__name__}; name {generated.__name__} instead"
        )
    return cls._info


def with_defaults(element: A, *fields: str) -> A:
    """Have these fields written even at their default; with none named, all. Gives the element."""
    names = {
        a.field: a.name
        for a in element._info.attributes.values()
        if a.default is not None
    }
    for field in fields:
        if field not in names:
            advice = did_you_mean(field, names)
            raise XmlError(
                f"{type(element).__name__} has no field {field} with a default{advice}"
            )
    written = tuple(names[field] for field in fields or names)
    element._origin = element._origin.with_written[written]
    return element


def as_new_root(root: A) -> A:
    """A root as a new document writes it: with its #FIXED attributes, but for namespaces."""
    attributes = root._info.attributes.values()
    fields = [a.field for a in attributes if a.fixed and not declares_namespace(a.name)]
    return with_defaults(copy(root), *fields) if fields else root


def json_schema(kind: type[Element] | UnionType) -> dict[str, Any]:
    """A JSON Schema of what a class's `to_dict` gives, with the DTD's comments."""
    from .data.json_schema import json_schema

    return json_schema(kind)
