"""An element's private members, and how the hot loops reach its fields.

This is the plain Python version, which calls a package's generated readers and writers.
`slots.pyx` has the same classes, and goes to each slot by its offset.
"""

from __future__ import annotations

from _thread import RLock
from collections.abc import Callable, Sequence
from operator import attrgetter
from types import MemberDescriptorType
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias
from weakref import ref

from ..xml.tape import SEPARATOR, Tape
from .element_info import ElementInfo
from .nodes import Content
from .origin import NO_SOURCE, Origin

NO_CHILDREN = object()
"""Stands in a slot for an empty list until it is read. Most lists of most elements are empty."""

_new = object.__new__
_REPLACING = RLock()


class UnbuiltContent:
    """The tape on which some elements' children wait, and the way to build them."""

    tape: Tape
    _lock: RLock

    def __new__(cls, *arguments: object) -> Self:
        content = super().__new__(cls)
        content._lock = RLock()
        return content

    def build(self, element: BaseElement) -> None:
        """Fill an element's fields of children, unless another thread just has."""
        with self._lock:
            if element._unbuilt is self:
                self._build(element)
                element._unbuilt = None  # last, for threads that read without the lock

    def _build(self, element: BaseElement) -> None:
        raise NotImplementedError


class BaseElement:
    """What every element holds besides its fields.

    `_number` is its number in the document that it was read from, counting from 1, or else 0.
    `_tape_index` is that of its start tag on the tape. Until its children are first asked
    for, `_unbuilt` has them. Such content always fits the fields, and is unedited.
    `parents.py` explains `_parent`, and `nodes.py` explains `_content`.
    """

    __slots__ = (
        "_origin",
        "_extra",
        "_unbuilt",
        "_parent",
        "_content",
        "_number",
        "_tape_index",
        "__weakref__",
    )

    xml_name: ClassVar[str]
    """The element's name in XML."""

    if TYPE_CHECKING:  # so that `typing.get_type_hints` gives only what is public
        _info: ClassVar[ElementInfo]
        _layout: ClassVar[SlotLayout]
        _origin: Origin
        _extra: Any  # an `ExtraBase`, or None
        _unbuilt: UnbuiltContent | None
        _parent: Any
        _content: Content | None
        _number: int
        _tape_index: int
        _extra_class: ClassVar[type[Any]]

        @property
        def extra(self) -> Any: ...

    else:

        def __new__(cls, /, *arguments, **fields):
            element = object.__new__(cls)
            getattr(cls, "_layout", None)  # the first use puts the descriptors in place
            element._origin = NO_SOURCE
            element._extra = element._unbuilt = None
            element._parent = element._content = None
            element._number = element._tape_index = 0
            return element


Item: TypeAlias = BaseElement | str
"""What a field of content holds."""


class ExtraSlots:
    """What an `Extra` holds. In some files most elements have one, so it must be quick to make."""

    __slots__ = ("attributes", "_children", "_invalid", "_owner")

    def __init__(
        self,
        attributes: dict[str, str] | None = None,
        children: list[Any] | None = None,
    ) -> None:
        self.attributes: dict[str, str] = {} if attributes is None else attributes
        self._children = children
        self._invalid: dict[str, Any] | None = None  # an `InvalidValue` by its field
        self._owner: Any = None  # a weak link to the element


class Slot:
    """The storage of one field, with nothing built or copied on the way."""

    def __init__(self, member: MemberDescriptorType) -> None:
        self.load: Callable[[BaseElement], Any] = member.__get__
        self.store: Callable[[BaseElement, object], None] = member.__set__
        self.clear: Callable[[BaseElement], None] = member.__delete__

    def replace(self, element: BaseElement, old: object, new: object) -> Any:
        """Store `new`, unless another thread has replaced `old` first. Returns what is there."""
        with _REPLACING:
            if self.load(element) is old:
                self.store(element, new)
        return self.load(element)

    def is_set(self, element: BaseElement) -> bool:
        try:
            self.load(element)
        except AttributeError:
            return False
        return True


