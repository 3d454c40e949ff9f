"""Giving a document the DTD's own names, and its children the DTD's order."""

from __future__ import annotations

from collections import defaultdict, deque

from ..grammar.content_model import Automaton
from ..model.alignment import longest_rising
from ..model.constructor import automaton_of
from ..model.field_changes import editable
from ..model.nodes import Node
from ..model.slots import BaseElement
from ..model.splice import Change
from ..model.tree import content as content_of
from ..model.tree import elements


def conform(root: BaseElement) -> None:
    grammar = root._info.grammar
    respelt = set(grammar.spellings.values())
    for element in list(elements(root)):
        info = element._info
        if not info.name:  # it is not declared
            continue
        if grammar.ignore_element_case or not respelt.isdisjoint(
            [info.name, *info.attributes]
        ):
            element._origin = element._origin.with_dtd_names
        if info.has_child_fields and not info.has_text:
            names = [
                n.xml_name for n in content_of(element) if isinstance(n, BaseElement)
            ]
            if not grammar.automata[info.name].accepts(names):
                _rearrange(element, _in_order(element))


def _in_order(parent: BaseElement) -> list[Node]:
    """The nodes of the declared children, field by field. Those of one name keep their order."""
    info, by_field = parent._info, defaultdict(list)
    for node in editable(parent).nodes:
        if isinstance(node.value, BaseElement):
            by_field[info.field_index(node.value.xml_name)].append(node)
    order = []
    for at, field in enumerate(info.children):
        order += _only_order(automaton_of(info, field), by_field[at]) or by_field[at]
    return order


def _only_order(automaton: Automaton, nodes: list[Node]) -> list[Node]:
    """The valid order of one field's children, or nothing if that would take a guess."""
    waiting: dict[str, deque[Node]] = defaultdict(deque)
    for node in nodes:
        waiting[node.value.xml_name].append(node)
    order, state = [], automaton.start
    for _ in nodes:
        steps = {name: automaton.step(state, name) for name in waiting if waiting[name]}
        possible = [(name, after) for name, after in steps.items() if after]
        if len(possible) != 1:
            return []
        name, state = possible[0]
        order.append(waiting[name].popleft())
    return order if state.final else []


def _rearrange(parent: BaseElement, order: list[Node]) -> None:
    """Move as few children as can be. All else stays, but for their comments."""
    content = editable(parent)
    change = Change(parent, content)
    places = {node: place for place, node in enumerate(order)}
    now = [
        (at, places[node]) for at, node in enumerate(content.nodes) if node in places
    ]
    staying = {order[place] for _, place in longest_rising(now)}
    for at, place in now:
        if order[place] not in staying:
            change.replace(at, [], order[place].value)
    change.commit()

    # The children that move, by the one that they will follow; None is the start.
    following: dict[Node | None, list[Node]] = defaultdict(list)
    last = None
    for node in order:
        if node in staying:
            last = node
        else:
            following[last].append(Node(node.value, node.field))
    change = Change(parent, content)
    for at, node in enumerate(content.nodes):
        if node in staying:
            change.insert_above(at, following.pop(None, []))
            change.insert_below(at, following[node])
    change.commit()
