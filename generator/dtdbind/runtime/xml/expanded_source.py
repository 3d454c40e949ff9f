"""A document's text, with included files and entities that hold markup written in.

Each such *part* lies between two *marks*, which are numbered processing instructions.
So a document of many files is parsed and edited as one text, and a save splits it
again at the marks.
"""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Container, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from ..base.errors import Position, error_at
from ..grammar.declarations import Grammar
from .doctype import EffectiveDoctype
from .locations import Folder
from .parser import Parser, Piece
from .source import Source

Span: TypeAlias = tuple[int, int]

MARK_TARGET = "dtdbind:part"
"""A mark is a processing instruction with this target. Namespaces forbid its colon to others."""

MARK = rb"<\?%b (/?)(\d+)\?>" % MARK_TARGET.encode()


def part_mark(number: int, closing: bool = False) -> bytes:
    return b"<?%b %b%d?>" % (MARK_TARGET.encode(), b"/" if closing else b"", number)


PartKind: TypeAlias = Literal[
    "entity", "file", "document", "target", "text", "fallback"
]
"""What a part is: an internal entity, the file of an external one, or by XInclude a whole
document, the target of a pointer, a file of plain text, or the content of a fallback.
"""


class IncludedPart(NamedTuple):
    """What stands between two marks, in the place of a `reference` in the file `host`.

    It is the `span` of the file `source`, and was read under `doctype`.
    """

    kind: PartKind
    reference: bytes
    host: Source
    source: Source
    span: Span
    doctype: EffectiveDoctype
    stands_for_url: bool
    """Whether this is the fallback of an xi:include that names a URL."""


class SourceMapEntry(NamedTuple):
    """From `start` on, the joined text comes from `source`, beginning at `offset`.

    With `is_fixed` it is not a copy of that file, and all of it has that one position.
    """

    start: int
    source: Source
    offset: int
    is_fixed: bool


class ExpandedSource:
    """`source` is the main file. With no `parts`, `text` is just that file's.

    `doctype` is for parsing `text`, and so has the entities of all the files.
    `main_doctype` is that of the main file alone.
    """

    parts: Sequence[IncludedPart] = ()
    source_map: Sequence[SourceMapEntry] = ()
    folder: Folder | None = None
    pointed_into: Container[str] = ()
    """The paths of the files that pointers pass through."""
    piece: Piece | None = None
    """The text's tape, once it has been parsed."""
    spans: Any = None
    """Its `Spans`, once an edit or a save has needed them."""
    expansion: ExpandedSource | None = None
    """The result of `with_entities_expanded`, once that is needed."""

    def __init__(self, source: Source, doctype: EffectiveDoctype, text: bytes) -> None:
        self.source = source
        self.doctype = self.main_doctype = doctype
        self.text = text

    def __deepcopy__(self, memo: object) -> ExpandedSource:
        return self

    def __getstate__(self) -> dict[str, object]:
        """It is quicker to parse again than to pickle the tape."""
        return vars(self) | {"piece": None, "spans": None}

    @cached_property
    def starts(self) -> array[int]:
        return self.doctype.element_offsets(self.text, len(self.doctype.prolog.text))

    def start_of(self, number: int) -> int:
        """Where the element with this number starts. The root is 1."""
        return self.starts[number - 1]

    def entry_at(self, offset: int) -> SourceMapEntry:
        index = bisect_right(self.source_map, offset, key=lambda entry: entry.start)
        if index == 0:
            return SourceMapEntry(0, self.source, 0, False)
        return self.source_map[index - 1]

    def file_at(self, offset: int) -> Source:
        return self.entry_at(offset).source if self.parts else self.source

    def position(self, offset: int) -> Position:
        entry = self.entry_at(offset)
        distance = 0 if entry.is_fixed else offset - entry.start
        return entry.source.position(entry.offset + distance)

    def position_of(self, number: int) -> Position:
        """The file, line and column of the element with this number."""
        return self.position(self.start_of(number))


def parse_whole(grammar: Grammar, expanded: ExpandedSource) -> Piece:
    """The one piece of a document in memory. It is kept, unless it has an `error`."""
    if (piece := expanded.piece) is None:
        doctype = expanded.doctype
        parser = Parser(grammar, doctype, expanded.source.name, doctype.prolog.end)
        piece = parser.parse(expanded.text, len(doctype.prolog.text), True)
        if piece.error is None:
            expanded.piece = piece
        elif expanded.parts:  # the text may be that of an included file
            piece.error = error_at(expanded.position(piece.end), piece.error.message)
    return piece
