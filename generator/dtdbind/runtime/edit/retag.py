"""An element of another class, with the attributes and content of one that it will replace."""

from __future__ import annotations

from ..base.errors import XmlError
from ..grammar.declarations import declares_namespace
from ..model.field_changes import current_content
from ..model.nodes import Content, Node
from ..model.origin import NO_SOURCE
from ..model.slots import BaseElement
from ..model.views import singles
from ..read.builder import BARE_TAG
from ..read.drift import table_of
from ..save.original import keeps_tags
from ..save.start_tag import has_bare_tag
from ..write.tags import attribute_texts, is_default
from .fitting import (
    assign_text,
    check_order,
    choose_fields,
    lacking,
    name_of,
    text_in,
    transferred,
    undeclared_content,
)


def check_class(element: BaseElement, cls: object) -> None:
    binding, info = element._info.binding, getattr(cls, "_info", None)
    if not (isinstance(cls, type) and info and info.name and info.binding is binding):
        binding.check_classes([cls])
        raise TypeError(f"expected the class of a declared element, not {cls!r}")


def with_same_attributes(old: BaseElement, cls: type[BaseElement]) -> BaseElement:
    """A default that the file left unsaid belongs to the old name, and is not copied."""
    table = table_of(cls._info)
    new = table.layout.read(BARE_TAG, 0, NO_SOURCE)
    assert new is not None
    if type(new) is not cls:  # a user's subclass
        defaults, new = new, BaseElement.__new__(cls)
        for attribute in table.info.attributes.values():
            setattr(new, attribute.field, getattr(defaults, attribute.field, None))
    new._origin, new._number, new._tape_index = NO_SOURCE, 0, 0
    texts = {} if has_bare_tag(old) else _spelt_out(old)
    for _, attribute in table.required_attributes:
        if attribute.name not in texts:
            raise XmlError(f"{name_of(new)} requires the attribute {attribute.name}")
    for name, text in texts.items():
        if name in table.info.attributes:
            attribute = table.info.attributes[name]
            assign_text(new, attribute.field, attribute.value, text)
        elif name in old._info.attributes and not declares_namespace(name):
            raise XmlError(f"{name_of(new)} has no attribute {name}; unset that first")
        else:
            new.extra.attributes[name] = text
    return new


def _spelt_out(element: BaseElement) -> dict[str, str]:
    return {
        name: text
        for name, text in attribute_texts(element).items()
        if name in element._origin.specified
        or not is_default(element, element._info.attributes.get(name))
    }


def can_share_text(new: BaseElement, old: BaseElement) -> bool:
    """Whether the old content is unbuilt text, which the new element can leave on the tape."""
    if old._unbuilt is None or not (new._layout.is_mixed and old._layout.is_mixed):
        return False
    tape = old._unbuilt.tape
    return tape.count(tape.end_of(old._tape_index)) == 1 and keeps_tags(new, old)


def content_for(new: BaseElement, old: BaseElement) -> tuple[Content, list[Node]]:
    """Empty content for `new`, and the nodes of `old` to put in it. Raises unless they fit."""
    new._layout.clear_children(new)
    info, was = new._info, current_content(old)
    content = Content([], was.source)
    content.newline, content.has_markup = was.newline, True
    undeclared = undeclared_content(old, was)
    nodes = transferred(was, old, new, content)
    content.nodes.append(nodes.pop())
    choose_fields(new, nodes, [], undeclared)
    check_order(new, content, 0, nodes, [])
    for field, holds, names in info.children:
        if holds == "one" and field not in [node.field for node in nodes]:
            raise lacking(new, f"a <{names[0]}>")
    for cls, member in singles(info).items():
        if member.is_required and not [a for a in nodes if isinstance(a.value, cls)]:
            raise lacking(new, f"a <{cls.xml_name}>")
    if info.text_field:
        assign_text(new, info.text_field, info.text, text_in(nodes))
    return content, nodes
