"""The smallest valid instance of each element, and the smallest document around one.

The DTD is rewritten as a grammar whose rules have at most two symbols. Knuth's
extension of Dijkstra's algorithm then finds what is inside each symbol, and a
second pass what is around it, each in one sweep. An element that cannot end,
or that no root leads to, gets no result. Results are kept for each of `Ids`,
since a document with an IDREF is valid only if it also has an ID.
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
from .fragments import MOST_ELEMENTS, NOTHING, Fragment, Given, Ids, ids_of, wrapped

_Symbol: TypeAlias = str | int
"""An element's name, or the number of a particle."""


@dataclass(slots=True, eq=False, repr=False)
class _Surroundings:
    """A document with a hole, between `before` and `after` in `parent` if it has one."""

    size: int = 0
    ids: Ids = Ids.NEITHER
    outer: _Surroundings | None = None
    parent: str = ""
    before: Fragment = NOTHING
    after: Fragment = NOTHING


T = TypeVar("T", Fragment, _Surroundings)


class _Smallest(Generic[T]):
    """Settles the smallest offer for each symbol and standing, in order of size."""

    def __init__(self) -> None:
        self.found: defaultdict[_Symbol, list[T]] = defaultdict(list)
        self._best: dict[tuple[_Symbol, Ids], T] = {}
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
            # One that offers an ID can stand in for any that is no smaller.
            useful = all(each.ids is not Ids.OFFERED for each in self.found[symbol])
            if useful and self._best[symbol, item.ids] is item:
                self.found[symbol].append(item)
                yield symbol, item


class Instances:
    """`standing` says how an element with some given attributes stands with IDs."""

    def __init__(
        self,
        schema: Schema,
        roots: Collection[str],
        standing: Callable[[Declaration, Given], Ids] = ids_of,
    ) -> None:
        self._elements = {n: _with_links_only(e) for n, e in schema.elements.items()}
        self._roots = roots
        self._standing = standing
        self._own = {name: standing(e, {}) for name, e in schema.elements.items()}
        self.need_ids = Ids.NEEDED in self._own.values()
        self._rules: dict[_Symbol, list[tuple[_Symbol, ...]]] = {}
        self._symbols: dict[Model, _Symbol] = {}
        self._contents = {
            n: self._symbol(e.content) for n, e in schema.elements.items()
        }

    def of(self, name: str) -> list[Fragment]:
        """The smallest instances of an element, in order of size."""
        return self._inside[name]

    def variants(self, name: str, given: Given, markup: str = "") -> list[Fragment]:
        """Likewise, with these attributes, and `markup` ahead of the children."""
        ids = self._standing(self._elements[name], given)
        contents = self._inside[self._contents[name]]
        return [wrapped(name, ids, content, given, markup) for content in contents]

    def holding(self, name: str, content: Fragment) -> Fragment:
        return wrapped(name, self._own[name], content)

    def document(self, name: str, candidates: Iterable[Fragment]) -> Fragment | None:
        """The smallest document that has one of the candidates where a `name` may stand."""
        fits = [
            (fragment, context)
            for fragment in candidates
            for context in self._around[name]
            if max(fragment.ids, context.ids) is not Ids.NEEDED
        ]
        if not fits:
            return None
        fragment, context = min(fits, key=lambda fit: fit[0].size + fit[1].size)
        if fragment.size + context.size > MOST_ELEMENTS:
            return Fragment(fragment.size + context.size)
        while context.outer is not None:
            fragment = context.before + fragment + context.after
            if context.parent:
                fragment = self.holding(context.parent, fragment)
            context = context.outer
        return fragment

    def occurs(self, name: str) -> bool:
        """Whether some valid document has this element."""
        return self.document(name, self.of(name)) is not None

    def _rule(self, *alternatives: tuple[_Symbol, ...]) -> int:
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
            # Twice is enough: once on the way to the hole, and once for an ID.
            times = [0] * model.skippable + [1] + [2] * model.repeats
            return self._rule(*((once,) * n for n in times))
        parts = [self._symbol(part) for part in model.parts]
        if model.form in ("choice", "mixed"):
            return self._rule(*((part,) for part in parts))
        run = self._rule(())
        for part in parts:
            run = self._rule((run, part))
        return run

    @cached_property
    def _inside(self) -> defaultdict[_Symbol, list[Fragment]]:
        smallest = _Smallest[Fragment]()
        uses = defaultdict(list)
        for head, alternatives in self._rules.items():
            for body in alternatives:
                if not body:
                    smallest.offer(head, NOTHING)
                for at, symbol in enumerate(body):
                    uses[symbol].append((head, body, at))
        owners = defaultdict(list)
        for name, symbol in self._contents.items():
            owners[symbol].append(name)
        for symbol, fragment in smallest:
            for name in owners[symbol]:
                smallest.offer(name, self.holding(name, fragment))
            for head, body, at in uses[symbol]:
                for other in smallest.found[body[1 - at]] if body[1:] else [NOTHING]:
                    smallest.offer(head, other + fragment if at else fragment + other)
        return smallest.found

    @cached_property
    def _around(self) -> defaultdict[_Symbol, list[_Surroundings]]:
        smallest = _Smallest[_Surroundings]()
        for root in self._roots:
            smallest.offer(root, _Surroundings())
        for symbol, outer in smallest:
            if isinstance(symbol, str) and symbol in self._contents:
                ids = max(outer.ids, self._own[symbol])
                inner = _Surroundings(outer.size + 1, ids, outer, symbol)
                smallest.offer(self._contents[symbol], inner)
            for body in self._rules.get(symbol, ()):
                if len(body) == 1:
                    smallest.offer(body[0], outer)
                elif body:
                    for fragment in self._inside[body[1]]:
                        smallest.offer(body[0], _beside(outer, NOTHING, fragment))
                    for fragment in self._inside[body[0]]:
                        smallest.offer(body[1], _beside(outer, fragment, NOTHING))
        return smallest.found


def _with_links_only(element: Declaration) -> Declaration:
    """No other attribute bears on where an element can stand, and there may be hundreds."""
    links = {
        name: a
        for name, a in element.attributes.items()
        if a.type == "ID" or a.is_reference
    }
    return replace(element, attributes=links)


def _beside(outer: _Surroundings, before: Fragment, after: Fragment) -> _Surroundings:
    if not (added := before.size + after.size):
        return outer
    ids = max(outer.ids, before.ids, after.ids)
    return _Surroundings(outer.size + added, ids, outer, "", before, after)
