"""expat, through pyexpat. The compiled core has the same class over expat's C interface."""

from __future__ import annotations

from pyexpat import ExpatError, ParserCreate

from .listener import Listener

_LONGEST_RUN = 2**24
_HANDLERS = (
    "StartElement",
    "EndElement",
    "CharacterData",
    "Comment",
    "StartCdataSection",
    "ProcessingInstruction",
)


class Parser:
    """A parser of UTF-8 that opens nothing."""

    def __init__(self) -> None:
        self._expat = ParserCreate("utf-8", intern=None)
        self._expat.ordered_attributes = True
        self._expat.buffer_text = True

    def listen(self, listener: Listener) -> None:
        expat = self._expat
        expat.StartElementHandler = listener.start
        expat.EndElementHandler = listener.end
        expat.CharacterDataHandler = listener.text
        if listener.wants_comments:
            expat.StartCdataSectionHandler = listener.cdata
            expat.CommentHandler = lambda text: listener.comment_or_pi("")
            expat.ProcessingInstructionHandler = (
                lambda target, text: listener.comment_or_pi(target)
            )

    def feed(self, data: bytes, is_last: bool) -> None:
        """Raises an ExpatError, or whatever the listener raised."""
        if len(data) > self._expat.buffer_size:
            # A run of text then comes whole, as from the core, and has the same position.
            self._expat.buffer_size = min(len(data), _LONGEST_RUN)
        try:
            self._expat.Parse(data, is_last)
        except ExpatError:
            self._expat.buffer_text = False  # passes on the text before the fault
            raise

    def line(self) -> int:
        return self._expat.CurrentLineNumber

    def column(self) -> int:
        """In characters, from 0."""
        return self._expat.CurrentColumnNumber

    def close(self) -> None:
        """Let go of the listener: the cycle through it would keep a whole tree alive."""
        for handler in _HANDLERS:
            setattr(self._expat, f"{handler}Handler", None)
