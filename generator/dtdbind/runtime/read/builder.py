"""From events to elements. This is the hot path, and this module is compiled too.

Whatever departs from the declarations is handed to `recovery`.
"""

from __future__ import annotations

from typing import Any

from ..base.limits import MAX_DEPTH
from ..model.shapes import Count, Shape, append, load, store
from ..xml.listener import Listener
from ..xml.tags import listed

_MOST_NAMES = 4096  # letter case gives a name very many spellings


class Stage:
    """How far a parent's fields are filled, and the moves from there, learnt as they are met.

    `index` is that of the field last filled, and None once the content is irregular.
    """

    def __init__(self, kind: Any, index: Any) -> None:
        self.kind = kind
        self.index = index
        self.has_text: bool = kind.has_text
        self.ignores_space = not kind.has_text
        self.takes_text = index is not None and kind.has_text
        self.is_complete = index is not None and self._may_skip_to(len(kind.children))
        self.moves: dict[str, Move] = {}
        is_list = (
            index is not None and index >= 0 and kind.children[index].holds == "many"
        )
        self.open_list = (
            kind.cls._shape.slot(kind.children[index].field) if is_list else None
        )

    def _may_skip_to(self, place: Any) -> bool:
        between = self.kind.children[self.index + 1 : place]
        return "one" not in [child.holds for child in between]

    def learn(self, written: str, kind: Any) -> Move | None:
        """The move for a child that is in its place, or else None."""
        place = self.kind.place_of(kind.name)
        if place is None or self.index is None or not self._may_skip_to(place):
            return None
        field, holds, _ = self.kind.children[place]
        if place < self.index or (place == self.index and holds != "many"):
            return None
        slot = None if holds == "many" else self.kind.cls._shape.slot(field)
        move = Move(kind, slot, stage_of(self.kind, place))
        move.stays = place == self.index
        if len(self.moves) < _MOST_NAMES:
            self.moves[written] = move
        return move


class Move:
    """What a child does: it goes in `slot`, or else on the open list of the stage `after`.

    `inside` is its own first stage. A leaf has none, and may have a `text` slot.
    """

    def __init__(self, kind: Any, slot: Any, after: Stage) -> None:
        self.shape: Shape = kind.cls._shape
        self.slot = slot
        self.after = after
        self.stays = False  # on the list that is open already
        self.inside: Stage | None = None
        if not kind.name:
            self.inside = stage_of(kind, None)
        elif kind.branches:
            # A list that comes first is open from the start.
            self.inside = stage_of(kind, 0 if kind.children[0].holds == "many" else -1)
        self.text = self.shape.slot(kind.text_field) if kind.text_field else None
        self.parse = None if kind.has_plain_text else kind.text.parse
        # Even no text has to be parsed.
        self.least_text = None if kind.has_plain_text else ""


def stage_of(kind: Any, index: Any) -> Stage:
    cache = kind.grammar.cache
    stage: Stage | None = cache.get((kind, index))
    if stage is None:
        stage = cache[kind, index] = Stage(kind, index)
    return stage


