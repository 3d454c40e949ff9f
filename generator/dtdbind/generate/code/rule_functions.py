"""The functions that a code file marks with `@rule`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ...binding.plan import BindingPlan
from .file import CodeFile
from .scope import RULE_DECORATOR, ModelScope
from .uses import defined, dotted


class RuleFunction(NamedTuple):
    """A rule. It is called for the elements in `names`, and reads values of those in `reads`."""

    function: str
    doc: str
    names: tuple[str, ...]
    reads: tuple[str, ...]
    takes_document: bool


def take_rule(
    node: ast.stmt, file: CodeFile, scope: ModelScope, plan: BindingPlan
) -> RuleFunction | None:
    """If a statement is a function with `@rule`, remove the decorator and describe it."""
    if not isinstance(node, ast.FunctionDef) or not node.decorator_list:
        return None
    decorator = node.decorator_list[0]
    call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
    if file.origin(dotted(call.func)) != RULE_DECORATOR:
        return None
    file.drop(node.decorator_list.pop(0))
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

    def elements(annotation: ast.expr) -> tuple[str, ...]:
        names = set(_classes(annotation, annotation, file, scope))
        for alias in reversed(plan.unions):  # each comes after those that it uses
            names.update(alias.terms if alias.name in names else ())
        return tuple(
            cls.xml_name
            for cls in plan.classes.values()
            if "Element" in names or names & cls.lineage
        )

    return RuleFunction(
        function=node.name,
        doc=ast.get_docstring(node) or "",
        names=elements(given[0].annotation),
        reads=elements(call.keywords[0].value) if call.keywords else (),
        takes_document=len(given) == 2,
    )


def _classes(
    node: ast.expr, whole: ast.expr, file: CodeFile, scope: ModelScope
) -> Iterator[str]:
    """The generated classes in an annotation, following unions and the file's own aliases."""
    parts: list[ast.expr] = []
    match node:
        case ast.BinOp(left, ast.BitOr(), right):
            parts = [left, right]
        case ast.Constant(str(text)):
            with suppress(SyntaxError, ValueError):
                parts = [ast.parse(text, mode="eval").body]
        case ast.Name() | ast.Attribute() if name := scope.element_type(dotted(node)):
            yield name
            return
        case ast.Name(name):
            for alias in file.tree.body:
                if (
                    isinstance(alias, ast.Assign | ast.AnnAssign)
                    and alias.value
                    and (alias.end_lineno or 0) < whole.lineno
                    and name in defined(alias)
                ):
                    yield from _classes(alias.value, alias.value, file, scope)
                    return
    if not parts:
        message = f"expected an element's class, or a union of those; found `{ast.unparse(node)}`"
        raise file.error(message, whole)
    for part in parts:
        yield from _classes(part, whole, file, scope)
