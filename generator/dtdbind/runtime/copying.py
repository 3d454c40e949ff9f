"""Copying and pickling. A tree goes as a flat list, since both protocols recurse.

Children that are still unbuilt stay so: a deep copy shares their tape, and a pickle
has a dump of their part of it.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from types import MemberDescriptorType
from typing import Any, Literal, NamedTuple, TypeAlias

from .base.collector import collector_paused
from .base.errors import XmlError
from .base.memo import Memo
from .model.extra import InvalidValue, declared_class, field_value, mark_invalid
from .model.nodes import ordered
from .model.origin import NO_SOURCE, WITHOUT_SOURCE, Origin
from .model.slots import BaseElement
from .model.tree import check_depth, checked_content, order_of
from .read.builder import dump_content, restore_content
from .read.reading import read
from .xml.expanded_source import ExpandedSource

Convert: TypeAlias = Callable[[Any], Any]

Snapshot: TypeAlias = tuple[Any, ...]
"""An element's class, origin, number, values, children, `extra` and nodes.

Its children are a dictionary by field, in which each child is its index in the flat list.
If they are unbuilt, they are the dump, or the element that they can be had from.
"""

Purpose: TypeAlias = Literal["copy", "pickle", "pickle with text"]

_UNSET = object()


class _Link(NamedTuple):
    """An element in a subclass's own member, such as its parent. It is copied as a child is."""

    element: object


def _added_slots(cls: type[BaseElement]) -> list[str]:
    """Those that a user's subclass has, or that hold an undeclared element's name."""
    generated = cls._info.cls.__mro__ if cls._info.name else BaseElement.__mro__
    return [
        name
        for base in cls.__mro__
        if base not in generated
        for name, member in vars(base).items()
        if isinstance(member, MemberDescriptorType)
    ]


_ADDED_SLOTS = Memo(_added_slots)


def _each(value: Any, convert: Convert) -> Any:
    if isinstance(value, InvalidValue):
        return value._replace(nodes=_each(value.nodes, convert))
    if isinstance(value, list):
        return [convert(item) for item in value]
    return convert(value)


def _without_text(origin: Origin) -> Origin | None:
    """None stands for `NO_SOURCE`, which keeps a pickle small."""
    key = origin.namespaces, origin.specified, origin.always_written
    return WITHOUT_SOURCE[key] if any(key) else None


def _snapshot(
    element: BaseElement, convert: Convert, purpose: Purpose | None
) -> Snapshot:
    """Without a `purpose`, it is for a shallow copy, which must share the very children."""
    info, cls = element._info, declared_class(element)
    try:
        values = dict(zip(info.value_fields, info.values_of(element), strict=False))
    except (XmlError, AttributeError):  # a value is invalid, or has been deleted
        values = {field: field_value(element, field) for field in info.value_fields}
    for name in (*_ADDED_SLOTS[cls], *(vars(element) if cls.__dictoffset__ else ())):
        if isinstance(value := getattr(element, name, _UNSET), BaseElement):
            values[name] = _Link(convert(value))
        elif value is not _UNSET:
            values[name] = value
    children: object = None
    if purpose and (unbuilt := element._unbuilt) is not None:
        is_copy = purpose == "copy"
        children = (
            (unbuilt, element._tape_index)
            if is_copy
            else dump_content(unbuilt, element)
        )
    if children is None and info.has_child_fields:
        fields = info.content_fields
        children = {
            c.field: _each(fields[c.field].get_or_invalid(element), convert)
            for c in info.children
        }
    kept = nodes = None
    if (extra := element._extra) is not None:
        kept = dict(extra.attributes), _each(extra._children or [], convert)
    if element._content is not None and purpose != "pickle":
        from .model.field_changes import copy_content  # few trees need it

        checked_content(element)
        nodes = copy_content(element, convert)
    elif order := order_of(element):
        nodes = ordered([(field, convert(item)) for field, item in order])
    origin = _without_text(element._origin) if purpose == "pickle" else element._origin
    return cls, origin, element._number, values, children, kept, nodes


