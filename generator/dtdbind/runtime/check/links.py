"""Checking keys and the references to them, as a document goes by."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from ..base.errors import alternatives, hint, quoted
from ..grammar.declarations import Attribute, ElementType
from ..grammar.rules import keys_in
from .place import Place
from .violations import Report

ANY_ID = ""
"""Stands for the DTD's one space of IDs where a kind's name is expected."""


def targets(
    declared: ElementType, attribute: Attribute, key: str, texts: Mapping[str, str]
) -> tuple[str, ...]:
    """The kinds in which a key of this attribute is looked up; none if it is no reference."""
    if (reference := attribute.reference) is None:
        return (ANY_ID,) if attribute.is_reference else ()
    if (selector := declared.attributes.get(reference.by)) is None:
        return reference.targets(key, None)
    chosen = texts.get(selector.name) or selector.default or ""
    return reference.targets(key, selector.normalised(chosen))


class Links:
    def __init__(self, report: Report, unparsed_entities: Collection[str]) -> None:
        self._report = report
        self._unparsed = unparsed_entities
        self._lines: defaultdict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
        self._ahead: list[tuple[Place, str, str, tuple[str, ...]]] = []

    def note(
        self,
        place: Place,
        declared: ElementType,
        attribute: Attribute,
        text: str,
        texts: Mapping[str, str],
    ) -> None:
        name, kind = attribute.name, attribute.type
        for key in keys_in(attribute, text):
            if kind == "ID":
                self._define(place, name, key, ANY_ID, True)
            if name == declared.key:
                self._define(
                    place,
                    name,
                    key,
                    declared.name,
                    kind != "ID" and not declared.key_repeats,
                )
            if kind in ("ENTITY", "ENTITIES") and key not in self._unparsed:
                near = hint(self._report.near(key, self._unparsed, kind))
                message = f"<{place.name}> {name}: no unparsed entity is named {quoted(key)}{near}"
                self._report.add(place, "dangling reference", name, message, key)
            kinds = targets(declared, attribute, key, texts)
            if kinds and key not in self._lines[kinds[0]]:
                self._ahead.append((place, name, key, kinds))

    def _define(
        self, place: Place, attribute: str, key: str, space: str, unique: bool
    ) -> None:
        lines = self._lines[space]
        if key not in lines:
            lines[key] = (place.line, place.column)
        elif unique:
            noun = f"{space} name" if space else "ID"
            where = self._report.where(lines[key], place)
            taken = f"the {noun} {quoted(key)} is already used {where}"
            self._report.add(
                place,
                "duplicate key",
                attribute,
                f"<{place.name}> {attribute}: {taken}",
                key,
            )

    def checkpoint(self) -> tuple[int, dict[str, int]]:
        return len(self._ahead), {
            space: len(keys) for space, keys in self._lines.items()
        }

    def roll_back(self, checkpoint: tuple[int, dict[str, int]]) -> None:
        """Forget the keys and references noted since, for a writer that has refused them."""
        del self._ahead[checkpoint[0] :]
        for space, keys in self._lines.items():
            while len(keys) > checkpoint[1].get(space, 0):
                keys.popitem()

    def finish(self) -> None:
        for place, attribute, key, kinds in self._ahead:
            if any(key in self._lines[kind] for kind in kinds):
                continue
            known = (known for kind in kinds for known in self._lines[kind])
            absent = (
                "no element has the ID"
                if kinds == (ANY_ID,)
                else f"no {alternatives(kinds)} is named"
            )
            near = hint(self._report.near(key, known, kinds))
            message = f"<{place.name}> {attribute}: {absent} {quoted(key)}{near}"
            self._report.add(place, "dangling reference", attribute, message, key)
