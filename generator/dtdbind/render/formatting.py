"""Formatting with black, which is most of the cost of a large package."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from ..spread import Progress, default_jobs, in_processes

_PIECE_BYTES = 12_000
_PARALLEL_FROM = 8  # pieces; fewer do not repay the start of new processes
_BETWEEN = "\n\n\n"  # templates have two blank lines only between top-level statements


def without_unused_imports(source: str) -> str:
    """Templates import all that a file may need; keep only what this one does."""
    tree = ast.parse(source)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    used -= {node.name for node in tree.body if isinstance(node, ast.ClassDef)}
    lines = source.split("\n")
    for node in reversed(tree.body):
        if isinstance(node, ast.ImportFrom) and node.module != "__future__":
            node.names = [
                alias for alias in node.names if (alias.asname or alias.name) in used
            ]
            lines[node.lineno - 1 : node.end_lineno] = (
                [ast.unparse(node)] if node.names else []
            )
    return "\n".join(lines)


def _pieces(source: str) -> list[str]:
    pieces = [""]
    for statements in source.split(_BETWEEN):
        if len(pieces[-1]) > _PIECE_BYTES:
            pieces.append("")
        pieces[-1] += statements + _BETWEEN
    return [piece for piece in pieces if piece.strip()]


def _format(piece: str) -> str:
    import black  # slow to import, and not needed when nothing has changed

    return black.format_str(piece, mode=black.Mode()).rstrip("\n")


def formatted(sources: Mapping[Path, str], progress: Progress) -> dict[Path, str]:
    pieces = {path: _pieces(source) for path, source in sources.items()}
    work = [piece for own in pieces.values() for piece in own]
    jobs = default_jobs() if len(work) >= _PARALLEL_FROM else 1
    results = iter(progress(in_processes(_format, work, jobs), len(work), "Formatting"))
    done = {
        path: _BETWEEN.join(islice(results, len(own))) + "\n"
        for path, own in pieces.items()
    }
    next(results, None)  # lets the pool and the progress bar close
    return done
