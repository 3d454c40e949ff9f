"""How the elements of a grammar map to classes and fields.

Each class has an `ElementInfo` as its `_info`, and a package's `Binding` has them all. The
rest of this folder builds on this module, so here an element is just `Any`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from ..base.errors import XmlError, quoted
from ..base.memo import Memo
from ..base.syntax import attribute_markup, checked_name
from ..grammar.content_model import EMPTY, Model
from ..grammar.declarations import Attribute, ElementType, Grammar
from ..grammar.values import SpellingCache
from .nodes import EXTRA

TagReader: TypeAlias = Callable[[Any, list[str]], None]
"""Gives a new element the attributes of a start tag, and the defaults of the others."""

TagWriter: TypeAlias = Callable[[Any], str]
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


class Rule(NamedTuple):
    """A `@rule` function of the user's. It yields problems for the elements called `names`.

    `reads` names the elements whose attributes and text it depends on, if it says so.
    """

    check: Callable[..., Iterable[str | tuple[Any, str]]]
    names: tuple[str, ...]
    reads: tuple[str, ...] = ()
    takes_document: bool = False


class Binding:
    """A grammar with its classes. `unknown` describes every undeclared element.

    `readers` and `writers` import the package's generated functions, by element name.
    The compiled modules seldom need them.
    """

    rules: Sequence[Rule] = ()
    unknown: ElementInfo

    def __init__(
        self,
        readers: Callable[[], Mapping[str, TagReader]],
        writers: Callable[[], Mapping[str, TagWriter]],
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
        self.layouts: Memo[str, Any] = Memo(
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


def read_others(element: Any, tag: list[str]) -> None:
    """A `TagReader` that looks up each attribute, for a class with no generated reader."""
    for name in (items := iter(tag)):
        element._info.read_other(element, name, next(items))


def _write_unknown(element: Any) -> str:
    return "<" + checked_name(element.xml_name)


class ElementInfo(ElementType):
    """An element's declaration with its class and fields. `name` is "" for UnknownElement.

    With `is_plain`, a field that holds just this element gives its value.
    """

    slots: Mapping[str, Any]
    """The `Slot` of each field."""
    content_fields: Mapping[str, Any]
    """The `ChildField` of each field of children, and then that of `extra.children`."""

    def __init__(
        self,
        binding: Binding,
        cls: Any,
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

    @cached_property
    def fields(self) -> tuple[str, ...]:
        attributes = [each.field for each in self.attributes.values()]
        return (*attributes, *[child.field for child in self.children])

    @cached_property
    def value_fields(self) -> tuple[str, ...]:
        """The fields of the attributes, and that of the text."""
        return self.fields[: len(self.attributes) + bool(self.text_field)]

    @cached_property
    def value_slots(self) -> list[Any]:
        return [self.slots[field] for field in self.value_fields]

    def nodes(self, element: Any) -> Sequence[Any]:
        """The content, in order, of an element that has no `_extra`."""
        if not self.text_field:
            fields = [self.content_fields[child.field] for child in self.children]
            return [item for field in fields for item in field.items(element)]
        value = getattr(element, self.text_field)
        try:
            return () if value is None or value == "" else (self.text.format(value),)
        except XmlError as error:
            raise wrong_type(element, self.text_field, error) from None

    def reader(self) -> TagReader:
        return self.binding.readers()[self.name] if self.name else read_others

    @cached_property
    def writer(self) -> TagWriter:
        return self.binding.writers()[self.name] if self.name else _write_unknown

    @cached_property
    def defaults(self) -> dict[str, tuple[str, str]]:
        """For each attribute with a default: ` name="`, and the whole ` name="default"`."""
        return {
            name: (f' {name}="', attribute_markup(name, attribute.default))
            for name, attribute in self.attributes.items()
            if attribute.default is not None
        }

    def keep_undeclared(self, element: Any, name: str, text: str) -> None:
        """Put an attribute in `extra`, unless it is an xmlns that writing adds by itself."""
        if not (name.startswith("xmlns:") and self.grammar.is_implied(name, text)):
            element.extra.attributes[name] = text

    def read_other(self, element: Any, name: str, text: str) -> None:
        """Set an attribute that the generated reader does not handle itself."""
        if (attribute := self.attributes.get(name)) is not None:
            if not self.grammar.is_absent(attribute, text):
                setattr(element, attribute.field, attribute.value.parse(text))
            if attribute.default is not None:
                element._origin = element._origin.with_specified[name]
        elif self.grammar.spellings.get(name) in self.attributes:
            # This spelling counts only if the tag has no other: `Recovery` decides.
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
    def field_index(self) -> Callable[[str], int | None]:
        """Gives the index in `children` of the field that holds the element of this name."""
        declared = self.grammar.elements
        named = declared if self.content.kind == "any" else self.content.names()
        indexes = {
            name: index
            for index, child in enumerate(self.children)
            for name in child.names or named
            if name in declared
        }
        return indexes.get


def wrong_type(element: Any, field: str, error: Exception) -> XmlError:
    return XmlError(f"<{element.xml_name}> {field}: {error}; assign .{field}")
