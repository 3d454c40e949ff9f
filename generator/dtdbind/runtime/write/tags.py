"""Start tags: which attributes are written, and under which prefixes and declarations.

`SlotLayout.write` gives the right tag in most cases. `Tags._any_start` is the slow way that
handles all. It is needed if that tag contains a *suspect string*, such as an unbound prefix.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ..base.errors import XmlError
from ..base.memo import Memo
from ..base.syntax import attribute_markup, checked_name, escape_text, prefix_of
from ..grammar.declarations import Attribute, declares_namespace
from ..model.element_info import ElementInfo
from ..model.extra import field_text, field_value, undeclared_attributes
from ..model.slots import BaseElement, SlotLayout
from ..xml.namespaces import (
    Overrides,
    Scope,
    declaration_of,
    declarations_in,
    with_prefix,
)

_ALWAYS = ("",)  # every tag contains this string
WRONG_VALUE = ValueError, TypeError, AttributeError
"""What `SlotLayout.write` raises for a value that is invalid, or of the wrong type."""


def attribute_texts(element: BaseElement) -> dict[str, str]:
    """Every attribute that has a value, defaults and undeclared ones included."""
    info, texts = element._layout.info, {}
    may_raise = element._extra is not None  # reading an invalid value raises
    for name, attribute in info.attributes.items():
        # Most attributes of most elements are absent, and this is the quick way to tell.
        if may_raise or getattr(element, attribute.field, "") is not None:
            text = field_text(element, attribute.field, attribute.value)
            if text is not None:
                texts[name] = text
    if element._extra is None:
        return texts
    for name, text in undeclared_attributes(element).items():
        if name in info.attributes:
            field = info.attributes[name].field
            raise XmlError(
                f"<{info.name}> declares {name}; set .{field} instead of extra"
            )
        texts[name] = text
    return texts


def is_default(element: BaseElement, attribute: Attribute | None) -> bool:
    if attribute is None or attribute.default is None:
        return False
    return bool(
        field_value(element, attribute.field)
        == attribute.value.parse(attribute.default)
    )


def namespace_of(
    info: ElementInfo, overrides: Overrides, prefix: str, scope: Scope, was_parsed: bool
) -> str | None:
    """The URI that a prefix must have in an element's names. None if any will do."""
    grammar = info.grammar
    if (own := dict(overrides).get(prefix)) is not None or prefix:
        return grammar.namespaces.get(prefix) if own is None else own
    if info.name:
        uri = grammar.required_namespaces.get(
            info.name, None if ":" not in info.name else grammar.namespaces.get("", "")
        )
    else:
        uri = grammar.namespaces.get("", "") if was_parsed else None
    if uri == "" and "" not in grammar.namespaces:
        return scope.root_namespace or ""
    return scope.parent_namespace if uri is None else uri


def is_left_to_the_dtd(scope: Scope, overrides: Overrides, is_document: bool) -> bool:
    """Whether no tag around declares a default namespace, so this one need not either."""
    is_root = is_document and scope.root_namespace is None
    return not (
        "" in scope.bound
        or "" in scope.aliases.values()
        or "" in dict(overrides)
        or is_root
    )


