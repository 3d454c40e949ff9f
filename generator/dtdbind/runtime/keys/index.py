"""Finding an element's parent, or the element with a key, in a tree that may have been edited.

Lists and fields do not report their edits. So what is remembered here is only a hint,
which is checked against the tree on each use. When a hint fails, the search widens step
by step, and ends with a walk over the whole tree.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, zip_longest
from operator import attrgetter, is_
from typing import Any

from ..base.errors import XmlError
from ..base.limits import MAX_DEPTH
from ..grammar.rules import key_text
from ..model.element_info import ElementInfo
from ..model.extra import EXTRA, InvalidValue
from ..model.invalid_values import field_text, field_value
from ..model.searching import index_between, index_near
from ..model.slots import BaseElement
from ..model.tree import by_field, content, iterate
from ..model.walker import Walker

_NUMBER = attrgetter("_at")


def _key_text_of(element: BaseElement) -> str | None:
    info = element._info
    if info.key is None:
        return None
    attribute = info.attributes[info.key]
    text = field_text(element, attribute.field, attribute.value)
    return None if text is None else key_text(attribute, text)


def nodes_of(parent: BaseElement, field: str) -> list[Any]:
    """The list that a field holds, even a damaged one; for a single child, a list of that."""
    if field == EXTRA:
        return parent.extra.children
    is_sound = parent._extra is None or not parent._extra._invalid
    value = getattr(parent, field, None) if is_sound else field_value(parent, field)
    if isinstance(value, InvalidValue):
        return [] if value.nodes is None else value.nodes
    return value if isinstance(value, list) else [value]


def built_elements(
    root: BaseElement,
    cls: type | None = None,
    ancestors: list[BaseElement] | None = None,
) -> Iterator[BaseElement]:
    """The elements that exist as objects. One that a caller holds cannot be among the others."""
    nothing = root._info.binding.names_matching[()]
    return Walker(root, cls, nothing, ancestors, content).walk()


class ParentSlot:
    """A child or a text, and where its parent holds it: in which field, and at which index."""

    def __init__(self, node: Any, parent: BaseElement, field: str, position: int):
        self.node = node
        self.parent = parent
        self.field = field
        self.position = position

    def siblings(self) -> list[Any]:
        return nodes_of(self.parent, self.field)


class Index:
    def __init__(self, root: BaseElement) -> None:
        self.root = root
        self._by_key: dict[type[BaseElement], dict[str | None, BaseElement]] = {}
        self._last: ParentSlot | None = None  # the next element is likely to be near
        # By the id of an element. The slot keeps it alive, so the id is not reused.
        self._slots: dict[int, ParentSlot] = {}
        # By the id of a parent: where a child was last found, and its loaded children.
        self._last_positions: dict[int, int] = {}
        self._loaded_children: dict[int, list[BaseElement]] = {}
        # For each class, the lists in which it has been seen, by the id of their parent.
        self._lists: dict[object, dict[int, ParentSlot]] = defaultdict(dict)

    def slot(self, element: BaseElement) -> ParentSlot | None:
        """Where an element is now. None for the root, and for one that is not in the tree."""
        if element is self.root:
            return None
        if not self._is_attached(element, searches=False):
            self._look_by_number(element)
            if not self._is_attached(element, searches=False):
                self._look_near(element)
                if not (self._is_attached(element) or self._look_further(element)):
                    self._look_everywhere()
        self._last = self._slots.get(id(element))
        return self._last

    def has(self, element: BaseElement) -> bool:
        return element is self.root or self.slot(element) is not None

    def locate(self, element: object) -> ParentSlot | None:
        """Like `slot`, but raises for an element that is not in the tree."""
        if not isinstance(element, BaseElement):
            raise TypeError(f"expected an element, not {type(element).__name__}")
        if (slot := self.slot(element)) is None and element is not self.root:
            raise XmlError(f"this <{element.xml_name}> is not in the document")
        return slot

    def ancestors(self, element: object) -> list[BaseElement]:
        """The nearest comes first."""
        found = []
        slot = self.locate(element)  # which checks the hints all the way up
        while slot is not None:
            found.append(slot.parent)
            slot = None if slot.parent is self.root else self._slots[id(slot.parent)]
        return found

    def hinted_slot(self, element: BaseElement) -> ParentSlot | None:
        """Like `slot`, but with no walk over the tree, so it may miss an element in a new place."""
        self._look_by_number(element)
        is_found = element is not self.root and self._is_attached(element)
        return self._slots[id(element)] if is_found else None

    def note(self, slot: ParentSlot) -> None:
        """Remember where an element is, and the places of the new elements inside it."""
        pending = [slot.node]
        self._remember(slot)
        for parent in pending:
            pending += self._note_children(parent)

    def forget(self, element: object) -> None:
        """Drop the hint for an element that has been removed."""
        self._slots.pop(id(element), None)

    def _remember(self, slot: ParentSlot) -> None:
        self._slots[id(slot.node)] = slot
        self._lists[slot.node._info][id(slot.parent)] = slot

    def _note_children(self, parent: BaseElement) -> list[BaseElement]:
        """Remember where each child is. Gives those that were not known before."""
        new: list[BaseElement] = []
        has_children = parent._layout.has_child_fields or parent._extra is not None
        if not has_children or parent._unbuilt is not None:
            return new
        for field, children in by_field(parent).items():
            for position, child in enumerate(children):
                if isinstance(child, BaseElement):
                    if id(child) not in self._slots:
                        new.append(child)
                    self._remember(ParentSlot(child, parent, field, position))
        return new

    def _is_in_its_list(self, slot: ParentSlot, searches: bool) -> bool:
        """Whether an element is still in the same list. If so, its position is corrected.

        Without `searches`, it looks only around the child that was last found there.
        """
        siblings, at = slot.siblings(), slot.position
        if at >= len(siblings) or siblings[at] is not slot.node:
            last = self._last_positions.get(id(slot.parent), at)
            if searches:
                at = index_near(siblings, slot.node, [last, at])
            else:
                at = index_between(siblings, slot.node, last - 8, last + 8)
            if at < 0:
                return False
            slot.position = at
        self._last_positions[id(slot.parent)] = at
        return True

    def _is_attached(self, element: BaseElement, searches: bool = True) -> bool:
        """Whether the hints lead from an element up to the root."""
        for _ in range(len(self._slots) + 1):  # stale hints can form a ring
            if element is self.root:
                return True
            slot = self._slots.get(id(element))
            if slot is None or not self._is_in_its_list(slot, searches):
                return False
            element = slot.parent
        return False

    def _look_by_number(self, element: BaseElement) -> None:
        """Go down from the root to where an element was loaded, reading no other branch."""
        parent, source = self.root, element._origin.expanded
        if source is None or source is not parent._origin.expanded:
            return
        for _ in range(MAX_DEPTH):
            if id(element) in self._slots or parent._unbuilt is not None:
                return
            if (children := self._loaded_children.get(id(parent))) is None:
                self._note_children(parent)
                children = self._loaded_children[id(parent)] = [
                    child
                    for child in content(parent)
                    if isinstance(child, BaseElement)
                    and child._origin.expanded is source
                ]
                children.sort(key=_NUMBER)
            if not (at := bisect_right(children, element._at, key=_NUMBER)):
                return
            parent = children[at - 1]

    def _look_near(self, element: BaseElement) -> None:
        """Note the new elements beside this one's old place, and beside the last one found.

        It also looks where its first child was, since it may have been wrapped around that.
        """
        first = next(islice(built_elements(element), 1, None), None)
        hints = [self._slots.get(id(element)), self._slots.get(id(first)), self._last]
        for hint in filter(None, hints):
            siblings = hint.siblings()
            last = self._last_positions.get(id(hint.parent), 0)
            for centre in {hint.position, last, len(siblings)}:
                for at in range(max(centre - 2, 0), min(centre + 3, len(siblings))):
                    node = siblings[at]
                    if isinstance(node, BaseElement) and (
                        node is element or id(node) not in self._slots
                    ):
                        self.note(ParentSlot(node, hint.parent, hint.field, at))

    def _look_further(self, element: BaseElement) -> bool:
        """Try three searches a step at a time, which costs at most thrice the quickest."""
        in_lists = self._in_lists(element._info, partial(is_, element))
        searches = in_lists, self._onward(element, 1), self._onward(element, -1)
        return any(map(any, zip_longest(*searches))) and self._is_attached(element)

    def _onward(self, element: BaseElement, step: int) -> Iterator[bool]:
        """Search the siblings on one side of the last element found, then its parent's, and so on.

        Says after each element whether it was this one.
        """
        slot = self._last
        for _ in range(MAX_DEPTH):  # stale hints can form a ring
            if slot is None:
                return
            self._is_in_its_list(slot, searches=True)
            siblings = slot.siblings()
            start = min(slot.position, len(siblings) - 1)
            for at in range(start, len(siblings) if step > 0 else -1, step):
                if at < 0 or not isinstance(top := siblings[at], BaseElement):
                    continue
                above: list[BaseElement] = []
                for node in built_elements(top, ancestors=above):
                    if node is element:
                        self._remember(ParentSlot(top, slot.parent, slot.field, at))
                        for parent in above:
                            self._note_children(parent)
                    yield node is element
            slot = self._slots.get(id(slot.parent))

    def _in_lists(
        self, info: ElementInfo | None, matches: Callable[[object], bool]
    ) -> Iterator[BaseElement | None]:
        """Search the lists where a class was seen, from the end, where new elements go.

        Gives None after each step, so that the caller can stop or take turns.
        """
        for seen in reversed(self._lists[info].values()):
            siblings = seen.siblings()
            for at in reversed(range(len(siblings))):
                if matches(element := siblings[at]):
                    self._slots[id(element)] = ParentSlot(
                        element, seen.parent, seen.field, at
                    )
                    yield element
                yield None

    def _look_everywhere(self) -> None:
        self._slots, self._lists = {}, defaultdict(dict)
        self._last_positions, self._loaded_children = {}, {}
        for parent in built_elements(self.root):
            self._note_children(parent)

    def find(self, cls: type[BaseElement], key: str) -> BaseElement | None:
        """The element of a class that has a key. Only a walk can show that there is none."""

        def matches(node: object) -> bool:
            return isinstance(node, cls) and _key_text_of(node) == key

        info: ElementInfo | None = getattr(cls, "_info", None)
        if (known := self._by_key.get(cls)) is not None:
            element = known.get(key)
            if element and matches(element) and self.has(element):
                return element
            known.pop(key, None)
            for element in islice(self._in_lists(info, matches), 32):
                if element is not None and self._is_attached(element):
                    known[key] = element
                    return element
            if not _has_key(iterate(self.root, cls), info, key):
                return None
        members = reversed(list(iterate(self.root, cls)))
        self._by_key[cls] = {_key_text_of(element): element for element in members}
        if (element := self._by_key[cls].get(key)) and known is not None:
            self.slot(element)  # more are likely to be added to its list
        return element

    def keys(self, cls: type[BaseElement]) -> list[str]:
        return [*filter(None, self._by_key.get(cls, ()))]


def _has_key(
    members: Iterable[BaseElement], info: ElementInfo | None, key: str
) -> bool:
    """Keys that are plain strings are compared without a Python call for each."""
    members = list(members)
    if info and info.key and not (attribute := info.attributes[info.key]).typed:
        with suppress(XmlError, TypeError):  # a damaged value, or one that is no string
            values = [*map(attrgetter(attribute.field), members)]
            has_spaces = " " in "".join(filter(None, values))
            if attribute.type == "CDATA" or not has_spaces:
                return key in values
    return key in map(_key_text_of, members)
