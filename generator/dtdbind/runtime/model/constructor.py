"""What a class's constructor does besides that of a dataclass."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from functools import cache, wraps
from typing import Any

from ..base.errors import XmlError
from ..base.memo import Memo
from ..grammar.content_model import Automaton, Model, State
from .element_info import Child, ElementInfo
from .origin import NO_SOURCE, Origin
from .slots import BaseElement
from .views import OneOf, Single, View


def constructor(
    cls: type[BaseElement], fill: Callable[..., None]
) -> Callable[..., None]:
    """The `__init__` of a class, where `fill` is that of a dataclass with its fields.

    It also takes views and choices, refuses two branches of a choice, and notes which
    attributes with a default were passed, so that they are written.
    """
    if not hasattr(cls, "_info"):  # a base of several classes
        return fill
    info, members = cls._info, dict(inspect.getmembers_static(cls))
    views = {n: m for n, m in members.items() if isinstance(m, View | Single)}
    choices = {n: m for n, m in members.items() if isinstance(m, OneOf)}
    has_plain = any(field.plain for field in info.content_fields.values())
    if not (views or choices or info.defaults or has_plain):
        return fill

    def origin_for(passed: tuple[str, ...]) -> Origin | None:
        """A new element's origin, or None if these arguments need `construct_fully`."""
        has_two = any(
            len({*passed} & {*choice.fields}) > 1 for choice in choices.values()
        )
        if has_two or {*passed} & {*views, *choices, "_replaces"}:
            return None
        return _with_passed(NO_SOURCE, info, passed)

    origins = Memo(origin_for, 256)

    @wraps(fill)
    def construct(self: BaseElement, /, *args: object, **values: Any) -> None:
        if (origin := origins[tuple(values)]) is None:
            construct_fully(self, args, values)
        else:
            fill(self, *args, **values)
            self._origin = origin

    def construct_fully(
        self: BaseElement, args: tuple[object, ...], values: dict[str, Any]
    ) -> None:
        passed, later = [*values], {}
        old: Any = values.get("_replaces")
        if old is not None:
            # `dataclasses.replace` adds the other fields after those that it was given,
            # and `_replaces` is the first of them.
            del passed[passed.index("_replaces") :]
            for field in info.content_fields.values():
                if field.plain and field.items(old):
                    later[field.name] = values[field.name]
        for name, choice in choices.items():
            _check_one_branch(cls, name, choice, values, passed)
        # Plain children stay as they are written, and get new values.
        for name in later:
            values[name] = info.content_fields[name].get(old)
        later |= {name: values.pop(name) for name in choices if name in values}
        given = {name: values.pop(name) for name in passed if name in views}
        fill(self, *args, **values)
        for name, value in later.items():
            setattr(self, name, value)
        _fill_views(self, given, old)
        self._origin = _with_passed(self._origin, info, passed)

    signature = inspect.signature(fill)
    defaults = {
        n: () if isinstance(m, View) else None for n, m in (choices | views).items()
    }
    more = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in defaults.items()
    ]
    vars(construct)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), *more]
    )
    return construct


def _with_passed(origin: Origin, info: ElementInfo, fields: Collection[str]) -> Origin:
    names = tuple(
        name for name in info.defaults if info.attributes[name].field in fields
    )
    return origin.with_written[names] if names else origin


def _check_one_branch(
    cls: type,
    name: str,
    choice: OneOf[Any],
    values: Mapping[str, object],
    passed: Collection[str],
) -> None:
    """Refuse two branches, unless `dataclasses.replace` took both from the old element."""
    given = [field for field in choice.fields if values.get(field) is not None]
    if name in values:  # it replaces the old element's branch
        given = [field for field in given if field in passed] + [name]
    if len(given) > 1 and any(field in passed for field in given):
        raise XmlError(f"{cls.__name__}() takes only one of {' and '.join(given)}")


