"""Filling several views at once, in an order that the content model allows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache

from ..grammar.automaton import Automaton
from ..grammar.interleaving import interleaved, restricted_to
from .element_info import BaseElement, Child, ElementInfo


def fill_views(parent: BaseElement, given: Mapping[str, Iterable[BaseElement]]) -> None:
    """Assign views by their names. The children of one view keep their order."""
    for name, children in given.items():
        setattr(parent, name, children)
    runs = {child.xml_name for name in given for child in getattr(parent, name)}
    kind = parent._info
    for place in {kind.place_of(name) for name in runs}:
        if place is not None:
            child = kind.children[place]
            _arrange(getattr(parent, child.field), _automaton(kind, child), runs)


@cache
def _automaton(kind: ElementInfo, child: Child) -> Automaton:
    """The other fields are left out, since they may be filled later."""
    return Automaton(restricted_to(kind.content, child.names or kind.content.names()))


def _arrange(group: list[BaseElement], automaton: Automaton, free: set[str]) -> None:
    if automaton.accepts(node.xml_name for node in group):
        return
    runs: dict[str, list[BaseElement]] = {}
    for node in group:  # those that no view was given for stay in order, as one run
        runs.setdefault(node.xml_name if node.xml_name in free else "", []).append(node)
    names = [[node.xml_name for node in run] for run in runs.values()]
    if order := interleaved(automaton, names):
        waiting = [iter(run) for run in runs.values()]
        group[:] = [next(waiting[at]) for at in order]
