"""Filling the views that a constructor is given, in an order that the content model allows."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from ..grammar.automaton import Automaton
from ..grammar.interleaving import interleaved, restricted_to
from .element_info import BaseElement, Child, ElementInfo


def fill_views(
    parent: BaseElement, given: Mapping[str, object], replaced: BaseElement | None
) -> None:
    """Assign views and single children by their names. Each view keeps its own order.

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
            _arrange(children, _automaton(info, child), assigned)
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
def _automaton(info: ElementInfo, child: Child) -> Automaton:
    """The model of one ordered list. The other fields may be filled later."""
    return Automaton(restricted_to(info.content, child.names or info.content.names()))


def _arrange(children: list[BaseElement], automaton: Automaton, free: set[str]) -> None:
    """If the list is not valid, look for a valid way to interleave the `free` names."""
    if automaton.accepts(node.xml_name for node in children):
        return
    runs: dict[str, list[BaseElement]] = {}
    for node in children:  # those that no view was given for stay in order, as one run
        runs.setdefault(node.xml_name if node.xml_name in free else "", []).append(node)
    names = [[node.xml_name for node in run] for run in runs.values()]
    if order := interleaved(automaton, names):
        waiting = [iter(run) for run in runs.values()]
        children[:] = [next(waiting[at]) for at in order]
