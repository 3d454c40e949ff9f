"""`rename` and `remove(cascade=True)`: the edits that follow a key to the references to it.

A rename is first tried on copies of the texts. If it is refused, nothing has changed.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from typing import TypeAlias, cast

from ..base.errors import XmlError, quoted
from ..element import Element
from ..grammar.key_resolver import Value
from ..grammar.value_checks import key_text
from ..model.slots import BaseElement
from ..model.tree import content
from .mentions import Mention, mentions
from .reference_scan import (
    FoundReference,
    Referent,
    ResolvedReferences,
    WordSearch,
    keys_in,
    lost_keys,
)
from .text_locations import (
    AttributeValue,
    Comments,
    TextLocation,
    attribute_values,
    key_of,
)

_NewKeys: TypeAlias = dict[AttributeValue, str]

_Renames: TypeAlias = dict[str, dict[str, Referent]]
"""By old key, then by new key: which references are to change."""

_Edits: TypeAlias = dict[AttributeValue, dict[int, tuple[str, str]]]
"""By attribute, then by offset in it: the old key and the new one."""

_Updated: TypeAlias = dict[tuple[TextLocation, int], str]
"""Each new key, by its attribute and its offset in the edited text."""


def rename(
    root: Element, pairs: Sequence[tuple[Element, str]], comments: Comments
) -> list[Mention]:
    try:
        # A binding's code file may add pairs or refuse them: see docs/code.md.
        pairs = getattr(root, "_before_rename", list)(list(pairs))
        keys = [(key_of(element), new) for element, new in pairs]
        if len({id(element) for element, _ in pairs}) < len(pairs):
            raise XmlError("an element is listed twice")
        wanted = {key: new for key, text in keys if (new := _checked(key, text))}
        return _rename(root, wanted, comments) if wanted else []
    except ValueError as error:
        raise XmlError(f"cannot rename: {error}") from None


def _checked(key: AttributeValue, new: str) -> str | None:
    """The new key in its normal spelling, or None if it is the old one."""
    if not new:
        raise XmlError("a key cannot be empty")
    key.parsed(new)
    reference = key.declared.reference
    if reference and reference.reserved:
        was, now = (re.search(reference.reserved, text) for text in (key.text, new))
        if was and not (now and now[0] == was[0]):
            raise XmlError(
                f"{key}: programs that read the document look for {quoted(was[0])}"
                f" in {quoted(key.text)}; choose a name that keeps it there"
            )
    return None if (new := key_text(key.declared, new)) == key.text else new


def _rename(root: Element, wanted: _NewKeys, comments: Comments) -> list[Mention]:
    words = {*filter(None, (key.text for key in wanted)), *wanted.values()}
    search = WordSearch(root, words, comments)
    before = ResolvedReferences(search, {})
    new_keys = {each: new for key, new in wanted.items() for each in before.group(key)}
    _refuse_clashes(before, new_keys)
    moving = defaultdict(list)
    for key, new in new_keys.items():
        moving[key.text, new].append(key)
    renames: _Renames = defaultdict(dict)
    for (old, new), owners in moving.items():
        renames[old][new] = before.referent(old, owners)
    edits: _Edits = defaultdict(dict)
    _add_edits(before, renames, edits)
    texts, updated = _edited_texts(edits, new_keys)
    after = ResolvedReferences(search, texts)
    if indirect := _composed_renames(before, after):
        _add_edits(before, indirect, edits)
        texts, updated = _edited_texts(edits, new_keys)
        after = ResolvedReferences(search, texts)
    _refuse_misreadings(after, updated)
    for location, value in [(at, at.parsed(text)) for at, text in texts.items()]:
        setattr(location.element, location.field, value)
    referents = {
        old: Referent(*map(frozenset().union, *by_new.values()))
        for old, by_new in renames.items()
    }
    return mentions(after, referents, updated, _now_dangling(after, edits))


def _refuse_clashes(before: ResolvedReferences, new_keys: _NewKeys) -> None:
    """A new key must be unique among all the elements that one reference may mean."""
    searched_together = {
        group
        for declared in before.search.root._info.grammar.elements.values()
        for attribute in declared.attributes.values()
        if attribute.reference
        for form in attribute.reference.forms
        for group in form.groups
    }
    # For each key after the rename: the old text, spaces and element of those that have it.
    owners = defaultdict(set)
    for key in {*new_keys, *(key for keys in before.keys.values() for key in keys)}:
        owner = key.text, key.key_spaces, key.element.xml_name
        owners[new_keys.get(key, key.text)].add(owner)
    built_in = {
        (space, found.part.key)
        for found in before.references
        if found.is_built_in and not before.keys.get(found.part.key)
        for space in found.part.spaces
    }
    for key, new in new_keys.items():
        own = key.key_spaces
        rivals = own.union(*(k for k in searched_together if own.intersection(k)))
        for old, spaces, name in owners[new]:
            if old != key.text and rivals & spaces:
                raise XmlError(f"a <{name}> is named {quoted(new)} already")
        if (key.element._info.name, new) in built_in:
            raise XmlError(f"{quoted(new)} is built in, and the document refers to it")


def _add_edits(before: ResolvedReferences, renames: _Renames, edits: _Edits) -> None:
    for found in before.references:
        for new, referent in renames.get(found.part.key, {}).items():
            if (origin := found.origin) and referent.is_certain(found):
                edits[origin[0]].setdefault(origin[1], (found.part.key, new))


def _composed_renames(
    before: ResolvedReferences, after: ResolvedReferences
) -> _Renames:
    """The keys that have changed because they are made from a variable's renamed member."""
    if len(before.composed) != len(after.composed):
        return {}
    staying = set(after.composed)
    return {
        old: {new: Referent(frozenset({space}), frozenset(after.key_counts[old]))}
        for (space, old), (_, new) in zip(before.composed, after.composed, strict=True)
        if (space, old) not in staying
    }


