"""Working out which keys a document defines and refers to, with its variables filled in.

The validator has a subclass that takes attributes from a tape (check/key_check.py).
`rename`, `uses` and `remove` have one that takes them from a tree (keys/reference_scan.py).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from .declarations import Attribute, ElementType
from .references import BY_TYPE, Form, Reference
from .rules import key_text
from .variables import Loop, Member, Substitution, Variables

Site = TypeVar("Site")
"""Whatever a subclass uses to say which attribute of which element is meant."""


class Value(NamedTuple, Generic[Site]):
    """An attribute's text, after that of its `after` attribute, and the form to read it by."""

    site: Site
    reference: Reference
    text: str
    form: Form | None
    is_key: bool


class Resolver(ABC, Generic[Site]):
    """Call `add` for each attribute in document order, and `expand` at the end."""

    def __init__(self) -> None:
        self.variables: Variables[Site] | None = None
        self.loops: dict[int, Loop | None] = {}
        """By the number of its element. Under a loop that is None, values are skipped."""
        self.templates: list[Value[Site]] = []
        """The values with variables, which a later part of the document may define."""
        self._definitions: list[tuple[Site, str, list[Member[Site]]]] = []
        self._loop_texts: list[tuple[Site, str]] = []

    @abstractmethod
    def define(self, site: Site, text: str) -> bool:
        """Record a value that may be a key. Returns whether it may occur again."""

    @abstractmethod
    def refer(
        self, value: Value[Site], text: str, steps: Sequence[Substitution[Site]]
    ) -> bool:
        """Record the keys in `text`, which `steps` made from a value that has a form.

        Returns whether an equal value elsewhere can be skipped.
        """

    @abstractmethod
    def broken_loop(self, site: Site, text: str, cause: str) -> Loop | None:
        """Returns the loop to use in the place of one that cannot run."""

    @abstractmethod
    def ancestry(self, site: Site) -> Iterator[int]:
        """A number that identifies the site's element, then one for each ancestor."""

    def add(
        self,
        site: Site,
        declared: ElementType,
        attribute: Attribute,
        text: str,
        tag: Mapping[str, str],
    ) -> bool:
        """Returns whether an equal value elsewhere can be skipped.

        `tag` has the element's other attributes, if the reference depends on one.
        """
        if (reference := attribute.reference or BY_TYPE.get(attribute.type)) is None:
            return self.define(site, text)
        whole, selector = key_text(attribute, text), ""
        first = declared.attributes.get(reference.after)
        if first and (lead := tag.get(first.name) or first.default):
            whole = key_text(first, lead) + reference.separator + whole
        if by := declared.attributes.get(reference.by):
            selector = by.normalised(tag.get(by.name) or by.default or "")
        is_key = attribute.name == declared.key
        form = reference.form(selector)
        if form and form.implied and not form.match(whole):
            whole += form.implied if form.match(whole + form.implied) else ""
        value = Value(site, reference, whole, form, is_key)
        if (syntax := reference.variables) is not None:
            self.variables = self.variables or Variables(syntax)
            if reference.role == "variable":
                self._definitions.append((site, text, []))
            elif reference.role == "member" and self._definitions:
                self._definitions[-1][2].append(Member(text, site))
            elif reference.role == "loop":
                self._loop_texts.append((site, text))
            if reference.role != "variable" and syntax.may_occur_in(whole):
                self.templates.append(value)
                return False
        may_repeat = self.define(site, text) and reference.role == "value"
        return (value.form is None or self.refer(value, whole, ())) and may_repeat

    def expand(self) -> None:
        """Go through the templates. May raise TooManyValues, with `current` at the cause."""
        if (variables := self.variables) is None:
            return
        for site, name, members in self._definitions:
            self.current = site
            variables.define(name, members)
        for site, text in self._loop_texts:
            number = next(self.ancestry(site))
            try:
                self.loops[number] = variables.loop(text)
            except ValueError as error:
                self.loops[number] = self.broken_loop(site, text, str(error))
        done = set()
        for value in self.templates:
            self.current = value.site
            loop, is_below = self.loop_around(value.site)
            case = value.form, value.text, loop, is_below
            if loop is None or not (value.is_key or (value.form and case not in done)):
                continue
            can_skip = True
            for text, steps in variables.values(value.text, loop, is_below):
                if value.is_key:
                    self.define(value.site, text)
                if value.form:
                    can_skip &= self.refer(value, text, steps)
            if can_skip:
                done.add(case)

    def loop_around(self, site: Site) -> tuple[Loop | None, bool]:
        """The nearest loop, and whether it is on an ancestor of the site's element."""
        for level, number in enumerate(self.ancestry(site)):
            if number in self.loops:
                return self.loops[number], level > 0
        return (), False
