"""The tables and diagrams of a package's reference page."""

from __future__ import annotations

import ast
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from ..binding.plan import BindingPlan, Class, Owner
from ..runtime.base.syntax import escape_attribute
from .code.statements import Code
from .code.uses import Function, defined
from .markdown import code

_MOST_EDGES = 36
_MOST_LEAVES_LISTED = 8
_MOST_DIAGRAMS = 8
_DEFAULTS = {"one": "required", "maybe": "`None`", "many": "`[]`"}


class Row(NamedTuple):
    field: str
    xml: str
    type: str
    default: str
    doc: str


class Addition(NamedTuple):
    """Something that the code file gives a class."""

    usage: str
    type: str
    doc: str


def rows(cls: Owner) -> Iterator[Row]:
    for field in cls.own_attributes:
        attribute = field.attribute
        default = "required" if attribute.required else "`None`"
        if attribute.default is not None:
            default = code(f'"{escape_attribute(attribute.default)}"')
            default += " (fixed)" if attribute.fixed else ""
        yield Row(field.name, f"@{attribute.name}", field.type, default, field.doc)
    if text := cls.text:
        default = '`""`' if text.value.is_text else "required"
        yield Row(text.name, "text", text.type, default, text.doc)
    for child in cls.children:
        default = _DEFAULTS[child.holds]
        if child.starts_empty:
            default = '`""`' if child.plain else f"`{child.type}()`"
        xml = "content" if child.ordered else f"<{child.names[0]}>"
        yield Row(child.name, xml, child.type, default, child.doc)
    for choice in cls.choices:
        xml = " or ".join(f"<{branch.names[0]}>" for branch in choice.branches)
        default = "required" if choice.required else "`None`"
        yield Row(
            choice.name, xml, choice.type, default, "Whichever of these is there."
        )
    for view in cls.views:
        if view.holds != "many":
            doc = f"Stored in {view.stored_in}. {view.doc}".strip()
            yield Row(
                view.name, f"<{view.child}>", view.type, _DEFAULTS[view.holds], doc
            )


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
            typed = (
                own.shown(node.annotation) if isinstance(node, ast.AnnAssign) else ""
            )
            yield Addition(name, typed, "")
            continue
        decorators = {own.shown(each) for each in node.decorator_list}
        call = own.shown(node.args)
        if "staticmethod" not in decorators:
            call = re.sub(r"^\w+(, /)?(, |$)", "", call)
        if decorators.isdisjoint([f"{name}.setter", f"{name}.deleter"]):
            yield Addition(
                name if "property" in decorators else f"{name}({call})",
                own.shown(node.returns) if node.returns else "",
                ast.get_docstring(node) or "",
            )


def children_of(cls: Class) -> list[str]:
    return [name for child in cls.children for name in child.names]


def parents(binding: BindingPlan) -> dict[str, list[Class]]:
    found: dict[str, list[Class]] = {name: [] for name in binding.classes}
    for cls in binding.classes.values():
        for name in children_of(cls):
            found[name].append(cls)
    return found


def diagrams(binding: BindingPlan) -> dict[str, list[str]]:
    """Small Mermaid flowcharts of which element contains which, by their top elements."""
    opened: set[str] = set()
    waiting = deque(binding.roots)
    found: dict[str, list[str]] = {}
    while waiting and len(found) < _MOST_DIAGRAMS:
        top = waiting.popleft()
        if top not in opened and (_containers(binding, top) or not found):
            found[top] = _diagram(binding, top, opened, waiting)
    return found


def _containers(binding: BindingPlan, name: str) -> list[str]:
    """The children that get a box of their own. Inline markup would bury the structure."""
    cls = binding.classes[name]
    if cls.rules.declaration.content.has_text and name not in binding.roots:
        return []
    return children_of(cls)


def _diagram(
    binding: BindingPlan, top: str, opened: set[str], waiting: deque[str]
) -> list[str]:
    """One diagram's lines. An element whose children do not fit is added to `waiting`.

    It is a tree, so that no arrows cross: a child that is drawn already is only listed.
    """
    labels: dict[str, str] = {top: top}
    arrows: list[tuple[str, str]] = []
    queue = deque([top])
    while queue:
        name = queue.popleft()
        children = _containers(binding, name)
        boxed = [
            c
            for c in children
            if _containers(binding, c) and c not in labels and c not in opened
        ]
        boxed = boxed[: _MOST_EDGES // 2]
        if arrows and boxed and len(arrows) + len(boxed) > _MOST_EDGES:
            waiting.append(name)
            labels[name] += " ..."
            continue
        opened.add(name)
        labels |= {child: child for child in boxed}
        arrows += [(name, child) for child in boxed]
        queue += boxed
        if listed := [child for child in children if child not in boxed]:
            labels[f"{name}/"] = _listing(listed)
            arrows.append((name, f"{name}/"))
    ids = {key: f"n{at}" for at, key in enumerate(labels)}
    boxes = [
        f'{ids[key]}(["{text}"])' if key.endswith("/") else f'{ids[key]}["{text}"]'
        for key, text in labels.items()
    ]
    return boxes + [f"{ids[parent]} --> {ids[child]}" for parent, child in arrows]


def _listing(names: list[str]) -> str:
    shown = names[:_MOST_LEAVES_LISTED]
    if len(names) > len(shown):
        shown.append(f"and {len(names) - len(shown)} more")
    return ",<br>".join(", ".join(shown[at : at + 4]) for at in range(0, len(shown), 4))