def _edited_texts(
    edits: _Edits, new_keys: _NewKeys
) -> tuple[dict[AttributeValue, str], _Updated]:
    """The new text of each attribute. A key that is itself renamed needs no other edit."""
    for key in new_keys:
        edits.pop(key, None)
    texts = dict(new_keys)
    updated: _Updated = {}
    for location, by_offset in edits.items():
        text, done = "", 0
        for offset, (old, new) in sorted(by_offset.items()):
            if offset < done:
                raise XmlError(f"{location}: {quoted(old)} overlaps another key")
            updated[location, len(text) + offset - done] = new
            text += location.text[done:offset] + new
            done = offset + len(old)
        texts[location] = text + location.text[done:]
    return texts, updated


def _refuse_misreadings(after: ResolvedReferences, updated: _Updated) -> None:
    """A new key may hold a list's separator, or be a word that a pattern treats as no key."""
    read = {(found.origin, found.part.key) for found in after.references}
    for origin, key in updated.items():
        if (origin, key) not in read:
            raise XmlError(
                f"{origin[0]} would not be read as referring to {quoted(key)};"
                " choose another name"
            )


def _now_dangling(after: ResolvedReferences, edits: _Edits) -> Iterator[FoundReference]:
    """The references that are made from a renamed member, and no longer match a key."""
    composed = set(after.composed)
    for found in after.references:
        key, site = found.part.key, found.value.site
        is_changed = any(at in edits and at is not site for at, _, _ in found.ranges)
        exists = any(
            space in after.key_counts[key] or (space, key) in composed
            for space in found.part.spaces
        )
        if is_changed and not (exists or found.is_built_in):
            yield found


