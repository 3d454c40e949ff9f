"""How the elements of a grammar map to classes and fields, and what every instance holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import attrgetter, is_
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from ..base.compiled import compiled
from ..base.memo import Memo
from ..base.syntax import attribute_markup, checked_name
from ..grammar.content import ANY, EMPTY, Model
from ..grammar.declarations import Attribute, ElementType, Grammar
from .extra import ExtraBase
from .origin import Origin
from .shapes import Shape

Share: TypeAlias = Callable[[str, str], str]
"""Given a string twice, gives the document's one copy of it: a dict's `setdefault`."""

Read: TypeAlias = Callable[[list[str], Share, Origin, int], Any]
Holds: TypeAlias = Literal["one", "maybe", "many", "text"]


class Child(NamedTuple):
    """A field that holds content: one element, perhaps one, a list, or the text.

    A list with no `names` takes whatever the content model names.
    """

    field: str
    holds: Holds
    names: tuple[str, ...] = ()


def one(field: str, name: str) -> Child:
    return Child(field, "one", (name,))


def maybe(field: str, name: str) -> Child:
    return Child(field, "maybe", (name,))


def many(field: str, *names: str) -> Child:
    return Child(field, "many", names)


def text(field: str) -> Child:
    return Child(field, "text")


class BaseElement:
    """An element's data. `_at` is its number in the document that it was read from, or 0."""

    __slots__ = ("_origin", "_at", "_extra")

    xml_name: ClassVar[str]
    """The element's name in XML."""

    _info: ClassVar[ElementInfo]
    _shape: ClassVar[Shape]
    _origin: Origin
    _at: int
    _extra: ExtraBase[Any] | None

    def __init_subclass__(cls) -> None:
        # A user's subclass with members of its own may tie a tree into a cycle.
        if hasattr(cls, "_info") and (
            cls.__dictoffset__ or cls.__basicsize__ > cls._info.cls.__basicsize__
        ):
            for kind in cls._info.binding.kinds.values():
                kind.cls._shape.may_cycle = True

    @property
    def extra(self) -> ExtraBase[Any]:
        raise NotImplementedError


Node: TypeAlias = BaseElement | str


class Rule(NamedTuple):
    """A function of the user's that yields the problems of the elements called `names`.

    With `reads`, it looks at no plain value of any other element.
    """

    check: Callable[..., Iterable[str | tuple[BaseElement, str]]]
    names: tuple[str, ...]
    reads: tuple[str, ...] = ()
    takes_document: bool = False


class Binding:
    """A grammar with its classes. `unknown` is the kind of every undeclared element."""

    rules: Sequence[Rule] = ()

    def __init__(self, unknown: Any, *, system_id: str | None, **rules: Any) -> None:
        self.kinds: dict[str, ElementInfo] = {}
        self.grammar = Grammar(elements=self.kinds, any_prefix=True, **rules)
        self.system_id = system_id
        self.former_keys: dict[str, dict[str, str]] = {}  # see data/former_keys.py
        self.unknown = ElementInfo(self, unknown, unknown._read, _write_unknown, ANY)

    @cached_property
    def has_plain_values(self) -> bool:
        """Whether no value is of a user's class, which could refer back to its element."""
        kinds = self.kinds.values()
        values = {
            attribute.value for kind in kinds for attribute in kind.attributes.values()
        }
        return all(
            value.is_built_in for value in values | {kind.text for kind in kinds}
        )

    def declare(
        self,
        cls: type[BaseElement],
        read: Read,
        write: Callable[[Any], str],
        content: Model = EMPTY,
        children: Sequence[Child] = (),
        attributes: Iterable[Attribute] = (),
        **options: Any,
    ) -> None:
        self.kinds[cls.xml_name] = ElementInfo(
            self, cls, read, write, content, children, attributes, **options
        )


def _write_unknown(element: BaseElement) -> str:
    return "<" + checked_name(element.xml_name)


