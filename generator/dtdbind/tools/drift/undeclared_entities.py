"""Chooses a replacement text for entities that files use and nothing declares."""

from __future__ import annotations

from html.entities import html5

from ...runtime.base.syntax import escape_text

UNDECLARED_ENTITY = "undeclared entity"


def standard_text(name: str) -> str | None:
    """The characters that the W3C's entity sets give this name."""
    return html5.get(f"{name};")


def replacement(name: str) -> str:
    """The standard characters or, for an unknown name, the reference itself as text."""
    return escape_text(standard_text(name) or f"&{name};")
