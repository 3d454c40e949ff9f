"""Stepping from a child to its neighbours, whichever fields hold them.

Fields normally follow one another. Where a file has undeclared or misplaced children
they interleave, and each node has a *rank*: nodes stand in the order of their rank, then
of their field, then of their position in the field.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from ..keys.index import ParentSlot
from ..model.child_list import ChildList
from ..model.extra import Order
from ..model.slots import BaseElement
from ..model.tree import by_field, in_order


def child_slots(parent: BaseElement) -> list[ParentSlot]:
    """All of an element's content, in order."""
    found = []
    counts: dict[str, int] = {}
    for field, node in in_order(parent):
        position = counts[field] = counts.get(field, -1) + 1
        found.append(ParentSlot(node, parent, field, position))
    return found


class Siblings:
    def __init__(self) -> None:
        # By the id of an order, which never changes: the first rank of each field in it.
        self._first_ranks: dict[int, tuple[Order, dict[str, int]]] = {}

    def ranks(self, parent: BaseElement) -> dict[str, Sequence[float]] | None:
        """The ranks in each field of a parent whose fields interleave, if all are at hand."""
        order, info = parent.extra._order or [], parent._info
        if id(order) not in self._first_ranks:
            first = {field: at for at, (field, _) in reversed([*enumerate(order)])}
            self._first_ranks[id(order)] = order, first
        first, ranks = self._first_ranks[id(order)][1], dict[str, Sequence[float]]()
        singles = [c.field for c in info.children if c.holds in ("one", "maybe")]
        for field, nodes in by_field(parent).items():
            if isinstance(nodes, ChildList) and nodes.order is order:
                ranks[field] = nodes.ranks or []
            elif field in singles and field in first:
                ranks[field] = [first[field]] * len(nodes)
            elif nodes or field == info.text_field:
                return None
        return ranks

    def beside(self, slot: ParentSlot, step: int) -> Iterator[ParentSlot]:
        """The nodes after a child or, with a step of -1, before it. The nearest comes first."""
        parent, field, at = slot.parent, slot.field, slot.position
        if parent._extra is None or not parent._extra._order:
            fields = by_field(parent)
            names = list(fields)
            for name in names[names.index(field) :: step]:
                nodes = fields[name]
                start = (
                    at + step if name == field else 0 if step > 0 else len(nodes) - 1
                )
                for position in range(start, len(nodes) if step > 0 else -1, step):
                    yield ParentSlot(nodes[position], parent, name, position)
        elif (ranks := self.ranks(parent)) is None:
            everything = child_slots(parent)
            at = [id(each.node) for each in everything].index(id(slot.node))
            yield from everything[at::step][1:]
        else:
            fields = by_field(parent)
            cursors = counts_up_to(ranks, field, at)
            if step < 0:
                cursors = {n: c - 1 - (n == field) for n, c in cursors.items()}
            while waiting := [
                (ranks[name][cursor], number, name)
                for number, (name, cursor) in enumerate(cursors.items())
                if 0 <= cursor < len(ranks[name])
            ]:
                name = (min if step > 0 else max)(waiting)[2]
                at = cursors[name]
                yield ParentSlot(fields[name][at], parent, name, at)
                cursors[name] += step


def counts_up_to(
    ranks: dict[str, Sequence[float]], field: str, at: int
) -> dict[str, int]:
    """How many nodes of each field stand no later than the node `at` of one of them."""
    counts: dict[str, int] = {}
    for name, own in ranks.items():
        search = bisect_left if field in counts else bisect_right
        counts[name] = at + 1 if name == field else search(own, ranks[field][at])
    return counts
