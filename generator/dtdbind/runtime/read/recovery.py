"""The reader's slow path: whatever departs from the declarations."""

from __future__ import annotations

import dataclasses
import sys
import warnings
from typing import TYPE_CHECKING, Any, TypeVar

from ..base.errors import DriftWarning, counted
from ..base.syntax import SPACE
from ..grammar.values import ValueType
from ..model.damage import held, mark_damaged
from ..model.extra import Damage
from ..model.kind import Kind
from ..model.tree import EXTRA, by_field
from ..xml.events import Parser
from ..xml.source import Source

if TYPE_CHECKING:
    from ..element import Element, Node

E = TypeVar("E", bound="Element")


def _is_redundant(kind: Kind, name: str, text: str) -> bool:
    """Writing declares the DTD's prefixes where they are needed, so those need not be kept."""
    return name.startswith("xmlns:") and kind.grammar.is_implied(name, text)


def read_other(element: Element, name: str, text: str) -> None:
    """Set an attribute for which a generated reader has no branch of its own."""
    kind = element._kind
    if (attribute := kind.attributes.get(name)) is not None:
        if not kind.grammar.is_absent(attribute, text):
            setattr(element, attribute.field, attribute.value.parse(text))
    elif kind.grammar.spellings.get(name) in kind.attributes:
        raise ValueError(name)  # which attribute it is depends on the others in the tag
    elif not _is_redundant(kind, name, text):
        element.extra.attributes[name] = text


def read_others(element: E, tag: list[str]) -> E:
    for name in (items := iter(tag)):
        read_other(element, name, next(items))
    return element


class Misfits:
    """Keeps what does not fit in one document, and counts it."""

    def __init__(self, parser: Parser, source: Source | None) -> None:
        self._parser = parser
        self._source = source
        self.set_aside = self.unreadable = 0

    def read(self, kind: Kind, attributes: list[str]) -> Element:
        """An element whose start tag its generated reader refused."""
        grammar = kind.grammar
        element = object.__new__(kind.cls)
        element._source, element._extra = self._source, None
        element._at = self._parser.expat.CurrentByteIndex
        texts = grammar.attributes_of(kind, attributes)
        given = set()
        for name, attribute in kind.attributes.items():
            text = texts.pop(name, None)
            if attribute.required or not (
                text is None or grammar.is_absent(attribute, text)
            ):
                given.add(attribute.field)
                self.set_value(element, attribute.field, attribute.value, text, name)
        for field in dataclasses.fields(kind.cls):  # type: ignore[arg-type]
            if field.name in given:
                continue
            if field.default_factory is not dataclasses.MISSING:
                setattr(element, field.name, field.default_factory())
            elif field.default is not dataclasses.MISSING:
                setattr(element, field.name, field.default)
        for name, text in texts.items():
            if not _is_redundant(kind, name, text):
                element.extra.attributes[name] = text
        return element

    def set_value(
        self,
        element: Element,
        field: str,
        value: ValueType[Any],
        text: str | None,
        label: str,
    ) -> None:
        if text is None:
            self._damage(element, field, None, f"lacks the required attribute {label}")
            return
        try:
            setattr(element, field, value.parse(text))
        except ValueError:
            self._damage(element, field, text, f"{label}: {value.complaint(text)}")

    def _damage(
        self, element: Element, field: str, text: str | None, cause: str
    ) -> None:
        self.unreadable += 1
        message = f"<{element.xml_name}> {cause}; correct the file, or assign .{field}"
        line, column = self._parser.position()
        if (
            self._source is not None
            and element._at != self._parser.expat.CurrentByteIndex
        ):
            line, column = self._source.position(element._at)
        mark_damaged(
            element, field, Damage(text, message, self._parser.name, line, column)
        )

    def place(self, parent: Element, node: Node) -> None:
        """Add a node to a parent whose content is irregular, remembering the order."""
        kind, extra = parent._kind, parent.extra
        if extra._order is None:
            fields = by_field(parent).items()
            extra._order = [(field, node) for field, nodes in fields for node in nodes]
        if isinstance(node, str):
            if not (kind.has_text or node.strip(SPACE)):
                return
            index = 0 if kind.has_text and kind.children else None
        else:
            index = kind.place_of(node.xml_name)
        field, holds, _ = (EXTRA, None, ()) if index is None else kind.children[index]
        if holds == "many":
            getattr(parent, field).append(node)
        elif holds in ("one", "maybe") and not hasattr(held(parent, field), "_kind"):
            setattr(parent, field, node)
        elif holds != "text":
            field = EXTRA
            extra.children.append(node)
            self.set_aside += bool(kind.name)
        extra._order.append((field, node))

    def finish(self, element: Element) -> None:
        """Complete an element whose content is irregular, or ended early."""
        kind = element._kind
        for field, holds, names in kind.children:
            if holds == "one" and isinstance(held(element, field), Damage):
                self._damage(
                    element, field, None, f"lacks the required child <{names[0]}>"
                )
            elif holds == "text":
                order = element.extra._order or ()
                text = "".join(
                    n for name, n in order if name == field and isinstance(n, str)
                )
                self.set_value(element, field, kind.text, text, "text")

    def warn(self) -> None:
        if not (self.set_aside or self.unreadable):
            return
        found = []
        if self.set_aside:
            found.append(
                f"{counted(self.set_aside, 'unexpected element')} or text kept in .extra"
            )
        if self.unreadable:
            found.append(
                f"{counted(self.unreadable, 'value')} missing or not of the right type"
            )
        message = f"{self._parser.name}: {' and '.join(found)}; Document.validate() lists them"
        package, level = __name__.rsplit(".", 3)[0] + ".", 1
        while f"{sys._getframe(level - 1).f_globals.get('__name__')}.".startswith(
            package
        ):
            level += 1
        warnings.warn(message, DriftWarning, stacklevel=level)
