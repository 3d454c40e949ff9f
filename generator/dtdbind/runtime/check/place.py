"""What the validator keeps of an element. This module is compiled too."""

from __future__ import annotations

from typing import Any


class Rules:
    """An element type, arranged for checking many instances.

    `checks` has for each attribute None if any text will do, and else a cache
    from a text to its fault. `required` has the names of those that must be there.
    """

    def __init__(
        self,
        declared: Any,
        automaton: Any,
        checks: dict[str, Any],
        is_linked: bool,
        has_free_prefix: bool,
    ) -> None:
        self.declared = declared
        self.name: str = declared.name
        self.automaton = automaton
        self.start = automaton.start
        self.checks = checks
        self.required = {a.name for a in declared.attributes.values() if a.required}
        self.is_linked = is_linked
        self.has_free_prefix = has_free_prefix
        self.is_empty: bool = declared.content.form == "empty"
        self.has_text: bool = declared.content.has_text
        self.has_typed_text: bool = not declared.has_plain_text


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

    def __init__(self, name: str, parent: Place | None, rules: Rules | None) -> None:
        self.name = name
        self.parent = parent
        self.rules = rules
        self.state: Any = None if rules is None else rules.start
        self.counts: dict[str, int] | None = None
        self.text: list[str] | None = None
        self.has_strayed = False
        self.nth = self.ordinal = self.line = self.column = 0
