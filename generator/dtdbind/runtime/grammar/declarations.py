"""What a DTD and its settings say about documents, with no Python class in sight."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import Any, NamedTuple

from ..base.memo import Memo
from ..base.syntax import collapse, escape_attribute
from .automaton import Automaton
from .content import EMPTY, Model
from .references import Reference
from .values import TEXT, Fixed, ValueType

# DTDs often use these prefixes and leave it to the document to say what they mean.
_CONVENTIONAL = {
    "xlink": "http://www.w3.org/1999/xlink",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}

XINCLUDE = "http://www.w3.org/2001/XInclude"


class Attribute(NamedTuple):
    """An attribute's declaration.

    `type` is the DTD's keyword, or "ENUMERATION". `field` and `value` say where
    and as what a binding holds it; `typed` says that the settings chose `value`,
    `always` that it is written even at its default, and `strict` that an empty
    or padded value is a problem.
    """

    name: str
    field: str = ""
    value: ValueType[Any] = TEXT
    type: str = "CDATA"
    values: tuple[str, ...] = ()
    required: bool = False
    default: str | None = None
    fixed: bool = False
    typed: bool = False
    always: bool = False
    strict: bool = False
    reference: Reference | None = None

    @property
    def is_list(self) -> bool:
        return self.type in ("IDREFS", "ENTITIES", "NMTOKENS")

    @property
    def is_reference(self) -> bool:
        return self.reference is not None or self.type in ("IDREF", "IDREFS")

    def normalised(self, text: str) -> str:
        return text if self.type == "CDATA" else collapse(text)

    def declaration(self) -> str:
        """The name, type and default in DTD syntax."""
        listed = f"({' | '.join(self.values)})"
        kind = {"ENUMERATION": listed, "NOTATION": f"NOTATION {listed}"}.get(
            self.type, self.type
        )
        if self.default is None:
            return f"{self.name} {kind} {'#REQUIRED' if self.required else '#IMPLIED'}"
        fixed = "#FIXED " if self.fixed else ""
        return f'{self.name} {kind} {fixed}"{escape_attribute(self.default)}"'


def enumerated(
    name: str, field: str, value: ValueType[Any], **options: Any
) -> Attribute:
    """An attribute whose allowed values are those of its type."""
    return Attribute(name, field, value, "ENUMERATION", value.choices, **options)


def fixed(
    name: str, field: str, value: ValueType[Any] = TEXT, *, default: str, **options: Any
) -> Attribute:
    """A #FIXED attribute whose field is a `Literal`, and so can hold no other value."""
    only = Fixed(value, default)
    return Attribute(name, field, only, default=default, fixed=True, **options)


def declares_namespace(attribute: str) -> bool:
    return attribute == "xmlns" or attribute.startswith("xmlns:")


class ElementType:
    """An element's declaration. `key` names the attribute that identifies an instance."""

    def __init__(
        self,
        name: str,
        content: Model = EMPTY,
        attributes: Iterable[Attribute] = (),
        *,
        text: ValueType[Any] = TEXT,
        key: str | None = None,
        key_repeats: bool = False,
    ) -> None:
        self.name = name
        self.content = content
        self.attributes = {attribute.name: attribute for attribute in attributes}
        self.text = text
        self.has_plain_text = text is TEXT
        self.key = key or next(
            (a.name for a in self.attributes.values() if a.type == "ID"), None
        )
        self.key_repeats = key_repeats


