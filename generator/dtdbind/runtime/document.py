"""The class `Document`. Each method hands its work to the folder that has that job.

Most programs only read. So the methods import what they need for anything else.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from enum import Enum
from functools import partial
from types import MappingProxyType
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    TypeAlias,
    TypeVar,
    cast,
    overload,
)
from weakref import WeakValueDictionary

from .base.collector import collector_paused
from .base.errors import Position, XmlError, counted
from .base.files import Output, name_of
from .element import A, B, C, D, E, Element, Searchable, as_classes, info_to_read
from .model.element_info import Binding
from .model.slots import BaseElement
from .model.tree import elements, walk
from .read.reading import position_of
from .xml.expanded_source import ExpandedSource

if TYPE_CHECKING:
    from .base.problem import Problem
    from .edit.editor import Editor
    from .element import Classes, ClassOrUnion
    from .keys.mentions import Mention
    from .keys.text_locations import Comments
    from .model.comments import XmlComment, XmlInstruction
    from .save.disk import FileDigests
    from .save.included_files import Inline
    from .save.plan import SavePlan
    from .write.editable_prolog import EditableProlog

Root = TypeVar("Root", bound=Element)
T = TypeVar("T")
Anchor: TypeAlias = "Element | XmlComment | XmlInstruction"
"""A node that an edit can name. Text cannot be one, since equal strings cannot be told apart."""
AnyNode: TypeAlias = "Anchor | str"

_NO_DEFAULT = object()


class Default(Enum):
    OF_PACKAGE = "what the package has"


Identifier = str | Literal[Default.OF_PACKAGE] | None


def identifiers(
    binding: Binding, system_id: Identifier, public_id: Identifier
) -> tuple[str | None, str | None]:
    """Those of a new document. XML allows no public identifier without a system one."""
    if system_id is Default.OF_PACKAGE:
        system_id = binding.system_id
    if public_id is Default.OF_PACKAGE:
        public_id = None if system_id is None else binding.public_id
    return system_id, public_id


def checked_root(root: Root) -> Root:
    if not isinstance(root, Element):
        raise TypeError(
            f"a root must be an element of this package, not {type(root).__name__}"
        )
    return root


class Document(Searchable, Generic[Root]):
    """A root element, with the text that it was read from if it was loaded.

    A new document's DOCTYPE names the DTD's file; `system_id=None` leaves it out.
    """

    _expanded: ExpandedSource | None = None
    # A loaded document makes its prolog when that is first asked for.
    _prolog: EditableProlog | None = None
    _editor: Editor | None = None
    _digests: FileDigests | None = None
    _forced: SavePlan | None = None  # the problems that check=False or `conform` left
    # The keys of the elements that cascading removals have taken out since the last save.
    _lost_keys: Mapping[str, frozenset[str]] = MappingProxyType({})
    # Of a document of several files: its elements as loaded, numbered in order.
    _loaded: WeakValueDictionary[int, BaseElement] | None = None

    def __init__(
        self,
        root: Root,
        *,
        system_id: Identifier = Default.OF_PACKAGE,
        public_id: Identifier = Default.OF_PACKAGE,
        encoding: str = "UTF-8",
    ) -> None:
        from .write.editable_prolog import EditableProlog, encoding_label

        self.root: Root = checked_root(root)
        named = identifiers(root._info.binding, system_id, public_id)
        self._prolog = EditableProlog(*named, encoding=encoding_label(encoding))

    def _top(self) -> Element:
        return self.root

    def _head(self) -> EditableProlog:
        if self._prolog is None:
            from .write.editable_prolog import editable_prolog_of

            assert self._expanded is not None
            self._prolog = editable_prolog_of(self._expanded.main_doctype.prolog)
        return self._prolog

    @property
    def system_id(self) -> str | None:
        """The file or URL of the DTD that the DOCTYPE names."""
        return self._head().system_id

    @system_id.setter
    def system_id(self, value: str | None) -> None:
        self._head().system_id = value

    @property
    def public_id(self) -> str | None:
        """The DOCTYPE's public identifier."""
        return self._head().public_id

    @public_id.setter
    def public_id(self, value: str | None) -> None:
        self._head().public_id = value

    @property
    def comments(self) -> list[str]:
        """The text of each comment before the root."""
        return self._head().comments

    @comments.setter
    def comments(self, texts: Sequence[str]) -> None:
        self._head().comments = [texts] if isinstance(texts, str) else list(texts)

    @property
    def instructions(self) -> list[tuple[str, str]]:
        """The target and text of each processing instruction before the root."""
        return self._head().instructions

    @instructions.setter
    def instructions(self, pairs: Sequence[tuple[str, str]]) -> None:
        self._head().instructions = list(pairs)

    @overload
    def walk(self) -> Iterator[tuple[Element, tuple[Element, ...]]]: ...

    @overload
    def walk(self, kind: type[A]) -> Iterator[tuple[A, tuple[Element, ...]]]: ...

    @overload
    def walk(
        self, kind: ClassOrUnion[A]
    ) -> Iterator[tuple[A, tuple[Element, ...]]]: ...

    @overload
    def walk(
        self, a: type[A], b: type[B], /
    ) -> Iterator[tuple[A | B, tuple[Element, ...]]]: ...

    @overload
    def walk(
        self, a: type[A], b: type[B], c: type[C], /
    ) -> Iterator[tuple[A | B | C, tuple[Element, ...]]]: ...

    @overload
    def walk(
        self, a: type[A], b: type[B], c: type[C], d: type[D], /
    ) -> Iterator[tuple[A | B | C | D, tuple[Element, ...]]]: ...

    @overload
    def walk(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], /
    ) -> Iterator[tuple[A | B | C | D | E, tuple[Element, ...]]]: ...

    @overload
    def walk(
        self, kind: type[A], /, *more: type[A]
    ) -> Iterator[tuple[A, tuple[Element, ...]]]: ...

    def walk(
        self, kind: Any = None, *more: type[Element]
    ) -> Iterator[tuple[Element, tuple[Element, ...]]]:
        """Like `iter`, but gives each element with its ancestors, the root first."""
        return walk(self.root, (kind, *more) if kind else None)

    def position(self, element: Element) -> Position | None:
        """The file, line and column that an element was loaded from; None for a new one."""
        expanded = element._origin.expanded
        is_loaded = expanded is not None and (
            expanded is self._expanded or expanded.source.path
        )
        return position_of(element) if is_loaded else None

    @overload
    def get(self, kind: type[E], key: str | int) -> E: ...

    @overload
    def get(self, kind: type[E], key: str | int, default: T) -> E | T: ...

    def get(
        self, kind: type[E], key: str | int, default: object = _NO_DEFAULT
    ) -> object:
        """The element of this class with this ID or key. `Element` stands for any class.

        If there is none, gives the default, or else raises a KeyError.
        """
        from .model.key_index import element_with_key

        found = element_with_key(self.root, kind, str(key), default is _NO_DEFAULT)
        return default if found is None else found

    def parent(self, element: Element) -> Element | None:
        """The element that holds this very one, or None for the root."""
        return cast("Element | None", self._edit().parent(element))

    @overload
    def ancestor(self, element: Element, kind: type[E]) -> E | None: ...

    @overload
    def ancestor(self, element: Element, kind: ClassOrUnion[E]) -> E | None: ...

    def ancestor(self, element: Element, kind: Any) -> object:
        """The nearest element of a class that has this very one somewhere inside it."""
        return self._edit().ancestor(element, kind)

    def next(self, element: Element) -> Element | str | None:
        """The element or text that follows this very element in its parent."""
        return self._sibling(element, 1)

    def previous(self, element: Element) -> Element | str | None:
        """The element or text that comes before this very element in its parent."""
        return self._sibling(element, -1)

    def _sibling(self, element: Element, step: int) -> Element | str | None:
        node: Element | str | None = self._edit().sibling(element, step)
        if isinstance(node, str):
            cast("Element", self.parent(element))._checked_text(node)
        return node

    def nodes(self, element: Element) -> list[AnyNode]:
        """Like `element.iter_nodes()`, with the comments and processing instructions too."""
        element.iter_nodes()  # raises for text that cannot be read
        return cast("list[AnyNode]", self._edit().nodes(element))

    def replace(self, old: Anchor, *new: AnyNode) -> None:
        """Put any number of nodes in the place of this very one.

        Here and in the other edits, a new node that is in the document already is moved.
        What the parent's class cannot hold raises an XmlError, and changes nothing.
        """
        self._edit().replace(old, new, "instead")

    def insert_before(self, node: Anchor, *new: AnyNode) -> None:
        """Put nodes just before this very one."""
        self._edit().replace(node, new, "before")

    def insert_after(self, node: Anchor, *new: AnyNode) -> None:
        """Put nodes just after this very one."""
        self._edit().replace(node, new, "after")

    def unwrap(self, element: Element) -> None:
        """Take away an element's tags, so that its content stands in its place."""
        self._edit().unwrap(element)

    def wrap(self, element: Element, wrapper: E) -> E:
        """Put a wrapper in an element's place, and the element inside it. Gives the wrapper."""
        self._edit().wrap(element, wrapper)
        return wrapper

    def retag(self, element: Element, kind: type[E]) -> E:
        """Replace an element by one of another class, with its attributes and content."""
        new: Any = self._edit().retag(element, kind)
        if self._loaded and self._loaded.get(element._number - 1) is element:
            # The new element stands for the old one in its file.
            self._loaded[element._number - 1] = new
        return new  # type: ignore[no-any-return]

    @collector_paused
    def wrap_text(
        self,
        pattern: str | re.Pattern[str],
        wrapper: Callable[[str], E],
        within: Element | None = None,
        skip: Classes = (),
    ) -> list[E]:
        """Replace each match in running text by `wrapper(text)`, where the DTD allows that.

        Looks at any depth `within` an element, but not inside the classes to `skip`.
        Gives the new elements in document order.
        """
        from .edit.wrap_text import wrap_text

        self.parent(top := within or self.root)
        classes = as_classes(skip)
        return wrap_text(self._edit(), top, re.compile(pattern), wrapper, classes)

    def parse(self, kind: type[E], text: str) -> E:
        """Like `Kind.from_xml`, with this document's entities and its root's prefixes."""
        from .edit.parse_fragment import parse

        self.root._info.binding.check_classes([kind])
        return cast("E", parse(self._edit(), info_to_read(kind), text))

    def uses(self, element: Element) -> list[Mention]:
        """Every reference to an element's key, and each other place with that word."""
        return self.uses_all([element])[0]

    @collector_paused
    def uses_all(self, elements: Iterable[Element]) -> list[list[Mention]]:
        """Like `uses` for each element, with one pass over the document for all."""
        from .keys.mentions import uses

        for element in (listed := list(elements)):
            self.parent(element)
        return uses(self.root, listed, self._all_comments())

    def remove(self, element: Anchor, *, cascade: bool = False) -> Sequence[Mention]:
        """Take out this very element, wherever it is.

        With `cascade`, each reference to a key in it goes too: the item from its list,
        or else the attribute, or else the element that requires the attribute.
        Returns the references that are left to the keys that went, and their other mentions.
        They are looked for only when the result is first read.
        """
        from .keys.key_edits import remove_references
        from .keys.mentions import Mentions, left_by
        from .keys.reference_scan import keys_in

        if not isinstance(element, Element):
            self.replace(element)
            return ()
        self._edit().remove(element)
        root, comments, removed = self.root, self._all_comments(), [element]
        if cascade:
            removed = remove_references(root, element, comments, self.remove)
            lost = dict(self._lost_keys)
            for key, spaces in keys_in(removed).items():
                lost[key] = spaces.union(lost.get(key, ()))
            self._lost_keys = lost
        return Mentions(partial(left_by, root, removed, comments))

    def rename(self, element: Element, key: str | int) -> list[Mention]:
        """Change an element's key, and every known reference to it.

        Returns the other places where the old key still stands as a word.
        """
        return self.rename_all([(element, key)])

    @collector_paused
    def rename_all(self, pairs: Iterable[tuple[Element, str | int]]) -> list[Mention]:
        """Like `rename` for each element and key, all at once: keys may change places."""
        from .keys.key_edits import rename
        from .keys.mentions import new_key_text

        changes = [(element, new_key_text(key)) for element, key in pairs]
        for element, _ in changes:
            self.parent(element)
        return rename(self.root, changes, self._all_comments())

    def _all_comments(self) -> Comments:
        from .keys.text_locations import Comments

        return Comments(self._expanded, self._head, lambda e: self._edit().nodes(e))

    @collector_paused
    def validate(self) -> list[Problem]:
        """Every problem of the document as it would be saved."""
        from .base.problem import Problem
        from .check.user_rules import rule_violations_in

        try:
            plan = self._plan("none")
            return [*plan.merged(plan.problems, rule_violations_in(self.root, self))]
        except XmlError as error:  # it cannot be written at all
            file, line, column = error.file, error.line, error.column
            return [
                Problem(
                    file=file, line=line, column=column, path="", message=error.message
                )
            ]

    @collector_paused
    def conform(self) -> list[Problem]:
        """Use the DTD's own names, and put misplaced children in its order.

        It invents and drops nothing. Gives the problems that are left.
        """
        from .edit.conform import conform

        may_save = False
        with suppress(XmlError):  # `validate` reports it
            may_save = not self._introduced(self._plan("none"))
        conform(self.root)
        problems = self.validate()
        # In the new order an old fault can show as another problem, which is no edit's.
        if problems and may_save:
            with suppress(XmlError):
                self._forced = self._plan("none").freeze()
        return problems

    @collector_paused
    def to_bytes(self) -> bytes:
        """The file's bytes. Of a loaded document, only what was edited differs.

        An included file that was edited is written out in the place of its reference.
        """
        plan = self._plan("edited")
        return plan.to_bytes(plan.source)

    @collector_paused
    def save(
        self, path: Output, *, check: bool = True, overwrite: bool = False
    ) -> None:
        """Write the document to a path, whole or not at all, or to a binary file.

        With `check`, refuse problems that edits brought. Without `overwrite`, refuse
        a file that something else has changed since this document read or wrote it.
        """
        from .save.disk import FileDigests, inline_for

        inline = inline_for(self._expanded, path)
        plan = self._plan(inline)
        if check and (problems := self._introduced(plan)):
            message = (
                f"not saved: the edits bring {counted(len(problems), 'problem')};"
                " mend them, or pass check=False"
            )
            raise XmlError(message, file=name_of(path), problems=problems)
        self._digests = self._digests or FileDigests(self._expanded)
        if isinstance(path, str | os.PathLike):
            self._digests.write(plan, os.fspath(path), inline == "none", overwrite)
        else:
            self._digests.write_into(plan, path)
        self._lost_keys = {}
        if not check:
            self._forced = plan.freeze()

    def _introduced(self, plan: SavePlan) -> Sequence[Problem]:
        violations = plan.new_rule_violations(self, self._forced, document_of)
        problems = plan.merged(plan.introduced(self._forced), violations)
        if problems or not self._lost_keys:
            return problems
        from .keys.mentions import mentions
        from .keys.reference_scan import lost_keys

        # A cascade may have left references that the validator does not check.
        left = mentions(*lost_keys(self.root, self._lost_keys, self._all_comments()))
        return [mention for mention in left if mention.is_reference]

    def _plan(self, inline: Inline) -> SavePlan:
        from .save.plan import SavePlan

        root = checked_root(self.root)
        saved = self._digests.saved if self._digests else {}
        numbers = self._load_numbers()
        return SavePlan(root, self._expanded, self._prolog, inline, saved, numbers)

    def _load_numbers(self) -> list[int | None]:
        if not (self._expanded and self._expanded.parts and self._loaded is not None):
            return []
        numbers = {id(each): number for number, each in self._loaded.items()}
        return [numbers.get(id(each)) for each in elements(self.root)]

    def _edit(self) -> Editor:
        if self._editor is None or self._editor.root is not self.root:
            from .edit.editor import Editor

            self._editor = Editor(self.root, self._expanded)
        return self._editor

    def __eq__(self, other: object) -> bool:
        return (
            self.root == other.root if isinstance(other, Document) else NotImplemented
        )

    def __repr__(self) -> str:
        origin = f" from {self._expanded.source.name!r}" if self._expanded else ""
        return f"<Document of {type(self.root).__name__}{origin}>"

    def __getstate__(self) -> tuple[Any, ...]:
        from .copying import flatten

        return flatten(self.root, keeps_text=True), *self._state()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        from .copying import rebuild

        self._restore(rebuild(state[0]), *state[1:])

    def __copy__(self) -> Document[Root]:
        return deepcopy(self)

    def __deepcopy__(self, memo: dict[int, object]) -> Document[Root]:
        twin = object.__new__(type(self))
        twin._restore(deepcopy(self.root, memo), *self._state())
        return twin

    def _state(self) -> tuple[Any, ...]:
        """All that a copy needs besides the root."""
        own = deepcopy((self._prolog, self._digests, dict(self._lost_keys)))
        return self._load_numbers(), self._expanded, *own

    def _restore(self, root: Any, numbers: list[Any], *rest: Any) -> None:
        self.root = root
        self._expanded, self._prolog, self._digests, self._lost_keys = rest
        numbered = zip(numbers, elements(self.root), strict=False)
        self._loaded = WeakValueDictionary(a for a in numbered if a[0] is not None)


def document_of(root: BaseElement, expanded: ExpandedSource) -> Document[Any]:
    document: Document[Any] = object.__new__(Document)
    document.root, document._expanded = root, expanded
    return document
