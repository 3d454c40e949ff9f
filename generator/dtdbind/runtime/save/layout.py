"""Where children go in the text of their parent, and with what white space."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from ..model.element_info import BaseElement
from ..xml.expanded_source import Span
from . import lines
from .alignment import Hunk
from .edits import Edit
from .original import Original

DEFAULT_INDENT = b"  "


def indent_of(original: Original | None) -> bytes:
    """One level of a file's indentation."""
    if original is not None:
        for child in original.children(original.root):
            if lead := lines.lead(original.text, original.outer_start(child)):
                return lines.indentation(lead)
    return DEFAULT_INDENT


class Layout:
    """The text of one element, some stretches of whose content have changed."""

    def __init__(
        self,
        original: Original,
        parent: BaseElement,
        hunks: list[Hunk],
        newline: bytes,
        indent: bytes,
    ) -> None:
        self._original = original
        self._text = original.text
        self._parent = parent
        self._newline = newline
        self._indent = indent
        self._inside = (original.tag_end(parent), original.end_tag(parent)[0])
        in_lines = [hunk for hunk in hunks if not self.is_prose(hunk)]
        moving = {
            node._at
            for hunk in in_lines
            for node in hunk.new
            if isinstance(node, BaseElement) and original.holds(node)
        }
        # A comment at the end of a child's line goes with it when the children are reordered.
        self._remarks: dict[int, bytes] = {}
        for node in (node for hunk in in_lines for node in hunk.old):
            if isinstance(node, BaseElement) and node._at in moving:
                end = self.span_of(node)[1]
                self._remarks[node._at] = self._text[
                    end : lines.after_remarks(self._text, end)
                ]
        self._unplaced = dict(self._remarks)

    def span_of(self, child: BaseElement) -> Span:
        return self._original.span(child, self._parent._info.has_text)

    def _start_of(self, child: BaseElement) -> int:
        return self._original.outer_start(child, self._parent._info.has_text)

    def is_prose(self, hunk: Hunk) -> bool:
        """Whether white space counts in a stretch."""
        kind = self._parent._info
        nodes = (*hunk.old, *hunk.new)
        return (
            kind.has_text or not kind.children or any(isinstance(n, str) for n in nodes)
        )

    def remarks(self, child: BaseElement) -> bytes:
        own = self._original.holds(child)
        return self._unplaced.pop(child._at, b"") if own else b""

    def span(self, hunk: Hunk) -> Span:
        return (
            (self.span_of(hunk.before)[1] if hunk.before else self._inside[0]),
            self._start_of(hunk.after) if hunk.after else self._inside[1],
        )

    def gone(self, hunk: Hunk) -> list[Span]:
        """The text of each element that has left a stretch."""
        spans = {n._at: self.span_of(n) for n in hunk.old if isinstance(n, BaseElement)}
        return [
            (start, end + len(self._remarks.get(at, b"")))
            for at, (start, end) in spans.items()
        ]

    def _lead_of(self, element: BaseElement) -> bytes:
        lead = lines.lead(self._text, self._original.outer_start(element))
        return lead or (self._newline if element is self._original.root else b"")

    @cached_property
    def _usual_lead(self) -> bytes:
        if children := self._original.children(self._parent):
            return next(filter(None, map(self._lead_of, children)), b"")
        return (lead := self._lead_of(self._parent)) and lead + self._indent

    def _file_of(self, element: Any) -> object:
        return self._original.whole.entry_at(self._original.start(element)).source

    def _goes_with_next(self, hunk: Hunk) -> bool:
        """Whether new children belong above the next one, rather than below the last."""
        if hunk.after is None or hunk.old:
            return False
        if hunk.before and self._original.holds(moved := hunk.new[-1]):
            own, above, below = map(self._file_of, (moved, hunk.before, hunk.after))
            if above is not below and own in (above, below):
                return own is below
        name = getattr(hunk.new[-1], "xml_name", None)
        return (
            hunk.before is None or hunk.before.xml_name != name == hunk.after.xml_name
        )

    def lead(self, hunk: Hunk) -> bytes:
        """What begins the line of a new child; empty where children share lines."""
        if not hunk.new:
            return b""
        neighbour = hunk.old[-1] if hunk.old else hunk.before
        if self._goes_with_next(hunk):
            neighbour = hunk.after
        return (
            isinstance(neighbour, BaseElement) and self._lead_of(neighbour)
        ) or self._usual_lead

    def edits(self, hunk: Hunk, fresh: list[bytes], lead: bytes) -> list[Edit]:
        """Put `fresh` in the places of the old children; add or remove lines for the rest."""
        gone = self.gone(hunk)
        edits = [Edit(*span, markup) for span, markup in zip(gone, fresh, strict=False)]
        edits += lines.removals(self._text, gone[len(fresh) :])
        if not (added := fresh[len(gone) :]):
            return edits
        start, end = self.span(hunk)
        if self._goes_with_next(hunk):
            own_lead = lead if lines.lead(self._text, end) else b""
            if (
                lead
                and not own_lead
                and self._original.whole.entry_at(end).start == end
            ):
                own_lead = self._newline  # at the top of an included file
            return [Edit(end, end, b"".join(markup + own_lead for markup in added))]
        markup = b"".join(lead + markup for markup in added)
        if gone or hunk.before:
            at = gone[-1][1] if gone else start
            at = lines.after_line(self._text, at) if lead else at
        elif closing_lead := lines.lead(self._text, end):
            at = end - len(closing_lead)
        else:
            at, markup = end, markup + (lead and self._lead_of(self._parent))
        return [*edits, Edit(at, at, markup)]

    def opened(self, edits: list[Edit]) -> list[Edit]:
        """The edits, with those to make `<a/>` into `<a>...</a>` if it gains content."""
        end = self._inside[0]
        if not edits or self._text[end - 2] != ord("/"):
            return edits
        content = b"".join(edit.text for edit in edits)
        start = end - 2 - (self._text[end - 3] == ord(" "))
        return [
            Edit(start, end, b">%b</%b>" % (content, self._original.name(self._parent)))
        ]
