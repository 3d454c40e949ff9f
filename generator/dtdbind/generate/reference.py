"""The tables and diagrams of a package's reference page."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..binding.plan import BindingPlan, Class, Owner
from ..runtime.base.syntax import escape_attribute
from ..runtime.grammar.declarations import Attribute
from .code.statements import Code
from .code.uses import Function, defined
from .markdown import code

_MOST_EDGES = 36
_MOST_LEAVES_LISTED = 8
_MOST_DIAGRAMS = 8


class Addition(NamedTuple):
    """Something that the code file gives a class."""

    usage: str
    type: str
    doc: str


def default(attribute: Attribute) -> str:
    if attribute.default is None:
        return "required" if attribute.required else "`None`"
    text = code(f'"{escape_attribute(attribute.default)}"')
    return f"{text} (fixed)" if attribute.fixed else text


def methods(own: Code, owner: Owner) -> Iterator[Addition]:
    return _additions(own, [piece.node for piece in own.methods.get(owner.name, ())])


def result_types(own: Code) -> Iterator[tuple[str, str, Iterator[Addition]]]:
    """The name, docstring and members of each class that the code file exports."""
    for node in (piece.node for piece in own.statements()):
        if isinstance(node, ast.ClassDef) and node.name in own.exports:
            yield node.name, ast.get_docstring(node) or "", _additions(own, node.body)


def _additions(own: Code, body: list[ast.stmt]) -> Iterator[Addition]:
    """The public members in a class's body. A setter adds nothing to its property."""
    for node in body:
        if (name := next(defined(node), "_")).startswith("_"):
            continue
        if not isinstance(node, Function):
            annotation = node.annotation if isinstance(node, ast.AnnAssign) else None
            yield Addition(name, own.shown(annotation), "")
            continue
        decorators = {own.shown(each) for each in node.decorator_list}
        call = own.shown(node.args)
        if "staticmethod" not in decorators:
            call = re.sub(r"^\w+(, /)?(, |$)", "", call)
        if decorators.isdisjoint([f"{name}.setter", f"{name}.deleter"]):
            usage = name if "property" in decorators else f"{name}({call})"
            yield Addition(
                usage, own.shown(node.returns), ast.get_docstring(node) or ""
            )


def _children(cls: Class) -> list[str]:
    return [name for child in cls.children for name in child.names]


def parents(binding: BindingPlan) -> dict[str, list[Class]]:
    found: dict[str, list[Class]] = {name: [] for name in binding.classes}
    for cls in binding.classes.values():
        for name in _children(cls):
            found[name].append(cls)
    return found


def diagrams(binding: BindingPlan) -> dict[str, list[str]]:
    """Small Mermaid flowcharts of which element contains which, by their top elements."""
    unopened = {
        name: _children(cls)
        for name, cls in binding.classes.items()
        # Inline markup would bury the structure.
        if name in binding.roots or not cls.rules.declaration.content.has_text
    }
    found: dict[str, list[str]] = {}
    for top in (tops := [*binding.roots]):  # the list grows
        if len(found) < _MOST_DIAGRAMS and (unopened.get(top) or not found):
            found[top] = [*_diagram(top, unopened, tops)]
    return found


def _diagram(
    top: str, unopened: dict[str, list[str]], later: list[str]
) -> Iterator[str]:
    """One diagram's lines. An element whose children do not fit is left for `later`.

    It is a tree, so that no arrows cross: a child that is drawn already is only listed.
    """
    boxes, arrows = [top], list[str]()
    for at, name in enumerate(boxes):  # the list grows
        boxed = [c for c in unopened[name] if unopened.get(c) and c not in boxes]
        del boxed[_MOST_EDGES // 2 :]
        if boxed and len(arrows) + len(boxed) > _MOST_EDGES:
            later.append(name)
            yield f'n{at}["{name} ..."]'
            continue
        yield f'n{at}["{name}"]'
        arrows += [f"n{at} --> n{len(boxes) + n}" for n in range(len(boxed))]
        boxes += boxed
        if listed := [child for child in unopened.pop(name) if child not in boxed]:
            arrows.append(f'n{at} --> list{at}(["{_listing(listed)}"])')
    yield from arrows


def _listing(names: list[str]) -> str:
    shown = names[:_MOST_LEAVES_LISTED]
    if len(names) > len(shown):
        shown.append(f"and {len(names) - len(shown)} more")
    return ",<br>".join(", ".join(shown[at : at + 4]) for at in range(0, len(shown), 4))
