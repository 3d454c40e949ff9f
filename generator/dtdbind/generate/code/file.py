"""A user's code file, and the edits that make its names mean the same in the package.

There, the package's classes need no import, and a class or field may hide what the
file imports or takes from the builtins. Such a name is imported again as `_name`.
The file is parsed, and never run.
"""

from __future__ import annotations

import ast
import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from importlib.util import decode_source
from itertools import accumulate
from pathlib import Path

from ...binding.names import PACKAGE_NAMES
from ...binding.plan import BindingPlan, public_names
from ...errors import DtdbindError
from ...runtime.base.errors import did_you_mean
from ..imports import EXPORTED, EXPORTS, MODEL, Import, like_builtins, model_imports
from .uses import Use, defined, dotted, uses

_RULE_DECORATOR = "dtdbind.rule"
_ImportStatement = ast.Import | ast.ImportFrom


def _parsed(path: Path) -> tuple[str, ast.Module]:
    try:
        text = decode_source(path.read_bytes())
        compile(text, path.name, "exec")  # finds what parsing alone does not
        return text, ast.parse(text)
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


class CodeFile:
    """The code file of a binding that is to be imported as `package`.

    `extended` has each class of the file that adds methods to a generated one, with the
    name of that. `helpers` are the other statements, but for imports and the docstring.
    `defined` has them by the names that they bind, and `exports` their public classes.
    """

    def __init__(self, path: Path, plan: BindingPlan, package: str) -> None:
        self.path = path
        text, tree = _parsed(path)
        self.body = tree.body
        self._lines = text.encode().splitlines(keepends=True)  # columns count bytes
        self._edits: dict[ast.expr, dict[str, str]] = defaultdict(dict)
        self._imports: dict[str, list[Import]] = defaultdict(list)
        for each in (each for node in self.body for each in self._imports_in(node)):
            self._imports[each.binds].append(each)
        self.generated = {"Element", *public_names(plan)}
        self._like_builtins = like_builtins(plan)
        self._packages = {package, *self._other_names_of_package()}
        self._check_imports(tree)
        self.extended = {
            node: name
            for node in self.body
            if isinstance(node, ast.ClassDef)
            for base in node.bases
            if (name := self.name_in_package(dotted(base))[0]) in self.generated
        }
        for node, name in self.extended.items():  # to the file, it is that class
            self._imports[node.name] = [Import(package, name, node.name)]
        self.helpers = [
            node
            for node in self.body[ast.get_docstring(tree) is not None :]
            if node not in self.extended and not isinstance(node, _ImportStatement)
        ]
        classes = [node.name for node in self.helpers if isinstance(node, ast.ClassDef)]
        self.exports = [name for name in classes if not name.startswith("_")]
        self.defined = {name: node for node in self.helpers for name in defined(node)}

        # What each name in model.py is imported from, or "" if it is defined there.
        self._taken = {each.binds: each.origin for each in model_imports(plan)}
        own = *public_names(plan), *(base.name for base in plan.bases)
        self._taken |= dict.fromkeys(
            [*own, *(f"_{n}" for n in self._like_builtins)], ""
        )
        for name, helper in self.defined.items():
            if name in self._taken or name in PACKAGE_NAMES:
                message = f"the generated model has its own `{name}`; rename this one"
                raise self.error(message, helper)
            self._taken[name] = ""
        self.renamed: dict[str, str] = {}
        """What the file calls each name that is imported as `_name`."""

    def error(self, message: str, node: ast.stmt | ast.expr) -> DtdbindError:
        return DtdbindError(message, self.path, node.lineno)

    def _imports_in(self, node: ast.AST) -> list[Import]:
        if not isinstance(node, _ImportStatement):
            return []
        # A comment such as `type: ignore` is needed in the copy too.
        comment = self._lines[node.lineno - 1].decode().partition("#")[2].strip()
        if isinstance(node, ast.Import):
            return [Import(n.name, "", n.asname or "", comment) for n in node.names]
        if node.names[0].name == "*":
            raise self.error("`import *` cannot be followed; list the names", node)
        module = "." * node.level + (node.module or "")
        return [Import(module, n.name, n.asname or "", comment) for n in node.names]

    def _check_imports(self, tree: ast.Module) -> None:
        for node in (n for n in ast.walk(tree) if isinstance(n, _ImportStatement)):
            for each in self._imports_in(node):
                if self._is_in_package(each) and node not in self.body:
                    message = (
                        "import the generated package at the top level of the file"
                    )
                    raise self.error(message, node)
                if each.module.startswith(".") and not self._is_in_package(each):
                    message = (
                        "this would not work from the package; import by the full name"
                    )
                    raise self.error(message, node)

    def origin(self, parts: tuple[str, ...]) -> str:
        """The full dotted name of something imported, or "" if it is not."""
        if not parts or parts[0] not in self._imports:
            return ""
        return ".".join([self._imports[parts[0]][-1].origin, *parts[1:]])

    def rule_decorator(self, node: ast.FunctionDef) -> ast.expr | None:
        """The `@rule` or `@rule(...)` that a function starts with, if any."""
        first = next(iter(node.decorator_list), None)
        called = first.func if isinstance(first, ast.Call) else first
        return first if self.origin(dotted(called)) == _RULE_DECORATOR else None

    def _other_names_of_package(self) -> Iterator[str]:
        """The file may import the package by another name than it is generated under.

        The bases of its classes show that name, and so do the parameters of its rules.
        """
        for node in self.body:
            used = [*map(dotted, node.bases)] if isinstance(node, ast.ClassDef) else []
            if isinstance(node, ast.FunctionDef) and self.rule_decorator(node):
                used = [use.parts for use in uses(node.args)]
            for module, _, name in (self.origin(each).rpartition(".") for each in used):
                is_standard = module.partition(".")[0] in sys.stdlib_module_names
                if name in self.generated and not is_standard:
                    yield module

    def _is_in_package(self, each: Import) -> bool:
        return any(f"{each.target}.".startswith(f"{name}.") for name in self._packages)

    def name_in_package(self, parts: tuple[str, ...]) -> tuple[str, int]:
        """The package's name that a dotted name starts with, and how many parts spell it.

        For `shop.Line.total` that is ("Line", 2).
        """
        for length in range(1, len(parts) + 1):
            origin = self.origin(parts[:length])
            module, _, name = origin.rpartition(".")
            if module in self._packages and origin not in self._packages:
                return name, length
        return "", 0

    def move(
        self, statement: ast.stmt, fields: Collection[str] = ()
    ) -> Iterator[tuple[Import, Use]]:
        """Rename what a statement uses, so that it works in a class with these `fields`.

        Yields the imports for each use. What the package defines is imported from `MODEL`.
        """
        for use in uses(statement):
            hidden = () if use.in_body else fields
            imports, length = self._imports_for(use, hidden)
            if (name := imports[-1].binds) in hidden:
                message = (
                    f"the field `{name}` hides the `{name}` meant here; rename one"
                )
                raise self.error(message, use.node)
            if (name,) != use.parts[:length]:
                old = r"\s*\.\s*".join(use.parts[:length])
                self._edits[use.node][rf"(?<![\w.]){old}(?!\w)"] = name
            yield from ((each, use) for each in imports)

    def _imports_for(
        self, use: Use, hidden: Collection[str]
    ) -> tuple[list[Import], int]:
        """The imports that a use needs, and how many of its parts the last one replaces."""
        first = use.parts[0]
        if self.origin(use.parts) == _RULE_DECORATOR:
            message = "@rule must be the first decorator of a function at the top level"
            raise self.error(message, use.node)
        is_given = first in self._imports or hasattr(builtins, first)
        if first in self.defined or not is_given:
            return [Import(MODEL, first)], 1
        name, length = self.name_in_package(use.parts)
        if name:
            return self._from_package(name, use), length
        imports = self._imports.get(first, [Import("builtins", first)])
        if not (others := [each for each in imports if not self._is_in_package(each)]):
            message = (
                f"`{first}` can only be used for a name in it, as in `{first}.Element`"
            )
            raise self.error(message, use.node)
        return [new for each in others for new in self._unhidden(each, hidden)], 1

    def _from_package(self, name: str, use: Use) -> list[Import]:
        if name in self._like_builtins and use.in_type and not use.in_body:
            self.renamed[f"_{name}"] = name
            return [Import(MODEL, name, f"_{name}")]
        if name in self.exports or name in self.generated - {"Element"}:
            return [Import(MODEL, name)]
        if name in EXPORTED:
            return self._unhidden(Import(EXPORTS, name), ())
        hint = did_you_mean(name, [*sorted(self.generated), *self.exports, *EXPORTED])
        raise self.error(f"the package has no class or type `{name}`{hint}", use.node)

    def _unhidden(self, wanted: Import, hidden: Collection[str]) -> list[Import]:
        """An import, under another name if its own is hidden or taken."""
        name, origin = wanted.binds, wanted.origin
        while name in hidden or self._taken.setdefault(name, origin) != origin:
            name = f"_{name}" if name == wanted.binds else f"{name}_"
        if name == wanted.binds:
            return [wanted]
        self.renamed[name] = wanted.binds
        if origin != wanted.target:  # `import a.b`, which no alias can stand for
            return [wanted, Import(origin, alias=name)]
        return [wanted._replace(alias=name)]

    def remove(self, decorator: ast.expr) -> None:
        for number in range(decorator.lineno - 1, decorator.end_lineno or 0):
            self._lines[number] = b""

    def edited(self) -> str:
        """The file's text after each `move` and `remove`."""
        data = bytearray().join(self._lines)
        starts = [0, 0, *accumulate(map(len, self._lines))]
        for node in sorted(self._edits, key=lambda n: (-n.lineno, -n.col_offset)):
            assert node.end_lineno and node.end_col_offset
            start = starts[node.lineno] + node.col_offset
            end = starts[node.end_lineno] + node.end_col_offset
            text = data[start:end].decode()
            for pattern, name in self._edits[node].items():
                text = re.sub(pattern, name, text)
            data[start:end] = text.encode()
        return data.decode()
