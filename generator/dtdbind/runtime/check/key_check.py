"""The validator's checks of keys: none is defined twice, and each reference finds one.

Keys are unique within a *space*: among the elements of one name, or among all IDs.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, repeat
from typing import Any, TypeAlias

from ..base.errors import alternatives, hint, quoted
from ..grammar.declarations import Grammar
from ..grammar.key_resolver import KeyResolver, TooManyValues, Value
from ..grammar.references import ANY_ID, KeyPart
from ..grammar.value_checks import keys_in
from .matcher import ElementFrame, KeyTable, LinkedAttribute
from .violations import Cause, Report

_Site: TypeAlias = tuple[ElementFrame, LinkedAttribute]
"""Where a key or reference stands: one attribute of one element."""


class KeyCheck(KeyResolver[_Site]):
    """Takes attributes in document order. A reference to a later key waits for `finish`."""

    def __init__(
        self, grammar: Grammar, report: Report, unparsed_entities: Collection[str]
    ) -> None:
        super().__init__()
        self._grammar = grammar
        self._report = report
        self._unparsed = unparsed_entities
        self.table = KeyTable()
        self._keys = self.table.by_space
        self._forward: list[tuple[_Site, KeyPart]] = []

    def note(
        self, frame: ElementFrame, link: LinkedAttribute, text: str, tag: list[str], /
    ) -> None:
        """Check a value for which the quick test of `KeyTable` was not enough."""
        declared, attribute = link.declared, link.attribute
        if not text and self._grammar.is_absent(attribute, text):
            if (default := link.default) is None:
                return
            text = default
        needs_tag = link.by or link.after
        texts = dict(zip(tag[::2], tag[1::2], strict=True)) if needs_tag else {}
        if self.add((frame, link), declared, attribute, text, texts):
            self.table.settle(link, text, tag)

    def ancestry(self, site: _Site) -> Iterator[int]:
        frame: ElementFrame | None = site[0]
        while frame is not None and frame.name:
            yield frame.ordinal
            frame = frame.parent

    def broken_loop(self, site: _Site, text: str, cause: str) -> None:
        self._report_at(site, "bad value", cause, text)

    def define(self, site: _Site, text: str) -> bool:
        _, link = site
        declared, attribute = link.declared, link.attribute
        xml_type = attribute.type
        is_key = attribute.name == declared.key
        if not (is_key or xml_type in ("ID", "ENTITY", "ENTITIES")):
            return True
        for key in keys_in(attribute, text):
            if xml_type == "ID":
                self._add_key(site, key, ANY_ID, True)
            if is_key:  # a repeated ID has just been reported
                unique = xml_type != "ID" and not declared.key_repeats
                self._add_key(site, key, declared.name, unique)
            if xml_type in ("ENTITY", "ENTITIES") and key not in self._unparsed:
                near = hint(self._report.near(key, self._unparsed, xml_type))
                message = f"no unparsed entity is named {quoted(key)}{near}"
                self._report_at(site, "dangling reference", message, key)
        return xml_type == "CDATA" and declared.key_repeats

    def _add_key(self, site: _Site, key: str, space: str, unique: bool) -> None:
        frame, keys = site[0], self._keys[space]
        if key not in keys:
            keys[key] = frame.location
        elif unique:
            noun = f"{space} name" if space else "ID"
            where = self._report.where(keys[key], frame)
            taken = f"the {noun} {quoted(key)} is already used {where}"
            self._report_at(site, "duplicate key", taken, key)

    def refer(self, value: Value[_Site], text: str, steps: Sequence[object]) -> bool:
        site, reference, _, form, _ = value
        assert form is not None
        try:
            parts = reference.parts(text, form)
        except ValueError as error:
            self._report_at(site, "bad value", str(error), text)
            return False
        is_known = True
        for part in parts:
            if part.key in self._keys[part.spaces[0]] or not part.checked:
                continue
            if not (self._knows(part) or reference.is_built_in(part)):
                self._forward.append((site, part))
                is_known = False
        return is_known

    def _knows(self, part: KeyPart) -> bool:
        return any(part.key in self._keys[space] for space in part.spaces)

    def _collections(self) -> list[Any]:
        """All that grows as attributes are noted, and that `roll_back` must shorten again."""
        lists = self._forward, self._definitions, self._loop_texts, self.templates
        return [*lists, self.table.ahead, *self._keys.values()]

    def checkpoint(self) -> list[int]:
        return [*map(len, self._collections())]

    def roll_back(self, checkpoint: list[int]) -> None:
        """Forget what was noted since a checkpoint, after a writer has refused an element."""
        lengths = chain(checkpoint, repeat(0))
        for items, length in zip(self._collections(), lengths, strict=False):
            drop = items.popitem if isinstance(items, dict) else items.pop
            while len(items) > length:
                drop()
        self.table.settled.clear()

    def finish(self) -> None:
        for frame, link, word in self.table.ahead:
            if word not in self.table.ids:
                self.add((frame, link), link.declared, link.attribute, word, {})
        try:
            self.expand()
        except TooManyValues as error:
            self._report_at(self.current, "bad value", error.message, "")
        reported = set()
        for (frame, link), part in self._forward:
            identity = frame.ordinal, link.name, part.key, part.spaces
            if not (self._knows(part) or identity in reported):
                reported.add(identity)
                message = self._not_found(part)
                self._report_at((frame, link), "dangling reference", message, part.key)

    def _not_found(self, part: KeyPart) -> str:
        key, spaces = part.key, part.spaces
        if self.variables and (name := self.variables.syntax.name_in(key)):
            key, spaces = name, (self.variables.syntax.element,)
            if key in self._keys[spaces[0]]:
                return f"the {spaces[0]} {quoted(key)} must be defined earlier"
        known = (known for space in spaces for known in self._keys[space])
        near = hint(self._report.near(key, known, spaces))
        if spaces == (ANY_ID,):
            return f"no element has the ID {quoted(key)}{near}"
        return f"no {alternatives(spaces)} is named {quoted(key)}{near}"

    def _report_at(self, site: _Site, cause: Cause, fault: str, value: str) -> None:
        frame, link = site
        message = f"<{frame.name}> {link.name}: {fault}"
        self._report.add(frame, cause, link.name, message, value)
