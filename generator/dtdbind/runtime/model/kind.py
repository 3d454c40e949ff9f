"""How the elements of a grammar map to classes and fields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter, is_
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from ..grammar.content import EMPTY, Model
from ..grammar.declarations import Attribute, ElementType, Grammar
from ..grammar.values import TEXT, ValueType

if TYPE_CHECKING:
    from ..element import Element, Node
    from ..xml.source import Source

Share: TypeAlias = Callable[[str, str], str]
"""Given a string twice, gives the document's one copy of it: a dict's `setdefault`."""

Read: TypeAlias = "Callable[[list[str], Share, Source | None, int], Element]"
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


class Kind(ElementType):
    """An element type with its class.

    `read` makes an instance from a start tag's attributes, and raises ValueError
    where one is missing or does not fit. `write` gives the start tag, unclosed.
    `same` is true only of two undamaged instances with the same declared attributes.
    """

    grammar: Grammar

    def __init__(
        self,
        cls: type[Element],
        read: Read,
        write: Callable[[Any], str],
        content: Model = EMPTY,
        children: Sequence[Child] = (),
        attributes: Iterable[Attribute] = (),
        *,
        same: Callable[[Any, Any], bool] | None = None,
        text: ValueType[Any] = TEXT,
        key: str | None = None,
        key_repeats: bool = False,
    ) -> None:
        name = cls.xml_name if isinstance(cls.xml_name, str) else ""
        super().__init__(
            name, content, attributes, text=text, key=key, key_repeats=key_repeats
        )
        self.cls = cls
        self.read = read
        self.write = write
        values = attrgetter(
            "_kind", "xml_name", *(a.field for a in self.attributes.values())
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
        self.defaults = [a.default for a in self.attributes.values() if a.default]
        self.has_text = content.has_text
        self.branches = bool(children) and not self.text_field
        self.nodes = self._gatherer()
        self._places: dict[str, int] | None = None
        cls._kind = self

    def _gatherer(self) -> Callable[[Any], Sequence[Node]]:
        """The quickest function from a regular instance to its content."""
        children, text_field, spell = self.children, self.text_field, self.text.format
        if len(children) == 1 and children[0].holds == "many":
            return attrgetter(children[0].field)
        fields = [(child.field, child.holds == "many") for child in children]

        def gather_text(element: Element) -> Sequence[Node]:
            value = getattr(element, text_field)
            return () if value is None or value == "" else (spell(value),)

        def gather(element: Element) -> Sequence[Node]:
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
