"""`remove(cascade=True)`: taking out the references to the keys of removed elements."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from typing import cast

from ..element import Element
from ..grammar.key_resolver import Value
from ..model.element_info import BaseElement
from ..model.tree import content
from .reference_scan import FoundReference, ResolvedReferences, lost_keys
from .text_locations import AttributeValue, Comments, attribute_values


def cascade(
    root: BaseElement,
    first: Element,
    comments: Comments,
    remove: Callable[[Element], object],
) -> list[Element]:
    """Follow up the removal of `first`. Returns it, and every element that went after it."""
    removed, latest = [first], [first]
    while latest:  # an element that goes may have had keys of its own
        resolved, lost = lost_keys(root, latest, comments)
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
