"""From expat's events to objects. This is the hot path: keep it flat."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ..base.collector import collector_paused
from ..base.errors import XmlError, too_deep
from ..base.limits import MAX_DEPTH
from ..grammar.declarations import Grammar
from ..grammar.values import TEXT
from ..model.kind import Kind, Read
from ..xml.events import Parser
from ..xml.source import Source
from .recovery import Misfits

if TYPE_CHECKING:
    from ..element import Element


class Binding(NamedTuple):
    """A grammar with its classes. `unknown` is the kind of every undeclared element."""

    grammar: Grammar
    kinds: Mapping[str, Kind]
    unknown: Kind
    system_id: str | None


# The child's kind, the field that it goes in and whether that is a list, the
# parent's stage afterwards, and the child's own first stage unless it is a leaf.
_Move: TypeAlias = "tuple[Kind, str, bool, _Stage, _Stage | None]"

# What the handlers' shortcuts are ready for. Waiting text rules both out.
_SIBLING, _END_OF_LEAF, _ANYTHING = True, False, None


class _Stage:
    """How far a parent's fields are filled, and the moves from there, learnt as they are met.

    `leaves` has the children that go straight on the open list and have no
    children of their own: most elements of most documents.
    """

    __slots__ = ("kind", "index", "has_text", "complete", "field", "moves", "leaves")

    def __init__(self, kind: Kind, index: int | None) -> None:
        self.kind = kind
        # The index of the field last filled; None once the content is irregular.
        self.index = index
        self.has_text = kind.has_text
        self.complete = index is not None and self._may_skip_to(len(kind.children))
        self.field = kind.children[0].field if index == 0 else ""  # for `_first_stage`
        self.moves: dict[str, _Move] = {}
        self.leaves: dict[str, Read] = {}

    def _may_skip_to(self, place: int) -> bool:
        between = self.kind.children[(self.index or 0) + 1 : place]
        return all(child.holds != "one" for child in between)

    def learn(self, written: str, kind: Kind) -> _Move | None:
        """The move for a child that is in its place, or else None."""
        place = self.kind.place_of(kind.name)
        if place is None or self.index is None or not self._may_skip_to(place):
            return None
        field, holds, _ = self.kind.children[place]
        if place < self.index or (place == self.index and holds != "many"):
            return None
        inside = _first_stage(kind)
        move = (kind, field, holds == "many", _stage(self.kind, place), inside)
        if len(self.moves) < 4096:  # letter case gives a name very many spellings
            self.moves[written] = move
            if place == self.index and not inside and kind.text is TEXT:
                self.leaves[written] = kind.read
        return move


_stage = cache(_Stage)


def _first_stage(kind: Kind) -> _Stage | None:
    if not kind.branches:
        return None
    # A list that comes first is open from the start, so its first member is no slower.
    return _stage(kind, 0 if kind.children[0].holds == "many" else -1)


def read(
    binding: Binding, source: Source, roots: Sequence[str]
) -> tuple[Element, Misfits]:
    """The tree of a whole source. With `roots`, its root must be one of them."""
    parser = Parser(binding.grammar, source.text, source.name)
    source.prolog, source.shift = parser.prolog, parser.shift
    misfits = Misfits(parser, source)
    with collector_paused():
        (element,) = build(binding, parser, misfits, source, roots, object)
    return element, misfits


def build(
    binding: Binding,
    parser: Parser,
    misfits: Misfits,
    source: Source | None,
    roots: Sequence[str],
    wanted: type,
) -> Iterator[Element]:
    """Each outermost instance of `wanted`, once it is complete. Nothing else is built."""
    grammar, kinds, unknown, _ = binding
    expat = parser.expat
    strings = source.strings if source else {}
    share = strings.setdefault
    ready: list[Element] = []
    pieces: list[str] = []  # text that has no place yet
    stack: list[tuple[Any, _Stage, Callable[[Any], None]]] = []
    outside = 0  # how many open elements are not being built
    unwanted: set[str] = set()
    parent: Any = None
    # An open element that should have no children; it is not on the stack.
    leaf: Any = None
    add: Callable[[Any], None] = ready.append
    stage = _Stage(unknown, None)
    stage.has_text = False
    leaves = stage.leaves
    expecting: bool | None = _SIBLING

    def kind_of(name: str) -> Kind:
        return kinds.get(grammar.element_name(name), unknown)

    # Python copies every variable that a closure shares on each call. So the
    # handlers deal only with leaves, and leave all else to other functions.

    def start(name: str, attributes: list[str]) -> None:
        nonlocal leaf, expecting
        if expecting is _SIBLING and (read_leaf := leaves.get(name)) is not None:
            try:
                leaf = read_leaf(attributes, share, source, expat.CurrentByteIndex)
            except ValueError:
                start_other(name, attributes)
            else:
                add(leaf)
                expecting = _END_OF_LEAF
        else:
            start_other(name, attributes)

    def end(name: str) -> None:
        nonlocal leaf, expecting
        if expecting is _END_OF_LEAF:
            leaf, expecting = None, _SIBLING
        else:
            end_other()

    def characters(piece: str) -> None:
        nonlocal expecting
        # Python counts a no-break space as space too; XML does not.
        if (
            expecting is _SIBLING
            and piece.isspace()
            and piece.isascii()
            and not stage.has_text
        ):
            return
        pieces.append(piece)
        expecting = _ANYTHING

    def start_other(name: str, attributes: list[str]) -> None:
        nonlocal leaf, parent, stage, leaves, add, outside, expecting
        expecting = _SIBLING
        if leaf is not None:
            stack.append((parent, stage, add))
            parent, stage, leaf = leaf, _stage(leaf._kind, None), None
        if pieces:
            place_text()
        if len(stack) + outside >= MAX_DEPTH:
            raise too_deep(parser.name, *parser.position())
        if (move := stage.moves.get(name)) is not None:
            kind = move[0]
        elif stack:
            move = stage.learn(name, kind := kind_of(name))
        elif name in unwanted or not is_wanted(name, kind := kind_of(name)):
            outside += 1
            return
        try:
            element = kind.read(attributes, share, source, expat.CurrentByteIndex)
        except ValueError:
            element = misfits.read(kind, attributes)
        if move is None:
            inside = place_otherwise(name, element)
        else:
            _, field, is_list, after, inside = move
            if not is_list:
                setattr(parent, field, element)
            elif after is stage:
                add(element)
            else:
                add = getattr(parent, field).append
                add(element)
            stage = after
        if inside is None:
            # Even empty text has to be judged by its type.
            leaf, expecting = element, _END_OF_LEAF if kind.text is TEXT else _ANYTHING
        else:
            stack.append((parent, stage, add))
            parent, stage = element, inside
            if inside.field:
                add = getattr(element, inside.field).append
        leaves = stage.leaves

    def is_wanted(name: str, kind: Kind) -> bool:
        if roots and not outside and kind.name not in roots:
            raise parser.wrong_root(name, roots)
        if not issubclass(kind.cls, wanted):
            if len(unwanted) < 4096:
                unwanted.add(name)
            return False
        if outside and not kind.branches and kind.text is TEXT and kind is not unknown:
            leaves[name] = kind.read
        return True

    def place_otherwise(name: str, element: Any) -> _Stage | None:
        nonlocal stage
        kind = element._kind
        if kind is unknown:
            element.xml_name = name
        if stack:
            misfits.place(parent, element)
            stage = _stage(parent._kind, None)
        else:
            ready.append(element)
        if kind is unknown:
            return _stage(kind, None)
        return _first_stage(kind)

    def place_text() -> None:
        nonlocal stage, leaves
        text = "".join(pieces)
        pieces.clear()
        if not (stack and text):
            return
        if stage.has_text and stage.index is not None:
            add(text)
        else:
            misfits.place(parent, text)
            stage = _stage(parent._kind, None)
            leaves = stage.leaves

    def end_other() -> None:
        nonlocal leaf, parent, stage, leaves, add, outside, expecting
        expecting = _SIBLING
        if leaf is not None:
            kind, text = leaf._kind, "".join(pieces)
            pieces.clear()
            if not kind.text_field:
                misfits.place(leaf, text)
            elif kind.text is TEXT:
                setattr(leaf, kind.text_field, text)
            else:
                misfits.set_value(leaf, kind.text_field, kind.text, text, "text")
            leaf = None
            return
        if pieces:
            place_text()
        if stack:
            if not stage.complete:
                misfits.finish(parent)
            parent, stage, add = stack.pop()
            leaves = stage.leaves
        else:
            outside -= 1

    parser.listen(start, end, characters)
    try:
        for _ in parser.steps():
            done = len(ready) - (bool(stack) or leaf is not None)
            yield from ready[:done]
            del ready[:done]
            if source is None:
                strings.clear()
    except XmlError:
        yield from ready[: len(ready) - (bool(stack) or leaf is not None)]
        raise