def _fill_views(
    parent: BaseElement, given: Mapping[str, object], replaced: BaseElement | None
) -> None:
    """Assign views and single children, in an order that the content model allows.

    `replaced` is the element that `dataclasses.replace` was given, if that is the caller.
    """
    for name in given:
        _check_no_clash(parent, name, replaced)
    assigned: set[str] = set()
    for name, value in given.items():
        setattr(parent, name, value)
        if isinstance(value, BaseElement):
            assigned.add(value.xml_name)
        elif value is not None:
            assigned.update(child.xml_name for child in getattr(parent, name))
    info = parent._info
    for place in {info.field_index(name) for name in assigned}:
        if place is not None:
            child = info.children[place]
            children = getattr(parent, child.field)
            _arrange(children, automaton_of(info, child), assigned)
            # The order of the arguments must not count as a series of appends.
            children.view_cache = None


def _check_no_clash(
    parent: BaseElement, name: str, replaced: BaseElement | None
) -> None:
    """Refuse a view if its ordered list was given too, with children that it would drop."""
    view = getattr(type(parent), name)
    dropped = view.selection(parent)
    if not dropped:
        return
    if replaced is None or [*map(id, dropped)] != [*map(id, view.selection(replaced))]:
        raise TypeError(
            f"{type(parent).__name__}() got <{dropped._cls.xml_name}> both in"
            f" {dropped._field} and as {name}; pass only one of them"
        )


@cache
def automaton_of(info: ElementInfo, child: Child) -> Automaton:
    """The model of one ordered list. The other fields may be filled later."""
    return Automaton(_restricted_to(info.content, child.names or info.content.names()))


def _arrange(children: list[BaseElement], automaton: Automaton, free: set[str]) -> None:
    """If the list is not valid, look for a valid way to interleave the `free` names."""
    if automaton.accepts(node.xml_name for node in children):
        return
    runs: dict[str, list[BaseElement]] = {}
    for node in children:  # those that no view was given for stay in order, as one run
        runs.setdefault(node.xml_name if node.xml_name in free else "", []).append(node)
    names = [[node.xml_name for node in run] for run in runs.values()]
    if order := _interleaved(automaton, names):
        waiting = [iter(run) for run in runs.values()]
        children[:] = [next(waiting[at]) for at in order]


# The search gives up after this many steps. There may be no valid order, as for 900 <dt>
# and 800 <dd> in (dt, dd)+, and proving that can take a step for each pair of counts.
_BASE_STEPS = 20_000
_STEPS_PER_CHILD = 20


def _restricted_to(model: Model, names: Container[str]) -> Model:
    """The model with every element but these left out."""
    if model.name:
        return model if model.name in names else Model("sequence")
    parts = tuple(_restricted_to(part, names) for part in model.parts)
    return model._replace(parts=parts)


def _interleaved(
    automaton: Automaton, lists: Sequence[Sequence[str]]
) -> list[int] | None:
    """Merge lists of names into an order that a model allows, such as `(dt, dd)+`.

    Gives, for each position in the merged list, the index of the list that fills it.
    Gives None if no order is found. This is a depth-first search that first tries the
    list that is least used up. That spreads the lists evenly, and seldom backtracks.
    """
    taken, order = [0] * len(lists), list[int]()
    total = sum(map(len, lists))
    seen: set[tuple[int, ...]] = set()

    def moves(state: State) -> Iterator[tuple[int, State]]:
        unfinished = [at for at, names in enumerate(lists) if taken[at] < len(names)]
        for index in sorted(unfinished, key=lambda at: taken[at] / len(lists[at])):
            if after := automaton.step(state, lists[index][taken[index]]):
                yield index, after

    stack = [moves(automaton.start)]
    while stack and len(seen) < _BASE_STEPS + _STEPS_PER_CHILD * total:
        if move := next(stack[-1], None):
            index, state = move
            order.append(index)
            taken[index] += 1
            if len(order) == total and state.final:
                return order
            position = (state.mask, *taken)
            stack.append(iter(()) if position in seen else moves(state))
            seen.add(position)
        else:
            stack.pop()
            if order:
                taken[order.pop()] -= 1
    return None
