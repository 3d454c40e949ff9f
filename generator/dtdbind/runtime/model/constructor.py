"""A class's `__init__`, and the other members that a dataclass has.

The constructor also takes views and choices, refuses two branches of a choice, and notes
which attributes with a default were passed, so that they are written. Those arguments
come in `**others`, which keeps their order.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import MISSING, Field, InitVar, dataclass, field, fields
from functools import cache, update_wrapper
from typing import Any

from ..base.errors import XmlError, did_you_mean
from ..grammar.content_model import Automaton, Model, State
from .element_info import Child, ElementInfo
from .origin import NO_SOURCE
from .slots import BaseElement
from .view_positions import view_cache
from .views import OneOf, Single, View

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


def as_dataclass(cls: Any, needs_init: bool) -> Any:
    """A plain dataclass with the same fields, and if need be with the class's constructor."""
    declared: dict[str, Any] = {}
    inherited: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        declared |= vars(base).get("__annotations__", {})
        inherited |= vars(base)
    annotations = {name: declared[name] for name in cls._defaults}
    # Without these arguments, `dataclasses.replace` would drop undeclared content and comments.
    annotations["extra"] = InitVar[cls._extra_class | None]
    annotations["_replaces"] = InitVar[BaseElement | None]
    members: dict[str, Any] = {"_replaces": None, "extra": None}
    for name, given in cls._defaults.items():
        members[name] = field(**given) if type(given) is dict else given
    # Views and choices are not fields, and are here only for the signature.
    others = {
        n: m for n, m in inherited.items() if isinstance(m, View | Single | OneOf)
    }
    for name, member in others.items():
        annotations[name], members[name] = Any, () if isinstance(member, View) else None
    members |= {"__annotations__": annotations, "__module__": cls.__module__}
    plain_class: Any = type(cls.__name__, (), members | {"__doc__": cls.__name__})
    dataclass(kw_only=True, eq=False, repr=False)(plain_class)
    # `_replaces` goes first, so that the constructor can tell what `replace` was given.
    made = plain_class.__dataclass_fields__
    names = ["_replaces", *cls._defaults, "extra"]
    plain_class.__dataclass_fields__ = {name: made[name] for name in names}
    if needs_init and hasattr(cls, "_info"):  # a base of several classes has none
        init = _constructor(fields(plain_class), _OtherArguments(cls, others))
        plain_class.__init__ = update_wrapper(init, plain_class.__init__)
    return plain_class


def _constructor(
    declared: tuple[Field[Any], ...], others: _OtherArguments
) -> Callable[..., None]:
    """Compile an `__init__`. One that wraps that of `dataclasses` takes twice as long."""
    scope: dict[str, Any] = {"_origins": others.origins, "_finish": others.finish}
    positional: list[str] = []
    keywords: list[str] = []
    assignments = []
    for each in declared:
        name, default = each.name, f"_default_{each.name}"
        parameter, value, scope[default] = name, name, each.default
        if each.default_factory is not MISSING:
            scope[default], default = each.default_factory, f"{default}()"
            parameter, value = f"{name}=...", f"{default} if {name} is ... else {name}"
        elif each.default is not MISSING:
            parameter = f"{name}={default}"
        if name in others.fields:
            value = f"_others[{name!r}] if {name!r} in _others else {default}"
        else:
            (keywords if each.kw_only else positional).append(f"{parameter}, ")
        assignments.append(f"_self.{name} = {value}")
    source = _TEMPLATE.format(
        parameters="".join([*positional, "*, " if keywords else "", *keywords]),
        assignments="\n    ".join(assignments),
    )
    exec(source, scope)
    return scope["__init__"]  # type: ignore[no-any-return]