class Builder(Listener):
    """Builds each outermost instance of `wanted` into `ready`, and nothing else."""

    def __init__(self, recovery: Any, wanted: Any, share: Any) -> None:
        Listener.__init__(self)
        self.recovery = recovery
        self.wanted = wanted
        self.share = share
        self.origin = recovery.origin(())
        self.ready: list[Any] = []
        # Only elements that keep their text are numbered; all others are 1.
        self.step = 0 if self.origin.expanded is None else 1
        self.count = 1 - self.step
        self.room = MAX_DEPTH  # how many more levels may open
        # Text that has no place yet: its first piece, and any others.
        self.waiting: Any = None
        self.pieces: list[str] = []
        # Up to `top`, for each level: the parent, stage and open list to go back to.
        self.stack: list[Any] = []
        self.top = 0
        # Outside all that is built, `ready` is the open list, and there is no parent.
        self.outside = Stage(recovery.binding.unknown, None)
        self.outside.ignores_space = self.ignores_space = True
        self.threshold = Stage(recovery.binding.unknown, None)  # before a root
        self.unwanted: set[str] = set()
        self.parent: Any = None
        self.stage = self.outside
        self.siblings: Any = self.ready
        # An open element that should have no children. It is not on the stack.
        self.leaf: Any = None
        self.leaf_move: Any = None

    def take(self) -> list[Any]:
        """The elements that are complete."""
        done = len(self.ready) - (self.parent is not None or self.leaf is not None)
        taken = self.ready[:done]
        del self.ready[:done]
        return taken

    def begin(self) -> None:
        self.stage = self.threshold
        self.origin = self.recovery.origin(())

    def foreign(self, namespaces: Any) -> None:
        self.origin = self.recovery.origin(namespaces)

    def start(self, name: str, tag: Any) -> None:
        if self.leaf is not None:
            self._open_leaf()
        if self.waiting is not None:
            self._place_text()
        if not self.room:
            raise self.recovery.events.too_deep()
        at: Count = self.count + self.step
        self.count = at
        move: Move | None = self.stage.moves.get(name)
        if move is None:
            move = self._learn(name)
            if move is None:
                self.room -= 1
                return
        try:
            element = move.shape.read(tag, self.share, self.origin, at)
        except ValueError:
            element = self.recovery.read(move.shape.kind, listed(tag), self.origin, at)
        if move.stays:
            append(self.siblings, element)
        elif move.slot is not None:
            store(self.parent, move.slot, element)
            self.stage = move.after
        else:
            self._place(name, element, move.after)
        if move.inside is None:
            self.leaf = element
            self.leaf_move = move
            self.waiting = move.least_text
            self.ignores_space = False
        else:
            self._enter(element, move.inside)

    def _learn(self, name: str) -> Move | None:
        """The move for a name that has none yet. None if the element is not to be built."""
        if self.parent is not None:
            kind = self.recovery.kind_of(name)
            return self.stage.learn(name, kind) or Move(
                kind, None, stage_of(self.stage.kind, None)
            )
        if self.stage is self.threshold:
            self.recovery.check_root(name)
            self.stage = self.outside
        if name in self.unwanted:
            return None
        kind = self.recovery.kind_of(name)
        has_room = len(self.unwanted) + len(self.outside.moves) < _MOST_NAMES
        if not issubclass(kind.cls, self.wanted):
            if not kind.name:
                self.recovery.skipped(name)
            if has_room:
                self.unwanted.add(name)
            return None
        move = Move(kind, None, self.outside)
        if has_room:
            self.outside.moves[name] = move
        return move

    def _place(self, name: str, element: Any, after: Stage) -> None:
        self.stage = after
        if after.open_list is not None:
            self.siblings = load(self.parent, after.open_list)
            append(self.siblings, element)
            return
        shape: Shape = element._shape
        if not shape.name:
            element.xml_name = name
        if self.parent is None:
            self.ready.append(element)
        else:
            self.recovery.place(self.parent, element)

    def _enter(self, element: Any, inside: Stage) -> None:
        stack = self.stack
        top: Count = self.top
        if top == len(stack):
            stack += [None] * 24
        stack[top] = self.parent
        stack[top + 1] = self.stage
        stack[top + 2] = self.siblings
        self.top = top + 3
        self.room -= 1
        self.parent = element
        self.stage = inside
        self.ignores_space = inside.ignores_space
        if inside.open_list is not None:
            self.siblings = load(element, inside.open_list)

    def _open_leaf(self) -> None:
        """Make a parent of a leaf that has content after all."""
        self._enter(self.leaf, stage_of(self.leaf._info, None))
        self.leaf = None
        self.waiting = self.waiting or None

    def text(self, piece: str) -> None:
        if self.ignores_space:
            # Python counts a no-break space as space too; XML does not.
            if (piece.isspace() and piece.isascii()) or self.parent is None:
                return
            self.ignores_space = False
        if not self.waiting:
            self.waiting = piece
        else:
            self.pieces.append(piece)

    def _text(self) -> str:
        text: str = "" if self.waiting is None else self.waiting
        self.waiting = None
        if self.pieces:
            text = "".join([text, *self.pieces])
            self.pieces = []
        return text

    def _place_text(self) -> None:
        if self.stage.takes_text:
            append(self.siblings, self._text())
        else:
            self.recovery.place(self.parent, self._text())
            self.stage = stage_of(self.stage.kind, None)

    def unresolved(self, entity: str, attribute: str) -> None:
        element = self.parent if self.leaf is None else self.leaf
        self.recovery.unresolved_anywhere(entity)
        if element is None:
            return
        if attribute:
            self.recovery.unresolved(element, attribute, entity)
        elif self.leaf is not None:
            self._open_leaf()
        else:
            self.stage = stage_of(self.stage.kind, None)

    def end(self, name: str) -> None:
        if self.leaf is not None:
            if self.waiting is not None:
                self._end_text(self.leaf_move)
            self.leaf = None
        elif self.parent is not None:
            if self.waiting is not None:
                self._place_text()
            if not self.stage.is_complete:
                self.recovery.finish(self.parent)
            stack = self.stack
            top: Count = self.top - 3
            self.parent = stack[top]
            self.stage = stack[top + 1]
            self.siblings = stack[top + 2]
            self.top = top
            self.room += 1
        else:
            self.room += 1
        self.ignores_space = self.stage.ignores_space

    def _end_text(self, move: Move) -> None:
        text = self._text()
        if move.text is not None:
            try:
                store(
                    self.leaf,
                    move.text,
                    text if move.parse is None else move.parse(text),
                )
            except ValueError:
                self.recovery.set_text(self.leaf, text)
        else:
            self.recovery.place(self.leaf, text)
            self.recovery.finish(self.leaf)
