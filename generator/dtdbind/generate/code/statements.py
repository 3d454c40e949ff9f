"""Sorting a user's code file into methods for generated classes, rules, and other helpers."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...binding.names import MEMBER_NAMES
from ...binding.plan import BindingPlan, Owner
from ...runtime.element import Element
from ..formatting import blackened
from ..imports import MODEL, Import, import_order
from ..python import NAME
from .file import CodeFile
from .uses import Function, Use, defined, dotted, unquoted

# A code file cannot define these, since reading, saving and comparing would break.
_RESERVED = frozenset(
    {*MEMBER_NAMES, *dir(Element), *Element.__annotations__}
    | {"__getattr__", "__bool__", "__len__", "__del__"}
) - {"__str__", "__format__", "__lt__", "__le__", "__gt__", "__ge__"}

_Needs = dict[ast.stmt, list[tuple[Import, Use]]]
"""Some statements, each with what `CodeFile.move` gave for it."""


class Statement(NamedTuple):
    """A statement, and its formatted source with the comments above it."""

    node: ast.stmt
    source: str


class RuleFunction(NamedTuple):
    """A rule. It is called for the elements in `names`, and reads values of those in `reads`."""

    function: str
    doc: str
    names: tuple[str, ...]
    reads: tuple[str, ...]
    takes_document: bool


@dataclass(frozen=True)
class Code:
    """What a code file adds to a package.

    `methods` is keyed by class name. The statements `before` go above the classes in
    model.py, since a decorator or default needs them. The `helpers` go in user_code.py,
    and model.py takes `helpers_used` from there. The rest is as in `CodeFile`.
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
    renamed: Mapping[str, str] = field(default_factory=dict)

    def shown(self, node: ast.AST | None) -> str:
        """The source of a type or signature, with imported names as the file has them."""
        source = ast.unparse(node) if node else ""
        return re.sub(NAME, lambda name: self.renamed.get(name[0], name[0]), source)

    def statements(self) -> list[Statement]:
        methods = [piece for pieces in self.methods.values() for piece in pieces]
        return [*self.before, *methods, *self.helpers]


def read_code(plan: BindingPlan, package: str = "?") -> Code:
    """The code file of a binding that is to be imported as `package`."""
    if plan.settings.code is None:
        return Code()
    file = CodeFile(plan.settings.code, plan, package)
    rules = _take_rules(file, plan)
    in_model: _Needs = {
        method: [*file.move(method, owner.member_names)]
        for owner, method in _checked_methods(file, plan)
    }
    early = _early_helpers(file, in_model)
    in_model |= {node: [*file.move(node)] for node in early}
    late = {node: [*file.move(node)] for node in file.helpers if node not in early}
    _check_modules(file, in_model, late)

    # black gives each statement lines of its own, indented as the model's are.
    text = blackened(file.edited())
    lines, formatted = text.split("\n"), ast.parse(text).body
    pieces = dict(zip(file.body, _pieces(lines, formatted, 0, len(lines)), strict=True))
    methods: dict[str, list[Statement]] = {}
    for node, name in file.extended.items():
        methods.setdefault(name, []).extend(_methods(lines, pieces[node].node))

    model_imports, imports = _imports(in_model), _imports(late)
    taken = {each.name for each in model_imports if each.module == MODEL}
    offered = file.generated | _names(early)
    imports = {i for i in imports if i.module != MODEL or i.name in offered}
    # The package finds every rule and exported class in user_code.py.
    for name in _names(early) & {*file.exports, *rules}:
        imports = imports - {Import(MODEL, name)} | {Import(MODEL, name, name)}
    return Code(
        file_name=file.path.name,
        imports=frozenset(each for each in model_imports if each.module != MODEL),
        methods=methods,
        before=[pieces[node] for node in early],
        helpers=[pieces[node] for node in late],
        helper_imports=frozenset(imports),
        helpers_used=sorted(taken & _names(late), key=import_order),
        exports=file.exports,
        rules=[*rules.values()],
        renamed=file.renamed,
    )


def _names(statements: Iterable[ast.stmt]) -> set[str]:
    return {name for node in statements for name in defined(node)}


def _imports(module: _Needs) -> set[Import]:
    return {each for needs in module.values() for each, _ in needs}


def _early_helpers(file: CodeFile, methods: _Needs) -> list[ast.stmt]:
    """The helpers up to the last one that a method's decorator or default needs."""
    needed = {i.binds for needs in methods.values() for i, use in needs if use.is_eager}
    ends = [at for at, node in enumerate(file.helpers, 1) if needed & {*defined(node)}]
    return file.helpers[: max(ends, default=0)]


def _check_modules(file: CodeFile, in_model: _Needs, in_user_code: _Needs) -> None:
    """Refuse what works in the file, but not in the two modules that it is divided into."""
    for each, use in (need for needs in in_model.values() for need in needs):
        if use.is_eager and each.module == MODEL and each.name in file.generated:
            message = (
                f"this runs before the generated classes exist; use {each.name} inside a"
                " function, or below the helpers that decorators and defaults need"
            )
            raise file.error(message, use.node)
    for here, there in ((in_model, in_user_code), (in_user_code, in_model)):
        shared = _names(there) | {each.binds for each in _imports(there)}
        for node in (node for each in here for node in ast.walk(each)):
            if isinstance(node, ast.Global) and not shared.isdisjoint(node.names):
                message = (
                    "methods and functions go in different modules, so they cannot"
                    " share a `global`; let only functions read and assign it"
                )
                raise file.error(message, node)


