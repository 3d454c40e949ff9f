"""From a file to the text that is parsed, following its entities and XIncludes if asked.

Most documents refer to nothing, so the modules that follow references are imported
only when one does.
"""

from __future__ import annotations

from ..base.files import FilePath, Input, name_of, path_of, read_all
from ..grammar.declarations import Grammar
from .doctype import read_doctype
from .expanded_source import ExpandedSource
from .locations import Folder
from .source import Source


def read_source(source: Input) -> Source:
    if hasattr(source, "__fspath__"):  # which is slow enough to call only once
        source = source.__fspath__()
    name = name_of(source)
    return Source(read_all(source, name), name, path_of(source))


def expand_source(
    grammar: Grammar, source: Source, includes: FilePath | Folder | None
) -> ExpandedSource:
    """`includes` is the folder from which other files may be read, if any may."""
    if includes is None:
        doctype = read_doctype(grammar, source.text, source.name)
        return ExpandedSource(source, doctype, source.text)
    from .expander import expand

    folder = includes if isinstance(includes, Folder) else Folder(includes)
    return expand(grammar, source, folder)


def with_entities_expanded(
    grammar: Grammar, expanded: ExpandedSource
) -> ExpandedSource:
    """The same document, with a tag in its text even for an element that an entity holds."""
    if expanded.folder is not None or not expanded.doctype.has_markup_entities:
        return expanded
    if expanded.expansion is None:
        from .expander import expand

        expanded.expansion = expand(grammar, expanded.source, None, expanded.doctype)
    return expanded.expansion
