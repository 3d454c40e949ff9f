"""From expat's events to rows of raw text. This is the hot path: keep it flat.

No element is built and no value is parsed here. So a file of any size can be
read a piece at a time, and `tables` parses each distinct value only once.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

from ...runtime.base.limits import MAX_DEPTH
from ...runtime.base.syntax import SPACE
from ...runtime.xml.listener import Listener
from ..packages import interface_of
from .export_schema import PLACE, TEXT_NODES, UNDECLARED, Blueprint, Dataset
from .inputs import InputFile, Provenance
from .prose import WholeTexts

_ROW_BYTES = 32
_ROWS_UNTOLD = 1024

END, TEXT, SCOPE, WIDTH = range(len(PLACE), len(PLACE) + 4)
"""A row has the columns of PLACE, where its attributes end, its text and its scope."""

Scope = tuple[Any, ...]
"""For each inherited attribute, two items: its text, and the row that has it."""


class Handlers(NamedTuple):
    start: Callable[[str, list[str]], None]
    end: Callable[[str], None]
    text: Callable[[str], None]


class Rows:
    """A dataset's unwritten rows, end to end, and their attributes' names and values."""

    __slots__ = (
        "dataset",
        "cells",
        "attributes",
        "has_text",
        "is_text",
        "is_mixed",
        "respelt",
    )

    def __init__(self, dataset: Dataset) -> None:
        kind = dataset.kind
        self.dataset = dataset
        self.cells: list[Any] = []
        self.attributes: list[str] = []
        self.has_text = kind is None or kind.has_text
        self.is_text = bool(kind and kind.text_field)
        self.is_mixed = bool(kind and kind.has_text and not kind.text_field)
        self.respelt = bool(
            kind and kind.attributes.keys() & kind.grammar.spellings.values()
        )

    def drop(self, file: str) -> None:
        """Take back the rows of the file that was read last."""
        while self.cells and self.cells[-WIDTH] == file:
            del self.cells[-WIDTH:]
        del self.attributes[self.cells[END - WIDTH] if self.cells else 0 :]


class RowReader:
    """Gathers the rows of one file after another.

    `grew` is told, now and then, about how many bytes of XML the new rows stand for.
    It may take the rows away.
    """

    def __init__(self, blueprint: Blueprint, grew: Callable[[int], None]) -> None:
        self.grew = grew
        self._blueprint = blueprint
        # The package's own runtime, so that a file reads here as it does in `load`.
        self.package = interface_of(blueprint.bindings)
        self.rows = {
            name: Rows(dataset) for name, dataset in blueprint.datasets.items()
        }
        self._defaulted = {
            rows
            for rows in self.rows.values()
            for name, _, _, declared in rows.dataset.fields
            if name in blueprint.inherit and declared and declared.default is not None
        }

    def _scope(self, outer: Scope, rows: Rows, tag: list[str], row: int) -> Scope:
        grammar, kind = self._blueprint.grammar, rows.dataset.kind
        given = dict(zip(tag[::2], tag[1::2], strict=True))
        scope = list(outer)
        for index, name in enumerate(self._blueprint.inherit):
            text = given.get(name)
            declared = kind.attributes.get(name) if kind else None
            if declared and (text is None or grammar.is_absent(declared, text)):
                text = declared.default
            if text is not None:
                scope[2 * index : 2 * index + 2] = text, row
        return tuple(scope)

    def read(self, file: InputFile) -> Provenance:
        """Add a file's rows."""
        roots, began = self._blueprint.grammar.roots, time.time_ns()
        events = self.package.events(file.named, file.includes)

        def check(name: str, depth: int) -> None:
            if depth:
                raise events.too_deep()
            if roots and name not in roots:
                raise events.wrong_root(name, roots)

        listener, done = Listener(), 0
        vars(listener).update(self.handlers(file.path, check)._asdict())
        for _ in events.steps(listener):
            self.grew(events.size - done)
            done = events.size
        if not (events.expanded and events.expanded.folder):
            return file.provenance((), began)
        provenance = file.provenance(events.expanded.folder.files, began)
        # The file that a fallback stands in for may be there next time.
        has_fallback = any(part.form == "fallback" for part in events.expanded.parts)
        return provenance._replace(stale=provenance.stale or has_fallback)

    def handlers(
        self, file: str, check: Callable[[str, int], None] | None = None
    ) -> Handlers:
        """What makes rows of a file's events. `check` sees each root, and what is too deep."""
        grammar, by_name = self._blueprint.grammar, self.rows
        text_nodes, undeclared = by_name[TEXT_NODES], by_name[UNDECLARED]
        inherit = frozenset(self._blueprint.inherit)
        defaulted = self._defaulted
        wholes = WholeTexts()
        in_mixed = wholes.open
        pieces: list[str] = []  # text that has no row yet
        stack: list[tuple[Any, ...]] = []
        # The next row's number, and its position in the open element.
        row = position = told = 0
        # The open element. One with a column of text waits in `held` for its end tag.
        parent: int | None = None
        parent_name: str | None = None
        parent_rows = undeclared
        held: tuple[list[str], list[str]] | None = None
        scope: Scope = (None, None) * len(inherit)

        def start(name: str, tag: list[str]) -> None:
            nonlocal row, position, parent, parent_name, parent_rows, held, scope
            if pieces:
                place_text()
            if (rows := by_name.get(name)) is None:
                name = grammar.element_name(name)
                rows = by_name.get(name, undeclared)
            if not 0 < len(stack) < MAX_DEPTH and check:
                check(name, len(stack))
            if row > told + _ROWS_UNTOLD:
                tell()
            if rows.respelt and not grammar.spellings.keys().isdisjoint(tag):
                kind = grammar.elements[name]
                tag = [*chain(*grammar.attributes_of(kind, tag).items())]
            stack.append((position, parent, parent_name, parent_rows, held, scope))
            if inherit and (rows in defaulted or not inherit.isdisjoint(tag)):
                scope = self._scope(scope, rows, tag, row)
            if rows.is_text:
                held = tag, []
            elif rows.is_mixed:
                held = tag, []
                wholes.start()
            else:
                held = None
                attributes = rows.attributes
                attributes += tag
                rows.cells += (
                    file,
                    row,
                    parent,
                    parent_name,
                    position,
                    len(attributes),
                    name,  # only UNDECLARED has a column for it
                    scope,
                )
            parent, parent_name, parent_rows = row, name, rows
            row += 1
            position = 0

        def place_text() -> None:
            nonlocal row, position
            text = "".join(pieces)
            pieces.clear()
            if parent_rows.has_text or text.strip(SPACE):
                place = file, row, parent, parent_name, position
                text_nodes.cells += (*place, 0, text, scope)
                row += 1
                position += 1
                if in_mixed:
                    wholes.add(text)
                if held is not None and parent_rows.is_text:
                    held[1].append(text)

        def end(name: str) -> None:
            nonlocal position, parent, parent_name, parent_rows, held, scope
            if held is not None:
                add_held(*held)
            elif pieces:
                place_text()
            position, parent, parent_name, parent_rows, held, scope = stack.pop()
            position += 1
            if parent is None:
                tell()

        def tell() -> None:
            # Entities can make far more rows than the file's own bytes would.
            nonlocal told
            self.grew(_ROW_BYTES * (row - told))
            told = row

        def add_held(tag: list[str], texts: list[str]) -> None:
            text: str | None
            if parent_rows.is_mixed:
                if pieces:
                    place_text()
                if text := wholes.end():
                    self.grew(len(text))
            elif position:  # stray children cut the text: keep its order too
                if pieces:
                    place_text()
                text = "".join(texts)
            else:
                text = "".join(pieces)
                pieces.clear()
                if in_mixed:
                    wholes.add(text)
            own_position, outer, outer_name = stack[-1][:3]
            place = file, parent, outer, outer_name, own_position
            parent_rows.attributes += tag
            parent_rows.cells += (*place, len(parent_rows.attributes), text, scope)

        return Handlers(start, end, pieces.append)
