"""The two DTDs that are compared, and example documents that tell them apart."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from ...binding.plan import BindingPlan
from ...dtd.schema import Declaration
from ...runtime.base.errors import XmlError
from ...runtime.check.validator import validate
from ...runtime.grammar.declarations import Attribute, ElementType, Grammar
from ...runtime.grammar.instances import (
    END_TAG,
    Fragment,
    GivenAttributes,
    IdUse,
    SmallestInstances,
)
from ...runtime.xml.events import Events
from .changes import Effect, Severity, on_documents
from .example_text import example_text

UNUSED = on_documents(
    Severity.COMPATIBLE,
    "no valid old document has this element, given the roots (see --root)",
)
STILL_VALID = on_documents(Severity.COMPATIBLE, "old documents stay valid")

# Writing an example takes time for each attribute that its elements declare. No more are
# written after this many, which is several times what comparing DocBook with JATS needs.
_ATTRIBUTE_BUDGET = 1_000_000
_MOST_ELEMENTS = 100  # a larger document is no help as an example


class DtdPair:
    """The old and the new DTD as they are written. Settings play no part here."""

    def __init__(self, old: BindingPlan, new: BindingPlan) -> None:
        self.old, self.new = old.schema, new.schema
        self.old_roots, self.new_roots = old.roots, new.roots
        self._attribute_budget = _ATTRIBUTE_BUDGET
        self.old_grammar, self.new_grammar = _grammar(old), _grammar(new)
        self.old_instances = SmallestInstances(
            self.old_grammar.elements, self.old_roots
        )

    @cached_property
    def used_elements(self) -> list[Declaration]:
        """The elements that valid old documents have, those of the smallest documents first."""
        documents = {name: self.document(name, {}) for name in self.old.elements}
        sizes = {name: found.size for name, found in documents.items() if found}
        return [
            self.old.elements[name] for name in sorted(sizes, key=sizes.__getitem__)
        ]

    @cached_property
    def idref_attributes(self) -> dict[str, str]:
        """For each element that has one, an attribute that is an IDREF in both DTDs."""
        old, new = self.old.elements, self.new.elements
        return {
            element: name
            for element in old
            if element in new
            for name, attribute in old[element].attributes.items()
            if attribute.is_reference
            and new[element].attributes.get(name, Attribute(name)).is_reference
        }

    @cached_property
    def instances_with_idrefs(self) -> SmallestInstances:
        """Old instances in which an element with a given ID comes with an IDREF to it.

        That is the usual search with the two roles exchanged.
        """

        def id_use(element: ElementType, given: GivenAttributes) -> IdUse:
            if element.name in self.idref_attributes:
                return IdUse.HAS_ID
            return IdUse.NEEDS_ID if given else IdUse.NEITHER

        return SmallestInstances(self.old_grammar.elements, self.old_roots, id_use)

    def document(
        self, name: str, given: GivenAttributes, markup: str = ""
    ) -> Fragment | None:
        """The smallest valid old document whose element `name` has these attributes and markup."""
        instances = self.old_instances
        return instances.document(name, instances.with_attributes(name, given, markup))

    def example(
        self,
        document: Fragment | None,
        *,
        idrefs_to_set: Mapping[str, str] | None = None,
        subset: str = "",
        entities: Mapping[str, str] | None = None,
    ) -> str | None:
        """The document as text. None if it is too large, or not valid under the old DTD
        after all.

        `entities` are the old DTD's entities that it uses. For the rest, see
        `example_text`.
        """
        if document is None or document.size > _MOST_ELEMENTS:
            return None
        names = (tag.name for tag in document.tags if tag is not END_TAG)
        self._attribute_budget -= sum(
            len(self.old.elements[n].attributes) for n in names
        )
        if self._attribute_budget < 0:
            return None
        text = example_text(document, self.old, idrefs_to_set or {}, subset)
        # Declare only the entities in use: a DTD may have thousands, which slow the parser.
        self.old_grammar.entities = entities or {}
        return text if _is_valid(text, self.old_grammar) else None

    def breaks(self, message: str, document: Fragment) -> Effect:
        """The effect of a change that is certain to make this document invalid."""
        return on_documents(Severity.BREAKS, message, self.example(document))

    def may_break(self, message: str, *examples: str | None) -> Effect:
        """The effect of a doubtful change: it breaks if the new DTD refuses one of the examples."""
        for example in examples:
            if example and not _is_valid(example, self.new_grammar):
                return on_documents(Severity.BREAKS, message, example)
        return on_documents(Severity.MAY_BREAK, f"{message}, but no example was found")


def _grammar(side: BindingPlan) -> Grammar:
    return side.schema.grammar().replace(
        roots=side.roots, entities={}, external_entities={}
    )


def _is_valid(text: str, grammar: Grammar) -> bool:
    try:
        found = validate(Events(grammar, [text.encode()], "example"), grammar.roots)
    except XmlError:
        return False
    # An example is for either DTD, so its DOCTYPE names neither.
    return all(problem.cause == "unread DTD" for problem in found)
