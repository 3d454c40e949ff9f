"""Looking through a whole document for something rare. The compiled core does it by `memchr`."""

from __future__ import annotations


def find(text: bytes, needle: bytes, start: int) -> int:
    return text.find(needle, start)


def skip_to_reference(text: bytes) -> int:
    """An offset before which no entity is referred to, or -1 if none is at all."""
    return text.find(b"&")


def line_feeds(text: bytes) -> int:
    return text.count(b"\n")
