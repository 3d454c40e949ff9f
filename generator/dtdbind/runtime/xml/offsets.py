"""Where in its text each element of a tape starts.

expat's C interface gives no byte offsets, and asking it for lines slows a parse by a
third. So offsets are found by a search for start tags, and only when they are needed.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Mapping

from ..base.syntax import CDATA, COMMENT, TAG
from .entities import ENTITY_REFERENCE
from .scanning import start_tags

_MARKUP = rb"(?s)%b|%b|(%b)" % (COMMENT, CDATA, TAG)
_REFERENCE = rb"(?s)%b|%b|%b" % (COMMENT, CDATA, ENTITY_REFERENCE.pattern)


def element_offsets(text: bytes, start: int, entities: Mapping[str, str]) -> array[int]:
    """The offset of each element from `start` on. One in an entity has that of the reference."""
    offsets = start_tags(text, start)
    if entities:
        counts: dict[str, int] = {}
        for offset, name in _references(text, start):
            offsets.extend([offset] * _elements_in(name, entities, counts))
        offsets = array("q", sorted(offsets))
    return offsets


def _references(markup: bytes, start: int = 0) -> list[tuple[int, str]]:
    found = re.compile(_REFERENCE).finditer(markup, start)
    return [
        (each.start(), each[1].decode(errors="replace")) for each in found if each[1]
    ]


def _elements_in(name: str, entities: Mapping[str, str], counts: dict[str, int]) -> int:
    """How many elements an entity holds. `counts` has those that are known."""
    if name not in counts:
        markup = entities.get(name, "").encode()
        counts[name] = len(start_tags(markup, 0))
        for _, inner in _references(markup):
            counts[name] += (
                _elements_in(inner, entities, counts) if inner != name else 0
            )
    return counts[name]


def after_tags(text: bytes, start: int, count: int) -> int:
    """The offset after so many tags from `start` on. An empty-element tag counts as two."""
    for found in re.compile(_MARKUP).finditer(text, start):
        if count <= 0:
            break
        if found[1]:
            start = found.end()
            count -= 2 if found[1].endswith(b"/>") else 1
    return start
