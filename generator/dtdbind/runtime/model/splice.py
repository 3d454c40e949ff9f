"""Changing an element's list of nodes. Every edit of content ends in `splice`.

Nothing here refuses an edit, so a caller checks first, and then the edit happens whole.
"""

from __future__ import annotations

from ..xml.markup import MARK
from .comments import (
    end_of_comments,
    hand_over_comments,
    leave_comments,
    start_of_comments,
)
from .indentation import (
    BLANKS,
    is_laid_out,
    lead,
    remove_line,
    starts_with_line_end,
)
from .nodes import Content, Node
from .slots import BaseElement, set_slice
from .spelling import with_text_joined


def splice(
    parent: BaseElement,
    content: Content,
    start: int,
    stop: int,
    new: list[Node],
    updates_fields: bool,
) -> None:
    """Replace a range of the nodes, and update the fields that hold children in place."""
    old = content.nodes[start:stop]
    for name in _fields_of(new, _fields_of(old, [])):
        gone, come = _of_field(old, name), _of_field(new, name)
        if gone != come:
            index = content.count_before(start, name)
            if name in content.known_members:
                set_slice(content.members(name), index, index + len(gone), come)
            field = parent._layout.content_fields.get(name)
            if updates_fields and field is not None:
                items = [node.item for node in come]
                field.store(parent, index, index + len(gone), items)
    set_slice(content.nodes, start, stop, new)
    for node in new:
        parent._layout.untrack(parent, node)
        if content.only_field and node.field != content.only_field:
            content.only_field = ""


def _fields_of(nodes: list[Node], found: list[str]) -> list[str]:
    for node in nodes:
        if node.field and node.field not in found:
            found.append(node.field)
    return found


def _of_field(nodes: list[Node], field: str) -> list[Node]:
    for node in nodes:
        if node.field != field:
            return [node for node in nodes if node.field == field]
    return nodes


def swap(parent: BaseElement, content: Content, at: int, child: BaseElement) -> None:
    """A quicker `splice` for one child that takes the place of another in the same field."""
    node = content.nodes[at]
    index = content.count_before(at, node.field)
    node.value = node.item = child
    field = parent._layout.content_fields[node.field]
    field.store(parent, index, index + 1, [child])


def merge(parent: BaseElement, content: Content, at: int, text: Node) -> None:
    """A quicker `splice` for a text in the place of a child, where the content `is_all` items."""
    nodes, field = content.nodes, parent._layout.field_for_text
    before, after = nodes[at - 1], nodes[at + 1]
    start = at - 1 if isinstance(before.value, str) else at
    stop = at + 2 if isinstance(after.value, str) else at + 1
    run = nodes[start:stop]
    run[at - start] = text
    new = with_text_joined(run, field, content)
    joined = new[0]
    children = parent._layout.content_fields[field]
    children.store(parent, start, stop, [joined.item])
    set_slice(nodes, start, stop, new)
    parent._layout.untrack(parent, joined)
    content.known_members.clear()


