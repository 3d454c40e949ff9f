"""`rewrite`: a save of a file of any size, in which a function edits each record.

The file comes in sections that hold whole records. A record that is dropped or comes back
unchanged costs only a copy of bytes. For any other, its section is parsed again as a small
document, an `Excerpt`, and the source editor finds the edits as it does for a save.
"""

from __future__ import annotations

import codecs
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from hashlib import file_digest
from typing import Any

from .base.errors import XmlError, counted, error_at
from .base.files import (
    Input,
    Output,
    Replacement,
    explained,
    name_of,
    path_of,
    write_to,
)
from .base.memo import Memo
from .base.problem import Problem
from .check.matcher import DROPPED, SEALED
from .document import document_of
from .element import Element
from .loading import roots_for
from .model.element_info import Binding
from .model.indentation import is_preserved_around, without_child
from .model.origin import Origin
from .model.slots import BaseElement
from .read.builder import Builder, Recovery
from .read.drift import Drift, Placement, table_of
from .read.reading import Rereader, not_read, warn
from .read.records import root_name, wrong_root
from .save.disk import is_same_file
from .save.encoding import encoded
from .save.new_problems import NewProblems, NewViolations, has_links
from .save.original import first_change
from .save.plan import checked_entities
from .save.sections import Excerpt, Section, parse_inside, sections
from .save.source_editor import SourceEditor
from .streams import record_classes
from .xml.events import Events
from .xml.markup import SEAM, Edit, applied, closed_up, unmarked
from .xml.source import Source, to_utf8_reversibly
from .xml.tape import END, START

_GAP = b"\x03"  # stands for a record that takes its line with it; XML cannot hold it
_SPACE_LEFT = Memo[tuple[bytes, bytes], bytes](lambda sides: without_child(*sides), 64)


def rewrite(
    binding: Binding,
    source: Input,
    target: Output,
    kind: type[Element],
    function: Callable[[Any], Element | None],
    root: type[Element] | None,
    check: bool,
) -> None:
    classes, roots = record_classes(binding, (kind,)), roots_for(binding, root)
    Rewriter(binding, source, target, classes, function, check).run(roots)


