"""Finding any of many keys in a text, as whole words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

_TOKEN = re.compile(r"\w+|\W")
_is_letter = re.compile(r"\w").match


class Words:
    """Looks words up by their first token: a regular expression would try each in turn."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = set(filter(None, words))
        self._lengths: dict[str, set[int]] = {}
        for word in self._words:
            self._lengths.setdefault(_TOKEN.findall(word)[0], set()).add(len(word))

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """Each word with its offset, except one that lies inside a longer word."""
        if self._lengths.keys().isdisjoint(_TOKEN.findall(text)):
            return
        reach = 0
        for token in _TOKEN.finditer(text):
            at = token.start()
            for length in sorted(self._lengths.get(token[0], ()), reverse=True):
                end = at + length
                touches = (at and _is_letter(text, at - 1)) or _is_letter(text, end)
                if (
                    reach < end <= len(text)
                    and text[at:end] in self._words
                    and not touches
                ):
                    reach = end
                    yield at, text[at:end]
