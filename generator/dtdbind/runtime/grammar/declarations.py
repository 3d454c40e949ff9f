"""The declarations of a DTD, with what its settings add, as the runtime uses them.

Nothing here refers to generated classes, so documents can be validated without any.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ..base.memo import Memo
from ..base.syntax import collapse, escape_attribute, prefix_of
from .content_model import EMPTY, Automaton, Model
from .values import TEXT, Fixed, ValueType

if TYPE_CHECKING:
    from .references import Reference

# DTDs often use these prefixes and leave it to the document to say what they mean.
_CONVENTIONAL_PREFIXES = {
    "xlink": "http://www.w3.org/1999/xlink",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}

_NONE: Mapping[str, str] = {}

XINCLUDE = "http://www.w3.org/2001/XInclude"


class Attribute(NamedTuple):
    """An attribute's declaration.

    `type` is the DTD's keyword, or "ENUMERATION" with the allowed `values`. In a binding,
    `field` is the attribute's Python name and `value` its type. The settings give these:

    - `typed`: the settings chose `value`, so text that does not fit it is a problem.
    - `always`: the attribute is written even when it has its default value.
    - `strict`: an empty value, or space around one, is a problem.
    - `reference`: the value names other elements by their keys.
    - `example`: a text that fits `value`, where the usual ones may not.
    """

    name: str
    field: str = ""
    value: ValueType[object] = TEXT
    type: str = "CDATA"
    values: tuple[str, ...] = ()
    required: bool = False
    default: str | None = None
    fixed: bool = False
    typed: bool = False
    always: bool = False
    strict: bool = False
    reference: Reference | None = None
    example: str | None = None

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
        by_type = {"ENUMERATION": listed, "NOTATION": f"NOTATION {listed}"}
        head = f"{self.name} {by_type.get(self.type, self.type)}"
        if self.default is None:
            return f"{head} {'#REQUIRED' if self.required else '#IMPLIED'}"
        fixed = "#FIXED " if self.fixed else ""
        return f'{head} {fixed}"{escape_attribute(self.default)}"'


def enumerated(
    name: str, field: str, value: ValueType[object], **options: Any
) -> Attribute:
    """An attribute whose allowed values are those of its type."""
    return Attribute(name, field, value, "ENUMERATION", value.choices, **options)


def fixed(
    name: str,
    field: str,
    value: ValueType[object] = TEXT,
    *,
    default: str,
    **options: Any,
) -> Attribute:
    """A #FIXED attribute whose field is a `Literal`, and so can hold no other value."""
    only = Fixed(value, default)
    return Attribute(name, field, only, default=default, fixed=True, **options)


def declares_namespace(attribute: str) -> bool:
    return attribute == "xmlns" or attribute.startswith("xmlns:")


class ElementType:
    """An element's declaration.

    `text` is the type of its text, and `example` is as for an attribute. `key` names the
    attribute that identifies an element, and `key_repeats` allows several elements to have
    the same key.
    """

    def __init__(
        self,
        name: str,
        content: Model = EMPTY,
        attributes: Iterable[Attribute] = (),
        *,
        text: ValueType[object] = TEXT,
        example: str | None = None,
        key: str | None = None,
        key_repeats: bool = False,
    ) -> None:
        self.name = name
        self.content = content
        self.attributes = {attribute.name: attribute for attribute in attributes}
        self.text = text
        self.example = example
        self.has_plain_text = text is TEXT
        ids = (a.name for a in self.attributes.values() if a.type == "ID")
        self.key = key or next(ids, None)
        self.key_repeats = key_repeats

    def text_as_attribute(self, field: str) -> Attribute:
        """The text, for code that treats it like an attribute. It has no name."""
        if self.has_plain_text:
            return Attribute("", field, default="")
        return Attribute("", field, self.text, required=True, typed=True)


