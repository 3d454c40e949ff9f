"""Driving expat over a document.

Once a DOCTYPE names a DTD, expat drops an undeclared entity without a word. So
the prolog is read apart, and the body is parsed under a made-up DOCTYPE that
declares everything inside itself. There an unknown entity is an error, and
expat has nothing to open.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pyexpat import ExpatError, ParserCreate

from ..base.errors import XmlError, alternatives
from ..base.files import Input, name_of, read_chunks
from ..base.limits import ENTITY_GROWTH_PER_BYTE, MAX_ENTITY_GROWTH
from ..grammar.declarations import Grammar
from .diagnosis import explain, refused_entity
from .encoding import HEAD_BYTES, codec_of, to_utf8
from .entities import TOO_MUCH_GROWTH, Entities, entity_declaration, uses_entities
from .namespaces import End, Start, translating
from .prolog import read_prolog

_REFERENCE_OR_TAG = re.compile(rb"&[^\s#&;<>\"']+;|<[^\s!?/<>]+")
_HANDLERS = (
    "StartElement",
    "EndElement",
    "CharacterData",
    "ExternalEntityRef",
    "Comment",
    "StartCdataSection",
    "ProcessingInstruction",
)


class Parser:
    """Events from one document, in UTF-8: whole, or as chunks.

    Set the handlers with `listen`, then call `run`, or iterate `steps` to get
    control back after each chunk. Attributes come as [name, value, name, ...].
    `own_doctype` says that the grammar was read from this document's own DOCTYPE.
    """

    def __init__(
        self,
        grammar: Grammar,
        text: bytes | Iterable[bytes],
        name: str,
        *,
        own_doctype: bool = False,
    ) -> None:
        self.grammar = grammar
        self.name = name
        self.own_doctype = own_doctype
        self._is_whole = isinstance(text, bytes)
        self._chunks = iter(
            [text] if isinstance(text, bytes) else _ending_at_tags(text)
        )
        self.prolog, self._head = read_prolog(self._chunks, name, own_doctype)
        self._costs: dict[bytes, int] = {}
        self._allowance = MAX_ENTITY_GROWTH
        self._entities: dict[str, str] = {}
        self._external: dict[str, str] = {}
        if not self._is_whole or uses_entities(self._head):
            self._gather_entities()
        for element, defaults in self.prolog.defaults.items():
            self._costs[f"<{element}".encode()] = sum(
                map(len, chain(*defaults.items()))
            )
        doctype = self._doctype()
        self.shift = len(doctype) - self.prolog.offset
        """What to take from expat's byte index to get an offset in the document."""
        self.expat = ParserCreate("utf-8", intern=None)
        self.expat.ordered_attributes = True
        self.expat.buffer_text = True
        self.expat.Parse(doctype, False)
        self.expat.ExternalEntityRefHandler = self._refuse

    @classmethod
    def open(
        cls, grammar: Grammar, source: Input, *, own_doctype: bool = False
    ) -> Parser:
        """A parser that reads a file bit by bit."""
        name = name_of(source)
        chunks = read_chunks(source)
        head = b""
        while len(head) < HEAD_BYTES and (chunk := next(chunks, b"")):
            head += chunk
        text = to_utf8(chain([head], chunks), codec_of(head, name), name)
        return cls(grammar, text, name, own_doctype=own_doctype)

    def _gather_entities(self) -> None:
        own, grammar = self.prolog, self.grammar
        external = {**grammar.external_entities, **own.external_entities}
        self._external = {
            n: system for n, system in external.items() if n not in own.entities
        }
        internal = {**grammar.entities, **own.entities}
        self._entities = {
            n: text for n, text in internal.items() if n not in self._external
        }
        sizes = Entities()
        for name, text in self._entities.items():
            # One that only stands for a character cannot make a document grow.
            if (len(text) > len(name) or "&" in text) and (
                excess := sizes.declare(name, text)
            ):
                raise XmlError(excess, file=self.name, line=own.line)
        self._costs = {
            reference.encode(): size for reference, size in sizes.sizes.items()
        }

    def _doctype(self) -> bytes:
        declarations = [
            *(entity_declaration(name, text) for name, text in self._entities.items()),
            *(f'<!ENTITY {name} SYSTEM "{name}">' for name in self._external),
            *self.prolog.attributes.values(),
        ]
        return f"<!DOCTYPE _ [{''.join(declarations)}]>\n".encode()

    def _refuse(
        self, context: object, base: object, name: str | None, public: object
    ) -> int:
        raise self.error(refused_entity(f"&{name}; ({self._external[name or '']})"))

    def listen(self, start: Start, end: End, text: Callable[[str], None]) -> None:
        if self.grammar.any_prefix and self.grammar.namespaces:
            start, end = translating(self.grammar.namespaces, start, end)
        self.expat.StartElementHandler = start
        self.expat.EndElementHandler = end
        self.expat.CharacterDataHandler = text

    def position(self) -> tuple[int, int]:
        """The line and column of the current event."""
        line, column = (
            self.expat.CurrentLineNumber - 2,
            self.expat.CurrentColumnNumber + 1,
        )
        return self.prolog.line + line, column + (0 if line else self.prolog.column)

    def error(self, message: str) -> XmlError:
        line, column = self.position()
        return XmlError(message, file=self.name, line=line, column=column)

    def wrong_root(self, written: str, roots: Sequence[str]) -> XmlError:
        expected = alternatives([f"<{root}>" for root in roots])
        name = self.grammar.element_name(written)
        advice = "check that the file is of this format"
        if name in self.grammar.elements and roots is self.grammar.roots:
            advice = f"to allow it, generate them with --root {name}"
        return self.error(
            f"the root is <{written}>, but these bindings read {expected}; {advice}"
        )

    def run(self) -> None:
        for _ in self.steps():
            pass

    def steps(self) -> Iterator[None]:
        recent = (b"", b"")
        fed = self.shift + self.prolog.offset
        try:
            for chunk in chain([self._head], self._chunks):
                self._charge(chunk)
                recent = (recent[1], chunk)
                fed += len(chunk)
                # Told that no more is coming, expat need not count the lines.
                self.expat.Parse(chunk, self._is_whole)
                yield
            if not self._is_whole:
                self.expat.Parse(b"", True)
                yield
        except ExpatError as error:
            data = b"".join(recent)
            at = max(0, len(data) - fed + self.expat.ErrorByteIndex)
            before, after = data[max(0, at - 200) : at], data[at : at + 2**16]
            raise self.error(explain(error, before, after, self._entities)) from None
        finally:
            for handler in _HANDLERS:  # their cycles would keep the whole tree alive
                setattr(self.expat, f"{handler}Handler", None)

    def _charge(self, chunk: bytes) -> None:
        """Refuse a chunk before it is parsed, if it would expand too far."""
        self._allowance += ENTITY_GROWTH_PER_BYTE * len(chunk)
        if self._costs and (self.prolog.defaults or uses_entities(chunk)):
            cost = self._costs.get
            self._allowance -= sum(
                cost(found, 0) for found in _REFERENCE_OR_TAG.findall(chunk)
            )
            if self._allowance < 0:
                raise self.error(TOO_MUCH_GROWTH)


def _ending_at_tags(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Recut chunks so that none splits a run of text, a reference or a long tag."""
    held: list[bytes] = []
    for chunk in chunks:
        cut = chunk.rfind(b">") + 1
        if cut:
            yield b"".join([*held, chunk[:cut]])
            held.clear()
        held.append(chunk[cut:])
    yield b"".join(held)
