"""`to_text`: all the text inside an element. What is still unbuilt is read from the tape."""

from __future__ import annotations

from ..base.errors import too_deep
from ..base.limits import MAX_DEPTH
from ..base.syntax import SPACE
from ..xml.tape import END, START, TEXT, Tape
from .element_info import Binding
from .slots import BaseElement, SlotLayout
from .tree import content, not_a_node

_LEAVE = object()  # on the stack, below an element's content


class TextCollector:
    """Gathers text, with `separator` between the children of element-only content.

    In mixed content it goes between two adjacent elements that have such content.
    A child without text adds no separator.
    """

    def __init__(self, separator: str, skipped: tuple[type, ...]) -> None:
        self.separator = separator
        self.skipped = skipped
        self.pieces: list[str] = []
        self.open: list[SlotLayout] = []
        # The fewest elements that have been open since the last text. The innermost
        # of them holds both that text and the next.
        self.shared = 0
        # Whether the last text was in a child of that element which holds only elements.
        self.was_nested = False

    def text_of(self, root: BaseElement) -> str:
        stack: list[object] = [root]
        while stack:
            node = stack.pop()
            if node is _LEAVE:
                self._leave()
            elif isinstance(node, str):
                self._add(node)
            elif not isinstance(node, BaseElement):
                raise not_a_node(node)
            elif len(self.open) == MAX_DEPTH:
                raise too_deep()
            elif node is root or not isinstance(node, self.skipped):
                element: BaseElement = node
                self.open.append(element._layout)
                stack.append(_LEAVE)
                unbuilt = element._unbuilt
                if unbuilt is not None:
                    self._read(unbuilt.tape, element._tape_index, element._info.binding)
                elif element._extra is None:
                    element._layout.push(element, stack)
                else:
                    stack.extend(reversed(content(element)))
        return "".join(self.pieces)

    def _read(self, tape: Tape, index: int, binding: Binding) -> None:
        """Add the content of the element that starts at `index`."""
        layouts = binding.layouts
        is_skipped = binding.names_matching[self.skipped] if self.skipped else None
        end = tape.end_of(index)
        index += 1
        while index < end:
            kind = tape.kind(index)
            if kind == TEXT:
                self._add_as_built(tape, index)
            elif kind == END:
                self._leave()
            elif kind == START:
                if is_skipped is not None and tape.by_name(index, is_skipped):
                    index = tape.end_of(index)
                else:
                    self.open.append(tape.by_name(index, layouts))
            index += 1

    def _add_as_built(self, tape: Tape, index: int) -> None:
        """Add a file's text as its element would give it: a typed value in its own spelling."""
        layout: SlotLayout = self.open[-1]
        text = tape.text(index)
        if not layout.has_plain_text:
            value_type = layout.info.text
            # Beside an undeclared child, it is only a part of the value.
            is_whole = tape.kind(index + 1) == END and tape.count(index + 1) == 1
            if is_whole and value_type.fits(text):
                text = value_type.format(value_type.parse(text))
            self._add(text)
        elif layout.has_text or text.strip(SPACE):
            self._add(text)

    def _add(self, text: str) -> None:
        if not text:
            return
        if self.shared:
            layout: SlotLayout = self.open[self.shared - 1]
            if layout.has_text and self.was_nested and self.shared < len(self.open):
                layout = self.open[self.shared]  # then this text's side decides
            if not layout.has_text:
                self.pieces.append(self.separator)
        self.pieces.append(text)
        self.shared, self.was_nested = len(self.open), False

    def _leave(self) -> None:
        layout: SlotLayout = self.open.pop()
        if len(self.open) < self.shared:
            self.shared, self.was_nested = len(self.open), not layout.has_text