class Rewriter:
    """One call of `rewrite`."""

    def __init__(
        self,
        binding: Binding,
        source: Input,
        target: Output,
        classes: tuple[type, ...],
        function: Callable[[Any], Element | None],
        check: bool,
    ) -> None:
        self._binding = binding
        self._digest = _digest_if_same_file(source, target)
        self._events = Events.open(binding.grammar, source, decode=to_utf8_reversibly)
        self._target, self._name = target, name_of(target)
        self._is_wanted = binding.names_matching[classes]
        self._function = function
        self._problems = NewProblems(self._events) if check else None
        self._has_rules = check and bool(binding.rules)
        self._violations: NewViolations | None = None  # of the current document
        declared = [a.attributes.get("xml:space") for a in binding.infos.values()]
        self._declares_space = any(each and each.default for each in declared)
        self._drift = Drift()
        self._placements = table_of(binding.unknown).placements
        self._has_links = Memo(partial(has_links, binding.grammar))
        self._parts = [b""]  # of the output, in UTF-8
        self._drops_document = False
        self._builder: Builder | None = None  # of a section that has records

    def run(self, roots: Sequence[str]) -> None:
        """With `roots`, the first document must start at one of them."""
        with closing(self._events):
            if not isinstance(self._target, str | os.PathLike):
                self._copy(roots, partial(write_to, self._target))
                return
            with closing(Replacement(self._target)) as file:
                self._copy(roots, file.write)
                file.finish()
                if self._digest and self._digest != _digest(self._name):
                    message = "not written: the file has changed since it was read"
                    raise XmlError(f"{message}; rewrite it again", file=self._name)
                file.commit()

    def _copy(self, roots: Sequence[str], write: Callable[[bytes], None]) -> None:
        events, problems, unread, is_empty = self._events, self._problems, "", True
        encode = codecs.getincrementalencoder(events.codec)().encode
        for section in sections(events, events.pieces(), self._is_wanted):
            piece = section.piece
            if section.start.event == 0:
                if roots and self._binding.info_of(root_name(piece)).name not in roots:
                    raise wrong_root(self._binding, events, piece, roots)
                roots, self._drops_document = (), False
                self._parts.append(piece.doctype.prolog.text)
                if self._has_rules:
                    self._violations = NewViolations(self._binding, events, document_of)
            if problems:
                problems.begin(section)
            self._rewrite_section(section)
            if problems:
                problems.end(section)
                self._refuse(problems.found)
            unread = unread or not_read(piece)
            is_empty = is_empty and self._drops_document
            data = self._take_output(False)
            self._check_rules(section, data)
            write(data if events.codec == "utf-8" else encode(data.decode()))
        if is_empty:
            message = "not written: every root was dropped, and XML cannot be empty"
            raise XmlError(message, file=self._name)
        self._parts.append(b"" if self._drops_document else events.final_space)
        write(encode(self._take_output(True).decode(), True))
        advice = "`dtdbind validate` lists them"
        warn(self._binding, self._drift, unread, events.name, advice)

    def _check_rules(self, section: Section, result: bytes) -> None:
        if self._violations is not None and not self._drops_document:
            self._violations.add(section, result)
            if not section.open_at_stop:
                self._refuse(self._violations.found())
                self._violations = None

    def _refuse(self, problems: Sequence[Problem]) -> None:
        if problems:
            found = counted(len(problems), "problem")
            message = (
                f"not written: the edits bring {found}; mend them, or pass check=False"
            )
            raise XmlError(message, file=self._name, problems=problems)

    def _rewrite_section(self, section: Section) -> None:
        tape, first, stop = section.tape, section.start.event, section.stop.event
        self._copied, self._builder, self._parent = section.start.offset, None, -1
        index, number, ancestors = 0, 1, [-1]
        while index < stop:
            kind = tape.kind(index)
            if (
                kind == START
                and index >= first
                and tape.by_name(index, self._is_wanted)
            ):
                if self._builder is None:
                    self._begin(section)
                if ancestors[-1] != self._parent or number == 1:
                    self._enter(section, ancestors[-1], number)
                self._rewrite_record(section, index, number)
                index = tape.end_of(index)
                number += tape.count(index)
            elif kind == START:
                ancestors.append(index)
                number += 1
            elif kind == END:
                ancestors.pop()
            index += 1
        if self._drops_document:
            del self._parts[1:]  # the first is what earlier sections left
        else:
            self._parts.append(section.text[self._copied : section.stop.offset])

    def _rewrite_record(self, section: Section, index: int, number: int) -> None:
        """The record starts at the event `index`, and has this number in its piece."""
        tape, end = section.tape, section.tape.end_of(index)
        placement: Placement = tape.by_name(index, self._placements)
        self._drift.flag(tape, index, placement.table)
        record = self._record(placement, index, number)
        new = self._function(record)
        markup, is_harmless = None, True
        if new is None:
            markup = _GAP if self._has_line else SEAM
            self._drops_document = self._parent < 0
            tape.add_flags(index, DROPPED)
        elif not (
            new is record and _is_same(record, self._record(placement, index, number))
        ):
            markup, is_harmless = self._change(section, number, new)
        if is_harmless and tape.find(index, end, self._has_links) < 0:
            tape.add_flags(index, SEALED)
        if markup is not None:
            if self._violations is not None:
                self._violations.replace(
                    self._excerpt, number + self._shift, tape.count(end), new
                )
            start = section.offsets[number - section.piece.reopened - 1]
            if section.text[start] == ord("&"):
                raise self._in_entity(number)
            self._parts += section.text[self._copied : start], markup
            self._copied = section.end_offset(number, end)

    def _begin(self, section: Section) -> None:
        """Get ready to build and save the records of a section."""
        piece = section.piece
        self._excerpt = excerpt = Excerpt(section)
        # Added to an element's number in the piece, this gives its number in the excerpt.
        self._shift = excerpt.depth - piece.reopened - section.start.elements
        recovery = Recovery(excerpt.position_of, piece.doctype)
        self._builder = Builder(piece.tape, Origin(excerpt), recovery)
        # A piece's tape lacks the namespaces that earlier pieces declared.
        self._rereader = Rereader(self._binding, excerpt) if piece.translator else None
        self._source_editor: SourceEditor | None = None

    def _enter(self, section: Section, parent: int, number: int) -> None:
        """Note the event of a record's parent, and whether white space there is only layout."""
        self._parent, tape = parent, section.tape
        if self._rereader is not None and parent >= 0:  # it has the DTD's names
            outline, tape = self._rereader.piece.outline, self._rereader.piece.tape
            parent = outline.indexes[outline.parents[number + self._shift]]
        self._has_line = parent < 0
        if parent >= 0:
            info = self._binding.info_of(tape.name(parent))
            self._has_line = bool(info.children) and not (
                info.has_text or self._is_preserved(section, number)
            )

    def _is_preserved(self, section: Section, number: int) -> bool:
        """Asking makes the section be parsed again, so this first looks for a reason to."""
        prolog = section.piece.doctype.prolog.text
        texts = [prolog, *section.open_at_start, section.text]
        if not (self._declares_space or any(b"xml:space" in text for text in texts)):
            return False
        return is_preserved_around(self._binding, self._excerpt, number + self._shift)

    def _record(self, placement: Placement, index: int, number: int) -> BaseElement:
        if self._rereader is not None:
            return self._rereader.element(number + self._shift)
        builder = self._builder
        assert builder is not None
        return builder.element(
            placement.table, index, builder.origin, number + self._shift
        )

    def _in_entity(self, number: int) -> XmlError:
        message = "a record that an entity holds cannot be changed or dropped"
        position = self._excerpt.position_of(number + self._shift)
        return error_at(position, f"{message}; use load and save")

    def _change(
        self, section: Section, number: int, new: object
    ) -> tuple[bytes | None, bool]:
        """The new text of a record if it has one, and whether that surely brings no problem."""
        if not isinstance(new, Element):
            found = type(new).__name__
            raise TypeError(f"the function must give an element or None, not {found}")
        source_editor = self._source_editor or SourceEditor(
            self._binding, self._excerpt, self._excerpt.doctype
        )
        markup = self._markup(new, number, source_editor)
        self._source_editor = source_editor
        if markup is None or source_editor.harmless or self._problems is None:
            return markup, True
        start, ancestors = section.before(number), section.ancestors(number)
        parsed = parse_inside(
            self._events, ancestors, markup, section.position(start.offset)
        )
        self._problems.replace(start, section.after(number), parsed)
        return markup, False

    def _markup(
        self, new: Element, number: int, source_editor: SourceEditor
    ) -> bytes | None:
        """The text of the element that the function gave, or None if that is the old text."""
        original, codec = source_editor.original, self._events.codec
        assert original is not None
        old = original.element(number + self._shift)
        if old._number == 1 and new.xml_name != old.xml_name:
            message = f"the root <{old.xml_name}> cannot become <{new.xml_name}>"
            raise XmlError(f"{message}; use load and save", file=self._events.name)
        if not (edits := source_editor.replacement(new, old, self._has_line)):
            return None
        if self._excerpt.text[self._excerpt.start_of(old._number)] == ord("&"):
            raise self._in_entity(number)
        for edit in edits:
            checked_entities(edit.text, original.whole.doctype)
        span = original.start(old), original.end_tag(old)[1]
        markup = applied(original.text, edits, *span)
        if original.whole.parts:
            markup = unmarked(original.with_references(markup, span))
        if codec.startswith("utf"):
            return markup
        was = original.text[slice(*span)]
        file = Source(was.decode().encode(codec, "replace"), self._name, "", codec)
        return encoded(file, [Edit(0, len(file.text), markup)]).decode(codec).encode()

    def _take_output(self, is_last: bool) -> bytes:
        """The output so far, but for an end that a dropped record may yet change."""
        data = b"".join(self._parts)
        first, *rest = data.split(_GAP)
        waiting = [rest.pop()] if rest and not rest[-1].strip() else []
        done = [first]
        for text in rest:
            last = done.pop()
            before, after = last.rstrip(), text.lstrip()
            space = _SPACE_LEFT[last[len(before) :], text[: len(text) - len(after)]]
            done += before, space + after
        data = b"".join(done)
        size = len(data) if is_last else len(data.rstrip(b" \t\r\n]" + SEAM))
        self._parts[:] = [_GAP.join([data[size:], *waiting])]
        return closed_up(data[:size]) if SEAM in data else data[:size]


def _digest_if_same_file(source: Input, target: Output) -> bytes:
    """For a rewrite in place, what tells later whether another program has written the file."""
    if not (isinstance(target, str | os.PathLike) and os.path.isfile(target)):
        return b""
    path = os.fspath(target)
    return _digest(path) if is_same_file(path_of(source), path) else b""


def _digest(path: str) -> bytes:
    with explained("read", path), open(path, "rb") as file:
        return file_digest(file, "sha256").digest()


def _is_same(live: BaseElement, old: BaseElement) -> bool:
    """True only if nothing was edited. False means: look closer."""
    pairs = [(live, old)]
    return first_change(pairs, 0) == len(pairs)
