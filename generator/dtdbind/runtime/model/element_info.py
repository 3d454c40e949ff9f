"""How the elements of a grammar map to classes and fields.

A package's `_schema.py` makes one `Binding`, and declares each class in it. That gives
the class an `ElementInfo`, as its `_info`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeAlias

from ..base.errors import XmlError, quoted
from ..base.memo import Memo
from ..base.syntax import attribute_markup, checked_name
from ..grammar.content_model import ANY, EMPTY, Model
from ..grammar.declarations import Attribute, ElementType, Grammar
from ..grammar.values import SpellingCache
from .child_list import ChildField
from .invalid_values import wrong_type
from .nodes import EXTRA
from .slots import BaseElement as BaseElement
from .slots import Slot, SlotLayout

Reader: TypeAlias = Callable[[Any, list[str]], None]
"""Gives a new element the attributes of a start tag, and the defaults of the others."""

Writer: TypeAlias = Callable[[Any], str]
"""Gives an element's start tag, left unclosed."""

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


Node: TypeAlias = BaseElement | str


class Rule(NamedTuple):
    """A `@rule` function of the user's. It yields problems for the elements called `names`.

    `reads` names the elements whose attributes and text it depends on, if it says so.
    """

    check: Callable[..., Iterable[str | tuple[BaseElement, str]]]
    names: tuple[str, ...]
    reads: tuple[str, ...] = ()
    takes_document: bool = False


class Binding:
    """A grammar with its classes. `unknown` describes every undeclared element.

    `readers` and `writers` import the package's generated functions, by element name.
    The compiled modules seldom need them.
    """

    rules: Sequence[Rule] = ()

    def __init__(
        self,
        unknown: type[BaseElement],
        readers: Callable[[], Mapping[str, Reader]],
        writers: Callable[[], Mapping[str, Writer]],
        *,
        system_id: str | None,
        public_id: str | None = None,
        **rules: Any,
    ) -> None:
        self.infos: dict[str, ElementInfo] = {}
        self.grammar = Grammar(elements=self.infos, any_prefix=True, **rules)
        self.readers, self.writers = readers, writers
        self.system_id, self.public_id = system_id, public_id
        self.former_keys: dict[str, dict[str, str]] = {}  # see data/from_dict.py
        self.unknown = ElementInfo(self, unknown, ANY)
        self.layouts: Memo[str, SlotLayout] = Memo(
            lambda written: self.info_of(written).cls._layout
        )
        """Each class's layout, by its element's name as a file writes it."""
        self.names_matching = Memo(self._names_matching, 256)
        """For some classes: whether an element is of one, by its name as a file writes it."""

    def check_classes(self, classes: Iterable[object]) -> None:
        """Refuse an element's name in place of its class."""
        for name in classes:
            if isinstance(name, str):
                cls = self.infos[name].cls.__name__ if name in self.infos else "itself"
                raise TypeError(f"pass the class {cls}, not the name {quoted(name)}")

    def _names_matching(self, classes: tuple[type, ...]) -> Mapping[str, bool]:
        self.check_classes(classes)
        return Memo(lambda name: issubclass(self.info_of(name).cls, classes), 1024)

    def info_of(self, written: str) -> ElementInfo:
        """The info for an element's name as a file writes it."""
        return self.infos.get(self.grammar.element_name(written), self.unknown)

    @cached_property
    def has_plain_values(self) -> bool:
        """Whether no value is of a user's class, which could refer back to its element."""
        infos = self.infos.values()
        values = {
            attribute.value for info in infos for attribute in info.attributes.values()
        }
        return all(
            value.is_built_in for value in values | {info.text for info in infos}
        )

    def declare(
        self,
        cls: type[BaseElement],
        content: Model = EMPTY,
        children: Sequence[Child] = (),
        attributes: Iterable[Attribute] = (),
        **options: Any,
    ) -> None:
        info = ElementInfo(self, cls, content, children, attributes, **options)
        self.infos[cls.xml_name] = info


def read_others(element: BaseElement, tag: list[str]) -> None:
    """A `Reader` that looks up each attribute, for a class with no generated reader."""
    for name in (items := iter(tag)):
        element._info.read_other(element, name, next(items))


def _write_unknown(element: BaseElement) -> str:
    return "<" + checked_name(element.xml_name)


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


