"""From elements to dictionaries. It does not recurse. This module is compiled too.

It makes the usual element's by itself, and asks `advisor` about any other.
"""

from __future__ import annotations

from typing import Any

from ..base.limits import MAX_DEPTH
from ..model.shapes import Shape, load


class ValuePlan:
    """An attribute or a text. `default` is as JSON has it, and None if there is none."""

    def __init__(
        self, shape: Shape, key: str, name: str, codec: Any, default: Any, binds: bool
    ) -> None:
        self.slot = shape.slot(key)
        self.key = key
        self.name = name
        self.shortcuts: dict[Any, Any] = codec.shortcuts
        self.dump = codec.dump
        self.default = default
        self.binds = binds  # a prefix to a namespace


class ChildPlan:
    """A field of children. Those of the shape `only` need no tag."""

    def __init__(self, shape: Shape, key: str, is_list: bool, only: Any) -> None:
        self.slot = shape.slot(key)
        self.key = key
        self.is_list = is_list
        self.only = only


class Plan:
    """The fields of a class."""

    def __init__(self, values: list[ValuePlan], branches: list[ChildPlan]) -> None:
        self.values = values
        self.branches = branches


class DictEncoder:
    """`node` gives a dictionary at once, and `finish` adds what is inside all of them."""

    def __init__(self, advisor: Any) -> None:
        self.advisor = advisor
        self.plans = advisor.plans
        self.tag: str = advisor.tag
        self.pending: list[tuple[Any, Any, Any, Any, int]] = []
        # Of the parent whose children are being unfolded:
        self.foreign: Any = ()
        self.depth = 0

    def node(self, node: Any, only: Any) -> Any:
        if type(node) is str:
            return node
        shape: Shape
        try:
            shape = node._shape
        except AttributeError:
            return self.advisor.text(node)
        if self.depth >= MAX_DEPTH:
            raise self.advisor.refusal()
        data: dict[str, Any] = {}
        if shape is not only:
            data[self.tag] = shape.name or node.xml_name
        plan: Plan = self.plans[shape]
        origin, extra = node._origin, node._extra
        damage = None if extra is None else extra._invalid
        is_unusual = extra is not None or origin.namespaces != self.foreign
        field: ValuePlan
        for field in plan.values:
            if damage is not None and field.key in damage:
                continue
            value = load(node, field.slot)
            if value is None:
                continue
            dump = field.shortcuts.get(type(value), field.dump)
            if dump is not None:
                try:
                    value = dump(value)
                except ValueError as error:
                    raise self.advisor.misfit(node, field.key, error) from None
            if (
                type(value) is type(field.default)
                and value == field.default
                and field.name not in origin.stated
            ):
                continue
            data[field.key] = value
            if field.binds:
                is_unusual = True
        if is_unusual or plan.branches:
            self.pending.append((node, data, self.foreign, is_unusual, self.depth + 1))
        return data

    def finish(self) -> None:
        pending = self.pending
        data: dict[str, Any]
        branch: ChildPlan
        while pending:
            node, data, self.foreign, is_unusual, self.depth = pending.pop()
            damage = extra = None
            if is_unusual:
                damage = None if node._extra is None else node._extra._invalid
                extra, self.foreign = self.advisor.extra(node, data, self.foreign)
            plan: Plan = self.plans[node._shape]
            for branch in plan.branches:
                if damage is not None and branch.key in damage:
                    continue
                held = load(node, branch.slot)
                if held is None:
                    continue
                if not branch.is_list:
                    data[branch.key] = self.node(held, branch.only)
                elif held:
                    data[branch.key] = self.nodes(held, branch.only)
            if extra:
                self.advisor.add_extra(data, extra, self.nodes)

    def nodes(self, nodes: Any, only: Any) -> Any:
        return [self.node(node, only) for node in nodes]
