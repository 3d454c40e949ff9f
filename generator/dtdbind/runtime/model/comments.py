"""Comments and processing instructions, and how a comment stays with its element.

They are in no field. An element keeps them among the nodes of its `_content`, or in its
source until that list is made.

A comment belongs to an element if it has lines of its own directly above it, or ends its
line. When the element leaves its place, the comment stays and notes it as its `owner`. If
the element is then in another place of the same parent, the comment is brought there
before the nodes are next shown or saved.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import ref

from ..base.errors import XmlError, quoted
from ..base.syntax import checked_name, escape_text
from ..xml.expanded_source import MARK_TARGET, ExpandedSource, Span
from ..xml.source import LINE_END
from .indentation import BLANKS, lead, remove_line, starts_with_line_end
from .nodes import Content, Node
from .slots import BaseElement


def comment(text: str) -> str:
    escape_text(text)  # raises for a character that XML forbids
    if "--" in text or text.endswith("-"):
        raise XmlError(
            f'a comment cannot hold "--" or end in "-", as {quoted(text)} does'
        )
    return f"<!--{text}-->"


def instruction(target: str, text: str) -> str:
    escape_text(text)
    if "?>" in text or checked_name(target).lower() == "xml":
        raise XmlError(
            f'a processing instruction cannot be called xml or hold "?>": {quoted(target)}'
        )
    return f"<?{target}{text and ' '}{text}?>"


class CommentOrInstruction:
    """`_markup` is how it is written. One that was read from a file has its `_place` there."""

    _markup: bytes
    _place: tuple[ExpandedSource, Span] | None = None
    _parent: Any = None  # a weak link, once `Document` has shown or inserted it

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_parent": None}

    def _read(self, markup: bytes) -> None:
        """Set the fields from markup. The subclasses are frozen, so this goes through `vars`."""
        inside = LINE_END.sub(b"\n", markup).decode()
        if isinstance(self, XmlComment):
            vars(self).update(_markup=markup, text=inside[4:-3])
        else:
            target, *text = re.split(r"[ \t\n]+", inside[2:-2], maxsplit=1)
            vars(self).update(_markup=markup, target=target, text="".join(text))


@dataclass(frozen=True)
class XmlComment(CommentOrInstruction):
    """`<!--text-->`. To change one, pass it and a new one to `Document.replace`."""

    text: str

    def __post_init__(self) -> None:
        self._read(comment(self.text).encode())


@dataclass(frozen=True)
class XmlInstruction(CommentOrInstruction):
    """`<?target text?>`. To change one, pass it and a new one to `Document.replace`."""

    target: str
    text: str = ""

    def __post_init__(self) -> None:
        if self.target == MARK_TARGET:
            raise XmlError(f"the target {MARK_TARGET} is reserved; choose another")
        self._read(instruction(self.target, self.text).encode())


def read_node(
    markup: bytes, place: tuple[ExpandedSource, Span]
) -> CommentOrInstruction:
    node = object.__new__(XmlComment if markup.startswith(b"<!") else XmlInstruction)
    node._read(markup)
    vars(node)["_place"] = place
    return node


class _Owner(NamedTuple):
    """A comment's element, and the space that the comment had beside or above it."""

    element: ref[BaseElement]
    is_above: bool
    space: bytes


def _is_free_comment(node: Node) -> bool:
    return isinstance(node.value, XmlComment) and node.owner is None


def start_of_comments(nodes: list[Node], at: int) -> int:
    """The position of the first comment above the element `at`, or else its own."""
    while at and _is_free_comment(nodes[at - 1]):
        above, below = nodes[at - 1], nodes[at]
        own_lead = lead(below.space)
        if not (above.needs_line or lead(above.space)):
            break
        if not (below.needs_line or own_lead):
            break
        if below.space.removesuffix(own_lead).strip(BLANKS):  # a blank line parts them
            break
        at -= 1
    return at


def end_of_comments(nodes: list[Node], at: int) -> int:
    """The position after the element `at`, and after the comments that end its line."""
    end = at + 1
    while _is_free_comment(node := nodes[end]) and not (
        node.needs_line or node.space.strip(BLANKS)
    ):
        end += 1
    return end if node.needs_line or starts_with_line_end(node.space) else at + 1


def leave_comments(content: Content, at: int, owner: BaseElement) -> None:
    """Note an element as the owner of the comments that belong to the node `at`."""
    nodes = content.nodes
    for position in range(start_of_comments(nodes, at), end_of_comments(nodes, at)):
        if position != at:
            node, is_above = nodes[position], position < at
            space = lead(node.space) if is_above else node.space
            node.owner = _Owner(ref(owner), is_above, space)
            content.owners.setdefault(id(owner), []).append(node)


def hand_over_comments(content: Content, old: object, new: BaseElement) -> None:
    """The comments that an element has left behind will follow another in its stead."""
    for node in content.owners.pop(id(old), []):
        if node.owner.element() is old:  # or else its id has been used again
            node.owner = node.owner._replace(element=ref(new))
            content.owners.setdefault(id(new), []).append(node)


def bring_comments(content: Content) -> None:
    """Put each comment with its owner, if that is among the nodes."""
    if not content.has_stray_comments:
        return
    content.has_stray_comments = False
    present = {id(n.value) for n in content.nodes if isinstance(n.value, BaseElement)}
    owned: dict[int, list[Node]] = {}
    others = []
    for at, node in enumerate(content.nodes):
        if node.owner is not None and id(node.owner.element()) in present:
            remove_line(node, content.nodes[at + 1])
            owned.setdefault(id(node.owner.element()), []).append(node)
        else:
            others.append(node)
    content.owners = {k: v for k, v in content.owners.items() if k not in owned}
    content.nodes.clear()
    for node in others:
        content.nodes += _with_comments(node, owned.pop(id(node.value), []))


def _with_comments(element: Node, comments: list[Node]) -> list[Node]:
    above = [node for node in comments if node.owner.is_above]
    beside = [node for node in comments if not node.owner.is_above]
    for node in comments:
        node.space, node.needs_line = node.owner.space, node.owner.is_above
        node.owner = None
    if above:  # blank lines go above them all
        own_lead = lead(element.space)
        above[0].space = element.space.removesuffix(own_lead) + above[0].space
        element.space, element.needs_line = own_lead, True
    return [*above, element, *beside]
