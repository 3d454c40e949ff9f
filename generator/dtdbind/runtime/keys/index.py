"""Finding an element's parent, or the element with a key, in a tree that may have been edited.

Nothing reports an edit. So what is remembered is only a hint, checked against
the tree each time; when a hint fails, the search widens step by step.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from operator import indexOf, is_
from typing import Any, NamedTuple

from ..element import Element
from ..grammar.rules import keys_in
from ..model.damage import held, text_held
from ..model.kind import Kind
from ..model.tree import EXTRA, by_field, elements, iterate


class Seat(NamedTuple):
    """Where an element was last seen. Holding `element` keeps its id from being reused."""

    element: Element
    parent: Element
    field: str
    position: int

    def siblings(self) -> Sequence[Any]:
        if self.field == EXTRA:
            return self.parent.extra.children
        value = held(self.parent, self.field)
        return value if isinstance(value, list) else [value]


def key_of(element: Element) -> str | None:
    kind = element._kind
    if kind.key is None:
        return None
    attribute = kind.attributes[kind.key]
    text = text_held(element, attribute.field, attribute.value)
    return None if text is None else " ".join(keys_in(attribute, text))


class Index:
    def __init__(self, root: Element) -> None:
        self.root = root
        self._seats: dict[int, Seat] = {}
        # By parent: how far its children last proved to have moved.
        self._drift: dict[int, int] = {}
        self._keyed: dict[type[Element], dict[str | None, Element]] = {}
        self._homes: dict[Kind | None, dict[tuple[int, str], Seat]] = {}

    def _survey(self) -> None:
        self._seats = {
            id(child): Seat(child, parent, field, position)
            for parent in elements(self.root)
            if parent._kind.branches or parent._extra is not None
            for field, children in by_field(parent).items()
            for position, child in enumerate(children)
            if not isinstance(child, str)
        }
        self._drift.clear()
        self._homes = {}
        for seat in self._seats.values():
            self._homes.setdefault(seat.element._kind, {})[
                id(seat.parent), seat.field
            ] = seat

    def _position(self, seat: Seat) -> int | None:
        siblings, drift = seat.siblings(), self._drift.get(id(seat.parent), 0)
        for guess in (0, drift, drift - 1):
            at = seat.position + guess
            if 0 <= at < len(siblings) and siblings[at] is seat.element:
                break
        else:
            try:
                at = indexOf(map(id, siblings), id(seat.element))
            except ValueError:
                return None
        self._drift[id(seat.parent)] = at - seat.position
        return at

    def _is_seated(self, element: Element) -> bool:
        for _ in range(len(self._seats) + 1):  # stale hints can form a ring
            if element is self.root:
                return True
            seat = self._seats.get(id(element))
            if seat is None or self._position(seat) is None:
                return False
            element = seat.parent
        return False

    def seat(self, element: Element) -> Seat | None:
        """Where an element is now. None for the root, and for one that is not in the tree."""
        if not (
            self._is_seated(element)
            or self._at_home(element._kind, partial(is_, element))
        ):
            self._survey()
        if element is self.root or (seat := self._seats.get(id(element))) is None:
            return None
        return seat._replace(position=self._position(seat) or 0)

    def find(self, cls: type[Element], key: str) -> Element | None:
        def matches(node: object) -> bool:
            return isinstance(node, cls) and key_of(node) == key

        known = self._keyed.get(cls)
        if known is not None:
            element = known.get(key)
            if element is not None and matches(element) and self._is_seated(element):
                return element
            if (
                element := self._at_home(getattr(cls, "_kind", None), matches)
            ) is not None:
                known[key] = element
                return element
            if not any(map(matches, iterate(self.root, cls, []))):
                return None
        self._learn(cls)
        return self._keyed[cls].get(key)

    def _learn(self, cls: type[Element]) -> None:
        members = list(iterate(self.root, cls, []))
        if not all(map(self._is_seated, members)):
            self._survey()
        self._keyed[cls] = {key_of(element): element for element in reversed(members)}

    def _at_home(
        self, kind: Kind | None, matches: Callable[[object], bool]
    ) -> Element | None:
        """Look where this kind was found before; from the end, where new ones go."""
        for home in reversed(self._homes.get(kind, {}).values()):
            siblings: Sequence[Element] = home.siblings()
            for at in reversed(range(len(siblings))):
                if matches(element := siblings[at]):
                    self._seats[id(element)] = home._replace(
                        element=element, position=at
                    )
                    return element if self._is_seated(element) else None
        return None

    def keys(self, cls: type[Element]) -> list[str]:
        return [key for key in self._keyed.get(cls, ()) if key is not None]
