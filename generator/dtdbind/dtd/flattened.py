"""A DTD with its modules read and its parameter entities expanded.

`scanner.py` produces this, and `declarations.py` hands its declarations to lxml.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from .comments import CommentLayout
from .schema import Location

PARAMETER_REFERENCE = re.compile(r"%([^\s%;]+);")
GENERAL_REFERENCE = re.compile(r"&(?!#|(?:amp|lt|gt|quot|apos);)([^;]+);")


class RawDeclaration(NamedTuple):
    """The tokens of one attribute's declaration, not yet parsed.

    If `attribute` is "", they are the element's content model.
    """

    element: str
    attribute: str
    tokens: list[str]
    location: Location
    in_extension: bool


@dataclass
class FlattenedDtd:
    """Everything that a DTD declares, in the order in which it is declared.

    `redefined` has the name and quoted value of each entity that the extension
    declares although it is declared already.
    """

    doctype: str | None = None
    system_id: str | None = None
    public_id: str | None = None
    declarations: list[RawDeclaration] = field(default_factory=list)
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

    def effective_declarations(self) -> dict[tuple[str, str], RawDeclaration]:
        """The declaration that counts for each (element, attribute).

        That is the first, as in XML, unless the extension has another.
        """
        found: dict[tuple[str, str], RawDeclaration] = {}
        for declaration in self.declarations:
            key = declaration.element, declaration.attribute
            if key not in found or declaration.in_extension > found[key].in_extension:
                found[key] = declaration
        return found
