"""The whole text of elements with mixed content, in bounded memory."""

from __future__ import annotations

import io

MOST_CHARACTERS = 10_000_000
"""Of an element's text together with that of each mixed element inside it.

Without a limit a mixed root would hold all of a file, and each level of a deep
nest would copy all that is below it.
"""


class WholeTexts:
    """One buffer for all the open elements. `given` counts the characters handed out."""

    def __init__(self) -> None:
        self.open: list[tuple[int, int]] = []
        self.given = self._added = self._dropped = 0
        self._buffer = io.StringIO()

    def start(self) -> None:
        self.open.append((self._added, self.given))

    def add(self, text: str) -> None:
        self._added += self._buffer.write(text)
        if self._added - self._dropped > 2 * MOST_CHARACTERS:
            # Keep only what an open element can still use.
            starts = (at for at, _ in self.open if self._added - at <= MOST_CHARACTERS)
            self._drop_before(next(starts, self._added))

    def end(self) -> str | None:
        start, given = self.open.pop()
        text = None
        if self._added - start + self.given - given <= MOST_CHARACTERS:
            text = self._since(start)
            self.given += len(text)
        if not self.open:
            self._drop_before(self._added)
        return text

    def _since(self, start: int) -> str:
        self._buffer.seek(start - self._dropped)
        return self._buffer.read()

    def _drop_before(self, start: int) -> None:
        kept = self._since(start) if start < self._added else ""
        self._buffer, self._dropped = io.StringIO(), start
        self._buffer.write(kept)
