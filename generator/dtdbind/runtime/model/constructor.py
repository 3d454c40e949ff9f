"""A class's `__init__`.

It differs from that of a dataclass in that it also takes views and choices, refuses two
branches of a choice, and notes which attributes with a default were passed, so that they
are written. Those arguments come in `**others`, which keeps their order.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import MISSING, Field, fields
from functools import cache, update_wrapper
from typing import Any

from ..base.errors import XmlError, did_you_mean
from ..grammar.content_model import Automaton, Model, State
from .element_info import Child, ElementInfo
from .origin import NO_SOURCE
from .slots import BaseElement
from .views import Member, OneOf

_TEMPLATE = """
def __init__(_self, /, {parameters}**_others):
    {assignments}
    if _others:
        try:
            _step = _origins
            for _name in _others:
                _step = _step[_name]
            _self._origin = _step[None]
            return
        except KeyError:
            pass
        _finish(_self, _others)
"""


def constructor(cls: type[BaseElement], plain_class: Any) -> Callable[..., None]:
    """`plain_class` is a dataclass with the same fields.

    As `dataclasses` does, this compiles a function for the class. One that loops over the
    fields, or wraps the dataclass's own, takes twice as long.
    """
    others = _OtherArguments(cls)
    scope: dict[str, Any] = {"_origins": others.origins, "_finish": others.finish}
    positional: list[str] = []
    keywords: list[str] = []
    assignments = []
    for field in fields(plain_class):
        parameter, value = _sources(field, field.name in others.fields, scope)
        assignments.append(f"_self.{field.name} = {value}")
        if parameter:
            (keywords if field.kw_only else positional).append(f"{parameter}, ")
    source = _TEMPLATE.format(
        parameters="".join([*positional, "*, " if keywords else "", *keywords]),
        assignments="\n    ".join(assignments),
    )
    exec(source, scope)
    made: Callable[..., None] = scope["__init__"]
    return update_wrapper(made, plain_class.__init__)


def members_without_fields(cls: type) -> dict[str, Member[Any]]:
    members = inspect.getmembers_static(cls)
    return {name: member for name, member in members if isinstance(member, Member)}


def _sources(
    field: Field[Any], is_in_others: bool, scope: dict[str, Any]
) -> tuple[str, str]:
    """The source of a field's parameter, if it has one, and of its value."""
    name, default = field.name, f"_default_{field.name}"
    has_factory = field.default_factory is not MISSING
    scope[default] = field.default_factory if has_factory else field.default
    if is_in_others:
        fallback = f"{default}()" if has_factory else default
        return "", f"_others[{name!r}] if {name!r} in _others else {fallback}"
    if has_factory:
        return f"{name}=...", f"{default}() if {name} is ... else {name}"
    return name if field.default is MISSING else f"{name}={default}", name


class _OtherArguments:
    """What a class's constructor does with `**others`, once each field has its value."""

    def __init__(self, cls: Any) -> None:
        self._cls, self._info = cls, cls._info
        members = members_without_fields(cls).items()
        self._views = {n for n, m in members if not isinstance(m, OneOf)}
        self._choices = {n: m for n, m in members if isinstance(m, OneOf)}
        attributes = self._info.attributes
        self._defaults = {attributes[name].field: name for name in self._info.defaults}
        branches = [name for each in self._choices.values() for name in each.fields]
        self.fields = {*self._defaults, *branches}
        self.origins: dict[str | None, Any] = {}
        """For arguments that need only an origin: `origins[first][second][None]` is that."""

    def finish(self, element: Any, values: dict[str, Any]) -> None:
        """Apply the arguments that are no fields, and give the element its origin."""
        known = {*self.fields, *self._views, *self._choices, "extra", "_replaces"}
        for name in values.keys() - known:
            advice = did_you_mean(name, [*known, *self._info.fields])
            raise TypeError(
                f"{self._cls.__name__}() got an unexpected keyword argument {name!r}{advice}"
            )
        passed, old = [*values], values.get("_replaces")
        later = {}
        if old is not None:
            # `dataclasses.replace` adds the other fields after those that it was given,
            # and `_replaces` is the first of them.
            del passed[passed.index("_replaces") :]
            later = _take_plain_children(element, old)
        for name, choice in self._choices.items():
            _check_one_branch(self._cls, name, choice, values, passed)
        self._cls.__post_init__(element, values.get("extra"), old)
        later |= {name: values[name] for name in self._choices if name in values}
        for name, value in later.items():
            setattr(element, name, value)
        _fill_views(element, {n: values[n] for n in passed if n in self._views}, old)
        names = tuple(name for field, name in self._defaults.items() if field in passed)
        if names:
            element._origin = element._origin.with_written[names]
        branches = (values.keys() & each.fields for each in self._choices.values())
        if values.keys() <= self.fields and all(len(given) < 2 for given in branches):
            step = self.origins
            for name in values:
                step = step.setdefault(name, {})
            step[None] = NO_SOURCE.with_written[names] if names else NO_SOURCE


def _take_plain_children(element: BaseElement, old: BaseElement) -> dict[str, object]:
    """Plain children stay as they are written. This returns the values that they must get."""
    values = {}
    for name, field in old._info.content_fields.items():
        if field.plain and field.items(old):
            value = getattr(element, name)
            values[name] = list(value) if field.is_list else value
            field.assign(element, field.get(old))
    return values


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
