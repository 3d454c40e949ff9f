"""The errors and problems that a document can have, and helpers that word their messages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .limits import MAX_DEPTH

if TYPE_CHECKING:
    from .problem import Problem


class Position(NamedTuple):
    """A place in a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class XmlError(ValueError):
    """The base class of every error about a document. A line or column of 0 is unknown."""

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
    """A look-up by key found no element of the class that was asked for."""

    key = ""
    known: Iterable[str] = ()

    def __str__(self) -> str:
        # The suggestion is slow to find, so a caller who only catches the error skips it.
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
    """A message with as much of `file:line:column: ` before it as is known."""
    place = ":".join(str(part) for part in (file, line, column) if part)
    return f"{place}: {message}" if place else message


def counted(number: int, noun: str) -> str:
    """As in "1 file" or "1,200 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def with_entity_references(text: str) -> str:
    """Turn each undeclared entity (see `syntax.UNRESOLVED`) back into `&name;`."""
    if "\uffff" not in text:
        return text
    return re.sub("\uffff([^\uffff]+)\uffff", r"&\1;", text)


def quoted(text: str) -> str:
    """A value as a message shows it: short, and on one line."""
    text = with_entity_references(text)
    short = text if len(text) <= 60 else text[:57] + "..."
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in short) + '"'


def alternatives(choices: Sequence[str]) -> str:
    """As in "a, b or c". A long list ends in "or 12 others"."""
    if len(choices) > 8:
        return f"{', '.join(choices[:7])} or {len(choices) - 7} others"
    *rest, last = choices
    return f"{', '.join(rest)} or {last}" if rest else last


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is probably a misspelling of."""
    from difflib import get_close_matches  # slow to import, and only errors need it

    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(word[:200].casefold(), by_folded, n=1, cutoff=0.7)
    return by_folded[matches[0]] if matches else None


def hint(match: str | None) -> str:
    return "" if match is None else f"; did you mean {quoted(match)}?"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suggestion to append to a message, or "" if no known word is close."""
    return hint(nearest(word, known))
