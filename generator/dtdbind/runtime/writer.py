"""Writing a file of any size, one element at a time."""

from __future__ import annotations

import codecs
import os
from collections import deque
from collections.abc import Iterable
from functools import partial, reduce
from itertools import pairwise
from types import TracebackType
from typing import Self, cast

from .base.errors import XmlError, counted
from .base.files import (
    CHUNK_BYTES,
    Output,
    Replacement,
    name_of,
    write_to,
)
from .base.memo import Memo
from .check.precheck import is_surely_valid
from .check.validator import Validator
from .document import Default, Identifier, checked_root, identifiers
from .element import Element, as_new_root
from .grammar.content_model import State
from .model.element_info import ElementInfo
from .model.slots import BaseElement, Item
from .model.tree import content, elements
from .save.encoding import encodable, literally
from .write.editable_prolog import encoding_label, new_prolog
from .write.emitter import Emitter, keeps_space
from .write.tags import Tags
from .xml.diagnosis import unknown_entity
from .xml.entities import uses_entities
from .xml.events import Events
from .xml.namespaces import outermost
from .xml.scanning import count_line_feeds
from .xml.source import Source

_INDENT = "  "


def _goes_first(parent: ElementInfo, names: tuple[str, str]) -> bool:
    """Whether a child that the parent already has goes before a new one, by their names."""
    existing, new = names
    if parent.has_text or not parent.name:
        return True
    automaton = parent.grammar.automata[parent.name]
    if not (automaton.mentions(existing) and automaton.mentions(new)):
        return not parent.field_index(existing)
    return automaton.may_follow(existing, new) or not automaton.may_follow(
        new, existing
    )


def _name_of(node: object) -> str:
    """An element's name. Text has none."""
    return getattr(node, "xml_name", "")


def _path_to(into: Element, root: Element) -> list[BaseElement]:
    """The elements from `root` down to `into`."""
    ancestors: list[BaseElement] = []
    for element in elements(root, ancestors):
        if element is into:
            return [*ancestors, into]
    raise XmlError(
        f"`into` must be an element inside this <{root.xml_name}>; add it to the root first"
    )


