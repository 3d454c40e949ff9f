"""An element's content as one list of nodes: children, text, comments and instructions.

Most elements have no such list, since their fields say it all. One gets it as `_content`
when its content is edited, or is loaded in another order than that of its fields. From
then on the list is the truth, and `splice.py` keeps the fields in step with it.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any

from ..xml.expanded_source import ExpandedSource

EXTRA = "extra"
"""Stands for `extra.children` where a field's name is expected."""


class Node:
    """`value` is an element, a text, a comment or an instruction; for the end tag, None.

    - `field` names the field that holds it, as `item`. Where comments cut a text into
      several nodes, the first has the whole text as its item, and the rest have no field.
    - `markup` is how a text is written, or None if that was left to the save.
    - `space` is what is written before it without being content, such as indentation.
    - `needs_line` asks the save to indent it, where no sibling showed how.
    - `owner` is set while a comment is apart from its element: see `comments.py`.
    """

    def __init__(self, value: Any, field: str = "", markup: bytes | None = None):
        self.value = self.item = value
        self.field = field
        self.markup = markup
        self.space = b""
        self.needs_line = False
        self.owner: Any = None

    def copy(self, value: Any) -> Node:
        """A node that is written in the same way, and has another element or comment."""
        node = Node(value, self.field, self.markup)
        node.space, node.needs_line = self.space, self.needs_line
        if isinstance(self.item, str):
            node.item = self.item
        return node

    def __reduce__(self) -> tuple[object, ...]:
        rest = {"item": self.item, "space": self.space, "needs_line": self.needs_line}
        return Node, (self.value, self.field, self.markup), (None, rest)


class Content:
    """`nodes` ends with a node for the end tag. Their entities are those of `source`."""

    def __init__(self, nodes: list[Node], source: ExpandedSource | None = None) -> None:
        self.nodes = nodes
        self.source = source
        self.newline = b"\n"
        self.has_markup = False
        """False as long as the nodes give only the order, and not how it is written."""
        self.is_in_order: bool | None = None
        """Whether the declared fields follow one another, once an edit has asked."""
        self.owners: dict[int, list[Node]] = {}
        """The comments that each element has left behind, by its id."""
        self.has_stray_comments = False
        """Whether one of those elements has come back."""
        self.only_field: str | None = None
        """The field that all the nodes are items of, or "", once `is_all` has looked."""
        self.known_members: dict[str, list[Node]] = {}
        self._recent: list[int] | None = None  # see `index_near`
        self._recent_members: list[int] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        rest = {"newline": self.newline, "has_markup": self.has_markup}
        return Content, (self.nodes, self.source), (None, rest)

    def members(self, field: str) -> list[Node]:
        """The node of each item of a field."""
        members = self.known_members.get(field)
        if members is None:
            members = [node for node in self.nodes if node.field == field]
            self.known_members[field] = members
        return members

    def items(self) -> list[Any]:
        """The children and text, as the fields hold them, but for empty texts."""
        return [node.item for node in self.nodes if node.field and node.item]

    def has_items(self, field: str, items: Sequence[object]) -> bool:
        """Whether the nodes of a field have these very children, and equal texts."""
        at, count = 0, len(items)
        for node in self.nodes:
            if node.field != field:
                continue
            if at == count:
                return False
            item = items[at]
            if item is not node.item and not (
                isinstance(item, str) and item == node.item
            ):
                return False
            at += 1
        return at == count

    def position(self, target: object) -> int:
        """Where a node, or this very element or comment, is among the nodes; or else -1."""
        self._recent = self._recent or [0, 0]
        return index_near(self.nodes, target, self._recent)

    def is_all(self, field: str) -> bool:
        """Whether each node is an item of a field, so that its position is its index there."""
        if self.only_field is None:
            self.only_field = self.nodes[0].field
            for node in self.nodes:
                if node.field != self.only_field and node.value is not None:
                    self.only_field = ""
                    break
        return self.only_field == field

    def count_before(self, position: int, field: str) -> int:
        """How many items of a field stand before a position."""
        if self.is_all(field):
            return position
        nodes, members = self.nodes, self.members(field)
        self._recent_members = self._recent_members or [0, 0]
        for distance in range(len(nodes) if members else 0):
            for at in (position + distance, position - 1 - distance):
                if 0 <= at < len(nodes):
                    node = nodes[at]
                    if node.field == field:
                        index = index_near(members, node, self._recent_members)
                        return index + (at < position)
        return 0


def ordered(order: Iterable[tuple[str, Any]]) -> Content:
    """Content that has no markup yet, from its items with their fields."""
    nodes = []
    for field, item in order:
        node = Node(item, field)
        node.needs_line = True
        nodes.append(node)
    nodes.append(Node(None))
    return Content(nodes)


def index_near(items: list[Any], target: object, recent: list[int]) -> int:
    """The index of this very object, or of the node that has it; or else -1.

    The time grows with its distance from the nearest guess. The first guesses are the two
    `recent` finds, which this updates: a loop of moves takes from one place, and puts in
    another. The rest are the ends of the list, and where its number in the source suggests.
    """
    guesses, reach = recent, 4
    while True:
        for guess in guesses:
            for at in range(max(guess - reach, 0), min(guess + reach, len(items))):
                item = items[at]
                if item is target or _value_of(item) is target:
                    if abs(at - recent[0]) > 16:
                        recent[1] = recent[0]
                    recent[0] = at
                    return at
        if reach > len(items):
            return -1
        if reach == 16:
            by_number = _guess_by_number(items, _number_of(target))
            guesses = [*recent, len(items), 0, by_number]
        reach *= 4


def _value_of(item: object) -> object:
    if type(item) is Node:
        node: Node = item
        return node.value
    return item


def _number_of(item: object) -> int:
    return getattr(_value_of(item), "_number", 0)


def _guess_by_number(items: list[Any], number: int) -> int:
    """Loaded elements are numbered in document order, and mostly stay in that order."""

    def next_number(start: int) -> int:
        return next(filter(None, map(_number_of, items[start : start + 32])), number)

    return bisect_left(range(len(items)), number, key=next_number)
