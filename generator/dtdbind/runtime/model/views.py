"""Members that store nothing, but read and edit the parent's fields.

`View` and `Single` give the children of one class within a list of several classes.
`OneOf` gives whichever of several fields has a child. With the setting `plain-text`,
`PlainText` gives the values of a field's children, which stay elements in its slot.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from copy import copy
from functools import cache, cached_property
from typing import Any, Generic, Self, TypeVar, overload

from ..base.errors import XmlError, alternatives
from .child_list import ChildField, ChildList, index_of, refusal
from .element_info import ElementInfo
from .extra import field_text, field_value
from .nodes import Node
from .parents import parents_of
from .slots import BaseElement
from .view_positions import PositionIndex, insert_child, view_cache

E = TypeVar("E", bound=BaseElement)
T = TypeVar("T")

_QUICK_TO_SCAN = 50  # in a list this short, looking is faster than keeping an index


class _Member(Generic[T]):
    """A descriptor that reads as a `T`."""

    _name: str

    @overload
    def __get__(self, parent: None, owner: object = None) -> Self: ...

    @overload
    def __get__(self, parent: BaseElement, owner: object = None) -> T: ...

    def __get__(self, parent: BaseElement | None, owner: object = None) -> object:
        return self if parent is None else self.read(parent)

    def read(self, parent: BaseElement) -> object:
        raise NotImplementedError


class View(_Member[MutableSequence[E]]):
    """A member that reads as a live list of the children of class `E`."""

    def __init__(self, name: str, find_class: Callable[[], type[E]]) -> None:
        self._name = name
        self._find_class = find_class  # the class may be defined later in its module

    def selection(self, parent: BaseElement) -> Selection[E]:
        return Selection(parent, self._find_class(), self._name)

    read = selection

    def __set__(self, parent: BaseElement, elements: Iterable[E]) -> None:
        view = self.selection(parent)
        if not isinstance(elements, Iterable):
            raise view._refusal(elements, "a list of ")
        # `+=` assigns the view that it has just edited.
        if not (isinstance(elements, Selection) and view.is_same(elements)):
            view[:] = elements


class Single(_Member[T]):
    """A member for a child that occurs at most once, but has no fixed place in the list.

    It reads and is assigned like a field of type `T`.
    """

    def __init__(
        self, name: str, find_class: Callable[[], Any], field: str, required: bool
    ) -> None:
        self._name, self._find_class = name, find_class
        self._field, self.is_required = field, required

    @cached_property
    def _cls(self) -> Any:
        return self._find_class()

    def read(self, parent: BaseElement) -> object:
        children, cls = getattr(parent, self._field), self._cls
        if len(children) < _QUICK_TO_SCAN:
            for node in children:
                if isinstance(node, cls):
                    return node
        elif positions := view_cache(children).positions_of(children, cls):
            return children[positions[0]]
        if self.is_required:
            raise XmlError(
                f"<{parent.xml_name}> lacks its required <{cls.xml_name}>;"
                f" correct the file, or assign .{self._name}"
            )
        return None

    def selection(self, parent: BaseElement) -> Selection[Any]:
        return Selection(parent, self._cls, self._name)

    def __set__(self, parent: BaseElement, child: T) -> None:
        view = self.selection(parent)
        if child is None:
            view.clear()
        elif view:
            view[0] = child
        else:
            view.append(child)


class OneOf(_Member[T]):
    """A member for a choice, such as `(iban | card)`, whose branches are these `fields`."""

    def __init__(self, name: str, fields: tuple[str, ...], required: bool) -> None:
        self._name, self.fields, self._required = name, fields, required

    def _children(self, parent: BaseElement) -> dict[str, BaseElement]:
        """The children that are there, by their fields. A valid parent has at most one."""
        fields = parent._info.content_fields
        return {n: child for n in self.fields for child in fields[n].items(parent)}

    def _branches(self, info: ElementInfo) -> dict[ElementInfo, str]:
        children = (child for child in info.children if child.field in self.fields)
        return {info.binding.infos[child.names[0]]: child.field for child in children}

    def read(self, parent: BaseElement) -> object:
        found = [*self._children(parent).values()]
        if len(found) == 1 or not (found or self._required):
            return found[0] if found else None
        if found:
            cause = "has " + " and ".join(f"<{child.xml_name}>" for child in found)
        else:
            names = [f"<{info.name}>" for info in self._branches(parent._info)]
            cause = f"lacks its required {alternatives(names)}"
        raise XmlError(
            f"<{parent.xml_name}> {cause}; correct the file, or assign .{self._name}"
        )

    def __set__(self, parent: BaseElement, child: T) -> None:
        fields, branches = parent._info.content_fields, self._branches(parent._info)
        name = branches.get(child._info) if isinstance(child, BaseElement) else None
        if name is None and (child is not None or self._required):
            wanted = alternatives([info.cls.__name__ for info in branches])
            raise refusal(parent._info, self._name, wanted, child)
        old = self._children(parent)
        if name and old and name not in old:
            _replace_child(parent, old.popitem()[1], Node(child, name))
        elif name:
            fields[name].assign(parent, child)
        for other in old.keys() - {name}:
            fields[other].assign(parent, None)


def _replace_child(parent: BaseElement, old: BaseElement, new: Node) -> None:
    """Put a child in the very place of one that is in another field."""
    from .field_changes import editable
    from .splice import Change  # only editing needs these

    content = editable(parent)
    change = Change(parent, content)
    change.replace(content.position(old), [new])
    change.commit()


@cache
def singles(info: ElementInfo) -> dict[type[BaseElement], Single[Any]]:
    """The `Single` members of a parent, by the class of their child."""
    members = vars(info.cls).values()
    return {m._cls: m for m in members if isinstance(m, Single)}


class _ListLike(MutableSequence[T]):
    """A sequence that compares and prints as a list."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | _ListLike):
            return NotImplemented
        return [*self] == [*other]

    def __repr__(self) -> str:
        return repr([*self])


