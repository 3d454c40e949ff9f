"""Entities that files use and nothing declares."""

from __future__ import annotations

from html.entities import html5

from ...runtime.base.syntax import escape_text

UNDECLARED_ENTITY = "undeclared entity"


def standard_text(name: str) -> str | None:
    """The characters that the W3C's entity sets give this name."""
    return html5.get(f"{name};")


def replacement(name: str) -> str:
    """An entity's replacement text. One of unknown meaning reads as its own reference."""
    return escape_text(standard_text(name) or f"&{name};")
