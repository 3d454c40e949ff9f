"""Giving an element another class, with the same attributes and content."""

from __future__ import annotations

from collections.abc import Container

from ..base.errors import XmlError
from ..grammar.declarations import declares_namespace
from ..model.extra import declared_class
from ..model.field_changes import copy_content, current_content
from ..model.nodes import Content, Node
from ..model.origin import NO_SOURCE
from ..model.slots import BaseElement
from ..model.splice import Change
from ..model.tree import content as content_of
from ..model.views import singles
from ..save.start_tag import keeps_tags
from ..write.tags import attribute_texts, is_default
from .editor import Editor, commit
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


def retag(editor: Editor, element: BaseElement, cls: type[BaseElement]) -> BaseElement:
    editor.check(element, elements_only=True)
    element._info.binding.check_classes([cls])
    info = getattr(cls, "_info", None)
    if not (info and info.name and info.binding is element._info.binding):
        raise TypeError(f"expected the class of a declared element, not {cls!r}")
    editor.parent(element)  # raises if it is not in the document
    if cls is declared_class(element):
        return element
    new = _blank(cls)
    _copy_attributes(element, new)
    if _reads_alike(new, element):  # so a save can take the content from the source
        field = info.content_fields[info.field_for_text]
        items = list(content_of(element))
        choose_fields(new, [Node(item) for item in items], (), ())
        editor.replace(element, [new], "instead")
        field.store(new, 0, 0, items)
        new._origin, new._number = element._origin, element._number
        return new

    old = current_content(element)
    content = Content([Node(None)], old.source)
    content.newline, content.has_markup = old.newline, True
    nodes = transferred(old, element, new, content)
    _check_content(new, content, nodes, undeclared_content(element, old))
    editor.replace(element, [new], "instead")

    if element._content is not None:  # the new element takes its comments
        element._content = copy_content(element)
    # It stands for the old element in the source, so that its tags keep their spelling.
    new._origin, new._number, new._content = element._origin, element._number, content
    content.nodes[0] = nodes.pop()
    change = Change(new, content)
    change.put(0, 0, nodes)
    commit(change, new, nodes)
    return new


def _reads_alike(new: BaseElement, old: BaseElement) -> bool:
    """Whether both have mixed content, which is unedited and has nothing undeclared."""
    if old._content is not None or old._extra is not None:
        return False
    return _is_mixed(new) and _is_mixed(old) and keeps_tags(new, old)


def _is_mixed(element: BaseElement) -> bool:
    return element._layout.has_text and element._layout.has_child_fields


def _blank(cls: type[BaseElement]) -> BaseElement:
    """An element with no content, and with the defaults of its attributes."""
    element, info = BaseElement.__new__(cls), cls._info
    element._origin = NO_SOURCE
    element._layout.clear_children(element)
    for attribute in info.attributes.values():
        default = attribute.default
        value = None if default is None else attribute.value.parse(default)
        setattr(element, attribute.field, value)
    return element


def _check_content(
    new: BaseElement, content: Content, nodes: list[Node], undeclared: Container[str]
) -> None:
    info = new._info
    choose_fields(new, nodes, (), undeclared)
    check_order(new, content, 0, nodes, ())
    for field, holds, names in info.children:
        if holds == "one" and field not in [node.field for node in nodes]:
            raise lacking(new, f"a <{names[0]}>")
    for cls, member in singles(info).items():
        if member.is_required and not any(isinstance(a.value, cls) for a in nodes):
            raise lacking(new, f"a <{cls.xml_name}>")
    if info.text_field:
        assign_text(new, info.text_field, info.text, text_in(nodes))


def _copy_attributes(old: BaseElement, new: BaseElement) -> None:
    """A default that the file left unsaid belongs to the old name, and is not copied."""
    texts = {
        name: text
        for name, text in attribute_texts(old).items()
        if name in old._origin.specified
        or not is_default(old, old._info.attributes.get(name))
    }
    for name, attribute in new._info.attributes.items():
        if name in texts:
            assign_text(new, attribute.field, attribute.value, texts.pop(name))
        elif attribute.required:
            raise XmlError(f"{name_of(new)} requires the attribute {name}")
    for name, text in texts.items():
        if name in old._info.attributes and not declares_namespace(name):
            raise XmlError(f"{name_of(new)} has no attribute {name}; unset that first")
        new.extra.attributes[name] = text
