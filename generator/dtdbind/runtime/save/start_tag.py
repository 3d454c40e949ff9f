"""Patching a start tag that is in the source: its attributes, and its name with the end tag's."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import groupby

from ..base.syntax import (
    attribute_markup,
    checked_name,
    collapse,
    escape_between,
    prefix_of,
)
from ..grammar.declarations import Grammar
from ..model.alignment import recut
from ..model.slots import BaseElement
from ..model.spelling import expanded
from ..write.tags import WRONG_VALUE, Tags, attribute_texts
from ..xml.markup import Edit
from ..xml.namespaces import (
    Scope,
    declaration_of,
    declarations_in,
    outermost,
    with_prefix,
)
from .original import Original, WrittenAttribute

Changes = dict[str, str | None]
"""The new text of some attributes, by the DTD's names. None is for one that goes."""

_SPARE_SPACE = re.compile(rb"^\s|\s\s|\s$")
_TOKEN = re.compile(r"&[^;]+;|[ \t\r\n]+|[^& \t\r\n]+")
_SPACE = re.compile(r"\r\n|[\t\r\n]")


def changed_attributes(live: BaseElement, old: BaseElement) -> Changes:
    """They are compared as text, since to `==` another time zone is no change."""
    now, before = attribute_texts(live), attribute_texts(old)
    always_written = set(live._origin.always_written) - set(old._origin.specified)
    return {
        name: now.get(name)
        for name in now | before
        if now.get(name) != before.get(name) or name in always_written
    }


def _respelt(
    markup: str, text: str, quote: str, entities: Mapping[str, str], is_list: bool
) -> str:
    """Markup for an attribute's new text that keeps the references and line breaks of the old.

    In a list, any run of white space counts as one space (XML 1.0, section 3.3.3).
    """
    if "&" not in markup and markup.isprintable() and not (is_list and "  " in markup):
        return escape_between(text, quote)

    def value_of(token: str) -> str:
        if token[0] != "&":
            return " " if is_list and token[0] in " \t\r\n" else _SPACE.sub(" ", token)
        if (replacement := entities.get(token[1:-1])) is None:
            return expanded(token, {})
        return "".join(map(value_of, _TOKEN.findall(replacement.replace("\r", " "))))

    tokens = _TOKEN.findall(markup)
    values = [*map(value_of, tokens)]
    parts: list[tuple[bool, str]] = []  # each says whether it is markup already
    for token, value, new in zip(tokens, values, recut(values, text), strict=True):
        before, found, after = new.partition(value) if value else (new, "", "")
        parts += (
            (False, before),
            (True, token if found == value else ""),
            (False, after),
        )
    result = "".join(
        run if is_markup else escape_between(run, quote)
        for is_markup, group in groupby((p for p in parts if p[1]), lambda p: p[0])
        for run in ["".join(part for _, part in group)]
    )
    # A CR and an LF that come to stand together would read as one space.
    is_right = "".join(map(value_of, _TOKEN.findall(result))) == text
    return result if is_right else escape_between(text, quote)


