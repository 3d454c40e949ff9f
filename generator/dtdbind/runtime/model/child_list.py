"""A field that holds children, and the list that it reads as. Each reports its changes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self, SupportsIndex
from weakref import ref

from ..base.errors import alternatives
from ..base.syntax import escape_text
from .extra import InvalidValue, clear_invalid, invalid_values_of, mark_invalid
from .nodes import EXTRA, index_near
from .parents import link, show_to_collector, unlink
from .slots import NO_CHILDREN, BaseElement, Slot, set_slice, weak_link


class ChildList(list):  # type: ignore[type-arg]  # Cython needs the plain base
    """It reads as any `list`. A change goes through its field, for as long as its `owner` lives.

    `owner` is a weak link to the element. Once the list has a view, that link is a
    `ViewCache`, since a slot for the cache in every list would cost 1% of a tree's memory.
    """

    __slots__ = ("owner",)

    if TYPE_CHECKING:
        owner: Any

    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)

    def append(self, item: object) -> None:
        _change(self, len(self), len(self), [item])

    def extend(self, items: Iterable[object]) -> None:
        self[len(self) :] = list(items)

    def insert(self, index: SupportsIndex, item: object) -> None:
        at = slice(index, None).indices(len(self))[0]
        _change(self, at, at, [item], at == 0)

    def pop(self, index: SupportsIndex = -1) -> Any:
        item = self[index]
        del self[index]
        return item

    def remove(self, item: object) -> None:
        """Take out this very element or, if it is not here, the first that is equal."""
        at = index_of(self, item)
        del self[self.index(item) if at < 0 else at]

    def clear(self) -> None:
        _change(self, 0, len(self), [])

    def reverse(self) -> None:
        _change(self, 0, len(self), self[::-1])

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        _change(self, 0, len(self), sorted(self, key=key, reverse=reverse))

    def __iadd__(self, items: Iterable[object]) -> Self:  # type: ignore[misc]
        self.extend(items)
        return self

    def __imul__(self, times: SupportsIndex) -> Self:
        _change(self, 0, len(self), list(self) * times)
        return self

    def __setitem__(self, index: Any, value: Any) -> None:
        if not isinstance(index, slice):
            at = range(len(self))[index]
            _change(self, at, at + 1, [value])
        elif index.step is None or index.step == 1:
            items = list(value)
            start, stop, _ = index.indices(len(self))
            _change(self, start, max(start, stop), items)
        else:
            items = list(self)
            items[index] = value
            _change(self, 0, len(self), items)

    def __delitem__(self, index: Any) -> None:
        if not isinstance(index, slice):
            at = range(len(self))[index]
            _change(self, at, at + 1, [])
        elif index.step is None or index.step == 1:
            self[index] = ()
        else:
            items = list(self)
            del items[index]
            _change(self, 0, len(self), items)


def _change(
    children: ChildList, start: int, stop: int, items: list[Any], is_first: bool = False
) -> None:
    # `dataclasses.asdict` makes lists of this class, with no owner.
    owner = getattr(children, "owner", None)
    owner = None if owner is None else owner()
    if owner is not None:
        element: BaseElement = owner
        field: ChildField
        for field in element._layout.content_fields.values():
            if field.items(element) is children:
                field.check(element, items)
                field.change(element, start, stop, items, is_first)
                return
    set_slice(children, start, stop, items)


def index_of(children: list[Any], element: object) -> int:
    """The first index of this very element, or -1."""
    if not isinstance(element, BaseElement):
        return -1
    if type(element._parent) is not list:  # so it is there no more than once
        return index_near(children, element, [0, 0])
    for at in range(len(children)):
        if children[at] is element:
            return at
    return -1


class ChildField:
    """The descriptor that stands over a field's slot, and builds the children on first use.

    `number` is its place among the fields of content. `extra.children` is the last, and
    has no `slot`. If it is `plain`, the descriptor deals in values, and the methods
    still in elements.
    """

    def __init__(self, info: Any, number: int) -> None:
        is_extra = number == len(info.children)
        self.info = info
        self.number = number
        self.name: str = EXTRA if is_extra else info.children[number].field
        self.slot: Slot | None = None if is_extra else info.slots[self.name]
        self.is_list: bool = is_extra or info.children[number].holds == "many"
        self.is_required: bool = not is_extra and info.children[number].holds == "one"
        self.plain: Any = None
        self._accepted: set[type] = set()

    def __get__(self, instance: Any, owner: Any) -> object:
        if instance is None:
            return self
        value = self.get(instance)
        if self.plain is None or value is None:
            return value
        return self.plain.values(value) if self.is_list else value.text

    def __set__(self, instance: Any, value: Any) -> None:
        if self.plain is None:
            self.assign(instance, value)
        else:
            self.plain.assign(instance, value)

    def __delete__(self, instance: Any) -> None:
        raise AttributeError(f"{self.name} cannot be deleted; assign it instead")

    def get(self, element: BaseElement) -> Any:
        """The field's value."""
        if self.slot is None:
            if type(element.extra._children) is not ChildList:
                self.store_list(element, ())
            return element.extra._children
        unbuilt = element._unbuilt
        if unbuilt is not None:
            unbuilt.build(element)
        value = self.slot.load(element)
        if value is NO_CHILDREN:
            return self.slot.replace(element, value, self._new_list(element, ()))
        return value

    def get_or_invalid(self, element: BaseElement) -> Any:
        """Like `get`, but gives the `InvalidValue` if there is one in the value's place."""
        return invalid_values_of(element).get(self.name) or self.get(element)

    def items(self, element: BaseElement) -> Sequence[Any]:
        """What the field holds, even if reading it raises. The result may be the live list."""
        unbuilt = element._unbuilt
        if unbuilt is not None:
            unbuilt.build(element)
        value: Any
        if self.slot is None:
            value = None if element._extra is None else element._extra._children
        elif self.slot.is_set(element):
            value = self.slot.load(element)
        else:
            invalid = invalid_values_of(element).get(self.name)
            value = None if invalid is None else invalid.nodes
        if value is None or value is NO_CHILDREN:
            return ()
        return value if self.is_list else (value,)

    def assign(self, element: BaseElement, value: Any) -> None:
        """A list takes a copy of any iterable. The list that was there is left as it is."""
        if type(value) is ChildList and value is self.items(element):  # after `+=`
            return
        items = self._items_in(value)
        self.check(element, items)
        is_blank = element._extra is None and element._unbuilt is None
        if is_blank and self.slot is not None and not self.slot.is_set(element):
            self.fill(element, items)
            return
        old = self.items(element)
        count = len(old)
        if type(old) is ChildList:
            old.owner = None
            self.store_list(element, old)
            clear_invalid(element, self.name)
        elif not (count or items or self.slot is None):
            self.fill(element, items)
        if count or items:
            self.change(element, 0, count, list(items), False)

    def _items_in(self, value: Any) -> list[Any]:
        if not self.is_list:
            return [value] if value is not None or self.is_required else []
        if type(value) is list:
            return value
        if isinstance(value, str):
            return [value]
        if not isinstance(value, Iterable):
            raise self._refusal("a list of ", value)
        return list(value)

    def fill(self, element: BaseElement, items: list[Any]) -> None:
        """Give a field its first value, as a constructor does."""
        assert self.slot is not None
        if not items:
            self.slot.store(element, NO_CHILDREN if self.is_list else None)
        elif self.is_list:
            self.store_list(element, items)
        else:
            self.slot.store(element, items[0])
        for item in items:
            if isinstance(item, BaseElement):
                link(item, element)

    def check(self, element: BaseElement, items: list[Any]) -> None:
        """Raise for what the field cannot hold."""
        for item in items:
            if type(item) not in self._accepted:
                if not self._can_hold(item):
                    raise self._refusal("", item)
                self._accepted.add(type(item))
            if isinstance(item, str) and _has_nodes(element):
                escape_text(item)  # raises for a character that XML forbids

    def _can_hold(self, item: object) -> bool:
        info = self.info
        if isinstance(item, str):
            return self.slot is None or bool(info.has_text)
        if not isinstance(item, BaseElement):
            return False
        if self.slot is None or info.content.kind == "any":
            return True
        is_ours = item._info.binding is info.binding
        return is_ours and info.field_index(item._info.name) == self.number

    def _refusal(self, container: str, found: object) -> TypeError:
        info, name = self.info, "extra.children" if self.slot is None else self.name
        infos = info.binding.infos.values()
        names = [
            a.cls.__name__ for a in infos if info.field_index(a.name) == self.number
        ]
        if self.slot is None or info.content.kind == "any":
            names = ["Element"]
        wanted = alternatives(["str", *names] if self._can_hold("") else names)
        return refusal(info, name, container + wanted, found)

    def change(
        self,
        element: BaseElement,
        start: int,
        stop: int,
        items: list[Any],
        is_first: bool,
    ) -> None:
        """Replace a range of the items by others, which have passed `check`."""
        if _has_nodes(element):
            from .field_changes import replace_items  # only editing needs it

            replace_items(element, self.name, start, stop, items, is_first)
        else:
            self.store(element, start, stop, items)

    def store(
        self, element: BaseElement, start: int, stop: int, items: list[Any]
    ) -> None:
        """Like `change`, but for the field alone: the caller sees to the element's nodes."""
        held = self.items(element)
        for at in range(start, stop):
            if isinstance(held[at], BaseElement):
                unlink(held[at], element)
        if type(held) is ChildList:
            if type(held.owner) is not ref:
                held.owner.update(held, start, stop, items)
            set_slice(held, start, stop, items)
        elif self.is_list:
            self.store_list(element, items)
        else:
            self._store_child(element, items[0] if items else None)
        for item in items:
            if isinstance(item, BaseElement):
                show_to_collector(element, item)
                link(item, element)

    def store_list(self, element: BaseElement, items: Sequence[Any]) -> ChildList:
        """Put a new list in the field's slot, and do nothing else."""
        children = self._new_list(element, items)
        if self.slot is None:
            extra = element.extra if element._extra is None else element._extra
            extra._children = children
        else:
            self.slot.store(element, children)
        return children

    def _new_list(self, element: BaseElement, items: Sequence[Any]) -> ChildList:
        # Compiled, calling the class would cost twice as much.
        children = ChildList.__new__(ChildList)
        if items:
            list.extend(children, items)
        children.owner = weak_link(element)
        element._layout.untrack(element, children)
        return children

    def _store_child(self, element: BaseElement, child: BaseElement | None) -> None:
        assert self.slot is not None
        if child is None and self.is_required:
            name = self.info.children[self.number].names[0]
            cause = f"<{element.xml_name}> lost its required child <{name}>"
            invalid = InvalidValue(None, f"{cause}; assign .{self.name}")
            mark_invalid(element, self.name, invalid)
            return
        self.slot.store(element, child)
        if element._extra is not None:
            clear_invalid(element, self.name)


def refusal(info: Any, member: str, wanted: str, found: object) -> TypeError:
    """The error for a value that a member of the class with this info cannot hold."""
    given = "None" if found is None else type(found).__name__
    if isinstance(found, BaseElement) and found._info.binding is not info.binding:
        given += " of another package"
    return TypeError(f"{info.cls.__name__}.{member} takes {wanted}, not {given}")


def _has_nodes(element: BaseElement) -> bool:
    """Whether an element has a list of nodes, or a source from which to make one."""
    if element._content is not None:
        return True
    return element._number != 0 and element._origin.expanded is not None
