"""Variables: named lists that a document defines, and uses in its attribute values."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from ..base.errors import XmlError, did_you_mean, quoted

Source = TypeVar("Source")

Loop: TypeAlias = tuple[tuple[str, ...], ...]
"""Groups of variables' names. Those in a group advance in step, and the groups are nested."""

_MOST_WORK = 20_000_000  # characters; a few nested variables can ask for billions
_OVERHEAD = 20  # each text counts for this many characters more than it has


class VariableSyntax(NamedTuple):
    """How a format writes its variables, which are the elements named `element`.

    A name between the delimiters `all` is replaced by all the members, joined by
    `separator`. In a loop, one between the delimiters `each` is replaced by the current
    member. In the text of a loop, `together` joins the variables of a group,
    and `across` joins the groups.
    """

    element: str
    all: tuple[str, str]
    separator: str
    each: tuple[str, str] | None = None
    together: str = ""
    across: str = ""

    def may_occur_in(self, text: str) -> bool:
        return self.all[0] in text or (self.each is not None and self.each[0] in text)

    def name_in(self, text: str) -> str | None:
        """The variable's name, if the text is one variable and nothing else."""
        before, after = self.all
        name = text.removeprefix(before).removesuffix(after)
        return name if name and before + name + after == text else None


class Member(NamedTuple, Generic[Source]):
    text: str
    source: Source


class Substitution(NamedTuple, Generic[Source]):
    """Replaces each match of `pattern` by the `members` under the name in its group."""

    pattern: re.Pattern[str]
    members: Mapping[str, Sequence[Member[Source]]]


class TooManyValues(XmlError):
    def __init__(self) -> None:
        super().__init__(
            f"the variables expand to more than {_MOST_WORK:,} characters;"
            " nest or combine fewer of them"
        )


@lru_cache(maxsize=256)
def _pattern(marks: tuple[str, str], names: tuple[str, ...]) -> re.Pattern[str]:
    """Only known names match, so that the text between two variables is not taken for one."""
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(f"{re.escape(marks[0])}({known}){re.escape(marks[1])}")


class Variables(Generic[Source]):
    """A document's variables. All are defined, in document order, before any is used."""

    def __init__(self, syntax: VariableSyntax) -> None:
        self.syntax = syntax
        self.members: dict[str, list[Member[Source]]] = {}
        self._all: Substitution[Source] | None = None
        self._work = 0

    def _spend(self, characters: int) -> None:
        self._work += characters
        if self._work > _MOST_WORK:
            raise TooManyValues

    def define(self, name: str, members: Iterable[Member[Source]]) -> None:
        """A member that is just an earlier variable stands for the members of that one."""
        flat: list[Member[Source]] = []
        for member in members:
            nested = self.members.get(self.syntax.name_in(member.text) or "", [member])
            self._spend(sum(len(each.text) + _OVERHEAD for each in nested))
            flat += nested
        self.members[name] = flat

    def loop(self, text: str) -> Loop:
        """Parse the text of a loop. Raises ValueError for one that cannot run."""
        groups = []
        for group in _split(text, self.syntax.across) if text.strip() else ():
            names = []
            for term in _split(group, self.syntax.together):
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
        yield from self._everything().pattern.finditer(text)
        yield from self._each(loop).finditer(text)

    def _everything(self) -> Substitution[Source]:
        if self._all is None:
            pattern = _pattern(self.syntax.all, tuple(self.members))
            self._all = Substitution(pattern, self.members)
        return self._all

    def _each(self, loop: Loop) -> re.Pattern[str]:
        names = tuple(name for group in loop for name in group)
        return _pattern(self.syntax.each or ("", ""), names)

    def values(
        self, text: str, loop: Loop, skips_empty: bool
    ) -> Iterator[tuple[str, Sequence[Substitution[Source]]]]:
        """The text with its variables filled in, for each turn of a loop, and how that was done.

        With `skips_empty`, a turn is left out if the text uses a member that is empty.
        """
        each, everything = self._each(loop), self._everything()
        pieces = each.split(text)
        used = pieces[1::2]
        turns = [
            [
                {
                    name: self.members[name][at : at + 1]
                    for name in group
                    if name in used
                }
                for at in range(len(self.members[group[0]]))
            ]
            for group in loop
            if any(name in used for name in group)
        ]
        for turn in product(*turns):
            members = {name: one for group in turn for name, one in group.items()}
            pieces[1::2] = taken = [members[name][0].text for name in used]
            self._spend(sum(map(len, pieces)) + _OVERHEAD)
            if skips_empty and not all(taken):
                continue
            value = "".join(pieces)
            if self.syntax.all[0] in value:
                value = everything.pattern.sub(self._listed, value)
            yield value, (Substitution(each, members), everything)

    def _listed(self, found: re.Match[str]) -> str:
        text = self.syntax.separator.join(m.text for m in self.members[found[1]])
        self._spend(len(text))
        return text


def _split(text: str, separator: str) -> list[str]:
    return text.split(separator) if separator else [text]