class _OtherArguments:
    """What a class's constructor does with `**others`, once each field has its value."""

    def __init__(self, cls: Any, members: Mapping[str, object]) -> None:
        self._cls, self._info = cls, cls._info
        self._choices = {n: m for n, m in members.items() if isinstance(m, OneOf)}
        self._views = members.keys() - self._choices.keys()
        attributes = self._info.attributes
        self._defaults = {attributes[name].field: name for name in self._info.defaults}
        branches = [name for each in self._choices.values() for name in each.fields]
        self.fields = {*self._defaults, *branches}
        self.origins: dict[str | None, Any] = {}
        """A cache for the calls in which all that `finish` did was to set the origin.

        After a call with the other arguments `a` and `b`, that is `origins["a"]["b"][None]`.
        """

    def finish(self, element: Any, values: dict[str, Any]) -> None:
        """Apply the arguments that are not fields, and give the element its origin."""
        known = {*self.fields, *self._views, *self._choices, "extra"}
        for name in values.keys() - known - {"_replaces"}:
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
        self._check_choices(values, passed)
        self._cls.__post_init__(element, old, values.get("extra"))
        later |= {name: values[name] for name in self._choices if name in values}
        for name, value in later.items():
            setattr(element, name, value)
        _fill_views(element, {n: values[n] for n in passed if n in self._views}, old)
        names = tuple(name for key, name in self._defaults.items() if key in passed)
        if names:
            element._origin = element._origin.with_written[names]
        branches = (values.keys() & each.fields for each in self._choices.values())
        if values.keys() <= self.fields and all(len(given) < 2 for given in branches):
            step = self.origins
            for name in values:
                step = step.setdefault(name, {})
            step[None] = NO_SOURCE.with_written[names] if names else NO_SOURCE

    def _check_choices(self, values: Mapping[str, object], passed: list[str]) -> None:
        """Refuse two branches, unless `dataclasses.replace` took both from the old element."""
        for name, choice in self._choices.items():
            given = [each for each in choice.fields if values.get(each) is not None]
            if name in values:  # it replaces the old element's branch
                given = [each for each in given if each in passed] + [name]
            if len(given) > 1 and any(each in passed for each in given):
                branches = " and ".join(given)
                raise XmlError(f"{self._cls.__name__}() takes only one of {branches}")


def _take_plain_children(element: BaseElement, old: BaseElement) -> dict[str, object]:
    """Plain children stay as they are written. This returns the values that they must get."""
    values = {}
    for name, each in old._info.content_fields.items():
        if each.plain and each.items(old):
            value = getattr(element, name)
            values[name] = list(value) if each.is_list else value
            each.assign(element, each.get(old))
    return values


def _fill_views(
    parent: BaseElement, given: Mapping[str, object], replaced: BaseElement | None
) -> None:
    """Assign views and single children, in an order that the content model allows.

    `replaced` is the element that `dataclasses.replace` was given, if that is the caller.
    """
    for name in given:
        _check_no_clash(parent, name, replaced)
    # For each ordered list, the names of the children that views gave it.
    free: dict[str, set[str]] = {}
    for name, value in given.items():
        setattr(parent, name, value)
        if view := getattr(type(parent), name).selection(parent):
            free.setdefault(view.field, set()).add(view.cls.xml_name)
    for child in parent._info.children:
        if child.field in free:
            children = getattr(parent, child.field)
            _arrange(children, automaton_of(parent._info, child), free[child.field])
            # The order of the arguments must not count as a series of appends.
            view_cache(children).has_only_appends = False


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
            f"{type(parent).__name__}() got <{dropped.cls.xml_name}> both in"
            f" {dropped.field} and as {name}; pass only one of them"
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
    if merged := _interleaved(automaton, [*runs.values()]):
        children[:] = merged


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
    automaton: Automaton, lists: list[list[BaseElement]]
) -> list[BaseElement] | None:
    """Merge lists into an order that a model allows, such as `(dt, dd)+`, if one is found.

    This is a depth-first search that first tries the list that is least used up. That
    spreads the lists evenly, and seldom backtracks.
    """
    taken, order = [0] * len(lists), list[int]()
    total = sum(map(len, lists))
    seen: set[tuple[int, ...]] = set()

    def moves(state: State) -> Iterator[tuple[int, State]]:
        unfinished = [at for at, each in enumerate(lists) if taken[at] < len(each)]
        for index in sorted(unfinished, key=lambda at: taken[at] / len(lists[at])):
            if after := automaton.step(state, lists[index][taken[index]].xml_name):
                yield index, after

    stack = [moves(automaton.start)]
    while stack and len(seen) < _BASE_STEPS + _STEPS_PER_CHILD * total:
        if move := next(stack[-1], None):
            index, state = move
            order.append(index)
            taken[index] += 1
            if len(order) == total and state.final:
                waiting = [iter(each) for each in lists]
                return [next(waiting[at]) for at in order]
            position = (state.mask, *taken)
            stack.append(iter(()) if position in seen else moves(state))
            seen.add(position)
        else:
            stack.pop()
            if order:
                taken[order.pop()] -= 1
    return None