class Selection(_ListLike[E]):
    """What a `View` reads as: the children of one class, as a list that edits its parent."""

    def __init__(self, parent: BaseElement, cls: type[E], name: str) -> None:
        self._parent, self.cls, self._name = parent, cls, name
        info = parent._info
        self.field = info.children[info.field_index(cls.xml_name) or 0].field

    @property
    def _children(self) -> ChildList:
        children: ChildList = getattr(self._parent, self.field)
        return children

    def _refusal(self, found: object, container: str = "") -> TypeError:
        wanted = container + self.cls.__name__
        return refusal(self._parent._info, self._name, wanted, found)

    def _checked(self, child: object) -> E:
        if not isinstance(child, self.cls):
            raise self._refusal(child)
        return child

    def is_same(self, other: Selection[Any]) -> bool:
        return other._parent is self._parent and other.cls is self.cls

    def _members(self) -> list[E]:
        cls = self.cls
        return [node for node in self._children if isinstance(node, cls)]

    def _positions(self) -> PositionIndex:
        children = self._children
        return view_cache(children).positions_of(children, self.cls)

    def __len__(self) -> int:
        return len(self._positions())

    def __iter__(self) -> Iterator[E]:
        return iter(self._members())

    def __reversed__(self) -> Iterator[E]:
        return reversed(self._members())

    def index(self, value: object, start: int = 0, stop: int | None = None) -> int:
        for index in range(*slice(start, stop).indices(len(self))):
            if self[index] is value or self[index] == value:
                return index
        raise ValueError("this element is not in the view")

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._members()[index]
        return self._children[self._positions()[index]]

    def __setitem__(self, index: int | slice, value: Any) -> None:
        if isinstance(index, slice):
            members = self._members()
            members[index] = map(self._checked, value)
            self._assign(members)
        else:
            self._children[self._positions()[index]] = self._checked(value)

    def __delitem__(self, index: int | slice) -> None:
        if isinstance(index, slice):
            members = self._members()
            del members[index]
            self._assign(members)
        else:
            del self._children[self._positions()[index]]

    def remove(self, value: E) -> None:
        """Take out this very element or, if it is not here, the first that is equal."""
        at = index_of(self._children, value) if isinstance(value, self.cls) else -1
        del self._children[self._positions()[self.index(value)] if at < 0 else at]

    def extend(self, values: Iterable[E]) -> None:
        super().extend([*map(self._checked, values)])

    def clear(self) -> None:
        self._assign([])

    def reverse(self) -> None:
        self._assign(self._members()[::-1])

    def insert(self, index: int, value: E) -> None:
        self._checked(value)
        if (index := slice(index, None).indices(len(self))[0]) < len(self):
            self._children.insert(self._positions()[index], value)
        else:
            insert_child(self._parent, self.field, self.cls, value, is_last=True)

    def append(self, value: E) -> None:
        child = self._checked(value)
        insert_child(self._parent, self.field, self.cls, child, is_last=False)

    def _assign(self, members: list[E]) -> None:
        """Replace the members. One that stays never moves past a child of another class."""
        children = self._children
        staying = {id(member) for member in members}
        places = [at for at, node in enumerate(children) if isinstance(node, self.cls)]
        surplus = len(places) - len(members)
        gone = {at for at in places if id(children[at]) not in staying}
        dropped = set(sorted(places, key=lambda at: at not in gone)[: max(surplus, 0)])
        old = {id(children[at]) for at in places}
        new_ones = -surplus
        queue = deque(members)
        result: list[object] = []
        for at, node in enumerate(children):
            if not isinstance(node, self.cls):
                result.append(node)
            elif at not in dropped:
                while new_ones > 0 and at not in gone and id(queue[0]) not in old:
                    result.append(queue.popleft())
                    new_ones -= 1
                result.append(queue.popleft())
        children[:] = result
        for member in queue:
            insert_child(self._parent, self.field, self.cls, member, is_last=True)


