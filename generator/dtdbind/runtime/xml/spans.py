"""Where the tags of each element start and end in a document's text.

The tape says which tags there are, so short searches are enough to find them.
"""

from __future__ import annotations

import re
from array import array
from weakref import proxy

from ..base.syntax import COMMENT
from ..grammar.declarations import Grammar
from .expanded_source import MARK_TARGET, ExpandedSource, Span, parse_whole
from .includes import with_entities_expanded
from .markup import COMMENT_OR_CDATA, MARK, TAG
from .scanning import find_byte
from .tape import END, START

_OPEN, _SLASH, _CLOSE = b"</>"
_PADDING = re.compile(
    rb"(?:\s++|(?!<\?%b )(?>%b))*+" % (MARK_TARGET.encode(), COMMENT), re.DOTALL
)


class Spans:
    """`text` is the source with each entity that holds elements written out.

    An element is known by its `number`, and by the `index` of its start tag on the tape.
    """

    def __init__(self, grammar: Grammar, expanded: ExpandedSource) -> None:
        whole = with_entities_expanded(grammar, expanded)
        self.text = whole.text
        self.piece = parse_whole(grammar, expanded)
        self.tape = self.piece.tape
        # The source keeps this object, and a cycle would keep both until a collection.
        self._whole: ExpandedSource = proxy(whole)
        self._has_parts = bool(whole.parts)
        self._newline = whole.source.newline
        # Most saves need no table of all the elements, so those are made on first use.
        self._has_starts = self._has_outline = False
        marks = MARK.finditer(self.text) if whole.parts else ()
        self.openings = {
            matched(_PADDING, self.text, mark.end()).end(): mark
            for mark in marks
            if not mark[1]
        }
        """The mark that opens each part, by the offset of the first thing in the part."""

    def start(self, number: int) -> int:
        if not self._has_starts:
            self._starts, self._has_starts = self._whole.starts, True
        return self._starts[number - 1]

    def index(self, number: int) -> int:
        if number == 1:  # most saves ask only for the root, and so need no outline
            return self.piece.root_index
        if not self._has_outline:
            self._make_outline()
        return self._indexes[number]

    def parent(self, number: int) -> int:
        """The number of an element's parent, or 0 for the root."""
        if not self._has_outline:
            self._make_outline()
        return self._parents[number]

    def _make_outline(self) -> None:
        indexes = array("i", [0]) * (self.tape.elements + 1)
        parents = array("i", [0]) * (self.tape.elements + 1)
        number = parent = 0
        for index in range(self.tape.size()):
            kind = self.tape.kind(index)
            if kind == START:
                number += 1
                indexes[number], parents[number], parent = index, parent, number
            elif kind == END:
                parent = parents[parent]
        self._indexes, self._parents, self._has_outline = indexes, parents, True

    def newline(self, number: int) -> bytes:
        """The line end of the file that an element is in."""
        if self._has_parts:
            return self._whole.file_at(self.start(number)).newline
        return self._newline

    def name(self, number: int) -> bytes:
        """An element's name as its tag has it."""
        start = end = self.start(number) + 1
        while self.text[end] not in b" \t\r\n/>":
            end += 1
        return self.text[start:end]

    def tag_end(self, number: int) -> int:
        """The offset after the start tag."""
        text, start = self.text, self.start(number)
        end = find_byte(text, _CLOSE, start) + 1
        # Only if another ">" comes before the next "<" may this one be in a value.
        if 0 <= find_byte(text, _OPEN, end) < find_byte(text, _CLOSE, end):
            return end
        return matched(TAG, text, start).end()

    def end_tag(self, number: int, index: int) -> Span:
        """Where the end tag is. For `<a/>`, an empty span after it."""
        tape, text = self.tape, self.text
        index = tape.end_of(index)
        last = number + tape.count(index) - 1
        # Only end tags follow the start tag of the last element inside.
        end_tags = 0
        while tape.kind(index) != START:
            end_tags += tape.kind(index) == END
            index -= 1
        start = end = self.start(last) + 1
        if tape.kind(index + 1) == END:
            start = end = self.tag_end(last)
            end_tags -= text[end - 2] == _SLASH
        while end_tags:
            start = find_byte(text, _OPEN, end)
            if text[start + 1] == _SLASH:
                end = find_byte(text, _CLOSE, start) + 1
                end_tags -= 1
            else:
                end = matched(COMMENT_OR_CDATA, text, start).end()
        return start, end

    def span(self, number: int, index: int, in_text: bool) -> Span:
        """Where an element stands. One that is all of a part stands for the part's reference."""
        start = self.start(number)
        _, end = self.end_tag(number, index)
        while self.openings and start in self.openings:
            opening = self.openings[start]
            closing = MARK.match(self.text, matched(_PADDING, self.text, end).end())
            if closing is None or closing[2] != opening[2]:
                break
            if in_text and (opening.end(), closing.start()) != (start, end):
                break
            start, end = opening.start(), closing.end()
        return start, end


def matched(pattern: re.Pattern[bytes], text: bytes, at: int) -> re.Match[bytes]:
    match = pattern.match(text, at)
    assert match is not None, "expat has accepted this text"
    return match


def spans_of(grammar: Grammar, expanded: ExpandedSource) -> Spans:
    spans: Spans | None = expanded.spans
    if spans is None:
        spans = expanded.spans = Spans(grammar, expanded)
    return spans