class ElementInfo(ElementType):
    """An element type with its class.

    `read` makes an instance from a start tag's attributes, and raises ValueError
    where one is missing or does not fit. `write` gives the start tag, unclosed.
    `same` is true only of two undamaged instances with the same declared attributes.
    """

    def __init__(
        self,
        binding: Binding,
        cls: type[BaseElement],
        read: Read,
        write: Callable[[Any], str],
        content: Model = EMPTY,
        children: Sequence[Child] = (),
        attributes: Iterable[Attribute] = (),
        *,
        same: Callable[[Any, Any], bool] | None = None,
        **options: Any,
    ) -> None:
        name = cls.xml_name if isinstance(cls.xml_name, str) else ""
        super().__init__(name, content, attributes, **options)
        self.binding = binding
        self.grammar = binding.grammar
        self.cls = cls
        self.read = read
        self.write = write
        values = attrgetter(
            "_info", "xml_name", *(a.field for a in self.attributes.values())
        )
        self.same = same or (lambda a, b: all(map(is_, values(a), values(b))))
        self.is_empty = not children
        self.children = tuple(children)
        self.fields = (
            *(a.field for a in self.attributes.values()),
            *(c.field for c in children),
        )
        self.text_field = next(
            (child.field for child in children if child.holds == "text"), ""
        )
        self.has_text = content.has_text
        self.branches = bool(children) and not self.text_field
        self.nodes = self._gatherer()
        self._places: dict[str, int] | None = None
        cls._info, cls._shape = self, compiled(Shape)(self)

    @cached_property
    def defaults(self) -> dict[str, tuple[str, str]]:
        """For each attribute with a default: how its markup starts, and the default's markup."""
        return {
            name: (f' {name}="', attribute_markup(name, attribute.default))
            for name, attribute in self.attributes.items()
            if attribute.default is not None
        }

    def is_redundant(self, name: str, text: str) -> bool:
        """Writing declares the DTD's prefixes where they are needed, so those need not be kept."""
        return name.startswith("xmlns:") and self.grammar.is_implied(name, text)

    def read_other(self, element: BaseElement, name: str, text: str) -> None:
        """Set an attribute for which a reader has no branch of its own."""
        if (attribute := self.attributes.get(name)) is not None:
            if not self.grammar.is_absent(attribute, text):
                setattr(element, attribute.field, attribute.value.parse(text))
            if attribute.default is not None:
                element._origin = element._origin.stating[name]
        elif self.grammar.spellings.get(name) in self.attributes:
            # Which attribute it is depends on the others in the tag.
            raise ValueError(name)
        elif not self.is_redundant(name, text):
            element.extra.attributes[name] = text

    def markups(
        self, attribute: Attribute
    ) -> tuple[Callable[[Any], str], Memo[Any, str]]:
        """What a value of an attribute adds to a tag, as a function and as its cache."""
        default = (
            None
            if attribute.default is None
            else attribute.value.parse(attribute.default)
        )

        def markup(value: object) -> str:
            if value == default and not (attribute.required or attribute.always):
                return ""
            return f' {attribute.name}="{attribute.value.attribute(value)}"'

        return markup, Memo(markup)

    def slot(self, field: str) -> Any:
        """The descriptor of a field's slot, under any property that stands over it."""
        member = getattr(self.cls, field)
        return (
            getattr(member.fget, "__self__", member)
            if isinstance(member, property)
            else member
        )

    def _gatherer(self) -> Callable[[Any], Sequence[Node]]:
        """The quickest function from a regular instance to its content."""
        children, text_field, spell = self.children, self.text_field, self.text.format
        if len(children) == 1 and children[0].holds == "many":
            return attrgetter(children[0].field)
        fields = [(child.field, child.holds == "many") for child in children]

        def gather_text(element: BaseElement) -> Sequence[Node]:
            value = getattr(element, text_field)
            return () if value is None or value == "" else (spell(value),)

        def gather(element: BaseElement) -> Sequence[Node]:
            nodes: list[Node] = []
            for field, is_list in fields:
                if (value := getattr(element, field)) is None:
                    continue
                if is_list:
                    nodes += value
                else:
                    nodes.append(value)
            return nodes

        return gather_text if text_field else gather

    def place_of(self, name: str) -> int | None:
        """The index in `children` of the field that holds this element."""
        if self._places is None:
            declared = self.grammar.elements
            named = (
                list(declared) if self.content.form == "any" else self.content.names()
            )
            self._places = {
                name: index
                for index, child in enumerate(self.children)
                for name in child.names or named
                if name in declared
            }
        return self._places.get(name)
