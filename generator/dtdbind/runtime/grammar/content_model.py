"""Content models such as `(title, para*)` (XML 1.0, section 3.2), and matching children to them.

`Automaton` is Glushkov's construction. Each occurrence of a name in the model is a numbered
position, and a state is the set of positions that may come next. Such a set is held in
the bits of an integer, called a mask. States are made only when the input reaches them,
because an ambiguous model can have exponentially many.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

Occurs: TypeAlias = Literal["", "?", "*", "+"]
ContentKind: TypeAlias = Literal["name", "sequence", "choice", "mixed", "empty", "any"]


class Model(NamedTuple):
    """A content model, or one particle of it: a name or a bracketed group.

    The kind "mixed" with no parts is `(#PCDATA)`.
    """

    kind: ContentKind
    parts: tuple[Model, ...] = ()
    occurs: Occurs = ""
    name: str = ""

    @property
    def has_text(self) -> bool:
        return self.kind in ("mixed", "any")

    @property
    def repeats(self) -> bool:
        return self.occurs in ("*", "+")

    @property
    def skippable(self) -> bool:
        return self.occurs in ("?", "*")

    def particles(self) -> Iterator[Model]:
        """This particle and all those inside it, in order."""
        yield self
        for part in self.parts:
            yield from part.particles()

    def names(self) -> list[str]:
        """Each element that the model names, once, in order."""
        if self.name:
            return [self.name]
        return list(dict.fromkeys(name for part in self.parts for name in part.names()))

    def __str__(self) -> str:
        """The model in DTD syntax."""
        if self.kind in ("empty", "any"):
            return self.kind.upper()
        return f"({self._particle()})" if self.name else self._particle()

    def _particle(self) -> str:
        if self.name:
            return self.name + self.occurs
        parts = [part._particle() for part in self.parts]
        if self.kind == "mixed":
            return f"(#PCDATA | {' | '.join(parts)})*" if parts else "(#PCDATA)"
        separator = ", " if self.kind == "sequence" else " | "
        return f"({separator.join(parts)}){self.occurs}"


_SUFFIXES: dict[str, Occurs] = {"?": "?", "*": "*", "+": "+"}


@cache  # a large DTD names each element in dozens of models
def _named(name: str) -> Model:
    occurs = _SUFFIXES.get(name[-1], "")
    return Model("name", (), occurs, name.removesuffix(occurs))


def particle(part: Model | str) -> Model:
    """The particle for a name such as "para*". A `Model` is returned as it is."""
    return part if isinstance(part, Model) else _named(part)


def sequence(*parts: Model | str, occurs: Occurs = "") -> Model:
    return Model("sequence", tuple(map(particle, parts)), occurs)


def choice(*parts: Model | str, occurs: Occurs = "") -> Model:
    return Model("choice", tuple(map(particle, parts)), occurs)


def mixed(*names: str) -> Model:
    return Model("mixed", tuple(map(_named, names)), "*")


EMPTY = Model("empty")
ANY = Model("any")
PCDATA = mixed()


END_TAG = "/"  # no element has this name
_END = 1  # position 0 stands for the end tag
_MAX_CACHED_STATES = 4096


def _positions(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class State:
    """`final` says that the end tag may come next. `moves` caches `Automaton.step`."""

    def __init__(self, mask: int) -> None:
        self.mask = mask
        self.final = bool(mask & _END)
        self.moves: dict[str, State] = {}


class Automaton:
    """The sequences of children that a model allows. For `ANY`, pass every declared name."""

    def __init__(self, model: Model, declared: Iterable[str] = ()) -> None:
        if model.kind == "any":
            model = mixed(*declared)
        self._names = [""]
        self._follow = [0]
        self._masks_by_name: dict[str, int] = {}
        self._states: dict[int, State] = {}
        first, last, may_be_empty = self._add(model)
        self._link(last, _END)
        self.start = self._state(first | (_END if may_be_empty else 0))

    def _add(self, model: Model) -> tuple[int, int, bool]:
        """Give each name in a particle its position, and link those that follow one another.

        Returns the masks of where it may start and end, and whether it may be empty.
        """
        first = last = 0
        may_be_empty = model.kind in ("sequence", "empty")
        if model.name:
            # With a literal 1, Cython would shift a C integer, which overflows.
            first = last = _END << len(self._names)
            self._names.append(model.name)
            self._follow.append(0)
            self._masks_by_name[model.name] = self.mask_of(model.name) | first
        for start, end, is_optional in reversed([*map(self._add, model.parts)]):
            if model.kind == "sequence":
                self._link(end, first)
                first = start | (first if is_optional else 0)
                last |= end if may_be_empty else 0
                may_be_empty = may_be_empty and is_optional
            else:
                first, last = first | start, last | end
                may_be_empty = may_be_empty or is_optional
        if model.repeats:
            self._link(last, first)
        return first, last, may_be_empty or model.skippable

    def _link(self, before: int, after: int) -> None:
        for position in _positions(before):
            self._follow[position] |= after

    def _state(self, mask: int) -> State:
        state = self._states.get(mask) or State(mask)
        if len(self._states) < _MAX_CACHED_STATES:
            self._states[mask] = state
        return state

    def step(self, state: State, name: str) -> State | None:
        """The state after a child, or None where that child is not allowed."""
        if known := state.moves.get(name):
            return known
        mask = 0
        for position in _positions(state.mask & self.mask_of(name)):
            mask |= self._follow[position]
        if not mask:
            return None
        after = self._state(mask)
        if mask in self._states:
            state.moves[name] = after
        return after

    def after(self, names: Iterable[str]) -> State | None:
        """The state after these children from the start, or None if one is not allowed."""
        state = self.start
        for name in names:
            if (following := self.step(state, name)) is None:
                return None
            state = following
        return state

    def accepts(self, names: Iterable[str]) -> bool:
        state = self.after(names)
        return state is not None and state.final

    def mask_of(self, name: str) -> int:
        """The mask of the positions that have this name."""
        return self._masks_by_name.get(name, 0)

    def steps_over_gaps(self, mask: int, name: str) -> list[tuple[int, int]]:
        """Like `step`, but children may be missing before this one. `name` may be END_TAG.

        Gives the mask of each state that can follow, and how few children are then missing.
        """
        target = _END if name == END_TAG else self.mask_of(name)
        found: list[tuple[int, int]] = []
        seen = missing = 0
        while mask:
            found += [(self._follow[at], missing) for at in _positions(mask & target)]
            seen |= mask
            following = 0
            for position in _positions(mask):
                following |= self._follow[position]
            mask, missing = following & ~seen, missing + 1
        return found

    def mentions(self, name: str) -> bool:
        return name in self._masks_by_name

    def may_follow(self, first: str, second: str) -> bool:
        """Whether the second child may stand anywhere after the first."""
        return any(
            self.shortest(State(self._follow[position]), second) is not None
            for position in _positions(self.mask_of(first))
        )

    def expected(self, state: State) -> list[str]:
        """The children that may come next, in the model's order."""
        names = (self._names[position] for position in _positions(state.mask & ~_END))
        return list(dict.fromkeys(names))

    def ambiguous_name(self) -> str | None:
        """A name that can match two positions at once, which XML 1.0 appendix E rules out."""
        repeated = [(n, m) for n, m in self._masks_by_name.items() if m.bit_count() > 1]
        for state in dict.fromkeys([self.start.mask, *self._follow]):
            for name, mask in repeated:
                if (state & mask).bit_count() > 1:
                    return name
        return None

    def shortest(
        self,
        state: State,
        goal: str | None = None,
        usable: Callable[[str], bool] = bool,
    ) -> list[str] | None:
        """The shortest list of `usable` children that leads to the child `goal`.

        With no goal it leads to the end tag. Gives None if there is no such list.
        """
        target = _END if goal is None else self.mask_of(goal)
        seen = _END
        queue: deque[tuple[int, list[str]]] = deque([(state.mask, [])])
        while queue:
            mask, names = queue.popleft()
            if mask & target:
                return names
            for position in _positions(mask & ~seen):
                if usable(name := self._names[position]):
                    queue.append((self._follow[position], [*names, name]))
            seen |= mask
        return None
