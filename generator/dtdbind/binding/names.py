"""From XML names to Python names."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from functools import cache
from itertools import count, pairwise
from typing import TypeVar

K = TypeVar("K", bound=Hashable)

# Names that a class cannot have, and names that a field cannot have.
PACKAGE_NAMES = frozenset({"Element", "Document", "Problem", "XmlError"})
# A dataclass would take `type.mro` for the default of a field of that name.
MEMBER_NAMES = frozenset(
    {"extra", "xml_name", "find", "iter", "iter_nodes", "to_text", "mro"}
    | {"to_xml", "from_xml", "to_dict", "from_dict"}
)
_NEW_WORD = re.compile(r"(?<=[a0])A|(?<=A)A(?=aa|a(?!$))")


def _parts(name: str) -> list[str]:
    """A name split at its punctuation, in the Unicode form that Python gives identifiers."""
    name = unicodedata.normalize("NFKC", name)
    parts = "".join(
        c if c != "_" and f"a{c}".isidentifier() else " " for c in name
    ).split()
    return parts if parts and parts[0].isidentifier() else ["n", *parts]


def _words(part: str) -> list[str]:
    """`playerID` is player and ID; `XMLName` is XML and Name."""
    # Letter case is reduced to A, a and 0, so that one pattern serves every script.
    shape = "".join("A" if c.isupper() else "a" if c.islower() else "0" for c in part)
    cuts = [found.start() for found in _NEW_WORD.finditer(shape)]
    return [part[start:end] for start, end in pairwise([0, *cuts, len(part)])]


def _normal(name: str) -> str:
    return unicodedata.normalize("NFKC", name)  # changing case can undo this form


def pascal_case(name: str) -> str:
    return _normal("".join(part[0].upper() + part[1:] for part in _parts(name)))


@cache
def snake_case(name: str) -> str:
    return _normal(
        "_".join(word.lower() for part in _parts(name) for word in _words(part))
    )


def constant_case(name: str) -> str:
    return _normal(snake_case(name).upper())


def plural(name: str) -> str:
    """The English plural by spelling alone. A name in another script stays as it is."""
    if re.search(r"(ss|us|is|x|z|ch|sh)$", name):
        return name + "es"
    if re.search(r"[b-df-hj-np-tv-z]y$", name):
        return name[:-1] + "ies"
    return name + "s" if re.search(r"[a-rt-z0-9]$", name) else name


def class_name(name: str) -> str:
    name = pascal_case(name)
    if name in PACKAGE_NAMES:
        return f"{name}Element"
    return f"{name}_" if keyword.iskeyword(name) else name


@cache
def field_name(name: str, *, many: bool = False) -> str:
    name = plural(snake_case(name)) if many else snake_case(name)
    return name + "_" if keyword.iskeyword(name) or name in MEMBER_NAMES else name


class Namespace:
    """Hands out distinct names. The first claim gets a name, and later ones get it numbered."""

    def __init__(self, separator: str, taken: Iterable[str] = ()) -> None:
        self._separator = separator
        self.taken = set(taken)

    def claim(self, wanted: str) -> str:
        if wanted in self.taken:
            stem = wanted.rstrip("_") + self._separator
            numbered = (f"{stem}{number}" for number in count(2))
            wanted = next(name for name in numbered if name not in self.taken)
        self.taken.add(wanted)
        return wanted

    def claim_all(self, wanted: Mapping[K, str]) -> dict[K, str]:
        """Names that are free go first, so that a second `a` never takes `a_2` from an `a-2`."""
        plain = {
            key: self.claim(name)
            for key, name in wanted.items()
            if name not in self.taken
        }
        return {key: plain.get(key) or self.claim(name) for key, name in wanted.items()}
