"""Writing values as Python literals and docstrings, so that no text in a DTD becomes code."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

LINE_LENGTH = 88
NAME = r"[\w\x80-\U0010ffff]+"
"""Matches a name in generated code. \\w alone would miss its combining marks and middle dots."""
_WIDTH = LINE_LENGTH - 4


def literal(value: object) -> str:
    """A string, number, truth value, None, or a list, tuple or dict of those."""
    if isinstance(value, dict):
        items = (f"{literal(key)}: {literal(item)}" for key, item in value.items())
        return "{" + ", ".join(items) + "}"
    if isinstance(value, list):
        return f"[{literals(value)}]"
    if isinstance(value, tuple):
        return f"({literals(value)},)" if len(value) == 1 else f"({literals(value)})"
    if isinstance(value, str) and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value)


def literals(values: Iterable[object]) -> str:
    return ", ".join(map(literal, values))


def keywords(record: NamedTuple, *skipped: str) -> list[str]:
    """`name=value` for each field of a record that is not at its default."""
    return [
        f"{name}={literal(value)}"
        for name, value in record._asdict().items()
        if name not in skipped and value != record._field_defaults.get(name)
    ]


def list_line(before: str, items: Sequence[str], indent: int = 0) -> str:
    """A line that ends in a list. A long one is split as black would, which spares its time."""
    line, margin = f"{before}[{', '.join(items)}]", " " * indent
    if len(items) < 2 or len(f"{margin}{line},") <= LINE_LENGTH:
        return line
    rows = "".join(f"{margin}    {item},\n" for item in items)
    return f"{before}[\n{rows}{margin}]"


def plain(text: str) -> str:
    """Text with no control or invisible characters."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def _wrapped(paragraph: str, width: int) -> list[str]:
    """A paragraph's lines. What overflows a line joins the rest of its sentence."""
    long_line = rf"(?m)^(.{{{width},}}[\w,]) *\n(?=[a-z(]\S*(?<!:)\s)"
    paragraph = re.sub(long_line, r"\1 ", paragraph)
    return [
        part
        for line in paragraph.split("\n")
        for part in textwrap.wrap(
            line, width, break_on_hyphens=False, break_long_words="://" not in line
        )
        or [""]
    ]


def docstring(*paragraphs: str, indent: int = 4) -> str:
    """A docstring, wrapped to fit. The caller indents its first line."""
    lines = [
        wrapped.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
        for paragraph in plain("\n\n".join(filter(None, paragraphs))).split("\n\n")
        for wrapped in (*_wrapped(paragraph, _WIDTH - indent), "")
    ]
    del lines[-1]
    if lines[0].startswith('"'):
        lines[0] = f" {lines[0]}"
    if len(lines) == 1 and not lines[0].endswith('"'):
        return f'"""{lines[0]}"""'
    lines = [line for at, line in enumerate(lines) if line or lines[at - 1]]
    return textwrap.indent('"""' + "\n".join(lines) + '\n"""', " " * indent).lstrip()


def adjacent(pieces: Iterable[str]) -> str:
    """An f-string of these pieces, split into adjacent strings if it is long.

    No piece may hold a single quote.
    """
    rows = [""]
    for piece in pieces:
        if rows[-1] and len(rows[-1] + piece) > _WIDTH - 12:
            rows.append("")
        rows[-1] += piece
    if len(rows) == 1 and re.fullmatch(r"\{[^{}]*\}", rows[0]):
        return rows[0][1:-1]
    strings = [f"f{literal(row)}" if "{" in row else literal(row) for row in rows]
    return strings[0] if len(strings) == 1 else f"({' '.join(strings)})"
