"""Finds the smallest valid instance of each element, and the smallest document around it.

The DTD is rewritten as a context-free grammar whose rules have at most two symbols.
Knuth's generalisation of Dijkstra's algorithm then finds the smallest content of each
symbol. A second pass, down from the roots, finds the smallest document that has a place
for it. An element that must contain itself, or that no root leads to, gets no result.

There is one result for each `IdUse`, because a document with an IDREF is valid only if
it also has an ID, and that may take more elements.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from heapq import heappop, heappush
from itertools import count
from typing import TypeAlias

from .content_model import Model, mixed
from .declarations import ElementType

MAX_ELEMENTS = 1000
"""Of a larger instance, only the size is worked out. It can be exponential in the DTD's."""

GivenAttributes: TypeAlias = Mapping[str, str | None]
"""Attributes that an element must have, or with None, must not have."""


class IdUse(IntEnum):
    """Whether a fragment has an ID, or has an IDREF and so needs an ID from elsewhere.

    One ID can serve every IDREF, so that of several fragments together is their `max`.
    """

    NEITHER = 0
    NEEDS_ID = 1
    HAS_ID = 2


def id_use_of(element: ElementType, given: GivenAttributes) -> IdUse:
    """The `IdUse` of an element's own attributes."""
    id_use = IdUse.NEITHER
    for name, attribute in element.attributes.items():
        if attribute.type == "ID" and given.get(name, "") is not None:
            return IdUse.HAS_ID
        if attribute.is_reference and (
            attribute.required or attribute.default or given.get(name)
        ):
            id_use = IdUse.NEEDS_ID
    return id_use


@dataclass(slots=True, eq=False)
class Tag:
    """A start tag. `markup` is text or an entity reference that follows it."""

    name: str
    given: dict[str, str | None] = field(default_factory=dict)
    markup: str = ""


END_TAG, _HOLE = Tag("/"), Tag("")


@dataclass(slots=True)
class Fragment:
    """Some sibling elements, `size` in all. Over MAX_ELEMENTS, the tags are left out."""

    size: int = 0
    ids: IdUse = IdUse.NEITHER
    tags: tuple[Tag, ...] = ()

    def __post_init__(self) -> None:
        if self.size > MAX_ELEMENTS:
            self.tags = ()

    def __add__(self, other: Fragment) -> Fragment:
        return self._joined(other, self.tags + other.tags)

    def inside(self, tag: Tag, ids: IdUse) -> Fragment:
        """An element around this fragment. `ids` is that of its own attributes."""
        return Fragment(self.size + 1, max(ids, self.ids), (tag, *self.tags, END_TAG))

    def filled(self, other: Fragment) -> Fragment:
        """This fragment, which was built around HOLE, with another in that place."""
        at = self.tags.index(_HOLE) if self.tags else 0
        return self._joined(other, self.tags[:at] + other.tags + self.tags[at + 1 :])

    def _joined(self, other: Fragment, tags: tuple[Tag, ...]) -> Fragment:
        return Fragment(self.size + other.size, max(self.ids, other.ids), tags)


NOTHING = Fragment()
HOLE = Fragment(tags=(_HOLE,))

_Symbol: TypeAlias = str | int
"""An element's name, or the number of a particle."""

_Found: TypeAlias = defaultdict[_Symbol, list[Fragment]]


class _SmallestFirst:
    """The priority queue of Dijkstra's algorithm.

    Iterating yields the smallest item for each symbol and `IdUse`, in order of size,
    and adds it to `found`. More items may be offered meanwhile.
    """

    def __init__(self) -> None:
        self.found: _Found = defaultdict(list)
        self._best: dict[tuple[_Symbol, IdUse], Fragment] = {}
        self._heap: list[tuple[int, int, _Symbol, Fragment]] = []
        self._order = count()

    def offer(self, symbol: _Symbol, item: Fragment) -> None:
        best = self._best.get((symbol, item.ids))
        if best is None or item.size < best.size:
            self._best[symbol, item.ids] = item
            heappush(self._heap, (item.size, next(self._order), symbol, item))

    def __iter__(self) -> Iterator[tuple[_Symbol, Fragment]]:
        while self._heap:
            _, _, symbol, item = heappop(self._heap)
            # Once we have an item with an ID, no larger item can be of use.
            useful = all(each.ids is not IdUse.HAS_ID for each in self.found[symbol])
            if useful and self._best[symbol, item.ids] is item:
                self.found[symbol].append(item)
                yield symbol, item


