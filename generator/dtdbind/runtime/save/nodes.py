"""Comments and processing instructions, as `Document.nodes` shows them."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..base.errors import XmlError
from ..write.prolog import comment, instruction
from ..xml.expanded_source import MARK_TARGET, ExpandedSource, Span
from ..xml.lines import LINE_END


class CommentOrInstruction:
    """`_markup` is how it is written. One that was read from a file has its `_place` there."""

    _markup: bytes
    _place: tuple[ExpandedSource, Span] | None = None

    def _read(self, markup: bytes) -> None:
        """Take the values that some markup spells. Only users find the subclasses frozen."""
        inside = LINE_END.sub(b"\n", markup).decode()
        if isinstance(self, XmlComment):
            vars(self).update(_markup=markup, text=inside[4:-3])
        else:
            target, *text = re.split(r"[ \t\n]+", inside[2:-2], maxsplit=1)
            vars(self).update(_markup=markup, target=target, text="".join(text))


@dataclass(frozen=True)
class XmlComment(CommentOrInstruction):
    """`<!--text-->`. To change one, pass it and a new one to `Document.replace`."""

    text: str

    def __post_init__(self) -> None:
        self._read(comment(self.text).encode())


@dataclass(frozen=True)
class XmlInstruction(CommentOrInstruction):
    """`<?target text?>`. To change one, pass it and a new one to `Document.replace`."""

    target: str
    text: str = ""

    def __post_init__(self) -> None:
        if self.target == MARK_TARGET:
            raise XmlError(f"the target {MARK_TARGET} is reserved; choose another")
        self._read(instruction(self.target, self.text).encode())


def read_node(
    markup: bytes, place: tuple[ExpandedSource, Span]
) -> CommentOrInstruction:
    node = object.__new__(XmlComment if markup.startswith(b"<!") else XmlInstruction)
    node._read(markup)
    vars(node)["_place"] = place
    return node
