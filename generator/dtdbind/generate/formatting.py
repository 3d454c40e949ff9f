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

from ..workers.parallel import Workers
from .python import LINE_LENGTH, NAME

_PARALLEL_FROM = 20_000  # characters; fewer do not repay the start of new processes
_END_OF_HEAD = r"(\n\n\n(?=def |@)|(?<=\n\))\n\n\n)|\Z"
_BEFORE_DEFINITION = re.compile(r"\n+(?=def |@|BINDING\.)")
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
            after = f"{indent}    pass\n"
            if code.startswith("elif"):
                before += f"{indent}if _:\n{after}"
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


def _comments_and_syntax(source: str) -> tuple[list[str], str]:
    comments = [comment for _, comment in _COMMENT.findall(source) if comment]
    return comments, ast.dump(ast.parse(source))


def same_but_for_layout(draft: str, other: str) -> bool:
    """Whether two modules have the same comments and the same syntax tree."""
    # Most definitions have the very same text in both, and so need not be parsed.
    ours, theirs = _BEFORE_DEFINITION.split(draft), _BEFORE_DEFINITION.split(other)
    if _USERS_CODE.search(draft):  # there, a string could look like a definition
        ours, theirs = [draft], [other]
    try:
        return all(
            one == two or _comments_and_syntax(one) == _comments_and_syntax(two)
            for one, two in zip(ours, theirs, strict=True)
        )
    except (SyntaxError, ValueError, RecursionError):
        return False


def formatted(sources: Mapping[Path, str]) -> dict[Path, str]:
    parts = {path: list(_parts(source)) for path, source in sources.items()}
    excerpts = [*{p for own in parts.values() for p in own if isinstance(p, _Excerpt)}]
    size = sum(len(excerpt.source) for excerpt in excerpts)
    jobs = None if size > _PARALLEL_FROM else 1
    results = Workers(jobs).map(_format, excerpts)
    done = dict(zip(excerpts, results, strict=True))
    return {
        path: "".join(part if isinstance(part, str) else done[part] for part in own)
        for path, own in parts.items()
    }
