"""Wrapping each match of a regular expression in running text."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from ..base.errors import too_deep
from ..base.limits import MAX_DEPTH
from ..base.syntax import UNRESOLVED
from ..model.comments import CommentOrInstruction
from ..model.field_changes import editable
from ..model.nodes import Content, Node
from ..model.slots import BaseElement
from ..model.spelling import split, tokenised, with_text_joined
from ..model.splice import Change
from ..model.tree import content, joined
from .editor import Editor, commit, link_comments

E = TypeVar("E", bound=BaseElement)


class _Match(NamedTuple):
    """`start` and `end` are offsets in all of the parent's own text."""

    start: int
    end: int
    text: str
    wrapper: BaseElement


def wrap_text(
    editor: Editor,
    top: BaseElement,
    pattern: re.Pattern[str],
    make: Callable[[str], E],
    skip: tuple[type, ...],
) -> list[E]:
    """All wrappers are made before any is put in, so an error in `make` changes nothing."""
    top._info.binding.check_classes([make, *skip])
    found: dict[int, tuple[BaseElement, list[_Match]]] = {}
    wrappers = []
    for parent, offset, text in _runs_of_text(top, skip):
        for match in pattern.finditer(text):
            if not match[0] or _cuts_an_entity(text, *match.span()):
                continue
            editor.check(wrapper := make(match[0]), elements_only=True)
            if parent._info.field_index(wrapper.xml_name) is not None:
                matches = found.setdefault(id(parent), (parent, []))[1]
                start, end = offset + match.start(), offset + match.end()
                matches.append(_Match(start, end, match[0], wrapper))
                wrappers.append(wrapper)
    for parent, matches in found.values():
        nodes = editable(parent)
        change, new = Change(parent, nodes), _wrapped(parent, nodes, matches)
        nodes.nodes[-1].space = b""  # it is among the new nodes
        change.put(0, len(nodes.nodes) - 1, new)
        commit(change, new)
    return wrappers


def _runs_of_text(
    top: BaseElement, skip: tuple[type, ...]
) -> Iterator[tuple[BaseElement, int, str]]:
    """Each text in mixed content, in document order, with its parent and its offset there."""
    stack = [(top, iter(joined(content(top))), 0)]
    while stack:
        if len(stack) > MAX_DEPTH:
            raise too_deep()
        parent, nodes, offset = stack.pop()
        for node in nodes:
            if isinstance(node, str):
                if parent._info.has_text and parent._info.has_child_fields:
                    yield parent, offset, node
                offset += len(node)
            elif not isinstance(node, skip) and (
                node._info.has_child_fields or node._extra
            ):
                stack += (parent, nodes, offset), (node, iter(joined(content(node))), 0)
                break


def _cuts_an_entity(text: str, *offsets: int) -> bool:
    """The name of an entity that nothing declares stands in the text, but is no part of it."""
    return UNRESOLVED in text and any(
        text.count(UNRESOLVED, 0, at) % 2 for at in offsets
    )


def _wrapped(parent: BaseElement, old: Content, matches: list[_Match]) -> list[Node]:
    """The nodes with each wrapper in the place of its text, whose spelling moves into it."""
    cuts = [cut for match in matches for cut in (match.start, match.end)]
    holders = [_holder(match) for match in matches]
    insides: list[list[Node]] = [[] for _ in matches]
    result: list[Node] = []
    offset = 0
    for token in tokenised(old.nodes, old)[:-1]:
        parts: Sequence[Node] = [token]
        if isinstance(token.value, str):
            end = offset + len(token.value)
            if inner := cuts[bisect_right(cuts, offset) : bisect_left(cuts, end)]:
                offsets = sorted({cut - offset for cut in inner})
                parts = split(token, offsets, old.newline)
        for part in parts:
            size = len(part.value) if isinstance(part.value, str) else 0
            number, is_inside = divmod(bisect_right(cuts, offset), 2)
            if is_inside and size and offset == matches[number].start:
                result.append(
                    Node(matches[number].wrapper, parent._info.field_for_text)
                )
            # A comment goes in only if it is in the middle of the text. A mark never does.
            is_comment = isinstance(part.value, CommentOrInstruction)
            if is_inside and (
                size or (is_comment and holders[number] and insides[number])
            ):
                insides[number].append(part)
            else:
                result.append(part)
            offset += size
    for match, holder, inside in zip(matches, holders, insides, strict=True):
        if holder and [node.markup for node in inside] != [match.text.encode()]:
            _spell(holder, inside, old)
    return result


def _spell(holder: BaseElement, nodes: list[Node], old: Content) -> None:
    """Give a new element the nodes from which its text was taken."""
    nodes = with_text_joined(nodes, holder._info.field_for_text, old)
    holder._content = spelling = Content([*nodes, Node(None)], old.source)
    spelling.newline, spelling.has_markup = old.newline, True
    link_comments(holder, nodes)


def _holder(match: _Match) -> BaseElement | None:
    """The new element, in or inside the wrapper, whose whole content is the matched text."""
    element = match.wrapper
    while len(nodes := content(element)) == 1 and isinstance(nodes[0], BaseElement):
        element = nodes[0]
    is_new = element._origin.expanded is None
    return element if is_new and list(nodes) == [match.text] else None
