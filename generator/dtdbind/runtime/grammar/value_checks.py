"""Checking one attribute value against its declaration (XML 1.0, section 3.3)."""

from __future__ import annotations

from ..base.errors import alternatives, did_you_mean, quoted
from ..base.syntax import SPACE, is_name, is_token, tokens
from .declarations import Attribute, ElementType, declares_namespace

_XML_URI = "http://www.w3.org/XML/1998/namespace"
_XMLNS_URI = "http://www.w3.org/2000/xmlns/"


def is_free(attribute: Attribute) -> bool:
    """Whether every text is a valid value, so that there is nothing to check."""
    return attribute.type == "CDATA" and not (
        attribute.fixed or attribute.typed or declares_namespace(attribute.name)
    )


def is_linked(declared: ElementType, attribute: Attribute) -> bool:
    """Whether a value is an ID, key or reference, whose validity depends on other elements."""
    by_type = attribute.type in ("ID", "ENTITY", "ENTITIES")
    return by_type or attribute.is_reference or attribute.name == declared.key


def keys_in(attribute: Attribute, text: str) -> list[str]:
    """The keys in a value, each in canonical form, so that the integer 07 matches 7."""
    if attribute.typed and attribute.value.fits(text):
        text = attribute.value.format(attribute.value.parse(text))
    return tokens(text) if attribute.is_list else [attribute.normalised(text)]


def key_text(attribute: Attribute, text: str) -> str:
    """A whole value in the canonical form in which keys are compared."""
    if attribute.type == "CDATA" and not attribute.typed:
        return text
    return " ".join(keys_in(attribute, text))


def declaration_fault(name: str, uri: str) -> str | None:
    """Why Namespaces in XML (section 3) forbids an attribute, if it does."""
    if not declares_namespace(name) or (name, uri) == ("xmlns:xml", _XML_URI):
        return None
    if name in ("xmlns:xml", "xmlns:xmlns") or uri in (_XML_URI, _XMLNS_URI):
        return "the prefixes xml and xmlns and their URIs are reserved; remove this"
    if name != "xmlns" and not uri:
        return "a prefix cannot have an empty URI; give it one, or remove this"
    return None


def value_fault(attribute: Attribute, text: str) -> str | None:
    """A message saying what is wrong with a value, or None. Other elements are not considered."""
    if text != attribute.default and (fault := declaration_fault(attribute.name, text)):
        return fault
    value = attribute.normalised(text)
    if attribute.typed:
        if not attribute.value.fits(text):
            return attribute.value.complaint(text)
        if attribute.strict and text != text.strip(SPACE):
            return f"found {quoted(text)}; remove the space around it"
        if attribute.values and value not in attribute.values:
            value = attribute.value.format(attribute.value.parse(text))
    if attribute.fixed and value != attribute.default:
        return f"expected the fixed value {quoted(attribute.default or '')}, found {quoted(value)}"
    if attribute.values:
        if value in attribute.values:
            return None
        expected = alternatives([quoted(allowed) for allowed in attribute.values])
        return f"expected {expected}, found {quoted(value)}{did_you_mean(value, attribute.values)}"
    if attribute.type == "CDATA":
        return None
    is_legal, noun = (
        (is_token, "name token") if "NMTOKEN" in attribute.type else (is_name, "name")
    )
    if all(map(is_legal, (tokens(value) or [""]) if attribute.is_list else [value])):
        return None
    expected = f"XML {noun}s between spaces" if attribute.is_list else f"an XML {noun}"
    return f"expected {expected} ({attribute.type}), found {quoted(value)}"


def is_harmless(declared: ElementType, name: str, text: str | None) -> bool:
    """Whether giving an attribute this value, or none, cannot bring a problem."""
    attribute = declared.attributes.get(name)
    selects = any(
        a.reference and name in (a.reference.by, a.reference.after)
        for a in declared.attributes.values()
    )
    if attribute is None or selects or is_linked(declared, attribute):
        return False
    return (
        not attribute.required if text is None else value_fault(attribute, text) is None
    )
