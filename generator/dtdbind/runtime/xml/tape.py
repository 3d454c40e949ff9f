"""The tape: expat's events for a document, recorded in order so that it is parsed only once.

Everything that reads XML reads a tape. An event is known by its index. A start tag
knows where its end tag is, so a reader can pass over an element in one step.

This is the plain Python version. `tape.pyx` has the same classes over C arrays.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pyexpat import ExpatError, ParserCreate
from typing import TypeVar

from ..base.limits import MAX_DEPTH
from ..base.memo import Memo

T = TypeVar("T")

# The kinds of event. All the text between two tags is one TEXT event. The comments,
# processing instructions and starts of CDATA sections within it come before that event.
# Of those, only an instruction has a text: its target.
START, END, TEXT, COMMENT, INSTRUCTION, CDATA, NAMESPACES = range(7)

SEPARATOR = "\x01"
"""Parts the strings of one event, such as a tag's names and values. XML cannot hold it."""

EVERY_VALUE: Mapping[str, bool] = Memo(lambda value: True, 64)
"""For an `AttributeTest`: the faults of an attribute that may not be there at all."""


class AttributeTest:
    """A test of a start tag, for `Tape.failures`.

    `faults_of` is given an attribute's name. It returns None if any value will do, and
    otherwise a mapping from each value to something true if the value is at fault.
    """

    def __init__(
        self,
        faults_of: Callable[[str], Mapping[str, object] | None],
        required: frozenset[str] = frozenset(),
    ) -> None:
        self._faults = Memo(faults_of)
        self._required = required
        self.failures_by_tag = Memo(self._count_failures)

    def _count_failures(self, tag: str) -> int:
        count = len(self._required)
        for name in (strings := iter(tag.split(SEPARATOR) if tag else ())):
            value, faults = next(strings), self._faults[name]
            if name in self._required:
                count -= 1
            if faults is not None and faults[value]:
                count += 1
        return count


NameSet = frozenset[str]