class ElementInfo(ElementType):
    """An element's declaration with its class and fields. `name` is "" for UnknownElement.

    With `is_plain`, a field that holds just this element gives its value.
    """

    def __init__(
        self,
        binding: Binding,
        cls: type[BaseElement],
        content: Model = EMPTY,
        children: Sequence[Child] = (),
        attributes: Iterable[Attribute] = (),
        is_plain: bool = False,
        **options: Any,
    ) -> None:
        name = cls.xml_name if isinstance(cls.xml_name, str) else ""
        super().__init__(name, content, attributes, **options)
        self.binding = binding
        self.grammar = binding.grammar
        self.cls = cls
        self.is_plain = is_plain
        self.children = tuple(children)
        self.is_empty = not children
        is_text = bool(children) and children[0].holds == "text"
        self.text_field = children[0].field if is_text else ""
        self.has_text = content.has_text
        self.has_child_fields = bool(children) and not is_text
        self.field_for_text = children[0].field if children and self.has_text else EXTRA

        self._members = dict(vars(cls))  # before descriptors are put over the slots
        self._field_indexes: dict[str, int] | None = None
        cls._info = self
        cls._layout = _LazyLayout(self)  # type: ignore[assignment]

    @cached_property
    def fields(self) -> tuple[str, ...]:
        attributes = [each.field for each in self.attributes.values()]
        return (*attributes, *[child.field for child in self.children])

    @cached_property
    def value_fields(self) -> tuple[str, ...]:
        """The fields of the attributes, and that of the text."""
        return (
            self.fields[: len(self.attributes)]
            if self.has_child_fields
            else self.fields
        )

    @cached_property
    def values_of(self) -> Callable[[BaseElement], tuple[object, ...]]:
        """Gives the values of `value_fields`, and two more, so that it is always a tuple."""
        return attrgetter(*self.value_fields, "_info", "xml_name")

    @cached_property
    def slots(self) -> dict[str, Slot]:
        return {field: Slot(self._members[field]) for field in self.fields}

    @cached_property
    def content_fields(self) -> dict[str, ChildField]:
        """The fields of children by their names, and then `extra.children`."""
        first = 0 if self.has_child_fields else len(self.children)
        fields = [ChildField(self, at) for at in range(first, len(self.children) + 1)]
        for field, child in zip(fields, self.children[first:], strict=False):
            if len(child.names) == 1 and self.binding.infos[child.names[0]].is_plain:
                from .plain_text import PlainText

                field.plain = PlainText(
                    self.cls, field, self.binding.infos[child.names[0]]
                )
        return {field.name: field for field in fields}

    def reader(self) -> Reader:
        return self.binding.readers()[self.name] if self.name else read_others

    def writer(self) -> Writer:
        return self.binding.writers()[self.name] if self.name else _write_unknown

    @cached_property
    def defaults(self) -> dict[str, tuple[str, str]]:
        """For each attribute with a default: ` name="`, and the whole ` name="default"`."""
        return {
            name: (f' {name}="', attribute_markup(name, attribute.default))
            for name, attribute in self.attributes.items()
            if attribute.default is not None
        }

    def keep_undeclared(self, element: BaseElement, name: str, text: str) -> None:
        """Put an attribute in `extra`, unless it is an xmlns that writing adds by itself."""
        if not (name.startswith("xmlns:") and self.grammar.is_implied(name, text)):
            element.extra.attributes[name] = text

    def read_other(self, element: BaseElement, name: str, text: str) -> None:
        """Set an attribute that the generated reader does not handle itself."""
        if (attribute := self.attributes.get(name)) is not None:
            if not self.grammar.is_absent(attribute, text):
                setattr(element, attribute.field, attribute.value.parse(text))
            if attribute.default is not None:
                element._origin = element._origin.with_specified[name]
        elif self.grammar.spellings.get(name) in self.attributes:
            # This spelling counts only if the tag has no other: recovery.py decides.
            raise ValueError(name)
        else:
            self.keep_undeclared(element, name, text)

    def markups(
        self, attribute: Attribute
    ) -> tuple[Callable[[object], str], Memo[object, str]]:
        """A function from a value to ` name="value"`, or to "" for the default; and its cache."""
        default = (
            None
            if attribute.default is None
            else attribute.value.parse(attribute.default)
        )

        def markup(value: object) -> str:
            if value == default and not (attribute.required or attribute.always):
                return ""
            return f' {attribute.name}="{attribute.value.attribute(value)}"'

        return markup, SpellingCache(markup, attribute.value.holds)

    @cached_property
    def nodes(self) -> Callable[[BaseElement], Sequence[Node]]:
        """A function that gives the content, in order, of an element that has no `_extra`."""
        text_field, to_text = self.text_field, self.text.format
        fields = [*self.content_fields.values()][:-1]
        if len(fields) == 1 and fields[0].is_list:
            return fields[0].get

        def gather_text(element: BaseElement) -> Sequence[Node]:
            value = getattr(element, text_field)
            try:
                return () if value is None or value == "" else (to_text(value),)
            except XmlError as error:
                raise wrong_type(element, text_field, error) from None

        def gather(element: BaseElement) -> Sequence[Node]:
            return [item for field in fields for item in field.items(element)]

        return gather_text if text_field else gather

    def field_index(self, name: str) -> int | None:
        """The index in `children` of the field that holds this element."""
        if self._field_indexes is None:
            declared = self.grammar.elements
            named = (
                list(declared) if self.content.form == "any" else self.content.names()
            )
            self._field_indexes = {
                name: index
                for index, child in enumerate(self.children)
                for name in child.names or named
                if name in declared
            }
        return self._field_indexes.get(name)
