"""A flattened DTD, before lxml has read it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from .comments import CommentLayout
from .schema import Location

PARAMETER_REFERENCE = re.compile(r"%([^\s%;]+);")
GENERAL_REFERENCE = re.compile(r"&(?!#|(?:amp|lt|gt|quot|apos);)([^;]+);")


class Markup(NamedTuple):
    """The flattened tokens that declare an attribute or, for the attribute "", content."""

    element: str
    attribute: str
    tokens: list[str]
    location: Location
    in_extension: bool


@dataclass
class Scan:
    """The declarations in the order met. `redefined` has the extension's second definitions."""

    doctype: str | None = None
    system_id: str | None = None
    markup: list[Markup] = field(default_factory=list)
    entities: dict[str, str] = field(default_factory=dict)
    external_entities: dict[str, str] = field(default_factory=dict)
    unparsed_entities: dict[str, tuple[str, Location]] = field(default_factory=dict)
    parameter_entities: dict[str, str] = field(default_factory=dict)
    notations: list[tuple[str, Location]] = field(default_factory=list)
    redefined: list[tuple[str, str]] = field(default_factory=list)
    # The parameter entities that are written in the declarations of each element,
    # and, under "%name", in the value of each parameter entity.
    references: dict[str, list[str]] = field(default_factory=dict)
    comments: CommentLayout = field(default_factory=CommentLayout)

    def in_force(self) -> dict[tuple[str, str], Markup]:
        """The first declaration of each thing counts, unless the extension has another."""
        found: dict[tuple[str, str], Markup] = {}
        for markup in self.markup:
            key = markup.element, markup.attribute
            if key not in found or markup.in_extension > found[key].in_extension:
                found[key] = markup
        return found