class PlainText:
    """Converts between the children in a field, which are described by `child`, and values."""

    def __init__(self, field: ChildField, owner: ElementInfo, child: Any) -> None:
        self._owner, self.field, self.child = owner, field, child
        holds = child.text.holds
        self._classes = (*holds, int) if float in holds else holds

    def values(self, children: list[Any]) -> Values:
        return Values(self, children)

    def assign(self, parent: BaseElement, value: Any) -> None:
        field = self.field
        old = field.items(parent)
        if not field.is_list:
            is_absent = value is None and not field.is_required
            new = None if is_absent else self.element(value, *old)
            if not old or new is not old[0]:
                field.assign(parent, new)
        elif isinstance(value, str) or not isinstance(value, Iterable):
            raise self._refusal("a list of ", value)
        elif type(value) is not Values or value._children is not old:  # else after `+=`
            field.assign(parent, self.elements(value, old))

    def element(self, value: Any, old: Any = None) -> Any:
        """A child with this value. That is `old`, unless a copy of its parent has it too."""
        if isinstance(value, self.child.cls):
            return value
        if not isinstance(value, self._classes):
            raise self._refusal("", value)
        if old is None:
            return self.child.cls(value)
        if field_value(old, "text") is not value:
            old = copy(old) if len(parents_of(old)) > 1 else old
            old.text = value
        return old

    def elements(self, values: Iterable[Any], old: Iterable[Any] = ()) -> list[Any]:
        """A child for each value. An `old` one with the same text stays as it is written."""
        spare: dict[str | None, deque[Any]] = {}
        for child in old:
            spare.setdefault(self._text_of(child), deque()).append(child)
        children = [self.element(value) for value in values]
        for at, child in enumerate(children if spare else ()):
            if same := spare.get(self._text_of(child)):
                children[at] = same.popleft()
        return children

    def _text_of(self, child: BaseElement) -> str | None:
        return field_text(child, "text", self.child.text)

    def _refusal(self, container: str, found: object) -> TypeError:
        wanted = alternatives([a.holds[0].__name__ for a in self.child.text.options])
        return refusal(self._owner, self.field.name, container + wanted, found)


class Values(_ListLike[Any]):
    """What a plain field reads as if its child can repeat."""

    def __init__(self, plain: PlainText, children: list[Any]) -> None:
        self._plain, self._children = plain, children

    def __len__(self) -> int:
        return len(self._children)

    def __iter__(self) -> Iterator[Any]:
        return (child.text for child in self._children)

    def __repr__(self) -> str:
        return repr([field_value(child, "text") for child in self._children])

    def __reduce__(self) -> tuple[object, ...]:
        return list, ([*self],)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [child.text for child in self._children[index]]
        return self._children[index].text

    def __setitem__(self, index: Any, value: Any) -> None:
        old = self._children[index]
        if isinstance(index, slice):
            self._children[index] = self._plain.elements(value, old)
        elif (new := self._plain.element(value, old)) is not old:
            self._children[index] = new

    def __delitem__(self, index: int | slice) -> None:
        del self._children[index]

    def insert(self, index: int, value: Any) -> None:
        self._children.insert(index, self._plain.element(value))

    def extend(self, values: Iterable[Any]) -> None:
        self._children.extend(self._plain.elements(values))

    def reverse(self) -> None:
        self._children.reverse()
