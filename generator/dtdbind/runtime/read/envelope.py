"""Telling records from the envelope around them, such as an OAI-PMH reply.

An envelope is a document of another format. Its own elements may have the same names as
declared ones, and records often inherit its namespace, so a name alone decides nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..model.element_info import Binding, ElementInfo
from ..model.origin import NO_SOURCE, Origin
from ..xml.tape import END, NAMESPACES, START, Tape
from ..xml.translator import NAMESPACES_BY_TEXT


def is_foreign(binding: Binding, tape: Tape) -> bool:
    """Whether a root is not declared, or has a default namespace that is not the DTD's."""
    if tape.kind(0) != NAMESPACES:
        return not binding.info_of(tape.name(0)).name
    is_declared = binding.info_of(tape.name(1)).name
    return not is_declared or "" in dict(tape.by_text(0, NAMESPACES_BY_TEXT))


class Envelope:
    """Is told of each element around the records, and judges each that has a wanted name."""

    def __init__(self, binding: Binding, is_wanted: Mapping[str, bool]) -> None:
        self._binding, self._grammar = binding, binding.grammar
        self._is_wanted = is_wanted
        # Each open element: its name, its declaration, and whether it is surely of our format.
        self._open = [("", binding.unknown, False)]
        # Of those taken and those passed over: the depth, the parent's name and their own.
        self._taken: set[tuple[int, str, str]] = set()
        self._passed: set[tuple[int, str, str]] = set()

    def enter(self, tape: Tape, index: int) -> None:
        info = self._binding.info_of(name := tape.name(index))
        namespace = _attributes(tape, index).get("xmlns")
        states_ours = namespace == self._grammar.namespaces.get("", "")
        is_ours = self._open[-1][2] or (bool(info.name) and states_ours)
        self._open.append((name, info, is_ours))

    def leave(self) -> None:
        self._open.pop()

    def records_in(
        self, tape: Tape, outer: Origin
    ) -> Iterator[tuple[int, Origin, int]]:
        """Each record on one element's tape: its index, its origin and the elements before it."""
        index, count, origins, origin = 0, 0, [outer], outer
        while index < tape.size():
            if (kind := tape.kind(index)) == START:
                self.enter(tape, index)
                origins.append(origin)
                if tape.by_name(index, self._is_wanted) and self._judge(tape, index):
                    yield index, origin, count
                    index = tape.end_of(index)
                    count += tape.count(index)
                    continue
                count += 1
            elif kind == END:
                self.leave()
                origins.pop()
                origin = origins[-1]
            elif kind == NAMESPACES:
                origin = NO_SOURCE.within[tape.by_text(index, NAMESPACES_BY_TEXT)]
            index += 1

    def _judge(self, tape: Tape, index: int) -> bool:
        """Whether the element that was just entered is a record."""
        (outer, parent, _), (name, info, is_record) = self._open[-2:]
        has_place = _place_in(parent, info) is not None
        if not (is_record := is_record or (has_place and info.has_text)):
            signs = has_place + (info.name in self._grammar.roots)
            signs += "xmlns" in _attributes(tape, index)
            is_record = signs + _fit(tape, index, info, 2) > 0
        (self._taken if is_record else self._passed).add((len(self._open), outer, name))
        return is_record

    def doubt(self) -> str:
        """For the warning, if of two elements in the same place only one was a record."""
        for _, outer, name in sorted(self._taken & self._passed):
            return f"a <{name}> in <{outer}> was taken for a part of the envelope, and skipped"
        return ""


def _attributes(tape: Tape, index: int) -> dict[str, str]:
    tag = tape.attributes(index)
    return dict(zip(tag[::2], tag[1::2], strict=True))


def _place_in(parent: ElementInfo, child: ElementInfo) -> int | None:
    return (
        parent.field_index(child.name)
        if parent.has_child_fields and child.name
        else None
    )


def _fit(tape: Tape, start: int, info: ElementInfo, levels: int) -> int:
    """How well an element fits its declaration, down to so many levels of children.

    Each declared attribute and each allowed kind of child counts for it. Any other kind
    of child, and each required attribute or child that it lacks, counts against it.
    """
    names = _attributes(tape, start).keys() - {"xmlns"}
    score = len(names & info.attributes.keys())
    score -= sum(a.required and a.name not in names for a in info.attributes.values())
    lacking = {at for at, field in enumerate(info.children) if field.holds == "one"}
    index, end, seen = start + 1, tape.end_of(start), set()
    while levels and index < end:
        if tape.kind(index) == START:
            if (name := tape.name(index)) not in seen:
                seen.add(name)
                child = info.binding.info_of(name)
                if (place := _place_in(info, child)) is None:
                    score -= 1
                else:
                    lacking.discard(place)
                    score += 1 + _fit(tape, index, child, levels - 1)
            index = tape.end_of(index)
        index += 1
    return score - (len(lacking) if levels else 0)
