"""Working out which keys a document defines and refers to, with its variables filled in.

A variable is a named list that a document defines, and uses in its attribute values.

The validator has a subclass that takes attributes from a tape (check/key_check.py).
`rename`, `uses` and `remove` have one that takes them from a tree (keys/reference_scan.py).
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from ..base.errors import XmlError, did_you_mean, quoted
from .declarations import Attribute, ElementType
from .references import BY_TYPE, Form, Reference, VariableSyntax, split
from .value_checks import key_text

Site = TypeVar("Site")
"""Whatever a subclass uses to say which attribute of which element is meant."""


Loop: TypeAlias = tuple[tuple[str, ...], ...]
"""Groups of variables' names. Those in a group advance in step, and the groups are nested."""

_MOST_WORK = 20_000_000  # characters; a few nested variables can ask for billions
_OVERHEAD = 20  # each text counts for this many characters more than it has


class Value(NamedTuple, Generic[Site]):
    """An attribute's text, after that of its `after` attribute, and the form to read it by."""

    site: Site
    reference: Reference
    text: str
    form: Form | None
    is_key: bool


class Substitution(NamedTuple, Generic[Site]):
    """Replaces each match of `pattern` by the `members` under the name in its group."""

    pattern: re.Pattern[str]
    members: Mapping[str, Sequence[Value[Site]]]


class TooManyValues(XmlError):
    def __init__(self) -> None:
        super().__init__(
            f"the variables expand to more than {_MOST_WORK:,} characters;"
            " nest or combine fewer of them"
        )


@lru_cache(maxsize=256)
def _pattern(delimiters: tuple[str, str], names: tuple[str, ...]) -> re.Pattern[str]:
    """Only known names match, so that the text between two variables is not taken for one."""
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(f"{re.escape(delimiters[0])}({known}){re.escape(delimiters[1])}")


class Variables(Generic[Site]):
    """A document's variables. All are defined, in document order, before any is used."""

    def __init__(self, syntax: VariableSyntax) -> None:
        self.syntax = syntax
        self.members: dict[str, list[Value[Site]]] = {}
        self._work = 0

    def _spend(self, characters: int) -> None:
        self._work += characters
        if self._work > _MOST_WORK:
            raise TooManyValues

    def define(self, name: str, members: Iterable[Value[Site]]) -> None:
        """A member that is just an earlier variable stands for the members of that one."""
        flat: list[Value[Site]] = []
        for member in members:
            nested = self.members.get(self.syntax.name_in(member.text) or "", [member])
            self._spend(sum(len(each.text) + _OVERHEAD for each in nested))
            flat += nested
        self.members[name] = flat

    def loop(self, text: str) -> Loop:
        """Parse the text of a loop. Raises ValueError for one that cannot run."""
        groups = []
        for group in split(text, self.syntax.across) if text.strip() else ():
            names = []
            for term in split(group, self.syntax.together):
                if (name := self.syntax.name_in(term)) is None:
                    like = "name".join(self.syntax.all)
                    raise ValueError(f"expected {like}, found {quoted(term)}")
                if name not in self.members:
                    hint = did_you_mean(name, self.members)
                    element = self.syntax.element
                    raise ValueError(f"no {element} is named {quoted(name)}{hint}")
                names.append(name)
            if len({len(self.members[name]) for name in names}) > 1:
                raise ValueError(f"the variables in {quoted(group)} differ in length")
            groups.append(tuple(names))
        return tuple(groups)

    def named(self, text: str, loop: Loop) -> Iterator[re.Match[str]]:
        """Where a text names a variable."""
        yield from self._everything.pattern.finditer(text)
        yield from self._each(loop).finditer(text)

    @cached_property
    def _everything(self) -> Substitution[Site]:
        pattern = _pattern(self.syntax.all, tuple(self.members))
        return Substitution(pattern, self.members)

    def _each(self, loop: Loop) -> re.Pattern[str]:
        names = tuple(name for group in loop for name in group)
        return _pattern(self.syntax.each or ("", ""), names)

    def values(
        self, text: str, loop: Loop, skips_empty: bool
    ) -> Iterator[tuple[str, Sequence[Substitution[Site]]]]:
        """The text with its variables filled in, for each turn of a loop, and how that was done.

        With `skips_empty`, a turn is left out if the text uses a member that is empty.
        """
        each, everything = self._each(loop), self._everything
        texts = each.split(text)
        used = texts[1::2]
        groups = [group for group in loop if set(group) & set(used)]
        level = {name: at for at, group in enumerate(groups) for name in group}
        for turn in product(*(range(len(self.members[g[0]])) for g in groups)):
            members, taken = {}, []
            for name in used:
                member = self.members[name][turn[level[name]]]
                members[name] = (member,)
                taken.append(member.text)
            texts[1::2] = taken
            self._spend(sum(map(len, texts)) + _OVERHEAD)
            if skips_empty and not all(taken):
                continue
            value = "".join(texts)
            if self.syntax.all[0] in value:
                value = everything.pattern.sub(self._listed, value)
            yield value, (Substitution(each, members), everything)

    def _listed(self, found: re.Match[str]) -> str:
        text = self.syntax.separator.join(m.text for m in self.members[found[1]])
        self._spend(len(text))
        return text


class KeyResolver(ABC, Generic[Site]):
    """Call `add` for each attribute in document order, and `expand` at the end."""

    def __init__(self) -> None:
        self.variables: Variables[Site] | None = None
        self.loops: dict[int, Loop | None] = {}
        """By the number of its element. Under a loop that is None, values are skipped."""
        self.templates: list[Value[Site]] = []
        """The values with variables, which a later part of the document may define."""
        self._definitions: list[list[Value[Site]]] = []  # a name, then its members
        self._loop_texts: list[Value[Site]] = []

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
        is_cut_short = form and form.implied and not form.match(whole)
        if form and is_cut_short and form.match(whole + form.implied):
            whole += form.implied
        value = Value(site, reference, whole, form, is_key)
        if (syntax := reference.variables) is not None:
            self.variables = self.variables or Variables(syntax)
            if reference.role == "variable":
                self._definitions.append([value])
            elif reference.role == "member" and self._definitions:
                self._definitions[-1].append(value)
            elif reference.role == "loop":
                self._loop_texts.append(value)
            if reference.role != "variable" and syntax.may_occur_in(whole):
                self.templates.append(value)
                return False
        may_repeat = self.define(site, text) and reference.role == "value"
        return (value.form is None or self.refer(value, whole, ())) and may_repeat

    def expand(self) -> None:
        """Go through the templates. May raise TooManyValues, with `current` at the cause."""
        if (variables := self.variables) is None:
            return
        for name, *members in self._definitions:
            self.current = name.site
            variables.define(name.text, members)
        for site, _, text, _, _ in self._loop_texts:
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
