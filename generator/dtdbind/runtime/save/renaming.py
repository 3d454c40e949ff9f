"""The old tags of an element that has been given another name."""

from __future__ import annotations

from functools import lru_cache

from ..base.syntax import checked_name, prefix_of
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
    """An element's name in its old tags. A new name takes the prefix that the file used."""
    written = original.name(old)
    if live.xml_name == old.xml_name:
        return written
    prefix = prefix_of(written.decode())
    return with_prefix(checked_name(live.xml_name), prefix).encode()


def name_edits(live: BaseElement, old: BaseElement, original: Original) -> list[Edit]:
    starts = [original.start(old) + 1]
    if not original.is_empty_tag(old):
        starts.append(original.end_tag(old)[0] + 2)
    size, name = len(original.name(old)), written_name(live, old, original)
    return [Edit(start, start + size, name) for start in starts]