class StartTag:
    """The start tag of `old` in the source, to be edited so that it reads as that of `live`.

    `around` is the namespace scope outside the tag, if edits have changed that. With
    `has_other_defaults`, the tag now stands under another DOCTYPE, or gets another name.
    """

    def __init__(
        self,
        live: BaseElement,
        old: BaseElement,
        original: Original,
        tags: Tags,
        around: Scope | None,
        has_other_defaults: bool,
    ) -> None:
        self._live, self._old, self._original, self._tags = live, old, original, tags
        self._around = around
        self._has_other_defaults = has_other_defaults
        self._name = original.name(old).decode()

    def edits(self, changes: Changes) -> tuple[list[Edit], Scope | None]:
        """The edits, and the scope inside the tag if that is no longer as in the source."""
        was, own = self._old_namespaces(changes)
        written = self._written(was.within(own))
        if self._has_other_defaults:
            changes = self._with_defaults_spelt_out(changes, written, own)
        self._tags.check_absent(self._live, [n for n in changes if changes[n] is None])

        edits, declared, staying = [], dict(own), [self._name]
        for name, attribute in written.items():
            if (text := changes.get(name, "")) is None:
                edits.append(Edit(*attribute.span))
                for prefix in declarations_in({attribute.name: ""}):
                    del declared[prefix]
                continue
            staying.append(attribute.name)
            if self._live._origin.has_dtd_names:
                edits += self._new_name(name, attribute)
            if name in changes:
                edits.append(self._new_value(name, attribute, text))
                declared |= declarations_in({attribute.name: text})

        around = self._around or was
        added = {n: t for n, t in changes.items() if t is not None and n not in written}
        if added:
            _, added = self._tags.with_prefixes(
                self._live, "", added, around.within(declared)
            )
            declared |= declarations_in(added)
        if not self._around and declared == own:
            return edits + self._additions(added, written), None
        # A name may have lost the declaration of its prefix.
        before, now = was.within(own).bound, around.within(declared).bound
        for prefix in filter(None, dict.fromkeys(map(prefix_of, staying))):
            if prefix in before and prefix not in now:
                added[declaration_of(prefix)] = declared[prefix] = before[prefix]
        inner = around.within(declared, self._name)
        return edits + self._additions(added, written), inner

    def _old_namespaces(self, changes: Changes) -> tuple[Scope, dict[str, str]]:
        """The scope around the tag in the source, and the tag's own declarations."""
        original, grammar = self._original, self._original.grammar
        if (
            self._around
            or self._has_other_defaults
            or any(":" in name or name == "xmlns" for name in changes)
            or (
                (grammar.namespaces or grammar.default_namespaces)
                and original.has_own_prefixes
            )
        ):
            return original.scope_around(self._old), original.declarations(self._old)
        return outermost(grammar), {}  # they do not matter, and are slow to find

    def _written(self, scope: Scope) -> dict[str, WrittenAttribute]:
        """The attributes in the tag, by the DTD's names for them."""
        written, info = self._original.attributes(self._old), self._old._info
        if not written:
            return {}
        names = scope.dtd_attribute_names(self._name, [each.name for each in written])
        return {
            info.grammar.attribute_name(info, name, names): attribute
            for name, attribute in zip(names, written, strict=True)
        }

    def _with_defaults_spelt_out(
        self,
        changes: Changes,
        written: dict[str, WrittenAttribute],
        own: dict[str, str],
    ) -> Changes:
        """The changes, and what the tag must now say that it could leave unsaid before."""
        live, changes = self._live, dict(changes)
        is_renamed = live.xml_name != self._old.xml_name
        for name, text in attribute_texts(live).items():
            if name in written:  # the old DOCTYPE may have taken spaces away
                markup = self._original.text[slice(*written[name].value)]
                if text == collapse(text) and _SPARE_SPACE.search(markup):
                    changes[name] = text
            elif not self._tags.is_implied(live, name, text):
                changes[name] = text
            elif is_renamed and name not in live._origin.always_written:
                changes.pop(name, None)  # a default that comes with the new name
        spelt = {attribute.name for attribute in written.values()}
        for prefix, uri in own.items():  # a DOCTYPE or the DTD may have declared it
            if declaration_of(prefix) not in spelt:
                changes[declaration_of(prefix)] = uri
        return changes

    def _new_name(self, name: str, attribute: WrittenAttribute) -> list[Edit]:
        old = attribute.name.encode()
        new = _in_place_of(old, name, self._original.grammar)
        at = self._original.text.index(old, attribute.span[0])
        return [Edit(at, at + len(old), new)] if new != old else []

    def _new_value(self, name: str, attribute: WrittenAttribute, text: str) -> Edit:
        markup = self._original.text[slice(*attribute.value)].decode()
        declared = self._live._info.attributes.get(name)
        is_list = declared is not None and declared.is_list
        entities = self._original.whole.doctype.entities
        new = _respelt(markup, text, attribute.quote, entities, is_list)
        return Edit(*attribute.value, new.encode())

    def _additions(
        self, added: dict[str, str], written: dict[str, WrittenAttribute]
    ) -> list[Edit]:
        """New attributes follow the last one, in its kind of quotes."""
        at, quote = self._original.start(self._old) + 1 + len(self._name.encode()), '"'
        for last in written.values():
            at, quote = last.span[1], last.quote
        return [
            Edit(at, at, attribute_markup(name, text, quote).encode())
            for name, text in added.items()
        ]


def has_bare_tag(element: BaseElement) -> bool:
    """True only if the element has no attribute that its tag must spell out."""
    if element._extra is not None or element._origin.specified:
        return False
    try:
        return len(element._layout.write(element)) == 1 + len(element._layout.name)
    except WRONG_VALUE:
        return False


def written_name(live: BaseElement, old: BaseElement, original: Original) -> bytes:
    """An element's name in its old tags."""
    written = original.name(old)
    if live.xml_name == old.xml_name and not live._origin.has_dtd_names:
        return written
    return _in_place_of(written, live.xml_name, original.grammar)


@lru_cache(256)
def _in_place_of(written: bytes, name: str, grammar: Grammar) -> bytes:
    """One of the DTD's names with the file's prefix, unless a spelling gives it another."""
    if grammar.spellings.get(written.decode()) != checked_name(name):
        name = with_prefix(name, prefix_of(written.decode()))
    return name.encode()


def name_edits(live: BaseElement, old: BaseElement, original: Original) -> list[Edit]:
    written = original.name(old)
    name = _in_place_of(written, live.xml_name, original.grammar)
    if name == written:
        return []
    start = original.start(old) + 1
    edits = [edit_of(start, start + len(written), name)]
    start, end = original.end_tag(old)
    if start < end:
        edits.append(edit_of(start + 2, start + 2 + len(written), name))
    return edits


def edit_of(start: int, end: int, text: bytes) -> Edit:
    """Compiled, this is three times as quick as a call of the class."""
    return tuple.__new__(Edit, (start, end, text))
