"""The old tags of an element that has been given another name."""

from __future__ import annotations

from functools import lru_cache

from ..base.syntax import checked_name, prefix_of
from ..grammar.declarations import Grammar
from ..model.element_info import ElementInfo
from ..model.slots import BaseElement
from ..write.tags import namespace_of
from ..xml.markup import Edit
from ..xml.namespaces import outermost, with_prefix
from .original import Original


def keeps_tags(live: BaseElement, old: BaseElement) -> bool:
    """Whether the old tags can serve. With another name, that takes the same namespace."""
    if live.xml_name == old.xml_name:
        return True
    prefix = prefix_of(old.xml_name)
    is_same_prefix = prefix_of(live.xml_name) == prefix
    return is_same_prefix and _have_same_namespace(live._info, old._info, prefix)


@lru_cache(256)
def _have_same_namespace(new: ElementInfo, old: ElementInfo, prefix: str) -> bool:
    scope = outermost(old.grammar)
    namespace = namespace_of(old, (), prefix, scope, True)
    return namespace_of(new, (), prefix, scope, True) == namespace


def written_name(live: BaseElement, old: BaseElement, original: Original) -> bytes:
    """An element's name in its old tags."""
    written = original.name(old)
    if live.xml_name == old.xml_name and not live._origin.has_dtd_names:
        return written
    name = checked_name(live.xml_name)
    return in_place_of(written.decode(), name, original.grammar).encode()


def in_place_of(written: str, name: str, grammar: Grammar) -> str:
    """One of the DTD's names with the file's prefix, unless a spelling gives it another."""
    if grammar.spellings.get(written) == name:
        return name
    return with_prefix(name, prefix_of(written))


def name_edits(live: BaseElement, old: BaseElement, original: Original) -> list[Edit]:
    written, name = original.name(old), written_name(live, old, original)
    if name == written:
        return []
    starts = [original.start(old) + 1]
    if not original.is_empty_tag(old):
        starts.append(original.end_tag(old)[0] + 2)
    return [Edit(start, start + len(written), name) for start in starts]
