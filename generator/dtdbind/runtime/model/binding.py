"""Joining a package's kinds into one binding."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import ParamSpec

from ..base.syntax import checked_name
from ..element import Element
from ..grammar.content import ANY
from ..grammar.declarations import Grammar
from ..read.builder import Binding
from ..read.recovery import read_others
from ..xml.source import Source
from .kind import Kind, Share

P = ParamSpec("P")


class UnknownElement(Element):
    """An element that the DTD does not declare. All that it holds is in `extra`."""

    __slots__ = ("xml_name",)

    def __init__(self, xml_name: str) -> None:
        self.xml_name = xml_name  # type: ignore[misc]
        self.__post_init__()


def _read_unknown(
    attributes: list[str], share: Share, source: Source | None, at: int
) -> UnknownElement:
    element = UnknownElement("")
    element._source, element._at = source, at
    return read_others(element, attributes)


def _write_unknown(element: UnknownElement) -> str:
    return "<" + checked_name(element.xml_name)


_declared: list[Kind] = []


def _recorded(make: Callable[P, Kind]) -> Callable[P, None]:
    return lambda *args, **options: _declared.append(make(*args, **options))


declare = _recorded(Kind)
"""Add an element to the binding that `bind` completes. It takes the arguments of `Kind`."""


def bind(
    *,
    roots: Sequence[str],
    system_id: str | None,
    entities: Mapping[str, str] | None = None,
    external_entities: Mapping[str, str] | None = None,
    unparsed_entities: Mapping[str, str] | None = None,
    spellings: Mapping[str, str] | None = None,
    open_attributes: Sequence[str] = (),
    ignore_element_case: bool = False,
    empty_is_absent: bool = False,
) -> Binding:
    by_name = {kind.name: kind for kind in _declared}
    grammar = Grammar(
        elements=by_name,
        roots=roots,
        entities=entities or {},
        external_entities=external_entities or {},
        unparsed_entities=unparsed_entities or {},
        spellings=spellings or {},
        open_attributes=open_attributes,
        ignore_element_case=ignore_element_case,
        empty_is_absent=empty_is_absent,
        any_prefix=True,
    )
    unknown = Kind(UnknownElement, _read_unknown, _write_unknown, ANY)
    for kind in (*by_name.values(), unknown):
        kind.grammar = grammar
    # Each package has its own copy of this runtime, so its own Element to hang this on.
    Element._binding = Binding(grammar, by_name, unknown, system_id)
    return Element._binding