@dataclass(kw_only=True, eq=False, repr=False)
class Grammar:
    """The declarations of a DTD.

    `entities` holds the replacement text of each internal general entity,
    `external_entities` the system identifier of each parsed external one, and
    `unparsed_entities` the notation of each of the rest. With `any_entity`, one
    that is not declared is never a fatal error.
    """

    elements: Mapping[str, ElementType]
    roots: Sequence[str] = ()
    entities: Mapping[str, str] = field(default_factory=dict)
    external_entities: Mapping[str, str] = field(default_factory=dict)
    unparsed_entities: Mapping[str, str] = field(default_factory=dict)
    spellings: Mapping[str, str] = field(default_factory=dict)
    open_attributes: Sequence[str] = ()
    ignore_element_case: bool = False
    empty_is_absent: bool = False
    any_prefix: bool = False
    any_entity: bool = False

    @cached_property
    def namespaces(self) -> dict[str, str]:
        """The URI that the DTD gives each prefix; "" is the default namespace of the roots."""
        found: dict[str, str] = {}
        for name in (*self.roots, *self.elements):
            for attribute in self.elements[name].attributes.values():
                if attribute.default and declares_namespace(attribute.name):
                    found.setdefault(attribute.name[6:], attribute.default)
        if self.roots and not any(map(self._default_of, self.roots)):
            found.pop("", None)
        used = {
            name for element in self.elements.values() for name in element.attributes
        }
        prefixes = {name.partition(":")[0] for name in used if ":" in name}
        return {p: uri for p, uri in _CONVENTIONAL.items() if p in prefixes} | found

    def _default_of(self, element: str) -> str | None:
        attribute = self.elements[element].attributes.get("xmlns")
        return attribute.default if attribute else None

    @cached_property
    def default_namespaces(self) -> set[str]:
        """Each that the DTD gives an element with no prefix."""
        return set(filter(None, map(self._default_of, self.elements)))

    @cached_property
    def islands(self) -> dict[str, str]:
        """The elements that the DTD gives a default namespace other than the roots'."""
        usual = self.namespaces.get("")
        uris = {name: self._default_of(name) for name in self.elements}
        return {name: uri for name, uri in uris.items() if uri and uri != usual}

    @cached_property
    def homes(self) -> dict[str, str]:
        """The default namespace of each element, where the DTD leaves no choice; "" is none."""
        own = {
            name: attribute.default if attribute.fixed else None
            for name, element in self.elements.items()
            if (attribute := element.attributes.get("xmlns"))
        }
        outermost = {name: own.get(name, "") for name in self.roots} | own
        reached: dict[str, set[str | None]] = {}
        pending = list(outermost.items()) if len({*outermost.values()}) > 1 else []
        for name, uri in pending:
            if name in self.elements and uri not in reached.setdefault(name, set()):
                reached[name].add(uri)
                model = self.elements[name].content
                children = self.elements if model.form == "any" else model.names()
                pending += [(child, uri) for child in children if child not in own]
        usual = {*outermost.values()} or {""}
        return {
            name: uri
            for name in self.elements
            if len(uris := reached.get(name, usual)) == 1
            for uri in uris
            if uri is not None
        }

    @cached_property
    def cache(self) -> dict[object, Any]:
        """For what later stages work out from this grammar."""
        return {}

    @cached_property
    def automata(self) -> Memo[str, Automaton]:
        """By element. Those with the same model share one: that of ANY is as large as the DTD."""
        by_model = cache(lambda model: Automaton(model, self.elements))
        return Memo(lambda name: by_model(self.elements[name].content))

    @cached_property
    def _folded(self) -> dict[str, str]:
        names = {name: name for name in reversed(list(self.elements))}
        spelt = {old: new for old, new in self.spellings.items() if new in names}
        return {old.casefold(): new for old, new in (spelt | names).items()}

    def element_name(self, written: str) -> str:
        """The declared name that a document means, or what it wrote if there is none."""
        if written in self.elements:
            return written
        if self.spellings.get(written) in self.elements:
            return self.spellings[written]
        if self.ignore_element_case:
            return self._folded.get(written.casefold(), written)
        return written

    def attribute_name(
        self, element: ElementType, written: str, others: Iterable[str]
    ) -> str:
        """Likewise for an attribute. Beside its declared spelling, another is just undeclared."""
        meant = self.spellings.get(written)
        if written in element.attributes or meant not in element.attributes:
            return written
        rivals = [
            name
            for name in others
            if name == meant or self.spellings.get(name) == meant
        ]
        return meant if meant not in rivals and rivals[0] == written else written

    def attributes_of(
        self, element: ElementType, flat: Sequence[str]
    ) -> dict[str, str]:
        """A start tag's names and values, as a mapping under the declared names."""
        names = flat[::2]
        if self.spellings and not self.spellings.keys().isdisjoint(names):
            names = [self.attribute_name(element, name, names) for name in names]
        return dict(zip(names, flat[1::2], strict=True))

    def is_absent(self, attribute: Attribute, text: str) -> bool:
        return self.empty_is_absent and not text and not attribute.required

    def is_open(self, element: str, attribute: str) -> bool:
        """Whether the settings allow an attribute that the DTD does not declare."""
        return any(
            fnmatchcase(f"{element}@{attribute}", family)
            for family in self.open_attributes
        )

    def is_implied(self, attribute: str, text: str) -> bool:
        """Whether an undeclared attribute only declares a namespace that we know, or none."""
        known = self.any_prefix and declares_namespace(attribute)
        return known and (
            text in self.namespaces.values()
            or text in self.default_namespaces
            or text in ("", XINCLUDE)
        )