class Grammar:
    """The declarations of a DTD.

    `entities` holds the replacement text of each internal general entity,
    `external_entities` the system identifier of each parsed external one, and
    `unparsed_entities` the notation of each of the rest.

    With `any_entity`, a reference to an undeclared entity is never a fatal error. With
    `any_prefix`, a document may bind the DTD's namespaces to prefixes of its own. The
    fields from `spellings` to `empty_is_absent` are the settings of those names.
    """

    elements: Mapping[str, ElementType]
    roots: Sequence[str] = ()
    entities: Mapping[str, str] = _NONE
    external_entities: Mapping[str, str] = _NONE
    unparsed_entities: Mapping[str, str] = _NONE
    spellings: Mapping[str, str] = _NONE
    open_attributes: Sequence[str] = ()
    ignore_element_case: bool = False
    empty_is_absent: bool = False
    any_prefix: bool = False
    any_entity: bool = False

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def replace(self, **changes: Any) -> Grammar:
        """A copy with some fields changed. `dataclasses` would be too slow to import."""
        fields = {name: getattr(self, name) for name in Grammar.__annotations__}
        return Grammar(**fields | changes)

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
        used = {name for each in self.elements.values() for name in each.attributes}
        prefixes = {name.partition(":")[0] for name in used if ":" in name}
        usual = {p: uri for p, uri in _CONVENTIONAL_PREFIXES.items() if p in prefixes}
        return usual | found

    def _default_of(self, element: str) -> str | None:
        attribute = self.elements[element].attributes.get("xmlns")
        return attribute.default if attribute else None

    @cached_property
    def default_namespaces(self) -> set[str]:
        """Every URI that the DTD gives as the default of an `xmlns` attribute."""
        return set(filter(None, map(self._default_of, self.elements)))

    @cached_property
    def foreign_namespaces(self) -> dict[str, str]:
        """By element, its default `xmlns` if that is not the roots', as for MathML in XHTML."""
        usual = self.namespaces.get("")
        uris = {name: self._default_of(name) for name in self.elements}
        return {name: uri for name, uri in uris.items() if uri and uri != usual}

    @cached_property
    def required_namespaces(self) -> dict[str, str]:
        """By element, the default namespace that the DTD requires there; "" is no namespace.

        An element that declares no `xmlns` inherits it from those that may contain it.
        It is left out if they disagree, or if the `xmlns` is not #FIXED.
        """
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
                children = self.elements if model.kind == "any" else model.names()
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
    def cache(self) -> Memo[Callable[[Grammar], object], Any]:
        """`cache[make]` is `make(self)`: a table that another module computes only once."""
        return Memo(lambda make: make(self))

    @cached_property
    def automata(self) -> Memo[str, Automaton]:
        """Each element's automaton, built on first use.

        Elements with equal content models share one, since the automaton for ANY is as
        large as the DTD.
        """
        by_model = cache(lambda model: Automaton(model, self.elements))
        return Memo(lambda name: by_model(self.elements[name].content))

    @cached_property
    def _names_by_casefold(self) -> dict[str, str]:
        names = {name: name for name in reversed(list(self.elements))}
        spelt = {old: new for old, new in self.spellings.items() if new in names}
        return {old.casefold(): new for old, new in (spelt | names).items()}

    def element_name(self, written: str) -> str:
        """The declared name for a name in a document. An unknown name is returned as it is."""
        if written in self.elements:
            return written
        if self.spellings.get(written) in self.elements:
            return self.spellings[written]
        if self.ignore_element_case:
            return self._names_by_casefold.get(written.casefold(), written)
        return written

    def attribute_name(
        self, element: ElementType, written: str, others: Iterable[str]
    ) -> str:
        """The declared name for an attribute. `others` are all the names in its tag.

        If a tag has several spellings of one attribute, the declared spelling counts, or
        else the first. The rest are returned as they are, and so are undeclared.
        """
        meant = self.spellings.get(written)
        if written in element.attributes or meant not in element.attributes:
            return written
        rivals = [n for n in others if n == meant or self.spellings.get(n) == meant]
        return meant if meant not in rivals and rivals[0] == written else written

    def attributes_of(
        self, element: ElementType, flat: Sequence[str]
    ) -> dict[str, str]:
        """Turn expat's [name, value, name, value, ...] into a dict by declared name."""
        names = flat[::2]
        if self.spellings and not self.spellings.keys().isdisjoint(names):
            names = [self.attribute_name(element, name, names) for name in names]
        return dict(zip(names, flat[1::2], strict=True))

    def is_absent(self, attribute: Attribute, text: str) -> bool:
        """Whether this value counts as a missing attribute."""
        return self.empty_is_absent and not text and not attribute.required

    def is_open(self, element: str, attribute: str) -> bool:
        """Whether the settings allow an attribute that the DTD does not declare."""
        return self._open_by_selector[f"{element}@{attribute}"]

    @cached_property
    def _open_by_selector(self) -> Memo[str, bool]:
        from fnmatch import fnmatchcase

        patterns = self.open_attributes
        return Memo(lambda selector: any(fnmatchcase(selector, p) for p in patterns))

    def has_free_prefix(self, name: str) -> bool:
        """Whether the DTD gives the prefix of a name no URI, so that a document must."""
        known = ("", "xml", "xmlns", *self.namespaces)
        return self.any_prefix and prefix_of(name) not in known

    def is_implied(self, attribute: str, text: str) -> bool:
        """Whether an undeclared attribute is an `xmlns` for a known namespace, or for none."""
        known = self.any_prefix and declares_namespace(attribute)
        return known and (
            text in self.namespaces.values()
            or text in self.default_namespaces
            or text in ("", XINCLUDE)
        )
