"""A quick test, on the objects alone, that an element's XML would be valid.

The writer validates the text of each child that it writes, which means parsing it
again. It skips that for a child that passes here. Failing here means only that
the text must be validated: an ID or a namespace, say, depends on its context.

Cython compiles this module with the types in `precheck.pxd`.
"""

from __future__ import annotations

from functools import partial

from ..base.memo import Memo
from ..grammar.declarations import Attribute, Grammar, declares_namespace
from ..grammar.value_checks import is_free, is_linked, value_fault
from ..model.element_info import ElementInfo
from ..model.slots import BaseElement


class FieldCheck:
    """The test for one field's value, which remembers its answers for simple values."""

    def __init__(self, attribute: Attribute, needs_context: bool) -> None:
        self.attribute = attribute
        self.field = attribute.field
        self.needs_context = needs_context
        # A cache for each class, since True == 1 but only one of them may be valid.
        self.caches = {cls: Memo(self.test) for cls in (str, int, bool, type(None))}

    def test(self, value: object) -> bool:
        attribute = self.attribute
        if value is None:
            return not attribute.required and attribute.default is None
        if self.needs_context:
            return False
        return value_fault(attribute, attribute.value.format(value)) is None


def _field_checks(grammar: Grammar, info: ElementInfo) -> list[FieldCheck] | None:
    """The fields of a class that could be invalid, or None if its elements never pass."""
    is_ours = info.grammar is grammar and info.name
    if not is_ours or grammar.has_free_prefix(info.name):
        return None
    if not (info.has_child_fields or grammar.automata[info.name].start.final):
        return None
    checks = []
    for name, attribute in info.attributes.items():
        needs_context = (
            (declares_namespace(name) and not attribute.fixed)
            or is_linked(info, attribute)
            or grammar.has_free_prefix(name)
        )
        if attribute.required or needs_context or not is_free(attribute):
            checks.append(FieldCheck(attribute, needs_context))
    if not info.has_plain_text:
        checks.append(FieldCheck(info.text_as_attribute(info.text_field), False))
    return checks


def _checks_by_info(grammar: Grammar) -> Memo[ElementInfo, list[FieldCheck] | None]:
    return Memo(partial(_field_checks, grammar))


def is_surely_valid(grammar: Grammar, root: BaseElement) -> bool:
    """Call it after writing the tree to text, which has refused cycles and non-nodes."""
    checks_of = grammar.cache[_checks_by_info]
    automata = grammar.automata
    check: FieldCheck
    pending = [root]
    for element in pending:
        info = element._info
        checks = checks_of[info]
        if checks is None or element._extra is not None or element._origin.namespaces:
            return False
        for check in checks:
            value = getattr(element, check.field)
            answers = check.caches.get(type(value))
            if not (check.test(value) if answers is None else answers[value]):
                return False
        if not info.has_child_fields:
            continue
        automaton = automata[info.name]
        state = automaton.start
        for child in element._layout.nodes(element):
            if isinstance(child, str):
                if not info.has_text:
                    return False
                continue
            name = child._info.name
            after = state.moves.get(name) or automaton.step(state, name)
            if after is None:
                return False
            state = after
            pending.append(child)
        if not state.final:
            return False
    return True
