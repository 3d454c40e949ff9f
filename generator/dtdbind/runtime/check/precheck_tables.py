"""The validator's rules, arranged for the sieve."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ..base.compiled import compiled
from ..base.memo import Memo
from ..grammar.declarations import Attribute, Grammar, declares_namespace
from ..grammar.rules import is_free, is_linked, value_fault
from ..model.element_info import BaseElement, ElementInfo
from ..model.shapes import Shape
from .names import free_prefixes
from .precheck import ElementPrecheck, FieldCheck, is_sound

_Mesh, _Probe, _is_sound = (
    compiled(ElementPrecheck),
    compiled(FieldCheck),
    compiled(is_sound),
)


def sieve_for(grammar: Grammar) -> Callable[[BaseElement], bool]:
    """A test that is true only of elements whose text has no problem, wherever they may stand."""
    meshes = grammar.cache.setdefault(ElementPrecheck, Memo(partial(_mesh, grammar)))
    return partial(_is_sound, meshes)


def _mesh(grammar: Grammar, shape: Shape) -> ElementPrecheck | None:
    kind: ElementInfo = shape.kind
    if (
        kind.grammar is not grammar
        or not kind.name
        or free_prefixes(grammar, [kind.name])
    ):
        return None
    automaton = grammar.automata[kind.name]
    if not (kind.branches or automaton.start.final):
        return None
    judges: dict[str, Callable[[object], bool]] = {
        attribute.field: partial(_fits, attribute, _needs_context(kind, attribute))
        for attribute in kind.attributes.values()
        if attribute.required
        or not is_free(attribute)
        or _needs_context(kind, attribute)
    }
    if not kind.has_plain_text:
        judges[kind.text_field] = lambda value: value is not None and kind.text.fits(
            kind.text.format(value)
        )
    tests = [
        _Probe(
            shape,
            field,
            judge,
            {cls: Memo(judge) for cls in (str, int, bool, type(None))},
        )
        for field, judge in judges.items()
    ]
    return _Mesh(tests, automaton)


def _needs_context(kind: ElementInfo, attribute: Attribute) -> bool:
    name = attribute.name
    may_rebind = declares_namespace(name) and not attribute.fixed
    return (
        may_rebind
        or is_linked(kind, attribute)
        or bool(free_prefixes(kind.grammar, [name]))
    )


def _fits(attribute: Attribute, needs_context: bool, value: object) -> bool:
    if value is None:
        return not attribute.required and attribute.default is None
    return (
        not needs_context
        and value_fault(attribute, attribute.value.format(value)) is None
    )
