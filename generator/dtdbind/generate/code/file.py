"""A user's code file: its syntax tree, its imports, and edits to its text. It is never run."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from importlib.util import decode_source
from itertools import accumulate
from pathlib import Path

from ...errors import DtdbindError
from ..imports import Import
from .uses import Use

ImportStatement = ast.Import | ast.ImportFrom


class CodeFile:
    """A parsed code file. `imports` has those at its top level, by the name that each binds."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._text = decode_source(path.read_bytes())
            self.tree = ast.parse(self._text, path.name)
            compile(self.tree, path.name, "exec")  # finds what parsing alone does not
        except OSError as error:
            message = (
                f"cannot read the file: {error.strerror}; check `code` in the settings"
            )
            raise DtdbindError(message, path) from None
        except UnicodeError:
            message = "Python source must be in UTF-8; save the file in that encoding"
            raise DtdbindError(message, path) from None
        except (SyntaxError, ValueError, RecursionError) as error:
            cause, line = getattr(error, "msg", error), getattr(error, "lineno", 0)
            raise DtdbindError(f"not valid Python: {cause}", path, line or 0) from None
        self._lines = self._text.encode().splitlines(keepends=True)
        self._edits: dict[ast.expr, dict[str, str]] = defaultdict(dict)
        self._dropped: list[ast.expr] = []
        self.imports: dict[str, list[Import]] = defaultdict(list)
        for statement in self.tree.body:
            if isinstance(statement, ImportStatement):
                for each in self.imports_in(statement):
                    self.imports[each.binds].append(each)

    def error(self, message: str, node: ast.stmt | ast.expr) -> DtdbindError:
        return DtdbindError(message, self.path, node.lineno)

    def imports_in(self, statement: ImportStatement) -> list[Import]:
        # A comment such as `type: ignore` is needed in the copy too.
        comment = self._lines[statement.lineno - 1].decode().partition("#")[2].strip()
        if isinstance(statement, ast.Import):
            return [
                Import(n.name, "", n.asname or "", comment) for n in statement.names
            ]
        if statement.names[0].name == "*":
            raise self.error("`import *` cannot be followed; list the names", statement)
        module = "." * statement.level + (statement.module or "")
        return [
            Import(module, n.name, n.asname or "", comment) for n in statement.names
        ]

    def origin(self, parts: tuple[str, ...]) -> str:
        """The full dotted name of something imported, or "" if it is not."""
        if not parts or parts[0] not in self.imports:
            return ""
        return ".".join([self.imports[parts[0]][-1].origin, *parts[1:]])

    def rename(self, use: Use, length: int, name: str) -> None:
        """Note an edit: `name` replaces the first `length` parts of a dotted name."""
        old = r"\s*\.\s*".join(use.parts[:length])
        self._edits[use.node][rf"(?<![\w.]){old}(?!\w)"] = name

    def drop(self, decorator: ast.expr) -> None:
        """Note an edit: a decorator is left out."""
        self._dropped.append(decorator)

    def edited(self) -> str:
        """The file's text with all the noted edits made."""
        data = bytearray(self._text.encode())  # the parser counts columns in bytes
        starts = [0, 0, *accumulate(map(len, self._lines))]
        nodes = [*self._edits, *self._dropped]
        for node in sorted(nodes, key=lambda n: (-n.lineno, -n.col_offset)):
            assert node.end_lineno and node.end_col_offset
            if node in self._dropped:
                del data[starts[node.lineno] : starts[node.end_lineno + 1]]
                continue
            span = slice(
                starts[node.lineno] + node.col_offset,
                starts[node.end_lineno] + node.end_col_offset,
            )
            text = data[span].decode()
            for pattern, name in self._edits[node].items():
                text = re.sub(pattern, name, text)
            data[span] = text.encode()
        return data.decode()
