"""The two DTDs that are compared, and example documents that tell them apart."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import count

from ...binding.plan import BindingPlan
from ...dtd.schema import Declaration, Schema
from ...runtime.base.errors import XmlError
from ...runtime.base.syntax import escape_attribute, tokens
from ...runtime.check.validator import validate
from ...runtime.grammar.declarations import Attribute, ElementType, Grammar
from ...runtime.grammar.instances import (
    END_TAG,
    Fragment,
    GivenAttributes,
    IdUse,
    SmallestInstances,
    Tag,
)
from ...runtime.xml.events import Events
from .changes import Effect, Severity, on_documents

ENTITY_TYPES = ("ENTITY", "ENTITIES")

# Writing an example takes time for each attribute that its elements declare. No more are
# written after this many, which is several times what comparing DocBook with JATS needs.
_ATTRIBUTE_BUDGET = 1_000_000
_MOST_ELEMENTS = 100  # a larger document is no help as an example


class DtdPair:
    """The old and the new DTD as they are written. Settings play no part here."""

    def __init__(self, old: BindingPlan, new: BindingPlan) -> None:
        self.old, self.new = old.schema, new.schema
        self._attribute_budget = _ATTRIBUTE_BUDGET
        self.old_grammar, self.new_grammar = _grammar(old), _grammar(new)
        self.old_instances = SmallestInstances(self.old_grammar.elements, old.roots)

    @cached_property
    def used_elements(self) -> list[Declaration]:
        """The elements that valid old documents have, those of the smallest documents first."""
        documents = {name: self.document(name, {}) for name in self.old.elements}
        sizes = {name: found.size for name, found in documents.items() if found}
        return [self.old.elements[n] for n in sorted(sizes, key=sizes.__getitem__)]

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

        grammar = self.old_grammar
        return SmallestInstances(grammar.elements, grammar.roots, id_use)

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

    def breaks(self, message: str, document: Fragment | None) -> Effect:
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


def unparsed_entity(name: str, notation: str) -> str:
    return f'<!ENTITY {name} SYSTEM "{name}" NDATA {notation}>'


def example_text(
    document: Fragment,
    schema: Schema,
    idrefs_to_set: Mapping[str, str],
    subset: str = "",
) -> str:
    """The document on one line. It has a DOCTYPE only if it must declare something itself.

    `idrefs_to_set` names, by element, an optional IDREF attribute that should get a
    value. `subset` is added to the internal subset.
    """
    # A fragment's tags are shared. These copies get the attributes of this example.
    tags = [
        t if t is END_TAG else Tag(t.name, {**t.given}, t.markup) for t in document.tags
    ]
    attributes = [
        (tag, attribute)
        for tag in tags
        if tag is not END_TAG
        for attribute in schema.elements[tag.name].attributes.values()
    ]
    _fill_ids(attributes, idrefs_to_set)
    for tag, attribute in attributes:
        if attribute.required:
            known = schema.unparsed_entities if attribute.type in ENTITY_TYPES else ()
            tag.given.setdefault(
                attribute.name, next(iter(attribute.values or known), "x")
            )
    undeclared = {
        name: None
        for tag, attribute in attributes
        if attribute.type in ENTITY_TYPES
        for name in _tokens_of(tag, attribute)
        if name not in schema.unparsed_entities
    }
    if undeclared:
        notation = next(f"n{n}" for n in count(1) if f"n{n}" not in schema.notations)
        subset += f'<!NOTATION {notation} SYSTEM "{notation}">'
        subset += "".join(unparsed_entity(name, notation) for name in undeclared)
    doctype = f"<!DOCTYPE {tags[0].name} [{subset}]>" if subset else ""
    _fill_namespaces(tags, attributes)
    return doctype + _text(tags)


def _tokens_of(tag: Tag, attribute: Attribute) -> list[str]:
    return tokens(tag.given.get(attribute.name) or attribute.default or "")


def _fill_ids(
    attributes: list[tuple[Tag, Attribute]], idrefs_to_set: Mapping[str, str]
) -> None:
    """Give each ID that is required or referred to a value, and each IDREF a target."""
    id_attributes = [(tag, a) for tag, a in attributes if a.type == "ID"]
    ids = [name for pair in id_attributes for name in _tokens_of(*pair)]
    required_targets, idrefs = [], []
    for tag, attribute in attributes:
        if not attribute.is_reference:
            continue
        if attribute.fixed or attribute.name in tag.given:
            required_targets += _tokens_of(tag, attribute)
        elif (
            attribute.required
            or attribute.default
            or idrefs_to_set.get(tag.name) == attribute.name
        ):
            idrefs.append((tag, attribute))
    missing = [name for name in dict.fromkeys(required_targets) if name not in ids]
    new_ids = (f"id{n}" for n in count(1) if f"id{n}" not in (*ids, *required_targets))
    for tag, attribute in sorted(id_attributes, key=lambda pair: not pair[1].required):
        if attribute.name not in tag.given and (
            attribute.required or missing or (idrefs and not ids)
        ):
            ids.append(missing.pop() if missing else next(new_ids))
            tag.given[attribute.name] = ids[-1]
    for tag, attribute in idrefs:
        tag.given[attribute.name] = next(iter(ids), "x")


def _fill_namespaces(tags: list[Tag], attributes: list[tuple[Tag, Attribute]]) -> None:
    """Write xmlns defaults out, so that a parser that does not read the DTD knows them too."""
    names = {name for tag in tags for name in (tag.name, *tag.given) if ":" in name}
    used = {f"xmlns:{name.partition(':')[0]}" for name in names}
    for tag, attribute in attributes:
        # What the root declares need not be repeated.
        if attribute.name in used and not tags[0].given.get(attribute.name):
            tag.given.setdefault(attribute.name, attribute.default)


def _text(tags: list[Tag]) -> str:
    parts, open_tags = [], []
    for tag, previous in zip(tags, [END_TAG, *tags], strict=False):
        if tag is not END_TAG:
            open_tags.append(tag)
            given = ((k, v) for k, v in tag.given.items() if v is not None)
            written = "".join(f' {k}="{escape_attribute(v)}"' for k, v in given)
            parts += [f"<{tag.name}{written}", f">{tag.markup}"]
        elif (start := open_tags.pop()) is previous and not start.markup:
            parts[-1] = "/>"
        else:
            parts.append(f"</{start.name}>")
    return "".join(parts)
