"""Writing a file of any size, one element at a time."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import takewhile
from types import TracebackType
from typing import Any, Self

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
from .document import Default, SystemId, checked_root
from .element import Element
from .model.element_info import ElementInfo
from .model.tree import content
from .write.emitter import keeps_space
from .write.prolog import new_prolog
from .write.tags import Tags, emitter
from .xml.diagnosis import unknown_entity
from .xml.entities import uses_entities
from .xml.events import Events
from .xml.includes import expand_source
from .xml.lines import count_line_feeds
from .xml.namespaces import outermost
from .xml.source import Source

_INDENT = "  "
_MOST_PLANS = 32  # each may keep alive the text of a document that a child came from


def _precedes(parent: ElementInfo, names: tuple[str, str]) -> bool:
    """Whether a child that the root has goes before one that is written. Text has no name."""
    own, new = names
    if parent.has_text or not parent.name:
        return True
    automaton = parent.grammar.automata[parent.name]
    if not (automaton.mentions(own) and automaton.mentions(new)):
        return not parent.place_of(own)

    def may_follow(first: str, second: str) -> bool:
        path = automaton.shortest(automaton.start, first) or []
        state = automaton.after([*path, first])
        return state is not None and automaton.shortest(state, second) is not None

    return may_follow(own, new) or not may_follow(new, own)


class Writer:
    """Writes a root's children one at a time. Use it in a `with` block.

    The children that the root has already are written where the DTD puts them.
    With `check`, a child that has a problem is refused, and writing can go on.
    """

    def __init__(
        self,
        target: Output,
        root: Element,
        *,
        check: bool = True,
        system_id: SystemId = Default.DTD_FILE,
        public_id: str | None = None,
    ) -> None:
        self._info = kind = checked_root(root)._info
        self._target = target
        self._check = check
        self._tags = Tags(True)
        self._emitter = emitter(self._tags, _INDENT)
        tag, self._closing, self._scope = self._tags.start(
            root, outermost(kind.grammar)
        )
        self._waiting = deque(content(root))
        self._lead = (
            "" if kind.has_text or keeps_space(tag, self._waiting) else "\n" + _INDENT
        )
        named = kind.binding.system_id if system_id is Default.DTD_FILE else system_id
        self._prolog, self._opening = (
            new_prolog(root.xml_name, named, public_id),
            tag + ">",
        )
        self._held: list[bytes] = []
        self._size = self._lines_passed = 0
        self._is_sound: Callable[[Any], bool] = partial(is_surely_valid, kind.grammar)
        self._is_open = self._was_opened = False
        self._precedes = Memo(partial(_precedes, kind))

    def __enter__(self) -> Self:
        if self._was_opened:
            raise XmlError("a writer serves one `with` block; make another")
        self._was_opened = True
        grammar, target = self._info.grammar, self._target
        head = expand_source(
            grammar, Source(self._prolog + b"<_/>", name_of(target)), None
        )
        self._events = Events(grammar, head)
        self._validator = Validator(self._events, ())
        self._matcher = self._validator.listener()
        self._events.begin(self._matcher)
        self._held.append(self._prolog)
        self._put(self._opening.encode())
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
        name = getattr(child, "xml_name", "")
        if (
            self._waiting
            and self._precedes[getattr(self._waiting[0], "xml_name", ""), name]
        ):
            first = [
                *takewhile(
                    lambda node: self._precedes[getattr(node, "xml_name", ""), name],
                    self._waiting,
                )
            ]
            # They go with the child or not at all, or a refusal could close an earlier place.
            self._put(self._markup([*first, child]))
            for _ in first:
                self._waiting.popleft()
        elif (
            name
            and not uses_entities(data := self._markup((child,)))
            and (
                not self._check
                or (self._is_sound(child) and self._matcher.pass_over(name))
            )
        ):
            self._held.append(data)
            self._size += len(data)
            self._lines_passed += count_line_feeds(data)
        else:
            self._put(data if name else self._markup((child,)))
        if self._size >= CHUNK_BYTES:
            self._flush()

    def _markup(self, nodes: Iterable[object]) -> bytes:
        out = self._emitter
        out.parts = []
        if len(self._tags.plans) > _MOST_PLANS:
            self._tags.plans.clear()
        for node in nodes:
            out.parts.append(lead := "" if isinstance(node, str) else self._lead)
            out.tree(node, self._scope, lead, 1)
        return "".join(out.parts).encode()

    def _put(self, data: bytes, is_last: bool = False) -> None:
        if stray := self._events.doctype.fatal_stray(data):
            message = f"not written: {unknown_entity(stray[1])}, or give a system_id"
            raise XmlError(message, file=self._events.name)
        if self._check:
            self._catch_up()
            top, links = self._matcher.top, self._validator.links
            state, known = top.state, links.checkpoint()
            self._events.push(data, is_last)
            if problems := self._validator.report.violations:
                self._validator.report.violations = []
                top.state, top.has_strayed = state, False
                links.roll_back(known)
                found = counted(len(problems), "problem")
                message = f"not written: {found}; mend them, or pass check=False"
                raise XmlError(message, file=self._events.name, problems=problems)
        self._held.append(data)
        self._size += len(data)

    def _catch_up(self) -> None:
        """Give the parser the lines of what it has not seen, so that its positions are true."""
        if self._check and self._lines_passed:
            self._events.push(b"\n" * self._lines_passed)
        self._lines_passed = 0

    def _flush(self) -> None:
        self._catch_up()
        data, self._held, self._size = b"".join(self._held), [], 0
        self._is_open = False  # for good, if this fails: the file would have a hole
        if self._file is not None:
            self._file.write(data)
        elif not isinstance(self._target, str | os.PathLike):
            write_to(self._target, data)
        self._is_open = True

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None and not self._is_open:
                message = "not written: the file failed earlier"
                raise XmlError(message, file=self._events.name)
            if error is None:
                lead = self._lead.rstrip(" ") * self._info.branches
                closing = f"{lead}{self._closing}\n".encode()
                self._put(self._markup(self._waiting) + closing, True)
                self._flush()
                if self._file is not None:
                    self._file.finish()
                    self._file.commit()
        finally:
            self._is_open = False
            self._events.close()
            if self._file is not None:
                self._file.close()
