"""Formatting with black, which would be most of the cost of a large package.

The templates lay out classes and functions as black does. So black gets the head
of each file, up to its first class or function, and after that only the lines that
it might change. Tests check that black would leave the result as it is.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..runtime.base.threads import usable_cores
from ..workers.parallel import in_processes
from .python import LINE_LENGTH, NAME

_PARALLEL_FROM = 20_000  # characters; fewer do not repay the start of new processes
_END_OF_HEAD = r"(\n\n\n(?=def |@)|(?<=\n\))\n\n\n)|\Z"
_DOCSTRING_OR_LINE = re.compile(r''' *"""(?:\\.|[^\\])*?"""\n|[^\n]*\n''', re.DOTALL)
_USERS_CODE = re.compile(r"^ *# From .*:$", re.MULTILINE)  # laid out by no template
_TABLE_ENTRY = re.compile(rf'"[^"]*": {NAME},')  # black has no way to split one
_REWRITTEN_BY_BLACK = re.compile(r"\\|\de\+")  # escapes and exponents
# Strings are matched too, so that nothing inside one is taken for a comment.
_COMMENT = re.compile(r"""(?s:("{3}|'{3}|"|')(?:\\.|[^\\])*?\1)|(#.*)""")


class _Excerpt(NamedTuple):
    """Source for black, with the lines around it that make it a whole program."""

    source: str
    before: str = ""
    after: str = ""


def _parts(source: str) -> Iterator[str | _Excerpt]:
    """A file as text that is in shape already, and excerpts that may not be."""
    if _USERS_CODE.search(source):
        yield _Excerpt(source)
        return
    head, gap, body = re.split(_END_OF_HEAD, source, maxsplit=1)
    yield _Excerpt(head)
    yield "\n\n" if gap else ""
    for line in _DOCSTRING_OR_LINE.findall(body):
        code = line.strip()
        fits = (
            len(line) <= LINE_LENGTH + 1
            and line.isascii()
            and not _REWRITTEN_BY_BLACK.search(line)
        )
        if fits or code.startswith('"""') or _TABLE_ENTRY.fullmatch(code):
            yield line
            continue
        indent = line[: line.index(code)]
        blocks = [" " * width + "if _:\n" for width in range(0, len(indent), 4)]
        before, after = "".join(blocks), ""
        if code.endswith(","):  # an argument
            before = f"{''.join(blocks[:-1])}{indent[4:]}_(\n"
            after = f"{indent[4:]})\n"
        elif code.endswith(":"):
            before += f"{indent}if _:\n{indent}    pass\n" * code.startswith("elif")
            after = f"{indent}    pass\n"
        yield _Excerpt(line, before, after)


def blackened(source: str) -> str:
    # black is slow to import, and is not needed if nothing has changed.
    from black import format_str
    from black.mode import Mode, TargetVersion

    return format_str(source, mode=Mode(target_versions={TargetVersion.PY311}))


def _format(excerpt: _Excerpt) -> str:
    whole = blackened(excerpt.before + excerpt.source + excerpt.after)
    if not (whole.startswith(excerpt.before) and whole.endswith(excerpt.after)):
        return excerpt.source  # a later black has laid it out in some other way
    own = whole.removeprefix(excerpt.before).removesuffix(excerpt.after)
    return own.lstrip("\n")  # black puts a blank line above a `def`


def _same_syntax(one: object, other: object) -> bool:
    if type(one) is not type(other):
        return False
    if isinstance(one, ast.AST):
        return all(
            _same_syntax(getattr(one, name), getattr(other, name))
            for name in one._fields
        )
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same_syntax, one, other))
    return one == other


def same_but_for_layout(one: str, other: str) -> bool:
    """Whether two modules have the same comments and the same syntax tree."""
    comments = [[c for _, c in _COMMENT.findall(text) if c] for text in (one, other)]
    if comments[0] != comments[1]:
        return False
    try:
        return _same_syntax(ast.parse(one), ast.parse(other))
    except (SyntaxError, ValueError, RecursionError):
        return False


def formatted(sources: Mapping[Path, str]) -> dict[Path, str]:
    parts = {path: list(_parts(source)) for path, source in sources.items()}
    excerpts = [*{p for own in parts.values() for p in own if isinstance(p, _Excerpt)}]
    size = sum(len(excerpt.source) for excerpt in excerpts)
    jobs = usable_cores() if size > _PARALLEL_FROM else 1
    results = in_processes(_format, excerpts, jobs)
    done = dict(zip(excerpts, results, strict=True))
    return {
        path: "".join(part if isinstance(part, str) else done[part] for part in own)
        for path, own in parts.items()
    }