class Tags:
    """Decides start tags for the emitter.

    In a document (`is_document`), an attribute that an element's file spelt out is
    written even at its default. `defaults` are those of the document's own DOCTYPE.
    """

    def __init__(
        self,
        is_document: bool,
        defaults: Mapping[str, Mapping[str, str]] | None = None,
        reuses_text: bool = False,
    ) -> None:
        self.is_document = is_document
        self.defaults = defaults or {}
        self.reuses_text = reuses_text
        # These describe the last element, since most are like the one before.
        self._origin: object = None
        self._scope: Scope | None = None
        self._overrides: Overrides = ()
        self._specified: tuple[str, ...] = ()
        self._suspects: Mapping[SlotLayout, tuple[str, ...]] = {}

    def can_reuse_text(self, element: BaseElement) -> bool:
        """Whether an element's source text can be copied. Only a save's subclass says yes."""
        return False

    def escaping(self, newline: str) -> Callable[[str], str]:
        if newline == "\n":
            return escape_text
        return lambda text: escape_text(text).replace("\n", newline)

    def is_implied(self, element: BaseElement, name: str, text: str) -> bool:
        """Whether an attribute left out of the tag would read back as this text."""
        if name in (own := self.defaults.get(element.xml_name, {})):
            return own[name] == text
        return is_default(element, element._info.attributes.get(name))

    def check_absent(self, element: BaseElement, names: Sequence[str]) -> None:
        """Refuse to leave out attributes that would read back as the DOCTYPE's defaults."""
        for name in self.defaults.get(element.xml_name, {}).keys() & names:
            message = f"<{element.xml_name}> {name} cannot be absent"
            raise XmlError(f"{message}: the DOCTYPE gives it a default; assign a value")

    def _prepare(self, element: BaseElement, scope: Scope) -> tuple[str, ...]:
        """Note which attributes to write even at their default. Gives the suspect strings."""
        origin = element._origin
        if origin is not self._origin or scope is not self._scope:
            if origin.namespaces is not self._overrides or scope is not self._scope:
                key = self.is_document, bool(self.defaults), origin.namespaces
                if key not in scope.cache:
                    if len(scope.cache) > 64:
                        scope.cache.clear()
                    scope.cache[key] = Memo(partial(_suspect_strings, scope, *key))
                self._suspects = scope.cache[key]
            self._origin, self._scope = origin, scope
            self._overrides = origin.namespaces
            self._specified = (
                origin.specified if self.is_document else origin.always_written
            )
        return self._suspects[element._layout]

    def add_simple(self, element: BaseElement, scope: Scope, texts: list[str]) -> bool:
        """Add the tag from `SlotLayout.write` to `texts`, if that is surely right."""
        suspects, count = self._prepare(element, scope), len(texts)
        if suspects or self._specified or element._extra is not None:
            return False
        try:
            element._layout.write_to(element, texts)
        except WRONG_VALUE:
            del texts[count:]
            return False
        return True

    def start(self, element: BaseElement, scope: Scope) -> tuple[str, str, Scope]:
        """An element's unclosed start tag, its end tag, and the scope inside it."""
        suspects, layout = self._prepare(element, scope), element._layout
        if suspects is _ALWAYS:
            return self._any_start(element, scope)
        try:
            tag = layout.write(element)
        except WRONG_VALUE:
            return self._any_start(element, scope)
        for name in self._specified:  # the layout leaves them out
            start, markup = layout.info.defaults.get(name) or ("", "")
            if start not in tag:
                tag += markup
        if element._extra is not None:
            for name, text in undeclared_attributes(element).items():
                if ":" in name or name == "xmlns" or name in layout.info.attributes:
                    return self._any_start(element, scope)
                tag += attribute_markup(name, text)
        for string in suspects:
            if string in tag:
                return self._any_start(element, scope)
        return tag, layout.closing, inside(scope)

    def _any_start(self, element: BaseElement, scope: Scope) -> tuple[str, str, Scope]:
        info, origin = element._info, element._origin
        texts = attribute_texts(element)
        for name, text in list(texts.items()):
            attribute = info.attributes.get(name)
            if (
                name in self._specified
                or (attribute and attribute.always)
                or not self.is_implied(element, name, text)
            ):
                continue
            if not (
                declares_namespace(name)
                and _must_declare(name[6:], text, origin.namespaces, scope)
            ):
                del texts[name]
        name, texts = self.with_prefixes(element, element.xml_name, texts, scope)
        tag = "<" + checked_name(name)
        for key, text in texts.items():
            try:
                tag += attribute_markup(key, text)
            except XmlError as error:
                raise XmlError(f"<{name}> {key}: {error}") from None
        return tag, f"</{name}>", scope.within(declarations_in(texts), name)

    def with_prefixes(
        self, element: BaseElement, name: str, texts: Mapping[str, str], scope: Scope
    ) -> tuple[str, dict[str, str]]:
        """A name and attributes with the prefixes and declarations that this scope needs.

        With no `name`, the attributes are being added to an existing tag, so no prefix
        that is in scope may be given another URI.
        """
        overrides, own = element._origin.namespaces, declarations_in(texts)
        added: dict[str, str] = {}
        used = set(own)

        def prefixed(written: str, is_element: bool) -> str:
            prefix = prefix_of(written)
            if (
                prefix in own
                or prefix in ("xml", "xmlns")
                or not (prefix or is_element)
            ):
                return written
            # A declared attribute that is new to a tag gets the DTD's URI, not the file's.
            is_new = not name and written in element._info.attributes
            uri = namespace_of(
                element._info,
                () if is_new else overrides,
                prefix,
                scope,
                element._number > 0,
            )
            if uri is None or (
                not prefix and is_left_to_the_dtd(scope, overrides, self.is_document)
            ):
                return written
            here = scope.within(own | added)
            if (found := here.prefix_for(uri, prefix, is_element)) is None:
                is_taken = prefix in used or (not name and prefix in here.bound)
                found = here.unused_prefix(prefix) if is_taken else prefix
                added[found] = uri
            used.add(found)
            return written if found == prefix else with_prefix(written, found)

        written = name and prefixed(name, True)
        result = {prefixed(key, False): text for key, text in texts.items()}
        return written, result | {
            declaration_of(prefix): uri for prefix, uri in added.items()
        }


