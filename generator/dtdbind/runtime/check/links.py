"""Checking keys and the references to them, as a document goes by."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeAlias

from ..base.compiled import compiled
from ..base.errors import alternatives, hint, quoted
from ..grammar.declarations import Attribute, ElementType, Grammar
from ..grammar.references import ANY_ID, BY_TYPE, Form, KeyPart, Reference
from ..grammar.rules import keys_in, referring_value
from ..grammar.variables import Member, Notation, TooManyValues, Variables
from .place import LinkedAttribute, Place, Shortcut
from .violations import Cause, Report

_Shortcut = compiled(Shortcut)

_Keys: TypeAlias = dict[str, tuple[int, int]]
"""The line and column at which each key was first given."""


class _Site(NamedTuple):
    """One attribute of one element."""

    place: Place
    declared: ElementType
    attribute: Attribute


def _shortcut(
    declared: ElementType, attribute: Attribute, lines: Mapping[str, _Keys]
) -> Shortcut:
    reference = attribute.reference or BY_TYPE.get(attribute.type) or Reference()
    known: Collection[str] = ()
    spaces: list[_Keys] = []
    marks = reference.variables
    if attribute.typed or reference.role != "value" or reference.by or reference.after:
        pass
    elif attribute.name == declared.key:
        if attribute.type in ("CDATA", "ID") and not reference.forms:
            spaces = [lines[declared.name], *[lines[ANY_ID]] * (attribute.type == "ID")]
    elif attribute.reference is None and reference.forms:
        known = lines[ANY_ID]
    elif attribute.type in ("CDATA", "IDREF") and reference.forms:
        form = reference.forms[0]
        if not (form.pattern or form.item or reference.separator or marks):
            known = lines[form.groups[0][0]]
    return _Shortcut(known, spaces, attribute.type == "ID", reference)


class _Template(NamedTuple):
    """A value that may have variables in it, which a later part of the document can define."""

    site: _Site
    reference: Reference
    text: str
    form: Form | None


class Links:
    def __init__(
        self, grammar: Grammar, report: Report, unparsed_entities: Collection[str]
    ) -> None:
        self._grammar = grammar
        self._report = report
        self._unparsed = unparsed_entities
        self._lines: defaultdict[str, _Keys] = defaultdict(dict)
        self.shortcuts: dict[LinkedAttribute, Shortcut] = {}
        self._ahead: list[tuple[_Site, KeyPart]] = []
        self._words_ahead: list[tuple[Place, LinkedAttribute, str]] = []
        self._notation: Notation | None = None
        self._variables: list[tuple[_Site, str, list[Member[None]]]] = []
        self._loops: dict[int, tuple[_Site, str]] = {}
        self._templates: list[_Template] = []

    def note(
        self, place: Place, link: LinkedAttribute, text: str, tag: list[str]
    ) -> None:
        """Take in a value that its entry in `shortcuts` did not settle."""
        declared, attribute = link.declared, link.attribute
        if (
            not text
            and self._grammar.is_absent(attribute, text)
            and not (text := attribute.default or "")
        ):
            return
        if (shortcut := self.shortcuts.get(link)) is None:
            shortcut = self.shortcuts[link] = _shortcut(
                declared, attribute, self._lines
            )
            if attribute.reference is None and shortcut.known is self._lines[ANY_ID]:
                shortcut.ahead = self._words_ahead
        texts = (
            dict(zip(tag[::2], tag[1::2], strict=True))
            if shortcut.by or shortcut.after
            else {}
        )
        if self._take(_Site(place, declared, attribute), text, texts):
            shortcut.settle(text, tag)

    def _take(self, site: _Site, text: str, texts: Mapping[str, str]) -> bool:
        """Gives whether the same value elsewhere would be sound, and tell nothing new."""
        _, declared, attribute = site
        reference = attribute.reference or BY_TYPE.get(attribute.type)
        if reference is None:
            return self._define(site, text)
        value, form = referring_value(declared, attribute, reference, text, texts)
        if reference.variables is not None:
            self._notation = reference.variables
            if reference.role != "value":
                self._declare(site, reference, text)
                return False
            if reference.variables.may_occur_in(value):
                self._templates.append(_Template(site, reference, value, form))
                return False
        is_settled = self._define(site, text)
        return (
            form is None or self._refer(site, reference, value, form)
        ) and is_settled

    def _declare(self, site: _Site, reference: Reference, text: str) -> None:
        if reference.role == "loop":
            self._loops[site.place.ordinal] = site, text
        elif reference.role == "variable":
            self._define(site, text)
            self._variables.append((site, text, []))
        elif self._variables:
            self._variables[-1][2].append(Member(text, None))

    def _define(self, site: _Site, text: str) -> bool:
        """Gives whether the value may stand again."""
        _, declared, attribute = site
        kind, may_repeat = attribute.type, True
        is_key = attribute.name == declared.key
        if not (is_key or kind in ("ID", "ENTITY", "ENTITIES")):
            return True
        for key in keys_in(attribute, text):
            if kind == "ID":
                self._add(site, key, ANY_ID, True)
                may_repeat = False
            if is_key:
                self._add(
                    site, key, declared.name, may_repeat and not declared.key_repeats
                )
            if kind in ("ENTITY", "ENTITIES") and key not in self._unparsed:
                near = hint(self._report.near(key, self._unparsed, kind))
                message = f"no unparsed entity is named {quoted(key)}{near}"
                self._complain(site, "dangling reference", message, key)
        return kind == "CDATA" and declared.key_repeats

    def _add(self, site: _Site, key: str, space: str, unique: bool) -> None:
        lines = self._lines[space]
        if key not in lines:
            lines[key] = site.place.line, site.place.column
        elif unique:
            noun = f"{space} name" if space else "ID"
            where = self._report.where(lines[key], site.place)
            taken = f"the {noun} {quoted(key)} is already used {where}"
            self._complain(site, "duplicate key", taken, key)

    def _refer(self, site: _Site, reference: Reference, value: str, form: Form) -> bool:
        """Gives whether each key in the value is known already."""
        if reference.has_only(value, form, self._lines):
            return True
        try:
            parts = reference.parts(value, form)
        except ValueError as error:
            self._complain(site, "bad value", str(error), value)
            return False
        is_known = True
        for part in parts:
            if part.checked and not (self._knows(part) or reference.is_built_in(part)):
                self._ahead.append((site, part))
                is_known = False
        return is_known

    def _knows(self, part: KeyPart) -> bool:
        return any(part.key in self._lines[kind] for kind in part.kinds)

    def _growing(self) -> list[Any]:
        lists = self._ahead, self._variables, self._loops, self._templates
        return [*lists, self._words_ahead, *self._lines.values()]

    def checkpoint(self) -> list[int]:
        return [*map(len, self._growing())]

    def roll_back(self, checkpoint: list[int]) -> None:
        """Forget the keys and references noted since, for a writer that has refused them."""
        for grown, length in zip(
            self._growing(), chain(checkpoint, repeat(0)), strict=False
        ):
            drop = grown.popitem if isinstance(grown, dict) else grown.pop
            while len(grown) > length:
                drop()
        self.shortcuts.clear()

    def finish(self) -> None:
        for place, link, word in self._words_ahead:
            if word not in self._lines[ANY_ID]:
                self._take(_Site(place, link.declared, link.attribute), word, {})
        if self._notation is not None:
            self._expand(Variables(self._notation))
        reported = set()
        for site, part in self._ahead:
            which = site.place.ordinal, site.attribute.name, part.key, part.kinds
            if not (self._knows(part) or which in reported):
                reported.add(which)
                self._complain(
                    site, "dangling reference", self._absence(part), part.key
                )

    def _absence(self, part: KeyPart) -> str:
        key, kinds = part.key, part.kinds
        if self._notation and (name := self._notation.name_in(key)):
            key, kinds = name, (self._notation.kind,)
            if key in self._lines[kinds[0]]:
                return f"the {kinds[0]} {quoted(key)} must be defined earlier"
        known = (known for kind in kinds for known in self._lines[kind])
        absent = (
            "no element has the ID"
            if kinds == (ANY_ID,)
            else f"no {alternatives(kinds)} is named"
        )
        return f"{absent} {quoted(key)}{hint(self._report.near(key, known, kinds))}"

    def _expand(self, variables: Variables[None]) -> None:
        loops: dict[int, list[list[str]] | None] = {}
        settled = set()
        try:
            for site, name, members in self._variables:  # noqa: B007
                variables.define(name, members)
            for ordinal, (site, text) in self._loops.items():
                try:
                    loops[ordinal] = variables.loop(text)
                except ValueError as error:
                    loops[ordinal] = None
                    self._complain(site, "bad value", str(error), text)
            for site, reference, text, form in self._templates:
                place: Place | None = site.place
                while place is not None and place.name and place.ordinal not in loops:
                    place = place.parent
                loop = loops[place.ordinal] if place is not None and place.name else []
                is_key = site.attribute.name == site.declared.key
                seen = (form, text, str(loop), place is site.place)
                if loop is None or not (is_key or (form and seen not in settled)):
                    continue
                is_known = True
                for value, _ in variables.values(text, loop, place is not site.place):
                    if is_key:
                        self._define(site, value)
                    if form and not self._refer(site, reference, value, form):
                        is_known = False
                if is_known:
                    settled.add(seen)
        except TooManyValues as error:
            self._complain(site, "bad value", error.message, "")

    def _complain(self, site: _Site, cause: Cause, fault: str, value: str) -> None:
        name = site.attribute.name
        message = f"<{site.place.name}> {name}: {fault}"
        self._report.add(site.place, cause, name, message, value)
