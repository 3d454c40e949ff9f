"""A draft's imports: only those that it needs, from the runtime that it uses, in order."""

from __future__ import annotations

import re
import symtable
from collections.abc import Iterator

RUNTIME_FOLDER = "_runtime"

_IMPORT = re.compile(r"^from (?!__future__)(\S+) import (.+)\n", re.MULTILINE)
_OWN_IMPORTS = re.compile(r"(?:^from \..*\n)+", re.MULTILINE)


def _globals_used(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (
        symbol.get_name() for symbol in table.get_symbols() if symbol.is_referenced()
    )
    for inner in table.get_children():
        yield from _globals_used(inner)


def without_unused_imports(source: str) -> str:
    """Templates import all that a file may need; keep only what this one does."""
    # Without the `__future__` import, names in annotations count as used.
    table = symtable.symtable(
        re.sub("(?m)^from __future__.*", "", source), "draft", "exec"
    )
    defined = {
        symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned()
    }
    used = set(_globals_used(table)) - defined

    def needed(statement: re.Match[str]) -> str:
        names = [name for name in statement[2].split(", ") if name.split()[-1] in used]
        return f"from {statement[1]} import {', '.join(names)}\n" if names else ""

    return _IMPORT.sub(needed, source)


def with_runtime(source: str, shared: bool) -> str:
    """Templates import from the package's own copy, in any order."""
    own = f"from .{RUNTIME_FOLDER}"

    def arranged(block: re.Match[str]) -> str:
        lines = sorted(block[0].splitlines(True), key=lambda line: line.split()[1])
        if not shared:
            return "".join(lines)
        installed = [
            "from dtdbind.runtime" + line.removeprefix(own)
            for line in lines
            if line.startswith(own)
        ]
        rest = [line for line in lines if not line.startswith(own)]
        return "\n".join(filter(None, ["".join(installed), "".join(rest)]))

    return _OWN_IMPORTS.sub(arranged, source, count=1)