def _must_declare(prefix: str, uri: str, overrides: Overrides, scope: Scope) -> bool:
    """Whether to write an xmlns that the DTD has as a default. Few parsers read the DTD."""
    return prefix not in dict(overrides) and scope.prefix_for(uri, prefix, True) is None


def inside(scope: Scope) -> Scope:
    """The scope inside a tag that declares nothing."""
    return scope.within({}) if scope.root_namespace is None else scope


def _is_qualified(name: str) -> bool:
    return name == "xmlns" or prefix_of(name) not in ("", "xml")


def _suspect_strings(
    scope: Scope,
    is_document: bool,
    has_doctype_defaults: bool,
    overrides: Overrides,
    layout: SlotLayout,
) -> tuple[str, ...]:
    info = layout.info

    def is_bound(prefix: str) -> bool:
        uri = namespace_of(info, overrides, prefix, scope, True)
        is_undeclared = not prefix and is_left_to_the_dtd(scope, overrides, is_document)
        return uri is None or is_undeclared or scope.bound.get(prefix, "") == uri

    if has_doctype_defaults or scope.parent_namespace is not None:
        return _ALWAYS
    if not (info.name and is_bound(prefix_of(info.name))):
        return _ALWAYS
    strings = set()
    for name in filter(_is_qualified, info.attributes):
        if not declares_namespace(name):
            strings |= set() if is_bound(prefix_of(name)) else {f" {prefix_of(name)}:"}
        elif (uri := info.attributes[name].default) and _must_declare(
            name[6:], uri, overrides, scope
        ):
            return _ALWAYS
        else:
            strings.add(" xmlns")
    return tuple(strings)


def without_unused_prefixes(markup: bytes, root: BaseElement) -> bytes:
    """A root's markup without the #FIXED declarations of prefixes that occur nowhere in it."""
    for name, attribute in root._info.attributes.items():
        is_implied = attribute.fixed and not (
            attribute.always or name in root._origin.specified
        )
        if (
            is_implied
            and name.startswith("xmlns:")
            and f"{name[6:]}:".encode() not in markup
        ):
            tag, end, rest = markup.partition(b">")
            declaration = root._info.defaults[name][1].encode()
            markup = tag.replace(declaration, b"") + end + rest
    return markup
