"""Giving an element another class, with the same attributes and content."""

from __future__ import annotations

from ..base.errors import XmlError
from ..grammar.declarations import declares_namespace
from ..model.element_info import BaseElement
from ..model.invalid_values import declared_class
from ..model.tree import content
from ..model.views import singles
from ..save.content import ContentMarkup, markup_of, nodes_in
from ..save.renaming import keeps_tags
from ..write.tags import attribute_texts, is_default
from .editor import Editor
from .fields import Window, choose_fields, name_of, undeclared_in
from .storing import assign_text, fill


def retag(editor: Editor, element: BaseElement, cls: type[BaseElement]) -> BaseElement:
    editor.check(element, elements_only=True)
    info = getattr(cls, "_info", None)
    if not (info and info.name and info.binding is element._info.binding):
        raise TypeError(f"expected the class of a declared element, not {cls!r}")
    editor.index.locate(element)
    if cls is declared_class(element):
        return element
    unset = [a.field for a in info.attributes.values() if a.required]
    lists = [child.field for child in info.children if child.holds == "many"]
    unset += [child.field for child in info.children if child.holds != "many"]
    new = cls(**dict.fromkeys(unset), **{field: [] for field in lists})
    # It stands for the old element in the source, so that its tags keep their spelling.
    new._origin, new._at = element._origin, element._at
    _copy_attributes(element, new)

    old = None if _has_same_content(new, element) else editor.markup(element)
    pieces = old.converted(info, old.source) if old else []
    nodes = nodes_in(pieces) if old else content(element)
    order = choose_fields(Window(new, None, [], None), nodes, undeclared_in(element))
    for field, holds, names in info.children:
        if holds == "one" and field not in dict(order):
            raise XmlError(f"{name_of(new)} cannot do without a <{names[0]}>")
    for single, is_required in singles(info).items():
        if is_required and not any(isinstance(node, single) for _, node in order):
            raise XmlError(f"{name_of(new)} cannot do without a <{single.xml_name}>")
    fill(new, order)
    editor.swap(element, new)
    if old:
        editor.attach(new, ContentMarkup(pieces, old.source, old.newline))
        element.extra._markup = old.copy()  # the new element has taken its comments
    return new


def _has_same_content(new: BaseElement, old: BaseElement) -> bool:
    """Whether both classes read the content alike, so that a save can take it from the source."""
    return (
        markup_of(old) is None
        and new._info.has_text == old._info.has_text
        and new._info.text is old._info.text
        and keeps_tags(new, old)
    )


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
