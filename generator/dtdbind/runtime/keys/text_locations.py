"""The places in a tree that hold a text: attributes and character data."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import cast

from ..base.errors import Position, XmlError
from ..base.syntax import escape_text
from ..grammar.declarations import Attribute
from ..grammar.references import ANY_ID
from ..grammar.rules import key_text, value_fault
from ..model.element_info import BaseElement, Node
from ..model.invalid_values import field_text
from ..model.nodes import EXTRA
from ..model.tree import by_field
from ..read.reading import position_of
from ..xml.expanded_source import ExpandedSource


class TextLocation(ABC):
    """`text` is what it held when it was found. `attribute` is None for character data."""

    __slots__ = ("element", "attribute", "field", "text")

    def __init__(
        self, element: BaseElement, attribute: str | None, field: str | None, text: str
    ) -> None:
        self.element = element
        self.attribute = attribute
        self.field = field
        self.text = text

    def __str__(self) -> str:
        return f"<{self.element.xml_name}> {self.attribute or 'text'}"

    def position(self, offset: int, expanded: ExpandedSource | None) -> Position | None:
        """The position to report for an offset in the text, if it was read from `expanded`."""
        is_old = self.element._origin.expanded is expanded
        return position_of(self.element) if is_old else None

    @abstractmethod
    def read(self) -> str:
        """The current text."""

    @abstractmethod
    def write(self, text: str) -> None:
        """Raises an XmlError for a text that is not allowed there."""


class AttributeValue(TextLocation):
    """A declared attribute. Its text is normalised, so that equal keys have equal texts."""

    __slots__ = ("declared",)
    field: str

    def __init__(self, element: BaseElement, declared: Attribute, text: str) -> None:
        super().__init__(
            element, declared.name, declared.field, key_text(declared, text)
        )
        self.declared = declared

    @property
    def key_spaces(self) -> frozenset[str]:
        """Where it counts as a key: under its element's name, among all IDs, both or neither."""
        info = self.element._info
        own = [info.name] if self.attribute == info.key else []
        return frozenset([*own, ANY_ID] if self.declared.type == "ID" else own)

    def read(self) -> str:
        text = field_text(self.element, self.field, self.declared.value)
        return key_text(self.declared, text or "")

    def parsed(self, text: str) -> object:
        escape_text(text)  # raises for a character that XML forbids
        if fault := value_fault(self.declared, text):
            raise XmlError(f"{self}: {fault}")
        return self.declared.value.parse(text)

    def write(self, text: str) -> None:
        setattr(self.element, self.field, self.parsed(text))


class _UndeclaredValue(TextLocation):
    __slots__ = ()

    def read(self) -> str:
        return self.element.extra.attributes.get(self.attribute or "", "")

    def write(self, text: str) -> None:
        self.element.extra.attributes[self.attribute or ""] = text


class _ElementText(TextLocation):
    __slots__ = ()
    field: str

    def read(self) -> str:
        return field_text(self.element, self.field, self.element._info.text) or ""

    def write(self, text: str) -> None:
        value_type = self.element._info.text
        if not value_type.fits(text):
            raise XmlError(f"{self}: {value_type.complaint(text)}")
        setattr(self.element, self.field, value_type.parse(text))


class _MixedText(TextLocation):
    """A string among the children in mixed content."""

    __slots__ = ("_position",)
    field: str

    def __init__(
        self, element: BaseElement, field: str, position: int, text: str
    ) -> None:
        super().__init__(element, None, field, text)
        self._position = position

    def _nodes(self) -> list[Node]:
        return cast("list[Node]", by_field(self.element).get(self.field, []))

    def read(self) -> str:
        found = self._nodes()[self._position : self._position + 1]
        return found[0] if found and isinstance(found[0], str) else ""

    def write(self, text: str) -> None:
        self._nodes()[self._position] = text


def attribute_values(element: BaseElement) -> dict[str, AttributeValue]:
    return {
        name: AttributeValue(element, attribute, text)
        for name, attribute in element._info.attributes.items()
        if (text := field_text(element, attribute.field, attribute.value)) is not None
    }


def key_of(element: BaseElement) -> AttributeValue:
    if (key := element._info.key) is None:
        raise XmlError(
            f"<{element.xml_name}> has no key; name one under `keys` in the settings"
        )
    declared = element._info.attributes[key]
    return attribute_values(element).get(key) or AttributeValue(element, declared, "")


def other_locations(element: BaseElement) -> Iterator[TextLocation]:
    """An element's undeclared attributes, and its text."""
    info = element._info
    if element._extra is not None:
        for name, text in element._extra.attributes.items():
            yield _UndeclaredValue(element, name, EXTRA, str(text))
    if field := info.text_field:
        yield _ElementText(
            element, None, field, field_text(element, field, info.text) or ""
        )
    if info.has_text or element._extra is not None:
        for field, nodes in by_field(element).items():
            for position, node in enumerate(nodes):
                if isinstance(node, str) and field != info.text_field:
                    yield _MixedText(element, field, position, node)
