"""The imports of generated modules: finding those that a module needs, and sorting them."""

from __future__ import annotations

import builtins
import re
import symtable
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..binding.plan import BindingPlan

RUNTIME_FOLDER = "_runtime"
EXPORTS = "dtdbind.runtime.exports"
MODEL = ".model"

_IN_THE_MODEL = {
    "builtins": ("bool", "float", "int", "list", "object", "str"),
    "collections.abc": ("Iterable", "MutableSequence"),
    "datetime": ("date", "datetime", "time"),
    "decimal": ("Decimal",),
    "typing": (
        *("ClassVar", "Literal", "TypeAlias", "Union"),
        *("TYPE_CHECKING", "Required", "TypedDict", "Unpack", "overload"),
    ),
    EXPORTS: (
        *("Element", "OneOf", "Ordered", "Single", "View"),
        *("custom", "element", "field", "shared", "slotted", "stored_in"),
    ),
}

EXPORTED = (
    *("Document", "Element", "Extra", "Mention", "XmlComment", "XmlInstruction"),
    *("DriftWarning", "Position", "Problem", "XmlError"),
)
"""The runtime's classes that a package exports. A code file may use them."""

_FUTURE = "from __future__ import annotations\n"


class Import(NamedTuple):
    """`from module import name as alias`, or with no `name`, `import module as alias`."""

    module: str
    name: str = ""
    alias: str = ""
    comment: str = ""

    @property
    def target(self) -> str:
        separator = "." if self.name and not self.module.endswith(".") else ""
        return self.module + separator + self.name

    @property
    def binds(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def origin(self) -> str:
        """The full name of what it binds: for `import a.b`, only `a`."""
        return self.target if self.alias or self.name else self.binds


_SIBLINGS = [
    Import(".", "model"),
    Import(".", "user_code"),
    Import(".", "_values", "values"),
]


def model_imports(plan: BindingPlan) -> list[Import]:
    """Every import that model.py may need; each also as `_name`, in case a field hides it."""
    plain = [
        Import(module, n) for module, names in _IN_THE_MODEL.items() for n in names
    ]
    for dotted, alias in plan.type_names.items():
        if "." in dotted:
            module, name = dotted.rsplit(".", 1)
            plain.append(Import(module, name, alias if alias != name else ""))
    return plain + [each._replace(alias=f"_{each.binds}") for each in plain]


def like_builtins(plan: BindingPlan) -> set[str]:
    """The classes and unions that have a builtin's name, such as `Warning`.

    Above its definition, mypy takes such a name for the builtin.
    """
    late = [cls.name for cls in plan.classes.values()] + [a.name for a in plan.unions]
    return {name for name in late if hasattr(builtins, name)}


def _natural_order(name: str) -> list[str | int]:
    """A sort key that ignores letter case, and compares numbers by value."""
    parts = re.split("([0-9]+)", name.lower())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def import_order(name: str) -> tuple[int, list[str | int], str]:
    """The order in which isort and ruff want imported names: constants, classes, the rest."""
    rank = 0 if len(name) > 1 and name.isupper() else 1 if name[0].isupper() else 2
    return rank, _natural_order(name), name


def import_block(imports: Iterable[Import], runtime: str) -> str:
    """The statements for these imports, merged and ordered as isort and ruff want.

    `runtime` is the name that the package imports its runtime by.
    """
    merged: dict[tuple[str, bool, str], set[Import]] = defaultdict(set)
    for each in imports:
        module = f"{runtime}.exports" if each.module == EXPORTS else each.module
        if each.alias or module != "builtins":
            merged[module, bool(each.name), each.alias].add(each)
    sections: dict[int, list[tuple[object, str]]] = defaultdict(list)
    for (module, has_names, alias), group in merged.items():
        names = sorted({each.name for each in group} - {""}, key=import_order)
        line = f"import {module}"
        if names:
            line = f"from {module} import {', '.join(names)}"
        line += f" as {alias}" if alias else ""
        if comment := max(each.comment for each in group):
            line += f"  # {comment}"
        order = (
            has_names,
            _natural_order(module),
            [*map(import_order, names[:1])],
            alias,
        )
        top = module.partition(".")[0]
        section = 0 if top in sys.stdlib_module_names else 1 if top else 2
        sections[section].append((order, line))
    return "\n\n".join(
        "\n".join(line for _, line in sorted(lines))
        for _, lines in sorted(sections.items())
    )


def _globals_used(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()
    for inner in table.get_children():
        yield from _globals_used(inner)


def with_imports(draft: str, plan: BindingPlan, runtime: str) -> str:
    """Give a private module an import for each name that it uses and does not define."""
    # Without the `__future__` import, names in annotations count as used.
    head, _, body = draft.partition(_FUTURE)
    table = symtable.symtable(body, "draft", "exec")
    defined = {each.get_name() for each in table.get_symbols() if each.is_assigned()}
    missing = set(_globals_used(table)) - defined - vars(builtins).keys()
    # A user's class is imported as `_Name`, since the runtime may have the plain name.
    aliases = [each for each in model_imports(plan) if each.binds.startswith("_")]
    known = {each.binds: each for each in (*aliases, *_SIBLINGS)}
    imports = [known.get(name, Import(EXPORTS, name)) for name in missing]
    return f"{head}{_FUTURE}\n{import_block(imports, runtime)}\n{body}"
