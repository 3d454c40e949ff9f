"""Which parts of an attribute's value are keys, and of what."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from ..base.errors import quoted
from ..base.syntax import SPACE
from .variables import Notation

ANY_ID = ""
"""Stands for the DTD's one space of IDs where a kind's name is expected."""

Role: TypeAlias = Literal["value", "variable", "member", "loop"]


class KeyPart(NamedTuple):
    """A key at `start` in a value, to be looked for among `kinds`."""

    key: str
    start: int
    kinds: tuple[str, ...]
    checked: bool = True


class Form:
    """One way to read a value, for when the selector is among `when`, or for any if that is empty.

    Each group of `pattern` holds keys, of the kinds at its place in `groups`; the last
    of those serves the rest. With no pattern, the whole value does. Of each item of a
    list, the key is the group of `item`. A value that does not match is a problem if
    `expected` describes one that does. With `nested`, the first group is a value for
    the selector in the second. Keys that are not `checked` may refer to nothing.
    """

    def __init__(
        self,
        *groups: str | tuple[str, ...],
        when: Sequence[str] = (),
        pattern: str = "",
        item: str = "",
        expected: str = "",
        nested: bool = False,
        checked: bool = True,
    ) -> None:
        self.groups = [(g,) if isinstance(g, str) else g for g in groups]
        self.when = when
        self.pattern = pattern
        self.item = item
        self.expected = expected
        self.nested = nested
        self.checked = checked

    @cached_property
    def match(self) -> Callable[[str], re.Match[str] | None]:
        return re.compile(self.pattern, re.DOTALL).fullmatch

    @cached_property
    def kinds(self) -> list[tuple[str, ...]]:
        """Those of each group."""
        count = re.compile(self.pattern, re.DOTALL).groups if self.pattern else 1
        return (self.groups + self.groups[-1:] * count)[:count]


class Reference:
    """Says that an attribute's value holds keys.

    The value of the attribute `by` is the selector that picks among `forms`. That of
    `after`, if it has one, is read first, as an item of the same list. A key in which
    `unless` is found is none. The keys in `built_in`, by kind, need no element. With
    `variables`, the attribute takes the part in them that `role` gives.
    """

    def __init__(
        self,
        *forms: Form,
        by: str = "",
        ignore_case: bool = False,
        after: str = "",
        separator: str = "",
        trim: bool = True,
        unless: str = "",
        built_in: Mapping[str, Collection[str]] | None = None,
        variables: Notation | None = None,
        role: Role = "value",
    ) -> None:
        self.forms = forms
        self.by = by
        self.ignore_case = ignore_case
        self.after = after
        self.separator = separator
        self.trim = trim
        self.unless = unless
        self.built_in = built_in or {}
        self.variables = variables
        self.role = role
        self._fold = str.casefold if ignore_case else str
        self._chosen = {self._fold(c): form for form in forms for c in form.when}
        self._otherwise = next((form for form in forms if not form.when), None)

    def form(self, selector: str) -> Form | None:
        return self._chosen.get(self._fold(selector), self._otherwise)

    def has_only(
        self, text: str, form: Form, known: Mapping[str, Mapping[str, object]]
    ) -> bool:
        """A quick way to tell that a value is sound: each item is a key of its first kind."""
        groups: Sequence[str | None] = (text,)
        if form.pattern:
            if (found := form.match(text)) is None or form.nested:
                return False
            groups = found.groups()
        if form.checked:
            for group, kinds in zip(groups, form.kinds, strict=True):
                if group is not None:
                    keys = known[kinds[0]]
                    for key in (
                        group.split(self.separator) if self.separator else [group]
                    ):
                        if key not in keys:
                            return False
        return True

    def parts(self, text: str, form: Form) -> list[KeyPart]:
        """Raises ValueError for a value that is not as its form expects."""
        if not form.pattern:
            return self._items(text, 0, form.groups[0], form)
        if (found := form.match(text)) is None:
            if form.expected and not self._is_excepted(text):
                raise ValueError(f"expected {form.expected}, found {quoted(text)}")
            return []
        if form.nested:
            return self._nested(found, form.checked)
        return [
            part
            for at, group in enumerate(found.groups())
            if group is not None
            for part in self._items(
                group,
                found.start(at + 1),
                form.kinds[at],
                form,
            )
        ]

    def _nested(self, found: re.Match[str], checked: bool) -> list[KeyPart]:
        inner = self.form(found[2] or "")
        if inner is None or inner.nested or found[1] is None:
            return []
        try:
            parts = self.parts(found[1], inner)
        except ValueError:
            if checked:
                raise
            return []
        return [
            KeyPart(p.key, p.start + found.start(1), p.kinds, p.checked and checked)
            for p in parts
        ]

    def _items(
        self, text: str, start: int, kinds: tuple[str, ...], form: Form
    ) -> list[KeyPart]:
        parts = []
        for item in text.split(self.separator) if self.separator else [text]:
            key, at = item, start
            start += len(item) + len(self.separator)
            if self.separator and self.trim:
                if not (key := item.strip(SPACE)):
                    continue
                at += item.index(key)
            if form.item:
                found = re.fullmatch(form.item, key, re.DOTALL)
                if found is None or found[1] is None:
                    continue
                key, at = found[1], at + found.start(1)
            if not self._is_excepted(key):
                parts.append(KeyPart(key, at, kinds, form.checked))
        return parts

    def _is_excepted(self, text: str) -> bool:
        return bool(self.unless and re.search(self.unless, text))

    def is_built_in(self, part: KeyPart) -> bool:
        return any(part.key in self.built_in.get(kind, ()) for kind in part.kinds)


BY_TYPE = {
    "IDREF": Reference(Form(ANY_ID)),
    "IDREFS": Reference(Form(ANY_ID), separator=" "),
}
"""What the DTD's own references amount to."""
