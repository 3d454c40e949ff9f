"""The documents of the old DTD, as evidence of what the new one breaks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from ...binding.plan import BindingPlan
from ...runtime.base.errors import XmlError
from ...runtime.check.validator import validate
from ...runtime.grammar.declarations import Grammar
from ...runtime.xml.events import Events
from .changes import Effect, Severity, on_documents
from .examples import written
from .fragments import MOST_ELEMENTS, Fragment, Given
from .instances import Instances

UNUSED = on_documents(
    Severity.COMPATIBLE,
    "no valid old document has this element, given the roots (see --root)",
)
STILL_VALID = on_documents(Severity.COMPATIBLE, "old documents stay valid")

# An example takes time for each attribute that its elements declare. This many, over
# all examples, is several times what comparing DocBook with JATS takes.
_MOST_ATTRIBUTES = 1_000_000


class Evidence:
    """Both DTDs as written, without their settings."""

    def __init__(self, old: BindingPlan, new: BindingPlan) -> None:
        self.old, self.new = old.schema, new.schema
        self.old_roots, self.new_roots = old.roots, new.roots
        self._allowance = _MOST_ATTRIBUTES
        self.old_grammar, self.new_grammar = _grammar(old), _grammar(new)

    @cached_property
    def old_instances(self) -> Instances:
        return Instances(self.old, self.old_roots)

    @cached_property
    def new_instances(self) -> Instances:
        return Instances(self.new, self.new_roots)

    def document(self, name: str, given: Given, markup: str = "") -> Fragment | None:
        """The smallest old document in which a `name` has these attributes and markup."""
        instances = self.old_instances
        return instances.document(name, instances.variants(name, given, markup))

    def example(
        self,
        document: Fragment | None,
        *,
        referrers: Mapping[str, str] | None = None,
        subset: str = "",
        entities: Mapping[str, str] | None = None,
    ) -> str | None:
        """The document's text, once the validator has found it valid under the old DTD.

        `entities` are the old ones that it uses.
        """
        if document is None or document.size > MOST_ELEMENTS:
            return None
        declared = (self.old.elements[name].attributes for name in document.names())
        self._allowance -= sum(map(len, declared))
        if self._allowance < 0:
            return None
        text = written(document, self.old, referrers or {}, subset)
        # A parser takes time for each entity, and a DTD may have thousands.
        self.old_grammar.entities = entities or {}
        return text if _is_valid(text, self.old_grammar) else None

    def breaks(self, message: str, document: Fragment) -> Effect:
        """The effect of a change that certainly invalidates this document."""
        return on_documents(Severity.BREAKS, message, self.example(document))

    def suspected(self, message: str, *examples: str | None) -> Effect:
        """The effect of a change that is known to break only if one of these proves it."""
        for example in examples:
            if example and not _is_valid(example, self.new_grammar):
                return on_documents(Severity.BREAKS, message, example)
        return on_documents(Severity.MAY_BREAK, f"{message}, but no example was found")


def _grammar(side: BindingPlan) -> Grammar:
    return replace(
        side.schema.grammar(), roots=side.roots, entities={}, external_entities={}
    )


def _is_valid(text: str, grammar: Grammar) -> bool:
    try:
        return not validate(Events(grammar, [text.encode()], "example"), grammar.roots)
    except XmlError:
        return False