def remove_references(
    root: BaseElement,
    first: Element,
    comments: Comments,
    remove: Callable[[Element], object],
) -> list[Element]:
    """Follow up the removal of `first`. Returns it, and every element that went after it."""
    removed, latest = [first], [first]
    while latest:  # an element that goes may have had keys of its own
        resolved, lost = lost_keys(root, keys_in(latest), comments)
        kept = {f.origin for f in resolved.references if _must_stay(resolved, f)}
        by_site = defaultdict(list)
        for found in resolved.references:
            referent = lost.get(found.part.key)
            if referent and referent.is_certain(found) and found.origin not in kept:
                by_site[found.value.site].append(found)
        to_remove = [
            resolved.search.candidates[id(element)].path
            for references in by_site.values()
            for element in _take_out(resolved, references)
        ]
        latest = _remove_upwards(to_remove, remove)
        removed += latest
    return removed


def _must_stay(resolved: ResolvedReferences, found: FoundReference) -> bool:
    """Whether it is put together from several texts, or the settings say to keep it."""
    site, form = found.value.site, found.value.form
    if not (found.origin and form) or form.keep == "always":
        return True
    return any(
        re.search(pattern, value.text)
        for element in resolved.search.candidates[id(site.element)].path
        for name, value in attribute_values(element).items()
        if (pattern := form.keep_in.get(f"{element._info.name}@{name}"))
    )


def _take_out(
    resolved: ResolvedReferences, references: list[FoundReference]
) -> Iterator[BaseElement]:
    """Edit some references out of one value, or yield the elements that must go instead."""
    site, reference, text, form, _ = value = references[0].value
    keys = set()
    for found in references:
        location, start, end = found.ranges[0]
        assert location is not None
        if location.element is site.element:
            keys.add((found.part.key, found.part.spaces))
        elif end - start == len(location.text) and not resolved.is_in_step(location):
            yield location.element  # the member of a variable
    if not (keys and form) or (form.pattern and not form.match(text)):
        return  # where the keys are depends on a variable
    if rest := reference.without(text, form, keys):
        _write(resolved, value, rest)
    elif site.declared.required or site.declared.default or reference.needed:
        yield site.element
    else:
        setattr(site.element, site.field, site.declared.default)


def _write(
    resolved: ResolvedReferences, value: Value[AttributeValue], text: str
) -> None:
    """Store a value. If two attributes share it, leave one of them as it is where possible."""
    site, separator = value.site, value.reference.separator
    first = resolved.ranges(value)[0].location or site
    if first is site:
        site.write(text)
    elif text.startswith(first.text + separator):
        site.write(text.removeprefix(first.text + separator))
    elif text.endswith(separator + site.text):
        first.write(text.removesuffix(separator + site.text))
    else:
        setattr(first.element, first.field, first.declared.default)
        site.write(text)


def _remove_upwards(
    paths: list[tuple[BaseElement, ...]], remove: Callable[[Element], object]
) -> list[Element]:
    """Remove the last element of each path, or else the parent that requires it.

    One that the root requires stays.
    """
    removed: list[Element] = []
    for depth in range(max(map(len, paths), default=0), 1, -1):
        by_parent: dict[int, dict[int, tuple[BaseElement, ...]]] = defaultdict(dict)
        for path in paths:
            if len(path) == depth:
                by_parent[id(path[-2])][id(path[-1])] = path
        for children in by_parent.values():
            *above, parent, _ = next(iter(children.values()))
            if _requires(parent, children):
                paths.append((*above, parent))
                continue
            for path in children.values():
                removed.append(cast("Element", path[-1]))
                remove(removed[-1])
    return removed


def _requires(parent: BaseElement, ids: Container[int]) -> bool:
    """Whether an element matches its content model now, and would not without some children."""
    if not (name := parent._info.name):
        return False
    nodes = [n for n in content(parent) if not isinstance(n, str) and n._info.name]
    accepts = parent._info.grammar.automata[name].accepts
    rest = (node._info.name for node in nodes if id(node) not in ids)
    return not accepts(rest) and accepts(node._info.name for node in nodes)
