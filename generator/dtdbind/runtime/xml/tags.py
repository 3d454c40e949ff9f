"""A start tag's attributes. Here they are a list; the compiled core has expat's own array."""

from __future__ import annotations

from typing import Any


def listed(tag: Any) -> list[str]:
    """The names and values, in a list that may be kept."""
    return tag  # type: ignore[no-any-return]


def may_declare(tag: Any) -> bool:
    """False only if no attribute declares a namespace."""
    return bool(tag) and "xmlns" in "".join(tag[::2])
