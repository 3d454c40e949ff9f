"""What the tags around an XInclude element contribute to its meaning."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..grammar.declarations import XINCLUDE
from .folder import is_absolute
from .namespaces import declarations_in


class XIncludeContext(NamedTuple):
    """The prefixes and the `xml:base` in force at a place in a file."""

    bound: tuple[tuple[str, str], ...] = ()
    base: str = ""

    def entered(self, attributes: Mapping[str, str]) -> XIncludeContext:
        declared, base = declarations_in(attributes), attributes.get("xml:base")
        if not (declared or base):
            return self
        bound = tuple((dict(self.bound) | declared).items())
        return XIncludeContext(bound, self.resolved(base) if base else self.base)

    def resolved(self, reference: str) -> str:
        if is_absolute(reference):
            return reference
        return self.base[: self.base.rfind("/") + 1] + reference

    def is_xinclude(self, name: str, local: str) -> bool:
        """Manuals often leave the prefix `xi` to a DTD's default, which is not read."""
        prefix, _, its_local = name.rpartition(":")
        usual = XINCLUDE if prefix == "xi" else None
        return its_local == local and dict(self.bound).get(prefix, usual) == XINCLUDE
