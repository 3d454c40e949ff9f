"""Making each name in a code file mean the same in `model.py` and `user_code.py`.

There, the package's classes need no import, and a class or field may hide what the
file imports or takes from the builtins. Such a name is imported again as `_name`.
"""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Collection, Iterable

from ...binding.names import PACKAGE_NAMES
from ...binding.plan import BindingPlan, public_names
from ...runtime.base.errors import did_you_mean
from ..imports import EXPORTED, EXPORTS, Import, like_builtins, model_imports
from .file import CodeFile, ImportStatement
from .uses import Use, defined, dotted, uses

RULE_DECORATOR = "dtdbind.rule"


class ModelScope:
    """The names of model.py, as the code file's statements are moved into it.

    `imports` collects what those statements need, and `used` the names that each uses.
    `written` maps the name of each import to its name in the code file.
    """

    def __init__(self, file: CodeFile, plan: BindingPlan, package: str) -> None:
        self._file = file
        self.generated = set(public_names(plan))
        self._literals = {alias.name for alias in plan.literals}
        self._like_builtins = like_builtins(plan)
        # The file may import the package by another name than it is generated under.
        self._packages = {package} | {
            module
            for origin in self._names_used_as_classes()
            for module, _, name in [origin.rpartition(".")]
            if name in self.generated | {"Element"}
            and module.partition(".")[0] not in sys.stdlib_module_names
        }
        self._taken = {each.binds: each.origin for each in model_imports(plan)}
        self._taken |= dict.fromkeys(self.generated | {b.name for b in plan.bases}, "")
        self._taken |= {f"_{name}": "" for name in self._like_builtins}
        self.imports: set[Import] = set()
        self.used: dict[ast.stmt, set[str]] = {}
        self.written: dict[str, str] = {}
        self._defined: set[str] = set()
        self.exports: list[str] = []
        self._extensions: dict[str, str] = {}
        for statement in file.tree.body:
            self._check_imports(statement)
            if isinstance(statement, ast.ClassDef) and (cls := self.base_of(statement)):
                self._extensions[statement.name] = cls
            elif not isinstance(statement, ImportStatement):
                self._define(statement)

    def _names_used_as_classes(self) -> Iterable[str]:
        """The full names of the bases of the file's classes, and of its rules' annotations."""
        file = self._file
        for node in file.tree.body:
            if isinstance(node, ast.ClassDef):
                yield from (file.origin(dotted(base)) for base in node.bases)
            elif isinstance(node, ast.FunctionDef):
                decorators = (use for each in node.decorator_list for use in uses(each))
                if any(file.origin(use.parts) == RULE_DECORATOR for use in decorators):
                    yield from (file.origin(use.parts) for use in uses(node.args))

    def _is_in_package(self, origin: str) -> bool:
        return any(f"{origin}.".startswith(f"{name}.") for name in self._packages)

    def name_in_package(self, parts: tuple[str, ...]) -> tuple[str, int]:
        """The package's name that a dotted name starts with, and how many parts spell it.

        For `shop.Line.total` that is ("Line", 2).
        """
        for length in range(1, len(parts) + 1):
            origin = self._file.origin(parts[:length])
            module, _, name = origin.rpartition(".")
            if module in self._packages and origin not in self._packages:
                return name, length
        return "", 0

    def base_of(self, node: ast.ClassDef) -> str:
        """The generated class that a class of the file extends, if any."""
        for base in node.bases:
            name = self.name_in_package(dotted(base))[0]
            if name in self.generated or name == "Element":
                return name
        return ""

    def element_type(self, parts: tuple[str, ...]) -> str:
        """The class, attribute set or union that these parts name, if any."""
        name, length = self.name_in_package(parts)
        if len(parts) == 1 and parts[0] in self._extensions:
            return self._extensions[parts[0]]
        is_known = name == "Element" or name in self.generated - self._literals
        return name if is_known and length == len(parts) else ""

    def _check_imports(self, statement: ast.stmt) -> None:
        for node in ast.walk(statement):
            if not isinstance(node, ImportStatement):
                continue
            for each in self._file.imports_in(node):
                is_in_package = self._is_in_package(each.target)
                if is_in_package and node is not statement:
                    message = (
                        "import the generated package at the top level of the file"
                    )
                    raise self._file.error(message, node)
                if each.module.startswith(".") and not is_in_package:
                    message = (
                        "this would not work from the package; import by the full name"
                    )
                    raise self._file.error(message, node)

    def _define(self, statement: ast.stmt) -> None:
        for name in defined(statement):
            if name in self._taken or name in PACKAGE_NAMES:
                message = f"the generated model has its own `{name}`; rename this one"
                raise self._file.error(message, statement)
            self._defined.add(name)
        if isinstance(statement, ast.ClassDef) and statement.name[0] != "_":
            self.exports.append(statement.name)

    def move_to_model(
        self, statement: ast.stmt, fields: Collection[str] = ()
    ) -> dict[str, ast.expr]:
        """Rename what a statement uses, so that it works in a class with these `fields`.

        Returns the names that are evaluated on import, each with a node that uses it.
        """
        eager = {}
        self.used[statement] = set()
        for use in uses(statement):
            hidden = () if use.in_body else fields
            name, length = self._name_in_model(use, hidden)
            if name in hidden:
                message = (
                    f"the field `{name}` hides the `{name}` meant here; rename one"
                )
                raise self._file.error(message, use.node)
            if (name,) != use.parts[:length]:
                self._file.rename(use, length, name)
            self.used[statement].add(name)
            if use.is_eager:
                eager[name] = use.node
        return eager

    def _name_in_model(self, use: Use, hidden: Collection[str]) -> tuple[str, int]:
        """The name for a use in model.py, and how many of its dotted parts that replaces."""
        first = use.parts[0]
        if self._file.origin(use.parts) == RULE_DECORATOR:
            message = "@rule must be the first decorator of a function at the top level"
            raise self._file.error(message, use.node)
        if first in self._extensions:
            return self._from_package(self._extensions[first], use), 1
        if first in self._defined:
            return first, 1
        name, length = self.name_in_package(use.parts)
        if name:
            return self._from_package(name, use), length
        if first not in self._file.imports:
            is_hidden = first in hidden or self._taken.get(first) == ""
            if is_hidden and hasattr(builtins, first):
                return self._imported(Import("builtins", first), hidden), 1
            return first, 1
        others = [
            e for e in self._file.imports[first] if not self._is_in_package(e.target)
        ]
        if not others:
            message = (
                f"`{first}` can only be used for a name in it, as in `{first}.Element`"
            )
            raise self._file.error(message, use.node)
        return [self._imported(each, hidden) for each in others][-1], 1

    def _from_package(self, name: str, use: Use) -> str:
        if name in self._like_builtins and use.in_type and not use.in_body:
            self.written[f"_{name}"] = name
            return f"_{name}"
        if name in self.generated or name in self.exports:
            return name
        if name in EXPORTED:
            return self._imported(Import(EXPORTS, name), ())
        hint = did_you_mean(name, [*sorted(self.generated), *self.exports, *EXPORTED])
        message = f"the package has no class or type `{name}`{hint}"
        raise self._file.error(message, use.node)

    def _imported(self, wanted: Import, hidden: Collection[str]) -> str:
        """Import something into model.py, under another name if its own is taken."""
        name = wanted.binds
        while (
            name in hidden
            or name in self._defined
            or self._taken.get(name, wanted.origin) != wanted.origin
        ):
            name = f"_{name}" if name == wanted.binds else f"{name}_"
        if name != wanted.binds and wanted.origin != wanted.target:
            self.imports.add(wanted)  # `import a.b`, which no alias can stand for
            wanted = Import(wanted.origin)
        self.imports.add(
            wanted if name == wanted.binds else wanted._replace(alias=name)
        )
        self._taken[name] = wanted.origin
        self.written[name] = wanted.binds
        return name
