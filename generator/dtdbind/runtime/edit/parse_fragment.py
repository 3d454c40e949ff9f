"""Reading a fragment of XML as if it stood in a document."""

from __future__ import annotations

from copy import copy

from ..base.errors import XmlError
from ..base.files import check_size
from ..base.syntax import attribute_markup
from ..model.element_info import ElementInfo
from ..model.slots import BaseElement
from ..model.tree import content
from ..read.reading import read, warn_of_drift
from ..save.original import Original
from ..write.tags import attribute_texts
from ..xml.expanded_source import ExpandedSource
from ..xml.includes import expand_source
from ..xml.namespaces import declaration_of, declarations_in
from ..xml.source import Source
from .editor import Editor
from .fitting import name_of


def parse(editor: Editor, info: ElementInfo, text: str) -> BaseElement:
    """The fragment is read inside a made-up root that declares the prefixes of the real one."""
    check_size(len(text), "<string>")
    root, loaded = editor.root, editor.source
    if loaded and root._origin.expanded is loaded:
        original = Original(info.binding, loaded)
        namespaces = original.declarations(original.old_self(root))
    else:
        namespaces = declarations_in(attribute_texts(root))
    declarations = "".join(
        attribute_markup(declaration_of(prefix), uri)
        for prefix, uri in namespaces.items()
    )
    start_tag = f"<fragment{declarations}>"
    source = Source(f"{start_tag}{text}</fragment>", "<string>")
    doctype = copy(
        loaded.main_doctype
        if loaded
        else expand_source(info.grammar, source, None).doctype
    )
    doctype.prolog = copy(doctype.prolog)
    # The negative column keeps the made-up tag out of the positions in messages.
    doctype.prolog.text, doctype.prolog.end = b"", (1, -len(start_tag))
    expanded = ExpandedSource(source, doctype, source.text)
    top, drift = read(info.binding, expanded)
    nodes = [node for node in content(top) if not isinstance(node, str) or node.strip()]
    if len(nodes) != 1 or not (
        isinstance(nodes[0], BaseElement) and nodes[0]._info is info
    ):
        found = ", ".join(map(name_of, nodes)) or "nothing"
        raise XmlError(f"expected one <{info.name}>, found {found}", file=source.name)
    advice = "Document.validate() lists them once it is inserted"
    warn_of_drift(info.binding, expanded, drift, advice)
    return nodes[0]
