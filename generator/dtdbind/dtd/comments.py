"""Deciding which comments describe which element, and making them readable."""

from __future__ import annotations

import re
import textwrap

_GUTTER = re.compile(r"^[ \t]*[!*#|](?: |$)", re.MULTILINE)
_BANNER = re.compile(r" *[-=*#~_.+]{3,}.*")  # a one-line heading over what follows
_RULE = re.compile(r"[-=*#~_.+]{4,}")


def _tidied(comment: str) -> str:
    first, _, rest = _RULE.sub("", comment.expandtabs(4)).partition("\n")
    rest = textwrap.dedent(_GUTTER.sub("", rest))
    text = f"{first.strip().removeprefix('doc:')}\n{rest}"
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


class Comments:
    """An element takes the run of comments before its declarations, and any on their last line."""

    def __init__(self) -> None:
        self._by_element: dict[str, list[str]] = {}
        self._waiting: list[str] = []
        self._last: str | None = None
        self._line_ends = 0

    def space(self, text: str) -> None:
        self._line_ends += text.count("\n") or text.count("\r")

    def comment(self, text: str) -> None:
        if _BANNER.fullmatch(text):
            self._waiting = []
        elif self._last is not None and not self._line_ends:
            self._by_element.setdefault(self._last, []).append(_tidied(text))
        else:
            self._waiting = [text] if self._line_ends > 1 else [*self._waiting, text]
        self._last, self._line_ends = None, 0

    def declaration(self, element: str | None) -> None:
        """Note a declaration of this element, or of anything else."""
        if element is not None and self._waiting:
            self._by_element.setdefault(element, []).append(
                "\n".join(map(_tidied, self._waiting))
            )
        self._waiting, self._last, self._line_ends = [], element, 0

    def about(self, element: str) -> str:
        paragraphs = (text.strip() for text in self._by_element.get(element, ()))
        return re.sub(r"\n{3,}", "\n\n", "\n\n".join(filter(None, paragraphs)))
