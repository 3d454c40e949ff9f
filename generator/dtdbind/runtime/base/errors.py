"""How a fault in a document is reported."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .limits import MAX_DEPTH


class Position(NamedTuple):
    """A place in a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """Something to look at in a document. Lines and columns count from 1."""

    file: str = ""
    line: int
    column: int
    path: str
    message: str

    def __str__(self) -> str:
        return located(self.message, self.file, self.line, self.column)


class XmlError(ValueError):
    """Base of every error about a document."""

    def __init__(
        self,
        message: str,
        *,
        file: str = "",
        line: int = 0,
        column: int = 0,
        problems: Sequence[Problem] = (),
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line
        self.column = column
        self.problems = list(problems)

    def __str__(self) -> str:
        head = located(self.message, self.file, self.line, self.column)
        return "\n".join([head, *map(str, self.problems)])


class UnknownKeyError(XmlError, KeyError):
    """No element of the class has the key."""

    key = ""
    known: Sequence[str] = ()

    def __str__(self) -> str:
        # Worked out only when shown: a loop that probes for keys should not pay for it.
        return super().__str__() + did_you_mean(self.key, self.known)


class DriftWarning(UserWarning):
    """A document opened, but holds things that its DTD does not expect."""


def error_at(position: Position, message: str) -> XmlError:
    file, line, column = position
    return XmlError(message, file=file, line=line, column=column)


def too_deep(file: str = "", line: int = 0, column: int = 0) -> XmlError:
    hint = "flatten the document" if line else "does an element contain itself?"
    message = f"elements nest deeper than the limit of {MAX_DEPTH} levels; {hint}"
    return XmlError(message, file=file, line=line, column=column)


def located(message: str, file: str, line: int = 0, column: int = 0) -> str:
    place = ":".join(str(part) for part in (file, line, column) if part)
    return f"{place}: {message}" if place else message


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def legible(text: str) -> str:
    """Text in which each entity that nothing declares reads as the file had it."""
    return (
        re.sub("\uffff([^\uffff]+)\uffff", r"&\1;", text) if "\uffff" in text else text
    )


def quoted(text: str) -> str:
    """A value as a message shows it: short, and on one line."""
    text = legible(text)
    short = text if len(text) <= 60 else text[:57] + "..."
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in short) + '"'


def alternatives(choices: Sequence[str], most: int = 8) -> str:
    if len(choices) > most:
        return f"{', '.join(choices[: most - 1])} or {len(choices) - most + 1} others"
    *rest, last = choices
    return f"{', '.join(rest)} or {last}" if rest else last


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is probably a slip for."""
    from difflib import get_close_matches  # slow to import, and only faults need it

    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(word[:200].casefold(), by_folded, n=1, cutoff=0.7)
    return by_folded[matches[0]] if matches else None


def hint(match: str | None) -> str:
    return "" if match is None else f"; did you mean {quoted(match)}?"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    return hint(nearest(word, known))
