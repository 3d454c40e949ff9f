"""Wrapping each match of a regular expression in running text."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from ..base.errors import too_deep
from ..base.limits import MAX_DEPTH
from ..base.syntax import UNRESOLVED
from ..model.element_info import BaseElement
from ..model.extra import joined
from ..model.tree import content
from ..save.content import ContentMarkup
from ..save.nodes import CommentOrInstruction
from ..save.text import Piece, Text, alternating, is_spelt_as, split, tokenised
from .editor import Editor
from .splicing import whole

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
        markup = editor.attach(parent, editor.markup(parent))
        editor.apply(whole(parent, markup), _wrapped(editor, markup, matches))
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


def _wrapped(
    editor: Editor, markup: ContentMarkup, matches: list[_Match]
) -> list[Piece]:
    """The pieces with each wrapper in the place of its text, whose spelling moves into it."""
    cuts = [cut for match in matches for cut in (match.start, match.end)]
    holders = [_holder(match) for match in matches]
    insides: list[list[Piece]] = [[] for _ in matches]
    result: list[Piece] = []
    offset = 0
    for token in tokenised(markup.pieces, markup.entities):
        parts: Sequence[Piece] = [token]
        if isinstance(token, Text):
            end = offset + len(token.value)
            if inner := cuts[bisect_right(cuts, offset) : bisect_left(cuts, end)]:
                offsets = sorted({cut - offset for cut in inner})
                parts = split(token, offsets, markup.newline)
        for part in parts:
            size = len(part.value) if isinstance(part, Text) else 0
            number, is_inside = divmod(bisect_right(cuts, offset), 2)
            if is_inside and size and offset == matches[number].start:
                result.append(matches[number].wrapper)
            # A comment goes in only if it is in the middle of the text. A mark never does.
            is_comment = isinstance(part, CommentOrInstruction)
            if is_inside and (
                size or (is_comment and holders[number] and insides[number])
            ):
                insides[number].append(part)
            else:
                result.append(part)
            offset += size
    for match, holder, inside in zip(matches, holders, insides, strict=True):
        if holder and not is_spelt_as(inside, match.text.encode()):
            editor.attach(
                holder,
                ContentMarkup(alternating(inside), markup.source, markup.newline),
            )
    return alternating(result)


def _holder(match: _Match) -> BaseElement | None:
    """The new element, in or inside the wrapper, whose whole content is the matched text."""
    element = match.wrapper
    while len(nodes := content(element)) == 1 and isinstance(nodes[0], BaseElement):
        element = nodes[0]
    is_new = element._origin.expanded is None
    return element if is_new and joined(nodes) == [match.text] else None
