"""All that dtdbind's commands use of a package, whose runtime may be its own copy."""

from __future__ import annotations

from .base.errors import Problem, XmlError
from .base.files import FilePath, Input
from .check.validator import validate
from .model.kind import Binding
from .xml.events import Events


class Interface:
    """A package has one as `__dtdbind__`. Any change to it needs a new `version`."""

    error = XmlError

    def __init__(self, version: int, binding: Binding) -> None:
        self.version = version
        self.binding = binding

    def events(self, source: Input, includes: FilePath | None = None) -> Events:
        """A file's events, as `stream` has them."""
        return Events.open(self.binding.grammar, source, includes)

    def validate(
        self, source: Input, includes: FilePath | None = None
    ) -> list[Problem]:
        return [*validate(self.events(source, includes), self.binding.grammar.roots)]
