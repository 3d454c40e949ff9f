"""The least change to a start tag that is there already."""

from __future__ import annotations

import re

from ..base.syntax import attribute_markup, collapse, escape_between, prefix_of
from ..model.element_info import BaseElement
from ..write.tags import Tags, attribute_texts
from ..xml.namespaces import Scope, declaration_of, declarations_in, outermost
from .edits import Edit
from .original import Original

_SPARE_SPACE = re.compile(rb"^\s|\s\s|\s$")


def changed_attributes(live: BaseElement, old: BaseElement) -> dict[str, str | None]:
    """By text, not by ==, to which the same instant in another time zone is no change."""
    now, before = attribute_texts(live), attribute_texts(old)
    forced = set(live._origin.forced) - set(old._origin.stated)
    return {
        name: now.get(name)
        for name in now | before
        if now.get(name) != before.get(name) or name in forced
    }


def tag_edits(
    live: BaseElement,
    old: BaseElement,
    changes: dict[str, str | None],
    original: Original,
    tags: Tags,
    around: Scope | None,
    is_alien: bool,
) -> tuple[list[Edit], Scope | None]:
    """Edits to the tag of `old`, so that where `tags` writes it reads as that of `live`.

    A scope is given, and given back for the inside, only if it is not as the file had it.
    """
    grammar, written, changes = (
        original.grammar,
        original.attributes(old),
        dict(changes),
    )
    is_qualified = any(":" in name or name == "xmlns" for name in changes)
    needs_scope = (
        is_qualified
        or is_alien
        or around
        or (
            (grammar.namespaces or grammar.default_namespaces)
            and original.has_own_prefixes
        )
    )
    own = original.declarations(old) if needs_scope else {}
    was = original.scope_around(old) if needs_scope else outermost(grammar)
    names = was.within(own).attributes_meant(
        original.name(old).decode(), [attribute.name for attribute in written]
    )
    names = [grammar.attribute_name(old._info, name, names) for name in names]
    texts = attribute_texts(live)
    if is_alien:
        changes |= {
            n: t
            for n, t in texts.items()
            if n not in names and not tags.is_implied(live, n, t)
        }
        # Those that only the old DOCTYPE or the DTD declared.
        changes |= {
            declaration_of(prefix): uri
            for prefix, uri in own.items()
            if declaration_of(prefix) not in [a.name for a in written]
        }
        # Those from which the old DOCTYPE took spaces away.
        changes |= {
            name: texts[name]
            for name, attribute in zip(names, written, strict=True)
            if name in texts and texts[name] == collapse(texts[name])
            if _SPARE_SPACE.search(original.text[slice(*attribute.value)])
        }
    tags.check_absent(live, [name for name, text in changes.items() if text is None])

    edits, declared = [], dict(own)
    staying = [original.name(old).decode()] + [
        attribute.name
        for name, attribute in zip(names, written, strict=True)
        if changes.get(name, "") is not None
    ]
    for name, attribute in zip(names, written, strict=True):
        if name not in changes:
            continue
        if (value := changes.pop(name)) is None:
            edits.append(Edit(*attribute.span))
            for prefix in declarations_in({attribute.name: ""}):
                del declared[prefix]
        else:
            edits.append(
                Edit(*attribute.value, escape_between(value, attribute.quote).encode())
            )
            declared |= declarations_in({attribute.name: value})
    added = {name: text for name, text in changes.items() if text is not None}
    if added:
        _, added = tags.spelt(live, "", added, (around or was).within(declared))
        declared |= declarations_in(added)
    if around or declared != own:  # a name may have lost the declaration of its prefix
        before, now = was.within(own).bound, (around or was).within(declared).bound
        for prefix in filter(None, dict.fromkeys(map(prefix_of, staying))):
            if prefix in before and prefix not in now:
                added[declaration_of(prefix)] = declared[prefix] = before[prefix]
    name_end = original.start(old) + 1 + len(original.name(old))
    at, quote = (written[-1].span[1], written[-1].quote) if written else (name_end, '"')
    edits += [
        Edit(at, at, attribute_markup(name, text, quote).encode())
        for name, text in added.items()
    ]
    return edits, (
        (around or was).within(declared) if around or declared != own else None
    )
