"""The builder's slow path: whatever departs from the declarations."""

from __future__ import annotations

import dataclasses
import sys
import warnings
from collections.abc import Sequence
from typing import Any, TypeVar

from ..base.errors import DriftWarning, Position, counted
from ..base.syntax import SPACE, unresolved_names
from ..grammar.values import ValueType
from ..model.element_info import BaseElement, Binding, ElementInfo, Node
from ..model.extra import EXTRA, InvalidValue
from ..model.invalid_values import held, mark_invalid, text_held
from ..model.origin import Origin
from ..model.tree import by_field, remember
from ..xml.events import Events
from ..xml.includes import with_entities_expanded
from ..xml.namespaces import Foreign

E = TypeVar("E", bound=BaseElement)


def read_others(element: E, tag: list[str]) -> E:
    for name in (items := iter(tag)):
        element._info.read_other(element, name, next(items))
    return element


def position_of(element: BaseElement) -> Position | None:
    """Where an element stood in the text that it was read from, if that is kept."""
    if (expanded := element._origin.expanded) is None:
        return None
    expanded = with_entities_expanded(element._info.grammar, expanded)
    return expanded.position(expanded.start_of(element._at))


class Recovery:
    """Keeps what does not fit in one reading, and counts it.

    With `roots`, a document must start at one of them. With `keeps_text`, its
    elements keep hold of the text.
    """

    def __init__(
        self, binding: Binding, events: Events, roots: Sequence[str], keeps_text: bool
    ) -> None:
        self.binding = binding
        self.events = events
        self._roots = roots
        self._expanded = events.expanded if keeps_text else None
        self._origins: dict[Foreign, Origin] = {}
        self._set_aside = self._unreadable = self._strangers = 0
        self._has_root = False
        self._not_read = ""  # the first thing that was passed over

    def origin(self, namespaces: Foreign) -> Origin:
        if namespaces not in self._origins:
            if len(self._origins) > 256:
                self._origins.clear()
            self._origins[namespaces] = Origin(self._expanded, namespaces)
        return self._origins[namespaces]

    def kind_of(self, name: str) -> ElementInfo:
        binding = self.binding
        return binding.kinds.get(binding.grammar.element_name(name), binding.unknown)

    def check_root(self, name: str) -> None:
        kind, is_first = self.kind_of(name), not self._has_root
        self._has_root = True
        for message, _ in self.events.doctype.prolog.unread[:1]:
            self._not_read = self._not_read or message
        if not (is_first or kind.name):
            self._strangers += 1  # bulk files mix in documents of other formats
        elif self._roots and kind.name not in self._roots:
            advice = f"to open it, pass root={kind.cls.__name__}"
            raise self.events.wrong_root(name, self._roots, advice)

    def read(
        self, kind: ElementInfo, tag: list[str], origin: Origin, at: int
    ) -> BaseElement:
        """An element whose start tag its generated reader refused."""
        grammar, element = kind.grammar, object.__new__(kind.cls)
        element._origin, element._at, element._extra = origin, at, None
        texts, given = grammar.attributes_of(kind, tag), set()
        for name, attribute in kind.attributes.items():
            text = texts.pop(name, None)
            if text is not None and attribute.default is not None:
                element._origin = element._origin.stating[name]
            if attribute.required or not (
                text is None or grammar.is_absent(attribute, text)
            ):
                given.add(attribute.field)
                self._set(element, attribute.field, attribute.value, text, name)
        required = {child.field for child in kind.children if child.holds == "one"}
        for field in dataclasses.fields(kind.cls):  # type: ignore[arg-type]
            if field.name in given or field.name in required:
                continue
            if field.default_factory is not dataclasses.MISSING:
                setattr(element, field.name, field.default_factory())
            elif field.default is not dataclasses.MISSING:
                setattr(element, field.name, field.default)
        for name, text in texts.items():
            if not kind.is_redundant(name, text):
                element.extra.attributes[name] = text
        return element

    def unresolved(self, element: BaseElement, written: str, entity: str) -> None:
        """Take away the value of an attribute that uses an entity which is not declared."""
        kind = element._info
        attribute = kind.attributes.get(
            kind.grammar.attribute_name(kind, written, [written])
        )
        if attribute is None:
            self._unreadable += 1
        elif not isinstance(held(element, attribute.field), InvalidValue):
            text = text_held(element, attribute.field, attribute.value)
            self._set(element, attribute.field, attribute.value, text, attribute.name)

    def skipped(self, name: str) -> None:
        """Note an undeclared element that a stream does not build, such as an xi:include."""
        if not (self._not_read or self._strangers):
            self._not_read = f"<{name}> is not declared, and was skipped"

    def unresolved_anywhere(self, entity: str) -> None:
        """Note an entity that has no text, even if it stands in what a stream skips."""
        self._not_read = self._not_read or self.events.doctype.why_unresolved(entity)

    def set_text(self, element: BaseElement, text: str) -> None:
        self._set(element, element._info.text_field, element._info.text, text, "text")

    def _set(
        self,
        element: BaseElement,
        field: str,
        value: ValueType[Any],
        text: str | None,
        label: str,
    ) -> None:
        if text is None:
            self._invalid(
                element,
                field,
                InvalidValue(None, f"lacks the required attribute {label}"),
            )
        elif names := unresolved_names(text):
            cause = self.events.doctype.why_unresolved(names[0])
            self._invalid(element, field, InvalidValue(text, f"{label}: {cause}"))
        else:
            try:
                setattr(element, field, value.parse(text))
            except ValueError:
                self._invalid(
                    element,
                    field,
                    InvalidValue(text, f"{label}: {value.complaint(text)}"),
                )

    def _invalid(self, element: BaseElement, field: str, damage: InvalidValue) -> None:
        self._unreadable += 1
        is_content = any(child.field == field for child in element._info.children)
        file, line, column = (
            is_content and position_of(element)
        ) or self.events.position()
        message = f"<{element.xml_name}> {damage.message}; correct the file, or assign .{field}"
        mark_invalid(
            element,
            field,
            damage._replace(message=message, file=file, line=line, column=column),
        )

    def place(self, parent: BaseElement, node: Node) -> None:
        """Add a node to a parent whose content is irregular, remembering the order."""
        kind, extra = parent._info, parent.extra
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
            list.append(getattr(parent, field), node)
        elif holds in ("one", "maybe") and not hasattr(held(parent, field), "_info"):
            setattr(parent, field, node)
        elif holds != "text":
            field = EXTRA
            extra.children.append(node)
            self._set_aside += bool(kind.name)
            self._unreadable += isinstance(node, str) and bool(unresolved_names(node))
        extra._order.append((field, node))

    def finish(self, element: BaseElement) -> None:
        """Complete an element whose content is irregular, or ended early."""
        kind, order = element._info, element.extra._order or []
        for field, holds, names in kind.children:
            if holds == "one" and isinstance(held(element, field), InvalidValue):
                self._invalid(
                    element,
                    field,
                    InvalidValue(None, f"lacks the required child <{names[0]}>"),
                )
            elif kind.has_text:
                text = "".join(
                    n for name, n in order if name == field and isinstance(n, str)
                )
                if holds == "text":
                    self.set_text(element, text)
                elif entities := unresolved_names(text):
                    cause = f"text: {self.events.doctype.why_unresolved(entities[0])}"
                    self._invalid(
                        element,
                        field,
                        InvalidValue(None, cause, nodes=getattr(element, field)),
                    )
        if order and kind.children:
            remember(element, order)
        else:  # with one list, there is nothing to interleave
            element.extra._order = None

    def warn(self, advice: str) -> None:
        found = []
        if self._set_aside:
            found.append(
                f"{counted(self._set_aside, 'unexpected element')} or text kept in .extra"
            )
        if self._unreadable:
            found.append(
                f"{counted(self._unreadable, 'value')} missing or not of the right type"
            )
        if self._strangers:
            found.append(
                f"{counted(self._strangers, 'document')} with a root that is not declared"
            )
        if self._not_read:
            found.append(self._not_read)
        if not found:
            return
        # The caller is the first frame outside the runtime and the package.
        ours = (
            __name__.rsplit(".", 2)[0] + ".",
            self.binding.unknown.cls.__module__.rpartition(".")[0] + ".",
        )
        level = 1
        while f"{sys._getframe(level - 1).f_globals.get('__name__')}.".startswith(ours):
            level += 1
        message = f"{self.events.name}: {' and '.join(found)}; {advice}"
        warnings.warn(message, DriftWarning, stacklevel=level)


def not_declared(entity: str) -> str:
    return f"the entity &{entity}; is not declared"