class Writer:
    """Writes the children of one element, one at a time. Use it in a `with` block.

    That element is `into`, which lies anywhere in `root`, or else the root itself.
    The children that it already has are written where the DTD puts them.
    With `check`, a child that has a problem is refused, and writing can go on.
    """

    def __init__(
        self,
        target: Output,
        root: Element,
        *,
        into: Element | None = None,
        check: bool = True,
        system_id: Identifier = Default.OF_PACKAGE,
        public_id: Identifier = Default.OF_PACKAGE,
        encoding: str = "UTF-8",
    ) -> None:
        info = checked_root(root)._info
        self._grammar = info.grammar
        self._target = target
        self._check = check
        self._tags = Tags(True)
        self._emitter = Emitter(self._tags, _INDENT)
        named = identifiers(info.binding, system_id, public_id)
        # All text is in UTF-8 until it is flushed, so the validator has a prolog of its own.
        self._prolog = new_prolog(root.xml_name, *named)
        head = new_prolog(root.xml_name, *named, encoding_label(encoding))
        self._head = Source(head.decode(), name_of(target))
        literally(head, self._head)
        self._encoder = codecs.getincrementalencoder(self._head.codec)()
        # These three describe the place where new children go.
        self._scope = outermost(info.grammar)
        self._margin = "\n"  # the line break and indent before a child, or ""
        self._depth = 0
        self._opening, self._closing = b"", b"\n"  # the document around that place
        path = _path_to(root if into is None else into, root)
        for ancestor, child in pairwise(path):
            self._descend(ancestor, child)
        self._descend(path[-1], None)
        self._existing = deque(content(path[-1]))
        self._goes_first = Memo(partial(_goes_first, path[-1]._info))
        parent = path[-1]._info
        self._automaton = info.grammar.automata[parent.name] if parent.name else None
        self._state = self._automaton.start if self._automaton else None
        self._buffer: list[bytes] = []
        self._buffered_bytes = self._unparsed_lines = 0
        self._is_open = self._was_opened = False

    def _descend(self, parent: BaseElement, child: BaseElement | None) -> None:
        """Move inside an element, adding its tags and the siblings of `child` to the document."""
        info, nodes, margin = parent._info, content(parent), self._margin
        tagged = parent if self._depth else as_new_root(cast("Element", parent))
        tag, end_tag, self._scope = self._tags.start(tagged, self._scope)
        is_indented = margin and not (
            info.has_text or keeps_space(parent, nodes, self._tags)
        )
        self._margin = margin + _INDENT if is_indented else ""
        opening = f"{margin if self._depth else ''}{tag}>"
        self._opening += encodable(opening.encode(), self._head)
        last_margin = margin if is_indented and (info.has_child_fields or nodes) else ""
        self._closing = f"{last_margin}{end_tag}".encode() + self._closing
        self._depth += 1
        if child is not None:
            at = next(at for at, node in enumerate(nodes) if node is child)
            self._opening += self._markup(nodes[:at])
            self._closing = self._markup(nodes[at + 1 :]) + self._closing

    def __enter__(self) -> Self:
        if self._was_opened:
            raise XmlError("a writer serves one `with` block; make another")
        self._was_opened = True
        grammar, target = self._grammar, self._target
        # The validator is fed the same text as the file. The empty root only ends the prolog.
        self._events = Events(grammar, [self._prolog + b"<_/>"], name_of(target))
        self._parser = self._events.parser()
        self._validator = Validator(self._events, ())
        self._matcher = self._validator.matcher
        self._buffer.append(self._head.text)
        self._put(self._opening)
        self._file = (
            Replacement(target) if isinstance(target, str | os.PathLike) else None
        )
        self._is_open = True
        return self

    def write(self, child: Element | str) -> None:
        if not self._is_open:
            raise XmlError(
                "a writer writes only inside its `with` block, and until its file fails"
            )
        earlier = self._existing_before(child) if self._existing else ()
        if earlier:
            # They are written with the child or not at all. Otherwise, after a refusal,
            # it would be too late for a child that belongs before them.
            self._put(self._markup([*earlier, child]))
            for _ in earlier:
                self._existing.popleft()
        elif self._needs_no_parsing(child, data := self._markup((child,))):
            self._buffer.append(data)
            self._buffered_bytes += len(data)
            self._unparsed_lines += count_line_feeds(data)
        else:
            self._put(data)
        if self._existing:
            self._state = reduce(self._step, [*earlier, child], self._state)
        if self._buffered_bytes >= CHUNK_BYTES:
            self._flush()

    def _existing_before(self, child: Element | str) -> list[Item]:
        name, earlier = _name_of(child), []
        for node in self._existing:
            if not self._goes_first[_name_of(node), name]:
                break
            earlier.append(node)
        # In (a+, b, (c, a*)?), an <a> may follow a <b>, but not directly.
        state, count = self._state, len(earlier)
        for at, node in enumerate(earlier):
            if self._step(self._step(state, child), node):
                count = at
            state = self._step(state, node)
        return earlier if self._step(state, child) else earlier[:count]

    def _step(self, state: State | None, node: Item) -> State | None:
        """The state of the parent's automaton after a node. None if it is not allowed."""
        if state and self._automaton and (name := _name_of(node)):
            return self._automaton.step(state, name)
        return state

    def _needs_no_parsing(self, child: Element | str, data: bytes) -> bool:
        """Whether a child passes the precheck. If so, the validator has now counted it."""
        if isinstance(child, str) or uses_entities(data):
            return False
        return not self._check or (
            is_surely_valid(self._grammar, child)
            and self._matcher.pass_over(child.xml_name)
        )

    def _markup(self, nodes: Iterable[Item]) -> bytes:
        out = self._emitter
        out.parts = []
        for node in nodes:
            out.parts.append(margin := "" if isinstance(node, str) else self._margin)
            out.tree(node, self._scope, margin, self._depth)
        return encodable("".join(out.parts).encode(), self._head)

    def _put(self, data: bytes, is_last: bool = False) -> None:
        """Validate text and add it to the buffer. If it is refused, nothing has changed."""
        if entity := self._events.doctype.fatal_undeclared_entity(data):
            message = f"not written: {unknown_entity(entity[1])}, or give a system_id"
            raise XmlError(message, file=self._events.name)
        if self._check:
            self._validate(data, is_last)
        self._buffer.append(data)
        self._buffered_bytes += len(data)

    def _validate(self, data: bytes, is_last: bool) -> None:
        validator, parser, parent = self._validator, self._parser, self._matcher.top
        if self._unparsed_lines:
            parser.start = parser.start[0] + self._unparsed_lines, 0
            self._unparsed_lines = 0
        # The state to restore if the text is refused. A refused root ends the writer.
        before = parent.name and (
            parent.state,
            validator.key_check.checkpoint(),
            parser.start,
        )
        piece = parser.parse(data, 0, is_last)
        if piece.error:
            raise piece.error
        validator.check(piece)
        if problems := validator.report.violations:
            validator.report.violations = []
            if before:
                parent.state, checkpoint, parser.start = before
                parent.has_stray_content = False
                validator.key_check.roll_back(checkpoint)
            found = counted(len(problems), "problem")
            message = f"not written: {found}; mend them, or pass check=False"
            raise XmlError(message, file=self._events.name, problems=problems)

    def _flush(self) -> None:
        data, self._buffer, self._buffered_bytes = b"".join(self._buffer), [], 0
        if self._head.codec != "utf-8":
            data = self._encoder.encode(data.decode())
        # If this fails, the writer stays closed, or the file would have a hole.
        self._is_open = False
        if self._file is not None:
            self._file.write(data)
        elif not isinstance(self._target, str | os.PathLike):
            write_to(self._target, data)
        self._is_open = True

    def __exit__(
        self,
        error_class: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None and not self._is_open:
                message = "not written: the file failed earlier"
                raise XmlError(message, file=self._events.name)
            if error is None:
                self._put(self._markup(self._existing) + self._closing, True)
                self._flush()
                if self._file is not None:
                    self._file.finish()
                    self._file.commit()
        finally:
            self._is_open = False
            if self._file is not None:
                self._file.close()
