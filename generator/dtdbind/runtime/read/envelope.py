"""Telling records from the envelope around them, such as an OAI-PMH reply.

An envelope is a document of another format. Its own elements may have the same names as
declared ones, and records often inherit its namespace, so a name alone decides nothing.
"""

from __future__ import annotations

from ..base.syntax import prefix_of
from ..model.element_info import Binding
from ..model.origin import Origin
from ..xml.tape import NAMESPACES, Tape
from ..xml.translator import NAMESPACES_BY_TEXT


def is_foreign(binding: Binding, tape: Tape) -> bool:
    """Whether a root is not declared, or has a default namespace that is not the DTD's."""
    if tape.kind(0) != NAMESPACES:
        return not binding.info_of(tape.name(0)).name
    is_declared = binding.info_of(tape.name(1)).name
    return not is_declared or "" in dict(tape.by_text(0, NAMESPACES_BY_TEXT))


class Envelope:
    """Is told of each element around the records, and says which are records."""

    def __init__(self, binding: Binding) -> None:
        self._grammar = binding.grammar
        # For each open element: whether it is of the format, and its foreign namespace.
        self._open = [(False, "")]
        self.doubt = ""
        """For the warning, about the first element that was skipped and may be a record."""

    def enter(self, tape: Tape, index: int, origin: Origin, is_wanted: bool) -> bool:
        """Whether an element is a record. If it is not, `leave` must be called at its end.

        A record has a wanted name, and is or lies in a root of the DTD or an element that
        states the DTD's namespace.
        """
        name, grammar = tape.name(index), self._grammar
        is_ours, outer_namespace = self._open[-1]
        prefix = prefix_of(name)
        expected = grammar.namespaces.get(prefix, "")
        namespace = dict(origin.namespaces).get(prefix, expected)
        foreign = "" if namespace == expected else namespace
        if prefix:
            is_stated = prefix in grammar.namespaces
        else:  # the tape no longer shows a prefix that stood for the DTD's namespace
            is_stated = bool(outer_namespace) or "xmlns" in tape.attributes(index)[::2]
        is_ours |= is_stated and namespace == expected
        is_ours |= grammar.element_name(name) in grammar.roots
        if is_ours and is_wanted:
            return True
        # If the DTD has no namespace, one that an element itself states may be the format's.
        is_other = foreign and (expected or foreign == outer_namespace)
        if is_wanted and not (is_other or self.doubt) and len(self._open) > 1:
            self.doubt = (
                f"a <{name}> outside the DTD's roots was skipped;"
                f" if it is a record, generate the package with --root {name} too"
            )
        self._open.append((is_ours, outer_namespace if prefix else foreign))
        return False

    def leave(self) -> None:
        self._open.pop()
