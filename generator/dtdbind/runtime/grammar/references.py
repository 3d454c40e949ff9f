"""The settings' `[references]`: which parts of a value are keys, and of which elements."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from ..base.errors import quoted
from ..base.syntax import SPACE

ANY_ID = ""
"""Used in the place of an element name to mean any element with an ID."""

Role: TypeAlias = Literal["value", "variable", "member", "loop"]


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


class KeyPart(NamedTuple):
    """A key at `start` in a value. It should be that of an element named in `spaces`.

    If it is one of several in a list, `cut` is the span of its item and one separator.
    """

    key: str
    start: int
    spaces: tuple[str, ...]
    checked: bool = True
    cut: tuple[int, int] | None = None


class Form:
    """One way to read a value. docs/settings.md describes the parameters.

    `groups` has the element names for each group of `pattern`, or for the whole value
    if there is no pattern. Its last entry also serves any further groups.
    """

    def __init__(
        self,
        *groups: str | tuple[str, ...],
        when: Sequence[str] = (),
        pattern: str = "",
        item: str = "",
        expected: str = "",
        implied: str = "",
        nested: bool = False,
        checked: bool = True,
        keep: str = "",
        keep_in: Mapping[str, str] | None = None,
    ) -> None:
        self.groups = [(g,) if isinstance(g, str) else g for g in groups]
        self.when = when
        self.pattern = pattern
        self.item = item
        self.expected = expected
        self.implied = implied
        self.nested = nested
        self.checked = checked
        self.keep = keep
        self.keep_in = keep_in or {}

    @cached_property
    def match(self) -> Callable[[str], re.Match[str] | None]:
        return re.compile(self.pattern, re.DOTALL).fullmatch

    @cached_property
    def names_by_group(self) -> list[tuple[str, ...]]:
        """The element names for each group of the pattern."""
        count = re.compile(self.pattern, re.DOTALL).groups if self.pattern else 1
        return (self.groups + self.groups[-1:] * count)[:count]


class Reference:
    """How an attribute takes part in keys. docs/settings.md describes the parameters.

    The value of the attribute `by` selects one of `forms`. `unless` is the settings'
    `except`. With `variables`, `role` says what the attribute is to them.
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
        needed: bool = False,
        reserved: str = "",
        built_in: Mapping[str, Collection[str]] | None = None,
        variables: VariableSyntax | None = None,
        role: Role = "value",
    ) -> None:
        self.forms = forms
        self.by = by
        self.ignore_case = ignore_case
        self.after = after
        self.separator = separator
        self.trim = trim
        self.unless = unless
        self.needed = needed
        self.reserved = reserved
        self.built_in = built_in or {}
        self.variables = variables
        self.role = role
        self._fold = str.casefold if ignore_case else str
        self._chosen = {self._fold(c): form for form in forms for c in form.when}
        self._otherwise = next((form for form in forms if not form.when), None)

    def form(self, selector: str) -> Form | None:
        return self._chosen.get(self._fold(selector), self._otherwise)

    def parts(self, text: str, form: Form, start: int = 0) -> list[KeyPart]:
        """The keys in a value. Raises ValueError if it is not as its form expects."""
        if not form.pattern:
            return self._items(text, start, form.groups[0], form)
        if (found := form.match(text)) is None:
            if form.expected and not (self.unless and re.search(self.unless, text)):
                raise ValueError(f"expected {form.expected}, found {quoted(text)}")
            return []
        if form.nested:
            return self._nested(found, form.checked)
        parts = []
        for number, spaces in enumerate(form.names_by_group, 1):
            if (group := found[number]) is not None:
                parts += self._items(group, start + found.start(number), spaces, form)
        return parts

    def _nested(self, found: re.Match[str], checked: bool) -> list[KeyPart]:
        inner = self.form(found[2] or "")
        if inner is None or inner.nested or found[1] is None:
            return []
        try:
            parts = self.parts(found[1], inner, found.start(1))
        except ValueError:
            if checked:
                raise
            return []
        return [part._replace(checked=part.checked and checked) for part in parts]

    def _items(
        self, text: str, start: int, spaces: tuple[str, ...], form: Form
    ) -> list[KeyPart]:
        parts, gap, end = [], len(self.separator), start + len(text)
        for item in split(text, self.separator):
            key, at = item, start
            start += len(item) + gap
            cut = None
            if item != text:  # the last item goes with the separator before it
                cut = (at - gap, end) if start > end else (at, start)
            if gap and self.trim:
                if not (key := item.strip(SPACE)):
                    continue
                at += item.index(key)
            if form.item:
                found = re.fullmatch(form.item, key, re.DOTALL)
                if found is None or found[1] is None:
                    continue
                key, at = found[1], at + found.start(1)
            if not (self.unless and re.search(self.unless, key)):
                parts.append(KeyPart(key, at, spaces, form.checked, cut))
        return parts

    def without(
        self, text: str, form: Form, keys: Collection[tuple[str, tuple[str, ...]]]
    ) -> str:
        """A value without the items that can go, or "" if the whole value must go."""
        parts = self.parts(text, form)
        while gone := next((p for p in parts if (p.key, p.spaces) in keys), None):
            if gone.cut is None:
                return text if form.keep == "last" else ""
            rest = text[: gone.cut[0]] + text[gone.cut[1] :]
            expected = [(part.key, part.spaces) for part in parts if part is not gone]
            if form.pattern and not form.match(rest):
                break
            parts = self.parts(rest, form)
            if [(part.key, part.spaces) for part in parts] != expected:
                break
            text = rest
        return text.strip(SPACE) if self.trim else text

    def is_built_in(self, part: KeyPart) -> bool:
        return any(part.key in self.built_in.get(space, ()) for space in part.spaces)


def split(text: str, separator: str) -> list[str]:
    return text.split(separator) if separator else [text]


BY_TYPE = {
    "IDREF": Reference(Form(ANY_ID)),
    "IDREFS": Reference(Form(ANY_ID), separator=" "),
}
"""The references that a DTD can declare without settings."""