class Tape:
    """Blank text is not recorded directly inside the elements that `element_only` names."""

    def __init__(self, element_only: NameSet | None = None) -> None:
        self.elements = 0
        """How many start tags there are."""
        self.declaring: list[int] = []
        """The start tags that may declare a namespace."""
        self.has_undeclared_entities = False
        self._element_only = element_only
        self._kinds: list[int] = []
        self._texts: list[str] = []  # of a start tag, its name
        self.tags: list[str] = []  # of a start tag, its attributes between separators
        # Of a start tag, the index of its end tag. Of an end tag, the number of
        # elements that have ended with it or inside it.
        self._numbers: list[int] = []
        self._flags = bytearray()
        # The index of each start tag that has not ended, and how many came before it.
        self._open: list[tuple[int, int]] = []
        self._waiting: list[str] = []  # the text since the last tag
        # The first and last text of a piece may be parts of longer ones, so they are kept.
        self._may_go_on = False
        # These take an event's index. As bound methods of lists, they cost the least.
        self.kind = self._kinds.__getitem__
        self.name = self.text = self._texts.__getitem__
        self.end_of = self._numbers.__getitem__
        """The index of an element's end tag, or -1 if it has not ended."""
        self.count = self._numbers.__getitem__
        """How many elements there are in the one that ends here, itself included."""
        self.flags: Callable[[int], int] = (0).__and__  # always 0, until one is flagged
        self.size = self._kinds.__len__

    def parse(
        self, prefix: bytes, data: bytes, start: int, ignored: int
    ) -> tuple[int, int, int] | None:
        """Record `prefix` and then `data[start:]`, which are UTF-8, as one document.

        Returns the code, line and column of any error but `ignored`. Raises a
        RecursionError at an element that nests too deep.
        """
        parser = ParserCreate("utf-8", intern=None)
        parser.ordered_attributes = parser.buffer_text = True
        parser.StartElementHandler = self.add_start
        parser.EndElementHandler = self.add_end
        parser.CharacterDataHandler = self._waiting.append
        parser.CommentHandler = lambda text: self.add(COMMENT, "")
        parser.StartCdataSectionHandler = lambda: self.add(CDATA, "")
        parser.ProcessingInstructionHandler = lambda name, _: self.add(
            INSTRUCTION, name
        )
        self._may_go_on = True
        try:
            parser.Parse(prefix, False)
            parser.Parse(memoryview(data)[start:], True)
        except ExpatError as error:
            parser.buffer_text = False  # passes on the text before the error
            if error.code != ignored:
                return error.code, error.lineno, error.offset
        finally:
            self._may_go_on = True
            self.flush()
        return None

    def add_start(self, name: str, attributes: list[str]) -> None:
        if self._waiting:
            self.flush()
        if len(self._open) == MAX_DEPTH:
            raise RecursionError
        tag = SEPARATOR.join(attributes)
        if "xmlns" in tag:
            self.declaring.append(len(self._kinds))
        self._open.append((len(self._kinds), self.elements))
        self.elements += 1
        self._kinds.append(START)
        self._texts.append(name)
        self.tags.append(tag)
        self._numbers.append(-1)

    def add_end(self, name: str = "") -> None:
        if self._waiting:
            self.flush()
        start, before = self._open.pop()
        self._numbers[start] = len(self._kinds)
        self._kinds.append(END)
        self._texts.append("")
        self.tags.append("")
        self._numbers.append(self.elements - before)

    def add_text(self, text: str) -> None:
        self._waiting.append(text)

    def add(self, kind: int, text: str) -> None:
        """Record an event that is not a tag, at once."""
        self._kinds.append(kind)
        self._texts.append(text)
        self.tags.append("")
        self._numbers.append(0)

    def flush(self) -> None:
        """Make an event of the text that has been added since the last tag."""
        text = "".join(self._waiting)
        self._waiting.clear()
        # Python counts a no-break space as space too; XML does not.
        if text.isspace() and text.isascii() and not self._may_go_on:
            names = self._element_only
            if names and self._texts[self._open[-1][0]] in names:
                return
        self._may_go_on = False
        if text:
            self.add(TEXT, text)

    def copy(self, other: Tape, start: int, stop: int) -> None:
        """Record a range of another tape's events."""
        for index in range(start, stop):
            kind = other.kind(index)
            if kind == START:
                self.add_start(other.name(index), other.attributes(index))
            elif kind == END:
                self.add_end()
            elif kind == TEXT:
                self.add_text(other.text(index))
            else:
                self.add(kind, other.text(index))

    def open_tags(self) -> list[int]:
        """The start tags that have not ended, outermost first."""
        return [index for index, _ in self._open]

    def by_name(self, index: int, table: Mapping[str, T]) -> T:
        """`table[name]` for a start tag. A table must always give the same answer."""
        return table[self._texts[index]]

    by_text = by_name

    def find(self, start: int, stop: int, is_wanted: Mapping[str, bool]) -> int:
        """The first start tag in a range whose name is wanted, or -1."""
        kinds, names = self._kinds, self._texts
        for index in range(start, stop):
            if kinds[index] == START and is_wanted[names[index]]:
                return index
        return -1

    def attributes(self, index: int) -> list[str]:
        """A start tag's attributes, as [name, value, name, value, ...]."""
        tag = self.tags[index]
        return tag.split(SEPARATOR) if tag else []

    def failures(self, index: int, test: AttributeTest) -> int:
        """How many of a start tag's attributes are at fault, or are required and missing."""
        return test.failures_by_tag[self.tags[index]]

    def add_flags(self, index: int, bits: int) -> None:
        """Set some of a start tag's five flags, which mean what the caller likes."""
        if not self._flags:
            self.flags = self._flags.__getitem__
        self._flags += bytes(len(self._kinds) - len(self._flags))
        self._flags[index] |= bits

    def subtree(self, index: int) -> Tape:
        """A new tape of one element that has ended, without its flags."""
        tape, events = Tape(), slice(index, self.end_of(index) + 1)
        tape._kinds += self._kinds[events]
        tape._texts += self._texts[events]
        tape.tags += self.tags[events]
        numbers = zip(tape._kinds, self._numbers[events], strict=True)
        tape._numbers += [n - index if kind == START else n for kind, n in numbers]
        tape.elements = tape._numbers[-1]
        tape.has_undeclared_entities = self.has_undeclared_entities
        return tape

    def has_same_content(self, index: int, other: Tape, other_index: int) -> bool:
        """Whether two elements that have ended hold the same events."""
        ours = slice(index + 1, self.end_of(index))
        theirs = slice(other_index + 1, other.end_of(other_index))
        return (
            self._texts[ours] == other._texts[theirs]
            and self.tags[ours] == other.tags[theirs]
            and self._kinds[ours] == other._kinds[theirs]
        )

    def dump(self, index: int) -> bytes:
        """An element's events for a pickle. Each is a digit for its kind, its strings and NUL."""
        span = slice(index, self.end_of(index) + 1)
        events = zip(self._kinds[span], self._texts[span], self.tags[span], strict=True)
        return "".join(
            [f"{kind}{text}{tag and SEPARATOR + tag}\0" for kind, text, tag in events]
        ).encode()

    def load(self, dump: bytes) -> None:
        """Record the events of a `dump`."""
        for event in dump.decode().split("\0")[:-1]:
            kind, (text, *attributes) = int(event[0]), event[1:].split(SEPARATOR)
            if kind == START:
                self.add_start(text, attributes)
            elif kind == END:
                self.add_end()
            elif kind == TEXT:
                self.add_text(text)
            else:
                self.add(kind, event[1:])
