"""Filling the views that a constructor is given, in an order that the content model allows."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from ..grammar.automaton import Automaton
from ..grammar.interleaving import interleaved, restricted_to
from .element_info import BaseElement, Child, ElementInfo


def fill_views(parent: BaseElement, given: Mapping[str, object]) -> None:
    """Assign views and single children by their names. Each view keeps its own order."""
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
            children.append_cache = None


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
