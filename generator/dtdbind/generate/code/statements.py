"""Sorting a user's code file into methods for generated classes, and top-level helpers."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...binding.names import MEMBER_NAMES
from ...binding.plan import BindingPlan, Owner
from ...runtime.element import Element
from ..formatting import blackened
from ..imports import Import, like_builtins
from ..python import NAME, import_order
from .file import CodeFile, ImportStatement
from .rule_functions import RuleFunction, take_rule
from .scope import ModelScope
from .uses import Function, defined, dotted

# A code file cannot define these, since reading, saving and comparing would break.
_RESERVED = frozenset(
    {*MEMBER_NAMES, *dir(Element), *Element.__annotations__}
    | {"__getattr__", "__bool__", "__len__", "__del__"}
) - {"__str__", "__format__", "__lt__", "__le__", "__gt__", "__ge__"}


class Statement(NamedTuple):
    """A statement, and its formatted source with the comments above it."""

    node: ast.stmt
    source: str


@dataclass(frozen=True)
class Code:
    """What a code file adds to a package.

    `methods` is keyed by class name. The statements `before` go above the classes in
    model.py, since a decorator or default needs them. The `helpers` go in user_code.py,
    and model.py takes `helpers_used` from there. `written` maps each name that the two
    import to the name that the file had for it.
    """

    file_name: str = ""
    imports: frozenset[Import] = frozenset()
    methods: Mapping[str, Sequence[Statement]] = field(default_factory=dict)
    before: Sequence[Statement] = ()
    helpers: Sequence[Statement] = ()
    helper_imports: frozenset[Import] = frozenset()
    helpers_used: Sequence[str] = ()
    exports: Sequence[str] = ()
    rules: Sequence[RuleFunction] = ()
    written: Mapping[str, str] = field(default_factory=dict)

    @property
    def shares_private_names(self) -> bool:
        """Whether model.py or user_code.py imports a name such as `_helper` from the other."""
        from_model = [i.name for i in self.helper_imports if i.module == ".model"]
        return any(name[0] == "_" for name in (*self.helpers_used, *from_model))

    def shown(self, node: ast.AST) -> str:
        """The source of a type or signature, with imported names as the file has them."""
        return re.sub(
            NAME, lambda name: self.written.get(name[0], name[0]), ast.unparse(node)
        )

    def statements(self) -> list[Statement]:
        methods = [piece for pieces in self.methods.values() for piece in pieces]
        return [*self.before, *methods, *self.helpers]


def read_code(plan: BindingPlan, package: str = "?") -> Code:
    """The code file of a binding that is to be imported as `package`."""
    if plan.settings.code is None:
        return Code()
    return _Sorter(CodeFile(plan.settings.code), plan, package).code()


class _Sorter:
    """Checks and sorts the statements. They are known by index, which black does not change."""

    def __init__(self, file: CodeFile, plan: BindingPlan, package: str) -> None:
        self.file, self.plan = file, plan
        self.scope = ModelScope(file, plan, package)
        self.owners = {owner.name: owner for owner in plan.owners}
        self.extended: dict[int, str] = {}
        self.given: dict[tuple[str, str], ast.ClassDef] = {}
        self.helpers: dict[int, dict[str, ast.expr]] = {}
        self.rules: dict[str, RuleFunction] = {}
        self.needed: dict[str, ast.expr] = {}

    def code(self) -> Code:
        statements = self.file.tree.body
        for at, node in enumerate(statements):
            if isinstance(node, ast.ClassDef) and (name := self.scope.base_of(node)):
                self.extended[at] = name
                self.extend(name, node)
            elif not (
                isinstance(node, ImportStatement) or (at == 0 and _does_nothing(node))
            ):
                rule = take_rule(node, self.file, self.scope, self.plan)
                self.helpers[at] = self.scope.move_to_model(node)
                if rule and self.rules.setdefault(rule.function, rule) is not rule:
                    message = f"another rule is called {rule.function}; rename one"
                    raise self.file.error(message, node)
        last = self.last_early_helper()
        # black gives each statement lines of its own, indented as the model's are.
        text = blackened(self.file.edited())
        lines, tree = text.split("\n"), ast.parse(text)
        pieces = list(_pieces(lines, tree.body, 0, len(lines)))
        methods: dict[str, list[Statement]] = {}
        for at, name in self.extended.items():
            methods.setdefault(name, []).extend(_methods(lines, tree.body[at]))
        helpers = [statements[at] for at in self.helpers if at > last]
        in_model = [node for node in self.scope.used if node not in helpers]
        in_helpers = {name for node in helpers for name in defined(node)}
        used_in_model = self.names_used(in_model)
        self.refuse_shared_globals(in_model, helpers)
        return Code(
            file_name=self.file.path.name,
            imports=self.imports_of(used_in_model),
            methods=methods,
            before=[pieces[at] for at in self.helpers if at <= last],
            helpers=[pieces[at] for at in self.helpers if at > last],
            helper_imports=self.helper_imports(helpers, in_model),
            helpers_used=sorted(used_in_model & in_helpers, key=import_order),
            exports=self.scope.exports,
            rules=[*self.rules.values()],
            written=self.scope.written,
        )

    def names_used(self, statements: list[ast.stmt]) -> set[str]:
        return {name for node in statements for name in self.scope.used[node]}

    def imports_of(self, names: set[str]) -> frozenset[Import]:
        """The imports that bind these names. With `import a as _a` goes `import a.b`."""
        origins = {each.origin for each in self.scope.imports if each.binds in names}
        return frozenset(
            each
            for each in self.scope.imports
            if each.binds in names or (each.origin in origins - {each.target})
        )

    def helper_imports(
        self, helpers: list[ast.stmt], in_model: list[ast.stmt]
    ) -> frozenset[Import]:
        """What user_code.py imports, from model.py and from elsewhere."""
        used = self.names_used(helpers)
        early = [node for node in in_model if node in self.file.tree.body]
        offered = self.scope.generated.union(*map(defined, early))
        own = {Import(".model", name) for name in used & offered}
        # This is the alias that an annotation has for a class such as `Warning`.
        own |= {
            Import(".model", name, f"_{name}")
            for name in like_builtins(self.plan)
            if f"_{name}" in used
        }
        return self.imports_of(used) | own

    def refuse_shared_globals(self, *modules: list[ast.stmt]) -> None:
        """An assignment in one module would not reach the name in the other."""
        for here, there in (modules, modules[::-1]):
            shared = self.names_used(there).union(*map(defined, there))
            for node in (node for each in here for node in ast.walk(each)):
                if isinstance(node, ast.Global) and not shared.isdisjoint(node.names):
                    message = (
                        "methods and functions go in different modules, so they cannot"
                        " share a `global`; let only functions read and assign it"
                    )
                    raise self.file.error(message, node)

    def extend(self, name: str, node: ast.ClassDef) -> None:
        """Check a class of the file that adds methods to the generated class `name`."""
        if name not in self.owners:
            message = (
                f"{name} is not one element's class or an attribute set; extend those"
            )
            raise self.file.error(message, node)
        if len(node.bases) > 1 or node.keywords or node.decorator_list:
            message = (
                f"a class that extends {name} can have no other base and no decorator"
            )
            raise self.file.error(message, node)
        members = {
            member: f"{owner.name}.{member}, {what}"
            for owner in self.plan.owners
            if name in owner.lineage
            for member, what in _members(owner)
        }
        fields = self.owners[name].member_names
        for method in node.body:
            if isinstance(method, Function):
                self.check(method, node, members)
                if self.given.setdefault((name, method.name), node) is not node:
                    other = self.given[name, method.name].name
                    message = f"{other} gives {name} a `{method.name}` too; rename one"
                    raise self.file.error(message, method)
                self.needed |= self.scope.move_to_model(method, fields)
            elif not _does_nothing(method):
                message = f"{name} can only gain methods and properties; move this to the top level"
                raise self.file.error(message, method)

    def check(
        self, method: Function, cls: ast.ClassDef, members: Mapping[str, str]
    ) -> None:
        name = f"{cls.name}.{method.name}"
        if method.name in members:
            message = (
                f"{name} clashes with {members[method.name]};"
                " rename it, or give the other a name under [names] in the settings"
            )
            raise self.file.error(message, method)
        if method.name in _RESERVED:
            message = f"{name} clashes with Element.{method.name}; rename it"
            raise self.file.error(message, method)
        for decorator in method.decorator_list:
            if self.file.origin(dotted(decorator)) == "functools.cached_property":
                message = (
                    f"an element has no __dict__ to cache {name} in; use @property"
                )
                raise self.file.error(message, decorator)
        for node in ast.walk(method):
            if isinstance(node, ast.Name) and node.id == "super":
                message = f"{name} moves into the class that it extends, so it cannot use super()"
                raise self.file.error(message, node)

    def last_early_helper(self) -> int:
        """The index of the last helper that a method's decorator or default needs, or -1."""
        statements = self.file.tree.body
        last = max(
            (at for at in self.helpers if self.needed.keys() & defined(statements[at])),
            default=-1,
        )
        for eager in (
            self.needed,
            *(self.helpers[a] for a in self.helpers if a <= last),
        ):
            for name in sorted(eager.keys() & self.scope.generated):
                message = (
                    f"this runs before the generated classes exist; use {name} inside a"
                    " function, or below the helpers that decorators and defaults need"
                )
                raise self.file.error(message, eager[name])
        return last


