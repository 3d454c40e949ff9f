"""Collects all the text inside each element with mixed content, in bounded memory."""

from __future__ import annotations

import io

MAX_CHARACTERS = 10_000_000
"""The limit on an element's text plus that of each mixed element inside it.

Without a limit, a mixed root would hold the whole file in memory, and deeply nested
elements would each copy all the text below them.
"""


class MixedText:
    """One buffer of text, shared by all the mixed elements that are open."""

    def __init__(self) -> None:
        # For each, the values of `_added` and `_returned` at its start tag.
        self.open_elements: list[tuple[int, int]] = []
        # Counts of characters since the start of the file.
        self._returned = self._added = self._dropped = 0
        self._buffer = io.StringIO()

    def start(self) -> None:
        self.open_elements.append((self._added, self._returned))

    def add(self, text: str) -> None:
        self._added += self._buffer.write(text)
        if self._added - self._dropped > 2 * MAX_CHARACTERS:
            # Keep only what an open element can still use.
            starts = (
                at for at, _ in self.open_elements if self._added - at <= MAX_CHARACTERS
            )
            self._drop_before(next(starts, self._added))

    def end(self) -> str | None:
        """The text of the innermost open element, or None if it is over the limit."""
        start, returned = self.open_elements.pop()
        text = None
        if self._added - start + self._returned - returned <= MAX_CHARACTERS:
            text = self._since(start)
            self._returned += len(text)
        if not self.open_elements:
            self._drop_before(self._added)
        return text

    def _since(self, start: int) -> str:
        self._buffer.seek(start - self._dropped)
        return self._buffer.read()

    def _drop_before(self, start: int) -> None:
        kept = self._since(start) if start < self._added else ""
        self._buffer, self._dropped = io.StringIO(), start
        self._buffer.write(kept)
