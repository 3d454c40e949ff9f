"""The quick test for text that needs no escaping. The compiled core has its own."""

from __future__ import annotations


def is_safe(text: str) -> bool:
    return (
        text.isprintable() and "&" not in text and "<" not in text and ">" not in text
    )
