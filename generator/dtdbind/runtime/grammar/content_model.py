"""Content models such as `(title, para*)`, as trees (XML 1.0, section 3.2)."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

Occurs: TypeAlias = Literal["", "?", "*", "+"]
ContentKind: TypeAlias = Literal["name", "sequence", "choice", "mixed", "empty", "any"]


class Model(NamedTuple):
    """A content model, or one particle of it: a name or a bracketed group.

    The form "mixed" with no parts is `(#PCDATA)`.
    """

    form: ContentKind
    parts: tuple[Model, ...] = ()
    occurs: Occurs = ""
    name: str = ""

    @property
    def has_text(self) -> bool:
        return self.form in ("mixed", "any")

    @property
    def repeats(self) -> bool:
        return self.occurs in ("*", "+")

    @property
    def skippable(self) -> bool:
        return self.occurs in ("?", "*")

    def particles(self) -> Iterator[Model]:
        """This particle and all those inside it, in order."""
        yield self
        for part in self.parts:
            yield from part.particles()

    def names(self) -> list[str]:
        """Each element that the model names, once, in order."""
        if self.name:
            return [self.name]
        return list(dict.fromkeys(name for part in self.parts for name in part.names()))

    def __str__(self) -> str:
        """The model in DTD syntax."""
        if self.form in ("empty", "any"):
            return self.form.upper()
        return f"({self._particle()})" if self.name else self._particle()

    def _particle(self) -> str:
        if self.name:
            return self.name + self.occurs
        parts = [part._particle() for part in self.parts]
        if self.form == "mixed":
            return f"(#PCDATA | {' | '.join(parts)})*" if parts else "(#PCDATA)"
        separator = ", " if self.form == "sequence" else " | "
        return f"({separator.join(parts)}){self.occurs}"


_SUFFIXES: dict[str, Occurs] = {"?": "?", "*": "*", "+": "+"}


@cache  # a large DTD names each element in dozens of models
def _named(name: str) -> Model:
    occurs = _SUFFIXES.get(name[-1], "")
    return Model("name", (), occurs, name.removesuffix(occurs))


def particle(part: Model | str) -> Model:
    """The particle for a name such as "para*". A `Model` is returned as it is."""
    return part if isinstance(part, Model) else _named(part)


def sequence(*parts: Model | str, occurs: Occurs = "") -> Model:
    return Model("sequence", tuple(map(particle, parts)), occurs)


def choice(*parts: Model | str, occurs: Occurs = "") -> Model:
    return Model("choice", tuple(map(particle, parts)), occurs)


def mixed(*names: str) -> Model:
    return Model("mixed", tuple(map(_named, names)), "*")


EMPTY = Model("empty")
ANY = Model("any")
PCDATA = mixed()
