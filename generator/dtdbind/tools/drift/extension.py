"""The text of an extension: where a revision differs from the published DTD."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator

from ...dtd.schema import Declaration
from ...runtime.base.errors import counted, quoted
from ...runtime.grammar.content import PCDATA
from ...runtime.grammar.declarations import Attribute
from ...runtime.xml.entities import entity_declaration
from .revision import Revision, relax_unseen
from .sources import Sources

_WIDTH = 100


def _comment(text: str) -> str:
    return f"<!-- {re.sub('-(?=-)', '- ', text)} -->"


def banner(text: str) -> str:
    return _comment(f"==== {text} ====")


def _noted(declaration: str, reason: str | None, description: str = "") -> str:
    """A declaration with its evidence, and with the comment that is to be its docstring."""
    if description:
        declaration = f"{_comment(description)}\n{declaration}"
    if not reason:
        return declaration
    # The dots make it a banner, so that counts stay out of the classes' docstrings.
    note = _comment(f"... {reason}")
    line = f"{declaration} {note}"
    return line if len(line) <= _WIDTH else f"{note}\n{declaration}"


def extension_text(sources: Sources, revision: Revision, files: int) -> str:
    writer = _Writer(sources, revision)
    text = writer.text(files)
    # One of the faults may be an ATTLIST that waits for an element which we now declare.
    if sources.schema.faults and relax_unseen(revision, sources.under(text)):
        return writer.text(files)
    return text


class _Writer:
    def __init__(self, sources: Sources, revision: Revision) -> None:
        self._sources = sources
        self._revision = revision
        self._inherited = list(sources.inherited())
        self._base = sources.under("\n".join(self._inherited))

    def text(self, files: int) -> str:
        elements, base = self._revision.elements, self._base.elements
        sections = {
            "Entities": ["\n".join([*self._inherited, *self._entities()])],
            "New elements": [
                self._block(e) for n, e in elements.items() if n not in base
            ],
            "Changes to declared elements": [self._block(elements[n]) for n in base],
            "References that may have meant an ID which is now plain text": [
                "\n".join(self._references())
            ],
        }
        title = (
            f"Extends {quoted(self._base.file_name)} to fit {counted(files, 'file')}"
        )
        parts = [banner(title)]
        for heading, blocks in sections.items():
            if any(blocks):
                parts += [banner(heading), *filter(None, blocks)]
        return "\n\n".join(parts) + "\n"

    def _entities(self) -> Iterator[str]:
        for name, text in self._revision.entities.items():
            if self._base.entities.get(name) != text:
                # References, since many of these characters cannot be seen.
                head, _, value = entity_declaration(name, text).partition('"')
                value = "".join(c if c.isprintable() else f"&#{ord(c)};" for c in value)
                yield _noted(f'{head}"{value}', self._revision.reasons.get(("", name)))

    def _block(self, element: Declaration) -> str:
        name, old = element.name, self._base.elements.get(element.name)
        lines = []
        if old is None or old.content != element.content:
            lines.append((self._element(element), ""))
        for key, attribute in element.attributes.items():
            changed = old is None or old.attributes.get(key) != attribute
            if changed and (name, key) not in self._revision.loosened:
                lines.append((self._attribute(name, attribute), key))
        # What the earlier extension said of the element goes before the first line.
        description = element.comment.removeprefix(old.comment if old else "").strip()
        return "\n".join(
            _noted(
                line, self._revision.reasons.get((name, key)), "" if at else description
            )
            for at, (line, key) in enumerate(lines)
        )

    def _references(self) -> Iterator[str]:
        for name, element in self._revision.elements.items():
            for key, attribute in element.attributes.items():
                if (name, key) in self._revision.loosened:
                    yield self._attribute(name, attribute)

    def _element(self, element: Declaration) -> str:
        content = str(element.content)
        if element.content == PCDATA:
            content = f"({self._spelt(element.name, '', '#PCDATA')})"
        return textwrap.fill(
            f"<!ELEMENT {element.name} {content}>",
            _WIDTH,
            subsequent_indent="    ",
            break_long_words=False,
            break_on_hyphens=False,
        )

    def _attribute(self, element: str, attribute: Attribute) -> str:
        bare = attribute._replace(default=None, required=False).declaration()
        kind = bare.removeprefix(f"{attribute.name} ").removesuffix(" #IMPLIED")
        default = attribute.declaration().removeprefix(f"{attribute.name} {kind} ")
        spelt = self._spelt(element, attribute.name, kind)
        return f"<!ATTLIST {element} {attribute.name} {spelt} {default}>"

    def _spelt(self, element: str, attribute: str, kind: str) -> str:
        """A type by the parameter entity that gave it, if that still says the same."""
        entity = self._sources.traced.get((element, attribute), "")
        value = self._base.parameter_entities.get(entity, "")
        return (
            f"%{entity};" if "".join(value.split()) == kind.replace(" ", "") else kind
        )
