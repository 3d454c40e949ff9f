"""Telling from the objects alone that their text would have no problem.

It goes by the validator's own rules, and spares a writer most of the validator's
work. False only means: validate the text. This module is compiled too.
"""

from __future__ import annotations

from typing import Any

from ..model.shapes import Shape, cached, load


class FieldCheck:
    """`verdicts` has, by a value's class, a cache of what `judge` says of it."""

    def __init__(
        self, shape: Shape, field: str, judge: Any, verdicts: dict[Any, Any]
    ) -> None:
        self.slot = shape.slot(field)
        self.judge = judge
        self.verdicts = verdicts


class ElementPrecheck:
    """What the elements of one class must pass."""

    def __init__(self, tests: list[FieldCheck], automaton: Any) -> None:
        self.tests = tests
        self.automaton = automaton
        self.start = automaton.start


def is_sound(meshes: Any, root: Any) -> bool:
    """For a tree that the emitter has taken. `meshes` has None where it cannot tell."""
    pending = [root]
    origin = None
    shape: Shape
    test: FieldCheck
    for node in pending:
        shape = node._shape
        mesh: ElementPrecheck | None = cached(meshes, shape)
        if mesh is None or node._extra is not None:
            return False
        if node._origin is not origin:
            origin = node._origin
            if origin.namespaces:
                return False
        for test in mesh.tests:
            value = load(node, test.slot)
            verdicts = test.verdicts.get(type(value))
            if not (test.judge(value) if verdicts is None else cached(verdicts, value)):
                return False
        if shape.branches:
            state = mesh.start
            for child in shape.nodes(node):
                if isinstance(child, str):
                    if not shape.has_text:
                        return False
                    continue
                inner: Shape = child._shape
                moves: dict[str, Any] = state.moves
                state = moves.get(inner.name) or mesh.automaton.step(state, inner.name)
                if state is None:
                    return False
                pending.append(child)
            if not state.final:
                return False
    return True
