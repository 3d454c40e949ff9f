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
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import heappop, heappush
from itertools import count
from typing import Generic, TypeAlias, TypeVar

from ...dtd.schema import Declaration, Schema
from ...runtime.grammar.content import Model, mixed
from .fragments import (
    MAX_ELEMENTS,
    NOTHING,
    Fragment,
    GivenAttributes,
    IdUse,
    id_use_of,
    make_element,
)

_Symbol: TypeAlias = str | int
"""An element's name, or the number of a particle."""


@dataclass(slots=True, eq=False, repr=False)
class _Context:
    """A document with a hole in it, as a linked list from the hole out to the root.

    Each link either puts the siblings `before` and `after` around the hole, or an
    element `parent`.
    """

    size: int = 0
    ids: IdUse = IdUse.NEITHER
    outer: _Context | None = None
    parent: str = ""
    before: Fragment = NOTHING
    after: Fragment = NOTHING


T = TypeVar("T", Fragment, _Context)


class _SmallestFirst(Generic[T]):
    """The priority queue of Dijkstra's algorithm.

    Iterating yields the smallest item for each symbol and `IdUse`, in order of size,
    and adds it to `found`. More items may be offered meanwhile.
    """

    def __init__(self) -> None:
        self.found: defaultdict[_Symbol, list[T]] = defaultdict(list)
        self._best: dict[tuple[_Symbol, IdUse], T] = {}
        self._heap: list[tuple[int, int, _Symbol, T]] = []
        self._order = count()

    def offer(self, symbol: _Symbol, item: T) -> None:
        best = self._best.get((symbol, item.ids))
        if best is None or item.size < best.size:
            self._best[symbol, item.ids] = item
            heappush(self._heap, (item.size, next(self._order), symbol, item))

    def __iter__(self) -> Iterator[tuple[_Symbol, T]]:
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
        schema: Schema,
        roots: Collection[str],
        id_use: Callable[[Declaration, GivenAttributes], IdUse] = id_use_of,
    ) -> None:
        self._elements = {n: _only_id_attributes(e) for n, e in schema.elements.items()}
        self._roots = roots
        self._id_use = id_use
        self._own_id_use = {name: id_use(e, {}) for name, e in schema.elements.items()}
        self.any_needs_id = IdUse.NEEDS_ID in self._own_id_use.values()
        self._rules: dict[_Symbol, list[tuple[_Symbol, ...]]] = {}
        self._symbols: dict[Model, _Symbol] = {}
        self._contents = {
            n: self._symbol(e.content) for n, e in schema.elements.items()
        }

    def of(self, name: str) -> list[Fragment]:
        """The smallest instances of an element, in order of size."""
        return self._inside[name]

    def with_attributes(
        self, name: str, given: GivenAttributes, markup: str = ""
    ) -> list[Fragment]:
        """Like `of`, but with these attributes, and with `markup` before the children."""
        ids = self._id_use(self._elements[name], given)
        contents = self._inside[self._contents[name]]
        return [make_element(name, ids, content, given, markup) for content in contents]

    def element_with(self, name: str, content: Fragment) -> Fragment:
        return make_element(name, self._own_id_use[name], content)

    def document(self, name: str, candidates: Iterable[Fragment]) -> Fragment | None:
        """The smallest valid document that has one of the candidates in the place of a `name`."""
        valid = [
            (fragment, context)
            for fragment in candidates
            for context in self._contexts[name]
            if max(fragment.ids, context.ids) is not IdUse.NEEDS_ID
        ]
        if not valid:
            return None
        fragment, context = min(valid, key=lambda pair: pair[0].size + pair[1].size)
        if fragment.size + context.size > MAX_ELEMENTS:
            return Fragment(fragment.size + context.size)
        while context.outer is not None:
            fragment = context.before + fragment + context.after
            if context.parent:
                fragment = self.element_with(context.parent, fragment)
            context = context.outer
        return fragment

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
        if model.form == "any":
            return self._symbol(mixed(*self._elements))
        if model.occurs:
            once = self._symbol(model._replace(occurs=""))
            # Two repeats are enough: one can hold the element that we want, the other an ID.
            times = [0] * model.skippable + [1] + [2] * model.repeats
            return self._rule(*((once,) * n for n in times))
        parts = [self._symbol(part) for part in model.parts]
        if model.form in ("choice", "mixed"):
            return self._rule(*((part,) for part in parts))
        # A sequence becomes a chain of rules, each of which adds one part.
        prefix = self._rule(())
        for part in parts:
            prefix = self._rule((prefix, part))
        return prefix

    @cached_property
    def _inside(self) -> defaultdict[_Symbol, list[Fragment]]:
        """The smallest fragments that each symbol can stand for."""
        smallest = _SmallestFirst[Fragment]()
        # For each symbol, the rules that it occurs in, and its index in their body.
        uses = defaultdict(list)
        for head, alternatives in self._rules.items():
            for body in alternatives:
                if not body:
                    smallest.offer(head, NOTHING)
                for at, symbol in enumerate(body):
                    uses[symbol].append((head, body, at))
        elements_by_content = defaultdict(list)
        for name, symbol in self._contents.items():
            elements_by_content[symbol].append(name)
        for symbol, fragment in smallest:
            for name in elements_by_content[symbol]:
                smallest.offer(name, self.element_with(name, fragment))
            for head, body, at in uses[symbol]:
                for other in smallest.found[body[1 - at]] if body[1:] else [NOTHING]:
                    smallest.offer(head, other + fragment if at else fragment + other)
        return smallest.found

    @cached_property
    def _contexts(self) -> defaultdict[_Symbol, list[_Context]]:
        """The smallest documents that have a place for each symbol."""
        smallest = _SmallestFirst[_Context]()
        for root in self._roots:
            smallest.offer(root, _Context())
        for symbol, outer in smallest:
            if isinstance(symbol, str) and symbol in self._contents:
                ids = max(outer.ids, self._own_id_use[symbol])
                inner = _Context(outer.size + 1, ids, outer, symbol)
                smallest.offer(self._contents[symbol], inner)
            for body in self._rules.get(symbol, ()):
                if len(body) == 1:
                    smallest.offer(body[0], outer)
                elif body:
                    for fragment in self._inside[body[1]]:
                        smallest.offer(body[0], _add_siblings(outer, NOTHING, fragment))
                    for fragment in self._inside[body[0]]:
                        smallest.offer(body[1], _add_siblings(outer, fragment, NOTHING))
        return smallest.found


def _only_id_attributes(element: Declaration) -> Declaration:
    """No other attribute affects where an element is valid, and there may be hundreds."""
    links = {
        name: a
        for name, a in element.attributes.items()
        if a.type == "ID" or a.is_reference
    }
    return replace(element, attributes=links)


def _add_siblings(outer: _Context, before: Fragment, after: Fragment) -> _Context:
    if not (added := before.size + after.size):
        return outer
    ids = max(outer.ids, before.ids, after.ids)
    return _Context(outer.size + added, ids, outer, "", before, after)
