"""What validation reports. It is apart from the errors so that a load needs no `dataclasses`."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """One finding about a document, such as an invalid value. Lines and columns count from 1."""

    file: str = ""
    line: int
    column: int
    path: str
    message: str

    def __str__(self) -> str:
        place = ":".join(map(str, filter(None, (self.file, self.line, self.column))))
        return f"{place}: {self.message}" if place else self.message
