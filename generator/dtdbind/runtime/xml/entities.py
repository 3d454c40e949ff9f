"""Finding and replacing entity references, and measuring entities before expat expands them.

Some entities have no text: undeclared ones, and those at a URL. A document with these can
be well-formed, but expat would stop at one, or drop it in silence. So before parsing,
"&name;" is replaced by a *placeholder* with as many characters: the name between two
Unicode noncharacters. Afterwards those become `UNRESOLVED`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Set

from ..base.limits import MAX_ENTITY_DEPTH, MAX_ENTITY_GROWTH
from ..base.syntax import CDATA, COMMENT, TAG, UNRESOLVED, is_name
from .scanning import skip_to_reference

ENTITY_REFERENCE = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)([^\s#&;<>\"']++);")
"""A reference to an entity that XML does not predefine."""

ALIAS = re.compile("\xb7dtdbind\\d+(?=;)".encode())
"""What `alias` adds to a name, in a reference."""

# A reference in text, or else markup, in which only a tag's references count. Markup that
# is never closed matches to the end, or each later "<" would search that far again.
_REFERENCE_OR_MARKUP = rb"(?s)%b|%b|%b|<(?:!\[CDATA\[|!--|\?).*|(%b)|<.*" % (
    ENTITY_REFERENCE.pattern,
    COMMENT,
    CDATA,
    TAG,
)
_ANY_REFERENCE = re.compile(r"[&%][^\s#&%;<>\"']+;")
_OPEN, _CLOSE = "\ufdee", "\ufdef"
_PLACEHOLDER = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]+){_CLOSE}")

TOO_MUCH_GROWTH = (
    f"entities or defaults add more than the limit of {MAX_ENTITY_GROWTH:,} characters;"
    " write the text out in their place"
)
TOO_DEEP = (
    f"files and entities nest deeper than the limit of {MAX_ENTITY_DEPTH};"
    " write some out in their place"
)


def alias(name: str, number: int) -> str:
    """A name for an entity of the included document with this number, that no other has.

    All files are parsed as one text, but each may give an entity its own meaning.
    """
    return f"{name}\xb7dtdbind{number}"


def as_written(name: str) -> str:
    """An entity's name without what `alias` has added."""
    return name.partition("\xb7dtdbind")[0]


def uses_entities(text: bytes) -> bool:
    at = skip_to_reference(text)
    return at >= 0 and ENTITY_REFERENCE.search(text, at) is not None


def entity_names_in(text: bytes) -> set[str]:
    """The entities that a text may refer to. For speed, "&name;" in a comment counts too."""
    if (at := skip_to_reference(text)) < 0:
        return set()
    names = set(ENTITY_REFERENCE.findall(text, at))
    return {name.decode(errors="replace") for name in names}


def with_nested_entities(names: Iterable[str], entities: Mapping[str, str]) -> set[str]:
    """These names, and all that their entities refer to, directly or not."""
    found = set(names)
    for name in (pending := list(found)):
        if "&" in (text := entities.get(name, "")):
            inner = entity_names_in(text.encode()) - found
            pending += inner
            found |= inner
    return found


def replace_references(
    markup: bytes, spell: Callable[[str, bool], bytes | None]
) -> bytes:
    """Replace each entity reference by `spell(name, is_in_a_tag)`, unless that is None."""

    def reference(found: re.Match[bytes], in_tag: bool = True) -> bytes:
        new = spell(found[1].decode(errors="replace"), in_tag)
        return found[0] if new is None else new

    def token(found: re.Match[bytes]) -> bytes:
        if found[1]:
            return reference(found, False)
        return ENTITY_REFERENCE.sub(reference, found[0]) if found[2] else found[0]

    return (
        re.sub(_REFERENCE_OR_MARKUP, token, markup) if uses_entities(markup) else markup
    )


