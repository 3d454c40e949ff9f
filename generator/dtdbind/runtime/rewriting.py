"""`rewrite`: a save of a file of any size, in which a function edits each record."""

from __future__ import annotations

import codecs
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from .base.errors import Problem, XmlError, counted, error_at
from .base.files import Input, Output, Replacement, name_of, write_to
from .base.memo import Memo
from .check.user_rules import RuleResults, tasks_in
from .document import roots_for
from .element import Element
from .model.element_info import BaseElement, Binding
from .model.origin import Origin
from .model.tree import names_matching
from .read.builder import Builder
from .read.drift import Drift
from .read.reading import Rereader, not_read, warn
from .read.recovery import Recovery
from .read.streaming import root_name, wrong_root
from .read.tables import table_of
from .save import differ, lines
from .save.content import is_laid_out
from .save.edits import SEAM, Edit, applied, closed_up, unmarked
from .save.new_problems import NewProblems
from .save.output import encoded
from .save.plan import checked_entities, identity
from .save.sections import Excerpt, Section, parse_inside, sections
from .save.splice import Splicer
from .save.text import Text
from .streams import record_classes
from .xml.encoding import to_utf8
from .xml.events import Events
from .xml.expanded_source import ExpandedSource
from .xml.source import Source

_DROPPED = (
    b"\x03"  # stands for a record that takes its line with it; XML cannot hold it
)
_SPACE_LEFT = Memo[tuple[bytes, bytes], bytes](
    lambda sides: lines.without_child(Text("", sides[0]), Text("", sides[1])).markup, 64
)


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


