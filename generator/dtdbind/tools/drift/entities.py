"""Entities that files use and nothing declares. A parser stops at the first of them."""

from __future__ import annotations

from html.entities import html5
from pathlib import Path

from ...runtime.base.errors import Problem
from ...runtime.base.syntax import escape_text
from ...runtime.grammar.declarations import Grammar
from ...runtime.xml.entities import ENTITY_REFERENCE
from ...runtime.xml.events import Parser
from .evidence import Survey, Topic

UNDECLARED_ENTITY = "undeclared entity"


def standard_text(name: str) -> str | None:
    """The characters that the W3C's entity sets give this name."""
    return html5.get(f"{name};")


def replacement(name: str) -> str:
    """An entity's replacement text. One of unknown meaning reads as its own reference."""
    return escape_text(standard_text(name) or f"&{name};")


class _SkippingParser(Parser):
    def _doctype(self) -> bytes:
        # expat passes over unknown entities once it believes in a DTD that it has not read.
        return super()._doctype().replace(b"[", b'SYSTEM "" [', 1)


def undeclared_entities(grammar: Grammar, path: Path) -> Survey:
    """A survey with a departure for each such entity in the file, and nothing else."""
    parser, survey = _SkippingParser.open(grammar, path), Survey()
    known = {
        name
        for source in (grammar, parser.prolog)
        for name in (*source.entities, *source.external_entities)
    }

    def markup(text: str) -> None:
        for found in ENTITY_REFERENCE.findall(text.encode()):
            if (name := found.decode()) not in known:
                line, column = parser.position()
                message = f"the entity &{name}; is not declared"
                problem = Problem(
                    file=parser.name, line=line, column=column, path="", message=message
                )
                survey.note(Topic(UNDECLARED_ENTITY, "", name), problem)

    def ignore(*parts: str) -> None:
        """Keeps from `markup` the places where an ampersand means nothing."""

    expat = parser.expat
    expat.DefaultHandlerExpand = markup
    expat.CharacterDataHandler = ignore
    expat.CommentHandler = expat.ProcessingInstructionHandler = ignore
    try:
        parser.run()
    finally:
        expat.DefaultHandlerExpand = None
    return survey
