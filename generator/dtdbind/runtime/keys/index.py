"""Finding an element's parent, or the element with a key, in a tree that may have been edited.

Nothing reports an edit. So what is remembered is only a hint, checked against
the tree each time; when a hint fails, the search widens step by step.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, zip_longest
from operator import indexOf, is_
from typing import Any, NamedTuple

from ..base.limits import MAX_DEPTH
from ..grammar.rules import keys_in
from ..model.element_info import BaseElement, ElementInfo
from ..model.extra import EXTRA, InvalidValue
from ..model.invalid_values import held, text_held
from ..model.tree import by_field, elements, iterate


class ParentSlot(NamedTuple):
    """Where an element was last seen. Holding `element` keeps its id from being reused."""

    element: BaseElement
    parent: BaseElement
    field: str
    position: int

    def siblings(self) -> Sequence[Any]:
        if self.field == EXTRA:
            return self.parent.extra.children
        value = held(self.parent, self.field)
        if isinstance(value, InvalidValue):
            return value.nodes or []
        return value if isinstance(value, list) else [value]


def key_of(element: BaseElement) -> str | None:
    kind = element._info
    if kind.key is None:
        return None
    attribute = kind.attributes[kind.key]
    text = text_held(element, attribute.field, attribute.value)
    return None if text is None else " ".join(keys_in(attribute, text))


class Index:
    def __init__(self, root: BaseElement) -> None:
        self.root = root
        self._seats: dict[int, ParentSlot] = {}
        # By parent: how far its children last proved to have moved.
        self._drift: dict[int, int] = {}
        self._keyed: dict[type[BaseElement], dict[str | None, BaseElement]] = {}
        self._last: ParentSlot | None = (
            None  # edits come in runs, so the next is likely near
        )
        self._homes: dict[ElementInfo | None, dict[tuple[int, str], ParentSlot]] = {}

    def _survey(self) -> None:
        self._seats, self._homes = {}, {}
        self._drift.clear()
        for parent in elements(self.root):
            self._seat_children(parent)

    def _seat_children(self, parent: BaseElement) -> list[BaseElement]:
        """Note where each child is. Gives those that were not known before."""
        new = []
        for field, children in (
            by_field(parent).items() if parent._info.branches or parent._extra else ()
        ):
            for position, child in enumerate(children):
                if isinstance(child, BaseElement):
                    new += [child] * (id(child) not in self._seats)
                    seat = self._seats[id(child)] = ParentSlot(
                        child, parent, field, position
                    )
                    self._homes.setdefault(child._info, {})[id(parent), field] = seat
        return new

    def _position(self, seat: ParentSlot, searches: bool = True) -> int | None:
        siblings, drift = seat.siblings(), self._drift.get(id(seat.parent), 0)
        for guess in (0, drift, drift - 1, drift + 1):
            at = seat.position + guess
            if 0 <= at < len(siblings) and siblings[at] is seat.element:
                return self._found(seat, at) if guess else at
        try:
            return (
                self._found(seat, indexOf(map(id, siblings), id(seat.element)))
                if searches
                else None
            )
        except ValueError:
            return None

    def _found(self, seat: ParentSlot, at: int) -> int:
        self._drift[id(seat.parent)] = at - seat.position
        return at

    def _is_seated(self, element: BaseElement, searches: bool = True) -> bool:
        for _ in range(len(self._seats) + 1):  # stale hints can form a ring
            if element is self.root:
                return True
            seat = self._seats.get(id(element))
            if seat is None or self._position(seat, searches) is None:
                return False
            element = seat.parent
        return False

    def _look_near(self, element: BaseElement) -> None:
        """Seat what is new around the places where an element, or its first child, was."""
        first = next(islice(elements(element), 1, None), None)
        hints = [self._seats.get(id(element)), self._seats.get(id(first)), self._last]
        for hint in filter(None, hints):
            siblings, at = hint.siblings(), hint.position + self._drift.get(
                id(hint.parent), 0
            )
            for centre in {hint.position, at, len(siblings)}:
                for position in range(
                    max(centre - 2, 0), min(centre + 3, len(siblings))
                ):
                    if not isinstance(node := siblings[position], BaseElement):
                        continue
                    pending = [node] * (id(node) not in self._seats)
                    if pending or node is element:
                        self._seats[id(node)] = hint._replace(
                            element=node, position=position
                        )
                    for new in pending:
                        pending += self._seat_children(new)

    def _look_further(self, element: BaseElement) -> bool:
        """Search in three directions by turns, which costs at most thrice the best."""
        searches = (
            (e is element for e in self._at_home(element._info, partial(is_, element))),
            self._onward(element, 1),
            self._onward(element, -1),
        )
        return any(map(any, zip_longest(*searches))) and self._is_seated(element)

    def _onward(self, element: BaseElement, step: int) -> Iterator[bool]:
        """Go on from the last one found, through all inside its siblings, then its parent's."""
        seat = self._last
        for _ in range(MAX_DEPTH):  # stale hints can form a ring
            if seat is None:
                return
            siblings, at = seat.siblings(), self._position(seat)
            at = min(seat.position, len(siblings) - 1) if at is None else at
            for position in range(at, len(siblings) if step > 0 else -1, step):
                if position < 0 or not isinstance(
                    top := siblings[position], BaseElement
                ):
                    continue
                above: list[BaseElement] = []
                for node in elements(top, above):
                    if node is element:
                        self._seats[id(top)] = seat._replace(
                            element=top, position=position
                        )
                        for parent in above:
                            self._seat_children(parent)
                    yield node is element
            seat = self._seats.get(id(seat.parent))

    def seat(self, element: BaseElement) -> ParentSlot | None:
        """Where an element is now. None for the root, and for one that is not in the tree."""
        if not self._is_seated(element, searches=False):
            self._look_near(element)
            if not (self._is_seated(element) or self._look_further(element)):
                self._survey()
        if element is self.root or (seat := self._seats.get(id(element))) is None:
            return None
        self._last = seat._replace(position=self._position(seat) or 0)
        return self._last

    def find(self, cls: type[BaseElement], key: str) -> BaseElement | None:
        def matches(node: object) -> bool:
            return isinstance(node, cls) and key_of(node) == key

        known = self._keyed.get(cls)
        if known is not None:
            element = known.get(key)
            if element is not None and matches(element) and self._is_seated(element):
                return element
            for element in self._at_home(getattr(cls, "_info", None), matches):
                if element is not None and self._is_seated(element):
                    known[key] = element
                    return element
            if not any(map(matches, iterate(self.root, cls))):
                return None
        self._learn(cls)
        return self._keyed[cls].get(key)

    def _learn(self, cls: type[BaseElement]) -> None:
        members = list(iterate(self.root, cls))
        if not all(map(self._is_seated, members)):
            self._survey()
        self._keyed[cls] = {key_of(element): element for element in reversed(members)}

    def _at_home(
        self, kind: ElementInfo | None, matches: Callable[[object], bool]
    ) -> Iterator[BaseElement | None]:
        """Look where this kind was found before; from the end, where new ones go."""
        for home in reversed(self._homes.get(kind, {}).values()):
            siblings: Sequence[BaseElement] = home.siblings()
            for at in reversed(range(len(siblings))):
                if matches(element := siblings[at]):
                    self._seats[id(element)] = home._replace(
                        element=element, position=at
                    )
                    yield element
                yield None

    def keys(self, cls: type[BaseElement]) -> list[str]:
        return [key for key in self._keyed.get(cls, ()) if key is not None]