class SlotLayout:
    """Reads, writes and compares the instances of one class."""

    def __init__(self, info: ElementInfo) -> None:
        self.info = info
        self.table: Any = None
        """The class's `ReadTable`, once a file has needed it."""
        self.private_class: type | None = None
        """The subclass for instances with an invalid value, once there is one."""
        self.name = info.name
        self.closing = f"</{info.name}>"
        self.has_child_fields = info.has_child_fields
        self.is_empty = info.is_empty
        self.has_text = info.has_text
        self.has_plain_text = info.has_plain_text
        self.is_mixed = info.has_text and info.has_child_fields
        self.text_field, self.field_for_text = info.text_field, info.field_for_text
        self.content_fields = info.content_fields
        self._cls = info.cls
        self._children = [
            (info.slots[field].load, holds == "many")
            for field, holds, _ in info.children
        ]
        self._empty_fields = [
            (info.slots[field].store, NO_CHILDREN if holds == "many" else None)
            for field, holds, _ in info.children
        ]
        self._read = info.reader()
        self._values = attrgetter(
            "_info", "xml_name", *(each.field for each in info.attributes.values())
        )

    def untrack(self, element: BaseElement, part: object) -> None:
        """If an instance is hidden from the cycle collector, hide a part or a copy of it too.

        Compiled code hides the elements that it loads, since a tree of plain values has
        no cycles, and the collector would add up to 40% to the time of a full visit.
        """

    def track(self, element: BaseElement) -> bool:
        """Show an instance and its parts to the collector. Says whether they were hidden."""
        return False

    def clear_children(self, element: BaseElement) -> None:
        """Make each field of children empty."""
        for store, nothing in self._empty_fields:
            store(element, nothing)

    def read(self, tape: Tape, index: int, origin: Origin) -> BaseElement | None:
        """An element with a start tag's attributes. None if one of them does not fit.

        The slot of a required attribute that the tag lacks is left unset.
        """
        element: BaseElement = _new(self._cls)
        tag = tape.tags[index]
        element._origin = origin
        element._extra = element._unbuilt = None
        element._parent = element._content = None
        try:
            self._read(element, tag.split(SEPARATOR) if tag else [])
        except ValueError:
            return None
        return element

    def write(self, element: BaseElement) -> str:
        """An element's start tag with its declared attributes, left unclosed."""
        return self.info.writer(element)

    def write_to(self, element: BaseElement, texts: list[str]) -> None:
        """Like `write`, but this adds the tag to a list, perhaps in pieces."""
        texts.append(self.info.writer(element))

    def same(self, first: BaseElement, second: BaseElement) -> bool:
        """True only if two elements surely have the same declared attributes."""
        try:
            pairs = zip(self._values(first), self._values(second), strict=True)
        except AttributeError:
            return False
        for ours, theirs in pairs:
            if ours is not theirs and not (type(ours) is str and ours == theirs):
                return False
        return True

    def nodes(self, element: BaseElement) -> Sequence[Item]:
        """The content of an element that has no `_extra`. The result may be a live list."""
        if self.is_empty:
            return ()
        if self.text_field or type(element) is not self._cls:
            return self.info.nodes(element)
        if (unbuilt := element._unbuilt) is not None:
            unbuilt.build(element)
        nodes: list[Item] = []
        for load, is_list in self._children:
            if (value := load(element)) is None or value is NO_CHILDREN:
                continue
            if not is_list:
                nodes.append(value)
            elif len(self._children) == 1:
                return value  # type: ignore[no-any-return]
            else:
                nodes += value
        return nodes

    def push(self, element: BaseElement, stack: list[object]) -> None:
        """Put the `nodes` of an element on a stack, the first on top."""
        stack += reversed(self.nodes(element))


def needs_no_escaping(text: str) -> bool:
    """True only if it can be written as it is, in text and in an attribute's value."""
    return text.isalnum()


def set_slice(held: list[Any], start: int, stop: int, items: list[Any]) -> None:
    """Replace a range of a list, without the methods of its subclass."""
    list.__setitem__(held, slice(start, stop), items)


weak_link = ref
