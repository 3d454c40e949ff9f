"""Putting users' text into Markdown, so that it stays text."""

from __future__ import annotations

import re
from functools import cache

_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#!]|^[-+=]|(?<=\d)[.)](?= |$)")


def text(value: str) -> str:
    """Plain text on one line, safe in a paragraph or a table's cell."""
    return _SPECIAL.sub(r"\\\g<0>", " ".join(value.split()))


def prose(docstring: str) -> str:
    """Like `text`, but what stands between backticks is code."""
    parts = re.split("`([^`]+)`", " ".join(docstring.split()))
    return "".join(
        cell(code(part)) if at % 2 else _SPECIAL.sub(r"\\\g<0>", part)
        for at, part in enumerate(parts)
    )


@cache
def code(value: str) -> str:
    """A code span on one line."""
    value = re.sub(r"[\r\n]", " ", value)
    fence = "`" * (1 + max(map(len, re.findall("`+", value)), default=0))
    padding = " " if "`" in value else ""
    return f"{fence}{padding}{value}{padding}{fence}"


def cell(markup: str) -> str:
    """Code spans made safe for a table, where even they end at a bar."""
    return markup.replace("|", "\\|")