class SmallestInstances:
    """The smallest instances of a DTD's elements. `id_use` gives an element's own `IdUse`."""

    def __init__(
        self,
        elements: Mapping[str, ElementType],
        roots: Collection[str] = (),
        id_use: Callable[[ElementType, GivenAttributes], IdUse] = id_use_of,
    ) -> None:
        self._elements = elements
        self._roots = roots
        self._id_use = id_use
        self._own_id_use = {name: id_use(e, {}) for name, e in elements.items()}
        self.any_needs_id = IdUse.NEEDS_ID in self._own_id_use.values()
        self._rules: dict[_Symbol, list[tuple[_Symbol, ...]]] = {}
        self._symbols: dict[Model, _Symbol] = {}
        self._tags = {name: Tag(name) for name in elements}
        for name, element in elements.items():
            self._rules[name] = [(self._symbol(element.content),)]

    def of(self, name: str) -> list[Fragment]:
        """The smallest instances of an element, in order of size."""
        return self._inside[name]

    def with_attributes(
        self, name: str, given: GivenAttributes, markup: str = ""
    ) -> list[Fragment]:
        """Like `of`, but with these attributes, and with `markup` before the children."""
        ids = self._id_use(self._elements[name], given)
        ((content,),) = self._rules[name]
        tag = Tag(name, {**given}, markup)
        return [children.inside(tag, ids) for children in self._inside[content]]

    def element_with(self, name: str, content: Fragment) -> Fragment:
        return content.inside(self._tags[name], self._own_id_use[name])

    def document(self, name: str, candidates: Iterable[Fragment]) -> Fragment | None:
        """The smallest valid document that has one of the candidates in the place of a `name`."""
        documents = (c.filled(f) for f in candidates for c in self._contexts[name])
        valid = (each for each in documents if each.ids is not IdUse.NEEDS_ID)
        return min(valid, key=lambda document: document.size, default=None)

    def occurs(self, name: str) -> bool:
        """Whether some valid document has this element."""
        return self.document(name, self.of(name)) is not None

    def _rule(self, *alternatives: tuple[_Symbol, ...]) -> int:
        """Make a new symbol that stands for any one of these sequences of symbols."""
        self._rules[len(self._rules)] = [*alternatives]
        return len(self._rules) - 1

    def _symbol(self, model: Model) -> _Symbol:
        if model.name and not model.occurs:
            return model.name
        if (known := self._symbols.get(model)) is None:
            known = self._symbols[model] = self._new_symbol(model)
        return known

    def _new_symbol(self, model: Model) -> _Symbol:
        if model.kind == "any":
            return self._symbol(mixed(*self._elements))
        if model.occurs:
            once = self._symbol(model._replace(occurs=""))
            # Two repeats are enough: one can hold the element that we want, the other an ID.
            times = range(0 if model.skippable else 1, 3 if model.repeats else 2)
            return self._rule(*((once,) * n for n in times))
        parts = [self._symbol(part) for part in model.parts]
        if model.kind in ("choice", "mixed"):
            return self._rule(*((part,) for part in parts))
        # A sequence becomes a chain of rules, each of which adds one part.
        prefix = self._rule(())
        for part in parts:
            prefix = self._rule((prefix, part))
        return prefix

    def _applied(
        self,
        head: _Symbol,
        body: tuple[_Symbol, ...],
        at: int,
        fragment: Fragment,
        found: _Found,
    ) -> list[Fragment]:
        """What a rule gives if its symbol at the index `at` stands for this fragment."""
        if isinstance(head, str):
            return [self.element_with(head, fragment)]
        if len(body) == 1:
            return [fragment]
        others = found[body[1 - at]]
        return [other + fragment if at else fragment + other for other in others]

    @cached_property
    def _inside(self) -> _Found:
        """The smallest fragments that each symbol can stand for."""
        smallest = _SmallestFirst()
        # For each symbol, the rules that it occurs in, and its index in their body.
        uses = defaultdict(list)
        for head, alternatives in self._rules.items():
            for body in alternatives:
                if not body:
                    smallest.offer(head, NOTHING)
                for at, symbol in enumerate(body):
                    uses[symbol].append((head, body, at))
        for symbol, fragment in smallest:
            for head, body, at in uses[symbol]:
                for larger in self._applied(head, body, at, fragment, smallest.found):
                    smallest.offer(head, larger)
        return smallest.found

    @cached_property
    def _contexts(self) -> _Found:
        """The smallest documents that have a HOLE where each symbol can go."""
        smallest = _SmallestFirst()
        for root in self._roots:
            smallest.offer(root, HOLE)
        for head, outer in smallest:
            for body in self._rules.get(head, ()):
                for at, symbol in enumerate(body):
                    for each in self._applied(head, body, at, HOLE, self._inside):
                        context = outer if each is HOLE else outer.filled(each)
                        smallest.offer(symbol, context)
        return smallest.found
