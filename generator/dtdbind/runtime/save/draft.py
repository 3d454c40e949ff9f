"""A document's bytes, and which of their problems are new."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property

from ..base.errors import XmlError, quoted
from ..check.validator import validate
from ..check.violations import Violation
from ..element import Element
from ..model.tree import elements
from ..xml.events import Parser
from ..xml.source import Source
from .original import applied
from .output import encoded
from .splice import Splicer

_PUBLIC_ID = re.compile(r"[-'()+,./:=?;!*#@$_% a-zA-Z0-9]*")


def new_prolog(root: str, system_id: str | None, public_id: str | None) -> bytes:
    prolog = '<?xml version="1.0" encoding="UTF-8"?>\n'
    if system_id is None:
        if public_id is not None:
            raise XmlError("a public_id needs a system_id beside it")
        return prolog.encode()
    quote = "'" if '"' in system_id else '"'
    if quote in system_id or not system_id.isprintable():
        raise XmlError(f"{quoted(system_id)} cannot be a system_id; percent-encode it")
    if public_id is not None and not _PUBLIC_ID.fullmatch(public_id):
        raise XmlError(f"{quoted(public_id)} cannot be a public_id; use plain ASCII")
    keyword = "SYSTEM" if public_id is None else f'PUBLIC "{public_id}"'
    return f"{prolog}<!DOCTYPE {root} {keyword} {quote}{system_id}{quote}>\n".encode()


def problems_in(text: bytes, name: str) -> list[Violation]:
    return validate(Parser(Element._binding.grammar, text, name))


class Draft:
    """A document as it would be saved now."""

    def __init__(self, root: Element, origin: Source | bytes) -> None:
        """`origin` is the source of a loaded document, or the prolog of a new one."""
        self._root = root
        self._source = origin if isinstance(origin, Source) else None
        self._splicer = Splicer(self._source)
        if isinstance(origin, Source):
            self._edits = self._splicer.edits(root)
        else:
            self._text = origin + self._splicer.markup(root) + b"\n"

    @cached_property
    def _text(self) -> bytes:
        """A loaded document in UTF-8, which only the validator needs."""
        assert self._source is not None
        return applied(self._source.text, self._edits)

    def to_bytes(self) -> bytes:
        return (
            self._text if self._source is None else encoded(self._source, self._edits)
        )

    @cached_property
    def problems(self) -> list[Violation]:
        return problems_in(self._text, self._source.name if self._source else "")

    def introduced(self, accepted: Draft | None) -> list[Violation]:
        """The problems that neither the source nor the `accepted` earlier draft had."""
        if self._splicer.harmless or not self.problems:
            return []
        known: Counter[Hashable] = Counter()
        if (original := self._splicer.original) is not None:
            had = problems_in(original.text, "")
            known.update(_identities(had, list(elements(original.root))))
        if accepted is not None:
            known |= Counter(_identities(accepted.problems, accepted.members))
        new = []
        identities = _identities(self.problems, self.members)
        for problem, identity in zip(self.problems, identities, strict=True):
            if known[identity] <= 0:
                new.append(problem)
            # A sibling of a misplaced child is just as misplaced, and no new problem.
            elif problem.cause != "misplaced child":
                known[identity] -= 1
        return new

    @cached_property
    def members(self) -> list[Element]:
        return list(elements(self._root))

    def freeze(self) -> Draft:
        """Fix which elements this draft holds, and let go of the rest, to keep it for later."""
        _ = self.members
        del self._splicer
        return self


def _identities(
    problems: Sequence[Violation], members: list[Element]
) -> list[Hashable]:
    """What stays the same about each problem while other things are edited."""

    def owner(problem: Violation) -> Hashable:
        # Which of the two is reported depends on their order.
        if problem.cause == "duplicate key":
            return None
        element = members[problem.ordinal]
        return (
            id(element) if element._source is None else (element._source, element._at)
        )

    return [(owner(p), p.cause, p.subject, p.value) for p in problems]
