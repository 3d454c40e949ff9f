"""The validator's loop. It only notices that something is off, and then asks `judge` what.

This module is compiled too.
"""

from __future__ import annotations

from typing import Any

from ..base.limits import MAX_DEPTH
from ..xml.listener import Listener
from ..xml.tags import listed
from .place import ElementChecks, LinkedAttribute, Place, Shortcut, value_in


class Matcher(Listener):
    def __init__(self, judge: Any) -> None:
        Listener.__init__(self)
        self.wants_comments = True
        self.judge = judge
        self.rules: dict[str, Any] = judge.known_rules
        self.count = self.depth = 0
        self.top = Place("", None, None)
        self.parser: Any = None
        self.shortcuts: dict[Any, Any] = {}
        self.is_thorough = False  # whether even a tag that looks right is to be judged

    def begin(self) -> None:
        self.top = Place("", None, None)
        self.parser = self.judge.events.parser
        self.is_thorough = self.judge.begin()
        self.shortcuts = self.judge.links.shortcuts

    def foreign(self, namespaces: Any) -> None:
        self.is_thorough = self.judge.foreign(namespaces, self.depth == 0)

    def start(self, name: str, tag: Any) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.judge.events.too_deep()
        parent = self.top
        rules: ElementChecks | None = self.rules.get(name)
        if rules is None:
            rules = self.judge.rules_for(name)
        place = Place(name, parent, rules)
        self.top = place
        place.ordinal = self.count
        self.count += 1
        place.line = self.parser.line()
        place.column = self.parser.column()
        if parent.counts is None:
            parent.counts = {}
        place.nth = parent.counts.get(name, 0) + 1
        parent.counts[name] = place.nth
        if rules is None:
            self.ignores_text = True
            self.judge.undeclared(parent, place)
            return
        self.ignores_space = rules.ignores_space
        self.ignores_text = rules.ignores_text
        if parent.rules is not None:
            after = parent.state.moves.get(rules.name)
            parent.state = self.judge.step(parent, place) if after is None else after
        elif self.depth == 1:
            self.judge.check_root(place)
        attributes = listed(tag)
        if (
            self.is_thorough
            or rules.has_free_prefix
            or not self._fits(rules, attributes)
        ):
            attributes = self.judge.check_tag(place, attributes)
        link: LinkedAttribute
        for link in rules.links:
            text = value_in(attributes, link.name)
            if text is None:
                text = link.default
            if text is not None:
                shortcut: Shortcut | None = self.shortcuts.get(link)
                if shortcut is None or not shortcut.settles(
                    link, text, attributes, place
                ):
                    self.judge.links.note(place, link, text, attributes)

    def pass_over(self, name: str) -> bool:
        """Count a child that is known to be sound and is not parsed, if it may stand here."""
        parent = self.top
        after = parent.state.moves.get(name)
        if after is None:
            return False
        parent.state = after
        if parent.counts is None:
            parent.counts = {}
        parent.counts[name] = parent.counts.get(name, 0) + 1
        return True

    def _fits(self, rules: ElementChecks, attributes: Any) -> bool:
        checks = rules.checks
        required = 0
        for at in range(0, len(attributes), 2):
            name = attributes[at]
            faults = checks.get(name, checks)
            if faults is not None and (faults is checks or faults[attributes[at + 1]]):
                return False
            if name in rules.required:
                required += 1
        return required == len(rules.required)

    def end(self, name: str) -> None:
        place = self.top
        rules = place.rules
        if rules is not None and (rules.has_typed_text or not place.state.final):
            self.judge.check_end(place)
        parent = place.parent
        assert parent is not None
        place.counts = None
        self.top = parent
        self.depth -= 1
        rules = parent.rules
        if rules is not None:
            self.ignores_space = rules.ignores_space
            self.ignores_text = rules.ignores_text
            parent.has_strayed = parent.has_strayed and rules.is_empty
            return
        self.ignores_text = True
        if self.depth == 0:
            self.judge.finish()

    def text(self, piece: str) -> None:
        if self.ignores_text or (
            self.ignores_space and piece.isspace() and piece.isascii()
        ):
            return
        place = self.top
        rules = place.rules
        if rules is None:
            return
        if rules.has_typed_text:
            if place.text is None:
                place.text = []
            place.text.append(piece)
        elif not rules.has_text:
            self.judge.stray_text(place, piece)

    def cdata(self) -> None:
        rules = self.top.rules
        if rules is not None and not rules.has_text:
            self.judge.stray(self.top, "a CDATA section")

    def comment_or_pi(self, target: str) -> None:
        rules = self.top.rules
        if rules is not None and rules.is_empty:
            self.judge.stray_remark(self.top, target)

    def unresolved(self, entity: str, attribute: str) -> None:
        self.judge.unresolved(self.top, entity, attribute)
