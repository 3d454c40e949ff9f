"""Which of its module's names a piece of Python defines and uses."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Use(NamedTuple):
    """A use of a global name, such as `a.b.c`, somewhere inside `node`.

    `in_body` says that it is in a function's body, and `in_type` in an annotation.
    """

    parts: tuple[str, ...]
    node: ast.expr
    in_body: bool
    in_type: bool

    @property
    def is_eager(self) -> bool:
        """Whether importing the module evaluates it."""
        return not (self.in_body or self.in_type)


class _Scope(NamedTuple):
    local: frozenset[str] = frozenset()
    in_body: bool = False
    in_type: bool = False
    string: ast.expr | None = None  # the string around it, whose position must serve


def dotted(node: ast.AST | None) -> tuple[str, ...]:
    """The parts of `a.b.c`, or none if the node is anything else."""
    if isinstance(node, ast.Attribute) and (start := dotted(node.value)):
        return (*start, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()


def defined(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds in the scope where it stands."""
    if isinstance(node, Function | ast.ClassDef):
        yield node.name
    elif not isinstance(node, _Comprehension | ast.Lambda):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
            yield from filter(None, [node.name])
        for child in ast.iter_child_nodes(node):
            yield from defined(child)


def unquoted(node: ast.AST) -> ast.expr | None:
    """The expression in a string, such as a type in quotes."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        with suppress(SyntaxError, ValueError):
            return ast.parse(node.value, mode="eval").body
    return None


def uses(node: ast.AST, scope: _Scope = _Scope()) -> Iterator[Use]:  # noqa: B008
    if isinstance(node, ast.expr) and (parts := dotted(node)):
        is_assigned = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        if not (is_assigned or parts[0] in scope.local):
            yield Use(parts, scope.string or node, scope.in_body, scope.in_type)
    elif scope.in_type and isinstance(node, ast.expr) and (inner := unquoted(node)):
        yield from uses(inner, scope._replace(string=scope.string or node))
    else:
        for field, value in ast.iter_fields(node):
            within = _scope_of(node, field, scope)
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.Constant) and _quotes_a_type(node, child):
                    yield from uses(child, within._replace(in_type=True))
                elif isinstance(child, ast.AST):
                    yield from uses(child, within)


def _scope_of(node: ast.AST, field: str, scope: _Scope) -> _Scope:
    if field in ("annotation", "returns"):
        return scope._replace(in_type=True)
    if isinstance(node, ast.JoinedStr):
        return scope._replace(string=scope.string or node)
    if isinstance(node, ast.Subscript) and dotted(node.value)[-1:] == ("Literal",):
        return scope._replace(in_type=scope.in_type and field == "value")
    if isinstance(node, _Comprehension):
        targets = {name for each in node.generators for name in defined(each.target)}
        return scope._replace(local=scope.local | targets)
    if isinstance(node, Function | ast.Lambda) and field == "body":
        body = node.body if isinstance(node.body, list) else [node.body]
        local = {arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
        local.update(name for statement in body for name in defined(statement))
        return scope._replace(local=scope.local | local, in_body=True)
    return scope


def _quotes_a_type(node: ast.AST, child: ast.Constant) -> bool:
    """Outside annotations, a type may be quoted in `cast`, a `bound` or an alias."""
    if isinstance(node, ast.Call):
        return dotted(node.func)[-1:] == ("cast",) and child is node.args[0]
    if isinstance(node, ast.AnnAssign):
        return dotted(node.annotation)[-1:] == ("TypeAlias",)
    return isinstance(node, ast.keyword) and node.arg == "bound"
