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

from ..workers.parallel import Progress, default_jobs, in_processes
from .python import LINE_LENGTH, NAME

_PARALLEL_FROM = 20_000  # characters; fewer do not repay the start of new processes
_END_OF_HEAD = r"(\n\n\n(?=def |@)|(?<=\n\))\n\n\n)|\Z"
_DOCSTRING_OR_LINE = re.compile(r''' *"""(?:\\.|[^\\])*?"""\n|[^\n]*\n''', re.DOTALL)
_USERS_CODE = re.compile(r"^ *# From .*:$", re.MULTILINE)  # laid out by no template
_TABLE_ENTRY = re.compile(rf'"[^"]*": {NAME},')  # black has no way to split one
_REWRITTEN_BY_BLACK = re.compile(r"\\|\de\+")  # escapes and exponents

# A list of short names, strings or pairs of strings that is too long for a line always
# gets a line for each item. black need not parse those, so a placeholder stands in.
_STRING = r"""(?:"(?:[^"\\\n]|\\.){0,60}"|'(?:[^'\\\n]|\\.){0,60}')"""
_ITEM = rf"(?:\*?\w{{1,60}}|{_STRING}(?:: {_STRING})?)"
_ANY_STRING = (
    r'''"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*"|'''
    r"""'''(?:\\.|[^\\])*?'''|'(?:\\.|[^'\\\n])*'"""
)
# In these two, strings and comments are matched so that nothing inside them is.
_COMMENT = re.compile(rf"(?s:{_ANY_STRING})|(#.*)")
_FLAT_LIST = re.compile(
    rf"(?<=[(\[{{])(?P<items>{_ITEM}(?:, {_ITEM})++)(?=[)\]}}])|{_ANY_STRING}|#.*"
)
_PLACEHOLDER = "_long_list_"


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


def _format(excerpt: _Excerpt) -> str:
    # black is slow to import, and is not needed if nothing has changed.
    from black import format_str
    from black.mode import Mode, TargetVersion

    long_lists: list[list[str]] = []

    def set_aside(found: re.Match[str]) -> str:
        if len(found["items"] or "") <= LINE_LENGTH:
            return found[0]
        long_lists.append(re.findall(_ITEM, found["items"]))
        # After two items, a trailing comma makes black give each a line of its own.
        return f"{_PLACEHOLDER}, _,"

    def put_back(found: re.Match[str]) -> str:
        return "".join(f"{found[1]}{item},\n" for item in long_lists.pop(0))

    source = excerpt.source
    if is_plain := not (_USERS_CODE.search(source) or _PLACEHOLDER in source):
        source = _FLAT_LIST.sub(set_aside, source)
    mode = Mode(target_versions={TargetVersion.PY311})
    whole = format_str(excerpt.before + source + excerpt.after, mode=mode)
    if is_plain:
        whole = re.sub(rf"(?m)^( +){_PLACEHOLDER},\n +_,\n", put_back, whole)
    is_whole = whole.startswith(excerpt.before) and whole.endswith(excerpt.after)
    if long_lists or not is_whole:
        return excerpt.source  # a later black has laid it out in some other way
    return whole.removeprefix(excerpt.before).removesuffix(excerpt.after)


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
    comments = [[*filter(None, _COMMENT.findall(text))] for text in (one, other)]
    if comments[0] != comments[1]:
        return False
    try:
        return _same_syntax(ast.parse(one), ast.parse(other))
    except (SyntaxError, ValueError, RecursionError):
        return False


def formatted(sources: Mapping[Path, str], progress: Progress) -> dict[Path, str]:
    parts = {path: list(_parts(source)) for path, source in sources.items()}
    excerpts = list(
        {
            part: None
            for own in parts.values()
            for part in own
            if isinstance(part, _Excerpt)
        }
    )
    jobs = (
        default_jobs()
        if sum(len(excerpt.source) for excerpt in excerpts) > _PARALLEL_FROM
        else 1
    )
    results = progress(
        in_processes(_format, excerpts, jobs), len(excerpts), "Formatting"
    )
    done = dict(zip(excerpts, results, strict=True))
    return {
        path: "".join(part if isinstance(part, str) else done[part] for part in own)
        for path, own in parts.items()
    }