def _fill(element: BaseElement, snapshot: Snapshot, convert: Convert) -> None:
    """The origin comes last, so that filling the fields is not taken for an edit."""
    _, origin, number, values, children, kept, nodes = snapshot
    if isinstance(children, dict):
        values = values | {field: _each(v, convert) for field, v in children.items()}
    for field, value in values.items():
        if type(value) is InvalidValue:
            mark_invalid(element, field, value)
        elif type(value) is _Link:
            setattr(element, field, convert(value.element))
        else:
            setattr(element, field, value)
    if kept:
        element.extra.attributes = kept[0]
        element.extra.children = _each(kept[1], convert)
    for node in nodes.nodes if nodes else ():
        if type(node.value) is int:
            node.value = node.item = convert(node.value)
    element._origin = origin or NO_SOURCE
    element._number, element._content = number, nodes
    if isinstance(children, bytes):
        restore_content(element, children)
    elif isinstance(children, tuple):
        element._unbuilt, element._tape_index = children


def _flatten(
    root: BaseElement, purpose: Purpose
) -> tuple[list[BaseElement], list[Snapshot]]:
    """Each built element of a tree, once, and its snapshot."""
    members, indexes = [root], {id(root): 0}

    def convert(node: object) -> object:
        if not isinstance(node, BaseElement):
            return node
        if id(node) not in indexes:
            indexes[id(node)] = len(members)
            members.append(node)
        return indexes[id(node)]

    # The loop goes on over what `convert` adds to the list.
    return members, [_snapshot(each, convert, purpose) for each in members]


def _rebuild(
    snapshots: list[Snapshot], made: dict[int, BaseElement]
) -> list[BaseElement]:
    """`made` has, by index, the elements that exist already."""
    members = [
        made[at] if at in made else BaseElement.__new__(snapshot[0])
        for at, snapshot in enumerate(snapshots)
    ]

    def convert(node: Any) -> object:
        return members[node] if isinstance(node, int) else node

    for at, snapshot in enumerate(snapshots):
        if at not in made:
            _fill(members[at], snapshot, convert)
    return members


def flatten(root: BaseElement, *, keeps_text: bool) -> list[Snapshot]:
    """A tree for a pickle. With `keeps_text`, it keeps the text that it was read from."""
    members, snapshots = _flatten(root, "pickle with text" if keeps_text else "pickle")
    if len(members) > 1 or root._unbuilt is None:
        check_depth(root)
    return snapshots


def rebuild(snapshots: list[Snapshot]) -> BaseElement:
    return _rebuild(snapshots, {})[0]


def shallow_copy(element: BaseElement) -> BaseElement:
    twin = BaseElement.__new__(declared_class(element))
    _fill(twin, _snapshot(element, lambda node: node, None), lambda node: node)
    return twin


@collector_paused
def deep_copy(root: BaseElement, memo: dict[int, Any]) -> BaseElement:
    members, snapshots = _flatten(root, "copy")
    for _, _, _, values, _, _, _ in snapshots:
        for field, value in values.items():
            if not (value is None or isinstance(value, str | int)):
                values[field] = deepcopy(value, memo)
    made = {at: memo[id(each)] for at, each in enumerate(members) if id(each) in memo}
    copies = _rebuild(snapshots, made)
    memo.update(zip(map(id, members), copies, strict=True))
    return copies[0]


@collector_paused
def copy_of_root(root: BaseElement, expanded: ExpandedSource | None) -> BaseElement:
    """A deep copy. If nothing was edited, it is much quicker to read the text again."""
    from .save.original import first_change

    if expanded is not None and root._origin.expanded is expanded and root._number == 1:
        old, _ = read(root._info.binding, expanded)
        pairs = [(root, old)]
        if first_change(pairs, 0) == len(pairs):
            return old
    return deep_copy(root, {})
