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
    check_size,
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
from .model.indentation import without_child
from .model.origin import NO_SOURCE
from .read.reading import builder_for, not_read, warn
from .read.records import Ancestor, RecordReader, Section
from .save.disk import is_same_file
from .save.encoding import encoded
from .save.excerpt import Excerpt, parse_inside
from .save.new_problems import NewProblems, NewViolations, linked_names
from .save.original import is_unedited
from .save.plan import checked_entities
from .save.source_editor import SourceEditor
from .streams import record_classes
from .xml.events import Events
from .xml.markup import SEAM, Edit, applied, closed_up, unmarked
from .xml.source import Source, to_utf8_reversibly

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
    digest, name = _digest_if_same_file(source, target), name_of(target)
    events = Events.open(binding.grammar, source, decode=to_utf8_reversibly)
    with closing(events):
        rewriter = Rewriter(binding, events, name, classes, function, check)
        if not isinstance(target, str | os.PathLike):
            rewriter.run(roots, partial(write_to, target))
            return
        with closing(Replacement(target)) as file:
            rewriter.run(roots, file.write)
            file.finish()
            if digest and digest != _digest(name):
                message = "not written: the file has changed since it was read"
                raise XmlError(f"{message}; rewrite it again", file=name)
            file.commit()


class Rewriter:
    """Makes the text of the target, which has this `name`, from the events of the source."""

    def __init__(
        self,
        binding: Binding,
        events: Events,
        name: str,
        classes: tuple[type, ...],
        function: Callable[[Any], Element | None],
        check: bool,
    ) -> None:
        self._binding, self._events, self._name = binding, events, name
        self._reader = RecordReader(binding, events, classes)
        self._function = function
        self._problems = NewProblems(events) if check else None
        self._has_rules = check and bool(binding.rules)
        self._violations: NewViolations | None = None  # of the current document
        self._linked_names = binding.grammar.cache[linked_names] if check else None
        self._parts = [b""]  # of the output, in UTF-8
        self._drops_document, self._is_empty = False, True
        # The last record's parent, and whether white space in it is only layout.
        self._parent: Ancestor | None = None
        self._has_line = True

    def run(self, roots: Sequence[str], write: Callable[[bytes], None]) -> None:
        """With `roots`, the first document must start at one of them."""
        events, reader, unread = self._events, self._reader, ""
        encode = codecs.getincrementalencoder(events.codec)().encode
        for piece in events.pieces():
            if piece.error and piece.tape.open_tags():
                raise piece.error
            if piece.first == 0:
                if wrong := reader.wrong_root(piece, roots):
                    raise wrong
                roots, self._drops_document = (), False
                self._parts.append(piece.doctype.prolog.text)
                if self._has_rules:
                    self._violations = NewViolations(self._binding, events, document_of)
            for section in reader.sections(piece, piece.tape.size()):
                data = self._rewritten(section)
                write(data if events.codec == "utf-8" else encode(data.decode()))
            if reader.unfinished is not None:
                advice = "choose a smaller class as the record"
                check_size(len(reader.unfinished.text), events.name, advice)
            unread = unread or not_read(piece)
        if self._is_empty:
            message = "not written: every root was dropped, and XML cannot be empty"
            raise XmlError(message, file=self._name)
        write(encode(self._take_output(True).decode(), True))
        advice = "`dtdbind validate` lists them"
        warn(self._binding, reader.drift, unread, events.name, advice)

    def _rewritten(self, section: Section) -> bytes:
        """The output for the section that the reader has entered."""
        reader, problems = self._reader, self._problems
        self._excerpt = Excerpt(section, reader.parent)
        self._builder = builder_for(self._excerpt, section.piece)
        self._source_editor: SourceEditor | None = None
        self._copied = section.start.offset
        if problems:
            problems.begin(section)
        while reader.advance():
            self._rewrite_record(section, reader.index, reader.number)
        if section.stop.offset == section.start.offset:
            return b""
        if problems:
            problems.end(section)
            self._refuse(problems.found)
        if self._drops_document:
            del self._parts[1:]  # the first is what earlier sections left
            return self._take_output(False)
        self._is_empty = False
        self._parts.append(section.text[self._copied : section.stop.offset])
        data = self._take_output(False)
        if self._violations is not None:
            self._violations.add(section, data)
            if reader.parent is None:
                self._refuse(self._violations.found())
                self._violations = None
        return data

    def _refuse(self, problems: Sequence[Problem]) -> None:
        if problems:
            found = counted(len(problems), "problem")
            message = (
                f"not written: the edits bring {found}; mend them, or pass check=False"
            )
            raise XmlError(message, file=self._name, problems=problems)

    def _rewrite_record(self, section: Section, index: int, number: int) -> None:
        reader, tape, builder = self._reader, section.tape, self._builder
        if reader.parent is not self._parent:
            self._parent = reader.parent
            self._has_line = _is_laid_out(self._binding, reader.parent)
        table, origin = reader.table(), builder.origin
        if reader.origin is not NO_SOURCE:
            origin = origin.within[reader.origin.namespaces]
        reader.drift.flag(tape, index, table)
        record = builder.element(table, index, origin, number)
        new = self._function(record)
        markup, is_harmless = None, True
        if new is None:
            markup = _GAP if self._has_line else SEAM
            self._drops_document = reader.parent is None
            tape.add_flags(index, DROPPED)
        elif new is not record or not is_unedited(
            record, builder.element(table, index, origin, number)
        ):
            markup, is_harmless = self._change(section, index, number, new)
        end, linked = tape.end_of(index), self._linked_names
        if is_harmless and (linked is None or tape.find(index, end, linked) < 0):
            tape.add_flags(index, SEALED)
        if markup is not None:
            if self._violations is not None:
                count = tape.count(end)
                self._violations.replace(section, self._excerpt, number, count, new)
            start = self._start_outside_entities(section, number)
            self._parts += section.text[self._copied : start], markup
            self._copied = section.end_offset(index, number)

    def _start_outside_entities(self, section: Section, number: int) -> int:
        """The offset of a record that is to be changed or dropped."""
        start = section.start_offset(number)
        if section.text[start] == ord("&"):
            message = "a record that an entity holds cannot be changed or dropped"
            position = section.piece.position(start)
            raise error_at(position, f"{message}; use load and save")
        return start

    def _change(
        self, section: Section, index: int, number: int, new: object
    ) -> tuple[bytes | None, bool]:
        """The new text of a record if it has one, and whether that surely brings no problem."""
        if not isinstance(new, Element):
            found = type(new).__name__
            raise TypeError(f"the function must give an element or None, not {found}")
        source_editor = self._source_editor or SourceEditor(
            self._binding, self._excerpt, self._excerpt.doctype
        )
        markup = self._markup(section, number, new, source_editor)
        self._source_editor = source_editor
        if markup is None or source_editor.harmless or self._problems is None:
            return markup, True
        start, stop = section.before(index, number), section.after(index, number)
        position = section.piece.line_and_column(start.offset)
        parsed = parse_inside(self._events, self._parent, markup, position)
        self._problems.replace(start, stop, parsed)
        return markup, False

    def _markup(
        self, section: Section, number: int, new: Element, source_editor: SourceEditor
    ) -> bytes | None:
        """The text of the element that the function gave, or None if that is the old text."""
        original, codec = source_editor.original, self._events.codec
        assert original is not None
        old = original.element(number)
        if number == 1 and new.xml_name != old.xml_name:
            message = f"the root <{old.xml_name}> cannot become <{new.xml_name}>"
            raise XmlError(f"{message}; use load and save", file=self._events.name)
        if not (edits := source_editor.replacement(new, old, self._has_line)):
            return None
        self._start_outside_entities(section, number)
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


def _is_laid_out(binding: Binding, parent: Ancestor | None) -> bool:
    """Whether the white space around a record in this parent is only layout."""
    ancestor = parent
    while ancestor is not None:
        tape, index = ancestor.section.tape, ancestor.index
        info, tag = binding.info_of(tape.name(index)), tape.attributes(index)
        if ancestor is parent and (info.has_text or not info.children):
            return False
        declared = info.attributes.get("xml:space")
        stated = dict(zip(tag[::2], tag[1::2], strict=True)).get("xml:space")
        if stated := stated or (declared and declared.default):
            return stated.strip() != "preserve"
        ancestor = ancestor.parent
    return True


def _digest_if_same_file(source: Input, target: Output) -> bytes:
    """For a rewrite in place, what tells later whether another program has written the file."""
    if not (isinstance(target, str | os.PathLike) and os.path.isfile(target)):
        return b""
    path = os.fspath(target)
    return _digest(path) if is_same_file(path_of(source), path) else b""


def _digest(path: str) -> bytes:
    with explained("read", path), open(path, "rb") as file:
        return file_digest(file, "sha256").digest()
