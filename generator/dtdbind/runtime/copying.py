"""Copying and pickling. Both protocols recurse, so here a tree goes one element at a time.

An element's copy, its *twin*, starts blank and is filled in its turn. Children that are still
unbuilt stay so: a deep copy shares their tape, and a pickle has a dump of their part of it.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from types import MemberDescriptorType
from typing import Any, Literal, TypeAlias

from .base.collector import collector_paused
from .base.errors import XmlError
from .base.memo import Memo
from .model.child_list import ChildField
from .model.extra import InvalidValue, declared_class, field_value, mark_invalid
from .model.nodes import ordered
from .model.origin import NO_SOURCE
from .model.slots import BaseElement, Slot
from .model.tree import check_depth, checked_content, order_of
from .read.builder import dump_content, restore_content

Convert: TypeAlias = Callable[[Any], Any]

Snapshot: TypeAlias = tuple[Any, ...]
"""An element's origin, number, values, children, `extra` and nodes.

Its children are a dictionary by field. If they are unbuilt, they are the dump, or the
place on the tape.
"""

Purpose: TypeAlias = Literal["shallow copy", "copy", "pickle", "pickle with text"]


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


def _snapshot(element: BaseElement, convert: Convert, purpose: Purpose) -> Snapshot:
    info, cls = element._info, declared_class(element)
    try:
        values = {field: getattr(element, field) for field in info.value_fields}
    except (XmlError, AttributeError):  # a value is invalid, or has been deleted
        values = {field: field_value(element, field) for field in info.value_fields}
    if purpose == "copy":
        values = {field: convert(value) for field, value in values.items()}
    for name in (*_ADDED_SLOTS[cls], *(vars(element) if cls.__dictoffset__ else ())):
        if hasattr(element, name):
            values[name] = convert(getattr(element, name))
    children: object = None
    if (unbuilt := element._unbuilt) is not None:
        if purpose == "copy":
            children = unbuilt, element._tape_index
        elif purpose != "shallow copy":  # which must share the very children
            children = dump_content(unbuilt, element)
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
    origin = element._origin.without_text if purpose == "pickle" else element._origin
    return origin, element._number, values, children, kept, nodes


def _fill(element: BaseElement, snapshot: Snapshot) -> None:
    """The origin comes last, so that filling the fields is not taken for an edit."""
    origin, number, values, children, kept, nodes = snapshot
    if type(children) is dict:
        values = values | children
    for field, value in values.items():
        if type(value) is InvalidValue:
            mark_invalid(element, field, value)
        else:
            setattr(element, field, value)
    if kept:
        element.extra.attributes, element.extra.children = kept
    element._origin = origin or NO_SOURCE
    element._number, element._content = number, nodes
    if isinstance(children, bytes):
        restore_content(element, children)
    elif isinstance(children, tuple):
        element._unbuilt, element._tape_index = children


def blank(cls: type[BaseElement]) -> BaseElement:
    return BaseElement.__new__(cls)


class _PickledBlank:
    """It becomes a blank element when it is unpickled."""

    def __init__(self, element: BaseElement) -> None:
        self.element = element

    def __reduce__(self) -> tuple[object, ...]:
        return blank, (declared_class(self.element),)


class _Twins:
    """`memo` has the twins by their elements' ids. Those in `pending` are to be filled."""

    def __init__(self, memo: dict[int, Any], is_pickle: bool) -> None:
        self.memo = memo
        self.is_pickle = is_pickle
        self.pending: list[tuple[BaseElement, Any]] = []

    def of(self, value: Any) -> Any:
        """What stands for a value in the copy."""
        if value is None or type(value) is str or type(value) is int:
            return value
        if not isinstance(value, BaseElement):
            is_shared = self.is_pickle or type(value) in (bool, InvalidValue)
            return value if is_shared else deepcopy(value, self.memo)
        element: BaseElement = value
        twin = self.memo.get(key := id(element))
        if twin is None:
            if self.is_pickle:
                twin = _PickledBlank(element)
            else:
                is_usual = element._extra is None
                twin = blank(type(element) if is_usual else declared_class(element))
                element._layout.untrack(element, twin)
            self.memo[key] = twin
            self.pending.append((element, twin))
        return twin

    def copy_into(self, twin: BaseElement, element: BaseElement) -> None:
        """For most elements this needs no snapshot, and is ten times as fast."""
        layout, unbuilt = element._layout, element._unbuilt
        is_usual = layout.name and type(element) is layout.info.cls
        if not (is_usual and element._extra is None and element._content is None):
            _fill(twin, _snapshot(element, self.of, "copy"))
            return
        slot: Slot
        for slot in layout.info.value_slots:
            if slot.is_set(element):
                value = slot.load(element)
                if type(value) is list:
                    slot.store(twin, [self.of(word) for word in value])
                else:
                    slot.store(twin, self.of(value))
        if unbuilt is None and layout.has_child_fields:
            layout.clear_children(twin)
            field: ChildField
            for field in layout.content_fields.values():
                if items := field.items(element):
                    field.fill(twin, [self.of(item) for item in items])
        twin._origin, twin._number = element._origin, element._number
        twin._unbuilt, twin._tape_index = unbuilt, element._tape_index


@collector_paused
def flatten(root: BaseElement, *, keeps_text: bool) -> list[tuple[Any, Snapshot]]:
    """A tree for a pickle. With `keeps_text`, it keeps the text that it was read from."""
    purpose: Purpose = "pickle with text" if keeps_text else "pickle"
    twins = _Twins({}, True)
    twins.of(root)
    flat = [(twin, _snapshot(each, twins.of, purpose)) for each, twin in twins.pending]
    if len(flat) > 1 or root._unbuilt is None:
        check_depth(root)
    return flat


@collector_paused
def rebuild(flat: list[tuple[Any, Snapshot]]) -> Any:
    for twin, snapshot in flat:
        _fill(twin, snapshot)
    return flat[0][0]


def shallow_copy(element: BaseElement) -> BaseElement:
    twin = blank(declared_class(element))
    _fill(twin, _snapshot(element, lambda node: node, "shallow copy"))
    return twin


@collector_paused
def deep_copy(root: BaseElement, memo: dict[int, Any]) -> BaseElement:
    twins = _Twins(memo, False)
    result: BaseElement = twins.of(root)
    while twins.pending:
        element, twin = twins.pending.pop()
        twins.copy_into(twin, element)
    return result
