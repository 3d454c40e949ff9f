"""`load` and `loads`: from a file or a text to a `Document`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from .base.errors import XmlError, counted
from .base.files import FilePath, Input, check_size
from .document import Document, document_of
from .element import Element
from .model.element_info import Binding
from .model.tree import elements
from .read.reading import read, warn_of_drift
from .xml.expanded_source import ExpandedSource
from .xml.includes import expand_source, read_source
from .xml.source import Source


def roots_for(binding: Binding, root: type[Element] | None) -> Sequence[str]:
    if root is None:
        return binding.grammar.roots
    names = []
    if isinstance(root, type) and issubclass(root, Element):
        names = [a.name for a in binding.infos.values() if issubclass(a.cls, root)]
        if not names and issubclass(binding.unknown.cls, root):
            names = [binding.unknown.name]
    if not names:
        raise TypeError(f"root must be a class of this package, not {root!r}")
    return names


def load(
    binding: Binding,
    source: Input | Source,
    root: type[Element] | None,
    strict: bool,
    includes: FilePath | None,
) -> Document[Any]:
    text = source if isinstance(source, Source) else read_source(source)
    expanded = expand_source(binding.grammar, text, includes)
    element, drift = read(binding, expanded, roots_for(binding, root))
    document = document_of(element, expanded)
    if expanded.parts:
        document._loaded = WeakValueDictionary(enumerate(elements(element)))
    if strict:
        _refuse_problems(document, expanded)
    warn_of_drift(binding, expanded, drift, "Document.validate() lists them")
    return document


def loads(
    binding: Binding,
    data: bytes | str,
    root: type[Element] | None,
    strict: bool,
    includes: FilePath | None,
) -> Document[Any]:
    check_size(len(data), "<string>")
    source = Source(data if isinstance(data, str) else bytes(data), "<string>")
    return load(binding, source, root, strict, includes)


def _refuse_problems(document: Document[Any], expanded: ExpandedSource) -> None:
    from .check.user_rules import rule_violations_in, with_rule_violations
    from .check.validator import validate
    from .xml.events import Events

    events = partial(Events, document.root._info.grammar, expanded)
    violations = rule_violations_in(document.root, document)
    if problems := with_rule_violations(validate(events()), violations, events()):
        message = (
            f"{counted(len(problems), 'problem')}; without strict=True, the file opens"
        )
        raise XmlError(message, file=expanded.source.name, problems=problems)