def _checked_methods(
    file: CodeFile, plan: BindingPlan
) -> Iterator[tuple[Owner, Function]]:
    """Each method that the file adds to a generated class."""
    owners = {owner.name: owner for owner in plan.owners}
    given: dict[tuple[str, str], ast.ClassDef] = {}
    for cls, name in file.extended.items():
        if name not in owners:
            message = (
                f"{name} is not one element's class or an attribute set; extend those"
            )
            raise file.error(message, cls)
        if len(cls.bases) > 1 or cls.keywords or cls.decorator_list:
            message = (
                f"a class that extends {name} can have no other base and no decorator"
            )
            raise file.error(message, cls)
        heirs = [owner for owner in plan.owners if name in owner.lineage]
        for node in cls.body:
            if isinstance(node, Function):
                _check_method(file, node, f"{cls.name}.{node.name}", heirs)
                if (other := given.setdefault((name, node.name), cls)) is not cls:
                    message = (
                        f"{other.name} gives {name} a `{node.name}` too; rename one"
                    )
                    raise file.error(message, node)
                yield owners[name], node
            elif not _does_nothing(node):
                message = f"{name} can only gain methods and properties; move this to the top level"
                raise file.error(message, node)


def _check_method(
    file: CodeFile, method: Function, name: str, heirs: Iterable[Owner]
) -> None:
    for owner in (owner for owner in heirs if method.name in owner.member_names):
        message = (
            f"{name} clashes with {owner.name}.{method.name},"
            f" {dict(_members(owner))[method.name]};"
            " rename it, or give the other a name under [names] in the settings"
        )
        raise file.error(message, method)
    if method.name in _RESERVED:
        message = f"{name} clashes with Element.{method.name}; rename it"
        raise file.error(message, method)
    for decorator in method.decorator_list:
        if file.origin(dotted(decorator)) == "functools.cached_property":
            message = f"an element has no __dict__ to cache {name} in; use @property"
            raise file.error(message, decorator)
    for node in ast.walk(method):
        if isinstance(node, ast.Name) and node.id == "super":
            message = (
                f"{name} moves into the class that it extends, so it cannot use super()"
            )
            raise file.error(message, node)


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


def _take_rules(file: CodeFile, plan: BindingPlan) -> dict[str, RuleFunction]:
    """Describe each function that has `@rule`, and remove that decorator."""
    rules = {}
    for node in (node for node in file.helpers if isinstance(node, ast.FunctionDef)):
        if not (decorator := file.rule_decorator(node)):
            continue
        file.remove(node.decorator_list.pop(0))
        call = (
            decorator
            if isinstance(decorator, ast.Call)
            else ast.Call(decorator, [], [])
        )
        if call.args or any(keyword.arg != "reads" for keyword in call.keywords):
            raise file.error("@rule takes only `reads=`", decorator)
        given = [*node.args.posonlyargs, *node.args.args]
        needs_more = None in node.args.kw_defaults
        if len(given) not in (1, 2) or needs_more or given[0].annotation is None:
            message = (
                f"the rule {node.name} must take an element, annotated with its class,"
                " and may take the document after it"
            )
            raise file.error(message, node)
        if node.name in rules:
            raise file.error(f"another rule is called {node.name}; rename one", node)
        rules[node.name] = RuleFunction(
            function=node.name,
            doc=ast.get_docstring(node) or "",
            names=_elements(given[0].annotation, file, plan),
            reads=(
                _elements(call.keywords[0].value, file, plan) if call.keywords else ()
            ),
            takes_document=len(given) == 2,
        )
    return rules


def _elements(union: ast.expr, file: CodeFile, plan: BindingPlan) -> tuple[str, ...]:
    """The elements of a class or a union, which may use the file's own aliases."""
    types = file.generated - {alias.name for alias in plan.literals}
    names, nodes = set(), [union]
    for node in nodes:  # the list grows
        name, length = file.name_in_package(parts := dotted(node))
        alias = file.defined.get(".".join(parts))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            nodes += [node.left, node.right]
        elif inner := unquoted(node):
            nodes.append(ast.increment_lineno(inner, node.lineno - 1))
        elif name in types and length == len(parts):
            names.add(name)
        elif (
            isinstance(alias, ast.Assign | ast.AnnAssign)
            and alias.value
            and (alias.end_lineno or 0) < node.lineno
        ):
            nodes.append(alias.value)
        else:
            found = ast.unparse(node)
            message = (
                f"expected an element's class, or a union of those; found `{found}`"
            )
            raise file.error(message, union)
    for each in reversed(plan.unions):  # each comes after those that it uses
        names.update(each.terms if each.name in names else ())
    classes = plan.classes.values()
    return tuple(cls.xml_name for cls in classes if names & {"Element", *cls.lineage})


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
