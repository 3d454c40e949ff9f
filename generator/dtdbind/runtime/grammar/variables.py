"""Named lists that a document defines, and the values that are made from them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Generic, NamedTuple, TypeVar

from ..base.errors import XmlError, did_you_mean, quoted

Source = TypeVar("Source")

_MOST_WORK = 20_000_000  # characters; a few nested variables can ask for billions
_STEP = 20  # what handling one text counts for, however short it is


class Notation(NamedTuple):
    """How a format writes its variables, which are the elements named `kind`.

    A name between the marks `all` stands for all the members, with `separator`
    between them. In a loop, one between the marks `each` stands for each in turn.
    A loop lists variables that advance `together`, and such groups go `across` each other.
    """

    kind: str
    all: tuple[str, str]
    separator: str
    each: tuple[str, str] | None = None
    together: str = ""
    across: str = ""

    def may_occur_in(self, text: str) -> bool:
        return self.all[0] in text or (self.each is not None and self.each[0] in text)

    def name_in(self, text: str) -> str | None:
        """The name of the variable that is all of this text."""
        before, after = self.all
        name = text.removeprefix(before).removesuffix(after)
        return name if name and before + name + after == text else None


class Member(NamedTuple, Generic[Source]):
    text: str
    source: Source


class Step(NamedTuple, Generic[Source]):
    """Members that take the place of each match of `marked`, by the name in it."""

    marked: re.Pattern[str]
    members: Mapping[str, Sequence[Member[Source]]]


class TooManyValues(XmlError):
    def __init__(self) -> None:
        super().__init__(
            f"the variables expand to more than {_MOST_WORK:,} characters;"
            " nest or combine fewer of them"
        )


@lru_cache(maxsize=256)
def _marked(marks: tuple[str, str], names: tuple[str, ...]) -> re.Pattern[str]:
    """Only known names match, so that the text between two variables is not taken for one."""
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(f"{re.escape(marks[0])}({known}){re.escape(marks[1])}")


class Variables(Generic[Source]):
    """A document's variables. All are defined, in document order, before any is used."""

    def __init__(self, notation: Notation) -> None:
        self.notation = notation
        self.members: dict[str, list[Member[Source]]] = {}
        self._all: Step[Source] | None = None
        self._work = 0

    def _spend(self, characters: int) -> None:
        self._work += characters
        if self._work > _MOST_WORK:
            raise TooManyValues

    def define(self, name: str, members: Iterable[Member[Source]]) -> None:
        """A member that is just an earlier variable stands for the members of that one."""
        flat: list[Member[Source]] = []
        for member in members:
            nested = self.members.get(
                self.notation.name_in(member.text) or "", [member]
            )
            self._spend(sum(len(each.text) + _STEP for each in nested))
            flat += nested
        self.members[name] = flat

    def loop(self, text: str) -> list[list[str]]:
        """The groups of variables in a loop. Raises ValueError for one that cannot run."""
        groups = []
        for group in _split(text, self.notation.across) if text.strip() else ():
            names = []
            for term in _split(group, self.notation.together):
                if (name := self.notation.name_in(term)) is None:
                    like = "name".join(self.notation.all)
                    raise ValueError(f"expected {like}, found {quoted(term)}")
                if name not in self.members:
                    raise ValueError(self.missing(name))
                names.append(name)
            if len({len(self.members[name]) for name in names}) > 1:
                raise ValueError(f"the variables in {quoted(group)} differ in length")
            groups.append(names)
        return groups

    def missing(self, name: str) -> str:
        hint = did_you_mean(name, self.members)
        return f"no {self.notation.kind} is named {quoted(name)}{hint}"

    def named(
        self, text: str, loop: Sequence[Sequence[str]]
    ) -> Iterator[re.Match[str]]:
        """Where a text names a variable."""
        yield from self._everything().marked.finditer(text)
        yield from self._each(loop).finditer(text)

    def _everything(self) -> Step[Source]:
        if self._all is None:
            marked = _marked(self.notation.all, tuple(self.members))
            self._all = Step(marked, self.members)
        return self._all

    def _each(self, loop: Sequence[Sequence[str]]) -> re.Pattern[str]:
        names = tuple(name for group in loop for name in group)
        return _marked(self.notation.each or ("", ""), names)

    def values(
        self, text: str, loop: Sequence[Sequence[str]], optional: bool
    ) -> Iterator[tuple[str, Sequence[Step[Source]]]]:
        """Each value that a text has in a loop, and the steps that give it.

        An `optional` text has none where a member that it takes is empty.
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
            self._spend(sum(map(len, pieces)) + _STEP)
            if optional and not all(taken):
                continue
            value = "".join(pieces)
            if self.notation.all[0] in value:
                value = everything.marked.sub(self._listed, value)
            yield value, (Step(each, members), everything)

    def _listed(self, found: re.Match[str]) -> str:
        text = self.notation.separator.join(m.text for m in self.members[found[1]])
        self._spend(len(text))
        return text


def _split(text: str, separator: str) -> list[str]:
    return text.split(separator) if separator else [text]