def _to_utf8_and_back(
    chunks: Iterable[bytes], codec: str, name: str
) -> Iterator[bytes]:
    """Like `to_utf8`, but refuse a file whose text would not give the same bytes again."""
    encode, unmatched = (
        codecs.getincrementalencoder(codec)("replace").encode,
        bytearray(),
    )

    def remembered() -> Iterator[bytes]:
        for chunk in chunks:
            unmatched.extend(chunk)
            yield chunk

    if codec == "utf-8":
        yield from chunks
        return
    for text in to_utf8(remembered(), codec, name):
        if not unmatched.startswith(again := encode(text.decode())):
            message = f"{codec} has two spellings of a character in this file"
            raise XmlError(f"{message}; use load and save, which keep both", file=name)
        del unmatched[: len(again)]
        yield text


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
        self._events = Events.open(binding.grammar, source, decode=_to_utf8_and_back)
        self._target, self._name = target, name_of(target)
        self._is_wanted = names_matching(binding, classes)
        self._function = function
        self._problems = NewProblems(self._events) if check else None
        self._drift = Drift()
        self._parts: list[bytes] = []  # of the output, in UTF-8
        self._drops_document = False

    def run(self, roots: Sequence[str]) -> None:
        """With `roots`, the first document must start at one of them."""
        with closing(self._events):
            if not isinstance(self._target, str | os.PathLike):
                self._copy(roots, partial(write_to, self._target))
                return
            with closing(Replacement(self._target)) as file:
                self._copy(roots, file.write)
                file.finish()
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
            if problems:
                problems.begin(section)
            self._rewrite_section(section)
            if problems:
                problems.end(section)
                self._refuse(problems.found)
            unread, is_empty = (
                unread or not_read(piece),
                is_empty and self._drops_document,
            )
            data = self._take_output(False)
            write(data if events.codec == "utf-8" else encode(data.decode()))
        if is_empty:
            message = "not written: every root was dropped, and XML cannot be empty"
            raise XmlError(message, file=self._name)
        self._parts.append(b"" if self._drops_document else events.final_space)
        write(encode(self._take_output(True).decode(), True))
        advice = "`dtdbind validate` lists them"
        warn(self._binding, self._drift, unread, events.name, advice)

    def _refuse(self, problems: Sequence[Problem]) -> None:
        if problems:
            found = counted(len(problems), "problem")
            message = (
                f"not written: the edits bring {found}; mend them, or pass check=False"
            )
            raise XmlError(message, file=self._name, problems=problems)

    def _rewrite_section(self, section: Section) -> None:
        piece, tape, parts = section.piece, section.piece.tape, self._parts
        copied, stop, number = section.start.offset, section.stop.event, 0
        index = tape.find(section.start.event, stop, self._is_wanted)
        if index >= 0:
            excerpt, splicer, outline = Excerpt(section), None, piece.outline
            placements, origin = table_of(self._binding.unknown).placements, Origin(
                excerpt
            )
            recovery = Recovery(excerpt.position_of, piece.doctype)
            build = Builder(tape, origin, recovery).element
            # The piece's tape lacks the namespaces that earlier pieces declared.
            rereader = piece.translator and Rereader(self._binding, excerpt)
            shift = len(section.open_at_start) - piece.reopened - section.start.elements
        while index >= 0:
            number = outline.indexes.index(index, number)
            table, at = tape.by_name(index, placements).table, number + shift
            self._drift.mark(tape, index, table)
            old = rereader.element(at) if rereader else build(table, index, origin, at)
            new = self._function(
                live := (
                    rereader.element(at)
                    if rereader
                    else build(table, index, origin, at)
                )
            )
            markup = None
            if new is not None and not (new is live and _is_unchanged(live, old)):
                splicer = splicer or Splicer(self._binding, excerpt, piece.doctype)
                markup = self._markup(new, old, section, number, splicer)
            if new is None or markup is not None:
                start, end = section.before(number), section.after(number)
                if piece.text[start.offset] == ord("&"):
                    message = (
                        "a record that an entity holds cannot be changed or dropped"
                    )
                    raise error_at(
                        excerpt.position_of(at), f"{message}; use load and save"
                    )
                parts.append(piece.text[copied : start.offset])
                parts.append(markup or self._in_place_of_record(section, number))
                copied = end.offset
                if self._problems and markup is None:
                    self._problems.replace(start, end, None)
                elif self._problems and markup and splicer and not splicer.harmless:
                    ancestors, position = section.ancestors(number), section.position(
                        start.offset
                    )
                    parsed = parse_inside(self._events, ancestors, markup, position)
                    self._problems.replace(start, end, parsed)
            index = tape.find(tape.end_of(index), stop, self._is_wanted)
        if not self._drops_document:
            parts.append(piece.text[copied : section.stop.offset])

    def _is_laid_out(self, section: Section, number: int) -> bool:
        """Whether the white space around a record is only layout."""
        outline = section.piece.outline
        parent = section.piece.tape.name(outline.indexes[outline.parents[number]])
        return is_laid_out(self._binding.info_of(parent), ())

    def _in_place_of_record(self, section: Section, number: int) -> bytes:
        """What marks a dropped record in the output. A root takes its whole document."""
        if section.piece.outline.parents[number]:
            return _DROPPED if self._is_laid_out(section, number) else SEAM
        del self._parts[-2:]  # the prolog, and the empty text between that and the root
        self._drops_document = True
        return b""

    def _markup(
        self,
        new: Element,
        old: BaseElement,
        section: Section,
        number: int,
        splicer: Splicer,
    ) -> bytes | None:
        """The text of the element that the function gave, or None if that is the old text."""
        if not isinstance(new, Element):
            found = type(new).__name__
            raise TypeError(f"the function must give an element or None, not {found}")
        original, codec = splicer.original, self._events.codec
        assert original is not None
        old = original.old_self(old)
        if old._at == 1 and new.xml_name != old.xml_name:
            message = f"the root <{old.xml_name}> cannot become <{new.xml_name}>"
            raise XmlError(f"{message}; use load and save", file=self._events.name)
        has_line = old._at == 1 or self._is_laid_out(section, number)
        if not (edits := splicer.replacement(new, old, has_line)):
            return None
        if self._problems and self._binding.rules:
            self._refuse(_broken_rules(new, old, original.expanded))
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
        first, *rest = data.split(_DROPPED)
        waiting = [rest.pop()] if rest and not rest[-1].strip() else []
        done = [first]
        for text in rest:
            before, after = done[-1].rstrip(), text.lstrip()
            sides = done[-1][len(before) :], text[: len(text) - len(after)]
            done[-1:] = before, _SPACE_LEFT[sides] + after
        data = b"".join(done)
        size = len(data) if is_last else len(data.rstrip(b" \t\r\n]" + SEAM))
        self._parts[:] = [_DROPPED.join([data[size:], *waiting])]
        return closed_up(data[:size])


def _is_unchanged(live: BaseElement, old: BaseElement) -> bool:
    """True only if nothing was edited. False means: look closer."""
    pairs = [(live, old)]
    return differ.first_change(pairs, 0) == len(pairs)


def _broken_rules(
    new: BaseElement, old: BaseElement, excerpt: ExpandedSource
) -> list[Problem]:
    """The rules that only the new record breaks. Those that take the document cannot run."""
    rules = [rule for rule in old._info.binding.rules if not rule.takes_document]
    now, then = (RuleResults(each, None, tasks_in(each, rules)) for each in (new, old))
    file, line, column = excerpt.position_of(old._at)
    return [
        Problem(
            file=file,
            line=line,
            column=column,
            path="",
            message=f"<{each.element.xml_name}> {each.message}",
        )
        for each in now.since(then, identity, identity)
    ]