class Change:
    """Gathers removals and insertions, lays them out, and makes one `splice` of them.

    Positions are those from before the change, and must come in rising order.
    """

    def __init__(self, parent: BaseElement, content: Content) -> None:
        self.parent = parent
        self.content = content
        self.nodes = content.nodes
        self.is_laid_out = is_laid_out(parent)
        self._steps: list[tuple[int, int, list[Node]]] = []

    def has_lines(self, start: int, stop: int, new: list[Node]) -> bool:
        """Whether nodes that replace a range are laid out. Beside text, nothing is."""
        if not self.is_laid_out:
            return False
        for node in self.nodes[max(start - 1, 0) : stop + 1] + new:
            if isinstance(node.value, str) and node.value:
                return False
        return True

    def put(self, start: int, stop: int, new: list[Node]) -> None:
        """Replace a range by nodes that have their own space."""
        self._steps.append((start, stop, new))

    def remove(self, at: int) -> None:
        node, following = self.nodes[at], self.nodes[at + 1]
        if self.has_lines(at, at + 1, []):
            remove_line(node, following)
        else:
            following.space = node.space + following.space
        self.put(at, at + 1, [])

    def replace(self, at: int, new: list[Node], owner: object = None) -> None:
        """The first new node takes the place of an old one, and the others go below it.

        It also takes the comments, unless they are to follow an `owner` in this parent.
        """
        if self.is_laid_out and isinstance(owner, BaseElement):
            leave_comments(self.content, at, owner)
        heir = new[0].value if new and owner is None else owner
        if self.content.owners and isinstance(heir, BaseElement):
            hand_over_comments(self.content, self.nodes[at].value, heir)
        if not new:
            self.remove(at)
            return
        old, first = self.nodes[at], new[0]
        first.space, first.needs_line = old.space, old.needs_line
        self.put(at, at + 1, [first])
        if len(new) > 1:
            self.insert_below(at, new[1:])

    def insert_below(self, at: int, new: list[Node]) -> None:
        """Put nodes after the node `at`, or first if that is -1. Each gets a line like its."""
        if not new:
            return
        nodes, position, own_lead = self.nodes, at + 1, b""
        has_lines = self.has_lines(position, position, new)
        if has_lines and at >= 0 and isinstance(nodes[at].value, BaseElement):
            position, own_lead = end_of_comments(nodes, at), lead(nodes[at].space)
        position, cut = self._outside_parts(position, 1)
        following = nodes[position]
        if cut >= 0:  # the line of the node `at` is in another file
            own_lead = b""
        rest = following.space[max(cut, 0) :]
        if has_lines and starts_with_line_end(rest):
            rest = rest.lstrip(BLANKS)
        if following.space:
            new[0].space, following.space = following.space.removesuffix(rest), rest
        for node in new if has_lines else ():
            node.space += own_lead
            node.needs_line = True
        self.put(position, position, new)

    def insert_above(self, at: int, new: list[Node]) -> None:
        """Put nodes before the node `at`, and elements also before its comments."""
        if not new:
            return
        nodes, has_lines = self.nodes, self.has_lines(at, at, new)
        if has_lines and isinstance(nodes[at].value, BaseElement):
            for node in new:
                if isinstance(node.value, BaseElement):
                    at = start_of_comments(nodes, at)
                    break
        at, cut = self._outside_parts(at, -1)
        following = nodes[at]
        head = following.space if cut < 0 else following.space[:cut]
        own_lead = lead(head) if has_lines else b""
        for node in new:
            node.space, node.needs_line = own_lead, has_lines and following.needs_line
        new[0].space, following.space = head, own_lead + following.space[len(head) :]
        self.put(at, at, new)

    def _outside_parts(self, at: int, step: int) -> tuple[int, int]:
        """A position, and an offset in that node's space, just past the parts that end here.

        It looks from the space of the node `at` to the next child, or with a `step` of
        -1 to the last. New nodes go there, so that they stand beside a reference, and not
        in its file. The offset is -1 if no part ends here.
        """
        source = self.content.source
        if source is None or not (source.expansion or source).parts:
            return at, -1
        position, cut, depth = at, -1, 0
        while True:
            for mark in [*MARK.finditer(self.nodes[at].space)][::step]:
                depth += -step if mark[1] else step
                if depth < 0:
                    position, depth = at, 0
                    cut = mark.end() if step > 0 else mark.start()
            passed = (
                None if at == 0 and step < 0 else self.nodes[min(at, at + step)].value
            )
            if passed is None or isinstance(passed, (BaseElement, str)):
                return position, cut
            at += step

    def commit(self, updates_fields: bool = True, joins_text: bool = False) -> None:
        """With `joins_text`, texts that come to stand together become one item."""
        if not self._steps:
            return
        nodes, content = self.nodes, self.content
        start, stop = self._steps[0][0], self._steps[-1][1]
        while joins_text and start and not _ends_text(nodes[start - 1]):
            start -= 1
        while joins_text and not _ends_text(nodes[stop]):
            stop += 1
        new: list[Node] = []
        done = start
        for first, last, added in self._steps:
            assert first >= done, "the steps come in order"
            for at in range(done, first):
                new.append(nodes[at])
            for node in added:
                new.append(node)
                if content.owners and id(node.value) in content.owners:
                    content.has_stray_comments = True
            done = last
        for at in range(done, stop):
            new.append(nodes[at])
        if joins_text:
            new = with_text_joined(new, self.parent._layout.field_for_text, content)
        splice(self.parent, content, start, stop, new, updates_fields)


def _ends_text(node: Node) -> bool:
    return node.value is None or isinstance(node.value, BaseElement)
