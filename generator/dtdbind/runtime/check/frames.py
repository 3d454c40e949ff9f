"""What the validator's loop keeps of each element type, and of each open element."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial

from ..base.memo import Memo
from ..grammar.automaton import Automaton, State
from ..grammar.declarations import Attribute, ElementType
from ..grammar.references import Reference
from ..grammar.rules import is_free, is_linked, value_fault
from ..xml.namespaces import Overrides
from ..xml.tape import EVERY_VALUE, AttributeTest

_MOST_SETTLED = 20_000
_NO_STATE = State(0)


class LinkedAttribute:
    """An attribute whose validity depends on the rest of the document."""

    def __init__(self, declared: ElementType, attribute: Attribute) -> None:
        self.declared = declared
        self.attribute = attribute
        self.name = attribute.name
        # An empty default counts only as a member of a variable.
        is_member = attribute.reference and attribute.reference.role == "member"
        self.default = attribute.default or ("" if is_member else None)

    def text_in(self, tag: list[str]) -> str | None:
        text = value_in(tag, self.name)
        return self.default if text is None else text


class ElementChecks:
    """An element type, arranged for checking many instances.

    `faults` has for each attribute None if any text will do, and else a cache from a
    text to what is wrong with it.
    """

    def __init__(
        self, declared: ElementType, automaton: Automaton, has_free_prefix: bool
    ) -> None:
        attributes = declared.attributes.values()
        self.declared = declared
        self.name = declared.name
        self.automaton = automaton
        self.start = automaton.start
        self.faults = {
            each.name: None if is_free(each) else Memo(partial(value_fault, each))
            for each in attributes
        }
        self.required = frozenset([each.name for each in attributes if each.required])
        self.attribute_test = AttributeTest(self._faults_of, self.required)
        self.unlinked_attribute_test = AttributeTest(
            self._faults_or_link, self.required
        )
        """Fails also for each attribute that is linked."""
        self.links = [
            LinkedAttribute(declared, each)
            for each in attributes
            if is_linked(declared, each)
        ]
        self.has_linked_default = any(each.default is not None for each in self.links)
        self.has_free_prefix = has_free_prefix
        self.is_empty = declared.content.form == "empty"
        self.has_text = declared.content.has_text
        self.has_typed_text = not declared.has_plain_text
        self.may_be_plain_leaf = self.start.final and not (
            has_free_prefix or self.has_typed_text or self.has_linked_default
        )

    def _faults_of(self, name: str) -> Mapping[str, object] | None:
        return self.faults.get(name, EVERY_VALUE)

    def _faults_or_link(self, name: str) -> Mapping[str, object] | None:
        attribute = self.declared.attributes.get(name)
        is_link = attribute is not None and is_linked(self.declared, attribute)
        return EVERY_VALUE if is_link else self._faults_of(name)


class ElementFrame:
    """Where an element stands, and until its end tag, how its content has gone so far.

    `name` is as written, and `checks` is None if that is not declared. The element is
    number `ordinal` of its file, counting from 0, and the `nth` of its name in its
    parent. `location` is for `Events.position`.
    """

    __slots__ = (
        "name",
        "parent",
        "checks",
        "nth",
        "ordinal",
        "location",
        "namespaces",
        "state",
        "last_child",
        "last_nth",
        "counts",
        "text",
        "has_stray_content",
    )

    name: str
    parent: ElementFrame | None
    checks: ElementChecks | None
    state: State
    text: list[str] | None

    def __init__(self) -> None:
        """The frame around a root, which has no name."""
        self._reset("", None)

    def _reset(self, name: str, parent: ElementFrame | None) -> None:
        self.name = name
        self.parent = parent
        self.checks = self.text = None
        self.state = _NO_STATE
        self.namespaces: Overrides = ()
        self.last_child = ""
        self.counts: dict[str, int] | None = None
        self.has_stray_content = False
        self.nth = self.ordinal = self.location = self.last_nth = 0

    def child(self, name: str, ordinal: int) -> ElementFrame:
        """The frame of the next child."""
        frame: ElementFrame = ElementFrame.__new__(ElementFrame)
        frame._reset(name, self)
        frame.nth, frame.ordinal = self.count_child(name), ordinal
        return frame

    def count_child(self, name: str) -> int:
        """Count one more child, and return how many have its name.

        A run of one name is counted in `last_nth`, so most parents need no dictionary.
        """
        if name != self.last_child:
            if self.last_nth:
                if self.counts is None:
                    self.counts = {}
                self.counts[self.last_child] = self.last_nth
                self.last_nth = self.counts.get(name, 0)
            self.last_child = name
        self.last_nth += 1
        return self.last_nth


class Shortcut:
    """Checks most values of one linked attribute, in one document, with a look-up or two.

    `known` are the keys that the whole value may refer to, and `spaces` those that it
    defines a key in. `settled` has the values that were sound before. With `ahead`, a
    word that is not known yet is put there, to be looked for at the document's end.
    """

    def __init__(
        self,
        known: Collection[str],
        spaces: list[dict[str, int]],
        is_token: bool,
        reference: Reference,
    ) -> None:
        self.known = known
        self.spaces = spaces
        self.is_token = is_token
        self.by = reference.by
        self.after = reference.after
        self.variables = reference.variables
        self.settled: set[object] = set()
        self.ahead: list[tuple[ElementFrame, LinkedAttribute, str]] | None = None

    def _key(self, text: str, tag: list[str]) -> object:
        """A value, with those of the attributes that say how to read it."""
        if self.by or self.after:
            return text, value_in(tag, self.by), value_in(tag, self.after)
        return text

    def settles(
        self, link: LinkedAttribute, text: str, tag: list[str], frame: ElementFrame
    ) -> bool:
        """Whether a value needs no closer look. A key that it defines is noted."""
        if self.ahead is not None:
            if not text or " " in text:
                return False
            if text not in self.known:
                self.ahead.append((frame, link, text))
            return True
        if text in self.known or self._key(text, tag) in self.settled:
            return True
        if not (self.spaces and text) or (self.is_token and " " in text):
            return False
        keys: dict[str, int]
        for keys in self.spaces:
            if text in keys:
                return False
        if self.variables is not None and self.variables.may_occur_in(text):
            return False
        for keys in self.spaces:
            keys[text] = frame.location
        return True

    def settle(self, text: str, tag: list[str]) -> None:
        if len(self.settled) >= _MOST_SETTLED:
            self.settled.clear()
        self.settled.add(self._key(text, tag))


def value_in(tag: list[str], name: str) -> str | None:
    """An attribute's text in a list of names and values."""
    for at in range(0, len(tag), 2):
        if tag[at] == name:
            return tag[at + 1]
    return None
