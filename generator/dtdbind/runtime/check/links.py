"""Checking keys and the references to them, as a document goes by."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeAlias

from ..base.errors import alternatives, hint, quoted
from ..grammar.declarations import Attribute, ElementType
from ..grammar.references import ANY_ID, BY_TYPE, Form, Part, Reference
from ..grammar.rules import keys_in, referring_value
from ..grammar.variables import Member, Notation, TooManyValues, Variables
from .place import Place
from .violations import Cause, Report

_MOST_SETTLED = 20_000

_Keys: TypeAlias = dict[str, tuple[int, int]]
"""The line and column at which each key was first given."""


class _Site(NamedTuple):
    """One attribute of one element."""

    place: Place
    declared: ElementType
    attribute: Attribute


class _Shortcuts:
    """What settles most values of one attribute with a look-up or two.

    `known` are the keys that the whole value may refer to, and `defined` those that
    it joins. `settled` has the values that were sound before, with what selects.
    """

    __slots__ = ("known", "defined", "settled", "by", "after", "marks")

    def __init__(
        self,
        declared: ElementType,
        attribute: Attribute,
        lines: Mapping[str, _Keys],
    ) -> None:
        reference = attribute.reference or BY_TYPE.get(attribute.type) or Reference()
        self.known: Collection[str] = ()
        self.defined: _Keys | None = None
        self.settled: set[object] = set()
        self.by, self.after = reference.by, reference.after
        self.marks = reference.variables
        if attribute.typed or reference.role != "value" or self.by or self.after:
            return
        if attribute.name == declared.key:
            if attribute.type == "CDATA" and not reference.forms:
                self.defined = lines[declared.name]
        elif attribute.type in ("CDATA", "IDREF") and reference.forms:
            form = reference.forms[0]
            if not (form.pattern or form.item or reference.separator or self.marks):
                self.known = lines[form.groups[0][0]]


class _Template(NamedTuple):
    """A value that may have variables in it, which a later part of the document can define."""

    site: _Site
    reference: Reference
    text: str
    form: Form | None


class Links:
    def __init__(self, report: Report, unparsed_entities: Collection[str]) -> None:
        self._report = report
        self._unparsed = unparsed_entities
        self._lines: defaultdict[str, _Keys] = defaultdict(dict)
        self._shortcuts: dict[ElementType, dict[str, _Shortcuts]] = {}
        self._ahead: list[tuple[_Site, Part]] = []
        self._notation: Notation | None = None
        self._variables: list[tuple[_Site, str, list[Member[None]]]] = []
        self._loops: dict[int, tuple[_Site, str]] = {}
        self._templates: list[_Template] = []

    def note(
        self,
        place: Place,
        declared: ElementType,
        attribute: Attribute,
        text: str,
        texts: Mapping[str, str],
    ) -> None:
        """Take in an attribute for which `is_linked` holds. `texts` are all of its element's."""
        try:
            quick = self._shortcuts[declared][attribute.name]
        except KeyError:
            quick = _Shortcuts(declared, attribute, self._lines)
            self._shortcuts.setdefault(declared, {})[attribute.name] = quick
        if text in quick.known:
            return
        seen: object = text
        if quick.by or quick.after:
            seen = text, texts.get(quick.by), texts.get(quick.after)
        if seen in quick.settled:
            return
        if (
            quick.defined is not None
            and text not in quick.defined
            and not (quick.marks and quick.marks.may_occur_in(text))
        ):
            quick.defined[text] = place.line, place.column
        elif self._take(_Site(place, declared, attribute), text, texts):
            if len(quick.settled) >= _MOST_SETTLED:
                quick.settled.clear()
            quick.settled.add(seen)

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

    def _knows(self, part: Part) -> bool:
        return any(part.key in self._lines[kind] for kind in part.kinds)

    def _growing(self) -> list[Any]:
        lists = self._ahead, self._variables, self._loops, self._templates
        return [*lists, *self._lines.values()]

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
        self._shortcuts.clear()

    def finish(self) -> None:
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

    def _absence(self, part: Part) -> str:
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
