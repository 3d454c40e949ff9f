"""What the validator keeps of an element. This module is compiled too."""

from __future__ import annotations

from typing import Any

_MOST_SETTLED = 20_000


class LinkedAttribute:
    """An attribute whose validity depends on the rest of the document."""

    def __init__(self, declared: Any, attribute: Any) -> None:
        self.declared = declared
        self.attribute = attribute
        self.name: str = attribute.name
        # An empty default counts only as a member of a variable.
        is_member = attribute.reference and attribute.reference.role == "member"
        self.default: Any = attribute.default or ("" if is_member else None)


class ElementChecks:
    """An element type, arranged for checking many instances.

    `checks` has for each attribute None if any text will do, and else a cache
    from a text to its fault. `required` has the names of those that must be there.
    """

    def __init__(
        self,
        declared: Any,
        automaton: Any,
        checks: dict[str, Any],
        linked: list[Any],
        has_free_prefix: bool,
    ) -> None:
        self.declared = declared
        self.name: str = declared.name
        self.automaton = automaton
        self.start = automaton.start
        self.checks = checks
        self.required = {a.name for a in declared.attributes.values() if a.required}
        self.links = [LinkedAttribute(declared, attribute) for attribute in linked]
        self.has_free_prefix = has_free_prefix
        self.is_empty: bool = declared.content.form == "empty"
        self.has_text: bool = declared.content.has_text
        self.has_typed_text: bool = not declared.has_plain_text
        self.ignores_space = not (self.is_empty or self.has_typed_text)
        self.ignores_text = self.has_text and not self.has_typed_text


class Place:
    """Where an element stands, and until its end tag, how it has gone so far.

    `line` and `column` are the parser's own, for `Events.position`.
    """

    __slots__ = (
        "name",
        "parent",
        "nth",
        "ordinal",
        "line",
        "column",
        "rules",
        "state",
        "counts",
        "text",
        "has_strayed",
    )

    def __init__(
        self, name: str, parent: Place | None, rules: ElementChecks | None
    ) -> None:
        self.name = name
        self.parent = parent
        self.rules = rules
        self.state: Any = None if rules is None else rules.start
        self.counts: dict[str, int] | None = None
        self.text: list[str] | None = None
        self.has_strayed = False
        self.nth = self.ordinal = self.line = self.column = 0


class Shortcut:
    """What settles most values of one link, in one document, with a look-up or two.

    `known` are the keys that the whole value may refer to, and `spaces` those that
    it joins. `settled` has the values that were sound before, with what selects.
    With `ahead`, one word that is not known yet is put there, with its place.
    """

    def __init__(
        self, known: Any, spaces: list[Any], is_token: bool, reference: Any
    ) -> None:
        self.known = known
        self.spaces = spaces
        self.is_token = is_token
        self.by: str = reference.by
        self.after: str = reference.after
        self.marks = reference.variables
        self.settled: set[Any] = set()
        self.ahead: list[Any] | None = None

    def _key(self, text: str, tag: Any) -> Any:
        if self.by or self.after:
            return text, value_in(tag, self.by), value_in(tag, self.after)
        return text

    def settles(self, link: Any, text: str, tag: Any, place: Place) -> bool:
        if self.ahead is not None:
            if not text or " " in text:
                return False
            if text not in self.known:
                self.ahead.append((place, link, text))
            return True
        if text in self.known or self._key(text, tag) in self.settled:
            return True
        if not (self.spaces and text) or (self.is_token and " " in text):
            return False
        for keys in self.spaces:
            if text in keys:
                return False
        if self.marks is not None and self.marks.may_occur_in(text):
            return False
        mark = (place.line, place.column)
        for keys in self.spaces:
            keys[text] = mark
        return True

    def settle(self, text: str, tag: Any) -> None:
        if len(self.settled) >= _MOST_SETTLED:
            self.settled.clear()
        self.settled.add(self._key(text, tag))


def value_in(tag: Any, name: str) -> Any:
    """An attribute's text, or None."""
    for at in range(0, len(tag), 2):
        if tag[at] == name:
            return tag[at + 1]
    return None