def with_carriage_returns_escaped(replacement: bytes) -> bytes:
    """An entity's text, to be written out in its place. A bare CR would become LF there."""

    def escaped(found: re.Match[bytes]) -> bytes:
        if found[0] == b"\r":
            return b"&#13;"
        if found[0].startswith(b"<![CDATA["):
            return found[0].replace(b"\r", b"]]>&#13;<![CDATA[")
        return found[0].replace(b"\r", b" ") if found[1] else found[0]

    pattern = rb"(?s)%b|%b|(%b)|\r" % (COMMENT, CDATA, TAG)
    return re.sub(pattern, escaped, replacement)


def entity_declaration(name: str, replacement: str) -> str:
    """The one-line declaration that gives an entity exactly this replacement text."""
    literal = re.sub('[&%"\r\n]', lambda found: f"&#{ord(found[0])};", replacement)
    return f'<!ENTITY {name} "{literal}">'


class EntitySizes:
    """The expanded size of each entity, by its reference (`&name;` or `%name;`).

    An entity may refer to one that is declared later. The sizes are updated with each
    declaration, because expat expands an attribute's default before the DTD ends.
    """

    def __init__(self) -> None:
        self.sizes: dict[str, int] = {}
        self._depths: dict[str, int] = {}
        # For each entity: those that refer to it, and how many times.
        self._users: dict[str, dict[str, int]] = {}

    def declare(
        self, name: str, replacement: str, is_parameter: bool = False, more: int = 0
    ) -> str | None:
        """Add an entity. Returns an error message if that passes a limit.

        `more` is the size of the attribute defaults that its tags will get.
        """
        reference = f"{'%' if is_parameter else '&'}{name};"
        size, depth = len(replacement) + more, 1
        for inner in _ANY_REFERENCE.findall(replacement):
            if inner[0] == reference[0] and inner != reference:
                users = self._users.setdefault(inner, {})
                users[reference] = users.get(reference, 0) + 1
                size += self.sizes.get(inner, 0)
                depth = max(depth, self._depths.get(inner, 0) + 1)
        # Pass the growth on to the entities that use this one, a level at a time.
        grown = {reference: size}
        while grown:
            if depth > MAX_ENTITY_DEPTH:
                return (
                    f"{reference} refers to itself, or entities nest deeper than the limit"
                    f" of {MAX_ENTITY_DEPTH}; write the text out in their place"
                )
            outer: dict[str, int] = {}
            for entity, growth in grown.items():
                self.sizes[entity] = self.sizes.get(entity, 0) + growth
                self._depths[entity] = max(self._depths.get(entity, 0), depth)
                if self.sizes[entity] > MAX_ENTITY_GROWTH:
                    return f"{entity}: {TOO_MUCH_GROWTH}"
                for user, times in self._users.get(entity, {}).items():
                    outer[user] = outer.get(user, 0) + growth * times
            grown, depth = outer, depth + 1
        return None


def with_placeholders(markup: bytes, in_text: Set[str], in_tags: Set[str]) -> bytes:
    """Replace the references to the entities `in_text`, and within tags to those `in_tags`."""

    def spell(name: str, in_tag: bool) -> bytes | None:
        is_wanted = name in (in_tags if in_tag else in_text) and is_name(name)
        return f"{_OPEN}{name}{_CLOSE}".encode() if is_wanted else None

    return replace_references(markup, spell) if in_text else markup


def first_reference(markup: bytes, names: Set[str]) -> tuple[int, str] | None:
    """The offset and name of the first reference to one of these entities."""
    if not names:
        return None
    text = with_placeholders(markup.replace(_OPEN.encode(), b"..."), names, names)
    before, _, after = text.partition(_OPEN.encode())
    name = after.partition(_CLOSE.encode())[0].decode()
    return (len(before), name) if after else None


def has_placeholders(markup: bytes) -> bool:
    return _OPEN.encode() in markup


def with_unresolved(text: str) -> tuple[str, list[str]]:
    """Parsed text with `UNRESOLVED` around the name in each placeholder, and those names."""
    if _OPEN not in text:
        return text, []
    texts = _PLACEHOLDER.split(text)
    texts[1::2] = names = [as_written(name) for name in texts[1::2]]
    return UNRESOLVED.join(texts), names
