"""A whole document: loading, querying, editing and saving it."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import Any, Generic, Literal, TypeVar, cast, overload

from .base.collector import collector_paused
from .base.errors import Problem, UnknownKeyError, XmlError, counted, quoted
from .base.files import FilePath, Input, name_of, read_all, write_atomically
from .element import Element
from .grammar.rules import keys_in
from .keys.index import Index, Seat
from .keys.renaming import Mention, rename
from .model.copying import Record, flatten, rebuild
from .model.damage import mark_damaged
from .model.extra import Damage, joined
from .model.tree import iterate, walk
from .read.builder import build, read
from .read.recovery import Misfits
from .save.draft import Draft, new_prolog, problems_in
from .xml.events import Parser
from .xml.source import Source

E = TypeVar("E", bound=Element)
Root = TypeVar("Root", bound=Element)


class _Default(Enum):
    DTD_FILE = "the DTD's file name"


class Document(Generic[Root]):
    """A root element, with the text that it was read from if it was loaded.

    A new document's DOCTYPE names the DTD's file; `system_id=None` leaves it out.
    """

    def __init__(
        self,
        root: Root,
        *,
        system_id: str | Literal[_Default.DTD_FILE] | None = _Default.DTD_FILE,
        public_id: str | None = None,
    ) -> None:
        if not isinstance(root, Element):
            raise TypeError(
                f"a root must be an element of this package, not {type(root).__name__}"
            )
        self.root: Root = root
        self._system_id = (
            root._binding.system_id if system_id is _Default.DTD_FILE else system_id
        )
        self._public_id = public_id
        self._source: Source | None = None
        self._index: Index | None = None
        self._forced: Draft | None = None  # the last save made with check=False

    @overload
    def iter(self) -> Iterator[Element]: ...

    @overload
    def iter(self, kind: type[E]) -> Iterator[E]: ...

    def iter(self, kind: type[Element] | None = None) -> Iterator[Element]:
        """Every element, or those of one class, at any depth and in document order."""
        return iterate(self.root, kind, [])

    @overload
    def walk(self) -> Iterator[tuple[Element, tuple[Element, ...]]]: ...

    @overload
    def walk(self, kind: type[E]) -> Iterator[tuple[E, tuple[Element, ...]]]: ...

    def walk(
        self, kind: type[Element] | None = None
    ) -> Iterator[tuple[Element, tuple[Element, ...]]]:
        """Like `iter`, but gives each element with its ancestors, the root first."""
        return walk(self.root, kind)

    def get(self, kind: type[E], key: str | int) -> E:
        """The element of this class with this ID or key. Raises a KeyError if there is none.

        `Element` stands for any class.
        """
        text, noun = str(key), "element"
        if (declared := getattr(kind, "_kind", None)) is not None:
            if declared.key is None:
                raise XmlError(
                    f"{kind.__name__} has no key; name one under `keys` in the settings"
                )
            text, noun = (
                " ".join(keys_in(declared.attributes[declared.key], text)),
                declared.name,
            )
        index = self._indexed()
        if (found := index.find(kind, text)) is None:
            error = UnknownKeyError(f"no {noun} is named {quoted(text)}")
            error.key, error.known = text, index.keys(kind)
            raise error
        return cast("E", found)

    def parent(self, element: Element) -> Element | None:
        """The element that holds this very one, or None for the root."""
        return None if element is self.root else self._seat(element).parent

    def remove(self, element: Element) -> None:
        """Take out this very element, where `list.remove` would take its first equal twin."""
        if element is self.root:
            raise XmlError("the root cannot be removed; assign another to .root")
        seat = self._seat(element)
        parent, siblings = seat.parent, cast("list[Any]", seat.siblings())
        holds = next(
            (c.holds for c in parent._kind.children if c.field == seat.field), None
        )
        if holds == "maybe":
            setattr(parent, seat.field, None)
        elif holds == "one":
            delattr(parent, seat.field)
            cause = f"<{parent.xml_name}> lost its required child <{element.xml_name}>"
            mark_damaged(
                parent, seat.field, Damage(None, f"{cause}; assign .{seat.field}")
            )
        else:
            del siblings[seat.position]
            if holds and parent._kind.has_text and not parent._extra:
                around = slice(max(seat.position - 1, 0), seat.position + 1)
                siblings[around] = joined(siblings[around])

    def rename(self, element: Element, key: str | int) -> list[Mention]:
        """Change an element's key, and every known reference to it.

        Returns the other places where the old key still stands as a word.
        """
        self.parent(element)
        return rename(self.root, element, str(key), self._source)

    def validate(self) -> list[Problem]:
        """Every problem of the document as it would be saved."""
        try:
            return list(self._draft().problems)
        except XmlError as error:  # it cannot be written at all
            return [
                Problem(
                    line=error.line, column=error.column, path="", message=error.message
                )
            ]

    @collector_paused()
    def to_bytes(self) -> bytes:
        """The file's bytes. Of a loaded document, only what was edited differs."""
        return self._draft().to_bytes()

    @collector_paused()
    def save(self, path: FilePath, *, check: bool = True) -> None:
        """Write the document atomically. With `check`, refuse problems that edits brought."""
        draft = self._draft()
        if check and (problems := draft.introduced(self._forced)):
            message = (
                f"not saved: the edits bring {counted(len(problems), 'problem')};"
                " mend them, or pass check=False"
            )
            raise XmlError(message, file=name_of(path), problems=problems)
        write_atomically(path, draft.to_bytes())
        if not check:
            self._forced = draft.freeze()

    def _draft(self) -> Draft:
        origin = self._source or new_prolog(
            self.root.xml_name, self._system_id, self._public_id
        )
        return Draft(self.root, origin)

    def _indexed(self) -> Index:
        if self._index is None or self._index.root is not self.root:
            self._index = Index(self.root)
        return self._index

    def _seat(self, element: Element) -> Seat:
        if (seat := self._indexed().seat(element)) is None:
            raise XmlError(f"this <{element.xml_name}> is not in the document")
        return seat

    def __eq__(self, other: object) -> bool:
        return (
            self.root == other.root if isinstance(other, Document) else NotImplemented
        )

    def __repr__(self) -> str:
        origin = f" from {self._source.name!r}" if self._source else ""
        return f"<Document of {type(self.root).__name__}{origin}>"

    def __getstate__(
        self,
    ) -> tuple[list[Record], str | None, str | None, Source | None]:
        return (
            flatten(self.root, origin=True),
            self._system_id,
            self._public_id,
            self._source,
        )

    def __setstate__(
        self, state: tuple[list[Record], str | None, str | None, Source | None]
    ) -> None:
        records, self._system_id, self._public_id, self._source = state
        self.root = cast("Root", rebuild(records))
        self._index = self._forced = None


def load(source: Input, strict: bool) -> Document[Any]:
    return _loaded(Source(read_all(source), name_of(source)), strict)


def loads(data: bytes | str, strict: bool) -> Document[Any]:
    return _loaded(
        Source(data if isinstance(data, str) else bytes(data), "<string>"), strict
    )


def _loaded(source: Source, strict: bool) -> Document[Any]:
    root, misfits = read(Element._binding, source, Element._binding.grammar.roots)
    if strict and (problems := problems_in(source.text, source.name)):
        message = (
            f"{counted(len(problems), 'problem')}; without strict=True, the file opens"
        )
        raise XmlError(message, file=source.name, problems=problems)
    misfits.warn()
    document = Document(root)
    document._source = source
    return document


def stream(source: Input, kind: type[E]) -> Iterator[E]:
    """Each outermost element of a class, complete, from a file of any size."""
    binding = Element._binding
    parser = Parser.open(binding.grammar, source)
    misfits = Misfits(parser, None)
    yield from cast(
        "Iterator[E]",
        build(binding, parser, misfits, None, binding.grammar.roots, kind),
    )
    misfits.warn()
