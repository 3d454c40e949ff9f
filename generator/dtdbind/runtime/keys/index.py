"""Finding an element's parent, or the element with a key, in a tree that may have been edited.

Lists and fields do not report their edits. So what is remembered here is only a hint,
which is checked against the tree on each use. When a hint fails, the search widens step
by step, and ends with a walk over the whole tree.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, zip_longest
from operator import attrgetter, is_
from typing import Any, NamedTuple

from ..base.errors import XmlError
from ..base.limits import MAX_DEPTH
from ..grammar.rules import key_text
from ..model.element_info import BaseElement, ElementInfo
from ..model.extra import EXTRA, InvalidValue
from ..model.invalid_values import field_text, field_value
from ..model.searching import index_near
from ..model.tree import by_field, elements, iterate

_NUMBER = attrgetter("_at")


def key_of(element: BaseElement) -> str | None:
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
    value = field_value(parent, field)
    if isinstance(value, InvalidValue):
        return [] if value.nodes is None else value.nodes
    return value if isinstance(value, list) else [value]


class ParentSlot(NamedTuple):
    """Where an element was last seen. Holding `element` keeps its id from being reused."""

    element: BaseElement
    parent: BaseElement
    field: str
    position: int

    def siblings(self) -> list[Any]:
        return nodes_of(self.parent, self.field)


class Index:
    def __init__(self, root: BaseElement) -> None:
        self.root = root
        self._by_key: dict[type[BaseElement], dict[str | None, BaseElement]] = {}
        self._last: ParentSlot | None = None  # the next element is likely to be near
        self._slots: dict[int, ParentSlot] = {}  # by the id of the element
        # By the id of a parent: where a child was last found, and its loaded children.
        self._last_positions: dict[int, int] = {}
        self._loaded_children: dict[int, list[BaseElement]] = {}
        # The lists in which elements of each class have been seen.
        self._lists: dict[ElementInfo | None, dict[tuple[int, str], ParentSlot]] = {}

    def slot(self, element: BaseElement) -> ParentSlot | None:
        """Where an element is now. None for the root, and for one that is not in the tree."""
        if element is self.root:
            return None
        if not self._is_attached(element, searches=False):
            self._look_by_number(element)
            self._look_near(element)
            if not (self._is_attached(element) or self._look_further(element)):
                self._look_everywhere()
        self._last = self._slots.get(id(element))
        return self._last

    def locate(self, element: BaseElement) -> ParentSlot | None:
        """Like `slot`, but raises for an element that is not in the tree."""
        if not isinstance(element, BaseElement):
            raise TypeError(f"expected an element, not {type(element).__name__}")
        if (slot := self.slot(element)) is None and element is not self.root:
            raise XmlError(f"this <{element.xml_name}> is not in the document")
        return slot

    def ancestors(self, element: BaseElement) -> Iterator[BaseElement]:
        """The nearest comes first."""
        slot = self.locate(element)  # which checks the hints all the way up
        while slot:
            yield slot.parent
            slot = None if slot.parent is self.root else self._slots[id(slot.parent)]

    def hinted_slot(self, element: BaseElement) -> ParentSlot | None:
        """Like `slot`, but with no walk over the tree, so it may miss an element in a new place."""
        self._look_by_number(element)
        is_found = element is not self.root and self._is_attached(element)
        return self._slots[id(element)] if is_found else None

    def note(self, slot: ParentSlot) -> None:
        """Remember where an element is, and where all is inside it that is new."""
        pending = [slot.element]
        self._slots[id(slot.element)] = slot
        self._lists.setdefault(slot.element._info, {})[
            id(slot.parent), slot.field
        ] = slot
        for parent in pending:
            pending += self._note_children(parent)

    def forget(self, element: object) -> None:
        """Spare the search for an element that has been removed."""
        self._slots.pop(id(element), None)

    def _note_children(self, parent: BaseElement) -> list[BaseElement]:
        """Remember where each child is. Gives those that were not known before."""
        new = []
        has_children = parent._info.has_child_fields or parent._extra
        for field, children in by_field(parent).items() if has_children else ():
            for position, child in enumerate(children):
                if isinstance(child, BaseElement):
                    new += [child] * (id(child) not in self._slots)
                    slot = ParentSlot(child, parent, field, position)
                    self._slots[id(child)] = slot
                    self._lists.setdefault(child._info, {})[id(parent), field] = slot
        return new

    def _position(self, slot: ParentSlot, searches: bool = True) -> int | None:
        """Where the element is now in the same list, if it is. The hint is corrected."""
        siblings, at = slot.siblings(), slot.position
        if at >= len(siblings) or siblings[at] is not slot.element:
            last = self._last_positions.get(id(slot.parent), at)
            start = 0 if searches else max(last - 8, 0)
            near = siblings if searches else siblings[start : last + 8]
            if (
                found := index_near(near, slot.element, last - start, at - start)
            ) is None:
                return None
            at = start + found
            self._slots[id(slot.element)] = slot._replace(position=at)
        self._last_positions[id(slot.parent)] = at
        return at

    def _is_attached(self, element: BaseElement, searches: bool = True) -> bool:
        """Whether the hints lead from an element up to the root."""
        for _ in range(len(self._slots) + 1):  # stale hints can form a ring
            if element is self.root:
                return True
            slot = self._slots.get(id(element))
            if slot is None or self._position(slot, searches) is None:
                return False
            element = slot.parent
        return False

    def _look_by_number(self, element: BaseElement) -> None:
        """Go down from the root to where an element was loaded, reading no other branch."""
        parent, source = self.root, element._origin.expanded
        for _ in range(
            MAX_DEPTH if source and source is parent._origin.expanded else 0
        ):
            if id(element) in self._slots:
                return
            if (children := self._loaded_children.get(id(parent))) is None:
                self._note_children(parent)
                children = self._loaded_children[id(parent)] = sorted(
                    (
                        child
                        for nodes in by_field(parent).values()
                        for child in nodes
                        if isinstance(child, BaseElement)
                        and child._origin.expanded is source
                    ),
                    key=_NUMBER,
                )
            if not (at := bisect_right(children, element._at, key=_NUMBER)):
                return
            parent = children[at - 1]

    def _look_near(self, element: BaseElement) -> None:
        """Note what is new where an element or its first child was, or the last one found."""
        if self._is_attached(element, searches=False):
            return
        first = next(islice(elements(element), 1, None), None)
        hints = [self._slots.get(id(element)), self._slots.get(id(first)), self._last]
        for hint in filter(None, hints):
            siblings, last = hint.siblings(), self._last_positions.get(
                id(hint.parent), 0
            )
            for centre in {hint.position, last, len(siblings)}:
                for at in range(max(centre - 2, 0), min(centre + 3, len(siblings))):
                    node = siblings[at]
                    if isinstance(node, BaseElement) and (
                        node is element or id(node) not in self._slots
                    ):
                        self.note(hint._replace(element=node, position=at))

    def _look_further(self, element: BaseElement) -> bool:
        """Search in three directions by turns, which costs at most three times the best."""
        searches = (
            (
                e is element
                for e in self._in_lists(element._info, partial(is_, element))
            ),
            self._onward(element, 1),
            self._onward(element, -1),
        )
        return any(map(any, zip_longest(*searches))) and self._is_attached(element)

    def _onward(self, element: BaseElement, step: int) -> Iterator[bool]:
        """Go on from the last one found, through all inside its siblings, then its parent's."""
        slot = self._last
        for _ in range(MAX_DEPTH):  # stale hints can form a ring
            if slot is None:
                return
            siblings, at = slot.siblings(), self._position(slot)
            at = min(slot.position, len(siblings) - 1) if at is None else at
            for position in range(at, len(siblings) if step > 0 else -1, step):
                if position < 0 or not isinstance(
                    top := siblings[position], BaseElement
                ):
                    continue
                above: list[BaseElement] = []
                for node in elements(top, above):
                    if node is element:
                        self._slots[id(top)] = slot._replace(
                            element=top, position=position
                        )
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
        for seen in reversed(self._lists.get(info, {}).values()):
            siblings = seen.siblings()
            for at in reversed(range(len(siblings))):
                if matches(element := siblings[at]):
                    self._slots[id(element)] = seen._replace(
                        element=element, position=at
                    )
                    yield element
                yield None

    def _look_everywhere(self) -> None:
        self._slots, self._lists = {}, {}
        self._last_positions, self._loaded_children = {}, {}
        for parent in elements(self.root):
            self._note_children(parent)

    def find(self, cls: type[BaseElement], key: str) -> BaseElement | None:
        """The element of a class that has a key. Only a walk can show that there is none."""

        def matches(node: object) -> bool:
            return isinstance(node, cls) and key_of(node) == key

        info: ElementInfo | None = getattr(cls, "_info", None)
        if (known := self._by_key.get(cls)) is not None:
            element = known.get(key)
            if (
                element
                and matches(element)
                and (element is self.root or self.slot(element))
            ):
                return element
            known.pop(key, None)
            for element in islice(self._in_lists(info, matches), 32):
                if element is not None and self._is_attached(element):
                    known[key] = element
                    return element
            if not _has_key(iterate(self.root, cls), info, key):
                return None
        members = reversed(list(iterate(self.root, cls)))
        self._by_key[cls] = {key_of(element): element for element in members}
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
    return key in map(key_of, members)
