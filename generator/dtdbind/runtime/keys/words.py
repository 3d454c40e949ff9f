"""Finding any of many keys in a text, as whole words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

_TOKEN = re.compile(r"\w+|\W")
_is_letter = re.compile(r"\w").match


class Words:
    """A regular expression with a thousand alternatives would try each at each place."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = set(filter(None, words))
        self._lengths: dict[str, set[int]] = {}
        for word in self._words:
            self._lengths.setdefault(_TOKEN.findall(word)[0], set()).add(len(word))

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """Each word with its offset, even where one lies inside another."""
        if self._lengths.keys().isdisjoint(_TOKEN.findall(text)):
            return
        for token in _TOKEN.finditer(text):
            at = token.start()
            for length in sorted(self._lengths.get(token[0], ())):
                word = text[at : at + length]
                touches = (at and _is_letter(text, at - 1)) or _is_letter(
                    text, at + length
                )
                if len(word) == length and word in self._words and not touches:
                    yield at, word