def _members(owner: Owner) -> Iterator[tuple[str, str]]:
    for value in owner.attributes:
        yield value.name, f"the field for the attribute {value.attribute.name}"
    for view in owner.views:
        yield view.name, f"the view of <{view.child}>"
    if owner.text:
        yield owner.text.name, "the field for the text"
    for child in owner.children:
        children = "the children" if child.ordered else f"<{child.names[0]}>"
        yield child.name, f"the field for {children}"
    for choice in owner.choices:
        yield choice.name, "the member for a choice"


def _does_nothing(node: ast.stmt) -> bool:
    """Whether it is a docstring, `...` or `pass`."""
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def _pieces(
    lines: list[str], nodes: list[ast.stmt], start: int, end: int | None
) -> Iterator[Statement]:
    for node in nodes:
        stop = end if node is nodes[-1] else node.end_lineno
        yield Statement(node, "\n".join(lines[start:stop]).rstrip())
        start = stop or 0


def _methods(lines: list[str], cls: ast.stmt) -> list[Statement]:
    assert isinstance(cls, ast.ClassDef)
    header = cls.bases[0].end_lineno or 0
    header += header > cls.lineno  # the closing bracket of a long one
    pieces = _pieces(lines, cls.body, header, cls.end_lineno)
    return [piece for piece in pieces if isinstance(piece.node, Function)]
